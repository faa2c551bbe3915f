//! What agents nearly always do before they act, though the skill does not say so.
//!
//! Setting failures against successes cannot find such a step, since too few runs leave it out.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::Run;
use super::change::Change;
use super::edit::{loops_around, siblings};
use crate::evolve::arguments::identifier;
use crate::library::tools::has_side_effects;
use crate::library::{Tools, View};
use crate::skill::flow::Flow;
use crate::skill::flow::variables::item_name;
use crate::skill::{Action, Argument, RESERVED_NAMES, Skill, Step, walk};
use crate::trace::Trace;

/// Every habit to look for, chosen without a look at how common it is.
pub fn changes<'a>(skill: &'a Skill, runs: &[&'a Run], view: &View, tools: Option<&Tools>) -> Vec<Change<'a>> {
    let reached: Vec<_> = view.reach([skill.name.as_str()]).into_iter().filter_map(|name| view.find(name)).collect();
    let is_known = |tool: &str| reached.iter().any(|skill| skill.step_calling(tool).is_some());
    let called: BTreeSet<_> = runs.iter().flat_map(|run| &run.trace.calls).map(|call| call.tool.as_str()).collect();
    let (deeds, reads): (Vec<_>, Vec<_>) = called.into_iter().partition(|tool| has_side_effects(tools, tool));

    let mut changes = Vec::new();
    // With no catalogue every tool may have side effects, and nothing says which call is worth a question.
    for before in deeds.into_iter().filter(|tool| tools.is_some() && skill.step_calling(tool).is_some()) {
        changes.extend(reads.iter().filter(|tool| !is_known(tool)).map(|tool| Change::LookUp { tool, before }));
        if !may_be_confirmed(skill, before) {
            changes.push(Change::Confirm { before });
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

/// Puts a lookup as early as its arguments allow, so that every guard can read it.
pub fn add_lookup(
    definition: &mut Value,
    skill: &Skill,
    anchor: &Step,
    mut call: Map<String, Value>,
    models: &[&Trace],
) -> Option<()> {
    if let Some(name) = awaited_variable(skill, call.get("tool")?.as_str()?, models) {
        call.insert("output_key".into(), name.into());
    }
    let mapping = call.get("input_mapping").and_then(Value::as_object).into_iter().flat_map(Map::values);
    let words =
        mapping.filter_map(Value::as_str).flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let needed: BTreeSet<_> = words.collect();
    let sets_one = |outer: &Step| {
        let mut inside = walk(std::slice::from_ref(outer));
        inside.any(|step| step.output_key.as_deref().is_some_and(|key| needed.contains(key)))
    };
    let holder = skill.steps.iter().position(|outer| walk(std::slice::from_ref(outer)).any(|it| it.at == anchor.at))?;
    let follower = if sets_one(&skill.steps[holder]) || !loops_around(skill, anchor).is_empty() {
        anchor
    } else {
        &skill.steps[skill.steps[..holder].iter().rposition(sets_one).map_or(0, |setter| setter + 1)]
    };
    let (list, index) = siblings(definition, &follower.at)?;
    list.insert(index, call.into());
    Some(())
}

/// A variable that the flow reads and nothing sets, if the tool's results have a field that is read from it.
fn awaited_variable<'a>(skill: &'a Skill, tool: &str, models: &[&Trace]) -> Option<&'a str> {
    let is_set = |name: &str| {
        RESERVED_NAMES.contains(&name)
            || skill.inputs.iter().flatten().any(|input| input == name)
            || skill.all_steps().any(|step| step.output_key.as_deref() == Some(name) || item_name(step) == Some(name))
    };
    let results = || models.iter().flat_map(|trace| &trace.calls).filter(|call| call.tool == tool);
    let is_returned = |field: &str| results().any(|call| call.result.get(field).is_some());
    let mut variables = skill.expressions().flat_map(|expression| expression.variables());
    variables.find(|it| !is_set(&it.name) && it.field().is_some_and(is_returned)).map(|it| it.name.as_str())
}

/// The question shows the call's arguments, and is asked only when the call would be made.
pub fn add_confirm(definition: &mut Value, anchor: &Step) -> Option<()> {
    let Action::ToolCall { tool, arguments, .. } = &anchor.action else { return None };
    let mut message = format!("Shall I go ahead with {}?", tool.replace('_', " "));
    for (name, argument) in arguments {
        if let Argument::Expression(expression) = argument {
            message += &format!(" {}: {{{{{}}}}}.", name.replace('_', " "), expression.text);
        }
    }
    let mut step = json!({"id": format!("confirm_{}", identifier(tool)), "type": "confirm"});
    if let Some(precondition) = &anchor.precondition {
        step["condition"] = precondition.condition.text.as_str().into();
    }
    step["message"] = message.into();
    let (list, index) = siblings(definition, &anchor.at)?;
    list.insert(index, step);
    Some(())
}
