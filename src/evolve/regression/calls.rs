//! Pairs the calls that a flow makes with those that an agent made.
//!
//! An agent may read more than the flow does, and in another order. Its deeds, the calls with side effects, must be
//! the flow's, one for one.

use serde_json::{Map, Value};

use super::mismatch::Mismatch;
use super::task::RecordedTask;
use crate::library::Tools;
use crate::library::tools::has_side_effects;
use crate::policy::Answer;
use crate::report::phrase::quote;
use crate::skill::expression::equal;
use crate::skill::{Action, Argument, Step};
use crate::trace::Call;

pub struct CallPairing<'a> {
    task: &'a RecordedTask,
    tools: Option<&'a Tools>,
    is_paired: Vec<bool>,
    /// A tool that gave the flow null, because the record has no result of it.
    pub unanswered: Option<String>,
}

impl<'a> CallPairing<'a> {
    pub fn new(task: &'a RecordedTask, tools: Option<&'a Tools>) -> Self {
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
        if let Some(call) = self.pair(step, tool, &args) {
            if call.result.is_null() && call.error.is_none() {
                self.unanswered = Some(tool.into());
            }
            args.retain(|name, value| call.args.get(name).is_some_and(|recorded| equal(recorded, value)));
            return Ok((call.answer(), args));
        }
        // A call that was made for something else was not left out.
        let was_left_out =
            self.unpaired().all(|(_, call)| call.tool != tool || differing_argument(step, &args, call).is_none());
        if was_left_out && matches!(step.action, Action::ToolCall { optional: true, .. }) {
            self.unanswered = Some(tool.into());
            return Ok((Answer::Returns(Value::Null), Map::new()));
        }
        Err(Mismatch::Disagrees(self.why_unpaired(step, tool, &args)))
    }

    /// Finds the recorded call for a call of the flow. It looks no further than the next deed.
    fn pair(&mut self, step: &Step, tool: &str, args: &Map<String, Value>) -> Option<&'a Call> {
        let fits = |call: &Call| call.tool == tool && differing_argument(step, args, call).is_none();
        let in_reach = match self.next_deed() {
            Some((position, _)) => position + 1,
            None => self.is_paired.len(),
        };
        let unpaired = self.unpaired().find(|(position, call)| *position < in_reach && fits(call));
        if let Some((position, call)) = unpaired {
            self.is_paired[position] = true;
            return Some(call);
        }
        if has_side_effects(self.tools, tool) {
            return None;
        }
        // One read may serve several steps, and several tasks.
        self.task.earlier_calls.iter().chain(&self.task.trace.calls[..in_reach]).rfind(|call| fits(call))
    }

    fn why_unpaired(&self, step: &Step, tool: &str, args: &Map<String, Value>) -> String {
        let label = step.label();
        let quoted = quote(tool);
        if let Some((_, same_tool)) = self.unpaired().find(|(_, call)| call.tool == tool) {
            if let Some(name) = differing_argument(step, args, same_tool) {
                return format!("step {label} calls {quoted} with another {} than the run", quote(name));
            }
            if let Some((_, deed)) = self.next_deed() {
                return format!("the flow calls {quoted} before {}, the run after", quote(&deed.tool));
            }
        }
        format!("step {label} calls {quoted}, and the run does not")
    }
}

/// The first of the flow's arguments that the recorded call contradicts.
fn differing_argument<'m>(step: &Step, args: &'m Map<String, Value>, recorded: &Call) -> Option<&'m str> {
    let mut compared = args.iter().filter(|(name, value)| !is_wording(step, name, value));
    compared.find(|(name, value)| contradicts(recorded.args.get(*name), value)).map(|(name, _)| name.as_str())
}

/// A record may leave out arguments, and a flow passes null for what an agent leaves out.
fn contradicts(recorded: Option<&Value>, passed: &Value) -> bool {
    recorded.is_some_and(|recorded| !equal(recorded, passed))
}

/// Whether the argument is a sentence that the skill spells out, which an agent puts in its own words.
fn is_wording(step: &Step, name: &str, value: &Value) -> bool {
    let Action::ToolCall { arguments, .. } = &step.action else { return false };
    let is_sentence = value.as_str().is_some_and(|text| text.contains(' ') || !text.is_ascii());
    is_sentence && matches!(arguments.get(name), Some(Argument::Text(_) | Argument::Literal(_)))
}
