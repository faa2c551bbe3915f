//! Two skills claim the same inputs and do the same with them.

use std::collections::BTreeSet;

use super::claims::{Certainty, Claim};
use super::{Conflict, Kind, names};
use crate::report::Severity;
use crate::report::phrase::quote;
use crate::search::normalize;
use crate::skill::{Action, Argument, Skill, Step};

pub(super) fn check(claim: &Claim) -> Option<Conflict> {
    let [a, b] = claim.skills;
    (claim.certainty != Certainty::Separated && do_the_same(a, b)).then(|| Conflict {
        kind: Kind::Duplicate,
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
    let calls = |skill: &Skill| skill.all_steps().any(|step| step.tool().or(step.callee()).is_some());
    let checks = |skill: &Skill| -> BTreeSet<_> {
        skill
            .constraints
            .iter()
            .flat_map(|it| &it.check)
            .map(|it| (it.before.clone(), it.require.canonical()))
            .collect()
    };
    // Where a skill calls nothing, what it says is what it does.
    let says = |skill: &Skill| {
        let replies = skill.all_steps().filter_map(|step| match &step.action {
            Action::Reply { message: text, .. } | Action::Judge { prompt: text, .. } => Some(&text.text),
            _ => None,
        });
        replies.chain(&skill.instructions).map(|text| normalize(text)).collect::<Vec<_>>()
    };
    a.all_steps().map(shape).eq(b.all_steps().map(shape))
        && a.params == b.params
        && checks(a) == checks(b)
        && (calls(a) || says(a) == says(b))
}

/// A step without its id and its wording.
fn shape(step: &Step) -> String {
    let action = match &step.action {
        Action::Ask { .. } | Action::Confirm { .. } | Action::ForEach { .. } => todo!(),
        Action::ToolCall { tool: name, arguments, .. } | Action::SkillCall { skill: name, arguments } => {
            format!("{name} {}", Argument::Map(arguments.clone()))
        }
        Action::Judge { choices, .. } => format!("{:?}", choices.iter().collect::<BTreeSet<_>>()),
        Action::Branch { .. } => String::new(),
        Action::Reply { outcome, .. } => format!("{outcome:?}"),
    };
    let is_guard = step.gate.as_ref().is_some_and(|gate| gate.on_fail.is_some());
    format!("{} {:?} {is_guard} {action}", step.at, step.condition().map(|condition| condition.canonical()))
}
