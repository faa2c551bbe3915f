//! Two skills claim the same inputs and do the same with them.

#![deny(clippy::wildcard_enum_match_arm)]

use std::collections::BTreeSet;

use super::claims::{Certainty, Claim};
use super::{Conflict, ConflictKind, names};
use crate::report::Severity;
use crate::report::phrase::quote;
use crate::skill::{Action, Argument, Skill, Step};
use crate::text::normalize;

pub(super) fn check(claim: &Claim) -> Option<Conflict> {
    let [a, b] = claim.skills;
    (claim.certainty != Certainty::Separated && do_the_same(a, b)).then(|| Conflict {
        kind: ConflictKind::Duplicate,
        severity: Severity::Warning,
        skills: names(claim.skills),
        score: claim.score,
        evidence: claim.input.clone(),
        message: format!("{}, and their flows are the same", claim.subject()),
        hint: format!("merge them: have {} take the inputs of {}, and retire that one", quote(&a.name), quote(&b.name)),
        locations: claim.locations(),
    })
}

fn do_the_same(a: &Skill, b: &Skill) -> bool {
    let makes_calls = a.all_steps().any(|step| step.tool().is_some() || step.callee().is_some());
    a.all_steps().map(shape).eq(b.all_steps().map(shape))
        && a.params == b.params
        && checks(a) == checks(b)
        // Where a skill calls nothing, what it says is what it does.
        && (makes_calls || wording(a) == wording(b))
}

/// Each tool that a constraint binds, with what it requires.
fn checks(skill: &Skill) -> BTreeSet<(&str, String)> {
    let mut checks = BTreeSet::new();
    for check in skill.constraints.iter().filter_map(|constraint| constraint.check.as_ref()) {
        checks.extend(check.before.iter().map(|tool| (tool.as_str(), check.require.canonical())));
    }
    checks
}

fn wording(skill: &Skill) -> Vec<String> {
    let texts = skill.all_steps().filter_map(|step| match &step.action {
        Action::Reply { message: text, .. }
        | Action::Ask { message: text, .. }
        | Action::Confirm { message: text, .. }
        | Action::Judge { prompt: text, .. } => Some(&text.text),
        Action::ToolCall { .. } | Action::SkillCall { .. } | Action::Branch { .. } | Action::ForEach { .. } => None,
    });
    texts.chain(&skill.instructions).map(|text| normalize(text)).collect()
}

/// A step without its id and its wording.
fn shape(step: &Step) -> String {
    let action = match &step.action {
        Action::ToolCall { tool: name, arguments, .. } | Action::SkillCall { skill: name, arguments } => {
            format!("{name} {}", Argument::Map(arguments.clone()))
        }
        Action::Judge { choices, schema, .. } => format!("{:?} {schema:?}", choices.iter().collect::<BTreeSet<_>>()),
        Action::Ask { pattern, .. } => {
            format!("ask {:?} {:?}", step.output_key, pattern.as_ref().map(|pattern| pattern.text()))
        }
        Action::Confirm { .. } => "confirm".into(),
        Action::ForEach { items, name, .. } => format!("for {name} in {}", items.canonical()),
        Action::Branch { .. } => String::new(),
        Action::Reply { outcome, .. } => format!("{outcome:?}"),
    };
    let is_guard = step.is_guarded();
    format!("{} {:?} {is_guard} {action}", step.at, step.condition().map(|condition| condition.canonical()))
}
