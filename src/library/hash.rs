//! The hash that makes a release immutable. Stored libraries depend on every detail here.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::files::{Files, first_release_listings};
use crate::report::{Error, Result, display_path};

/// `sha256:` and the digest in hexadecimal.
pub fn of_bytes(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().fold("sha256:".into(), |text, byte| text + &format!("{byte:02x}"))
}

/// A name for a file about this text, whatever is in the text.
pub fn file_name(text: &str) -> String {
    of_bytes(text.as_bytes())["sha256:".len()..][..32].into()
}

/// In the canonical form of RFC 8785.
pub(super) fn of_json(mut value: Value) -> Result<String> {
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
            members.iter().all(|(key, member)| key.chars().all(|c| c < '\u{e000}') && is_ordinary(member))
        }
        Value::Null | Value::Bool(_) | Value::String(_) => true,
    }
}

/// The files beside a SKILL.md that have the recorded hash together, or nothing if the release was edited.
pub fn covered_by(recorded: &str, definition: &Path) -> Result<Option<Vec<PathBuf>>> {
    // Nearly every release matches before git is asked. So git seldom runs, and a later .gitignore rule does no harm.
    let files = Files::with_ignored(definition)?;
    let mut digests = Digests::new(&files);
    let mut matching = |paths: Vec<PathBuf>| digests.of(&paths).map(|hash| (hash == recorded).then_some(paths));
    if let Ok(Some(paths)) = matching(files.hashed_paths()) {
        return Ok(Some(paths));
    }
    if let Some(paths) = matching(Files::of(definition)?.hashed_paths())? {
        return Ok(Some(paths));
    }
    // These listings have files that no longer count. If one can't be read, only the listings with it are ruled out.
    let listings = first_release_listings(definition).unwrap_or_default();
    Ok(listings.into_iter().find_map(|paths| matching(paths).ok().flatten()))
}

/// The hash of a new release of these files.
pub(super) fn of_files(files: &Files) -> Result<String> {
    Digests::new(files).of(&files.hashed_paths())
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

/// Drops the byte order mark of a text and gives it Unix line ends, since checkouts and editors change both. Bytes
/// that are not text stay as they are.
pub(super) fn portable(bytes: &[u8]) -> Cow<'_, [u8]> {
    let (encoding, mark) = encoding_rs::Encoding::for_bom(bytes).unwrap_or((encoding_rs::UTF_8, 0));
    // This gives up at the first bad byte. Replacing each one in a picture would cost many times as much as hashing it.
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
