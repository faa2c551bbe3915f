//! Judges the calls of recorded runs.

mod recording;
mod sessions;

use std::collections::BTreeMap;

pub use recording::Recording;

use super::import::{ImportedRun, Invocation, made_up_id};
use super::{Call, LinePlace, Timestamp};
use crate::library::View;
use crate::policy::{Answer, Policy, Verdict};
use crate::report::phrase::quote;
use crate::report::{Error, Location, Result};
use crate::run::Role;
use sessions::SessionRecordings;

/// One rule that one call breaks, or may break.
#[derive(Debug, Clone)]
pub struct AuditViolation {
    pub trace: String,
    /// Counted from 0.
    pub call: usize,
    pub tool: String,
    pub skill: Option<String>,
    pub rule: String,
    pub verdict: Verdict,
    pub message: String,
    /// Of the record.
    pub place: LinePlace,
    /// The call was stopped at the time.
    pub refused: bool,
    pub rule_location: Option<Location>,
}

impl AuditViolation {
    /// `skill/rule`, or the rule alone if it is no skill's.
    pub fn label(&self) -> String {
        match &self.skill {
            Some(skill) => format!("{skill}/{}", self.rule),
            None => self.rule.clone(),
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct AuditCounts {
    pub traces: usize,
    pub calls: usize,
    pub denied_calls: usize,
    pub traces_with_denials: usize,
    /// Calls that are not denied, and may or may not break a rule.
    pub unknown_calls: usize,
}

pub struct Audit<'a> {
    view: &'a View,
    policy: Policy,
    /// For the calls whose record has no time.
    now: Option<Timestamp>,
    sessions: SessionRecordings,
    pub counts: AuditCounts,
    /// Maps a tool's name in the skills to a similar name under which it was called.
    look_alikes: BTreeMap<String, String>,
}

impl<'a> Audit<'a> {
    pub fn new(view: &'a View, policy: Policy, now: Option<Timestamp>) -> Self {
        Self {
            view,
            policy,
            now,
            sessions: SessionRecordings::default(),
            counts: AuditCounts::default(),
            look_alikes: BTreeMap::new(),
        }
    }

    /// Why a pass may say less than it seems to.
    pub fn warnings(&self) -> Vec<Error> {
        let mut warnings = Vec::new();
        if self.counts.calls == 0 {
            warnings.push(Error::new("the records hold no call, so nothing was judged").hint("log the tool calls too"));
        }
        for (named, called) in &self.look_alikes {
            let warning =
                Error::new(format!("no rule for {} was applied to the calls of {}", quote(named), quote(called)));
            warnings.push(warning.hint("if they are one tool, give it the same name in the log and in the skills"));
        }
        warnings
    }

    pub fn judge(&mut self, run: ImportedRun) -> Result<Vec<AuditViolation>> {
        let Some(session) = run.trace.session.clone() else { return Ok(self.judge_in(&mut Recording::default(), run)) };
        let no_room = |cause| {
            Error::new(format!("cannot keep sessions in a temporary file: {cause}"))
                .hint("check the space and the permissions of the temporary folder")
        };
        let mut recording = self.sessions.take(&session).map_err(no_room)?;
        let violations = self.judge_in(&mut recording, run);
        self.sessions.put_back(session, recording).map_err(no_room)?;
        Ok(violations)
    }

    fn put_in_use(&self, recording: &mut Recording, invocation: &Invocation) {
        if let Some(skill) = self.view.known_to_agents_as(&invocation.skill) {
            recording.session.skills_in_use.insert(skill.name.clone());
        }
    }

    fn judge_in(&mut self, recording: &mut Recording, run: ImportedRun) -> Vec<AuditViolation> {
        let ImportedRun { trace, place, has_messages, content, mut invocations } = run;
        // `evolve record` numbers equal lines. That takes memory for every line, so here each counts as the first.
        let id = trace.id.or(content.map(|content| made_up_id(content, 1))).unwrap_or_default();
        let began = if trace.undated { None } else { trace.at };
        if has_messages {
            recording.hear(Role::User, &trace.input);
        } else {
            recording.lose_track_of_dialogue();
        }
        let session = &mut recording.session;
        session.input = if trace.input.is_empty() { None } else { Some(trace.input) };
        session.context.extend(trace.context);
        if invocations.is_empty()
            && let Some(skill) = trace.skill
        {
            invocations.push(Invocation { skill, after_calls: 0 });
        }
        let mut invocations = invocations.into_iter().peekable();

        let mut violations = Vec::new();
        let mut turns = trace.turns.into_iter().peekable();
        for (number, mut call) in trace.calls.into_iter().enumerate() {
            while let Some(turn) = turns.next_if(|turn| turn.after_calls <= number) {
                recording.hear(turn.role, &turn.text);
            }
            while let Some(invocation) = invocations.next_if(|invocation| invocation.after_calls <= number) {
                self.put_in_use(recording, &invocation);
            }
            if let Some(named) = self.policy.look_alike(&call.tool) {
                self.look_alikes.insert(named.into(), call.tool.clone());
            }
            let answer = take_answer(&mut call);
            let at = call.at.or(began).or(self.now);
            let objections = recording.judge(&self.policy, &call.tool, call.args, answer, at);
            self.counts.calls += 1;
            match objections.iter().map(|objection| objection.verdict).max() {
                Some(Verdict::Deny) => self.counts.denied_calls += 1,
                Some(_) => self.counts.unknown_calls += 1,
                None => {}
            }
            for objection in objections {
                violations.push(AuditViolation {
                    trace: id.clone(),
                    call: number,
                    tool: call.tool.clone(),
                    skill: objection.skill,
                    rule: objection.rule,
                    verdict: objection.verdict,
                    message: objection.message,
                    place: place.clone(),
                    refused: call.refused,
                    rule_location: objection.location,
                });
            }
        }
        for invocation in invocations {
            self.put_in_use(recording, &invocation);
        }
        // The session's next trace may answer these.
        for turn in turns {
            recording.hear(turn.role, &turn.text);
        }
        self.counts.traces += 1;
        if violations.iter().any(|violation| violation.verdict == Verdict::Deny) {
            self.counts.traces_with_denials += 1;
        }
        violations
    }
}

/// Nothing for a call that was never made.
fn take_answer(call: &mut Call) -> Option<Answer> {
    if call.refused {
        return None;
    }
    Some(match call.error.take() {
        Some(error) => Answer::from_error(error),
        None if call.result.is_null() => Answer::Unrecorded,
        None => Answer::from_result(call.result.take()),
    })
}
