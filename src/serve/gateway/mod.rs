//! Stands between an agent and its tool servers: each call is judged, reserved, forwarded and settled.

mod admission;
mod caller;
mod confirm;
mod recorder;

use std::sync::Arc;
use std::time::{Duration, Instant};

use rmcp::RoleServer;
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, JsonObject, Tool};
use rmcp::service::RequestContext;
use tokio::task::spawn_blocking;

pub use caller::{MCP_SESSION_HEADER, SESSION_HEADER, connection_session};

use super::live::LiveLibrary;
use super::shutdown::Shutdown;
use crate::live::rules::{Selection, SessionRules};
use crate::live::session::StoredSessions;
use crate::live::upstream::{CallDelivery, UpstreamTool, Upstreams};
use crate::load::Loaded;
use crate::policy::Answer;
use crate::report::{Error, Result};
use crate::trace::Trace;
use admission::CallAdmission;
use caller::CallerIdentity;
use confirm::Questions;
use recorder::TraceRecorder;

/// How long a listing waits for a server that had gone down.
const RECONNECT_WAIT: Duration = Duration::from_secs(1);
const IDLE_CHECK_INTERVAL: Duration = Duration::from_secs(10);

pub struct GatewaySettings {
    pub upstreams: Upstreams,
    /// Make the calls that would be refused, and say so.
    pub only_warns: bool,
    /// For the client on stdio.
    pub session: Option<String>,
    pub context: JsonObject,
}

/// What the gateway keeps while it runs.
struct GatewayState {
    upstreams: Upstreams,
    only_warns: bool,
    stdio_session: String,
    context: JsonObject,
    rules: SessionRules,
    sessions: StoredSessions,
    questions: Questions,
    recorder: TraceRecorder,
}

#[derive(Clone, Copy)]
pub struct Gateway {
    live: &'static LiveLibrary,
    shutdown: &'static Shutdown,
    shared: &'static GatewayState,
}

/// A call that an agent wants to make.
struct Proposal {
    caller: CallerIdentity,
    route: UpstreamTool,
    args: JsonObject,
}

impl Gateway {
    /// Starts no server yet.
    pub(super) fn new(live: &'static LiveLibrary, shutdown: &'static Shutdown, settings: GatewaySettings) -> Self {
        let layout = &live.options.source.layout;
        let selection = Selection { profile: live.options.profile.clone(), ..Selection::default() };
        let shared = GatewayState {
            upstreams: settings.upstreams,
            only_warns: settings.only_warns,
            stdio_session: settings.session.unwrap_or_else(caller::new_session),
            context: settings.context,
            rules: SessionRules::new(layout, selection),
            sessions: StoredSessions::new(layout),
            questions: Questions::default(),
            recorder: TraceRecorder::new(layout),
        };
        Self { live, shutdown, shared: Box::leak(Box::new(shared)) }
    }

