use super::{NO_TRACES, percent, review, successes, with_history};
use crate::cli::options::{FormatOption, LibraryOption};
use crate::cli::{Exit, json, output};
use crate::evolve::mine::{self, FlowShortfall, MineReport};
use crate::library::config::EvolveConfig;
use crate::report::Result;
use crate::report::phrase::count;

/// Turn recurring successes into candidate skills
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillbook evolve mine")]
pub struct Args {
    #[command(flatten)]
    format: FormatOption,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        let lock = library.layout()?.lock_candidates()?;
        let library = library.open()?;
        let report = with_history(library, |history| mine::mine(library, history, &lock))?;
        output::warn_all(&report.warnings);
        self.format.print(&json::Mine::of(&report), || text(&report, &library.config.evolve))?;
        Ok(Exit::Pass)
    }
}

fn text(
    MineReport { traces, candidates, left_out, too_few, warnings }: &MineReport,
    settings: &EvolveConfig,
) -> String {
    let source = count(traces.total() as usize, "trace");
    let found = match candidates.len() {
        0 if traces.total() == 0 => NO_TRACES.into(),
        0 if traces.judged() == 0 => {
            "no trace has an outcome; record them again with --outcome-field or --labels\n".into()
        }
        0 if *left_out > 0 => String::new(),
        0 if !warnings.is_empty() => format!("no candidate from {source}\n"),
        0 => format!(
            "nothing new in {source}: a candidate needs two tools, {} successes and {} success\n",
            settings.min_successes,
            percent(settings.min_success_rate)
        ),
        new => format!("{}\n{} from {source}; {}", review::table(candidates), count(new, "candidate"), review::NEXT),
    };
    let queued = match left_out {
        0 => String::new(),
        more => format!("{more} more wait for room in the queue, which holds {}\n", settings.max_candidates),
    };
    format!("{}{found}{queued}", shortfalls(too_few))
}

fn shortfalls(too_few: &[FlowShortfall]) -> String {
    if too_few.is_empty() {
        return String::new();
    }
    let row = |flow: &FlowShortfall| {
        let noun = if flow.successes_needed == 1 { "success" } else { "successes" };
        [format!("{} more {noun}", flow.successes_needed), successes(flow.runs), flow.tools.join(" → ")]
    };
    format!("{}\n", output::table(["needs", "succeeded", "flow that is no candidate yet"], too_few.iter().map(row)))
}
