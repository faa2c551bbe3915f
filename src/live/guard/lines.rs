//! The guard by JSON lines: each request gets one answer.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};

use super::{Guard, cannot_judge, last_good_state};
use crate::live::session::{Ticket, Turn};
use crate::load::check_session_id;
use crate::policy::{Answer, Verdict};
use crate::report::Result;
use crate::skill::template::as_text;
use crate::trace::Line;

const FORMS: &str = r#"send {"session", "tool", "args"} to check a call, the same with "result" or "error" to record one, or {"session", "context"}"#;

/// A key that is misspelt must not turn one kind of request into another.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct Written {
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

enum Request {
    SetContext(Map<String, Value>),
    Check { tool: String, args: Map<String, Value>, reserve: bool },
    Record { tool: String, args: Map<String, Value>, answer: Answer },
}

pub fn answer(guard: &Guard, line: &Line) -> Value {
    let answered = read(line).and_then(|(session, request)| match request {
        Request::SetContext(keys) => {
            guard.sessions.lock(&session)?.set_context(keys)?;
            Ok(json!({"recorded": true}))
        }
        Request::Check { tool, args, reserve } => match check(guard, &session, &tool, args, reserve) {
            Ok(verdict) => Ok(verdict),
            Err(error) => Ok(json!({"verdict": "deny", "skill": null, "rule": null, "message": cannot_judge(&error)})),
        },
        Request::Record { tool, args, answer } => record(guard, &session, &tool, args, answer),
    });
    answered.unwrap_or_else(|error| json!({"error": error.with_hint()}))
}

fn read(line: &Line) -> Result<(String, Request)> {
    let written: Written = line.parse()?;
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
                Some(answer) => Request::Record { tool, args, answer },
                None => Request::Check { tool, args, reserve: written.reserve },
            }
        }
        (None, Some(keys)) if answer.is_none() && written.args.is_none() => Request::SetContext(keys),
        (None, _) => return malformed("`tool` is missing"),
    };
    Ok((written.session, request))
}

fn check(guard: &Guard, session: &str, tool: &str, args: Map<String, Value>, reserve: bool) -> Result<Value> {
    let mut turn = guard.sessions.lock(session)?;
    let (binding, decision) = guard.judge(&mut turn, tool, &args)?;
    let mut reply = match decision.objections.iter().find(|objection| objection.verdict == decision.verdict) {
        Some(objection) => json!({
            "verdict": decision.verdict,
            "skill": objection.skill,
            "rule": objection.rule,
            "message": decision.message(),
        }),
        None => {
            let skill = decision.step.as_ref().map(|step| &step.skill);
            json!({"verdict": decision.verdict, "skill": skill, "rule": null, "message": null})
        }
    };
    if let Some(warning) = last_good_state(&binding) {
        reply["warning"] = warning.into();
    }
    if reserve && matches!(decision.verdict, Verdict::Allow | Verdict::Ask) {
        let call = decision.into_call(binding.policy.tool_name(tool), args, Answer::Pending);
        turn.reserve(call, Ticket { at: Timestamp::now(), id: None, prompt: None, agent: None })?;
    }
    Ok(reply)
}

fn record(guard: &Guard, session: &str, tool: &str, args: Map<String, Value>, answer: Answer) -> Result<Value> {
    let mut turn = guard.sessions.lock(session)?;
    let (binding, decision) = guard.judge(&mut turn, tool, &args)?;
    let tool = binding.policy.tool_name(tool);
    match oldest_reserved(&turn, tool, &args) {
        Some(number) => turn.settle(number, answer)?,
        None => drop(turn.push(decision.into_call(tool, args, answer))?),
    }
    Ok(json!({"recorded": true}))
}

fn oldest_reserved(turn: &Turn, tool: &str, args: &Map<String, Value>) -> Option<usize> {
    let calls = turn.session().history.calls();
    turn.tickets().keys().copied().find(|&number| {
        let call = &calls[number];
        call.tool == tool && call.args.len() == args.len() && call.has_args(args)
    })
}
