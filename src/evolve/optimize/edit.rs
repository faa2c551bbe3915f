//! Finding a place in a definition, and writing a call for it.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::change::position;
use crate::document::Pointer;
use crate::evolve::arguments::{Known, StepWriter};
use crate::evolve::recorded::{recover_variables, variables_read};
use crate::evolve::sessions::user_turns;
use crate::library::Tools;
use crate::run::last_match;
use crate::skill::expression::Pattern;
use crate::skill::flow::Flow;
use crate::skill::flow::variables::item_name;
use crate::skill::{Action, Skill, Step};
use crate::trace::{Call, Trace};

/// The `for_each` steps around a step, outermost first.
pub fn loops_around<'a>(skill: &'a Skill, step: &Step) -> Vec<&'a Step> {
    let flow = Flow::of(skill);
    let Some(site) = flow.sites.iter().find(|site| site.step.at == step.at) else { return Vec::new() };
    let mut loops: Vec<_> = flow.loops_around(site).map(|around| around.step).collect();
    loops.reverse();
    loops
}

/// Arguments are traced in a tool's first call, so each loop's variable gets its first item.
fn add_first_items(loops: &[&Step], variables: &mut Map<String, Value>) {
    for step in loops {
        if let Action::ForEach { items, name, .. } = &step.action
            && let Ok(Value::Array(items)) = items.evaluate(&*variables)
            && let Some(first) = items.into_iter().next()
        {
            variables.insert(name.clone(), first);
        }
    }
}

/// The list that holds a step, and its position there.
pub fn siblings<'v>(definition: &'v mut Value, step: &Pointer) -> Option<(&'v mut Vec<Value>, usize)> {
    let (list, index) = step.as_str().rsplit_once('/')?;
    Some((definition.pointer_mut(list)?.as_array_mut()?, index.parse().ok()?))
}

/// A step for the tool, with arguments from what is known before `anchor`. The inputs that it needs are declared.
pub fn written_call(
    definition: &mut Value,
    skill: &Skill,
    anchor: &Step,
    tool: &str,
    models: &[&Trace],
    tools: Option<&Tools>,
) -> Option<Map<String, Value>> {
    fn first_call<'t>(trace: &'t Trace, tool: &str) -> Option<&'t Call> {
        trace.calls.get(position(trace, tool)?)
    }
    let earlier = || skill.all_steps().take_while(|step| !std::ptr::eq(*step, anchor));
    let loops = loops_around(skill, anchor);
    let known = |&trace: &&Trace| {
        let mut trace = trace.clone();
        recover_variables(skill, &mut trace);
        let set = earlier().filter_map(|step| {
            let key = step.output_key.as_ref()?;
            if let Action::Ask { pattern, .. } = &step.action {
                return Some((key.clone(), users_answer(key, pattern.as_ref(), &trace)?));
            }
            let result = step.tool().and_then(|tool| first_call(&trace, tool)).map(|call| &call.result);
            Some((key.clone(), result.or(trace.judge.get(key))?.clone()))
        });
        let is_declared = |(name, _): &(String, _)| skill.inputs.as_ref().is_none_or(|inputs| inputs.contains(name));
        let mut variables = trace.context.clone().into_iter().filter(is_declared).chain(set).collect();
        add_first_items(&loops, &mut variables);
        Known { input: trace.input, variables, results: Vec::new() }
    };
    let ids = skill.all_steps().flat_map(|step| step.id.iter().chain(&step.output_key)).map(String::as_str);
    let taken: HashSet<_> =
        ids.chain(skill.all_steps().filter_map(item_name)).chain(variables_read(skill)).map(String::from).collect();
    let inputs = skill.inputs.clone().unwrap_or_default();
    let mut writer = StepWriter { runs: models.iter().map(known).collect(), tools, taken, inputs, spare_steps: 0 };
    let calls: Vec<_> = models.iter().map(|trace| first_call(trace, tool)).collect();
    let step = writer.write(tool, false, &calls).pop()?;
    if skill.inputs.is_some() {
        definition["inputs"] = writer.inputs.into();
    }
    step.as_object().cloned()
}

/// What the calls reveal of the answer to an `ask`, or else the last thing that the user said to fit its pattern.
fn users_answer(key: &str, pattern: Option<&Pattern>, trace: &Trace) -> Option<Value> {
    if let Some(revealed) = trace.context.get(key).filter(|value| !value.is_null()) {
        return Some(revealed.clone());
    }
    let regex = pattern?.regex().ok()?;
    user_turns(trace).filter_map(|turn| last_match(regex, &turn.text)).last().map(Value::from)
}
