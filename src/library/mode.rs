//! Who may read a skill's file, and whether it may be run, on the systems that record it.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;

/// Unix permission bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Mode(u32);

impl Mode {
    /// Of a new file, before the umask.
    pub const PLAIN: Self = Self(0o666);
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

    /// Closed to whomever `other` is closed to.
    pub fn no_wider_than(self, other: Self) -> Self {
        let readers = other.0 & 0o044;
        Self(self.0 & (0o700 | other.0 | readers >> 2))
    }

    /// A new file that is, from its first moment, open to nobody whom this mode or the umask keeps out.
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
    set_bits(path, if runnable { plain | (plain & 0o444) >> 2 } else { plain })
}

#[cfg(unix)]
fn set_bits(path: &Path, bits: u32) -> io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(bits))
}

#[cfg(not(unix))]
fn set_bits(_: &Path, _: u32) -> io::Result<()> {
    Ok(())
}
