//! A gateway must tell its HTTP clients apart, so it gives a protocol session to each client that can take one.

use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::Incoming;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Method, Request, StatusCode};
use rmcp::model::ErrorCode;
use rmcp::transport::streamable_http_server::StreamableHttpService;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{MAX_REQUEST_BYTES, PATIENCE, Response, Stateless, plain, too_slow, transport};
use crate::serve::gateway::{Gateway, MCP_SESSION_HEADER, SESSION_HEADER, connection_session};
use crate::serve::mcp::Handler;

/// A client whose protocol session has ended starts again with no history, so it must outlast a working day's pauses.
const IDLE_LIMIT: Duration = Duration::from_secs(12 * 60 * 60);
const MAX_SESSIONS: usize = 10_000;

pub struct WithSessions {
    gateway: Gateway,
    stateless: Stateless,
    stateful: StreamableHttpService<Handler, LocalSessionManager>,
    manager: Arc<LocalSessionManager>,
}

/// As much of a message as decides where it goes.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Envelope {
    id: Value,
    method: String,
}

impl WithSessions {
    pub fn new(handler: Handler, gateway: Gateway, stateless: Stateless) -> Self {
        let mut manager = LocalSessionManager::default();
        manager.session_config.keep_alive = Some(IDLE_LIMIT);
        let manager = Arc::new(manager);
        let config = transport().with_legacy_session_mode(true);
        let stateful = StreamableHttpService::new(move || Ok(handler), Arc::clone(&manager), config);
        Self { gateway, stateless, stateful, manager }
    }

    /// Only the request's arrival is timed here. A call has the upstream's time limit.
    pub async fn handle(&self, request: Request<Incoming>) -> Response {
        let (head, body) = request.into_parts();
        let body = match tokio::time::timeout(PATIENCE, Limited::new(body, MAX_REQUEST_BYTES).collect()).await {
            Ok(Ok(body)) => body.to_bytes(),
            Ok(Err(cause)) if cause.is::<LengthLimitError>() => {
                return plain(StatusCode::PAYLOAD_TOO_LARGE, "The request is larger than 4 MiB.\n");
            }
            Ok(Err(_)) => return plain(StatusCode::BAD_REQUEST, "The request was cut short.\n"),
            Err(_) => return too_slow(),
        };
        let request = Request::from_parts(head, Full::new(body.clone()));
        if let Some(id) = request.headers().get(MCP_SESSION_HEADER) {
            if request.method() == Method::DELETE {
                self.gateway.end_session(connection_session(id.to_str().unwrap_or_default())).await;
            }
            return self.stateful.handle(request).await;
        }
        // What cannot be read goes on to rmcp, which says what is wrong with it.
        let envelope: Envelope = serde_json::from_slice(&body).unwrap_or_default();
        match envelope.method.as_str() {
            "initialize" if self.manager.sessions.read().await.len() >= MAX_SESSIONS => {
                plain(StatusCode::SERVICE_UNAVAILABLE, "There are 10,000 open sessions. Clients must end theirs.\n")
            }
            "initialize" => self.stateful.handle(request).await,
            "server/discover" if !request.headers().contains_key(SESSION_HEADER) => ask_for_handshake(&envelope.id),
            _ => self.stateless.handle(request).await,
        }
    }
}

/// MCP 2026-07-28 has no sessions. Answered as an older server would, a client falls back to `initialize` and gets one.
fn ask_for_handshake(id: &Value) -> Response {
    let message = format!("this gateway needs a session: use `initialize`, or send a {SESSION_HEADER} header");
    let reply = json!({"jsonrpc": "2.0", "id": id, "error": {"code": ErrorCode::METHOD_NOT_FOUND, "message": message}});
    let mut response = plain(StatusCode::OK, &reply.to_string());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
