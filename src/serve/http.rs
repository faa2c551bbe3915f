//! Streamable HTTP at /mcp, and /metrics. Without a gateway the transport keeps no session, so any server of a fleet can
//! take a request.

mod sessions;

use std::convert::Infallible;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HOST, HeaderMap, HeaderValue, ORIGIN, WWW_AUTHENTICATE};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, StatusCode, Uri};
use hyper_util::rt::{TokioIo, TokioTimer};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;

use super::live::LiveLibrary;
use super::mcp::Handler;
use crate::library::hash;
use crate::report::phrase::{count, quote};
use crate::report::{Error, Result};
use sessions::WithSessions;

const MAX_REQUEST_BYTES: usize = 4 << 20;

/// Well under the 1,024 open files that a process usually may have. More wait to be accepted.
const MAX_CONNECTIONS: usize = 512;

/// How long a request's head may take to arrive, and then how long the rest may. It also ends idle connections.
const PATIENCE: Duration = Duration::from_secs(60);

type Response = hyper::Response<BoxBody<Bytes, Infallible>>;
type Stateless = StreamableHttpService<Handler, NeverSessionManager>;

enum Mcp {
    Stateless(Stateless),
    Gateway(Box<WithSessions>),
}

pub struct Endpoint {
    address: SocketAddr,
    /// Hashes are compared, so that the time taken tells nothing of the token.
    token_hash: Option<String>,
}

impl Endpoint {
    pub fn new(typed: &str, token: Option<&str>) -> Result<Self> {
        let address = match typed.trim_start_matches(':').parse::<u16>() {
            Ok(port) => Some((Ipv4Addr::LOCALHOST, port).into()),
            Err(_) => typed.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6)),
        };
        let address: SocketAddr = address.ok_or_else(|| {
            Error::new(format!("{} is not an address", quote(typed)))
                .hint("write it like 127.0.0.1:8750, or just the port")
        })?;
        let token = token.map(str::trim).filter(|token| !token.is_empty());
        if token.is_none() && !address.ip().is_loopback() {
            return Err(Error::new(format!("other machines can reach {address}, so it needs a bearer token"))
                .hint("set SKILLBOOK_TOKEN to a long random text, or serve on 127.0.0.1"));
        }
        Ok(Self { address, token_hash: token.map(|token| hash::of_bytes(token.as_bytes())) })
    }

    pub(super) async fn serve(self, handler: Handler) -> Result<()> {
        let Handler { live, shutdown, .. } = handler;
        let failed =
            |cause| Error::new(format!("cannot listen on {}: {cause}", self.address)).hint("try another address");
        let listener = TcpListener::bind(self.address).await.map_err(failed)?;
        let skills = live.latest().loader.names().count();
        let address = listener.local_addr().map_err(failed)?;
        (live.options.inform)(&format!("Serving {} at http://{address}/mcp", count(skills, "skill")));

        let stateless = Stateless::new(move || Ok(handler), Arc::default(), transport());
        let mcp = match handler.gateway {
            Some(gateway) => Mcp::Gateway(Box::new(WithSessions::new(handler, gateway, stateless))),
            None => Mcp::Stateless(stateless),
        };
        tokio::select! {
            () = shutdown.begun() => {}
            () = self.accept(listener, mcp, handler) => {}
        }
        shutdown.nothing_in_hand().await;
        Ok(())
    }

    async fn accept(self, listener: TcpListener, mcp: Mcp, handler: Handler) {
        let shared = Arc::new((self, mcp));
        let vacancies = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        while let Ok(vacancy) = Arc::clone(&vacancies).acquire_owned().await {
            let stream = match listener.accept().await {
                Ok((stream, _)) => stream,
                Err(cause) => {
                    handler.live.report(&[format!("cannot accept a connection: {cause}")]);
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                }
            };
            stream.set_nodelay(true).ok();
            let shared = Arc::clone(&shared);
            let in_hand = handler.shutdown.hold();
            tokio::spawn(async move {
                let (endpoint, mcp) = &*shared;
                endpoint.converse(stream, mcp, handler).await;
                drop((vacancy, in_hand));
            });
        }
    }

    async fn converse(&self, stream: TcpStream, mcp: &Mcp, handler: Handler) {
        let awaits_answer = AtomicBool::new(false);
        let answer = |request: Request<Incoming>| {
            // A GET is answered at once, or else opens a stream of notifications that has no end.
            awaits_answer.store(request.method() != Method::GET, Ordering::Relaxed);
            async move { Ok::<_, Infallible>(self.answer(request, mcp, handler.live).await) }
        };
        let mut server = http1::Builder::new();
        server.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
        let mut connection = pin!(server.serve_connection(TokioIo::new(stream), service_fn(answer)));
        // A client that hangs up is no fault of the server's.
        tokio::select! {
            biased;
            _ = &mut connection => return,
            () = handler.shutdown.begun() => {}
        }
        if awaits_answer.load(Ordering::Relaxed) {
            connection.as_mut().graceful_shutdown();
            connection.await.ok();
        }
    }

    async fn answer(&self, request: Request<Incoming>, mcp: &Mcp, live: &LiveLibrary) -> Response {
        let response = match self.refusal(request.headers()) {
            Some(refusal) => refusal,
            None => route(request, mcp, live).await,
        };
        if matches!(response.status(), StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN | StatusCode::PAYLOAD_TOO_LARGE)
        {
            live.metrics.count_failure("http");
        }
        response
    }

    /// The response to a request that may not be served.
    fn refusal(&self, headers: &HeaderMap) -> Option<Response> {
        if !headers.get_all(ORIGIN).iter().all(is_local_origin) {
            return Some(plain(StatusCode::FORBIDDEN, "Requests from web pages on other hosts are refused.\n"));
        }
        // Checking `Host` stops a web page that has pointed its own name here. A token does too, under any name.
        if self.token_hash.is_none() && !has_local_host(headers) {
            let message = "To be reached under another name, the server needs SKILLBOOK_TOKEN.\n";
            return Some(plain(StatusCode::FORBIDDEN, message));
        }
        if !self.admits(headers.get(AUTHORIZATION)) {
            let mut refusal = plain(StatusCode::UNAUTHORIZED, "Send `Authorization: Bearer TOKEN`.\n");
            refusal.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
            return Some(refusal);
        }
        None
    }

    fn admits(&self, authorization: Option<&HeaderValue>) -> bool {
        let Some(expected) = &self.token_hash else { return true };
        authorization.and_then(bearer_token).is_some_and(|token| hash::of_bytes(token.as_bytes()) == *expected)
    }
}

