//! Where one task of a conversation ends and the next begins.
//!
//! A task ends with its deed, and the next begins when the user speaks again. A request that led to no deed is a task too.

use std::collections::HashSet;
use std::ops::Range;

use super::choose::Chooser;
use super::conversation::{Conversation, TaskSpan};
use super::deeds::Deed;

/// How far before its own turns a task's request is looked for. Users ask for several things at once.
const TURNS_LOOKED_BACK: usize = 12;

/// A deed, and the calls from its first to its last.
struct Done {
    deed: Deed,
    calls: Range<usize>,
}

/// A place in a conversation, as the number of turns and of calls before it.
#[derive(Clone, Copy, Default)]
struct CutPoint {
    turn: usize,
    call: usize,
}

struct Cutter<'a> {
    talk: &'a Conversation,
    chooser: &'a Chooser,
    /// The skills that may have done a deed here. A request for one of them does not count as unserved.
    served: HashSet<usize>,
    tasks: Vec<TaskSpan>,
    /// Where the next task begins.
    start: CutPoint,
}

/// At least one, and in order. Together they have every call and every turn.
pub fn tasks(talk: &Conversation, chooser: &Chooser) -> Vec<TaskSpan> {
    let all_done = deeds(talk, chooser);
    let served = all_done.iter().flat_map(|done| done.deed.doers.iter().copied()).collect();
    let mut cutter = Cutter { talk, chooser, served, tasks: Vec::new(), start: CutPoint::default() };
    for (number, done) in all_done.iter().enumerate() {
        cutter.add_done(done, all_done.get(number + 1));
    }
    cutter.add_rest();
    cutter.tasks
}

fn deeds(talk: &Conversation, chooser: &Chooser) -> Vec<Done> {
    let mut all_done: Vec<Done> = Vec::new();
    for (position, call) in talk.calls.iter().enumerate() {
        let Some(deed) = chooser.flows.deed(call) else { continue };
        if let Some(done) = all_done.last_mut() {
            let previous = &talk.calls[done.calls.end - 1];
            let both = done.deed.and(&deed);
            let between = talk.turns_before(done.calls.end - 1)..talk.turns_before(position);
            let user_spoke = talk.users_turns(between).next().is_some();
            let goes_on = if previous.tool == call.tool {
                !user_spoke || previous.error.is_some()
            } else if deed.doers.is_empty() || done.deed.doers.is_empty() {
                !user_spoke
            } else {
                !both.doers.is_empty()
            };
            if goes_on {
                *done = Done { deed: both, calls: done.calls.start..position + 1 };
                continue;
            }
        }
        all_done.push(Done { deed, calls: position..position + 1 });
    }
    all_done
}

impl Cutter<'_> {
    fn add_done(&mut self, done: &Done, next: Option<&Done>) {
        let talk = self.talk;
        let end = self.end_of(done, next);
        let acted = talk.turns_before(done.calls.start);
        let heard = self.start.turn.saturating_sub(TURNS_LOOKED_BACK)..acted;
        let calls = &talk.calls[self.start.call..end.call];
        let skill = self.chooser.doer(&done.deed, &talk.words[heard.clone()], calls);
        let asks = |turn: &usize| skill.is_some_and(|skill| talk.words[*turn].asks_for(skill));

        // Where nobody asked for the deed, as with a transfer, it answers the last thing said.
        let last_said = talk.users_turns(0..acted).next_back().unwrap_or(0);
        let own_request = (self.start.turn..acted).find(asks);
        let turning_point = self.before(own_request.unwrap_or(last_said));
        if skill.is_some() && self.unserved_request(turning_point).is_some() {
            self.add_undone(turning_point);
        }
        let opening = talk.users_turns(self.start.turn..acted).next().unwrap_or(last_said);
        let request = own_request.or_else(|| heard.rev().find(asks)).unwrap_or(opening);
        let skill = if skill.is_none() && done.deed.doers.is_empty() { self.prose_request(end) } else { skill };
        self.add(end, request, skill);
    }

    /// Where the user next speaks, unless the next deed comes first.
    fn end_of(&self, done: &Done, next: Option<&Done>) -> CutPoint {
        let talk = self.talk;
        let after = talk.turns_before(done.calls.end - 1);
        let limit = next.map_or(talk.turns.len(), |next| talk.turns_before(next.calls.start));
        match (talk.users_turns(after..limit).next(), next) {
            (Some(turn), _) => self.before(turn),
            (None, Some(_)) => CutPoint { turn: after, call: done.calls.end },
            (None, None) => self.end(),
        }
    }

    /// What follows the last deed is a task if something more is asked or looked up, and else is leave-taking.
    fn add_rest(&mut self) {
        let end = self.end();
        let is_task = self.start.call < end.call || self.unserved_request(end).is_some();
        match self.tasks.last_mut() {
            Some(last) if !is_task => last.turns.end = end.turn,
            _ => self.add_undone(end),
        }
    }

    /// A stretch in which nothing got done belongs to its first request, unless another was made more often.
    fn add_undone(&mut self, end: CutPoint) {
        let talk = self.talk;
        let Some((request, skill)) = self.unserved_request(end) else {
            self.add(end, self.start.turn, None);
            return;
        };
        let mut requests: Vec<_> = talk.words[request..end.turn].iter().filter_map(|words| words.request).collect();
        requests.sort_unstable();
        let times = requests.iter().filter(|&&other| other == skill).count();
        let is_main = requests.chunk_by(|a, b| a == b).all(|same| same.len() <= times);
        let fits = self.chooser.may_have_begun(skill, &talk.calls[self.start.call..end.call]);
        self.add(end, request, (is_main && fits).then_some(skill));
    }

    /// The first turn before `end` that asks for a skill which did nothing here, and that skill.
    fn unserved_request(&self, end: CutPoint) -> Option<(usize, usize)> {
        let mut requests =
            (self.start.turn..end.turn).filter_map(|turn| Some((turn, self.talk.words[turn].firm_request()?)));
        requests.find(|(_, skill)| !self.served.contains(skill))
    }

    fn prose_request(&self, end: CutPoint) -> Option<usize> {
        let (_, skill) = self.unserved_request(end)?;
        self.chooser.flows.is_prose(skill).then_some(skill)
    }

    fn add(&mut self, end: CutPoint, request: usize, skill: Option<usize>) {
        let shared_from = request.max(self.start.turn.saturating_sub(TURNS_LOOKED_BACK));
        let turns = self.start.turn.min(shared_from)..end.turn;
        self.tasks.push(TaskSpan { turns, calls: self.start.call..end.call, request, skill });
        self.start = end;
    }

    fn before(&self, turn: usize) -> CutPoint {
        CutPoint { turn, call: self.talk.turns[turn].after_calls }
    }

    fn end(&self) -> CutPoint {
        CutPoint { turn: self.talk.turns.len(), call: self.talk.calls.len() }
    }
}
