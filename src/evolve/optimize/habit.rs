//! What agents nearly always do before they act, though the skill does not say so.
//!
//! Setting failures against successes cannot find such a step, since too few runs leave it out.

use std::collections::BTreeSet;

use super::change::ProposedChange;
use super::run::SampledRun;
use crate::library::tools::has_side_effects;
use crate::library::{Tools, View};
use crate::skill::flow::Flow;
use crate::skill::{Action, Skill, Step};

/// Every habit to look for, chosen without a look at how common it is.
pub fn changes<'a>(
    skill: &'a Skill,
    runs: &[&'a SampledRun],
    view: &View,
    tools: Option<&Tools>,
) -> Vec<ProposedChange<'a>> {
    // With no catalogue every tool may have side effects, and nothing says which call is worth a question.
    if tools.is_none() {
        return Vec::new();
    }
    let reached: Vec<_> = view.reach([skill.name.as_str()]).into_iter().filter_map(|name| view.find(name)).collect();
    let is_known = |tool: &str| reached.iter().any(|skill| skill.step_calling(tool).is_some());
    let called: BTreeSet<_> = runs.iter().flat_map(|run| &run.trace.calls).map(|call| call.tool.as_str()).collect();
    let (deeds, reads): (Vec<_>, Vec<_>) = called.into_iter().partition(|tool| has_side_effects(tools, tool));

    let mut changes = Vec::new();
    for before in deeds.into_iter().filter(|tool| skill.step_calling(tool).is_some()) {
        changes.extend(reads.iter().filter(|tool| !is_known(tool)).map(|tool| ProposedChange::LookUp { tool, before }));
        if !may_be_confirmed(skill, before) {
            changes.push(ProposedChange::Confirm { before });
        }
    }
    changes
}

fn may_be_confirmed(skill: &Skill, tool: &str) -> bool {
    let flow = Flow::of(skill);
    let may_confirm = |step: &Step| matches!(step.action, Action::Confirm { .. } | Action::SkillCall { .. });
    let mut calls = flow.sites.iter().filter(|site| site.step.tool() == Some(tool));
    calls.any(|call| flow.sites.iter().any(|site| may_confirm(site.step) && flow.can_precede(site, call)))
}
