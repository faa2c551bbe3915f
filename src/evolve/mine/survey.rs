//! What mining needs of the log, gathered in passes so that memory stays bounded.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::dialogue::with_dialogue;
use super::flow::{ChosenFlow, MAX_STEPS};
use super::{request, rounds};
use crate::evolve::attribute::is_conversation;
use crate::evolve::sample::Sample;
use crate::evolve::sequence::{Sequence, ToolNames, tools_of};
use crate::library::{Library, Tools};
use crate::report::Result;
use crate::report::phrase::shorten;
use crate::trace::{LogReader, Tally, Trace, TraceOutcome};

/// How many sequences are looked into, the most successful first.
const SEQUENCES: usize = 2000;
const MESSAGES_A_SEQUENCE: usize = 24;
pub const TRACES_A_FLOW: usize = 48;
const BACKGROUND: usize = 5000;
const MESSAGE_CHARS: usize = 1000;

/// A sample of one flow's successful runs, each with its sequence.
pub type Successes = Vec<(Sequence, Trace)>;

/// A sequence of tools, with a sample of the messages that led to it.
pub struct SequenceGroup {
    pub sequence: Sequence,
    pub successes: Vec<String>,
    pub failures: Vec<String>,
}

/// A run from the whole log, whatever its skill or outcome.
pub struct BackgroundRun {
    pub tools: Vec<String>,
    pub input: String,
}

struct MessageSamples {
    successes: Sample<String>,
    failures: Sample<String>,
}

impl MessageSamples {
    fn new() -> Self {
        Self { successes: Sample::new(MESSAGES_A_SEQUENCE), failures: Sample::new(MESSAGES_A_SEQUENCE) }
    }

    fn offer(&mut self, trace: &Trace) {
        let sample = match trace.outcome {
            TraceOutcome::Success => &mut self.successes,
            TraceOutcome::Failure | TraceOutcome::Partial => &mut self.failures,
            TraceOutcome::Unknown => return,
        };
        sample.offer(|| shorten(request::or_input(trace), MESSAGE_CHARS));
    }
}

pub struct MiningSurvey<'a> {
    library: &'a Library,
    tools: Option<&'a Tools>,
    history: &'a LogReader<'a>,
    pub names: ToolNames,
    /// Of every trace.
    pub outcomes: Tally,
    /// Of the runs that could become a skill.
    pub tallies: HashMap<Sequence, Tally>,
    /// How many traces have a later message of the user.
    conversations: u64,
    /// A sample of all traces.
    pub background: Vec<BackgroundRun>,
}

impl<'a> MiningSurvey<'a> {
    pub fn take(library: &'a Library, history: &'a LogReader<'a>) -> Result<Self> {
        let mut survey = Self {
            library,
            tools: library.tools()?,
            history,
            names: ToolNames::default(),
            outcomes: Tally::default(),
            tallies: HashMap::new(),
            conversations: 0,
            background: Vec::new(),
        };
        let mut background = Sample::new(BACKGROUND);
        history.traces(|trace| {
            survey.outcomes.add(trace.outcome);
            survey.conversations += u64::from(is_conversation(&trace));
            background.offer(|| BackgroundRun {
                tools: tools_of(&trace).into_iter().map(String::from).collect(),
                input: shorten(&trace.input, MESSAGE_CHARS),
            });
            if let Some(sequence) = survey.sequence(&trace) {
                survey.tallies.entry(sequence).or_default().add(trace.outcome);
            }
        })?;
        Ok(Self { background: background.into_vec(), ..survey })
    }

    pub fn are_conversations(&self) -> bool {
        2 * self.conversations > self.outcomes.total()
    }

    /// Nothing for the run of a skill, or of one tool alone, which is no procedure.
    pub fn sequence(&mut self, trace: &Trace) -> Option<Sequence> {
        // A flow made from such a run would lack a step.
        if !trace.unread.is_empty() {
            return None;
        }
        let has_skill = trace.skill.as_ref().is_some_and(|name| !self.library.versions_of(name).is_empty());
        if has_skill || trace.input.trim().is_empty() {
            return None;
        }
        let steps = rounds::calls_by_step(trace, self.tools);
        let sequence: Sequence = steps.iter().map(|calls| self.names.number(&trace.calls[calls[0]].tool)).collect();
        (2..=MAX_STEPS).contains(&sequence.len()).then_some(sequence)
    }

    /// The most successful first.
    pub fn groups(&mut self) -> Result<Vec<SequenceGroup>> {
        let mut best: Vec<_> = self.tallies.iter().collect();
        best.sort_unstable_by_key(|&(sequence, tally)| (Reverse(tally.successes), sequence.len(), sequence));
        let best: Vec<_> = best.into_iter().take(SEQUENCES).map(|(sequence, _)| sequence.clone()).collect();

        let mut samples: HashMap<_, _> = best.iter().map(|sequence| (sequence, MessageSamples::new())).collect();
        self.history.traces(|trace| {
            if let Some(samples) = self.sequence(&trace).and_then(|sequence| samples.get_mut(&sequence)) {
                samples.offer(&trace);
            }
        })?;

        let group = |sequence: &Sequence| {
            let MessageSamples { successes, failures } = samples.remove(sequence)?;
            Some(SequenceGroup {
                sequence: sequence.clone(),
                successes: successes.into_vec(),
                failures: failures.into_vec(),
            })
        };
        Ok(best.iter().filter_map(group).collect())
    }

    /// A sample for each flow. Every path that has succeeded is in it, in proportion to its successes.
    pub fn successes(&mut self, flows: &[ChosenFlow]) -> Result<Vec<Successes>> {
        let mut samples = HashMap::new();
        for ChosenFlow { flow, runs, .. } in flows {
            for path in flow.paths() {
                let successes = self.tallies.get(&path).map_or(0, |tally| tally.successes);
                let share = successes as f64 / runs.successes as f64;
                samples.entry(path).or_insert(Sample::new((share * TRACES_A_FLOW as f64).ceil() as usize));
            }
        }

        self.history.traces(|trace| {
            if let Some(sequence) = self.sequence(&trace)
                && trace.outcome == TraceOutcome::Success
                && let Some(sample) = samples.get_mut(&sequence)
            {
                sample.offer(|| (sequence, with_dialogue(trace)));
            }
        })?;

        let of_flow = |chosen: &ChosenFlow| {
            chosen.flow.paths().iter().filter_map(|path| samples.remove(path)).flat_map(Sample::into_vec).collect()
        };
        Ok(flows.iter().map(of_flow).collect())
    }
}
