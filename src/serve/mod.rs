//! The MCP server. `live` keeps the library current, `tools` and `skills` answer from it, `gateway` checks and forwards
//! calls to other servers' tools, and `mcp`, `stdio` and `http` speak the protocols.

mod gateway;
mod http;
mod live;
mod mcp;
mod metrics;
mod mutex;
mod public_names;
mod shutdown;
mod skills;
mod stdio;
mod tools;

use std::pin::pin;
use std::time::Duration;

use tokio::time::sleep;

pub use gateway::GatewaySettings;
pub use http::Endpoint;

use crate::live::upstream::interrupted;
use crate::load::{LibrarySource, Strategy};
use crate::report::{Error, Result};
use gateway::Gateway;
use live::LiveLibrary;
use mcp::Handler;
use shutdown::Shutdown;

/// Each request that reads files takes a thread, and more wait their turn.
const REQUEST_THREADS: usize = 16;

/// A request that was sent just before a signal may still be in the pipe or the socket.
const ARRIVAL_WAIT: Duration = Duration::from_millis(200);
/// For the requests in hand. A gateway adds its limit for a call.
const FINISH_WAIT: Duration = Duration::from_secs(20);
/// Hosts follow SIGTERM with SIGKILL after as little as two seconds.
const KILL_MARGIN: Duration = Duration::from_millis(800);

pub struct ServeOptions {
    pub source: LibrarySource,
    pub profile: Option<String>,
    pub strategy: Strategy,
    pub poll: Option<Duration>,
    pub inform: fn(&str),
    pub warn: fn(&Error),
}

/// Serves until a signal comes or the client closes stdin.
pub fn run(options: ServeOptions, endpoint: Option<Endpoint>, gateway: Option<GatewaySettings>) -> Result<()> {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.max_blocking_threads(REQUEST_THREADS).enable_all().build().map_err(cannot_start)?;
    let served = runtime.block_on(serve(options, endpoint, gateway));
    runtime.shutdown_background();
    served
}

fn cannot_start(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot start the server: {cause}"))
}

async fn serve(options: ServeOptions, endpoint: Option<Endpoint>, gateway: Option<GatewaySettings>) -> Result<()> {
    let mut signal = pin!(interrupted());
    // The signal is polled first, so that its handlers are in place before the library is read.
    let live = tokio::select! {
        biased;
        () = &mut signal => return Ok(()),
        started = tokio::task::spawn_blocking(|| start(options)) => started.map_err(cannot_start)??,
    };
    let shutdown: &Shutdown = Box::leak(Box::default());
    let gateway = gateway.map(|settings| Gateway::new(live, shutdown, settings));
    let handler = Handler { live, gateway, shutdown };
    let serving = async {
        match endpoint {
            Some(endpoint) => endpoint.serve(handler).await,
            None => stdio::serve(handler).await,
        }
    };
    let tending = async {
        match gateway {
            Some(gateway) => gateway.tend().await,
            None => std::future::pending().await,
        }
    };
    let stopping = async {
        signal.await;
        let why = tokio::select! {
            () = interrupted() => "a second signal came",
            () = wind_down(handler) => "they took too long",
        };
        (live.options.warn)(&Error::new(format!("stopped without waiting for the requests in hand: {why}")));
    };
    let served = tokio::select! {
        biased;
        served = serving => served,
        () = stopping => Ok(()),
        () = tending => Ok(()),
    };
    if let Some(gateway) = gateway {
        gateway.close().await;
    }
    served
}

fn start(options: ServeOptions) -> Result<&'static LiveLibrary> {
    let live: &LiveLibrary = Box::leak(Box::new(LiveLibrary::start(options)?));
    if let Some(interval) = live.options.poll {
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(interval);
                live.poll();
            }
        });
    }
    Ok(live)
}

/// Tells the transport to finish, and ends when that has had long enough.
async fn wind_down(handler: Handler) {
    sleep(ARRIVAL_WAIT).await;
    handler.shutdown.begin();
    if let Some(gateway) = handler.gateway {
        sleep(KILL_MARGIN).await;
        gateway.write_settled_traces().await;
        sleep(gateway.upstreams().limit()).await;
    }
    sleep(FINISH_WAIT).await;
}
