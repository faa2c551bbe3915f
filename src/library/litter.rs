//! The files that editors and file managers leave behind.

use std::ffi::OsStr;
use std::path::Path;

const NAMES: [&str; 6] = [".DS_Store", "Thumbs.db", "desktop.ini", "__MACOSX", "__pycache__", ".git"];

/// How a name starts and how it ends.
const PATTERNS: [(&str, &str); 7] =
    [("._", ""), (".#", ""), ("#", "#"), ("~$", ""), ("", "~"), (".", ".swp"), (".", ".swo")];

const BACKUP_EXTENSIONS: [&str; 4] = ["bak", "orig", "tmp", "swp"];

/// Whether this is a name that nobody would give a file of their own.
pub fn is_litter(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    NAMES.contains(&&*name) || PATTERNS.iter().any(|(start, end)| name.starts_with(start) && name.ends_with(end))
}

pub(super) fn is_named_like_a_backup(path: &Path) -> bool {
    path.extension().is_some_and(|extension| BACKUP_EXTENSIONS.iter().any(|backup| extension == *backup))
}

pub(super) fn is_leftover(name: &OsStr) -> bool {
    is_litter(name) || is_named_like_a_backup(name.as_ref())
}