    pub fn upstreams(self) -> &'static Upstreams {
        &self.shared.upstreams
    }

    /// Starts the servers, and then writes the traces of idle sessions for as long as it is awaited.
    pub async fn tend(self) {
        if self.live.options.source.layout.is_plain() {
            (self.live.options.inform)("A plain folder keeps no traces, so calls are checked and not logged.");
        }
        self.upstreams().start().await;
        self.live.report(&self.upstreams().troubles());
        loop {
            tokio::time::sleep(IDLE_CHECK_INTERVAL).await;
            self.write_traces(TraceRecorder::write_idle).await;
        }
    }

    /// The traces come first, since a host that is tired of waiting kills the process.
    pub async fn close(self) {
        self.write_traces(TraceRecorder::write_all).await;
        self.upstreams().close().await;
    }

    /// Saves what it can of the sessions that are still waiting for a call.
    pub async fn write_settled_traces(self) {
        self.write_traces(TraceRecorder::write_settled).await;
    }

    pub async fn end_session(self, session: String) {
        self.write_traces(move |recorder| recorder.write_session(&session)).await;
    }

    /// The upstreams' tools. One whose name is `taken` is listed under its full name.
    pub async fn tools(self, taken: &[&str]) -> Vec<Tool> {
        let upstreams = self.upstreams();
        upstreams.start().await;
        upstreams.wake();
        tokio::time::timeout(RECONNECT_WAIT, upstreams.settled()).await.ok();
        self.live.report(&upstreams.troubles());
        upstreams.tools(taken)
    }

    /// The session that a request belongs to, if its connection or its headers tell.
    pub fn session_of(self, request: &RequestContext<RoleServer>) -> Result<Option<String>> {
        caller::session_of(request, &self.shared.stdio_session)
    }

    /// These skills now bind the session. They stay in use after `finish_task`, or a model could shed them at will.
    pub fn note_given(self, session: &str, input: Option<&str>, given: &[Loaded]) -> Result<()> {
        let mut locked = self.shared.sessions.lock(session)?;
        for loaded in given {
            locked.use_skill(&loaded.skill.name)?;
        }
        self.shared.recorder.note_task(&locked, input, given);
        Ok(())
    }

    pub fn finish(self, session: &str, reported: Trace) -> Result<()> {
        self.shared.recorder.finish(session, reported)
    }

    pub fn has_calls_to_write(self, session: &str) -> bool {
        self.shared.recorder.has_calls(session)
    }

    pub async fn call(self, params: CallToolRequestParams, request: RequestContext<RoleServer>) -> CallToolResponse {
        let began = Instant::now();
        // A task of its own, so that a call is settled even if its client hangs up.
        let done = tokio::spawn(self.carry_out(params, request)).await;
        let response = match done {
            Ok(Ok(response)) => response,
            Ok(Err(error)) => tool_error(format!("The call was not made: {}", error.with_hint())).into(),
            Err(cause) => tool_error(format!("The gateway failed, and the call may have been made: {cause}")).into(),
        };
        let failed = matches!(&response, CallToolResponse::Complete(result) if result.is_error == Some(true));
        self.live.metrics.count_request("upstream", began.elapsed(), failed);
        response
    }

    async fn carry_out(
        self,
        mut params: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse> {
        let _in_hand = self.shutdown.hold();
        let route = self.upstreams().route(&params.name).await.map_err(Error::new)?;
        let caller = self.caller(&request)?;
        let proposal = Arc::new(Proposal { caller, route, args: params.arguments.take().unwrap_or_default() });
        let mut consent = self.shared.questions.answer_in(&params, &proposal);
        loop {
            if request.ct.is_cancelled() {
                return Err(Error::new("the client cancelled it"));
            }
            // After a wait for the user it is judged again: another call may have spent its lookup meanwhile.
            let judged = Arc::clone(&proposal);
            let admission = spawn_blocking(move || self.admit(&judged, &consent)).await;
            let question = match admission.map_err(|cause| Error::new(cause.to_string()))? {
                Ok(CallAdmission::Reserved(number)) => return Ok(self.forward(proposal, number).await.into()),
                Ok(CallAdmission::Refused(message)) => return Ok(tool_error(message).into()),
                Ok(CallAdmission::Ask(question)) => question,
                Err(error) => return self.unjudged(&proposal, error).await,
            };
            if confirm::asks_by_result(&request) {
                return Ok(self.shared.questions.ask_by_result(&proposal, question).into());
            }
            consent = tokio::select! {
                biased;
                () = self.shutdown.begun() => confirm::CallConsent::Withheld(confirm::STOPPING),
                consent = confirm::ask_by_request(&request, &proposal, question) => consent,
            };
        }
    }

    fn caller(self, request: &RequestContext<RoleServer>) -> Result<CallerIdentity> {
        let session = match self.session_of(request)? {
            Some(session) => session,
            None if self.shared.only_warns => {
                self.live
                    .report(&[format!("a client sends no {SESSION_HEADER}, so each of its calls is judged alone")]);
                caller::new_session()
            }
            None => {
                let hint = format!("the client must send a {SESSION_HEADER} header, with an id for the conversation");
                return Err(Error::new("this request belongs to no session").hint(hint));
            }
        };
        let mut context = caller::context_of(request)?;
        context.extend(self.shared.context.clone());
        Ok(CallerIdentity { session, context })
    }

    /// Handles a call that can't be judged, because the library or the session cannot be read.
    async fn unjudged(self, proposal: &Proposal, error: Error) -> Result<CallToolResponse> {
        self.live.report(&[format!("a call cannot be judged: {error}")]);
        if !self.shared.only_warns {
            return Err(error);
        }
        Ok(self.result_of(proposal.route.call(proposal.args.clone()).await).into())
    }

    async fn forward(self, proposal: Arc<Proposal>, number: usize) -> CallToolResult {
        let delivery = proposal.route.call(proposal.args.clone()).await;
        let answer = delivery.answer();
        // Settle before answering, so that the client's next call is judged with this result.
        spawn_blocking(move || self.settle(&proposal.caller.session, number, answer)).await.ok();
        self.result_of(delivery)
    }

    fn settle(self, session: &str, number: usize, answer: Answer) {
        self.shared.recorder.settle(session, number, &answer);
        let settled = self.shared.sessions.lock(session).and_then(|mut locked| locked.settle(number, answer));
        if let Err(error) = settled {
            self.live.report(&[format!("a call's result is not kept, so it licenses nothing: {error}")]);
        }
        self.write_if_full(session);
    }

    fn result_of(self, delivery: CallDelivery) -> CallToolResult {
        let (message, cause) = match delivery {
            CallDelivery::Answered(result) => return result,
            CallDelivery::NeverSent(cause) => {
                (format!("The call was not made: {cause}. It can be tried again."), cause)
            }
            CallDelivery::FateUnknown(cause) => {
                (format!("The call was sent, but {cause}. It may have taken effect: check before repeating it."), cause)
            }
        };
        self.live.report(&[cause]);
        tool_error(message)
    }

    fn write_if_full(self, session: &str) {
        if self.shared.recorder.is_full(session) {
            self.warn_if_lost(self.shared.recorder.write_session(session));
        }
    }

    async fn write_traces(self, write: impl FnOnce(&TraceRecorder) -> Result<()> + Send + 'static) {
        spawn_blocking(move || self.warn_if_lost(write(&self.shared.recorder))).await.ok();
    }

    fn warn_if_lost(self, written: Result<()>) {
        if let Err(error) = written {
            self.live.report(&[format!("a trace may be lost: {error}")]);
        }
    }
}

/// A result and not a protocol error, so that the model reads it and can recover.
fn tool_error(message: String) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(message)])
}
