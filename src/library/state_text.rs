//! What can be told of versions.json without parsing it. The file may be large, or in the middle of a merge.

use std::path::Path;

use super::discover::hosts::HOMES;
use crate::document::{MIB, read_source};

pub const MAX_STATE_BYTES: u64 = 256 * MIB;

/// Marks a library that is released in place. Its value is the library's home folder.
pub const IN_PLACE_KEY: &str = "in_place";

/// The home folder that a versions.json names, if its library is released in place. Every command asks this first.
pub fn home_in_place(file: &Path) -> Option<&'static str> {
    let source = read_source(file, MAX_STATE_BYTES).ok()?;
    source.text.split(&format!("\"{IN_PLACE_KEY}\"")).skip(1).find_map(|after_key| {
        let value = after_key.trim_start().strip_prefix(':')?.trim_start().strip_prefix('"')?;
        known_home(value.split_once('"')?.0)
    })
}

pub fn known_home(written: &str) -> Option<&'static str> {
    HOMES.into_iter().chain(["."]).find(|home| *home == written)
}

pub fn has_merge_markers(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("<<<<<<<"))
}