async fn route(request: Request<Incoming>, mcp: &Mcp, live: &LiveLibrary) -> Response {
    match request.uri().path().trim_end_matches('/') {
        "/mcp" => match mcp {
            Mcp::Stateless(service) => {
                tokio::time::timeout(PATIENCE, service.handle(request)).await.unwrap_or_else(|_| too_slow())
            }
            Mcp::Gateway(service) => service.handle(request).await,
        },
        "/metrics" => plain(StatusCode::OK, &live.metrics.exposition(&live.latest().loader, live.problems().len())),
        _ => plain(StatusCode::NOT_FOUND, "MCP is at /mcp, and metrics at /metrics.\n"),
    }
}

fn bearer_token(authorization: &HeaderValue) -> Option<&str> {
    let (scheme, token) = std::str::from_utf8(authorization.as_bytes()).ok()?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") { Some(token.trim()) } else { None }
}

fn is_local_origin(origin: &HeaderValue) -> bool {
    local_uri(origin).is_some_and(|uri| uri.scheme().is_some())
}

fn has_local_host(headers: &HeaderMap) -> bool {
    headers.contains_key(HOST) && headers.get_all(HOST).iter().all(|host| local_uri(host).is_some())
}

/// `Endpoint::refusal` checks `Host` itself, for every path.
fn transport() -> StreamableHttpServerConfig {
    let config = StreamableHttpServerConfig::default().with_legacy_session_mode(false).with_json_response(true);
    config.with_max_request_body_bytes(MAX_REQUEST_BYTES).disable_allowed_hosts()
}

/// An `Origin` or a `Host`, if it names this machine.
fn local_uri(header: &HeaderValue) -> Option<Uri> {
    let uri = Uri::try_from(header.as_bytes()).ok()?;
    let is_loopback = uri.host()?.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback());
    (is_loopback || uri.host()?.eq_ignore_ascii_case("localhost")).then_some(uri)
}

fn too_slow() -> Response {
    plain(StatusCode::REQUEST_TIMEOUT, "The request took too long.\n")
}

fn plain(status: StatusCode, text: &str) -> Response {
    let mut response = Response::new(Full::from(text.to_owned()).boxed());
    *response.status_mut() = status;
    // Prometheus needs the version, and other clients ignore it.
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; version=0.0.4; charset=utf-8"));
    response
}
