//! Leads a flow through a recorded task, to see whether it does what the agent did.

use std::collections::VecDeque;

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value};

use super::answers::{self, MAX_TRIES};
use super::calls::CallPairing;
use super::mismatch::Mismatch;
use super::task::RecordedTask;
use crate::evolve::focus::focused;
use crate::library::{Tools, View};
use crate::policy::{self, History};
use crate::report::phrase::quote;
use crate::run::consent::{self, Consent};
use crate::run::{Cause, Effect, Machine, Outcome, Question, Response, Run, World, last_match};
use crate::skill::expression::{EvalErrorKind, Pattern};
use crate::skill::{Action, Skill, Step};
use crate::trace::{Call, Trace};

/// A run of the flow that did what the agent did, and all that it had to be told.
pub struct Enactment {
    pub run: Run,
    /// For each call of the run, the arguments that the record confirms.
    pub confirmed: Vec<Map<String, Value>>,
    pub earlier_calls: Vec<Call>,
    pub judge: IndexMap<String, Value>,
    /// The steps and variables whose answer is not in the record, but fits it.
    pub assumed: IndexSet<String>,
}

pub struct Enactor<'a> {
    pub view: &'a View,
    pub persistent: Vec<&'a Skill>,
    pub tools: Option<&'a Tools>,
}

