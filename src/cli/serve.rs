use super::Verdict;
use super::load::OriginOptions;
use super::options::LibraryOption;
use crate::load::Strategy;
use crate::report::Result;

/// Serve skills to agents over MCP, on stdio or HTTP
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillbook serve --http 127.0.0.1:8750 --profile support\n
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
}

impl Args {
    #[cfg(feature = "serve")]
    pub(super) fn run(self, library: &LibraryOption) -> Result<Verdict> {
        use super::output;
        use crate::report::text::printable;
        use crate::serve;

        let token = std::env::var("SKILLBOOK_TOKEN").ok();
        let endpoint = self.http.map(|address| serve::Endpoint::new(&address, token.as_deref())).transpose()?;
        let options = serve::Options {
            source: self.origin.source(library)?,
            profile: self.origin.profile,
            strategy: self.strategy,
            poll: (self.poll > 0).then(|| std::time::Duration::from_secs(self.poll.into())),
            inform: |news| output::eprint(&format!("{}\n", printable(news))),
            warn: output::warn,
        };
        serve::run(options, endpoint).map(|()| Verdict::Pass)
    }

    #[cfg(not(feature = "serve"))]
    pub(super) fn run(self, _: &LibraryOption) -> Result<Verdict> {
        Err(crate::report::Error::new("this build of skillbook has no server")
            .hint("build it with the `serve` feature"))
    }
}
