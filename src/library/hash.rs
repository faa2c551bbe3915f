//! The hash that makes a release immutable. Stored libraries depend on every detail here.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::discover::{is_litter, is_named_like_a_backup};
use super::{Definition, Library};
use crate::document::{Document, Syntax, read_source};
use crate::report::phrase::quote;
use crate::report::{Error, Result, display_path};
use crate::skill::{MAX_DEFINITION_BYTES, sidecar};

impl Definition {
    /// Of the content as written, so that layout, key order and line ends don't count, and neither do our defaults.
    pub fn hash(&self) -> Result<String> {
        match (Syntax::of(&self.path), &self.skill) {
            (Some(_), Some(skill)) => of_json(skill.document.value()?),
            (Some(syntax), None) => {
                of_json(Document::new(read_source(&self.path, MAX_DEFINITION_BYTES)?, syntax).value()?)
            }
            (None, _) => of_folder(self.bundle().unwrap_or(&self.folder)),
        }
    }

    /// The content of each file that comes with a SKILL.md, by its path from there. A nested skill keeps its own.
    /// The sidecar is part of the definition, and so not among them.
    pub fn bundled_files(&self) -> Result<BTreeMap<String, Vec<u8>>> {
        let Some(folder) = self.bundle() else { return Ok(BTreeMap::new()) };
        let folder = Path::new(".").join(folder);
        let (skills, files): (Vec<_>, Vec<_>) =
            files_in(&folder)?.into_iter().partition(|file| file.file_name() == self.path.file_name());
        let nested: Vec<_> = skills.iter().filter_map(|file| file.parent()).filter(|it| *it != Path::new("")).collect();
        let own = files.iter().filter(|file| !nested.iter().any(|inner| file.starts_with(inner)));
        let own = own.filter(|file| *file != Path::new(sidecar::FILE_NAME));
        own.map(|file| Ok((display_path(file), content(&folder.join(file))?))).collect()
    }
}

impl Library {
    /// The definition's hash, unless it was released with another.
    pub fn confirm_unedited(&self, definition: &Definition) -> Result<String> {
        let hash = definition.usable().and_then(|_| definition.hash())?;
        let released = self.releases(&definition.name).and_then(|releases| releases.released.get(&definition.version));
        if released.is_none_or(|released| *released == hash) {
            return Ok(hash);
        }
        let error = Error::new(format!("{} was edited after its release", quote(&definition.label())));
        Err(error.hint("restore it from git, and put the change in a new version").at(definition.location()))
    }

    /// The error for a file that can be read, but is no longer what was released.
    pub fn edit_of(&self, definition: &Definition) -> Option<Error> {
        definition.skill.as_ref().and_then(|_| self.confirm_unedited(definition).err())
    }
}

/// `sha256:` and the digest in hexadecimal.
pub fn of_bytes(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().fold("sha256:".into(), |text, byte| text + &format!("{byte:02x}"))
}

/// A name for a file about this text, whatever is in the text.
pub fn file_name(text: &str) -> String {
    of_bytes(text.as_bytes())["sha256:".len()..][..32].into()
}

/// In the canonical form of RFC 8785.
fn of_json(mut value: Value) -> Result<String> {
    let canonical = if is_ordinary(&value) {
        value.sort_all_objects();
        serde_json::to_vec(&value)
    } else {
        serde_json_canonicalizer::to_vec(&value)
    };
    Ok(of_bytes(&canonical.map_err(|cause| Error::new(format!("cannot hash the definition: {cause}")))?))
}

/// Whether serde_json, several times faster, spells every number and orders every key as RFC 8785 does.
fn is_ordinary(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_f64().map(f64::abs).is_some_and(|size| match number.is_f64() {
            true => size.fract() != 0.0 && (1e-4..1e9).contains(&size),
            false => size < 1e15,
        }),
        Value::Array(items) => items.iter().all(is_ordinary),
        Value::Object(members) => {
            members.iter().all(|(key, it)| key.chars().all(|c| c < '\u{e000}') && is_ordinary(it))
        }
        Value::Null | Value::Bool(_) | Value::String(_) => true,
    }
}

/// Of the map from each file's path to its own hash.
fn of_folder(folder: &Path) -> Result<String> {
    let mut hashes = BTreeMap::new();
    for relative in files_in(folder)? {
        hashes.insert(display_path(&relative), of_bytes(&content(&folder.join(relative))?));
    }
    of_json(hashes.into_iter().collect())
}

fn content(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map(|bytes| portable(&bytes)).map_err(|cause| Error::io("read", path, &cause))
}

/// Text without its byte order mark and with Unix line ends, as no checkout or editor can change it; other bytes as they are.
fn portable(bytes: &[u8]) -> Vec<u8> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') => text.replace("\r\n", "\n").into(),
        _ => bytes.into(),
    }
}

pub fn of_file(bytes: &[u8]) -> String {
    of_bytes(&portable(bytes))
}

/// The files that make up a SKILL.md skill, relative to its folder and sorted.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut linked = HashSet::new();
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(|entry| {
        let path = entry.path();
        let is_backup = is_named_like_a_backup(path) && path.with_extension("").is_file();
        // Links that fan out could make the walk exponential if each were followed.
        let is_repeat = entry.path_is_symlink() && path.is_dir() && !linked.insert(path.canonicalize().ok());
        entry.depth() == 0 || !(is_litter(entry.file_name()) || is_backup || is_repeat)
    });
    let mut files = Vec::new();
    for entry in entries {
        match entry {
            Ok(entry) => files.extend(entry.file_type().is_file().then(|| entry.relative_path().into())),
            Err(cause) if cause.path().is_some_and(Path::is_symlink) => {}
            Err(cause) => return Err(Error::io("read", folder, &cause.into())),
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn any_value() -> impl Strategy<Value = Value> {
        let text = "[ab\"\\\\/\0\n\x1f\x7f退\u{2028}\u{ff01}😀]{0,3}";
        let leaf = prop_oneof![
            text.prop_map(Value::from),
            (any::<i64>(), 0..64u32).prop_map(|(number, shift)| Value::from(number >> shift)),
            (-9999..9999, -12..25).prop_map(|(digits, power)| Value::from(f64::from(digits) * 10f64.powi(power))),
        ];
        leaf.prop_recursive(2, 6, 3, move |inner| prop::collection::vec((text, inner), 0..4).prop_map(Value::from_iter))
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_quick_form_is_the_canonical_one(value in any_value()) {
            let canonical = serde_json_canonicalizer::to_vec(&value).unwrap();
            prop_assert_eq!(of_json(value).unwrap(), of_bytes(&canonical));
        }
    }
}
