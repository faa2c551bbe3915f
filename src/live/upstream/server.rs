//! One upstream server: its connection, which is made again when it is lost, and the tools that it offers.

use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ErrorCode, JsonObject, Tool};
use rmcp::{Peer, RoleClient, ServiceError};
use tokio::sync::{Mutex, watch};
use tokio::time::timeout;

use super::CallDelivery;
use super::connect::{self, Connection};
use super::file::{Address, ListedServer};
use super::listed_tools::ListedTools;
use crate::report::phrase::quote;

/// For a server to start and list its tools. A launcher may have to download it first.
const CONNECT_LIMIT: Duration = Duration::from_secs(120);

#[derive(Clone)]
enum ConnectionState {
    Idle,
    Connecting,
    Up(Peer<RoleClient>),
    Down(String),
    Closed,
}

pub struct Server {
    pub name: String,
    address: Address,
    /// The value of `CHAIN_VARIABLE` for a child process.
    chain: OsString,
    listed_tools: Arc<ListedTools>,
    state: watch::Sender<ConnectionState>,
    /// Held while a connection is being made.
    connection: Mutex<Option<Connection>>,
}

impl Server {
    pub fn new(listed: ListedServer, chain: OsString, changes: watch::Sender<()>) -> Self {
        Self {
            name: listed.name,
            address: listed.address,
            chain,
            listed_tools: Arc::new(ListedTools::new(changes)),
            state: watch::Sender::new(ConnectionState::Idle),
            connection: Mutex::default(),
        }
    }

    pub fn tools(&self) -> Arc<Vec<Tool>> {
        self.listed_tools.current()
    }

    /// Why the server cannot be called now, if it can't.
    pub fn trouble(&self) -> Option<String> {
        self.peer().err()
    }

    fn peer(&self) -> Result<Peer<RoleClient>, String> {
        let cause = match &*self.state.borrow() {
            ConnectionState::Up(peer) if !peer.is_transport_closed() => return Ok(peer.clone()),
            ConnectionState::Up(_) => "it closed the connection".to_string(),
            ConnectionState::Idle | ConnectionState::Connecting => "it has not finished starting".to_string(),
            ConnectionState::Down(cause) => cause.clone(),
            ConnectionState::Closed => "skillbook is shutting down".to_string(),
        };
        Err(format!("the server {} is not available: {cause}", quote(&self.name)))
    }

    /// Begins to connect, unless it is connected or already doing so. The attempt goes on if its caller stops waiting.
    pub fn wake(self: &Arc<Self>) {
        let is_due = self.state.send_if_modified(|state| {
            let is_due = match state {
                ConnectionState::Idle | ConnectionState::Down(_) => true,
                ConnectionState::Up(peer) => peer.is_transport_closed(),
                ConnectionState::Connecting | ConnectionState::Closed => false,
            };
            if is_due {
                *state = ConnectionState::Connecting;
            }
            is_due
        });
        if is_due {
            tokio::spawn(Arc::clone(self).connect());
        }
    }

    /// Waits until the current attempt to connect has ended, either way.
    pub async fn settled(&self) {
        self.until(|state| !matches!(state, ConnectionState::Connecting)).await;
    }

    async fn until(&self, is_reached: fn(&ConnectionState) -> bool) {
        // Waiting fails only when the sender is gone, and `self` holds it.
        self.state.subscribe().wait_for(is_reached).await.ok();
    }

    async fn connect(self: Arc<Self>) {
        let mut connection = self.connection.lock().await;
        *connection = None;
        let opened = tokio::select! {
            biased;
            () = self.until(|state| matches!(state, ConnectionState::Closed)) => return,
            opened = timeout(CONNECT_LIMIT, connect::open(&self.address, &self.chain, &self.listed_tools)) => opened,
        };
        let reached = match opened {
            Ok(Ok(opened)) => ConnectionState::Up(connection.insert(opened).peer().clone()),
            Ok(Err(cause)) => ConnectionState::Down(cause),
            Err(_) => ConnectionState::Down(format!(
                "it did not answer within {} seconds of starting",
                CONNECT_LIMIT.as_secs()
            )),
        };
        self.state.send_modify(|state| {
            if !matches!(state, ConnectionState::Closed) {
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
    pub async fn call(self: &Arc<Self>, tool: &str, args: JsonObject, limit: Duration) -> CallDelivery {
        let peer = match self.reach(limit).await {
            Ok(peer) => peer,
            Err(trouble) => return CallDelivery::NeverSent(trouble),
        };
        let request = CallToolRequestParams::new(tool.to_string()).with_arguments(args);
        let server = quote(&self.name);
        let cause = match timeout(limit, peer.call_tool_once(request)).await {
            Ok(Ok(CallToolResponse::Complete(result))) => return CallDelivery::Answered(result),
            Ok(Ok(_)) => "it asked for more input or began a task, and neither is passed on".to_string(),
            Ok(Err(ServiceError::McpError(error))) if is_rejection(error.code) => {
                return CallDelivery::Answered(CallToolResult::error(vec![ContentBlock::text(error.message)]));
            }
            Ok(Err(ServiceError::McpError(error))) => error.message.into_owned(),
            Ok(Err(ServiceError::TransportSend(error))) if connect::is_unsent(&error) => {
                let cause = connect::transport_cause(&error);
                return CallDelivery::NeverSent(format!("the server {server} is not available: {cause}"));
            }
            Ok(Err(ServiceError::TransportSend(error))) => connect::transport_cause(&error),
            Ok(Err(ServiceError::TransportClosed)) => "it closed the connection".to_string(),
            Ok(Err(other)) => other.to_string(),
            Err(_) => format!("it did not answer within {} s", limit.as_secs_f64()),
        };
        CallDelivery::FateUnknown(format!("the server {server} gave no result: {cause}"))
    }

    /// Closes a child's input, and ends it and its own children if they go on running.
    pub async fn close(self: Arc<Self>) {
        self.state.send_replace(ConnectionState::Closed);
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
