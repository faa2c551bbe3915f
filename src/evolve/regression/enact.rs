//! Leads a flow through a recorded task, to see whether it does what the agent did.

use std::collections::VecDeque;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::answers;
use super::calls::Recorded;
use super::task::Task;
use crate::evolve::focus::focused;
use crate::library::{Tools, View};
use crate::policy::{self, History};
use crate::report::phrase::quote;
use crate::run::consent::{self, Consent};
use crate::run::{Cause, Effect, Machine, Outcome, Question, Response, Run, World, last_match};
use crate::skill::expression::{ErrorKind, Pattern};
use crate::skill::{Action, Skill, Step};
use crate::trace::{Call, Trace};

/// How many combinations of the judges' possible answers are tried on one task.
pub const MAX_TRIES: usize = 32;

/// Why a task makes no scenario.
#[derive(Debug, Clone)]
pub enum Mismatch {
    /// The agent did otherwise than the flow.
    Disagrees(String),
    /// The record lacks this.
    Lacks(String),
}

/// A run of the flow that did what the agent did, and all that it had to be told.
pub struct Enactment {
    pub run: Run,
    /// For each call of the run, the arguments that the record confirms.
    pub confirmed: Vec<Map<String, Value>>,
    pub earlier_calls: Vec<Call>,
    pub judge: IndexMap<String, Value>,
    /// The steps whose answer is not in the record, but fits it.
    pub assumed: Vec<String>,
}

pub struct Stage<'a> {
    pub view: &'a View,
    pub persistent: Vec<&'a Skill>,
    pub tools: Option<&'a Tools>,
}

impl Stage<'_> {
    pub fn enact(&self, skill: &Skill, mut task: Task) -> Result<Enactment, Mismatch> {
        let mut telling = Trace { calls: focused(&task.trace.calls, self.tools), ..task.trace.clone() };
        answers::recover(skill, self.view, &mut telling);
        (task.trace.context, task.trace.judge) = (telling.context, telling.judge);
        let mut untried = VecDeque::from([Vec::new()]);
        let mut nearest: Option<(usize, Mismatch)> = None;
        for _ in 0..MAX_TRIES {
            let Some(picks) = untried.pop_front() else { break };
            let mut attempt = Attempt::new(self, skill, &task, picks);
            let mismatch = match attempt.run(skill) {
                Ok(run) => return Ok(attempt.into_enactment(run)),
                Err(mismatch) => mismatch,
            };
            // Answers that the record cannot rule out leave the benefit of the doubt.
            let progress = if matches!(mismatch, Mismatch::Lacks(_)) { usize::MAX } else { attempt.confirmed.len() };
            if nearest.as_ref().is_none_or(|(best, _)| progress > *best) {
                nearest = Some((progress, mismatch));
            }
            untried.extend(attempt.other_picks);
        }
        match nearest {
            Some((_, mismatch)) if untried.is_empty() => Err(mismatch),
            _ => Err(Mismatch::Lacks("the judges' answers".into())),
        }
    }
}

struct Attempt<'a> {
    stage: &'a Stage<'a>,
    task: &'a Task,
    recorded: Recorded<'a>,
    earlier_calls: Vec<Call>,
    /// Which of its possible answers each open judge gives, in the order in which they are asked.
    picks: Vec<usize>,
    picks_used: usize,
    /// The picks that differ from these in a judge that this attempt was the first to come to.
    other_picks: Vec<Vec<usize>>,
    turns_used: usize,
    confirmed: Vec<Map<String, Value>>,
    judge: IndexMap<String, Value>,
    assumed: Vec<String>,
}

impl<'a> Attempt<'a> {
    fn new(stage: &'a Stage, skill: &Skill, task: &'a Task, picks: Vec<usize>) -> Self {
        let recorded = Recorded::new(task, stage.tools);
        let callees = stage.view.reach([skill.name.as_str()]).into_iter().filter_map(|name| stage.view.find(name));
        let readers = callees.chain(stage.persistent.iter().copied());
        let read: Vec<_> = readers.flat_map(Skill::expressions).flat_map(|it| it.tools_read()).collect();
        let earlier_calls = recorded.background().filter(|call| read.contains(&&*call.tool)).cloned().collect();
        Self {
            stage,
            task,
            recorded,
            earlier_calls,
            picks,
            picks_used: 0,
            other_picks: Vec::new(),
            turns_used: 0,
            confirmed: Vec::new(),
            judge: IndexMap::new(),
            assumed: Vec::new(),
        }
    }

    fn into_enactment(self, run: Run) -> Enactment {
        let Self { confirmed, mut earlier_calls, judge, assumed, .. } = self;
        // What the flow reads for itself need not have been read before.
        earlier_calls.retain(|call| !run.calls.iter().any(|made| made.tool == call.tool && made.args == call.args));
        Enactment { run, confirmed, earlier_calls, judge, assumed }
    }

