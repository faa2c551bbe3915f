//! Running a skill in the world that a trace recorded.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use crate::library::View;
use crate::replay::{Answer, Run, World, interpret};
use crate::skill::expression::Node;
use crate::skill::{Action, Argument, Skill, Step};
use crate::trace::Trace;

/// Adds to the trace's context and judge answers what its arguments reveal of them: an agent seldom logs either.
pub fn recover_variables(skill: &Skill, trace: &mut Trace) {
    let setter = |name: &str| skill.all_steps().find(|step| step.output_key.as_deref() == Some(name));
    let (mut turns, mut found) = (HashMap::<&str, usize>::new(), Vec::new());
    for step in skill.all_steps() {
        let Action::ToolCall { tool, arguments, optional } = &step.action else { continue };
        let turn = *turns.entry(tool).and_modify(|turn| *turn += 1).or_default();
        let calls: Vec<_> = trace.calls.iter().filter(|call| call.tool == *tool).collect();
        let call = calls.get(turn).or(calls.last());
        for (name, variable) in arguments.iter().filter_map(|(name, it)| Some((name, plain_variable(it)?))) {
            // What an agent left out of a call, or needed only for a call that it may leave out, is null.
            let left_out = *optional || call.is_some_and(|call| !call.args.is_empty());
            let value = call.and_then(|call| call.args.get(name).cloned()).or(left_out.then_some(Value::Null));
            found.extend(value.map(|value| (variable, value)));
        }
    }
    found.sort_by_key(|(_, value)| value.is_null());
    for (variable, value) in found {
        let is_supplied = skill.inputs.as_ref().is_none_or(|inputs| inputs.iter().any(|input| input == variable));
        match setter(variable) {
            Some(Step { action: Action::Judge { .. }, .. }) => _ = trace.judge.entry(variable).or_insert(value),
            None if is_supplied => _ = trace.context.entry(variable).or_insert(value),
            _ => {}
        }
    }
}

/// The `x` of an argument that is just `x` or `context.x`.
fn plain_variable(argument: &Argument) -> Option<&str> {
    let Argument::Expression(expression) = argument else { return None };
    match expression.tree.as_ref().ok()? {
        Node::Variable(it) if it.name == "context" && it.path.len() == 1 => it.field(),
        Node::Variable(it) if it.path.is_empty() && !crate::skill::RESERVED_NAMES.contains(&&*it.name) => {
            Some(&it.name)
        }
        _ => None,
    }
}

/// Each tool gives its recorded answers in turn, and the last again after that, as a list of mocks does.
/// Also gives the tools that the trace has no answer of, which returned null.
pub fn play<'a>(skill: &'a Skill, trace: &Trace, view: &'a View) -> (Run<'a>, HashSet<String>) {
    let (mut turns, mut unrecorded) = (HashMap::<String, usize>::new(), HashSet::new());
    let mut tools = |tool: &str, _: &Map<String, Value>| {
        let turn = *turns.entry(tool.into()).and_modify(|turn| *turn += 1).or_default();
        match trace.calls.iter().filter(|call| call.tool == tool).take(turn + 1).last() {
            Some(call) => call.error.clone().map_or_else(|| Answer::Returns(call.result.clone()), Answer::Error),
            None => {
                unrecorded.insert(tool.into());
                Answer::Returns(Value::Null)
            }
        }
    };
    let skills = &|name: &str| view.get(name).map(|skill| &**skill);
    let world = World { input: &trace.input, context: &trace.context, judge: &trace.judge, tools: &mut tools, skills };
    (interpret(skill, world), unrecorded)
}

/// The names that the skill's expressions read.
pub fn variables_read(skill: &Skill) -> HashSet<&str> {
    skill.expressions().flat_map(|it| it.variables()).map(|variable| variable.name.as_str()).collect()
}
