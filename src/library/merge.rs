//! Finishes a git merge of versions.json skill by skill, where git could only compare lines.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Map, Value};

use super::git::Git;
use super::state_text::{MAX_STATE_BYTES, has_merge_markers};
use super::{Layout, State};
use crate::document::encoding::decode_lossy;
use crate::document::{Document, Syntax, read_source};
use crate::report::phrase::{self, quote};
use crate::report::{Error, Location, Result, Source, display_path};

/// The stages of a file in git's index during a merge.
const BASE_STAGE: u8 = 1;
const OUR_STAGE: u8 = 2;
const THEIR_STAGE: u8 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Ours,
    Theirs,
}

impl Layout {
    /// The state that both sides of an unfinished merge add up to, if there is such a merge.
    pub fn merged_state(&self) -> Result<Option<State>> {
        let path = self.state_file();
        let Some(source) = read_source(&path, MAX_STATE_BYTES).ok().filter(|source| has_merge_markers(&source.text))
        else {
            return Ok(None);
        };
        let [base, ours, theirs] = match (staged(&path, OUR_STAGE), staged(&path, THEIR_STAGE)) {
            (Some(ours), Some(theirs)) => [staged(&path, BASE_STAGE), Some(ours), Some(theirs)],
            _ => [None, Some(marked_side(&source.text, Side::Ours)), Some(marked_side(&source.text, Side::Theirs))],
        };
        let base = read_side(&path, base)?;
        let ours = read_side(&path, ours)?;
        let theirs = read_side(&path, theirs)?;

        let mut disputed = Vec::new();
        let mut merged = merge([&base, &ours, &theirs], &mut disputed);
        disputed.retain(|key| *key != "skills");
        let skills = merge([&base["skills"], &ours["skills"], &theirs["skills"]], &mut disputed);
        merged.insert("skills".into(), skills.into());
        if !disputed.is_empty() {
            let keys = phrase::list(disputed.into_iter().map(quote));
            return Err(cannot_merge(&path, &format!("both sides changed {keys}")));
        }
        parse(&path, Value::from(merged).to_string()).map(Some)
    }
}

/// A side with no text counts as a state with nothing released.
fn read_side(path: &Path, text: Option<String>) -> Result<Value> {
    let state = match text {
        Some(text) => parse(path, text).map_err(|error| cannot_merge(path, &error.message))?,
        None => State::default(),
    };
    Ok(state.to_json())
}

fn parse(path: &Path, text: String) -> Result<State> {
    State::parse(Document::new(Source::new(path, text), Syntax::Json))
}

fn cannot_merge(path: &Path, why: &str) -> Error {
    Error::new(format!("cannot finish the merge of {}: {why}", display_path(path)))
        .hint("resolve it by hand, or keep one side and repeat the other's release")
        .at(Location::of_file(path))
}

/// Takes each key from the side that changed it.
fn merge<'a>([base, ours, theirs]: [&'a Value; 3], disputed: &mut Vec<&'a str>) -> Map<String, Value> {
    let keys: BTreeSet<_> = [ours, theirs].into_iter().filter_map(Value::as_object).flat_map(Map::keys).collect();
    let mut merged = Map::new();
    for key in keys {
        let [base, ours, theirs] = [base, ours, theirs].map(|side| side.get(key));
        if ours != base && theirs != base && ours != theirs {
            disputed.push(key);
        }
        let chosen = if ours == base { theirs } else { ours };
        if let Some(value) = chosen {
            merged.insert(key.clone(), value.clone());
        }
    }
    merged
}

/// The text of the file at one stage of git's index.
fn staged(path: &Path, stage: u8) -> Option<String> {
    let object = format!(":{stage}:./{}", path.file_name()?.to_str()?);
    let folder = std::path::absolute(path).ok()?.parent()?.to_owned();
    let content = Git::at(&folder).run_with_input(&["cat-file", "blob", &object], b"").ok()?;
    Some(decode_lossy(&content).into_owned())
}

/// One side's text, for markers that were committed and so have no stages.
fn marked_side(text: &str, side: Side) -> String {
    let mut kept = String::new();
    let mut is_keeping = true;
    for line in text.split_inclusive('\n') {
        match line.get(..7) {
            Some("<<<<<<<") => is_keeping = side == Side::Ours,
            Some("|||||||") => is_keeping = false,
            Some("=======") => is_keeping = side == Side::Theirs,
            Some(">>>>>>>") => is_keeping = true,
            _ if is_keeping => kept.push_str(line),
            _ => {}
        }
    }
    kept
}
