//! On Windows an agent shares our console, so Ctrl-C reaches it without help.

use std::io;
use std::process::{Child, Command};

pub fn spawn(command: &mut Command) -> io::Result<Child> {
    command.spawn()
}

/// Kills a child with all that it has started.
pub fn kill(child: &Child) {
    Command::new("taskkill").args(["/F", "/T", "/PID", &child.id().to_string()]).output().ok();
}

pub fn end(child: &mut Child) {
    kill(child);
}

pub fn forget(_: &Child) {}

#[cfg(feature = "serve")]
pub fn delete_on_signal(_: std::path::PathBuf) {}
