//! The tool servers, for a caller that makes one call at a time. They start when first needed, and end when dropped.

use std::path::Path;
use std::time::Duration;

use serde_json::{Map, Value};
use tokio::runtime::{Builder, Runtime};

use crate::live::upstream::{CallDelivery, Upstreams};
use crate::report::{Error, Result};

pub struct ToolServers {
    upstreams: Upstreams,
    runtime: Runtime,
}

impl ToolServers {
    pub fn read(file: &Path, timeout: Duration) -> Result<Self> {
        // A worker of its own answers the servers' pings while the caller waits for a model.
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.map_err(|cause| Error::new(format!("cannot start the MCP client: {cause}")))?;
        Ok(Self { upstreams: Upstreams::read(file, timeout)?, runtime })
    }

    /// Makes sure that a running server has the tool.
    pub fn reach(&self, tool: &str) -> Result<()> {
        let reached = self.runtime.block_on(async { self.upstreams.route(tool).await?.reach().await });
        reached.map_err(|why| Error::new(why).hint("check the servers in the --upstream file"))
    }

    pub fn call(&self, tool: &str, args: Map<String, Value>) -> CallDelivery {
        self.runtime.block_on(async {
            match self.upstreams.route(tool).await {
                Ok(route) => route.call(args).await,
                Err(why) => CallDelivery::NeverSent(why),
            }
        })
    }
}

impl Drop for ToolServers {
    fn drop(&mut self) {
        self.runtime.block_on(self.upstreams.close());
    }
}
