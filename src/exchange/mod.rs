//! SKILL.md skills in and out of a library.

pub mod bundle;
pub mod export;
mod folder;
pub mod import;
pub mod offer;
mod origin;
pub mod plugin;
mod record;
pub mod render;
mod sidecar;
pub mod source;
pub mod update;

use unicode_normalization::UnicodeNormalization;

use crate::library::scaffold::require_folder_name;

/// The longest name that the Agent Skills specification allows.
const MAX_NAME_CHARS: usize = 64;

/// The name in the specification's form, lower case with single hyphens, which is also safe as a folder's.
pub fn slug(name: &str) -> String {
    let folded = name.nfkc().collect::<String>().to_lowercase();
    let is_plain = |c: char| c.is_alphanumeric() && !unicode_normalization::char::is_combining_mark(c);
    let words: Vec<_> = folded.split(|c| !is_plain(c)).filter(|word| !word.is_empty()).collect();
    let joined: String = words.join("-").chars().take(MAX_NAME_CHARS).collect();
    match joined.trim_end_matches('-') {
        "" => "skill".into(),
        slug if require_folder_name(slug).is_err() => format!("{slug}-skill"),
        slug => slug.into(),
    }
}

/// A SKILL.md skill's own name where a folder can have it.
fn folder_name(name: &str) -> String {
    if require_folder_name(name).is_ok() { name.into() } else { slug(name) }
}
