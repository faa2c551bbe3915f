//! The files that a scenario puts in a host's working folder. They never come from outside the library.

use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use crate::library::Layout;
use crate::library::files::SkillFile;
use crate::library::limits::{MAX_BYTES, MAX_FILES};
use crate::report::phrase::quote;
use crate::report::{Error, Result, display_path};

/// With these, a library's files could widen a host's permissions, or have it start a program before any check.
const HOST_SETTINGS: [&str; 4] = [".claude/settings.json", ".claude/settings.local.json", ".codex", ".mcp.json"];

#[derive(Debug, Clone)]
pub struct Fixture {
    /// A file or a folder, as a whole path.
    pub source: PathBuf,
    /// Where it goes in the working folder.
    target: PathBuf,
    /// The real path that no link may lead out of.
    boundary: PathBuf,
}

impl Fixture {
    /// `written` is relative to the scenario file's folder, or else to the library's home or root.
    pub(super) fn of_scenario(written: &str, scenario_file: &Path, layout: &Layout) -> Result<Self> {
        let beside = scenario_file.parent().unwrap_or(Path::new(""));
        let start = [beside, layout.home(), &layout.root].into_iter().find(|folder| folder.join(written).exists());
        let fixture = Self::inside(&layout.root, start.unwrap_or(beside), written)?;
        let file_name = if fixture.source.is_file() { fixture.source.file_name() } else { None };
        Ok(Self { target: file_name.unwrap_or_default().into(), ..fixture })
    }

    /// One of an eval's `files`, which keeps the path that it is given by, as the prompt may name it.
    pub(super) fn of_eval(written: &str, skill_folder: &Path) -> Result<Self> {
        let beside_evals = skill_folder.join("evals");
        let start = if beside_evals.join(written).exists() { &beside_evals } else { skill_folder };
        let target = Path::new(written).components().filter(|part| matches!(part, Component::Normal(_))).collect();
        Ok(Self { target, ..Self::inside(skill_folder, start, written)? })
    }

    fn inside(boundary: &Path, start: &Path, written: &str) -> Result<Self> {
        let boundary = real_path(boundary)?;
        let mut source = real_path(start)?;
        for part in Path::new(written).components() {
            match part {
                Component::ParentDir => {
                    source.pop();
                }
                other => source.push(other),
            }
        }
        let source = source.canonicalize().unwrap_or(source);
        if !source.starts_with(&boundary) {
            return Err(Error::new(format!("{} is outside the library", quote(written))).hint("copy the files into it"));
        }
        Ok(Self { source, target: PathBuf::new(), boundary })
    }

    /// Each file by its path in the working folder. Folders are listed too, as `None`, since git needs its empty ones.
    pub fn read(&self) -> Result<Vec<(PathBuf, Option<SkillFile>)>> {
        let mut entries = Vec::new();
        let mut bytes = 0;
        for entry in WalkDir::new(&self.source).follow_links(true) {
            let entry = entry.map_err(|cause| Error::io("read", &self.source, &cause.into()))?;
            let refuse =
                |why: &str, hint: &str| Err(Error::new(format!("{} {why}", display_path(entry.path()))).hint(hint));
            let target: PathBuf = self.target.join(entry.relative_path()).components().collect();
            if entry.path_is_symlink()
                && !entry.path().canonicalize().is_ok_and(|real| real.starts_with(&self.boundary))
            {
                return refuse("is a link that leads out of the library", "replace it with a copy");
            }
            let in_lower_case = PathBuf::from(target.to_string_lossy().to_lowercase());
            if HOST_SETTINGS.iter().any(|settings| in_lower_case.starts_with(settings)) {
                return refuse("would change the host's settings", "give such settings with --host-arg");
            }
            bytes += entry.metadata().map_or(0, |metadata| metadata.len());
            if bytes > MAX_BYTES || entries.len() >= MAX_FILES {
                return refuse("is past the limit of 256 MiB or 20,000 files", "keep only what the scenario needs");
            }
            let file = if entry.file_type().is_file() { Some(SkillFile::read(entry.path())?) } else { None };
            entries.push((target, file));
        }
        Ok(entries)
    }
}

fn real_path(folder: &Path) -> Result<PathBuf> {
    Path::new(".").join(folder).canonicalize().map_err(|cause| Error::io("open", folder, &cause))
}
