//! MCP on stdin and stdout. Unlike rmcp's own transport, it answers a line that it cannot read.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use rmcp::model::{ClientJsonRpcMessage, ErrorCode, GetExtensions, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::transport::io::{StdioReader, StdioWriter, stdio_pipes};
use rmcp::{RoleServer, ServiceExt};
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserializer, Serialize};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::{Mutex, mpsc};

use super::mcp::Handler;
use super::shutdown::Shutdown;
use crate::report::phrase::count;
use crate::report::{Error, Result};

const MAX_LINE_BYTES: usize = 16 << 20;

pub async fn serve(handler: Handler) -> Result<()> {
    let Handler { live, shutdown, .. } = handler;
    (live.options.inform)(&format!("Serving {} on stdio.", count(live.latest().loader.names().count(), "skill")));
    let (stdin, stdout) = stdio_pipes();
    let output = Output { stdout: Arc::new(Mutex::new(stdout)), shutdown };
    let (sender, messages) = mpsc::channel(1);
    let reading = read_messages(stdin, sender, output.clone());
    tokio::spawn(async move {
        tokio::select! {
            () = shutdown.begun() => {}
            _ = reading => {}
        }
    });
    let ended = match handler.serve(Stdio { messages, output }).await {
        Ok(running) => running.waiting().await.map(drop).map_err(|cause| cause.to_string()),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(cause) => Err(cause.to_string()),
    };
    ended.map_err(|cause| Error::new(format!("the MCP connection failed: {cause}")))
}

struct Stdio {
    messages: mpsc::Receiver<ClientJsonRpcMessage>,
    output: Output,
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.output.clone().write(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let shutdown = self.output.shutdown;
        let mut message = self.messages.recv().await;
        match &mut message {
            // A request's extensions live for as long as its handler runs.
            Some(ClientJsonRpcMessage::Request(received)) => {
                received.request.extensions_mut().insert(shutdown.hold());
            }
            // Once it hears of the end, rmcp waits only five seconds for the answers.
            None if shutdown.has_begun() => shutdown.nothing_in_hand().await,
            _ => {}
        }
        message
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Clone)]
struct Output {
    stdout: Arc<Mutex<StdioWriter>>,
    shutdown: &'static Shutdown,
}

impl Output {
    async fn write(self, message: impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(&message)?;
        line.push(b'\n');
        let mut stdout = self.stdout.lock().await;
        match stdout.write_all(&line).await.and(stdout.flush().await) {
            Err(cause) if cause.kind() == ErrorKind::BrokenPipe => {
                self.shutdown.begin();
                Ok(())
            }
            written => written,
        }
    }
}

async fn read_messages(
    stdin: StdioReader,
    messages: mpsc::Sender<ClientJsonRpcMessage>,
    output: Output,
) -> io::Result<()> {
    let mut stdin = BufReader::new(stdin);
    loop {
        let line = read_piece(&mut stdin).await?;
        if line.is_empty() {
            return Ok(());
        }
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        let refusal = if is_cut(&line) {
            // Skip the rest of the line.
            while is_cut(&read_piece(&mut stdin).await?) {}
            Some(refusal(text, ErrorCode::INVALID_REQUEST, "Invalid request: the line is longer than 16 MiB"))
        } else if text.is_empty() {
            None
        } else if let Ok(message) = serde_json::from_slice(text) {
            messages.send(message).await.map_err(|_| ErrorKind::BrokenPipe)?;
            None
        } else {
            explain(text)
        };
        if let Some(refusal) = refusal {
            output.clone().write(refusal).await?;
        }
    }
}

/// A line, or as much of one as the limit allows.
async fn read_piece(stdin: &mut BufReader<StdioReader>) -> io::Result<Vec<u8>> {
    let mut piece = Vec::new();
    stdin.take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut piece).await?;
    Ok(piece)
}

fn is_cut(piece: &[u8]) -> bool {
    piece.len() == MAX_LINE_BYTES && !piece.ends_with(b"\n")
}

/// The answer to a line that is no MCP message. A notification gets none, whatever is wrong with it.
fn explain(line: &[u8]) -> Option<Value> {
    let why = match serde_json::from_slice::<Value>(line) {
        Err(cause) => return Some(refusal(line, ErrorCode::PARSE_ERROR, &format!("Parse error: {cause}"))),
        Ok(message) if message["method"].is_string() && message.get("id").is_none() => return None,
        Ok(Value::Array(_)) => "Invalid request: MCP has no batches, so send one message a line",
        Ok(_) => r#"Invalid request: send {"jsonrpc": "2.0", "id": number or text, "method": text, "params": object}"#,
    };
    Some(refusal(line, ErrorCode::INVALID_REQUEST, why))
}

/// It has the request's id if that can be made out, so that the client stops waiting.
fn refusal(line: &[u8], code: ErrorCode, message: &str) -> Value {
    let mut head = MessageHead::default();
    serde_json::Deserializer::from_slice(line).deserialize_map(&mut head).ok();
    let is_usable = !head.is_response && (head.id.is_string() || head.id.is_number());
    let id = if is_usable { head.id } else { Value::Null };
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}

/// What a message says of itself before the place where it is broken.
#[derive(Default)]
struct MessageHead {
    id: Value,
    /// A response has the id of one of our requests. If we echoed it, the client would take it for one of its own.
    is_response: bool,
}

impl<'de> Visitor<'de> for &mut MessageHead {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        // An id counts only once something follows it, since a cut may have taken its last digits.
        let mut unconfirmed = None;
        loop {
            let key = fields.next_key::<String>()?;
            if let Some(id) = unconfirmed.take() {
                self.id = id;
            }
            match key.as_deref() {
                None => return Ok(()),
                Some("id") => unconfirmed = Some(fields.next_value()?),
                Some(key) => {
                    self.is_response |= matches!(key, "result" | "error");
                    fields.next_value::<IgnoredAny>()?;
                }
            }
        }
    }
}
