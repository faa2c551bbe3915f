//! What an agent asks of a loader: the skills for a message, one skill by name, or an end to its task.

use std::sync::Arc;
use std::time::SystemTime;

use super::candidates::{self, Candidate, Floor};
use super::choose::{self, RANKED, with_callees};
use super::degradation::{self, Degradation};
use super::render::{self, Reader, Size};
use super::session::{Session, Task, check_session_id};
use super::visit::Visit;
use super::{Loaded, Loader, Precedent, Reason};
use crate::report::phrase::shorten;
use crate::report::{Error, Result};
use crate::search;
use crate::skill::Skill;
use crate::trace::{self, Log, Ranked, Retrieval, Timestamp};

/// Of a message, in the log and in its session. The rest is mostly pasted material.
const CHARACTERS_KEPT: usize = 4096;

/// How far above its threshold a skill must score to join a task without a keyword.
const CLEAR_MARGIN: f64 = 0.1;

pub struct Request<'a> {
    pub session: Option<&'a str>,
    pub room: Size,
    /// The agent keeps earlier answers in its context, so a skill that merely stays need not be sent again.
    pub is_remembered: bool,
    /// What went wrong on the way to the loader.
    pub degraded: Vec<String>,
}

pub struct Delivery {
    pub skills: Vec<Loaded>,
    pub candidates: Vec<Candidate>,
    /// Present only if asked for.
    pub recalled: Option<Vec<Precedent>>,
    pub text: String,
    pub tokens: usize,
    /// What loading every skill would cost.
    pub tokens_all: usize,
    /// For lack of room.
    pub left_out: Vec<Loaded>,
    pub degraded: Vec<String>,
    pub fallbacks: usize,
}

/// A request on its way to an answer.
struct Turn<'a> {
    loader: &'a Loader,
    request: Request<'a>,
    session: Session,
    visit: Visit<'a>,
    near_misses: Vec<Candidate>,
}

impl Loader {
    pub fn find(&self, input: &str, request: Request) -> Result<Delivery> {
        if input.trim().is_empty() {
            return Err(Error::new("the input is empty").hint("give the user's message"));
        }
        let mut turn = Turn::begin(self, request)?;
        let ranker = self.ranker(&turn.visit.own)?;
        let message = &ranker.read(&[input])?[0];
        let results = ranker.rank(message, RANKED);
        if message.asks_for_something() {
            let floor = if turn.request.is_remembered { Floor::OVERHEARD } else { Floor::ASKED };
            turn.near_misses = candidates::near_misses(&results, &floor, &ranker, &turn.visit);
        }
        let task = &turn.session.task.skills;
        // An agent that remembers never ends a task, so a margin would be against every task but its first.
        let margin = if turn.request.is_remembered { 0.0 } else { CLEAR_MARGIN };
        let joins = |(rank, it): &(usize, &search::Candidate)| {
            let is_clear = it.keyword.is_some() || *rank == 0 && it.score >= (it.threshold + margin).min(1.0);
            it.triggered && (task.is_empty() || is_clear || task.iter().any(|(name, _)| name == ranker.name(it.skill)))
        };
        let joining = results.iter().enumerate().filter(joins);
        let joining: Vec<_> = joining.map(|(_, it)| (ranker.name(it.skill), Reason::triggered(it.keyword))).collect();
        let mut skills = turn.persistent();
        let input = &shorten(input, CHARACTERS_KEPT);
        skills.extend(turn.join(&joining, Some(input)));
        let ranked = |it: &search::Candidate| Ranked {
            skill: ranker.name(it.skill).into(),
            score: it.score,
            triggered: it.triggered,
        };
        Ok(turn.answer(skills, Some((input, results.iter().map(ranked).collect()))))
    }

    pub fn by_name(&self, name: &str, request: Request) -> Result<Delivery> {
        let mut turn = Turn::begin(self, request)?;
        if !turn.visit.in_profile(name) {
            return Err(self.unknown_skill(name));
        }
        let mut skills = turn.join(&[(name, Reason::Requested)], None);
        skills.retain(|loaded| loaded.reason == Reason::Requested);
        if skills.is_empty() {
            return Err(Error::new(turn.visit.why_missing(name)));
        }
        Ok(turn.answer(skills, Some((name, Vec::new()))))
    }

    /// Takes into the task a skill whose text the host has given the agent itself. Gives the persistent skills.
    pub(super) fn note_invoked(&self, name: &str, request: Request) -> Result<Delivery> {
        let mut turn = Turn::begin(self, request)?;
        if let Some(invoked) = turn.join(&[(name, Reason::Requested)], None).iter().find(|it| it.skill.name == name) {
            turn.session.task.given.insert(name.into(), invoked.skill.version.clone());
            turn.session.task.lost.remove(name);
        }
        let mut skills = turn.persistent();
        skills.retain(|it| it.skill.name != name);
        Ok(turn.answer(skills, None))
    }

