//! One upstream server: its connection, which is made again when it is lost, and the tools that it offers.

use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ErrorCode, JsonObject, Tool};
use rmcp::{Peer, RoleClient, ServiceError};
use tokio::sync::{Mutex, watch};
use tokio::time::timeout;

use super::Delivery;
use super::connect::{self, Connection};
use super::file::{Address, Listed};
use crate::report::phrase::quote;

/// For a server to start and list its tools. A launcher may have to download it first.
const CONNECT_LIMIT: Duration = Duration::from_secs(120);

/// The tools that a server last listed. They stay while it is down, so that names do not shift.
pub struct ListedTools {
    tools: watch::Sender<Arc<Vec<Tool>>>,
    /// Shared by all the servers.
    changes: watch::Sender<()>,
}

impl ListedTools {
    pub fn replace(&self, tools: Vec<Tool>) {
        if **self.tools.borrow() != tools {
            self.tools.send_replace(Arc::new(tools));
            self.changes.send_replace(());
        }
    }
}

#[derive(Clone)]
enum State {
    Idle,
    Connecting,
    Up(Peer<RoleClient>),
    Down(String),
    Closed,
}

pub struct Server {
    pub name: String,
    address: Address,
    chain: OsString,
    offer: Arc<ListedTools>,
    state: watch::Sender<State>,
    /// Held while a connection is being made.
    connection: Mutex<Option<Connection>>,
}

impl Server {
    pub fn new(listed: Listed, chain: OsString, changes: watch::Sender<()>) -> Self {
        let offer = Arc::new(ListedTools { tools: watch::Sender::default(), changes });
        let (state, connection) = (watch::Sender::new(State::Idle), Mutex::default());
        Self { name: listed.name, address: listed.address, chain, offer, state, connection }
    }

    pub fn tools(&self) -> Arc<Vec<Tool>> {
        Arc::clone(&self.offer.tools.borrow())
    }

    /// Why the server cannot be called now, if it can't.
    pub fn trouble(&self) -> Option<String> {
        self.peer().err()
    }

    fn peer(&self) -> Result<Peer<RoleClient>, String> {
        let cause = match &*self.state.borrow() {
            State::Up(peer) if !peer.is_transport_closed() => return Ok(peer.clone()),
            State::Up(_) => "it closed the connection".to_string(),
            State::Idle | State::Connecting => "it has not finished starting".to_string(),
            State::Down(cause) => cause.clone(),
            State::Closed => "skillbook is shutting down".to_string(),
        };
        Err(format!("the server {} is not available: {cause}", quote(&self.name)))
    }

    /// Begins to connect, unless it is connected or already doing so. The attempt goes on if its caller stops waiting.
    pub fn wake(self: &Arc<Self>) {
        let is_due = self.state.send_if_modified(|state| {
            let is_due = match state {
                State::Idle | State::Down(_) => true,
                State::Up(peer) => peer.is_transport_closed(),
                State::Connecting | State::Closed => false,
            };
            if is_due {
                *state = State::Connecting;
            }
            is_due
        });
        if is_due {
            tokio::spawn(Arc::clone(self).connect());
        }
    }

    /// Waits until the current attempt to connect has ended, either way.
    pub async fn settled(&self) {
        self.until(|state| !matches!(state, State::Connecting)).await;
    }

    async fn until(&self, is_reached: fn(&State) -> bool) {
        // Waiting fails only when the sender is gone, and `self` holds it.
        self.state.subscribe().wait_for(is_reached).await.ok();
    }

    async fn connect(self: Arc<Self>) {
        let mut connection = self.connection.lock().await;
        *connection = None;
        let opened = tokio::select! {
            biased;
            () = self.until(|state| matches!(state, State::Closed)) => return,
            opened = timeout(CONNECT_LIMIT, connect::open(&self.address, &self.chain, &self.offer)) => opened,
        };
        let reached = match opened {
            Ok(Ok(opened)) => State::Up(connection.insert(opened).peer().clone()),
            Ok(Err(cause)) => State::Down(cause),
            Err(_) => State::Down(format!("it did not answer within {} seconds of starting", CONNECT_LIMIT.as_secs())),
        };
        self.state.send_modify(|state| {
            if !matches!(state, State::Closed) {
                *state = reached;
            }
        });
    }

    /// Connects if need be, which sends no call.
    pub async fn reach(self: &Arc<Self>, limit: Duration) -> Result<Peer<RoleClient>, String> {
        self.wake();
        timeout(limit, self.settled()).await.ok();
        self.peer()
    }

    /// Sends the call once at most.
    pub async fn call(self: &Arc<Self>, tool: &str, args: JsonObject, limit: Duration) -> Delivery {
        let peer = match self.reach(limit).await {
            Ok(peer) => peer,
            Err(trouble) => return Delivery::NeverSent(trouble),
        };
        let request = CallToolRequestParams::new(tool.to_string()).with_arguments(args);
        let server = quote(&self.name);
        let cause = match timeout(limit, peer.call_tool_once(request)).await {
            Ok(Ok(CallToolResponse::Complete(result))) => return Delivery::Answered(result),
            Ok(Ok(_)) => "it asked for more input or began a task, and neither is passed on".to_string(),
            Ok(Err(ServiceError::McpError(error))) if is_rejection(error.code) => {
                return Delivery::Answered(CallToolResult::error(vec![ContentBlock::text(error.message)]));
            }
            Ok(Err(ServiceError::McpError(error))) => error.message.into_owned(),
            Ok(Err(ServiceError::TransportSend(error))) if connect::is_unsent(&error) => {
                let cause = connect::transport_cause(&error);
                return Delivery::NeverSent(format!("the server {server} is not available: {cause}"));
            }
            Ok(Err(ServiceError::TransportSend(error))) => connect::transport_cause(&error),
            Ok(Err(ServiceError::TransportClosed)) => "it closed the connection".to_string(),
            Ok(Err(other)) => other.to_string(),
            Err(_) => format!("it did not answer within {} s", limit.as_secs_f64()),
        };
        Delivery::FateUnknown(format!("the server {server} gave no result: {cause}"))
    }

    /// Closes a child's input, and ends it and its own children if they go on running.
    pub async fn close(self: Arc<Self>) {
        self.state.send_replace(State::Closed);
        let connection = self.connection.lock().await.take();
        if let Some(mut connection) = connection {
            connection.close().await.ok();
        }
    }
}

/// These say that the tool was not run. Any other error may have come halfway through it.
fn is_rejection(code: ErrorCode) -> bool {
    [ErrorCode::INVALID_PARAMS, ErrorCode::INVALID_REQUEST, ErrorCode::METHOD_NOT_FOUND].contains(&code)
}
