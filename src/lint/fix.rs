//! `--fix`: edits to the text itself, so that comments and layout stay.

use std::fs;
use std::sync::Arc;

use super::rule::{Edit, Faults, Rule};
use super::{flow, form, is_released, markdown, raise};
use crate::document::ProblemKind;
use crate::document::encoding::encode_like;
use crate::library::{Definition, Library, View, write};
use crate::report::{Error, Result, Source};
use crate::skill::{self, ParsedDefinition};

/// The rules whose edits are made. Each one's explanation says what `--fix` does.
static FIXING_RULES: [Rule; 6] = [
    form::unreadable::RULE,
    form::unquoted_template::RULE,
    form::unknown_key::RULE,
    form::version_mismatch::RULE,
    flow::bare_word::RULE,
    markdown::missing_name::RULE,
];

/// How much one file may be read again: enough for hundreds of rounds, unless it is huge.
const MOST_BYTES_READ: usize = 16 << 20;

/// Rewrites the file if anything in it can be mended, and says whether it did.
pub fn file(library: &Library, definition: &Definition) -> Result<bool> {
    let Some(fixed) = settled(library, definition) else { return Ok(false) };
    let Some(source) = source_of(&fixed) else { return Ok(false) };
    let original = fs::read(&definition.path).map_err(|cause| Error::io("read", &definition.path, &cause))?;
    write::replace_file(&definition.path, &encode_like(&original, &source.text))?;
    Ok(true)
}

/// The definition with every edit made that can be, or `None` if there is none.
fn settled(library: &Library, original: &Definition) -> Option<Definition> {
    let mut fixed: Option<Definition> = None;
    let mut bytes_read = 0;
    // One repair uncovers the next, since a parser stops at its first error.
    loop {
        let current = fixed.as_ref().unwrap_or(original);
        let raised = raise(FIXING_RULES.iter(), library, current, &View::default(), Faults::unlimited);
        let edits = raised.into_iter().filter_map(|(_, edit)| edit).collect();
        let Some(next) = with_edits(current, edits, &mut bytes_read) else { break };
        fixed = Some(next);
    }
    let fixed = fixed?;
    // Until a file parses, its edits are guesses.
    let parses = count_problems(&fixed, ProblemKind::Unreadable) == 0;
    if parses && !would_change_release(library, original, &fixed) { Some(fixed) } else { None }
}

fn would_change_release(library: &Library, original: &Definition, fixed: &Definition) -> bool {
    if !is_released(library, original) && !is_released(library, fixed) {
        return false;
    }
    fixed.bundle().is_some() || fixed.skill.is_none() || fixed.hash().ok() != original.hash().ok()
}

fn count_problems(definition: &Definition, kind: ProblemKind) -> usize {
    definition.problems.iter().filter(|problem| problem.kind == kind).count()
}

/// Makes the edits that do no harm: all at once if that can be, else one by one.
fn with_edits(definition: &Definition, mut edits: Vec<Edit>, bytes_read: &mut usize) -> Option<Definition> {
    // From the end, so that the spans of the others stay true.
    edits.sort_by_key(|edit| std::cmp::Reverse((edit.span.start, edit.span.end)));
    edits.dedup_by(|earlier, later| earlier.span.end > later.span.start);
    if edits.is_empty() {
        return None;
    }
    if let Some(all_made) = edited(definition, &edits, bytes_read) {
        return Some(all_made);
    }
    let mut some_made = None;
    for edit in edits.chunks(1) {
        if let Some(next) = edited(some_made.as_ref().unwrap_or(definition), edit, bytes_read) {
            some_made = Some(next);
        }
    }
    some_made
}

/// `None` if the edits change nothing or do harm, or if too much has been read. They are sorted from the end.
fn edited(before: &Definition, edits: &[Edit], bytes_read: &mut usize) -> Option<Definition> {
    let old = &source_of(before)?.text;
    if *bytes_read > MOST_BYTES_READ {
        return None;
    }
    *bytes_read = bytes_read.saturating_add(old.len());

    let mut text = String::new();
    let mut from = 0;
    for edit in edits.iter().rev() {
        text.extend([&old[from..edit.span.start], &edit.text]);
        from = edit.span.end;
    }
    text += &old[from..];
    if text == *old {
        return None;
    }

    // Only a SKILL.md in a plain folder has no version in its path.
    let version = if before.bundle() == Some(&before.folder) { None } else { Some(before.version.clone()) };
    let ParsedDefinition { name, skill, problems } = skill::read(Source::new(&before.path, text), version);
    let name = name.unwrap_or_else(|| before.name.clone());
    let after = Definition { name, skill: skill.map(Arc::new), problems, ..before.clone() };
    let breaks_skill = before.skill.is_some() && after.skill.is_none();
    let repeats_key =
        count_problems(&after, ProblemKind::DuplicateKey) > count_problems(before, ProblemKind::DuplicateKey);
    if breaks_skill || repeats_key { None } else { Some(after) }
}

fn source_of(definition: &Definition) -> Option<&Arc<Source>> {
    match &definition.skill {
        Some(skill) => Some(&skill.document.source),
        None => {
            let mut places = definition.problems.iter().filter_map(|problem| problem.error.location.as_ref());
            places.find(|place| place.source.path == definition.path).map(|place| &place.source)
        }
    }
}

#[cfg(test)]
#[test]
fn a_rule_fixes_if_and_only_if_its_explanation_says_so() {
    for rule in super::rules() {
        let fixes = FIXING_RULES.iter().any(|fixing| fixing.name == rule.name);
        assert_eq!(rule.explanation.contains("`--fix`"), fixes, "{}", rule.name);
    }
}
