//! Finds the SKILL.skillbook.yaml beside a SKILL.md.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use crate::document::read_source;
use crate::report::phrase::is_slip_for;
use crate::report::{Error, Location, Result, Source};
use crate::skill::sidecar::FILE_NAME;
use crate::skill::{MAX_DEFINITION_BYTES, markdown};

/// The text of a definition's sidecar, if it has one. A file that was surely meant as one, but is misnamed, is an error.
pub fn read(definition: &Path) -> Result<Option<Arc<Source>>> {
    let files = files_beside(definition).map_err(|cause| Error::io("list the folder of", definition, &cause))?;
    if let Some(misnamed) = files.iter().find(|file| !file.ends_with(FILE_NAME)) {
        let hint = if files.iter().any(|file| file.ends_with(FILE_NAME)) {
            format!("merge it into {FILE_NAME}, or remove it")
        } else {
            format!("rename it to {FILE_NAME}")
        };
        let error = Error::new(format!("this file is not read, because its name is not exactly {FILE_NAME}"));
        return Err(error.hint(hint).at(Location::of_file(misnamed)));
    }
    let Some(file) = files.first() else { return Ok(None) };
    match read_source(file, MAX_DEFINITION_BYTES) {
        Ok(source) => Ok(Some(source)),
        Err(error) => Err(error.at(Location::of_file(file))),
    }
}

/// The sidecar of a SKILL.md and any misnamed ones, sorted. Listing the folder tells case apart on every file system.
pub fn files_beside(definition: &Path) -> io::Result<Vec<PathBuf>> {
    let Some(folder) = markdown::folder_of(definition) else { return Ok(Vec::new()) };
    let mut files = Vec::new();
    for entry in fs::read_dir(Path::new(".").join(folder))? {
        let name = entry?.file_name();
        if is_meant_as_sidecar(&name) {
            files.push(folder.join(name));
        }
    }
    files.sort();
    Ok(files)
}

/// The SKILL.md that a sidecar belongs to. Any other path is given back as it is.
pub fn owner_or_self(path: &Path) -> PathBuf {
    if path.file_name().is_some_and(is_meant_as_sidecar) {
        for name in [markdown::FILE_NAME, "skill.md"] {
            let owner = path.with_file_name(name);
            if owner.is_file() {
                return owner;
            }
        }
    }
    path.into()
}

/// The error for a sidecar that has no SKILL.md beside it. Nothing for any other file.
pub(super) fn orphan(file: &Path) -> Option<Error> {
    if !file.file_name().is_some_and(is_meant_as_sidecar) || owner_or_self(file) != file {
        return None;
    }
    let error = Error::new(format!("this file is not read, because there is no {} beside it", markdown::FILE_NAME));
    let hint = "move it to its skill's folder; a JSON or YAML skill takes these fields in its own file";
    Some(error.hint(hint).at(Location::of_file(file)))
}

/// Backups such as `SKILL.skillbook.yaml.bak` are not, and neither is the settings file, `skillbook.yaml`.
fn is_meant_as_sidecar(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_lowercase();
    let words: Vec<_> = name.split(['.', '-', '_']).filter(|word| *word != "md").collect();
    let ["skill" | "skills", product, ending @ ..] = words.as_slice() else { return false };
    is_slip_for(product, "skillbook") && matches!(ending, [] | ["yaml" | "yml" | "json"] | ["yaml" | "yml", "txt"])
}
