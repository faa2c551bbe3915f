use super::{NO_TRACES, percent, with_history};
use crate::cli::options::{FormatOption, LibraryOption, NowOption};
use crate::cli::{Exit, output};
use crate::evolve::stats::{self, StatsReport, Usage};
use crate::report::phrase::{count, shorten};
use crate::report::text::{FAINT, STRONG, paint, printable};
use crate::report::{Error, Result};

const TOOLS_SHOWN: usize = 20;
const FAULTS_SHOWN: usize = 10;

/// Show how each skill is doing, and what to do about it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillbook evolve stats")]
pub struct Args {
    #[command(flatten)]
    time: NowOption,
    #[command(flatten)]
    format: FormatOption,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        let library = library.open()?;
        let report = with_history(library, |history| stats::gather(library, history, self.time.now))?;
        if let Err(error) = library.tools() {
            output::warn(&Error::new(format!("no run is judged by the skills' rules: {error}")));
        }
        self.format.print(&report, || text(&report))?;
        Ok(Exit::Pass)
    }
}

fn text(report: &StatsReport) -> String {
    let StatsReport { traces, retrievals, skills, advice, tools, sequences, .. } = report;
    if traces.total() + retrievals == 0 {
        return NO_TRACES.into();
    }
    let mut parts = vec![format!(
        "{} ({} succeeded, {} failed, {} unknown) and {}\n",
        count(traces.total() as usize, "trace"),
        traces.successes,
        traces.failures,
        traces.unknown,
        count(*retrievals as usize, "retrieval")
    )];
    if !skills.is_empty() {
        let header = ["skill", "loads", "uses", "success (95%)", "median", "p95", "feedback", "trend"];
        parts.push(output::table(header, skills.iter().map(row)) + &caveats(skills));
    }
    parts.extend(faults(report));
    if !sequences.is_empty() {
        let rows = tools
            .iter()
            .take(TOOLS_SHOWN)
            .map(|used| [used.tool.clone(), used.calls.to_string(), used.errors.to_string()]);
        parts.push(output::table(["tool", "calls", "errors"], rows));
        let rows = sequences.iter().map(|sequence| {
            [
                sequence.runs.total().to_string(),
                or_dash(sequence.runs.success_rate(), percent),
                shorten(&sequence.tools.join(" → "), 200),
            ]
        });
        parts.push(output::table(["runs", "success", "sequence, where no skill led"], rows));
    }
    if !advice.is_empty() {
        let lines = advice
            .iter()
            .map(|item| format!("  {}\n    {}\n", printable(&item.message), paint(FAINT, printable(&item.hint))));
        parts.push(format!("{}\n{}", paint(STRONG, "What to do"), lines.collect::<String>()));
    }
    parts.join("\n")
}

fn caveats(skills: &[Usage]) -> String {
    let mut text = String::new();
    let inferred: u64 = skills.iter().map(|usage| usage.inferred).sum();
    if inferred > 0 {
        text += &format!("for {} the skill was inferred\n", count(inferred as usize, "run"));
    }
    let short = skills.iter().filter(|usage| usage.uses > 0 && usage.runs_needed > 0);
    let needs: Vec<_> = short.map(|usage| format!("{} for {}", usage.runs_needed, label(usage))).collect();
    if !needs.is_empty() {
        let needs = shorten(&needs.join(", "), 300);
        text += &format!("too few to judge; more runs with a known outcome are needed: {}\n", printable(&needs));
    }
    text
}

fn faults(report: &StatsReport) -> Vec<String> {
    let mut parts = Vec::new();
    if !report.broken_rules.is_empty() {
        let rules = report.broken_rules.iter().take(FAULTS_SHOWN);
        let rows = rules.map(|rule| [rule.label(), rule.runs.total().to_string(), rule.runs.failures.to_string()]);
        parts.push(output::table(["rule broken", "runs", "failed"], rows));
    }
    if !report.failing_steps.is_empty() {
        let steps = report.failing_steps.iter().take(FAULTS_SHOWN);
        let rows = steps.map(|step| {
            [format!("{}@{}", step.point.skill, step.point.version), step.runs.to_string(), step.point.in_words()]
        });
        parts.push(output::table(["skill", "failures", "where"], rows));
    }
    if !parts.is_empty() && report.audited < report.traces.total() {
        parts.push(format!(
            "counted in a sample of {}; `skillbook audit` judges all\n",
            count(report.audited as usize, "run")
        ));
    }
    parts
}

fn label(usage: &Usage) -> String {
    match &usage.version {
        Some(version) => format!("{}@{version}", usage.skill),
        None => usage.skill.clone(),
    }
}

fn row(usage: &Usage) -> [String; 8] {
    [
        label(usage),
        usage.loads.to_string(),
        usage.uses.to_string(),
        or_dash(usage.success_rate.zip(usage.interval), |(rate, interval)| rate_with_interval(rate, interval)),
        or_dash(usage.median_ms, duration),
        or_dash(usage.p95_ms, duration),
        or_dash(usage.feedback, |mean| format!("{mean:.2}")),
        usage.trend.iter().copied().map(trend_bar).collect(),
    ]
}

fn rate_with_interval(rate: f64, [low, high]: [f64; 2]) -> String {
    format!("{} ({:.0}–{:.0})", percent(rate), low * 100.0, high * 100.0)
}

fn duration(ms: f64) -> String {
    if ms < 1000.0 { format!("{ms:.0} ms") } else { format!("{:.1} s", ms / 1000.0) }
}

fn trend_bar(rate: Option<f64>) -> char {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let highest = (BARS.len() - 1) as f64;
    match rate {
        Some(rate) => BARS[(rate * highest).round() as usize],
        None => '·',
    }
}

fn or_dash<T>(value: Option<T>, text: impl FnOnce(T) -> String) -> String {
    value.map_or("-".into(), text)
}