    /// The task's skills in full, for an agent that has lost their text.
    pub(super) fn restore(&self, request: Request) -> Result<Delivery> {
        let mut turn = Turn::begin(self, request)?;
        let mut skills = turn.persistent();
        skills.extend(turn.join(&[], None));
        let task = &mut turn.session.task;
        task.lost = task.given.keys().cloned().collect();
        Ok(turn.answer(skills, None))
    }

    /// Unloads all but the persistent skills, and gives the task that ended.
    pub fn finish(&self, request: Request) -> Result<(Delivery, Task)> {
        let mut turn = Turn::begin(self, request)?;
        let (task, skills) = (std::mem::take(&mut turn.session.task), turn.persistent());
        Ok((turn.answer(skills, None), task))
    }

    /// The current version of one of the profile's skills, outside any session and any log.
    pub fn current(&self, name: &str) -> (Option<Arc<Skill>>, Vec<String>) {
        let visit = Visit::new(self, Default::default(), Vec::new());
        (visit.skill(name), degradation::messages(&visit.degraded.into_inner()))
    }

    /// Nothing is written into a plain folder.
    pub fn keeps_logs(&self) -> bool {
        self.settings.config.load.log && !self.layout.is_plain()
    }
}

impl<'a> Turn<'a> {
    fn begin(loader: &'a Loader, mut request: Request<'a>) -> Result<Self> {
        request.session.map_or(Ok(()), check_session_id)?;
        let mut degraded: Vec<_> = request.degraded.drain(..).map(Degradation::Other).collect();
        degraded.extend_from_slice(&loader.catalog.degraded);
        let resumed = request.session.map(|id| loader.sessions.resume(id, &loader.catalog, &mut degraded));
        let (mut session, own) = resumed.unwrap_or_default();
        let visit = Visit::new(loader, own, degraded);
        session.task.skills.retain(|(name, _)| visit.in_profile(name));
        Ok(Self { loader, request, session, visit, near_misses: Vec::new() })
    }

    fn persistent(&self) -> Vec<Loaded> {
        choose::persistent(self.visit.persistent(), &|name| self.visit.skill(name))
    }

    /// The task's skills once these have joined.
    fn join(&mut self, joining: &[(&str, Reason)], input: Option<&str>) -> Vec<Loaded> {
        let task = &mut self.session.task;
        let is_new = task.skills.is_empty();
        let skills = task.join(joining, &|name| self.visit.skill(name));
        if is_new {
            task.began = Some(SystemTime::now());
            if self.loader.keeps_logs()
                && let Some(input) = input
            {
                task.input = Some(input.into());
            }
        }
        skills
    }

    fn answer(mut self, skills: Vec<Loaded>, retrieval: Option<(&str, Vec<Ranked>)>) -> Delivery {
        let (loader, request, visit) = (self.loader, self.request, self.visit);
        let task = &mut self.session.task;
        let knows = &|it: &Loaded| {
            request.is_remembered
                && matches!(it.reason, Reason::Session | Reason::Called)
                && task.has_text_of(&it.skill)
        };
        let skills = with_callees(skills, |name| visit.callee(name));
        let candidates = candidates::beside(&skills, self.near_misses, knows);
        let may_hear_of = &|name: &str| visit.may_suggest(name);
        let reader = Reader { room: request.room, session: request.session, knows, may_hear_of };
        let block = render::block(skills, candidates, &reader);
        // Only an answer to a message is sure to reach the agent.
        if retrieval.is_some() {
            task.lost.retain(|name| block.skills.iter().all(|it| it.skill.name != *name));
        }
        task.given.extend(block.skills.iter().map(|it| (it.skill.name.clone(), it.skill.version.clone())));

        let mut degraded = degradation::messages(&visit.degraded.into_inner());
        let saved = request.session.map_or(Ok(()), |id| loader.sessions.save(id, &self.session, &loader.catalog));
        degraded.extend(saved.err().map(|error| format!("the session is not kept: {error}")));
        if loader.keeps_logs()
            && let Some((input, results)) = retrieval
        {
            let logged = |it: &Loaded| trace::Loaded {
                skill: it.skill.name.clone(),
                version: it.skill.version.clone(),
                reason: it.reason.word().into(),
            };
            let retrieval = Retrieval {
                at: Timestamp::now(),
                session: request.session.map(String::from),
                input: input.into(),
                results,
                loaded: block.skills.iter().map(logged).collect(),
                degraded: degraded.clone(),
            };
            let appended = Log::of(&loader.layout).append(&retrieval);
            degraded.extend(appended.err().map(|error| format!("the retrieval is not logged: {error}")));
        }
        let tokens = Size::of(&block.text).tokens;
        Delivery {
            tokens,
            tokens_all: loader.catalog.tokens.max(tokens),
            skills: block.skills,
            candidates: block.candidates,
            recalled: None,
            text: block.text,
            left_out: block.left_out,
            degraded,
            fallbacks: visit.fallbacks.get(),
        }
    }
}
