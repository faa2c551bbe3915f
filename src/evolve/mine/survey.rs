//! What mining needs of the log, gathered in passes so that memory stays bounded.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::flow::MAX_STEPS;
use super::select::{Chosen, Group};
use super::{request, rounds};
use crate::evolve::sample::{Sample, lightened};
use crate::evolve::sequence::{Sequence, ToolNames, tools_of};
use crate::library::{Library, Tools};
use crate::report::Result;
use crate::report::phrase::shorten;
use crate::run::Role;
use crate::trace::{LogReader, Outcome, Tally, Trace};

/// How many sequences are looked into, the most successful first.
const SEQUENCES: usize = 2000;
const MESSAGES_A_SEQUENCE: usize = 24;
pub const TRACES_A_FLOW: usize = 48;
const BACKGROUND: usize = 5000;

pub struct Survey<'a> {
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
    /// A sample of every trace: its tools and its input.
    pub background: Vec<(Vec<String>, String)>,
}

impl<'a> Survey<'a> {
    pub fn take(library: &'a Library, history: &'a LogReader<'a>) -> Result<Self> {
        let (names, outcomes, tallies, background) = Default::default();
        let mut survey =
            Self { library, tools: library.tools()?, history, names, outcomes, tallies, conversations: 0, background };
        let mut background = Sample::new(BACKGROUND);
        history.traces(|trace| {
            survey.outcomes.add(trace.outcome);
            survey.conversations += u64::from(is_conversation(&trace));
            background
                .offer(|| (tools_of(&trace).into_iter().map(String::from).collect(), shorten(&trace.input, 1000)));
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
        let places = rounds::places(trace, self.tools);
        let sequence: Sequence = places.iter().map(|place| self.names.number(&trace.calls[place[0]].tool)).collect();
        (2..=MAX_STEPS).contains(&sequence.len()).then_some(sequence)
    }

    pub fn groups(&mut self) -> Result<Vec<Group>> {
        let mut best: Vec<_> =
            self.tallies.iter().map(|(it, tally)| (Reverse(tally.successes), it.len(), it)).collect();
        best.sort_unstable();
        let best: Vec<_> = best.into_iter().take(SEQUENCES).map(|(.., sequence)| sequence.clone()).collect();
        let empty = || [(); 2].map(|()| Sample::new(MESSAGES_A_SEQUENCE));
        let mut samples: HashMap<_, _> = best.iter().map(|sequence| (sequence, empty())).collect();
        self.history.traces(|trace| {
            if let Some(samples) = self.sequence(&trace).and_then(|sequence| samples.get_mut(&sequence))
                && trace.outcome != Outcome::Unknown
            {
                samples[usize::from(trace.outcome != Outcome::Success)]
                    .offer(|| shorten(request::or_input(&trace), 1000));
            }
        })?;
        let group = |sequence: &Sequence| {
            let [successes, failures] = samples.remove(sequence)?.map(Sample::into_vec);
            Some(Group { sequence: sequence.clone(), successes, failures })
        };
        Ok(best.iter().filter_map(group).collect())
    }

    /// A sample of each flow's successes, each with its sequence. Every path that has succeeded is among them.
    pub fn successes(&mut self, chosen: &[Chosen]) -> Result<Vec<Vec<(Sequence, Trace)>>> {
        let mut samples = HashMap::new();
        for Chosen { flow, runs, .. } in chosen {
            for path in flow.paths() {
                let share = self.tallies.get(&path).map_or(0, |it| it.successes) as f64 / runs.successes as f64;
                samples.entry(path).or_insert(Sample::new((share * TRACES_A_FLOW as f64).ceil() as usize));
            }
        }
        self.history.traces(|trace| {
            let sequence = self.sequence(&trace).filter(|_| trace.outcome == Outcome::Success);
            if let Some((sample, sequence)) = sequence.and_then(|it| Some((samples.get_mut(&it)?, it))) {
                sample.offer(|| (sequence, with_dialogue(trace)));
            }
        })?;
        let of_flow = |it: &Chosen| {
            it.flow.paths().iter().filter_map(|path| samples.remove(path)).flat_map(Sample::into_vec).collect()
        };
        Ok(chosen.iter().map(of_flow).collect())
    }
}

pub fn is_conversation(trace: &Trace) -> bool {
    trace.turns.iter().any(|turn| turn.role == Role::User)
}

/// Lightened, but with the end of each of the agent's messages, which is where it asks.
pub fn with_dialogue(mut trace: Trace) -> Trace {
    const BYTES: usize = 600;
    let mut turns = std::mem::take(&mut trace.turns);
    for turn in &mut turns {
        turn.text = match turn.role {
            Role::User => shorten(&turn.text, BYTES),
            Role::Assistant => turn.text[turn.text.floor_char_boundary(turn.text.len().saturating_sub(BYTES))..].into(),
        };
    }
    Trace { turns, ..lightened(trace) }
}
