//! Starts or reaches one server, and shakes hands with it.

use std::ffi::OsStr;
use std::sync::Arc;

use reqwest::redirect::{Action, Attempt, Policy};
use reqwest::{StatusCode, Url};
use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext, RunningService,
};
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{ClientHandler, RoleClient};

use super::file::Address;
use super::listed_tools::ListedTools;
use crate::http;
use crate::report::phrase::quote;

/// Lists the upstream files of the processes above this one, so that a file which starts its own gateway is noticed.
pub const CHAIN_VARIABLE: &str = "SKILLBOOK_UPSTREAM_CHAIN";

const MAX_REDIRECTS: usize = 5;

pub type Connection = RunningService<RoleClient, Listener>;

/// Keeps the server's list of tools current. It declares no capability, so the server can ask it for nothing.
pub struct Listener(Arc<ListedTools>);

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(ClientCapabilities::default(), Implementation::new("skillbook", env!("CARGO_PKG_VERSION")))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_tool_list_changed(&self, context: NotificationContext<RoleClient>) {
        // If this fails the old list stays, and the next call meets the fault and reports it.
        if let Ok(tools) = context.peer.list_all_tools().await {
            self.0.replace(tools);
        }
    }
}

/// Connects and lists the server's tools, or says why it can't.
pub async fn open(address: &Address, chain: &OsStr, listed_tools: &Arc<ListedTools>) -> Result<Connection, String> {
    // `initialize` comes first: most servers know it, and some exit on anything else. A server that refuses it speaks
    // a later protocol.
    let mut shaken = shake_hands(address, chain, listed_tools, ClientLifecycleMode::Initialize).await?;
    if matches!(shaken, Err(ClientInitializeError::JsonRpcError(_))) {
        let discover = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
        shaken = shake_hands(address, chain, listed_tools, discover).await?.or(shaken);
    }
    let connection = shaken.map_err(|cause| handshake_failure(cause, address))?;
    let tools = connection.list_all_tools().await.map_err(|cause| format!("it did not list its tools: {cause}"))?;
    listed_tools.replace(tools);
    Ok(connection)
}

fn handshake_failure(cause: ClientInitializeError, address: &Address) -> String {
    use ClientInitializeError::{ConnectionClosed, TransportError};

    match (cause, address) {
        (ConnectionClosed(_) | TransportError { .. }, Address::Stdio { command, .. }) => {
            format!("{} ended before it answered", quote(command))
        }
        (TransportError { error, .. }, _) => transport_cause(&error),
        (other, _) => other.to_string(),
    }
}

/// The outer error means that the handshake could not begin. The inner one is the handshake's own.
async fn shake_hands(
    address: &Address,
    chain: &OsStr,
    listed_tools: &Arc<ListedTools>,
    lifecycle: ClientLifecycleMode,
) -> Result<Result<Connection, ClientInitializeError>, String> {
    let listener = Listener(Arc::clone(listed_tools));
    match address {
        Address::Stdio { command, args, env, folder } => {
            let mut process = tokio::process::Command::new(command);
            // The token admits its holder to the gateway, which is no business of a tool server.
            process.args(args).env_remove("SKILLBOOK_TOKEN").envs(env.iter().cloned()).env(CHAIN_VARIABLE, chain);
            process.kill_on_drop(true);
            if let Some(folder) = folder {
                if !folder.is_dir() {
                    return Err(format!("its `cwd`, {}, is not a folder", folder.display()));
                }
                process.current_dir(folder);
            }
            let child =
                TokioChildProcess::new(process).map_err(|cause| format!("cannot start {}: {cause}", quote(command)))?;
            Ok(listener.serve_with_lifecycle(child, lifecycle).await)
        }
        Address::Http { url, headers } => {
            let client = http_client(url).map_err(|cause| root_cause(&cause))?;
            let config = StreamableHttpClientTransportConfig::with_uri(url.as_str()).custom_headers(headers.clone());
            let transport = StreamableHttpClientTransport::with_client(client, config);
            Ok(listener.serve_with_lifecycle(transport, lifecycle).await)
        }
    }
}

fn http_client(url: &Url) -> reqwest::Result<reqwest::Client> {
    // A connection that waited in a pool may be dead, and a call lost on it would have an unknown fate.
    http::client_for(url).pool_max_idle_per_host(0).redirect(Policy::custom(follow_on_same_origin)).build()
}

/// The headers hold credentials, which must not go to another host.
fn follow_on_same_origin(attempt: Attempt) -> Action {
    let keeps_body = matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
    let is_same_origin = attempt.previous().iter().all(|earlier| earlier.origin() == attempt.url().origin());
    if keeps_body && is_same_origin && attempt.previous().len() <= MAX_REDIRECTS {
        attempt.follow()
    } else {
        attempt.stop()
    }
}

/// Whether the request is certain not to have reached the server.
pub fn is_unsent(error: &DynamicTransportError) -> bool {
    match error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        Some(StreamableHttpError::Client(cause)) => cause.is_connect(),
        Some(_) => false,
        // A server on stdio acts only on a whole line, and the write of this one failed.
        None => error.error.is::<std::io::Error>(),
    }
}

/// Leaves out the address, which may hold a key.
pub fn transport_cause(error: &DynamicTransportError) -> String {
    match error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        Some(StreamableHttpError::Client(cause)) => root_cause(cause),
        _ => error.error.to_string(),
    }
}

fn root_cause(error: &reqwest::Error) -> String {
    let Some(mut cause) = std::error::Error::source(error) else {
        return match error.status() {
            Some(status) => format!("HTTP {status}"),
            None => "the request failed".to_string(),
        };
    };
    while let Some(deeper) = cause.source() {
        cause = deeper;
    }
    cause.to_string()
}
