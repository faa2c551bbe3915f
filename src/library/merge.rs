//! Finishes a git merge of versions.json skill by skill, where git could only compare lines.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Map, Value};

use super::git::Git;
use super::state::MAX_STATE_BYTES;
use super::{Layout, State};
use crate::document::encoding::decode_lossy;
use crate::document::{Document, Syntax, read_source};
use crate::report::phrase::{self, quote};
use crate::report::{Error, Location, Result, Source, display_path};

pub(super) fn has_markers(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("<<<<<<<"))
}

impl Layout {
    /// The state that both sides of an unfinished merge add up to, if there is such a merge.
    pub fn merged_state(&self) -> Result<Option<State>> {
        let path = self.state_file();
        let Some(source) = read_source(&path, MAX_STATE_BYTES).ok().filter(|it| has_markers(&it.text)) else {
            return Ok(None);
        };
        let sides = match (staged(&path, 2), staged(&path, 3)) {
            (Some(ours), Some(theirs)) => [staged(&path, 1), Some(ours), Some(theirs)],
            _ => [None, Some(marked_side(&source.text, true)), Some(marked_side(&source.text, false))],
        };
        let parse = |text: String| State::parse(Document::new(Source::new(&path, text), Syntax::Json));
        let by_hand = |message: String| {
            Error::new(format!("cannot finish the merge of {}: {message}", display_path(&path)))
                .hint("resolve it by hand, or keep one side and repeat the other's release")
                .at(Location::of_file(&path))
        };
        let [base, ours, theirs] =
            sides.map(|side| side.map_or(Ok(State::default()), parse).map(|state| state.to_json()));
        let read = |side: Result<Value>| side.map_err(|error| by_hand(error.message));
        let (base, ours, theirs) = (read(base)?, read(ours)?, read(theirs)?);
        let mut disputed = Vec::new();
        let mut merged = merge([&base, &ours, &theirs], &mut disputed);
        disputed.retain(|key| *key != "skills");
        merged.insert(
            "skills".into(),
            merge([&base["skills"], &ours["skills"], &theirs["skills"]], &mut disputed).into(),
        );
        if !disputed.is_empty() {
            return Err(by_hand(format!("both sides changed {}", phrase::list(disputed.into_iter().map(quote)))));
        }
        parse(Value::from(merged).to_string()).map(Some)
    }
}

/// Takes each key from the side that changed it.
fn merge<'a>([base, ours, theirs]: [&'a Value; 3], disputed: &mut Vec<&'a str>) -> Map<String, Value> {
    let keys: BTreeSet<_> = [ours, theirs].into_iter().filter_map(Value::as_object).flat_map(Map::keys).collect();
    let choose = |key: &'a String| {
        let [base, ours, theirs] = [base, ours, theirs].map(|side| side.get(key));
        if ours != base && theirs != base && ours != theirs {
            disputed.push(key);
        }
        Some((key.clone(), if ours == base { theirs } else { ours }?.clone()))
    };
    keys.into_iter().filter_map(choose).collect()
}

/// The file in git's index: stage 1 is the common ancestor, 2 our side and 3 theirs.
fn staged(path: &Path, stage: u8) -> Option<String> {
    let object = format!(":{stage}:./{}", path.file_name()?.to_str()?);
    let folder = std::path::absolute(path).ok()?.parent()?.to_owned();
    let content = Git::at(&folder).run_with_input(&["cat-file", "blob", &object], b"").ok()?;
    Some(decode_lossy(&content).into_owned())
}

/// One side's text, for markers that were committed and so have no stages.
fn marked_side(text: &str, ours: bool) -> String {
    let mut keeping = true;
    let keep = |line: &&str| {
        keeping = match line.get(..7) {
            Some("<<<<<<<") => ours,
            Some("|||||||") => false,
            Some("=======") => !ours,
            Some(">>>>>>>") => true,
            _ => return keeping,
        };
        false
    };
    text.split_inclusive('\n').filter(keep).collect()
}
