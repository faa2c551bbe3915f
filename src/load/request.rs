//! What an agent asks of a loader: the skills for a message, one skill by name, or an end to its task.

use std::sync::Arc;
use std::time::SystemTime;

use super::candidates::{self, CandidateSkill, Floor};
use super::choose::{self, RANKED, with_callees};
use super::degradation::{self, Degradation};
use super::render::{self, Recipient, Size};
use super::session::{LoaderSession, check_session_id};
use super::task::Task;
use super::visit::Visit;
use super::{Delivery, LoadReason, Loaded, Loader};
use crate::report::phrase::shorten;
use crate::report::{Error, Result};
use crate::search::{self, Ranker};
use crate::skill::Skill;
use crate::trace::{self, Log, LoggedResult, Retrieval, Timestamp};

/// How much of a message the log and the session keep. The rest is mostly pasted material.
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

/// A request on its way to an answer.
struct PendingAnswer<'a> {
    loader: &'a Loader,
    request: Request<'a>,
    session: LoaderSession,
    visit: Visit<'a>,
    near_misses: Vec<CandidateSkill>,
}

/// What was asked for, and how the skills ranked, for the retrieval log.
struct LoggedQuery<'a> {
    input: &'a str,
    results: Vec<LoggedResult>,
}

impl Loader {
    pub fn find(&self, input: &str, request: Request) -> Result<Delivery> {
        if input.trim().is_empty() {
            return Err(Error::new("the input is empty").hint("give the user's message"));
        }
        let mut pending = PendingAnswer::begin(self, request)?;
        let ranker = self.ranker(&pending.visit.own)?;
        let message = &ranker.read(&[input])?[0];
        let results = ranker.rank(message, RANKED);
        if message.asks_for_something() {
            let floor = if pending.request.is_remembered { Floor::OVERHEARD } else { Floor::ASKED };
            pending.near_misses =
                candidates::near_misses(&results, &floor, &ranker, |name| pending.visit.suggestible(name));
        }

        let joining = pending.joining(&results, &ranker);
        let mut skills = pending.persistent();
        let input = &shorten(input, CHARACTERS_KEPT);
        skills.extend(pending.join(&joining, Some(input)));

        let ranked = |hit: &search::Contestant| LoggedResult {
            skill: ranker.name(hit.skill).into(),
            score: hit.score,
            triggered: hit.triggered,
        };
        Ok(pending.answer(skills, Some(LoggedQuery { input, results: results.iter().map(ranked).collect() })))
    }

    pub fn by_name(&self, name: &str, request: Request) -> Result<Delivery> {
        let mut pending = PendingAnswer::begin(self, request)?;
        if !pending.visit.in_profile(name) {
            return Err(self.unknown_skill(name));
        }
        let mut skills = pending.join(&[(name, LoadReason::Requested)], None);
        skills.retain(|loaded| loaded.reason == LoadReason::Requested);
        if skills.is_empty() {
            return Err(Error::new(pending.visit.why_missing(name)));
        }
        Ok(pending.answer(skills, Some(LoggedQuery { input: name, results: Vec::new() })))
    }

    /// Adds to the task a skill that the host has loaded itself. The answer holds only the persistent skills.
    pub(super) fn note_invoked(&self, name: &str, request: Request) -> Result<Delivery> {
        let mut pending = PendingAnswer::begin(self, request)?;
        let members = pending.join(&[(name, LoadReason::Requested)], None);
        if let Some(invoked) = members.iter().find(|loaded| loaded.skill.name == name) {
            pending.session.task.given.insert(name.into(), invoked.skill.version.clone());
            pending.session.task.lost.remove(name);
        }
        let mut skills = pending.persistent();
        skills.retain(|loaded| loaded.skill.name != name);
        Ok(pending.answer(skills, None))
    }

    /// The task's skills in full, for an agent that has lost their text.
    pub(super) fn restore(&self, request: Request) -> Result<Delivery> {
        let mut pending = PendingAnswer::begin(self, request)?;
        let mut skills = pending.persistent();
        skills.extend(pending.join(&[], None));
        let task = &mut pending.session.task;
        task.lost = task.given.keys().cloned().collect();
        Ok(pending.answer(skills, None))
    }

