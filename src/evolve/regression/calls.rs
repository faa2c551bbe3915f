//! Pairs the calls that a flow makes with those that an agent made.
//!
//! An agent may read more than the flow does, and in another order. Its deeds, the calls with side effects, must be
//! the flow's, one for one.

use serde_json::{Map, Value};

use super::enact::Mismatch;
use super::task::{Task, contradicts};
use crate::library::Tools;
use crate::library::tools::has_side_effects;
use crate::policy::Answer;
use crate::report::phrase::quote;
use crate::skill::expression::equal;
use crate::skill::{Action, Argument, Step};
use crate::trace::Call;

pub struct Recorded<'a> {
    task: &'a Task,
    tools: Option<&'a Tools>,
    is_paired: Vec<bool>,
    /// A tool that gave the flow null, because the record has no result of it.
    pub unanswered: Option<String>,
}

impl<'a> Recorded<'a> {
    pub fn new(task: &'a Task, tools: Option<&'a Tools>) -> Self {
        Self { task, tools, is_paired: vec![false; task.trace.calls.len()], unanswered: None }
    }

    /// What the agent knew when it first acted: the session's calls, and the task's reads up to then.
    pub fn background(&self) -> impl Iterator<Item = &'a Call> {
        let reads = self.task.trace.calls.iter().take_while(|call| !has_side_effects(self.tools, &call.tool));
        self.task.earlier_calls.iter().chain(reads.filter(|call| call.error.is_none()))
    }

    /// The first deed that the flow has not made, and its position.
    pub fn next_deed(&self) -> Option<(usize, &'a Call)> {
        self.unpaired().find(|(_, call)| has_side_effects(self.tools, &call.tool))
    }

    fn unpaired(&self) -> impl Iterator<Item = (usize, &'a Call)> {
        self.task.trace.calls.iter().enumerate().filter(|(position, _)| !self.is_paired[*position])
    }

    /// The recorded answer to a call of the flow, and those of its arguments that the record confirms.
    pub fn answer(
        &mut self,
        step: &Step,
        tool: &str,
        mut args: Map<String, Value>,
    ) -> Result<(Answer, Map<String, Value>), Mismatch> {
        let difference = |call: &Call| {
            let mut compared = args.iter().filter(|(name, value)| !is_wording(step, name, value));
            compared.find(|(name, value)| contradicts(call.args.get(*name), value)).map(|(name, _)| name.clone())
        };
        let fits = |call: &Call| call.tool == tool && difference(call).is_none();
        let next_deed = self.next_deed();
        let in_reach = next_deed.map_or(self.is_paired.len(), |(position, _)| position + 1);
        let own = self.unpaired().find(|(position, call)| *position < in_reach && fits(call));
        let found = match own {
            Some((position, call)) => {
                self.is_paired[position] = true;
                Some(call)
            }
            None if has_side_effects(self.tools, tool) => None,
            // One reading may serve several steps, and several tasks.
            None => self.task.earlier_calls.iter().chain(&self.task.trace.calls[..in_reach]).rfind(|call| fits(call)),
        };
        if let Some(call) = found {
            if call.result.is_null() && call.error.is_none() {
                self.unanswered = Some(tool.into());
            }
            args.retain(|name, value| call.args.get(name).is_some_and(|recorded| equal(recorded, value)));
            return Ok((call.answer(), args));
        }
        if matches!(step.action, Action::ToolCall { optional: true, .. }) {
            self.unanswered = Some(tool.into());
            return Ok((Answer::Returns(Value::Null), Map::new()));
        }
        let namesake = self.unpaired().find(|(_, call)| call.tool == tool).map(|(_, call)| difference(call));
        let (tool, step) = (quote(tool), step.label());
        Err(Mismatch::Disagrees(match (namesake, next_deed) {
            (Some(Some(name)), _) => format!("step {step} calls {tool} with another {} than the run", quote(&name)),
            (Some(None), Some((_, deed))) => {
                format!("the flow calls {tool} before {}, the run after", quote(&deed.tool))
            }
            _ => format!("step {step} calls {tool}, and the run does not"),
        }))
    }
}

/// Whether the argument is a sentence that the skill spells out, which an agent puts in its own words.
fn is_wording(step: &Step, name: &str, value: &Value) -> bool {
    let Action::ToolCall { arguments, .. } = &step.action else { return false };
    let is_sentence = value.as_str().is_some_and(|text| text.contains(' ') || !text.is_ascii());
    is_sentence && matches!(arguments.get(name), Some(Argument::Text(_) | Argument::Literal(_)))
}
