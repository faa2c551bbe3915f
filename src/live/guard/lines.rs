//! The guard by JSON lines: each request gets one answer.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::{Guard, cannot_judge, last_good_state};
use crate::live::session::{LockedSession, Ticket};
use crate::load::check_session_id;
use crate::policy::{Answer, Verdict};
use crate::report::{Error, Result};
use crate::skill::template::as_text;
use crate::trace::Line;

const FORMS: &str = r#"send {"session", "tool", "args"} to check a call, the same with "result" or "error" to record one, or {"session", "context"}"#;

/// A key that is misspelt must not turn one kind of request into another.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct WrittenRequest {
    session: String,
    context: Option<Map<String, Value>>,
    tool: Option<String>,
    args: Option<Map<String, Value>>,
    #[serde(default, deserialize_with = "even_null")]
    result: Option<Value>,
    error: Option<Value>,
    #[serde(default)]
    reserve: bool,
}

fn even_null<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(from).map(Some)
}

enum GuardRequest {
    SetContext(Map<String, Value>),
    Check { tool: String, args: Map<String, Value>, reserve: bool },
    Record { tool: String, args: Map<String, Value>, answer: Answer },
}

/// The answer to one line of `guard`.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Reply {
    /// The answer to a call that is to be checked.
    Judged {
        verdict: Verdict,
        /// The skill that objects to the call, or else the one that permits it.
        skill: Option<String>,
        /// The id of the constraint or step that objects, or its place in the file if it has none.
        rule: Option<String>,
        /// Every objection, a line each, for a model or a user to act on.
        message: Option<String>,
        /// Present while calls are judged by the library's last good state.
        #[serde(skip_serializing_if = "Option::is_none")]
        warning: Option<String>,
    },
    /// The answer to a result, an error or a context.
    Recorded {
        /// Always true.
        recorded: bool,
    },
    /// The line could not be read, or not be recorded.
    Failed { error: String },
}

pub fn answer(guard: &Guard, line: &Line) -> Reply {
    carry_out(guard, line).unwrap_or_else(|error| Reply::Failed { error: error.with_hint() })
}

fn carry_out(guard: &Guard, line: &Line) -> Result<Reply> {
    let (session, request) = read(line)?;
    match request {
        GuardRequest::SetContext(keys) => {
            guard.sessions.lock(&session)?.set_context(keys)?;
            Ok(Reply::Recorded { recorded: true })
        }
        GuardRequest::Check { tool, args, reserve } => {
            Ok(check(guard, &session, &tool, args, reserve).unwrap_or_else(|error| deny_unjudged(&error)))
        }
        GuardRequest::Record { tool, args, answer } => record(guard, &session, &tool, args, answer),
    }
}

fn deny_unjudged(error: &Error) -> Reply {
    Reply::Judged { verdict: Verdict::Deny, skill: None, rule: None, message: Some(cannot_judge(error)), warning: None }
}

fn read(line: &Line) -> Result<(String, GuardRequest)> {
    let written: WrittenRequest = line.parse()?;
    check_session_id(&written.session).map_err(|error| line.error(&error.message))?;
    let malformed = |why| Err(line.error(why).hint(FORMS));
    let answer = match (written.result, written.error) {
        (None, None) => None,
        (Some(result), None) => Some(Answer::from_result(result)),
        (None | Some(Value::Null), Some(error)) => Some(Answer::from_error(as_text(error))),
        (Some(_), Some(_)) => return malformed("a call has a `result` or an `error`, not both"),
    };
    let request = match (written.tool, written.context) {
        (Some(tool), _) if tool.is_empty() => return malformed("`tool` is empty"),
        (Some(_), Some(_)) => return malformed("`context` needs a line of its own"),
        (Some(tool), None) => {
            let args = written.args.unwrap_or_default();
            match answer {
                Some(answer) => GuardRequest::Record { tool, args, answer },
                None => GuardRequest::Check { tool, args, reserve: written.reserve },
            }
        }
        (None, Some(keys)) if answer.is_none() && written.args.is_none() => GuardRequest::SetContext(keys),
        (None, _) => return malformed("`tool` is missing"),
    };
    Ok((written.session, request))
}

fn check(guard: &Guard, session: &str, tool: &str, args: Map<String, Value>, reserve: bool) -> Result<Reply> {
    let mut locked = guard.sessions.lock(session)?;
    let (binding, decision) = guard.judge(&mut locked, tool, &args)?;
    let verdict = decision.verdict;
    let (skill, rule, message) = match decision.objections.iter().find(|objection| objection.verdict == verdict) {
        Some(objection) => (objection.skill.clone(), Some(objection.rule.clone()), Some(decision.message())),
        None => (decision.step.as_ref().map(|step| step.skill.clone()), None, None),
    };
    if reserve && matches!(verdict, Verdict::Allow | Verdict::Ask) {
        let call = decision.into_call(binding.policy.tool_name(tool), args, Answer::Pending);
        locked.reserve(call, Ticket { at: Timestamp::now(), id: None, prompt: None, agent: None })?;
    }
    Ok(Reply::Judged { verdict, skill, rule, message, warning: last_good_state(&binding) })
}

fn record(guard: &Guard, session: &str, tool: &str, args: Map<String, Value>, answer: Answer) -> Result<Reply> {
    let mut locked = guard.sessions.lock(session)?;
    let (binding, decision) = guard.judge(&mut locked, tool, &args)?;
    let tool = binding.policy.tool_name(tool);
    match oldest_reserved(&locked, tool, &args) {
        Some(number) => locked.settle(number, answer)?,
        None => {
            locked.push(decision.into_call(tool, args, answer))?;
        }
    }
    Ok(Reply::Recorded { recorded: true })
}

fn oldest_reserved(locked: &LockedSession, tool: &str, args: &Map<String, Value>) -> Option<usize> {
    let calls = locked.session().history.calls();
    locked.tickets().keys().copied().find(|&number| {
        let call = &calls[number];
        call.tool == tool && call.args.len() == args.len() && call.has_args(args)
    })
}
