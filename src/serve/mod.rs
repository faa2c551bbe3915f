//! The MCP server. `live` keeps the library current, `tools` and `skills` answer from it, and `mcp` and `http` speak the
//! protocols. Only this module knows rmcp and hyper.

mod http;
mod live;
mod mcp;
mod metrics;
mod skills;
mod tools;

use std::time::Duration;

pub use http::Endpoint;

use crate::load::{Source, Strategy};
use crate::report::{Error, Result};
use live::Live;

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
pub fn run(options: Options, endpoint: Option<Endpoint>) -> Result<()> {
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
    let served = match endpoint {
        Some(endpoint) => runtime.block_on(endpoint.serve(live)),
        None => runtime.block_on(mcp::serve_stdio(live)),
    };
    runtime.shutdown_background();
    served
}
