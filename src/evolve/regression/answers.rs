//! What a flow needs to be told, worked out from a record that was not made by that flow.

use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use super::mismatch::Mismatch;
use super::task::RecordedTask;
use crate::evolve::arguments::mentions;
use crate::evolve::calls::first_call;
use crate::evolve::recorded::recover_variables;
use crate::library::View;
use crate::report::phrase::quote;
use crate::run::{Question, last_match};
use crate::skill::expression::Node;
use crate::skill::{Action, Argument, Skill};
use crate::text::normalize;
use crate::trace::Trace;

/// How many combinations of the judges' possible answers are tried on one task.
pub const MAX_TRIES: usize = 32;

/// Adds the variables and the judges' answers that the arguments of the recorded calls reveal.
pub fn recover(skill: &Skill, view: &View, trace: &mut Trace) {
    let mut fields = Map::new();
    let callees = view.reach([skill.name.as_str()]).into_iter().filter(|name| *name != skill.name);
    for flow in std::iter::once(skill).chain(callees.filter_map(|name| view.find(name))) {
        recover_variables(flow, trace);
        gather_fields(flow, trace, &mut fields);
    }
    for (judge, answer) in fields {
        trace.judge.entry(judge).or_insert(answer);
    }
}

/// The variables and answers that `recover` added, and that the user never said. Only the agent vouches for them.
///
/// It is a disagreement if the user's words answer one of the flow's questions with another value.
pub fn unconfirmed(skill: &Skill, task: &RecordedTask, recovered: &Trace) -> Result<IndexSet<String>, Mismatch> {
    let trace = &task.trace;
    let in_task: Vec<_> = [&trace.input].into_iter().chain(trace.turns.iter().map(|turn| &turn.text)).collect();
    let earlier = task.earlier_turns.iter().map(|turn| &turn.text);
    let all_said: String = in_task.iter().copied().chain(earlier).map(|text| normalize(text) + "\n").collect();

    let variables = recovered.context.iter().filter(|(name, _)| !trace.context.contains_key(*name));
    let answers = recovered.judge.iter().filter(|(name, _)| !trace.judge.contains_key(*name));
    let unsaid = variables.chain(answers).filter(|(_, value)| !value.is_null() && !mentions(&all_said, value));
    let names: IndexSet<_> = unsaid.map(|(name, _)| name.clone()).collect();

    for step in skill.all_steps() {
        if let Action::Ask { pattern: Some(pattern), .. } = &step.action
            && let Some(name) = step.output_key.as_ref().filter(|name| names.contains(*name))
            && let Ok(regex) = pattern.regex()
            && in_task.iter().any(|text| last_match(regex, text).is_some())
        {
            return Err(Mismatch::Disagrees(format!("the run uses another {} than the user gave", quote(name))));
        }
    }
    Ok(names)
}

/// An argument written `booking.cabin` tells the field `cabin` of the judge whose answer is `booking`.
fn gather_fields(skill: &Skill, trace: &Trace, answers: &mut Map<String, Value>) {
    let is_judged = |name: &str| {
        let mut setters = skill.all_steps().filter(|step| step.output_key.as_deref() == Some(name));
        setters.any(|step| matches!(step.action, Action::Judge { .. }))
    };
    for step in skill.all_steps() {
        let Action::ToolCall { tool, arguments, .. } = &step.action else { continue };
        let Some(call) = first_call(trace, tool) else { continue };
        for (name, argument) in arguments {
            if let Argument::Expression(expression) = argument
                && let Ok(Node::Variable(variable)) = &expression.tree
                && variable.path.len() == 1
                && let Some(field) = variable.field()
                && let Some(value) = call.args.get(name)
                && is_judged(&variable.name)
            {
                answers.entry(&variable.name).or_insert_with(|| json!({}))[field] = value.clone();
            }
        }
    }
}

/// The answers that a judge may have given. `known` is what the record tells of the answer, which may be only some
/// of its fields. Empty if the answers are too many to name, as for free text.
pub fn possible(question: &Question, known: Option<&Value>) -> Vec<Value> {
    if let Some(known) = known.filter(|known| question.accept((*known).clone()).is_ok()) {
        return vec![known.clone()];
    }
    if !question.choices.is_empty() {
        return question.choices.iter().map(|choice| choice.as_str().into()).collect();
    }
    let Some(schema) = &question.schema else { return Vec::new() };
    if schema["type"] != "object" {
        return values_of(schema);
    }
    possible_objects(schema, known)
}

/// Fills in each required field that is not known, in every way that the schema allows.
fn possible_objects(schema: &Value, known: Option<&Value>) -> Vec<Value> {
    let mut answers = vec![known.and_then(Value::as_object).cloned().unwrap_or_default()];
    for field in schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        if answers.iter().all(|answer| answer.contains_key(field)) {
            continue;
        }
        let mut filled = Vec::new();
        for answer in answers.iter().take(MAX_TRIES) {
            for value in values_of(&schema["properties"][field]) {
                let mut answer = answer.clone();
                answer.insert(field.into(), value);
                filled.push(answer);
            }
        }
        answers = filled;
    }
    answers.into_iter().map(Value::from).collect()
}

fn values_of(schema: &Value) -> Vec<Value> {
    match schema["enum"].as_array() {
        Some(values) => values.clone(),
        None if schema["type"] == "boolean" => vec![true.into(), false.into()],
        None => Vec::new(),
    }
}
