//! The text files beside a SKILL.md, read once for all rules.
//!
//! `Files` decides which of them belong to the skill, but at the cost of many system calls and a git process. So this
//! walks the folder in the cheapest way, and asks `Files` only about a file that has a finding.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::fs::{self, DirEntry, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;

use crate::document::MIB;
use crate::document::encoding::decode_lossy;
use crate::library::files::Files;
use crate::library::litter::is_litter;
use crate::library::{Definition, Library};
use crate::report::Source;
use crate::skill::{MAX_DEFINITION_BYTES, markdown, sidecar};

/// git, too, calls a file binary if it has a zero byte within this many.
const PROBE_BYTES: u64 = 8000;

/// A folder that holds one of these is a cache or a virtual environment: large, and never part of a skill.
const FOREIGN_MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

#[derive(Default)]
pub struct Bundled {
    /// They include what git ignores, so ask `is_kept` before reporting on one.
    pub texts: Vec<Arc<Source>>,
    /// The folders, and the files that may be text, that were not read.
    pub unread: Vec<(PathBuf, io::Error)>,
    definition: PathBuf,
    /// Missing if the folder can't be listed.
    kept: OnceCell<Option<HashSet<PathBuf>>>,
}

impl Bundled {
    pub fn of(library: &Library, definition: &Definition) -> Self {
        let mut bundled = Self { definition: definition.path.clone(), ..Self::default() };
        let Some(top) = definition.bundle() else { return bundled };
        let own_files = [definition.path.clone(), top.join(sidecar::FILE_NAME)];
        let mut folders = vec![top.to_path_buf()];
        while let Some(folder) = folders.pop() {
            let entries = match entries_of(&folder) {
                Ok(entries) => entries,
                Err(cause) => {
                    bundled.unread.push((folder, cause));
                    continue;
                }
            };
            let holds = |name: &str| entries.iter().any(|entry| entry.file_name() == name);
            // A skill inside this one answers for its own files.
            let is_inner_skill = !library.layout.is_tree() && holds(markdown::FILE_NAME);
            if folder != top && (is_inner_skill || FOREIGN_MARKS.into_iter().any(holds)) {
                continue;
            }
            for entry in entries {
                let name = entry.file_name();
                let path = folder.join(&name);
                let is_passed_over = is_litter(&name) || name == "node_modules" || own_files.contains(&path);
                if is_passed_over || library.config.excludes(&path, &library.layout.root) {
                    continue;
                }
                // A link leads to a file that is read under its own name, or out of the skill.
                match entry.file_type() {
                    Ok(kind) if kind.is_dir() => folders.push(path),
                    Ok(kind) if kind.is_file() => match read_text(&entry) {
                        Ok(Some(text)) => bundled.texts.push(Source::new(path, text)),
                        Ok(None) => {}
                        Err(cause) => bundled.unread.push((path, cause)),
                    },
                    _ => {}
                }
            }
        }
        bundled
    }

    /// Whether a clone would have the file as part of the skill's folder. The first call starts git.
    pub fn is_kept(&self, path: &Path) -> bool {
        self.kept.get_or_init(|| self.kept_paths()).as_ref().is_none_or(|kept| kept.contains(path))
    }

    fn kept_paths(&self) -> Option<HashSet<PathBuf>> {
        let folder = self.definition.parent()?;
        let files = Files::with_ignored(&self.definition).ok()?;
        let listed: HashSet<_> = files.paths().chain(files.hidden()).collect();
        let is_ignored = files.ignored_by_git();
        let is_kept = |path: &&PathBuf| {
            let inside = path.strip_prefix(folder).unwrap_or(path);
            inside.ancestors().any(|part| listed.contains(part)) && !is_ignored(inside)
        };
        let found = self.texts.iter().map(|source| &source.path).chain(self.unread.iter().map(|(path, _)| path));
        Some(found.filter(is_kept).cloned().collect())
    }
}

fn entries_of(folder: &Path) -> io::Result<Vec<DirEntry>> {
    // The folder of a bare `SKILL.md` is the empty path.
    fs::read_dir(Path::new(".").join(folder))?.collect()
}

/// Nothing for an empty or a binary file. Bytes that are not UTF-8 are replaced, so that the rest can be checked.
fn read_text(entry: &DirEntry) -> io::Result<Option<String>> {
    let size = entry.metadata()?.len();
    if size == 0 {
        return Ok(None);
    }
    let mut file = File::open(entry.path())?;
    let mut bytes = Vec::with_capacity(PROBE_BYTES as usize);
    file.by_ref().take(PROBE_BYTES).read_to_end(&mut bytes)?;
    if bytes.starts_with(b"%PDF-") || (bytes.contains(&0) && Encoding::for_bom(&bytes).is_none()) {
        return Ok(None);
    }
    if size > MAX_DEFINITION_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", MAX_DEFINITION_BYTES / MIB)));
    }
    file.read_to_end(&mut bytes)?;
    Ok(Some(decode_lossy(&bytes).into_owned()))
}
