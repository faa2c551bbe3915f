//! Paths as a code host knows them: from the repository's root, and through no link.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// Remembers its answers, as a file may have many findings.
#[derive(Default)]
pub struct RepositoryPaths(HashMap<PathBuf, PathBuf>);

impl RepositoryPaths {
    pub fn of(&mut self, path: &Path) -> &Path {
        self.0.entry(path.into()).or_insert_with(|| from_root(path).unwrap_or_else(|| path.into()))
    }
}

fn from_root(path: &Path) -> Option<PathBuf> {
    let here = Path::new(".").canonicalize().ok()?;
    let absolute = std::path::absolute(path).ok()?;
    // The first spelling has all its links followed, and each later one fewer. A link may lead out of the repository,
    // or the file may be missing.
    let spellings: Vec<PathBuf> = absolute
        .ancestors()
        .filter_map(|start| {
            let mut real = start.canonicalize().ok()?;
            real.extend(absolute.strip_prefix(start).ok()?);
            Some(real)
        })
        .filter(|spelling| spelling.iter().all(|part| part != ".."))
        .collect();
    let roots = [root_above(&here), spellings.first().and_then(|real| root_above(real)), Some(here.as_path())];
    let inside = |root| spellings.iter().find_map(|spelling| spelling.strip_prefix(root).ok());
    roots.into_iter().flatten().find_map(inside).map(Path::to_path_buf)
}

fn root_above(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}
