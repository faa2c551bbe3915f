//! Scenarios made from traces.

use serde_json::{Map, Value, json};

use super::recorded::play;
use super::rehearsal;
use super::sample::clip;
use crate::library::View;
use crate::run::Role;
use crate::skill::expression::equal;
use crate::skill::{RESERVED_NAMES, Skill};
use crate::trace::Trace;
use crate::trace::mask;

/// A scenario that has the skill do what the trace recorded, if the trace has all that the flow needs.
/// It has no `input`, so it does not test routing.
pub fn from_trace(skill: &Skill, trace: &Trace, view: &View, number: usize) -> Option<Value> {
    let mut trace = Trace { input: String::new(), ..trace.clone() };
    let for_git = |members: &mut Map<String, Value>| {
        let mut value = Value::from(std::mem::take(members));
        // Masked first: half an address is no longer seen to be one.
        mask::value(&mut value);
        clip(&mut value, 200, 5);
        *members = value.as_object().cloned().unwrap_or_default();
    };
    for call in &mut trace.calls {
        let mut answer = Map::from_iter([("result".into(), call.result.take())]);
        [&mut call.args, &mut answer].into_iter().for_each(for_git);
        (call.result, call.error) = (answer.remove("result")?, call.error.as_deref().map(mask::text));
    }
    trace.context.retain(|name, _| !RESERVED_NAMES.contains(&name.as_str()));
    [&mut trace.context, &mut trace.judge].into_iter().for_each(for_git);
    rehearsal::prepare(skill, &mut trace);

    let (run, _) = play(skill, &trace, view);
    if run.ending.is_fault() {
        return None;
    }
    let mut mocks = Map::new();
    let mut expected = Vec::new();
    for made in &run.calls {
        let recorded: Vec<_> = trace.calls.iter().filter(|call| call.tool == made.tool).collect();
        let answers = recorded.iter().map(|call| match &call.error {
            Some(error) => json!({"error": error}),
            None => json!({"returns": call.result}),
        });
        match answers.collect::<Vec<_>>().as_mut_slice() {
            [] => {}
            [only] => _ = mocks.insert(made.tool.clone(), only.take()),
            several => _ = mocks.insert(made.tool.clone(), several.to_vec().into()),
        }
        // Only what the trace confirms is expected. The input is left out, and so is what is made of it.
        let mut args = made.args.clone();
        args.retain(|name, value| {
            *value != "" && recorded.iter().any(|it| it.args.get(name).is_some_and(|it| equal(it, value)))
        });
        expected.push(if args.is_empty() { json!(made.tool) } else { json!({"tool": made.tool, "args": args}) });
    }
    let mut scenario = json!({
        "id": format!("{}-{}-trace-{number}", skill.name, skill.version),
        "versions": format!(">={}", skill.version),
        "context": trace.context,
        "mocks": mocks,
        "judge": trace.judge,
        "expect": {"skill": skill.name, "tools": expected, "outcome": run.ending.outcome},
    });
    let answers: Vec<_> = run.turns.iter().filter(|turn| turn.role == Role::User).map(|turn| &turn.text).collect();
    if !answers.is_empty() {
        scenario["turns"] = json!(answers);
    }
    scenario.as_object_mut()?.retain(|_, part| part.as_object().is_none_or(|members| !members.is_empty()));
    Some(scenario)
}

/// A scenario that checks only that the skill takes this input.
pub fn of_routing(skill: &Skill, input: &str, number: usize) -> Value {
    json!({"id": format!("{}-takes-{number}", skill.name), "input": input, "expect": {"skill": skill.name}})
}
