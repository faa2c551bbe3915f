use std::num::NonZeroUsize;

use super::{NO_TRACES, with_history};
use crate::cli::options::{FormatOption, LibraryOption, NowOption};
use crate::cli::{Exit, complete};
use crate::evolve::regression::{self, RegressionOptions, RegressionReport, UnusableRuns};
use crate::report::Result;
use crate::report::phrase::{count, list, shorten};
use crate::report::text::{FAINT, STRONG, paint, printable};

const GROUPS_SHOWN: usize = 20;

/// Add scenarios made from recorded runs, to skills/scenarios/recorded/
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillbook evolve scenarios --skill refund_processing --limit 10")]
pub struct Args {
    /// Use only the runs of this skill
    #[arg(long, value_name = "NAME", add = complete::names())]
    skill: Option<String>,
    /// Stop once there are this many recorded scenarios, counting those from before
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    #[command(flatten)]
    time: NowOption,
    #[command(flatten)]
    format: FormatOption,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        let library = library.open()?;
        let skill = self.skill.as_deref().map(|typed| library.name_of(typed)).transpose()?;
        let options = RegressionOptions { skill, limit: self.limit.map(NonZeroUsize::get), now: self.time.now };
        let report = with_history(library, |history| regression::record(library, history, &options))?;
        self.format.print(&report, || text(&report, options.limit))?;
        Ok(Exit::Pass)
    }
}

fn text(report: &RegressionReport, limit: Option<usize>) -> String {
    let RegressionReport { counts, written, kept, disagreements, incomplete, without_scenario } = report;
    if counts.runs == 0 {
        return NO_TRACES.into();
    }
    let mut text = String::new();
    for scenario in written {
        let gain = match scenario.newly_covered {
            0 => String::new(),
            points => format!("  {}", paint(FAINT, format!("first to reach {}", count(points, "point")))),
        };
        text += &format!("wrote {}{gain}\n", printable(&scenario.file));
    }
    text += &section("These runs disagree with their flow, and were not written", disagreements);
    text += &section("These runs cannot be replayed, for lack of", incomplete);

    let runs = |groups: &[UnusableRuns]| groups.iter().map(|group| group.runs).sum();
    let fates = [
        (counts.agreeing, "in agreement with the flow"),
        (runs(disagreements), "in disagreement"),
        (runs(incomplete), "incomplete"),
        (counts.failed, "failed"),
        (counts.of_other_skills, "of no skill, or of another skill or version"),
    ];
    let fates = fates.iter().filter(|(runs, _)| *runs > 0).map(|(runs, fate)| format!("{runs} {fate}"));
    text += &format!("\n{}: {}\n", count(counts.runs as usize, "run"), fates.collect::<Vec<_>>().join(", "));
    text += &format!("{} written", count(written.len(), "scenario"));
    if *kept > 0 {
        text += &format!(", {kept} from before left as they are");
    }
    if limit.is_some_and(|limit| kept + written.len() >= limit) {
        text += "; the limit is reached";
    } else if !without_scenario.is_empty() {
        let names = shorten(&list(without_scenario), 300);
        text += &format!("\neach of these needs 1 more run that follows its flow: {}", printable(&names));
    }
    text.trim_start().to_string() + "\n"
}

fn section(title: &str, groups: &[UnusableRuns]) -> String {
    if groups.is_empty() {
        return String::new();
    }
    let mut text = format!("\n{}\n", paint(STRONG, title));
    for UnusableRuns { skill, why, runs, traces } in groups.iter().take(GROUPS_SHOWN) {
        let examples = shorten(&traces.join(", "), 200);
        text += &format!("  {}\n", printable(&format!("{skill}, {}: {why}", count(*runs as usize, "run"))));
        if !traces.is_empty() {
            text += &format!("    {}\n", paint(FAINT, printable(&examples)));
        }
    }
    if groups.len() > GROUPS_SHOWN {
        text += &format!("  and {} more; --format json lists them all\n", groups.len() - GROUPS_SHOWN);
    }
    text
}
