//! An MCP client for the servers that hold an agent's real tools. It needs a tokio runtime.

mod connect;
mod file;
mod listed_tools;
mod server;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rmcp::model::{CallToolResult, JsonObject, Tool};
use serde_json::json;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout, timeout_at};

use crate::policy::Answer;
use crate::report::phrase::{list, quote};
use crate::report::{Error, Result, display_path};
use server::Server;

/// How long a server that is slow to start may hold up the others.
const STARTUP_WAIT: Duration = Duration::from_secs(10);

/// What became of a call.
#[derive(Debug)]
pub enum CallDelivery {
    /// The server answered, perhaps with a tool error.
    Answered(CallToolResult),
    /// The call did not reach the server, so it is safe to make again.
    NeverSent(String),
    /// The call was sent and no result came. It may have taken effect.
    FateUnknown(String),
}

impl CallDelivery {
    /// As a session's history holds it.
    pub fn answer(&self) -> Answer {
        match self {
            Self::Answered(result) => Answer::from_result(json!(result)),
            Self::NeverSent(cause) => Answer::Error(cause.clone()),
            Self::FateUnknown(_) => Answer::Timeout,
        }
    }
}

pub struct Upstreams {
    servers: Vec<Arc<Server>>,
    /// For one call, and for the connection that it may need first.
    limit: Duration,
    changes: watch::Sender<()>,
    started: OnceLock<Instant>,
}

/// A tool on a particular server.
pub struct UpstreamTool {
    server: Arc<Server>,
    /// The server's own name for it.
    pub tool: String,
    limit: Duration,
}

impl UpstreamTool {
    /// The form that hosts use, which a policy matches too.
    pub fn full_name(&self) -> String {
        full_name(&self.server.name, &self.tool)
    }

    /// Connects if need be, and sends nothing. The error says why the server is not available.
    pub async fn reach(&self) -> Result<(), String> {
        self.server.reach(self.limit).await.map(drop)
    }

    pub async fn call(&self, args: JsonObject) -> CallDelivery {
        self.server.call(&self.tool, args, self.limit).await
    }
}

impl Upstreams {
    /// Reads the file, and starts nothing.
    pub fn read(path: &Path, limit: Duration) -> Result<Self> {
        let listed = file::read(path)?;
        let own = path.canonicalize().unwrap_or_else(|_| path.to_path_buf());
        let inherited = std::env::var_os(connect::CHAIN_VARIABLE);
        let mut chain: Vec<PathBuf> = inherited.iter().flat_map(std::env::split_paths).collect();
        if chain.contains(&own) {
            return Err(Error::new(format!("{} starts a gateway that reads it again", display_path(path)))
                .hint("keep the tool servers in a file of their own, apart from the host's entry for skillbook"));
        }
        chain.push(own);
        let chain = std::env::join_paths(chain).unwrap_or_default();
        let changes = watch::Sender::new(());
        let servers = listed.into_iter().map(|listed| Arc::new(Server::new(listed, chain.clone(), changes.clone())));
        Ok(Self { servers: servers.collect(), limit, changes, started: OnceLock::new() })
    }

    pub fn limit(&self) -> Duration {
        self.limit
    }

    /// Starts every server, the first time, and waits for them. One that is slow is left to go on starting.
    pub async fn start(&self) {
        let started = *self.started.get_or_init(|| {
            self.wake();
            Instant::now()
        });
        if started.elapsed() < STARTUP_WAIT {
            timeout_at(started + STARTUP_WAIT, self.settled()).await.ok();
        }
    }

    /// Begins to connect to every server that is not connected.
    pub fn wake(&self) {
        for server in &self.servers {
            server.wake();
        }
    }

    /// Waits until no server is in the middle of connecting.
    pub async fn settled(&self) {
        for server in &self.servers {
            server.settled().await;
        }
    }

    /// A sentence for each server that cannot be called now.
    pub fn troubles(&self) -> Vec<String> {
        self.servers.iter().filter_map(|server| server.trouble()).collect()
    }

    /// Signals each time that a server's list of tools changes.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// The tools known so far. One whose name is `taken`, or is on two servers, is given its full name.
    pub fn tools(&self, taken: &[&str]) -> Vec<Tool> {
        let offers: Vec<_> = self.servers.iter().map(|server| (&server.name, server.tools())).collect();
        let mut uses: HashMap<&str, usize> = taken.iter().map(|&name| (name, 1)).collect();
        for tool in offers.iter().flat_map(|(_, tools)| tools.iter()) {
            *uses.entry(&tool.name).or_default() += 1;
        }
        let mut listed = Vec::new();
        for (server, tools) in &offers {
            for tool in tools.iter() {
                let mut tool = tool.clone();
                if uses[tool.name.as_ref()] > 1 {
                    tool.name = full_name(server, &tool.name).into();
                }
                listed.push(tool);
            }
        }
        listed
    }

    /// Finds a tool by its own name or its full one. If no server is known to have it, those that are down are tried.
    pub async fn route(&self, name: &str) -> Result<UpstreamTool, String> {
        self.start().await;
        let mut routes = self.routes(name);
        if routes.is_empty() {
            self.wake();
            timeout(self.limit, self.search(name)).await.ok();
            routes = self.routes(name);
        }
        if routes.len() > 1 {
            let names = list(routes.iter().map(UpstreamTool::full_name));
            return Err(format!("several servers have a tool named {}; call one of {names}", quote(name)));
        }
        routes.pop().ok_or_else(|| {
            let mut causes = vec![format!("there is no tool named {}", quote(name))];
            causes.extend(self.troubles());
            causes.join("; ")
        })
    }

    /// Waits until some server has the tool, or none is still connecting.
    async fn search(&self, name: &str) {
        let mut changes = self.changes();
        while self.routes(name).is_empty() {
            tokio::select! {
                () = self.settled() => return,
                _ = changes.changed() => {}
            }
        }
    }

    fn routes(&self, name: &str) -> Vec<UpstreamTool> {
        let mut routes = Vec::new();
        for server in &self.servers {
            let own_name = name.strip_prefix(&full_name(&server.name, "")).unwrap_or(name);
            if let Some(tool) = server.tools().iter().find(|tool| tool.name == own_name || tool.name == name) {
                routes.push(UpstreamTool {
                    server: Arc::clone(server),
                    tool: tool.name.to_string(),
                    limit: self.limit,
                });
            }
        }
        routes
    }

    /// Ends every child. Call it before the runtime is dropped, also after `interrupted`.
    pub async fn close(&self) {
        self.servers.iter().map(|server| Arc::clone(server).close()).collect::<JoinSet<()>>().join_all().await;
        // A child that was still starting is killed by a task that rmcp spawns, which needs a turn to run.
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
}

fn full_name(server: &str, tool: &str) -> String {
    format!("mcp__{server}__{tool}")
}

/// Ends at SIGINT, SIGTERM or SIGHUP. Children have process groups of their own, so the signal does not reach them.
#[cfg(unix)]
pub async fn interrupted() {
    use std::task::Poll;

    use tokio::signal::unix::{SignalKind, signal};

    let listeners = crate::signals::ending().into_iter().filter_map(|number| signal(SignalKind::from_raw(number)).ok());
    let mut listeners: Vec<_> = listeners.collect();
    std::future::poll_fn(|context| {
        let has_come = listeners.iter_mut().any(|listener| listener.poll_recv(context).is_ready());
        if has_come { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

#[cfg(not(unix))]
pub async fn interrupted() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}