    /// Unloads all but the persistent skills, and gives the task that ended.
    pub fn finish(&self, request: Request) -> Result<(Delivery, Task)> {
        let mut pending = PendingAnswer::begin(self, request)?;
        let task = std::mem::take(&mut pending.session.task);
        let skills = pending.persistent();
        Ok((pending.answer(skills, None), task))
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

impl<'a> PendingAnswer<'a> {
    fn begin(loader: &'a Loader, mut request: Request<'a>) -> Result<Self> {
        if let Some(id) = request.session {
            check_session_id(id)?;
        }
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

    /// The triggered skills that may join the task. Once a task has begun, a new skill must be a clear match.
    fn joining<'r>(&self, results: &[search::Contestant], ranker: &'r Ranker) -> Vec<(&'r str, LoadReason)> {
        let task = &self.session.task;
        // An agent that remembers never ends a task, so a margin would be against every task but its first.
        let margin = if self.request.is_remembered { 0.0 } else { CLEAR_MARGIN };
        let mut joining = Vec::new();
        for (rank, hit) in results.iter().enumerate().filter(|(_, hit)| hit.triggered) {
            let name = ranker.name(hit.skill);
            let is_clear = hit.keyword.is_some() || (rank == 0 && hit.score >= (hit.threshold + margin).min(1.0));
            if task.skills.is_empty() || is_clear || task.has_skill(name) {
                joining.push((name, LoadReason::triggered(hit.keyword)));
            }
        }
        joining
    }

    /// The task's skills once these have joined.
    fn join(&mut self, joining: &[(&str, LoadReason)], input: Option<&str>) -> Vec<Loaded> {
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

    fn answer(self, skills: Vec<Loaded>, query: Option<LoggedQuery>) -> Delivery {
        let Self { loader, request, mut session, visit, near_misses } = self;
        let task = &mut session.task;
        let knows = &|loaded: &Loaded| {
            request.is_remembered
                && matches!(loaded.reason, LoadReason::Session | LoadReason::Called)
                && task.has_text_of(&loaded.skill)
        };
        let skills = with_callees(skills, |name| visit.callee(name));
        let candidates = candidates::beside(&skills, near_misses, knows);
        let may_hear_of = &|name: &str| visit.may_suggest(name);
        let recipient = Recipient { room: request.room, session: request.session, knows, may_hear_of };
        let block = render::block(skills, candidates, &recipient);
        // Only an answer to a message is sure to reach the agent.
        if query.is_some() {
            task.lost.retain(|name| block.skills.iter().all(|loaded| loaded.skill.name != *name));
        }
        task.given.extend(block.skills.iter().map(|loaded| (loaded.skill.name.clone(), loaded.skill.version.clone())));

        let mut degraded = degradation::messages(&visit.degraded.into_inner());
        if let Some(id) = request.session
            && let Err(error) = loader.sessions.save(id, &session, &loader.catalog)
        {
            degraded.push(format!("the session is not kept: {error}"));
        }
        if loader.keeps_logs()
            && let Some(query) = query
        {
            let retrieval = query.into_retrieval(request.session, &block.skills, &degraded);
            if let Err(error) = Log::of(&loader.layout).append(&retrieval) {
                degraded.push(format!("the retrieval is not logged: {error}"));
            }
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

impl LoggedQuery<'_> {
    fn into_retrieval(self, session: Option<&str>, skills: &[Loaded], degraded: &[String]) -> Retrieval {
        let logged = |loaded: &Loaded| trace::LoggedSkill {
            skill: loaded.skill.name.clone(),
            version: loaded.skill.version.clone(),
            reason: loaded.reason.word().into(),
        };
        Retrieval {
            at: Timestamp::now(),
            session: session.map(String::from),
            input: self.input.into(),
            results: self.results,
            loaded: skills.iter().map(logged).collect(),
            degraded: degraded.to_vec(),
        }
    }
}
