//! Agents have process groups of their own, so a signal that ends this process does not reach them. This passes it on.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, process, ptr, thread};

use libc::{c_int, pid_t};

use super::GRACE;

struct Running {
    groups: BTreeSet<pid_t>,
    /// Their destructors do not run when a signal ends this process.
    scratch_folders: Vec<PathBuf>,
    is_watched: bool,
}

impl Running {
    /// Every agent's group, and every process that descends from this one.
    fn targets(&self) -> Vec<pid_t> {
        let mut targets: Vec<_> = self.groups.iter().map(|group| -group).collect();
        targets.extend(descendants(process::id().cast_signed()));
        targets
    }

    /// Gives up after `GRACE`.
    fn send_until_gone(&self, signal: c_int) {
        let deadline = Instant::now() + GRACE;
        while send(signal, self.targets()) > 0 && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(5));
            // SAFETY: with a null status it writes to no memory.
            while unsafe { libc::waitpid(-1, ptr::null_mut(), libc::WNOHANG) } > 0 {}
        }
    }
}

fn running() -> MutexGuard<'static, Running> {
    static RUNNING: Mutex<Running> =
        Mutex::new(Running { groups: BTreeSet::new(), scratch_folders: Vec::new(), is_watched: false });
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

#[cfg(feature = "serve")]
pub fn delete_on_signal(folder: PathBuf) {
    let mut running = running();
    running.scratch_folders.retain(|folder| folder.exists());
    running.scratch_folders.push(folder);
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
        let handler = move || {
            // A signal handler can do nothing about a failed write.
            let _ = (&*sender).write(&signal.to_ne_bytes());
        };
        // SAFETY: the handler makes one write that cannot block, and neither locks nor allocates.
        unsafe { signal_hook_registry::register(signal, handler) }?;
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
    send(libc::SIGTERM, running.targets());
    // Signal 0 only asks whether they are still there.
    running.send_until_gone(0);
    running.send_until_gone(libc::SIGKILL);
    for folder in &running.scratch_folders {
        fs::remove_dir_all(folder).ok();
    }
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
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(ProcessIds::read);
    let mut others: Vec<_> = processes.filter(|process| process.group != own_group).collect();

    let mut found = Vec::new();
    let mut parents = vec![ancestor];
    while let Some(parent) = parents.pop() {
        for child in others.extract_if(.., |process| process.parent == parent) {
            found.push(child.id);
            parents.push(child.id);
        }
    }
    found
}

struct ProcessIds {
    id: pid_t,
    parent: pid_t,
    group: pid_t,
}

impl ProcessIds {
    /// Nothing for an entry of /proc that is not a process.
    fn read(entry: fs::DirEntry) -> Option<Self> {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // After the name in brackets come the state, the parent and the group.
        let (_, after_name) = stat.rsplit_once(')')?;
        let mut fields = after_name.split_whitespace().skip(1);
        let parent = fields.next()?.parse().ok()?;
        let group = fields.next()?.parse().ok()?;
        Some(Self { id, parent, group })
    }
}
