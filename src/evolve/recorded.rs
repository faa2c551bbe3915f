//! Running a skill in the world that a trace recorded.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::library::View;
use crate::policy::{Answer, History};
use crate::run::{Effect, Machine, Response, Role, Run, World};
use crate::skill::expression::Node;
use crate::skill::{Action, Argument, Skill, Step};
use crate::trace::{Call, Trace};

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
            Some(Step { action: Action::Ask { .. }, .. }) => _ = trace.context.entry(variable).or_insert(value),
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
pub fn play(skill: &Skill, trace: &Trace, view: &View) -> (Run, HashSet<String>) {
    let (earlier, persistent) = (History::default(), view.persistent());
    let skills = &|name: &str| if name == skill.name { Some(skill) } else { view.find(name) };
    let world = World { skills, persistent: &persistent, earlier: &earlier, now: trace.at };
    let mut machine = Machine::start(skill, &trace.input, &trace.context);
    let mut messages = trace.turns.iter().filter(|turn| turn.role == Role::User);
    let (mut times_called, mut unrecorded) = (HashMap::<String, usize>::new(), HashSet::new());
    let mut response = None;
    loop {
        response = Some(match machine.advance(world, response) {
            Effect::Call { tool, .. } => {
                let times = times_called.entry(tool.clone()).or_default();
                *times += 1;
                let call = trace.calls.iter().filter(|call| call.tool == tool).take(*times).last();
                if call.is_none() {
                    unrecorded.insert(tool);
                }
                Response::Tool(call.map_or(Answer::Returns(Value::Null), Call::answer))
            }
            Effect::Judge(question) => {
                let answer = question.keys.iter().find_map(|key| trace.judge.get(key));
                Response::Judge(answer.cloned().ok_or_else(|| "the trace has no answer of this judge".into()))
            }
            Effect::Listen => match messages.next() {
                Some(turn) => Response::Message(turn.text.clone()),
                None => break,
            },
            Effect::End => break,
        });
    }
    (machine.into_run(), unrecorded)
}

/// The names that the skill's expressions read.
pub fn variables_read(skill: &Skill) -> HashSet<&str> {
    skill.expressions().flat_map(|it| it.variables()).map(|variable| variable.name.as_str()).collect()
}