    fn run(&mut self, skill: &Skill) -> Result<Run, Mismatch> {
        let view = self.stage.view;
        let as_past = |call: &Call| policy::Call {
            tool: call.tool.clone(),
            args: call.args.clone(),
            answer: call.answer(),
            step: None,
            licence: None,
        };
        let earlier: History = self.earlier_calls.iter().map(as_past).collect();
        let skills = &|name: &str| view.find(name);
        let world = World { skills, persistent: &self.stage.persistent, earlier: &earlier, now: self.task.now };
        let mut machine = Machine::start(skill, &self.task.trace.input, &self.task.trace.context);
        let mut response = None;
        loop {
            let effect = machine.advance(world, response);
            let place = machine.run().ending.step.as_ref().and_then(|step| step.resolve(skills));
            response = Some(match (effect, place.map(|place| place.step)) {
                (Effect::Call { tool, args }, Some(step)) => {
                    let (answer, confirmed) = self.recorded.answer(step, &tool, args)?;
                    self.confirmed.push(confirmed);
                    Response::Tool(answer)
                }
                (Effect::Judge(question), Some(step)) => Response::Judge(Ok(self.judgement(step, &question)?)),
                (Effect::Listen, Some(step)) => match self.message(step) {
                    Some(message) => Response::Message(message),
                    None => return Err(Mismatch::Lacks(format!("the user's answer to step {}", step.label()))),
                },
                (_, step) => return self.compare_ending(machine.into_run(), step),
            });
        }
    }

    fn compare_ending(&self, run: Run, step: Option<&Step>) -> Result<Run, Mismatch> {
        let at = step.map(|step| format!(" at step {}", step.label())).unwrap_or_default();
        let was_stopped = run.ending.outcome == Outcome::Stopped;
        if let Some(tool) = self.recorded.unanswered.as_ref().filter(|_| run.ending.is_fault() || was_stopped) {
            return Err(Mismatch::Lacks(format!("a result of {}", quote(tool))));
        }
        match &run.ending.cause {
            Some(Cause::Expression(error)) if error.kind == ErrorKind::NoClock => {
                return Err(Mismatch::Lacks("the time, which --now gives".into()));
            }
            Some(Cause::UnclearAnswers) => return Err(Mismatch::Lacks(format!("a clear answer{at}"))),
            _ if run.ending.is_fault() => return Err(Mismatch::Lacks(format!("a value that the flow reads{at}"))),
            _ => {}
        }
        match self.recorded.next_deed() {
            Some((_, call)) if run.ending.outcome == Outcome::Completed => Err(Mismatch::Disagrees(format!(
                "the run makes a call of {} that the flow does not",
                quote(&call.tool)
            ))),
            Some((_, call)) => {
                Err(Mismatch::Disagrees(format!("the flow ends{at}, but the run goes on to {}", quote(&call.tool))))
            }
            // Any run that did nothing could be explained by some answer that stops the flow.
            None if was_stopped && self.picks_used > 0 => Err(Mismatch::Lacks("the judges' answers".into())),
            None => Ok(run),
        }
    }

    fn judgement(&mut self, step: &Step, question: &Question) -> Result<Value, Mismatch> {
        let lacking = || Mismatch::Lacks(format!("the answer of the judge {}", step.label()));
        let key = question.keys.last().ok_or_else(lacking)?;
        let known = question.keys.iter().find_map(|key| self.task.trace.judge.get(key));
        let mut possible = answers::possible(question, known);
        let pick = if possible.len() > 1 { self.pick(key, possible.len()) } else { 0 };
        if pick >= possible.len() {
            return Err(lacking());
        }
        let answer = possible.swap_remove(pick);
        match self.judge.get_mut(key) {
            Some(Value::Array(rounds)) if question.is_in_loop => rounds.push(answer.clone()),
            _ if question.is_in_loop => _ = self.judge.insert(key.clone(), vec![answer.clone()].into()),
            _ => _ = self.judge.insert(key.clone(), answer.clone()),
        }
        Ok(answer)
    }

    fn pick(&mut self, judge: &str, choices: usize) -> usize {
        if self.picks_used == self.picks.len() {
            self.other_picks.extend((1..choices).map(|other| [&self.picks[..], &[other]].concat()));
            self.picks.push(0);
        }
        self.assumed.push(judge.into());
        self.picks_used += 1;
        self.picks[self.picks_used - 1]
    }

    fn message(&mut self, step: &Step) -> Option<String> {
        match &step.action {
            Action::Ask { pattern: Some(pattern), .. } => self.message_matching(pattern),
            Action::Ask { .. } => {
                let next = self.task.trace.turns.get(self.turns_used);
                self.turns_used += 1;
                // With no later message, the request itself had all that the agent needed.
                let request = Some(&self.task.trace.input).filter(|input| !input.is_empty());
                next.map(|turn| &turn.text).or(request).or(self.task.earlier_turns.last().map(|it| &it.text)).cloned()
            }
            _ => self.consent(step),
        }
    }

    fn message_matching(&mut self, pattern: &Pattern) -> Option<String> {
        let regex = pattern.regex().ok()?;
        let mut turns = self.task.trace.turns.iter().chain(self.task.earlier_turns.iter().rev());
        turns.find(|turn| last_match(regex, &turn.text).is_some()).map(|turn| turn.text.clone())
    }

    /// The user's last word before the next deed, or their last of all if none follows.
    fn consent(&mut self, step: &Step) -> Option<String> {
        let deed = self.recorded.next_deed().map(|(position, _)| position);
        let mut turns = self.task.trace.turns.iter();
        let last = &turns.rfind(|turn| deed.is_none_or(|position| turn.after_calls <= position))?.text;
        match (consent::read(last), deed) {
            (Consent::Yes | Consent::No, _) if deed.is_none() => Some(last.clone()),
            (Consent::Yes, _) => Some(last.clone()),
            // A running flow needs a plainer yes than people give, and than `audit` has accepted here.
            (_, Some(_)) if consent::agrees(last, true) => {
                self.assumed.extend(step.id.clone());
                Some("yes".into())
            }
            (Consent::No, _) => Some(last.clone()),
            _ => None,
        }
    }
}
