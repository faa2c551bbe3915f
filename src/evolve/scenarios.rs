//! Scenarios made from traces.

use serde_json::{Map, Value, json};

use super::recorded::play;
use super::rehearsal;
use super::sample::clip;
use crate::library::View;
use crate::run::{Role, Run};
use crate::skill::expression::equal;
use crate::skill::{RESERVED_NAMES, Skill};
use crate::trace::{Call, Trace, mask};

/// How much of each text and list a scenario keeps.
const KEPT_CHARS: usize = 200;
const KEPT_ITEMS: usize = 5;

/// A scenario that has the skill do what the trace recorded, if the trace has all that the flow needs.
/// It has no `input`, so it does not test routing.
pub fn from_trace(skill: &Skill, trace: &Trace, view: &View, number: usize) -> Option<Value> {
    let mut trace = fit_for_git(trace)?;
    rehearsal::prepare(skill, &mut trace);
    let (run, _) = play(skill, &trace, view);
    if run.ending.is_fault() {
        return None;
    }

    let (mocks, expected) = mocks_and_expected_calls(&run, &trace);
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

/// A copy without the input, masked and cut to size.
fn fit_for_git(trace: &Trace) -> Option<Trace> {
    let mut trace = Trace { input: String::new(), ..trace.clone() };
    for call in &mut trace.calls {
        mask_and_clip(&mut call.args);
        let mut answer = Map::from_iter([("result".into(), call.result.take())]);
        mask_and_clip(&mut answer);
        call.result = answer.remove("result")?;
        call.error = call.error.as_deref().map(mask::text);
    }
    trace.context.retain(|name, _| !RESERVED_NAMES.contains(&name.as_str()));
    mask_and_clip(&mut trace.context);
    mask_and_clip(&mut trace.judge);
    Some(trace)
}

fn mask_and_clip(members: &mut Map<String, Value>) {
    let mut value = Value::from(std::mem::take(members));
    // Mask before clipping: an address that is cut in half would not be recognised.
    mask::value(&mut value);
    clip(&mut value, KEPT_CHARS, KEPT_ITEMS);
    *members = value.as_object().cloned().unwrap_or_default();
}

fn mocks_and_expected_calls(run: &Run, trace: &Trace) -> (Map<String, Value>, Vec<Value>) {
    let mut mocks = Map::new();
    let mut expected = Vec::new();
    for made in &run.calls {
        let recorded: Vec<_> = trace.calls.iter().filter(|call| call.tool == made.tool).collect();
        if let Some(mock) = mock_of(&recorded) {
            mocks.insert(made.tool.clone(), mock);
        }
        // Only what the trace confirms is expected. The input is left out, and so is what is made of it.
        let mut args = made.args.clone();
        args.retain(|name, value| {
            *value != "" && recorded.iter().any(|call| call.args.get(name).is_some_and(|passed| equal(passed, value)))
        });
        expected.push(if args.is_empty() { json!(made.tool) } else { json!({"tool": made.tool, "args": args}) });
    }
    (mocks, expected)
}

/// The answer of a tool's one call, or a list of the answers of several.
fn mock_of(calls: &[&Call]) -> Option<Value> {
    let answer = |call: &&Call| match &call.error {
        Some(error) => json!({"error": error}),
        None => json!({"returns": call.result}),
    };
    match calls {
        [] => None,
        [only] => Some(answer(only)),
        several => Some(several.iter().map(answer).collect()),
    }
}

/// A scenario that checks only that the skill takes this input.
pub fn of_routing(skill: &Skill, input: &str, number: usize) -> Value {
    json!({"id": format!("{}-takes-{number}", skill.name), "input": input, "expect": {"skill": skill.name}})
}
