//! The signals that ask this process to end.

use libc::c_int;

/// SIGHUP is left out where it is ignored, as under `nohup`.
pub fn ending() -> Vec<c_int> {
    // SAFETY: all zeros is a valid `sigaction`, and with a null new action the call only reads the present one.
    let ignores_hangup = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    };
    let mut signals = vec![libc::SIGINT, libc::SIGTERM];
    signals.extend((!ignores_hangup).then_some(libc::SIGHUP));
    signals
}
