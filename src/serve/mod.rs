//! The MCP server. `live` keeps the library current, `tools` and `skills` answer from it, `gateway` checks and forwards
//! calls to other servers' tools, and `mcp` and `http` speak the protocols.

mod gateway;
mod http;
mod live;
mod mcp;
mod metrics;
mod skills;
mod tools;

use std::time::Duration;

pub use gateway::Settings as GatewaySettings;
pub use http::Endpoint;

use crate::live::upstream::interrupted;
use crate::load::{Source, Strategy};
use crate::report::{Error, Result};
use gateway::Gateway;
use live::Live;
use mcp::Handler;

/// Each request that reads files takes a thread, and more wait their turn.
const REQUEST_THREADS: usize = 16;

pub struct Options {
    pub source: Source,
    pub profile: Option<String>,
    pub strategy: Strategy,
    pub poll: Option<Duration>,
    pub inform: fn(&str),
    pub warn: fn(&Error),
}

/// Serves until the client closes stdin or, on HTTP, until the process is ended.
pub fn run(options: Options, endpoint: Option<Endpoint>, gateway: Option<GatewaySettings>) -> Result<()> {
    let live: &Live = Box::leak(Box::new(Live::start(options)?));
    if let Some(interval) = live.options.poll {
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(interval);
                live.poll();
            }
        });
    }
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.max_blocking_threads(REQUEST_THREADS).enable_all().build();
    let runtime = runtime.map_err(|cause| Error::new(format!("cannot start the server: {cause}")))?;
    let gateway = gateway.map(|settings| Gateway::new(live, settings));
    let served = runtime.block_on(serve(Handler { live, gateway }, endpoint));
    runtime.shutdown_background();
    served
}

async fn serve(handler: Handler, endpoint: Option<Endpoint>) -> Result<()> {
    let serving = async {
        match endpoint {
            Some(endpoint) => endpoint.serve(handler).await,
            None => mcp::serve_stdio(handler).await,
        }
    };
    let Some(gateway) = handler.gateway else { return serving.await };
    // In this order, so that signals are caught before there is a child to leave behind.
    let served = tokio::select! {
        biased;
        () = interrupted() => Ok(()),
        served = serving => served,
        () = gateway.tend() => Ok(()),
    };
    gateway.close().await;
    served
}
