//! Finding a place in a definition, and writing a call for it.

use std::collections::HashSet;

use serde_json::{Map, Value};

use crate::document::Pointer;
use crate::evolve::arguments::{RunKnowledge, StepWriter};
use crate::evolve::calls::first_call;
use crate::evolve::recorded::{recover_variables, variables_read};
use crate::evolve::sessions::user_turns;
use crate::library::Tools;
use crate::run::last_match;
use crate::skill::expression::Pattern;
use crate::skill::flow::Flow;
use crate::skill::flow::variables::item_name;
use crate::skill::{Action, Skill, Step};
use crate::trace::Trace;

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
    let loops = loops_around(skill, anchor);
    let mut writer = StepWriter {
        runs: models.iter().map(|trace| known_before(skill, anchor, &loops, trace)).collect(),
        tools,
        taken: names_in_use(skill),
        inputs: skill.inputs.clone().unwrap_or_default(),
        spare_steps: 0,
    };
    let calls: Vec<_> = models.iter().map(|trace| first_call(trace, tool)).collect();
    let step = writer.write(tool, false, &calls).pop()?;
    if skill.inputs.is_some() {
        definition["inputs"] = writer.inputs.into();
    }
    step.as_object().cloned()
}

fn names_in_use(skill: &Skill) -> HashSet<String> {
    let ids = skill.all_steps().flat_map(|step| step.id.iter().chain(&step.output_key)).map(String::as_str);
    ids.chain(skill.all_steps().filter_map(item_name)).chain(variables_read(skill)).map(String::from).collect()
}

/// What the flow would know on coming to `anchor` in this run. `loops` are those around it.
fn known_before(skill: &Skill, anchor: &Step, loops: &[&Step], trace: &Trace) -> RunKnowledge {
    let mut trace = trace.clone();
    recover_variables(skill, &mut trace);
    let is_declared = |name: &String| skill.inputs.as_ref().is_none_or(|inputs| inputs.contains(name));
    let mut variables: Map<_, _> = trace.context.clone().into_iter().filter(|(name, _)| is_declared(name)).collect();
    for step in skill.all_steps().take_while(|step| !std::ptr::eq(*step, anchor)) {
        if let Some(key) = &step.output_key
            && let Some(value) = output_of(step, key, &trace)
        {
            variables.insert(key.clone(), value);
        }
    }
    add_first_items(loops, &mut variables);
    RunKnowledge { input: trace.input, variables, results: Vec::new() }
}

/// The value that the step would have stored under its key, if the trace tells.
fn output_of(step: &Step, key: &str, trace: &Trace) -> Option<Value> {
    if let Action::Ask { pattern, .. } = &step.action {
        return users_answer(key, pattern.as_ref(), trace);
    }
    let result = step.tool().and_then(|tool| first_call(trace, tool)).map(|call| &call.result);
    result.or(trace.judge.get(key)).cloned()
}

/// What the calls reveal of the answer to an `ask`, or else the last thing that the user said to fit its pattern.
fn users_answer(key: &str, pattern: Option<&Pattern>, trace: &Trace) -> Option<Value> {
    if let Some(revealed) = trace.context.get(key).filter(|value| !value.is_null()) {
        return Some(revealed.clone());
    }
    let regex = pattern?.regex().ok()?;
    user_turns(trace).filter_map(|turn| last_match(regex, &turn.text)).last().map(Value::from)
}
