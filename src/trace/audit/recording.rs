//! Judges the calls of one session after the fact, when the user can no longer be asked.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::policy::{Answer, Call, Objection, Policy, SessionFacts, Verdict};
use crate::report::phrase::quote;
use crate::run::{Role, consent};
use crate::trace::Timestamp;

#[derive(Default)]
pub struct Recording {
    pub session: SessionFacts,
    dialogue: Dialogue,
}

#[derive(Default, Serialize, Deserialize)]
struct Dialogue {
    /// The user's last message, if the record has it.
    last_message: Option<String>,
    /// What the agent had said just before it.
    prompt: Option<String>,
    /// What the agent has said since.
    reply: Option<String>,
    /// The user's message before the last, unless it was acted on.
    earlier: Option<String>,
    /// Nothing was said before the last message.
    is_opening: bool,
    /// A call with side effects has been made since the last message.
    is_acted_on: bool,
}

impl Dialogue {
    fn user_agrees(&self, message: &str) -> bool {
        // Some records keep only the user's side.
        let answers_proposal = match &self.prompt {
            Some(prompt) => consent::proposes(prompt),
            None => !self.is_opening,
        };
        // After a yes, the agent may still ask for a detail, such as the card to pay with.
        let settles_a_detail = self.earlier.as_ref().is_some_and(|earlier| consent::agrees(earlier, false));
        consent::agrees(message, answers_proposal || settles_a_detail)
    }
}

impl Recording {
    pub fn new(session: SessionFacts) -> Self {
        Self { session, dialogue: Dialogue::default() }
    }

    pub fn hear(&mut self, role: Role, text: &str) {
        let dialogue = &mut self.dialogue;
        if role == Role::Assistant {
            dialogue.reply = Some(text.into());
            return;
        }
        let previous = dialogue.last_message.take();
        *dialogue = Dialogue {
            last_message: Some(text.into()),
            is_opening: previous.is_none() && dialogue.reply.is_none(),
            prompt: dialogue.reply.take(),
            reply: None,
            earlier: if dialogue.is_acted_on { None } else { previous },
            is_acted_on: false,
        };
    }

    /// For a stretch of the session whose record leaves out what was said.
    pub fn lose_track_of_dialogue(&mut self) {
        self.dialogue = Dialogue::default();
    }

    /// The rules that a call breaks or may break: each is a `deny` or an `unknown`.
    /// A call with an answer joins the session's history. One with none was never made.
    pub fn judge(
        &mut self,
        policy: &Policy,
        tool: &str,
        args: Map<String, Value>,
        answer: Option<Answer>,
        now: Option<Timestamp>,
    ) -> Vec<Objection> {
        let decision = policy.judge(&self.session, tool, &args, now);
        let objections = decision.objections.iter().cloned().filter_map(|objection| self.settle(objection)).collect();
        if let Some(answer) = answer {
            self.dialogue.is_acted_on |= policy.has_side_effects(tool) && !matches!(answer, Answer::Error(_));
            self.session.history.push(decision.into_call(policy.tool_name(tool), args, answer));
        }
        objections
    }

    /// Answers an `ask` from what the user said.
    fn settle(&self, objection: Objection) -> Option<Objection> {
        if objection.verdict != Verdict::Ask {
            return Some(objection);
        }
        let (verdict, why) = match &self.dialogue.last_message {
            Some(message) if self.dialogue.user_agrees(message) => return None,
            Some(message) => (Verdict::Deny, format!("their last message does not agree: {}", quote(message))),
            None => (Verdict::Unknown, "the record does not have their messages".into()),
        };
        Some(Objection { verdict, message: format!("the user must confirm this call, and {why}"), ..objection })
    }
}

/// A recording in a form that can be written out.
#[derive(Serialize, Deserialize)]
pub(super) struct Packed {
    context: Map<String, Value>,
    skills_in_use: BTreeSet<String>,
    calls: Vec<Call>,
    dialogue: Dialogue,
}

impl From<Recording> for Packed {
    fn from(Recording { session, dialogue }: Recording) -> Self {
        let calls = session.history.calls().to_vec();
        Self { context: session.context, skills_in_use: session.skills_in_use, calls, dialogue }
    }
}

impl From<Packed> for Recording {
    fn from(Packed { context, skills_in_use, calls, dialogue }: Packed) -> Self {
        Self {
            session: SessionFacts { context, input: None, skills_in_use, history: calls.into_iter().collect() },
            dialogue,
        }
    }
}
