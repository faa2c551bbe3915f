use super::{percent, review, successes, with_history};
use crate::cli::options::{FormatOption, LibraryOption, NowOption};
use crate::cli::{Exit, complete, json};
use crate::evolve::optimize::{self, Examined, FixShortfall, OptimizeReport};
use crate::report::Result;
use crate::report::phrase::count;
use crate::report::text::{GOOD, STRONG, paint, printable};

/// Propose fixes, of one change each, for skills that fail too often
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillbook evolve optimize refund_processing")]
pub struct Args {
    /// The skills to look at [default: all]
    #[arg(value_name = "NAME", add = complete::names())]
    skills: Vec<String>,
    #[command(flatten)]
    time: NowOption,
    #[command(flatten)]
    format: FormatOption,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        let lock = library.layout()?.lock_candidates()?;
        let library = library.open()?;
        let names: Vec<_> = self.skills.iter().map(|typed| library.name_of(typed)).collect::<Result<_>>()?;
        let report =
            with_history(library, |history| optimize::optimize(library, &names, history, self.time.now, &lock))?;
        let result = json::Optimize::of(&report);
        self.format.print(&result, || text(&report, library.config.evolve.max_failure_rate))?;
        Ok(Exit::Pass)
    }
}

fn text(OptimizeReport { skills }: &OptimizeReport, max_failure_rate: f64) -> String {
    let is_notable = |skill: &&Examined| skill.failing || skill.shortfall.is_some() || !skill.notes.is_empty();
    let details: String = skills.iter().filter(is_notable).map(of_skill).collect();
    let failing = skills.iter().filter(|skill| skill.failing).count();
    let conclusion: String = match skills.iter().map(|skill| skill.candidates.len()).sum() {
        0 if skills.is_empty() => "no recorded trace is of a stable version; a trace names its own in `skill`\n".into(),
        0 if failing == 0 => format!("no skill fails more than {} of the time\n", percent(max_failure_rate)),
        0 => "no new candidate\n".into(),
        new => format!("{}; {}", count(new, "candidate"), review::NEXT),
    };
    details + &conclusion
}

fn of_skill(examined: &Examined) -> String {
    let proposed = examined
        .candidates
        .iter()
        .map(|new| format!("{} {}", paint(GOOD, &new.version), printable(&review::reason(new))));
    let mut lines: Vec<_> = proposed.chain(examined.notes.iter().map(|note| printable(note).into())).collect();
    if examined.failing && !examined.explained {
        lines.insert(0, format!("the counts support none of the {} tried", count(examined.changes_tried, "change")));
    }
    if let Some(FixShortfall { runs, change }) = &examined.shortfall {
        let more = count(*runs as usize, "more run");
        lines.push(match change {
            Some(change) => format!("about {more} like these would bear out the likeliest: {}", printable(change)),
            None => format!("too little data: any fix takes at least {more} with a known outcome"),
        });
    }
    if let Some(rule) = examined.broken_rules.first() {
        let (label, runs) = (rule.label(), count(rule.runs.total() as usize, "run"));
        lines.push(format!("the rule broken most is {}, in {runs}; enforce it with the gateway", printable(&label)));
    }
    if let Some(step) = examined.failing_steps.first() {
        lines.push(format!("runs fail most often {}: {}", printable(&step.point.in_words()), step.runs));
    }
    let label = paint(STRONG, printable(&format!("{}@{}", examined.skill, examined.version)));
    format!("{label} succeeded in {}\n  {}\n\n", successes(examined.runs), lines.join("\n  "))
}
