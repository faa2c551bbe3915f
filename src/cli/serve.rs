use std::path::PathBuf;

use serde_json::{Map, Value};

use super::Exit;
use super::load::OriginOptions;
use super::options::LibraryOption;
use crate::load::Strategy;
use crate::report::Result;

/// Serve skills to agents over MCP, on stdio or HTTP
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skillbook serve --http 127.0.0.1:8750 --profile support
  skillbook serve --upstream servers.json --guard warn\n
With SKILLBOOK_TOKEN set, HTTP requests must carry it as a bearer token. Any address but loopback needs one.")]
pub struct Args {
    /// Serve streamable HTTP at /mcp on this HOST:PORT, or on this port of loopback
    #[arg(long, value_name = "ADDR")]
    http: Option<String>,
    /// Which skills to read before they are asked for
    #[arg(long, value_enum, default_value = "eager")]
    strategy: Strategy,
    /// How often to look for changes; 0 means never
    #[arg(long, value_name = "SECONDS", default_value = "30")]
    poll: u32,
    #[command(flatten)]
    origin: OriginOptions,
    #[command(flatten)]
    gateway: GatewayOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Gateway")]
struct GatewayOptions {
    /// Also offer the tools of the MCP servers in this {"mcpServers": …} file, and check each call
    #[arg(long, value_name = "FILE")]
    upstream: Option<PathBuf>,
    /// What to do with a call that the skills do not permit
    #[arg(long, value_enum, default_value = "enforce", requires = "upstream")]
    guard: GuardMode,
    /// How long an upstream may take to answer a call
    #[arg(long, value_name = "SECONDS", default_value = "60", requires = "upstream")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Facts for the rules of every session, as a JSON object
    #[arg(long, value_name = "JSON", requires = "upstream", value_parser = json_object)]
    context: Option<Map<String, Value>>,
    /// On stdio, carry on this session instead of beginning a new one
    #[arg(long, value_name = "ID", requires = "upstream", conflicts_with = "http")]
    session: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum GuardMode {
    /// Refuse it
    Enforce,
    /// Make it, record the verdict, and say so on stderr
    Warn,
}

fn json_object(typed: &str) -> Result<Map<String, Value>, String> {
    serde_json::from_str(typed).map_err(|cause| format!(r#"{cause}; write it like '{{"customer_id": "C1"}}'"#))
}

#[cfg(feature = "serve")]
impl GatewayOptions {
    fn settings(self) -> Result<Option<crate::serve::GatewaySettings>> {
        let Some(file) = self.upstream else { return Ok(None) };
        if let Some(session) = &self.session {
            crate::load::check_session_id(session)?;
        }
        let limit = std::time::Duration::from_secs(self.timeout.into());
        Ok(Some(crate::serve::GatewaySettings {
            upstreams: crate::live::upstream::Upstreams::read(&file, limit)?,
            only_warns: self.guard == GuardMode::Warn,
            session: self.session,
            context: self.context.unwrap_or_default(),
        }))
    }
}

impl Args {
    #[cfg(feature = "serve")]
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        use super::output;
        use crate::report::text::printable;
        use crate::serve;

        let token = std::env::var("SKILLBOOK_TOKEN").ok();
        let endpoint = self.http.map(|address| serve::Endpoint::new(&address, token.as_deref())).transpose()?;
        let options = serve::ServeOptions {
            source: self.origin.source(library)?,
            profile: self.origin.profile,
            strategy: self.strategy,
            poll: (self.poll > 0).then(|| std::time::Duration::from_secs(self.poll.into())),
            inform: |news| output::eprint(&format!("{}\n", printable(news))),
            warn: output::warn,
        };
        serve::run(options, endpoint, self.gateway.settings()?)?;
        Ok(Exit::Pass)
    }

    #[cfg(not(feature = "serve"))]
    pub(super) fn run(self, _: &LibraryOption) -> Result<Exit> {
        Err(crate::report::Error::new("this build of skillbook has no server")
            .hint("build it with the `serve` feature"))
    }
}
