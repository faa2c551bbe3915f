//! Running a skill in the world that a trace recorded.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::library::View;
use crate::policy::{Answer, History};
use crate::run::{Effect, Machine, Response, Role, Run, World};
use crate::skill::expression::Node;
use crate::skill::{Action, Argument, RESERVED_NAMES, Skill};
use crate::trace::{Call, Trace};

/// Fills in the trace's context and judge answers from the arguments of its calls. An agent seldom logs either.
pub fn recover_variables(skill: &Skill, trace: &mut Trace) {
    let mut found = variables_passed(skill, &trace.calls);
    // The first value of a variable is kept, so real values go before nulls.
    found.sort_by_key(|(_, value)| value.is_null());
    for (variable, value) in found {
        let setter = skill.all_steps().find(|step| step.output_key.as_deref() == Some(variable));
        let is_supplied = skill.inputs.as_ref().is_none_or(|inputs| inputs.iter().any(|input| input == variable));
        let home = match setter.map(|step| &step.action) {
            Some(Action::Judge { .. }) => &mut trace.judge,
            Some(Action::Ask { .. }) => &mut trace.context,
            None if is_supplied => &mut trace.context,
            _ => continue,
        };
        home.entry(variable).or_insert(value);
    }
}

/// Each variable that a step passes to a tool as it is, with the value that the recorded call had there.
fn variables_passed<'s>(skill: &'s Skill, calls: &[Call]) -> Vec<(&'s str, Value)> {
    let mut steps_seen = HashMap::<&str, usize>::new();
    let mut found = Vec::new();
    for step in skill.all_steps() {
        let Action::ToolCall { tool, arguments, optional } = &step.action else { continue };
        // A tool's second step is paired with its second call, and so on. Steps beyond the calls get the last.
        let earlier_steps = steps_seen.entry(tool).or_default();
        let calls_of_tool: Vec<_> = calls.iter().filter(|call| call.tool == *tool).collect();
        let call = calls_of_tool.get(*earlier_steps).or(calls_of_tool.last());
        *earlier_steps += 1;

        // What an agent left out of a call, or needed only for a call that it may leave out, is null.
        let missing_is_null = *optional || call.is_some_and(|call| !call.args.is_empty());
        for (name, argument) in arguments {
            let Some(variable) = plain_variable(argument) else { continue };
            match call.and_then(|call| call.args.get(name)) {
                Some(value) => found.push((variable, value.clone())),
                None if missing_is_null => found.push((variable, Value::Null)),
                None => {}
            }
        }
    }
    found
}

/// The `x` of an argument that is just `x` or `context.x`.
fn plain_variable(argument: &Argument) -> Option<&str> {
    let Argument::Expression(expression) = argument else { return None };
    let Ok(Node::Variable(variable)) = &expression.tree else { return None };
    if variable.name == "context" && variable.path.len() == 1 {
        variable.field()
    } else if variable.path.is_empty() && !RESERVED_NAMES.contains(&variable.name.as_str()) {
        Some(&variable.name)
    } else {
        None
    }
}

/// Each tool gives its recorded answers in turn, and the last again after that, as a list of mocks does.
/// A tool with no recorded answer returns null. Those tools are returned beside the run.
pub fn play(skill: &Skill, trace: &Trace, view: &View) -> (Run, HashSet<String>) {
    let earlier = History::default();
    let persistent = view.persistent();
    let skills = &|name: &str| if name == skill.name { Some(skill) } else { view.find(name) };
    let world = World { skills, persistent: &persistent, earlier: &earlier, now: trace.at };
    let mut machine = Machine::start(skill, &trace.input, &trace.context);
    let mut messages = trace.turns.iter().filter(|turn| turn.role == Role::User);
    let mut times_called = HashMap::<String, usize>::new();
    let mut unrecorded = HashSet::new();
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
    skill.expressions().flat_map(|expression| expression.variables()).map(|variable| variable.name.as_str()).collect()
}
