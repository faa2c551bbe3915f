//! The guard as Claude Code's hooks: one event in, and at most one reply out.
//!
//! A permitted call is reserved at once, so that a parallel call can't spend the same lookup. The lookup is given back
//! only on evidence that the call had no effect. Silence is not evidence: the host reports nothing about a call that
//! the user interrupts, even if the tool has already paid.

use std::io::Read;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Guard, cannot_judge, last_good_state};
use crate::document::MIB;
use crate::document::encoding::decode_lossy;
use crate::live::session::{LockedSession, Ticket};
use crate::load::hook::warning;
use crate::policy::{Answer, Verdict};
use crate::report::phrase::shorten;
use crate::report::{Error, Result};
use crate::trace::without_lone_surrogates;

const MAX_EVENT_BYTES: u64 = 64 * MIB;

/// The host's cap is 10,000 UTF-16 units, of which a character may take two.
const MAX_REASON_CHARACTERS: usize = 4900;

/// A reserved call with no news for this long is taken to have timed out.
const RESERVATION_LIFETIME: SignedDuration = SignedDuration::from_mins(10);

/// The host's tool that invokes a skill.
const SKILL_TOOL: &str = "Skill";

#[derive(Deserialize)]
#[serde(expecting = "an object")]
pub struct GuardHookEvent {
    hook_event_name: HookName,
    session_id: String,
    prompt_id: Option<String>,
    agent_id: Option<String>,
    tool_name: Option<String>,
    tool_input: Option<Map<String, Value>>,
    tool_use_id: Option<String>,
    error: Option<String>,
    is_interrupt: Option<bool>,
    command_name: Option<String>,
    #[serde(default)]
    tool_calls: Vec<CallInBatch>,
    /// Read separately, so that a call is still recorded when its response can't be read.
    #[serde(skip)]
    tool_response: Option<Value>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
enum HookName {
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    /// Every call of one message of the model has ended, or has been refused.
    PostToolBatch,
    /// The user typed `/name`.
    UserPromptExpansion,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct CallInBatch {
    tool_use_id: Option<String>,
}

#[derive(Deserialize)]
struct WithToolResponse {
    tool_response: Value,
}

impl GuardHookEvent {
    pub fn read(input: impl Read) -> Result<Self> {
        let unreadable = |cause: String| {
            Error::new(format!("stdin does not hold a hook event of up to 64 MiB: {}", shorten(&cause, 200)))
                .hint("Claude Code sends one; without --hook, `skillbook guard` reads JSON lines")
        };
        let mut bytes = Vec::new();
        input.take(MAX_EVENT_BYTES).read_to_end(&mut bytes).map_err(|cause| unreadable(cause.to_string()))?;
        let text = decode_lossy(&bytes);
        let text = without_lone_surrogates(&text).map_or(text, Into::into);
        let mut event: Self = serde_json::from_str(&text).map_err(|cause| unreadable(cause.to_string()))?;
        if event.hook_event_name == HookName::PostToolUse {
            event.tool_response =
                serde_json::from_str(&text).ok().map(|response: WithToolResponse| response.tool_response);
        }
        Ok(event)
    }

    fn call(&self) -> Result<(&str, &Map<String, Value>)> {
        match (&self.tool_name, &self.tool_input) {
            (Some(tool), Some(args)) => Ok((tool, args)),
            _ => Err(Error::new("the hook event lacks `tool_name` or `tool_input`")),
        }
    }

    /// The skill that this event puts in use, as the host names it.
    fn invoked_skill(&self) -> Option<&str> {
        match self.hook_event_name {
            HookName::UserPromptExpansion => self.command_name.as_deref(),
            _ if self.tool_name.as_deref() == Some(SKILL_TOOL) => self.tool_input.as_ref()?.get("skill")?.as_str(),
            _ => None,
        }
    }

    fn answer(&self) -> Answer {
        if self.hook_event_name != HookName::PostToolUseFailure {
            return self.tool_response.clone().map_or(Answer::Unrecorded, Answer::from_result);
        }
        if self.is_interrupt == Some(true) {
            return Answer::Timeout;
        }
        Answer::from_error(self.error.clone().unwrap_or_default())
    }

