//! Asks the user to confirm a call, by elicitation. Up to MCP 2025-11-25 that is a request to the client. From
//! 2026-07-28 it is a result, which the client answers by making the call again.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction, ElicitationSchema,
    InputRequest, InputRequiredResult, ProtocolVersion,
};
use rmcp::service::RequestContext;
use serde::Deserialize;
use serde_json::json;

use super::Proposal;
use super::caller::random_id;
use crate::report::text::printable;
use crate::serve::mutex::lock;
use crate::trace::digest;

const ANSWER_WAIT: Duration = Duration::from_secs(10 * 60);
const MAX_OPEN_QUESTIONS: usize = 10_000;
const INPUT_KEY: &str = "confirm";

const DECLINED: &str = "The user did not agree. Do not try again unless they ask for it.";
const UNANSWERED: &str = "The user was asked, and no answer came.";
pub const STOPPING: &str = "The gateway is stopping, and cannot wait for the user's answer.";
const CANNOT_ASK: &str = "This client cannot ask the user, as it has no elicitation. Hand the task to a person.";

pub enum CallConsent {
    NotAsked,
    /// The user agreed to this question.
    Given(String),
    Withheld(&'static str),
}

/// The questions that went out as results, by the random token that the client must bring back. Oldest first.
#[derive(Default)]
pub struct Questions(Mutex<IndexMap<String, OpenQuestion>>);

struct OpenQuestion {
    question: String,
    /// An answer is good only for the call that was shown.
    call: u128,
    asked: Instant,
}

impl Questions {
    pub fn ask_by_result(&self, proposal: &Proposal, question: String) -> InputRequiredResult {
        let request = InputRequest::Elicitation(ElicitRequest::new(form(proposal, &question)));
        let token = random_id();
        let mut open = lock(&self.0);
        if open.len() >= MAX_OPEN_QUESTIONS {
            open.drain(..MAX_OPEN_QUESTIONS / 2);
        }
        open.insert(token.clone(), OpenQuestion { question, call: fingerprint(proposal), asked: Instant::now() });
        InputRequiredResult::new(Some(BTreeMap::from([(INPUT_KEY.into(), request)])), Some(token))
    }

    /// The answer that a repeated call brings. A token counts once.
    pub fn answer_in(&self, params: &CallToolRequestParams, proposal: &Proposal) -> CallConsent {
        let (Some(token), Some(responses)) = (&params.request_state, &params.input_responses) else {
            return CallConsent::NotAsked;
        };
        let Some(open) = lock(&self.0).shift_remove(token) else { return CallConsent::NotAsked };
        if open.call != fingerprint(proposal) || open.asked.elapsed() > ANSWER_WAIT {
            return CallConsent::NotAsked;
        }
        match responses.get(INPUT_KEY).map(ElicitResult::deserialize) {
            Some(Ok(answer)) => consent(&answer, open.question),
            _ => CallConsent::Withheld(UNANSWERED),
        }
    }
}

pub fn asks_by_result(request: &RequestContext<RoleServer>) -> bool {
    let is_new = request.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28);
    is_new && can_ask(request)
}

pub async fn ask_by_request(
    request: &RequestContext<RoleServer>,
    proposal: &Proposal,
    question: String,
) -> CallConsent {
    if !can_ask(request) {
        return CallConsent::Withheld(CANNOT_ASK);
    }
    let asked = request.peer.create_elicitation_with_timeout(form(proposal, &question), Some(ANSWER_WAIT));
    match request.ct.run_until_cancelled(asked).await {
        Some(Ok(answer)) => consent(&answer, question),
        Some(Err(_)) | None => CallConsent::Withheld(UNANSWERED),
    }
}

fn can_ask(request: &RequestContext<RoleServer>) -> bool {
    let elicitation = request.client_capabilities().and_then(|capabilities| capabilities.elicitation);
    elicitation.is_some_and(|elicitation| elicitation.supports_form())
}

/// A form with no fields: accepting it is the answer.
fn form(proposal: &Proposal, question: &str) -> ElicitRequestParams {
    let call = format!("{} {}", proposal.route.tool, json!(proposal.args));
    ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: format!("{question}\n\nAllow this call? {}", printable(&call)),
        requested_schema: ElicitationSchema::new(BTreeMap::new()),
    }
}

fn consent(answer: &ElicitResult, question: String) -> CallConsent {
    if answer.action == ElicitationAction::Accept {
        CallConsent::Given(question)
    } else {
        CallConsent::Withheld(DECLINED)
    }
}

fn fingerprint(proposal: &Proposal) -> u128 {
    digest(&(&proposal.caller.session, proposal.route.full_name(), &proposal.args))
}
