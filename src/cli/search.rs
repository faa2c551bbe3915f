mod batch;
mod text;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::ValueHint;

use super::options::{FormatOption, LibraryOption, ViewOptions, warn_of_unread};
use super::{Exit, json, output};
use crate::library::{Config, Covering};
use crate::report::{Error, Result};
use crate::search::{BuiltRouter, Contestant, Message, Ranker, Router, RoutingQuestion, check_length};

/// Rank the skills for a message, and say which one takes it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillbook search \"where is my parcel\" --explain")]
pub struct Args {
    /// The user's message
    #[arg(required_unless_present = "batch")]
    text: Option<String>,
    /// Answer each {"input": …} line of this file, or of stdin for -, with a line of JSON
    #[arg(long, value_name = "FILE", conflicts_with = "text", value_hint = ValueHint::FilePath)]
    batch: Option<PathBuf>,
    /// How many skills to show
    #[arg(long, value_name = "N", default_value = "5")]
    top_k: NonZeroUsize,
    /// Show what each score is made of, and why the skill did or did not trigger
    #[arg(long)]
    explain: bool,
    /// Go only by what a host such as Claude Code lists of a SKILL.md: its name and description
    #[arg(long)]
    as_host: bool,
    #[command(flatten)]
    view: ViewOptions,
    #[command(flatten)]
    format: FormatOption,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        if let Some(path) = &self.batch {
            return batch::run(&self, batch::open(path)?, &self.ranker(library)?);
        }
        let input = self.text.as_deref().unwrap_or_default();
        check(input)?;
        crate::search::expect_one_message();
        let ranker = self.ranker(library)?;
        let messages = ranker.read(&[input])?;
        let ranked = ranker.rank(&messages[0], self.top_k.get());
        let answer = self.answer(&ranker, input, &messages[0], &ranked);
        self.format.print(&answer, || text::answer(&answer, &ranked))?;
        Ok(Exit::Pass)
    }

    /// The ranker comes from the cache if no file has changed. One that came with a warning is never cached.
    fn ranker(&self, library: &LibraryOption) -> Result<Ranker> {
        if !self.view.with.is_empty() {
            return Ok(self.build_router(library)?.router.into_ranker());
        }
        let (view, covering) =
            if self.view.latest { ("latest", Covering::DraftsToo) } else { ("stable", Covering::Releases) };
        let name = if self.as_host { format!("{view}, as a host") } else { view.into() };
        let layout = library.layout()?;
        let config = Config::read(&layout.config_file())?;
        let (ranker, ()) = Ranker::cached(&layout, &config, &name, covering, || self.build_router(library))?;
        Ok(ranker)
    }

    fn build_router(&self, library: &LibraryOption) -> Result<BuiltRouter<()>> {
        let library = library.open_quietly()?;
        let warned = warn_of_unread(library);
        let view = self.view.view(library)?;
        let has_only_drafts = view.skills().is_empty() && !library.latest().skills().is_empty();
        if has_only_drafts {
            output::warn(&Error::new("no skill is stable yet").hint("add --latest to search the drafts"));
        }
        let question = if self.as_host { RoutingQuestion::WhatAHostPicks } else { RoutingQuestion::WhatToLoad };
        let router = Router::answering(question, &library.layout, &library.config, &view)?;
        Ok(BuiltRouter { router, note: (), may_be_kept: !warned && !has_only_drafts })
    }

    fn answer<'a>(
        &self,
        ranker: &'a Ranker,
        input: &'a str,
        message: &'a Message,
        ranked: &[Contestant<'a>],
    ) -> json::Search<'a> {
        let row = |candidate: &Contestant<'a>| json::Match {
            skill: ranker.name(candidate.skill),
            version: ranker.version(candidate.skill),
            score: candidate.score,
            triggered: candidate.triggered,
            explain: self.explain.then(|| json::Reasons {
                threshold: candidate.threshold,
                keyword: candidate.keyword,
                exclusion: candidate.exclusion,
                refused: candidate.is_refused,
                priority: candidate.priority,
                contender: candidate.contends,
                score: ranker.explain(message, candidate),
            }),
        };
        json::Search {
            input,
            results: ranked.iter().map(row).collect(),
            read: self.explain.then(|| message.how_read()),
        }
    }
}

fn check(input: &str) -> Result<()> {
    if input.trim().is_empty() {
        return Err(Error::new("the input is empty").hint("give the user's message"));
    }
    check_length(input)
}
