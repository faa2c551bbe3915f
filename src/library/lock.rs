//! Every lock between processes. One lasts as long as its `File`, and the system frees it however the process ends.

#![expect(clippy::disallowed_methods, reason = "this is the one place that locks files")]

use std::fs::{File, OpenOptions, TryLockError};
use std::io;
use std::path::Path;

/// Waits for the lock on a file, which is created if need be.
pub fn wait_for(path: &Path) -> io::Result<File> {
    wait(path, &creating())
}

/// Like `wait_for`, for a file that holds data which only its owner may read.
pub fn wait_for_private(path: &Path) -> io::Result<File> {
    let options = &mut creating();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    wait(path, options)
}

/// Like `wait_for`, but needs no right to write. On Unix the path may be a folder.
pub fn wait_for_existing(path: &Path) -> io::Result<File> {
    wait(path, File::options().read(true))
}

/// Like `wait_for`, but gives nothing if another process holds the lock.
#[cfg(feature = "serve")]
pub fn try_for(path: &Path) -> io::Result<Option<File>> {
    attempt(path, &creating())
}

/// Like `try_for`, but creates no file.
pub fn try_for_existing(path: &Path) -> io::Result<Option<File>> {
    attempt(path, File::options().read(true))
}

/// Windows refuses to lock a file that is open only for appending.
fn creating() -> OpenOptions {
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false);
    options
}

fn wait(path: &Path, options: &OpenOptions) -> io::Result<File> {
    loop {
        let file = options.open(path)?;
        file.lock()?;
        if !was_deleted(&file)? {
            return Ok(file);
        }
    }
}

fn attempt(path: &Path, options: &OpenOptions) -> io::Result<Option<File>> {
    loop {
        let file = options.open(path)?;
        match file.try_lock() {
            Ok(()) if was_deleted(&file)? => {}
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(cause)) => return Err(cause),
        }
    }
}

/// A sweep may delete a file between its opening and its locking, and that lock would shut nobody out.
#[cfg(unix)]
fn was_deleted(file: &File) -> io::Result<bool> {
    let metadata = file.metadata()?;
    Ok(metadata.is_file() && std::os::unix::fs::MetadataExt::nlink(&metadata) == 0)
}

#[cfg(not(unix))]
fn was_deleted(_file: &File) -> io::Result<bool> {
    Ok(false)
}