    /// The answer for a reserved call, if this event shows that the host will never report its result.
    fn fate_of(&self, ticket: &Ticket, now: Timestamp) -> Option<Answer> {
        let is_its_id = |id: &Option<String>| id.is_some() && *id == ticket.id;
        let was_rejected = self.tool_calls.iter().any(|call| is_its_id(&call.tool_use_id));
        let is_checked_again = is_its_id(&self.tool_use_id);
        if was_rejected || is_checked_again {
            return Some(not_made());
        }
        let is_later_prompt = ticket.prompt.is_some() && self.prompt_id.is_some() && ticket.prompt != self.prompt_id;
        let has_moved_on = ticket.agent == self.agent_id && is_later_prompt;
        if has_moved_on || now.duration_since(ticket.at) > RESERVATION_LIFETIME {
            return Some(Answer::Timeout);
        }
        None
    }
}

/// What to print, if anything. After an error the process must exit with 2, which the host takes as an objection.
pub fn reply(guard: Result<&Guard>, event: &GuardHookEvent) -> Result<Option<Value>> {
    if event.hook_event_name == HookName::Other {
        return Ok(None);
    }
    match guard.and_then(|guard| handle(guard, event)) {
        Err(error) if event.hook_event_name == HookName::PreToolUse => {
            Ok(Some(decision("deny", &cannot_judge(&error))))
        }
        // An objection here would stop the agent. A warning is safe, because the reservations stay in place.
        Err(error) if event.hook_event_name == HookName::PostToolBatch => Ok(Some(warning(&error.with_hint()))),
        handled => handled,
    }
}

fn handle(guard: &Guard, event: &GuardHookEvent) -> Result<Option<Value>> {
    let mut locked = guard.sessions.lock(&event.session_id)?;
    if let Some(invoked) = event.invoked_skill() {
        // A plugin's skill is `plugin:name`.
        let name = invoked.rsplit([':', '/']).next().unwrap_or(invoked);
        locked.use_skill(name.trim())?;
        return Ok(None);
    }
    match event.hook_event_name {
        HookName::PreToolUse => return check(guard, &mut locked, event),
        HookName::PostToolUse | HookName::PostToolUseFailure => record(guard, &mut locked, event)?,
        HookName::PostToolBatch => settle_unreported_calls(&mut locked, event)?,
        HookName::UserPromptExpansion | HookName::Other => {}
    }
    Ok(None)
}

fn check(guard: &Guard, locked: &mut LockedSession, event: &GuardHookEvent) -> Result<Option<Value>> {
    let (tool, args) = event.call()?;
    settle_unreported_calls(locked, event)?;
    let (binding, judged) = guard.judge(locked, tool, args)?;
    // An allowed call gets no decision, because `allow` would skip the host's own permission prompt.
    let mut reply = match judged.verdict {
        Verdict::Allow => None,
        Verdict::Ask => Some(decision("ask", &judged.message())),
        Verdict::Deny | Verdict::Unknown => Some(decision("deny", &judged.message())),
    };
    if let Some(message) = last_good_state(&binding) {
        reply.get_or_insert(json!({}))["systemMessage"] = warning(&message)["systemMessage"].take();
    }
    if matches!(judged.verdict, Verdict::Allow | Verdict::Ask) && binding.names_the_tool() {
        let ticket = Ticket {
            at: Timestamp::now(),
            id: event.tool_use_id.clone(),
            prompt: event.prompt_id.clone(),
            agent: event.agent_id.clone(),
        };
        let call = judged.into_call(binding.policy.tool_name(tool), args.clone(), Answer::Pending);
        locked.reserve(call, ticket)?;
    }
    Ok(reply)
}

fn record(guard: &Guard, locked: &mut LockedSession, event: &GuardHookEvent) -> Result<()> {
    let (tool, args) = event.call()?;
    let calls = locked.session().history.calls();
    let is_this_call = |number: usize, ticket: &Ticket| match &event.tool_use_id {
        Some(id) => ticket.id.as_ref() == Some(id),
        None => tool.ends_with(&calls[number].tool) && calls[number].args == *args,
    };
    let reserved = locked.tickets().iter().find(|(number, ticket)| is_this_call(**number, ticket));
    if let Some((&number, _)) = reserved {
        if calls[number].args == *args {
            return locked.settle(number, event.answer());
        }
        // Another hook changed the arguments, so the call that was reserved is not the one that was made.
        locked.settle(number, not_made())?;
    }
    let (binding, judged) = guard.judge(locked, tool, args)?;
    // What the agent reads and runs with other tools is none of our business.
    if binding.names_the_tool() {
        locked.push(judged.into_call(binding.policy.tool_name(tool), args.clone(), event.answer()))?;
    }
    Ok(())
}

fn settle_unreported_calls(locked: &mut LockedSession, event: &GuardHookEvent) -> Result<()> {
    let now = Timestamp::now();
    let ended = locked.tickets().iter().filter_map(|(number, ticket)| Some((*number, event.fate_of(ticket, now)?)));
    for (number, answer) in ended.collect::<Vec<_>>() {
        locked.settle(number, answer)?;
    }
    Ok(())
}

fn not_made() -> Answer {
    Answer::Error("the call was not made".into())
}

fn decision(permission: &str, reason: &str) -> Value {
    json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": permission,
        "permissionDecisionReason": shorten(reason, MAX_REASON_CHARACTERS),
    }})
}
