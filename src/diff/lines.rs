//! The files of two versions, line by line.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::files::{BundledFiles, as_text};
use crate::library::{Definition, Library};
use crate::report::{Result, display_path};
use crate::skill::sidecar;

/// Every file of one version. One that cannot be parsed has them too.
#[derive(Default)]
pub(super) struct VersionFiles {
    /// From the library's root.
    folder: PathBuf,
    definition_name: String,
    definition: Option<Vec<u8>>,
    sidecar: Option<Vec<u8>>,
    pub bundle: BundledFiles,
}

impl VersionFiles {
    pub fn read_or_empty(library: &Library, definition: Option<&Definition>) -> Result<Self> {
        let Some(definition) = definition else { return Ok(Self::default()) };
        let path = &definition.path;
        let (text, sidecar) = match &definition.skill {
            Some(skill) => {
                let sidecar = skill.sidecar.as_ref().map(|sidecar| sidecar.source.text.as_bytes().to_vec());
                (Some(skill.document.source.text.as_bytes().to_vec()), sidecar)
            }
            // A file that can't be opened is reported elsewhere, as a problem of the skill.
            None => (std::fs::read(path).ok(), std::fs::read(path.with_file_name(sidecar::FILE_NAME)).ok()),
        };
        let within = path.strip_prefix(&library.layout.root).unwrap_or(path);
        Ok(Self {
            folder: within.parent().unwrap_or(Path::new("")).into(),
            definition_name: within.file_name().unwrap_or_default().to_string_lossy().into(),
            definition: text,
            sidecar,
            bundle: definition.bundled_files()?,
        })
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        let is_same = |a: &Option<Vec<u8>>, b: &Option<Vec<u8>>| {
            let [a, b] =
                [a, b].map(|bytes| bytes.as_deref().map(|bytes| String::from_utf8_lossy(bytes).replace("\r\n", "\n")));
            a == b
        };
        is_same(&self.definition, &other.definition)
            && is_same(&self.sidecar, &other.sidecar)
            && self.bundle == other.bundle
    }

    fn side<'a>(&self, name: &str, bytes: Option<&'a Vec<u8>>) -> FileSide<'a> {
        match bytes {
            Some(bytes) => FileSide { path: display_path(&self.folder.join(name)), bytes },
            None => FileSide { path: "/dev/null".into(), bytes: &[] },
        }
    }
}

struct FileSide<'a> {
    path: String,
    bytes: &'a [u8],
}

/// Empty when the two are the same.
pub(super) fn unified_diff(old: &VersionFiles, new: &VersionFiles) -> String {
    let mut text = diff_file([old, new].map(|files| files.side(&files.definition_name, files.definition.as_ref())));
    text += &diff_file([old, new].map(|files| files.side(sidecar::FILE_NAME, files.sidecar.as_ref())));
    for name in old.bundle.keys().chain(new.bundle.keys()).collect::<BTreeSet<_>>() {
        text += &diff_file([old, new].map(|files| files.side(name, files.bundle.get(name))));
    }
    text
}

fn diff_file([old, new]: [FileSide; 2]) -> String {
    if old.bytes == new.bytes {
        return String::new();
    }
    let [Some(from), Some(to)] = [&old, &new].map(|side| Some(as_text(side.bytes)?.replace("\r\n", "\n"))) else {
        return format!("Binary files {} and {} differ\n", old.path, new.path);
    };
    similar::TextDiff::from_lines(&from, &to).unified_diff().header(&old.path, &new.path).to_string()
}
