//! Whether a skill's script may be run, on the systems that record it.

pub use system::{is_runnable, set_runnable};

#[cfg(unix)]
mod system {
    use std::os::unix::fs::PermissionsExt;
    use std::{fs, io, path::Path};

    pub fn is_runnable(metadata: &fs::Metadata) -> bool {
        metadata.permissions().mode() & 0o100 != 0
    }

    /// Whoever may read the file may run it, as in a git checkout.
    pub fn set_runnable(path: &Path, runnable: bool) -> io::Result<()> {
        let plain = fs::metadata(path)?.permissions().mode() & 0o666;
        fs::set_permissions(
            path,
            PermissionsExt::from_mode(if runnable { plain | (plain & 0o444) >> 2 } else { plain }),
        )
    }
}

#[cfg(not(unix))]
mod system {
    use std::{fs, io, path::Path};

    pub fn is_runnable(_: &fs::Metadata) -> bool {
        false
    }

    pub fn set_runnable(_: &Path, _: bool) -> io::Result<()> {
        Ok(())
    }
}
