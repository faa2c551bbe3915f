//! Sets a run against what its scenario expects.

use super::expect::{Expect, ExpectedCall, describe_args};
use crate::library::View;
use crate::policy::Call;
use crate::report::phrase::{self, quote, shorten};
use crate::run::{Cause, Outcome, Run, RunEvent};
use crate::skill::StepRef;
use crate::skill::expression::EvalErrorKind;

/// An expectation that was not met.
#[derive(Debug, Clone)]
pub struct ScenarioFailure {
    pub message: String,
    /// Lines that help to find the cause.
    pub notes: Vec<String>,
}

impl ScenarioFailure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), notes: Vec::new() }
    }
}

/// For a run whose every call and ending are known. `may_omit` names the tools whose expected calls may be missing.
pub fn failures(expect: &Expect, run: &Run, view: &View, may_omit: &dyn Fn(&str) -> bool) -> Vec<ScenarioFailure> {
    let mut failures = Vec::from_iter(ending(expect.outcome, run, view));
    if let Some(expected) = &expect.tools {
        failures.extend(calls(expected, run, view, may_omit));
    }
    failures.extend(among_others(expect, run, view));
    failures
}

/// Checks the expectations that allow other calls and replies: `called`, `never`, `reply` and `reply_never`.
pub fn among_others(expect: &Expect, run: &Run, view: &View) -> Vec<ScenarioFailure> {
    let mut failures = Vec::from_iter(uncalled(&expect.called, run));
    for forbidden in &expect.never {
        if let Some(call) = run.calls.iter().find(|call| forbidden.fits(call)) {
            let message = format!("{forbidden} must never be called, but was{}", at(&call.step, view));
            let mut failure = ScenarioFailure::new(message);
            if forbidden.args().is_some() {
                failure.notes.push(format!("called    {}", describe(call)));
            }
            failures.push(failure);
        }
    }
    let replied = |reply| format!("replied   {}", shorten(reply, 120));
    for text in expect.reply().iter().filter(|text| !run.replies().any(|reply| text.is_in(reply))) {
        let notes = run.replies().take(3).map(replied).collect();
        failures.push(ScenarioFailure { message: format!("no reply contains {text}"), notes });
    }
    for text in expect.reply_never() {
        if let Some(reply) = run.replies().find(|reply| text.is_in(reply)) {
            failures.push(ScenarioFailure {
                message: format!("no reply may contain {text}, but one does"),
                notes: vec![replied(reply)],
            });
        }
    }
    failures
}

fn uncalled(expected: &[ExpectedCall], run: &Run) -> Option<ScenarioFailure> {
    let mut later_calls = run.calls.iter();
    let unmet = expected.iter().position(|wanted| !later_calls.any(|call| wanted.fits(call)))?;
    let after = expected[..unmet].last().map(|earlier| format!(" after {}", earlier.tool())).unwrap_or_default();
    let actual = format!("actual    {}", sequence(run.calls.iter().map(|call| call.tool.as_str())));
    Some(ScenarioFailure {
        message: format!("{} should be called{after}, but was not", expected[unmet]),
        notes: vec![actual],
    })
}

/// The tool and its arguments, on one line.
pub fn describe(call: &Call) -> String {
    format!("{} {}", call.tool, describe_args(&call.args))
}

/// A run that broke fails its scenario even where no outcome is expected: what it did up to then proves nothing.
fn ending(expected: Option<Outcome>, run: &Run, view: &View) -> Option<ScenarioFailure> {
    let ending = &run.ending;
    let lacks_time = matches!(&ending.cause, Some(Cause::Expression(error)) if error.kind == EvalErrorKind::NoClock);
    let message = match expected {
        _ if lacks_time => "the scenario needs a `now`, since the flow asks for the time".into(),
        Some(expected) if expected != ending.outcome => {
            let verb = if ending.outcome == Outcome::Waiting { "is " } else { "" };
            format!("expected the outcome {expected}, but the run {verb}{}", ending.outcome)
        }
        None if ending.is_fault() => "the run failed".into(),
        _ => return None,
    };
    let cause = match &ending.cause {
        Some(cause) => format!(": {cause}"),
        None if ending.outcome == Outcome::Waiting => ": add the user's answer to `turns`".into(),
        None => String::new(),
    };
    Some(ScenarioFailure::new(format!("{message}{}{cause}", at(&ending.step, view))))
}

pub fn calls(
    expected: &[ExpectedCall],
    run: &Run,
    view: &View,
    may_omit: &dyn Fn(&str) -> bool,
) -> Option<ScenarioFailure> {
    let mut made = 0;
    let mut unmet = None;
    for wanted in expected {
        if run.calls.get(made).is_some_and(|call| wanted.fits(call)) {
            made += 1;
        } else if !may_omit(wanted.tool()) {
            unmet = Some(wanted);
            break;
        }
    }

    let number = made + 1;
    let call = run.calls.get(made);
    let message = match (unmet, call) {
        (None, None) => return None,
        (Some(ExpectedCall::Detailed { tool, args }), Some(call)) if *tool == call.tool => {
            let wanted = describe_args(args);
            let given = describe_args(&call.args);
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
    let parting = match call {
        Some(call) => &call.step,
        None => &run.ending.step,
    };
    if parting.is_some() {
        notes.push(format!("they part{}", at(parting, view)));
    }
    notes.extend(last_decision(run, made, view));
    Some(ScenarioFailure { message, notes })
}

/// The last condition tested between the last call that was right and the first that was not.
fn last_decision(run: &Run, right_calls: usize, view: &View) -> Option<String> {
    let mut decision = None;
    for (step, event) in &run.trail {
        match event {
            RunEvent::Tested(holds) => decision = Some((step, holds)),
            RunEvent::Called(number) if *number == right_calls => break,
            RunEvent::Called(_) => decision = None,
            _ => {}
        }
    }
    let (step, holds) = decision?;
    let place = step.resolve(&|name| view.find(name))?;
    Some(format!("{} was {holds} at {place}", quote(&place.step.condition()?.text)))
}

fn sequence<'a>(tools: impl ExactSizeIterator<Item = &'a str>) -> String {
    if tools.len() == 0 { "no call".into() } else { shorten(&phrase::list(tools), 400) }
}

fn at(step: &Option<StepRef>, view: &View) -> String {
    let place = step.as_ref().and_then(|step| step.resolve(&|name| view.find(name)));
    place.map(|place| format!(" at {place}")).unwrap_or_default()
}
