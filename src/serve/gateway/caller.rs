//! Who is calling. It is read from the connection and its headers, and never from anything that a model writes.

use hyper::http::request::Parts;
use rmcp::RoleServer;
use rmcp::model::JsonObject;
use rmcp::service::RequestContext;
use rmcp::transport::common::server_side_http::session_id;

use crate::load::check_session_id;
use crate::report::{Error, Result};

pub const SESSION_HEADER: &str = "Skillbook-Session";
pub const MCP_SESSION_HEADER: &str = "Mcp-Session-Id";
const CONTEXT_HEADER: &str = "Skillbook-Context";

pub struct CallerIdentity {
    pub session: String,
    pub context: JsonObject,
}

/// A UUID that cannot be guessed.
pub fn random_id() -> String {
    session_id().to_string()
}

pub fn new_session() -> String {
    connection_session(&random_id())
}

/// The session of a connection that has this id.
pub fn connection_session(id: &str) -> String {
    format!("mcp-{id}")
}

/// None for an HTTP request with no session header. Its TCP connection tells nothing, since a proxy shares those.
pub fn session_of(request: &RequestContext<RoleServer>, on_stdio: &str) -> Result<Option<String>> {
    if request.extensions.get::<Parts>().is_none() {
        return Ok(Some(on_stdio.into()));
    }
    let session = match header(request, SESSION_HEADER)? {
        Some(named) => Some(named.to_string()),
        None => header(request, MCP_SESSION_HEADER)?.map(connection_session),
    };
    if let Some(session) = &session {
        check_session_id(session)?;
    }
    Ok(session)
}

pub fn context_of(request: &RequestContext<RoleServer>) -> Result<JsonObject> {
    let Some(text) = header(request, CONTEXT_HEADER)? else { return Ok(JsonObject::new()) };
    serde_json::from_str(text).map_err(|cause| {
        Error::new(format!("the {CONTEXT_HEADER} header is not a JSON object: {cause}"))
            .hint(r#"the client must send it like {"customer_id": "C1"}"#)
    })
}

fn header<'r>(request: &'r RequestContext<RoleServer>, name: &str) -> Result<Option<&'r str>> {
    let Some(http) = request.extensions.get::<Parts>() else { return Ok(None) };
    let mut values = http.headers.get_all(name).iter();
    let Some(value) = values.next() else { return Ok(None) };
    if values.next().is_some() {
        return Err(Error::new(format!("the {name} header is given twice")).hint("the client must send it once"));
    }
    match std::str::from_utf8(value.as_bytes()) {
        Ok(text) => Ok(Some(text)),
        Err(_) => Err(Error::new(format!("the {name} header is not UTF-8"))),
    }
}
