//! The hash that makes a release immutable. Stored libraries depend on every detail here.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::files::{Files, first_release_listings};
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
            (None, _) => {
                let files = Files::of(&self.path)?;
                Digests::new(&files).of(&files.hashed_paths())
            }
        }
    }

    /// Whether it is what was released with this hash. Comparing with `hash` would miss the releases whose hash covers
    /// files that no longer count.
    pub fn has_hash(&self, recorded: &str) -> Result<bool> {
        match self.bundle() {
            Some(_) => Ok(covered_by(recorded, &self.path)?.is_some()),
            None => Ok(self.hash()? == recorded),
        }
    }

    /// The content of each file that comes with a SKILL.md, by its path from there. A nested skill keeps its own.
    /// The sidecar is part of the definition, and so not among them.
    pub fn bundled_files(&self) -> Result<BTreeMap<String, Vec<u8>>> {
        if self.bundle().is_none() {
            return Ok(BTreeMap::new());
        }
        let files = Files::of(&self.path)?;
        let (skills, others): (Vec<_>, Vec<_>) =
            files.hashed_paths().into_iter().partition(|file| file.file_name() == self.path.file_name());
        let nested: Vec<_> = skills.iter().filter_map(|file| file.parent()).filter(|it| *it != Path::new("")).collect();
        let own = others.iter().filter(|file| !nested.iter().any(|inner| file.starts_with(inner)));
        let own = own.filter(|file| *file != Path::new(sidecar::FILE_NAME));
        own.map(|file| Ok((display_path(file), portable(&files.read(file)?.bytes).into_owned()))).collect()
    }
}

impl Library {
    /// The definition's hash, unless it was released with another.
    pub fn confirm_unedited(&self, definition: &Definition) -> Result<String> {
        definition.usable()?;
        let released = self.releases(&definition.name).and_then(|releases| releases.released.get(&definition.version));
        let Some(released) = released else { return definition.hash() };
        if definition.has_hash(released)? {
            return Ok(released.clone());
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
        Value::Number(number) => number.as_f64().map(f64::abs).is_some_and(|size| {
            if number.is_f64() { size.fract() != 0.0 && (1e-4..1e9).contains(&size) } else { size < 1e15 }
        }),
        Value::Array(items) => items.iter().all(is_ordinary),
        Value::Object(members) => {
            members.iter().all(|(key, it)| key.chars().all(|c| c < '\u{e000}') && is_ordinary(it))
        }
        Value::Null | Value::Bool(_) | Value::String(_) => true,
    }
}

/// The files beside a SKILL.md that have the recorded hash together, or nothing if the release was edited.
pub fn covered_by(recorded: &str, definition: &Path) -> Result<Option<Vec<PathBuf>>> {
    // Nearly every release matches at once, so git is seldom asked, and a rule added to .gitignore since changes nothing.
    let files = Files::with_ignored(definition)?;
    let mut digests = Digests::new(&files);
    let mut matching = |paths: Vec<PathBuf>| digests.of(&paths).map(|hash| (hash == recorded).then_some(paths));
    if let Ok(Some(paths)) = matching(files.hashed_paths()) {
        return Ok(Some(paths));
    }
    if let Some(paths) = matching(Files::of(definition)?.hashed_paths())? {
        return Ok(Some(paths));
    }
    // What can't be read among the files that no longer count only rules out the listings that have it.
    let listings = first_release_listings(definition).unwrap_or_default();
    Ok(listings.into_iter().find_map(|paths| matching(paths).ok().flatten()))
}

/// The hash of a folder, from the hash of each file by its path.
pub fn of_folder(hashes: BTreeMap<String, String>) -> Result<String> {
    of_json(hashes.into_iter().collect())
}

/// Hashes sets of one version's files, and reads no file twice.
struct Digests<'a> {
    files: &'a Files,
    known: BTreeMap<PathBuf, String>,
}

impl<'a> Digests<'a> {
    fn new(files: &'a Files) -> Self {
        Self { files, known: BTreeMap::new() }
    }

    fn of(&mut self, paths: &[PathBuf]) -> Result<String> {
        for path in paths {
            if !self.known.contains_key(path) {
                self.known.insert(path.clone(), of_file(&self.files.read(path)?.bytes));
            }
        }
        of_folder(paths.iter().map(|path| (display_path(path), self.known[path].clone())).collect())
    }
}

/// Text without its byte order mark and with Unix line ends, as no checkout or editor can change it; other bytes as they are.
fn portable(bytes: &[u8]) -> Cow<'_, [u8]> {
    let (encoding, mark) = encoding_rs::Encoding::for_bom(bytes).unwrap_or((encoding_rs::UTF_8, 0));
    // Giving up at the first bad byte matters: to mend each one in a picture costs many times its hash.
    match encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]) {
        Some(text) if !text.contains('\0') => text.replace("\r\n", "\n").into_bytes().into(),
        _ => bytes.into(),
    }
}

pub fn of_file(bytes: &[u8]) -> String {
    of_bytes(&portable(bytes))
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
        fn text_is_told_from_other_bytes_as_stored_hashes_expect(
            mark in prop::sample::select(vec![&b""[..], b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"]),
            rest in prop::collection::vec(prop::sample::select(b"a\r\n\0\xc3\xa9\xd8\xff".to_vec()), 0..7),
        ) {
            let bytes = [mark, &rest].concat();
            let expected = match encoding_rs::UTF_8.decode(&bytes) {
                (text, _, false) if !text.contains('\0') => text.replace("\r\n", "\n").into_bytes(),
                _ => bytes.clone(),
            };
            prop_assert_eq!(portable(&bytes).into_owned(), expected);
        }

        #[test]
        fn the_quick_form_is_the_canonical_one(value in any_value()) {
            let canonical = serde_json_canonicalizer::to_vec(&value).unwrap();
            prop_assert_eq!(of_json(value).unwrap(), of_bytes(&canonical));
        }
    }
}
