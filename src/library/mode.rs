//! Who may read a skill's file, and whether it may be run, on the systems that record it.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;

const OWNER: u32 = 0o700;

/// Unix permission bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Mode(u32);

impl Mode {
    /// Of a new file, before the umask.
    pub const PLAIN: Self = Self(0o666);
    pub const PRIVATE: Self = Self(0o600);
    pub const RUNNABLE: Self = Self(0o777);

    pub fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        return Self(std::os::unix::fs::MetadataExt::mode(metadata) & 0o777);
        #[cfg(not(unix))]
        return Self(if metadata.permissions().readonly() { 0o444 } else { 0o666 });
    }

    pub fn is_runnable(self) -> bool {
        self.0 & 0o100 != 0
    }

    /// Takes from the group and from others what `other` does not give them. Those who may read `other` may still run.
    pub fn no_wider_than(self, other: Self) -> Self {
        Self(self.0 & (OWNER | other.0 | run_bits_for_readers(other.0)))
    }

    /// Creates a file with this mode, less the umask. Its owner may always read and write it.
    /// The mode is set at creation, so the file is never open to anyone else meanwhile.
    pub fn create(self, path: &Path) -> io::Result<File> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, self.0 | 0o600);
        options.write(true).create_new(true).open(path)
    }
}

/// Whoever may read the file may run it, as in a git checkout.
pub fn set_runnable(path: &Path, runnable: bool) -> io::Result<()> {
    let plain = Mode::of(&fs::metadata(path)?).0 & 0o666;
    set_bits(path, if runnable { plain | run_bits_for_readers(plain) } else { plain })
}

fn run_bits_for_readers(bits: u32) -> u32 {
    (bits & 0o444) >> 2
}

#[cfg(unix)]
fn set_bits(path: &Path, bits: u32) -> io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(bits))
}

#[cfg(not(unix))]
fn set_bits(_: &Path, _: u32) -> io::Result<()> {
    Ok(())
}
