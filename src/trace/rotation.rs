//! A log's older parts. `traces.jsonl` is set aside as `traces.1.jsonl`, then `traces.2.jsonl`, so no part is renamed twice.

use std::fs;
use std::path::{Path, PathBuf};

/// The log's older parts with their numbers, oldest first.
pub(super) fn parts(log: &Path) -> Vec<(u32, PathBuf)> {
    let Some(entries) = log.parent().and_then(|folder| fs::read_dir(folder).ok()) else { return Vec::new() };
    let numbered = |path: PathBuf| {
        let number = Path::new(path.file_stem()?).extension()?.to_str()?.parse().ok()?;
        (path == part(log, number)).then_some((number, path))
    };
    let mut parts: Vec<_> = entries.flatten().filter_map(|entry| numbered(entry.path())).collect();
    parts.sort();
    parts
}

pub(super) fn part(log: &Path, number: u32) -> PathBuf {
    log.with_extension(format!("{number}.jsonl"))
}
