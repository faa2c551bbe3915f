//! Sets a run against what its scenario expects.

use serde_json::Value;

use super::mocks::contains;
use super::run::{Call, Event, Place, Run};
use super::scenario::{Expect, ExpectedCall};
use crate::report::phrase::{self, quote, shorten};
use crate::skill::Outcome;

/// An expectation that was not met.
#[derive(Debug, Clone)]
pub struct Failure {
    pub message: String,
    /// Lines that help to find the cause.
    pub notes: Vec<String>,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), notes: Vec::new() }
    }
}

/// As one text, a line for each note.
impl serde::Serialize for Failure {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.notes.iter().fold(self.message.clone(), |text, note| text + "\n" + note))
    }
}

/// `may_omit` names the tools whose expected calls may be missing.
pub fn failures(expect: &Expect, run: &Run, may_omit: &dyn Fn(&str) -> bool) -> Vec<Failure> {
    let mut failures = Vec::from_iter(ending(expect.outcome, run));
    failures.extend(expect.tools.as_ref().and_then(|expected| calls(expected, run, may_omit)));
    for tool in &expect.never {
        if let Some(call) = run.calls.iter().find(|call| call.tool == *tool) {
            failures.push(Failure::new(format!("{tool} must never be called, but was{}", at(call.place))));
        }
    }
    if let Some(part) = expect.reply.as_ref().filter(|part| !run.replies.iter().any(|reply| reply.contains(*part))) {
        let notes = run.replies.iter().take(3).map(|reply| format!("replied   {}", shorten(reply, 120))).collect();
        failures.push(Failure { message: format!("no reply contains {}", quote(part)), notes });
    }
    failures
}

/// A run that broke fails its scenario even where no outcome is expected: what it did up to then proves nothing.
fn ending(expected: Option<Outcome>, run: &Run) -> Option<Failure> {
    let ending = &run.ending;
    let cause = ending.cause.as_ref().map(|cause| format!(": {cause}")).unwrap_or_default();
    let message = match expected {
        Some(expected) if expected != ending.outcome => {
            format!("expected the outcome {expected}, but the run {}", ending.outcome)
        }
        None if ending.is_fault => "the run failed".into(),
        _ => return None,
    };
    Some(Failure::new(format!("{message}{}{cause}", at(ending.place))))
}

fn calls(expected: &[ExpectedCall], run: &Run, may_omit: &dyn Fn(&str) -> bool) -> Option<Failure> {
    let mut made = 0;
    let unmet = expected.iter().find(|wanted| {
        let is_met = run.calls.get(made).is_some_and(|call| fits(wanted, call));
        made += usize::from(is_met);
        !is_met && !may_omit(wanted.tool())
    });
    let (number, call) = (made + 1, run.calls.get(made));
    let message = match (unmet, call) {
        (None, None) => return None,
        (Some(ExpectedCall::Detailed { tool, args }), Some(call)) if *tool == call.tool => {
            let [wanted, given] = [args, &call.args].map(|args| shorten(&Value::from(args.clone()).to_string(), 200));
            format!("call {number}, {tool}, should have the arguments {wanted}, but has {given}")
        }
        (Some(wanted), Some(call)) => format!("call {number} should be {}, but is {}", wanted.tool(), call.tool),
        (Some(wanted), None) => format!("call {number} should be {}, but there is none", wanted.tool()),
        (None, Some(call)) => format!("call {number}, {}, is one too many", call.tool),
    };
    let mut notes = vec![
        format!("expected  {}", sequence(expected.iter().map(ExpectedCall::tool))),
        format!("actual    {}", sequence(run.calls.iter().map(|call| call.tool.as_str()))),
    ];
    notes.extend(call.map_or(run.ending.place, |call| call.place).map(|place| format!("they part at {place}")));
    notes.extend(last_decision(run, made));
    Some(Failure { message, notes })
}

fn fits(wanted: &ExpectedCall, call: &Call) -> bool {
    wanted.tool() == call.tool && !matches!(wanted, ExpectedCall::Detailed { args, .. } if !contains(&call.args, args))
}

/// The last condition tested between the last call that was right and the first that was not.
fn last_decision(run: &Run, right_calls: usize) -> Option<String> {
    let is_call_at = |position: usize, place: &Place| {
        run.calls.get(position).and_then(|call| call.place).is_some_and(|made| std::ptr::eq(made.step, place.step))
    };
    let mut made = 0;
    let mut decision = None;
    for (place, event) in &run.trail {
        match event {
            Event::Tested(holds) => decision = Some((place, holds)),
            Event::Performed | Event::ToolFailed | Event::TimedOut if is_call_at(made, place) => {
                if made == right_calls {
                    break;
                }
                (made, decision) = (made + 1, None);
            }
            _ => {}
        }
    }
    let (place, holds) = decision?;
    Some(format!("{} was {holds} at {place}", quote(&place.step.condition()?.text)))
}

fn sequence<'a>(tools: impl ExactSizeIterator<Item = &'a str>) -> String {
    if tools.len() == 0 { "no call".into() } else { shorten(&phrase::list(tools), 400) }
}

fn at(place: Option<Place>) -> String {
    place.map(|place| format!(" at {place}")).unwrap_or_default()
}
