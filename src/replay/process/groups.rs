//! Agents have process groups of their own, so a signal that ends this process does not reach them. This passes it on.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, process, ptr, thread};

use libc::{c_int, pid_t};

use super::GRACE;

struct Running {
    groups: BTreeSet<pid_t>,
    is_watched: bool,
}

fn running() -> MutexGuard<'static, Running> {
    static RUNNING: Mutex<Running> = Mutex::new(Running { groups: BTreeSet::new(), is_watched: false });
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn spawn(command: &mut Command) -> io::Result<Child> {
    let mut running = running();
    if !running.is_watched {
        watch_signals()?;
        running.is_watched = true;
    }
    let child = command.process_group(0).spawn()?;
    running.groups.insert(child.id().cast_signed());
    Ok(child)
}

/// Kills a child with all that it has started.
pub fn kill(child: &Child) {
    let id = child.id().cast_signed();
    send(libc::SIGKILL, descendants(id).into_iter().chain([-id]));
}

/// Like `kill`, but first asks, so that a host can finish what it is writing.
pub fn end(child: &mut Child) {
    let id = child.id().cast_signed();
    // Once the child has gone, what it detached can no longer be traced to it.
    let targets: Vec<_> = descendants(id).into_iter().chain([-id]).collect();
    send(libc::SIGTERM, targets.iter().copied());
    let deadline = Instant::now() + GRACE;
    while matches!(child.try_wait(), Ok(None)) && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(2));
    }
    send(libc::SIGKILL, targets);
}

pub fn forget(child: &Child) {
    running().groups.remove(&child.id().cast_signed());
}

fn watch_signals() -> io::Result<()> {
    // SAFETY: it sets a flag of this process: what an agent detaches becomes our child, and so can still be found.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, libc::c_ulong::from(true));
    }
    let (sender, mut receiver) = UnixStream::pair()?;
    sender.set_nonblocking(true)?;
    let sender = Arc::new(sender);
    for signal in crate::signals::ending().into_iter().chain([libc::SIGQUIT]) {
        let sender = Arc::clone(&sender);
        // SAFETY: the handler makes one write that cannot block, and neither locks nor allocates.
        unsafe { signal_hook_registry::register(signal, move || _ = (&*sender).write(&signal.to_ne_bytes())) }?;
    }
    thread::spawn(move || {
        let mut signal = [0; size_of::<c_int>()];
        if receiver.read_exact(&mut signal).is_ok() {
            end_everything(c_int::from_ne_bytes(signal));
        }
    });
    Ok(())
}

fn end_everything(signal: c_int) -> ! {
    // Never released, so that no further agent starts and no ended one is reported as having failed.
    let running = running();
    let left = || {
        let mut left: Vec<_> = running.groups.iter().map(|group| -group).collect();
        left.extend(descendants(process::id().cast_signed()));
        left
    };
    let persist = |signal| {
        let deadline = Instant::now() + GRACE;
        while send(signal, left()) > 0 && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(5));
            // SAFETY: with a null status it writes to no memory.
            while unsafe { libc::waitpid(-1, ptr::null_mut(), libc::WNOHANG) } > 0 {}
        }
    };
    send(libc::SIGTERM, left());
    // Signal 0 only asks whether they are still there.
    persist(0);
    persist(libc::SIGKILL);
    // SAFETY: neither call touches memory. Dying of the signal tells a calling shell to stop too.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    process::exit(128 + signal)
}

/// A negative target is a group. Gives the number of targets that exist.
fn send(signal: c_int, targets: impl IntoIterator<Item = pid_t>) -> usize {
    // SAFETY: `kill` touches no memory.
    targets.into_iter().filter(|target| unsafe { libc::kill(*target, signal) } == 0).count()
}

/// Empty where there is no /proc. Our own group is left out: it holds the user's pipeline, and no agent.
fn descendants(ancestor: pid_t) -> Vec<pid_t> {
    // SAFETY: it only reads an attribute of this process.
    let own_group = unsafe { libc::getpgrp() };
    let with_parent = |entry: fs::DirEntry| {
        let id: pid_t = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // After the name in brackets come the state, the parent and the group.
        let stat = String::from_utf8_lossy(&stat);
        let mut numbers = stat.rsplit_once(')')?.1.split_whitespace().skip(1).map_while(|it| it.parse::<pid_t>().ok());
        let (parent, group) = (numbers.next()?, numbers.next()?);
        (group != own_group).then_some((id, parent))
    };
    let mut others: Vec<_> = fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(with_parent).collect();
    let (mut found, mut parents) = (Vec::new(), vec![ancestor]);
    while let Some(next) = parents.pop() {
        for (id, _) in others.extract_if(.., |(_, parent)| *parent == next) {
            found.push(id);
            parents.push(id);
        }
    }
    found
}
