//! One skill reaches a tool with side effects only behind a check, and another calls it bare.

use std::collections::{HashMap, HashSet};

use super::calls::CallGraph;
use super::cover::{self, Cover, Safeguard};
use super::{Conflict, ConflictKind, has_triggers, names};
use crate::library::Tools;
use crate::library::tools::has_side_effects;
use crate::report::Severity;
use crate::report::phrase::quote;
use crate::skill::{Action, Argument, Skill, Step};

/// How many of a tool's guarded users are searched for one that makes the same kind of call.
const COMPARED: usize = 50;

/// A skill that checks before every call of a tool.
struct Guarded<'a> {
    skill: &'a Skill,
    step: &'a Step,
    safeguard: Safeguard<'a>,
    /// Where the safeguard is written: in the skill, or in one that it runs.
    home: &'a Skill,
}

pub(super) fn find(calls: &CallGraph, catalogue: Option<&Tools>) -> Vec<Conflict> {
    let protections = cover::of_each_skill(calls);
    let skills = || calls.callers.iter().map(|caller| caller.skill);
    let always_checked = always_checked(skills());

    let mut guarded = HashMap::<&str, Vec<Guarded>>::new();
    for (skill, protection) in skills().zip(&protections) {
        for (&tool, &(cover, step)) in &protection.tools {
            if let Cover::Checked(safeguard, home) = cover
                && has_side_effects(catalogue, tool)
                && !always_checked.contains(tool)
            {
                guarded.entry(tool).or_default().push(Guarded { skill, step, safeguard, home });
            }
        }
    }

    let called: HashSet<_> = skills().flat_map(Skill::callees).collect();
    let mut conflicts = Vec::new();
    for (skill, protection) in skills().zip(&protections) {
        // A skill with no triggers that others call is a subroutine: its callers answer for it.
        if called.contains(&*skill.name) && !has_triggers(skill) {
            continue;
        }
        for (&tool, &(cover, step)) in &protection.tools {
            if let (Cover::Bare, Some(others)) = (cover, guarded.get(tool)) {
                conflicts.push(conflict(skill, step, tool, others));
            }
        }
    }
    conflicts
}

/// The constraints of a persistent skill bind every call, so no call of these tools is bare.
fn always_checked<'a>(skills: impl Iterator<Item = &'a Skill>) -> HashSet<&'a str> {
    let constraints = skills.filter(|skill| skill.persistent).flat_map(|skill| &skill.constraints);
    let checks = constraints.filter_map(|constraint| constraint.check.as_ref());
    checks.flat_map(|check| &check.before).map(String::as_str).collect()
}

fn conflict(skill: &Skill, bare: &Step, tool: &str, others: &[Guarded]) -> Conflict {
    // A constraint speaks of every call of its tool, whatever the arguments.
    let is_alike = |other: &&Guarded| matches!(other.safeguard, Safeguard::Constraint(_)) || !differ(bare, other.step);
    let alike = others.iter().take(COMPARED).find(is_alike);
    let other = alike.unwrap_or(&others[0]);
    let (precaution, at) = match other.safeguard {
        Safeguard::Condition(test) | Safeguard::Constraint(test) => {
            (format!("checking {}", quote(&test.text)), &test.at)
        }
        Safeguard::Confirm(step) => ("the user confirms".into(), &step.at),
    };
    let [a, b, tool] = [&*skill.name, &other.skill.name, tool].map(quote);
    let evidence = format!("{a} calls {tool} with no check; {b} calls it only after {precaution}");
    let (severity, score, message) = match alike {
        Some(_) => (Severity::Warning, 1.0, evidence.clone()),
        None => (Severity::Note, 0.5, format!("{evidence}, but with other arguments")),
    };
    Conflict {
        kind: ConflictKind::GuardBypass,
        severity,
        skills: names([skill, other.skill]),
        score,
        message,
        evidence,
        hint: format!("add the same check to {a}, or have it run {b} with a `skill_call`"),
        locations: [skill.locate(&bare.at), other.home.locate(at)],
    }
}

/// Whether two calls give one argument different fixed texts, such as two e-mail templates: then they are different acts.
fn differ(a: &Step, b: &Step) -> bool {
    let (Action::ToolCall { arguments: a, .. }, Action::ToolCall { arguments: b, .. }) = (&a.action, &b.action) else {
        return false;
    };
    a.iter().any(|(name, argument)| match (argument, b.get(name)) {
        (Argument::Literal(a), Some(Argument::Literal(b))) => a.is_string() && a != b,
        _ => false,
    })
}