impl Enactor<'_> {
    pub fn enact(&self, skill: &Skill, mut task: RecordedTask) -> Result<Enactment, Mismatch> {
        let mut recovered = Trace { calls: focused(&task.trace.calls, self.tools), ..task.trace.clone() };
        answers::recover(skill, self.view, &mut recovered);
        let unconfirmed = answers::unconfirmed(skill, &task, &recovered)?;
        task.trace.context = recovered.context;
        task.trace.judge = recovered.judge;

        let mut untried = VecDeque::from([Vec::new()]);
        let mut nearest: Option<(usize, Mismatch)> = None;
        for _ in 0..MAX_TRIES {
            let Some(picks) = untried.pop_front() else { break };
            let mut attempt =
                EnactAttempt { assumed: unconfirmed.clone(), ..EnactAttempt::new(self, skill, &task, picks) };
            let mismatch = match attempt.run(skill) {
                Ok(run) => return Ok(attempt.into_enactment(run)),
                Err(mismatch) => mismatch,
            };
            let progress = match mismatch {
                // The record cannot rule these answers out, so this outranks any disagreement.
                Mismatch::Lacks(_) => usize::MAX,
                Mismatch::Disagrees(_) => attempt.confirmed.len(),
            };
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

/// One run of the flow, with one combination of the answers that its judges may have given.
struct EnactAttempt<'a> {
    enactor: &'a Enactor<'a>,
    task: &'a RecordedTask,
    pairing: CallPairing<'a>,
    earlier_calls: Vec<Call>,
    /// Which of its possible answers each open judge gives, in the order in which they are asked.
    picks: Vec<usize>,
    picks_used: usize,
    /// The combinations still to try: the other answers of each judge that this attempt was the first to reach.
    other_picks: Vec<Vec<usize>>,
    turns_used: usize,
    confirmed: Vec<Map<String, Value>>,
    judge: IndexMap<String, Value>,
    assumed: IndexSet<String>,
}

impl<'a> EnactAttempt<'a> {
    fn new(enactor: &'a Enactor, skill: &Skill, task: &'a RecordedTask, picks: Vec<usize>) -> Self {
        let pairing = CallPairing::new(task, enactor.tools);
        let callees = enactor.view.reach([skill.name.as_str()]).into_iter().filter_map(|name| enactor.view.find(name));
        let readers = callees.chain(enactor.persistent.iter().copied());
        let read: Vec<_> =
            readers.flat_map(Skill::expressions).flat_map(|expression| expression.tools_read()).collect();
        let earlier_calls = pairing.background().filter(|call| read.contains(&&*call.tool)).cloned().collect();
        Self {
            enactor,
            task,
            pairing,
            earlier_calls,
            picks,
            picks_used: 0,
            other_picks: Vec::new(),
            turns_used: 0,
            confirmed: Vec::new(),
            judge: IndexMap::new(),
            assumed: IndexSet::new(),
        }
    }

    fn into_enactment(self, run: Run) -> Enactment {
        let Self { confirmed, mut earlier_calls, judge, assumed, .. } = self;
        // A call that the flow makes itself is not needed as an earlier call.
        earlier_calls.retain(|call| !run.calls.iter().any(|made| made.tool == call.tool && made.args == call.args));
        Enactment { run, confirmed, earlier_calls, judge, assumed }
    }

    fn run(&mut self, skill: &Skill) -> Result<Run, Mismatch> {
        let view = self.enactor.view;
        let as_past = |call: &Call| policy::Call {
            tool: call.tool.clone(),
            args: call.args.clone(),
            answer: call.answer(),
            step: None,
            licence: None,
        };
        let earlier: History = self.earlier_calls.iter().map(as_past).collect();
        let skills = &|name: &str| view.find(name);
        let world = World { skills, persistent: &self.enactor.persistent, earlier: &earlier, now: self.task.now };
        let mut machine = Machine::start(skill, &self.task.trace.input, &self.task.trace.context);

        let mut response = None;
        loop {
            let effect = machine.advance(world, response);
            let place = machine.run().ending.step.as_ref().and_then(|step| step.resolve(skills));
            response = Some(match (effect, place.map(|place| place.step)) {
                (Effect::Call { tool, args }, Some(step)) => {
                    let (answer, confirmed) = self.pairing.answer(step, &tool, args)?;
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
        if let Some(tool) = &self.pairing.unanswered
            && (run.ending.is_fault() || was_stopped)
        {
            return Err(Mismatch::Lacks(format!("a result of {}", quote(tool))));
        }
        match &run.ending.cause {
            Some(Cause::Expression(error)) if error.kind == EvalErrorKind::NoClock => {
                return Err(Mismatch::Lacks("the time, which --now gives".into()));
            }
            Some(Cause::UnclearAnswers) => return Err(Mismatch::Lacks(format!("a clear answer{at}"))),
            _ if run.ending.is_fault() => return Err(Mismatch::Lacks(format!("a value that the flow reads{at}"))),
            _ => {}
        }
        match self.pairing.next_deed() {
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
        if !question.is_in_loop {
            self.judge.insert(key.clone(), answer.clone());
        } else if let Some(Value::Array(rounds)) = self.judge.get_mut(key) {
            rounds.push(answer.clone());
        } else {
            self.judge.insert(key.clone(), vec![answer.clone()].into());
        }
        Ok(answer)
    }

    fn pick(&mut self, judge: &str, choices: usize) -> usize {
        if self.picks_used == self.picks.len() {
            self.other_picks.extend((1..choices).map(|other| [&self.picks[..], &[other]].concat()));
            self.picks.push(0);
        }
        self.assumed.insert(judge.into());
        let pick = self.picks[self.picks_used];
        self.picks_used += 1;
        pick
    }

    fn message(&mut self, step: &Step) -> Option<String> {
        match &step.action {
            Action::Ask { pattern: Some(pattern), .. } => self.message_matching(pattern),
            Action::Ask { .. } => self.next_message(),
            _ => self.consent(step),
        }
    }

    fn next_message(&mut self) -> Option<String> {
        let trace = &self.task.trace;
        let next = trace.turns.get(self.turns_used);
        self.turns_used += 1;
        match next {
            Some(turn) => Some(turn.text.clone()),
            // With no later message, the request itself had all that the agent needed.
            None if !trace.input.is_empty() => Some(trace.input.clone()),
            None => self.task.earlier_turns.last().map(|turn| turn.text.clone()),
        }
    }

    fn message_matching(&mut self, pattern: &Pattern) -> Option<String> {
        let regex = pattern.regex().ok()?;
        let mut turns = self.task.trace.turns.iter().chain(self.task.earlier_turns.iter().rev());
        turns.find(|turn| last_match(regex, &turn.text).is_some()).map(|turn| turn.text.clone())
    }

    /// The user's last word before the next deed, or their last of all if none follows.
    fn consent(&mut self, step: &Step) -> Option<String> {
        let deed = self.pairing.next_deed().map(|(position, _)| position);
        let mut turns = self.task.trace.turns.iter();
        let last = &turns.rfind(|turn| deed.is_none_or(|position| turn.after_calls <= position))?.text;
        match consent::read(last) {
            Consent::Yes => Some(last.clone()),
            // `audit` takes this message as a yes, but a running flow needs a plainer one.
            _ if deed.is_some() && consent::agrees(last, true) => {
                self.assumed.extend(step.id.clone());
                Some("yes".into())
            }
            Consent::No => Some(last.clone()),
            Consent::Unclear => None,
        }
    }
}
