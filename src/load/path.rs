//! Paths as an agent is told them.

use std::path::Path;

use crate::report::display_path;

/// An absolute path, since the agent's current folder may not be ours.
pub(super) fn whole_path(path: &Path) -> String {
    display_path(&std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into()))
}
