use super::{successes, with_history};
use crate::cli::options::{FormatOption, LibraryOption};
use crate::cli::promote::{check_text, reason as given_reason};
use crate::cli::{Exit, json, output};
use crate::evolve::queue::{Candidate, Evidence, Queue};
use crate::evolve::review::{self, Review};
use crate::evolve::shadow::{Shadow, Traces};
use crate::library::Library;
use crate::library::write::Lock;
use crate::report::phrase::{self, count, shorten};
use crate::report::text::{BAD, FAINT, GOOD, STRONG, paint, printable};
use crate::report::{Error, Result, display_path};
use crate::skill::{Action, Skill, Step};

pub(super) const NEXT: &str = "look at one with `skillbook evolve review show NAME`\n";

/// List the candidates; show, accept or reject one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillbook evolve review")]
pub struct Args {
    #[command(subcommand)]
    command: Option<ReviewCommand>,
    #[command(flatten)]
    format: FormatOption,
}

#[derive(clap::Subcommand)]
enum ReviewCommand {
    /// Show a candidate's changes, evidence, conflicts and shadow run
    #[command(after_help = "Example:\n  skillbook evolve review show refund_processing@2.0.0")]
    Show(Target),
    /// Make a candidate a draft, unless a check holds it
    #[command(after_help = "Example:\n  skillbook evolve review accept refund_processing@2.0.0")]
    Accept {
        #[command(flatten)]
        target: Target,
        /// Accept it in spite of failed checks
        #[arg(long, requires = "reason")]
        force: bool,
        /// Why, for the record of decisions
        #[arg(long, value_name = "TEXT", value_parser = given_reason)]
        reason: Option<String>,
    },
    /// Drop a candidate, and never propose it again
    #[command(
        after_help = "Example:\n  skillbook evolve review reject send_money_with_iban --reason \"needs a person\""
    )]
    Reject {
        #[command(flatten)]
        target: Target,
        /// Why, for the record of decisions
        #[arg(long, value_name = "TEXT", value_parser = given_reason)]
        reason: Option<String>,
    },
}

#[derive(clap::Args)]
struct Target {
    /// The candidate. The version is needed where a skill has several
    #[arg(value_name = "NAME[@VERSION]")]
    candidate: String,
    #[command(flatten)]
    format: FormatOption,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        let lock = library.layout()?.lock_candidates()?;
        let library = library.open()?;
        let queue = Queue::read(library)?;
        match self.command {
            None => self.format.print(&json::Queue::of(&queue.candidates), || queue_text(&queue.candidates))?,
            Some(ReviewCommand::Show(target)) => {
                let review = target.review(library, &queue)?;
                target.format.print(&json::Review::of(&review), || text(&review))?;
            }
            Some(ReviewCommand::Accept { target, force, reason }) => {
                let review = target.review(library, &queue)?;
                return accept(library, &review, force, reason, &lock, &target.format);
            }
            Some(ReviewCommand::Reject { target, reason }) => {
                let candidate = queue.find(&target.candidate)?;
                review::reject(library, candidate, reason, &lock)?;
                let text = || {
                    format!("rejected {}; it will not be proposed again\n", printable(&candidate.definition.label()))
                };
                target.format.print(&json::Reject::of(candidate), text)?;
            }
        }
        Ok(Exit::Pass)
    }
}

impl Target {
    fn review<'a>(&self, library: &Library, queue: &'a Queue) -> Result<Review<'a>> {
        with_history(library, |history| Review::of(library, queue.find(&self.candidate)?, history))
    }
}

fn accept(
    library: &Library,
    review: &Review,
    force: bool,
    reason: Option<String>,
    lock: &Lock,
    format: &FormatOption,
) -> Result<Exit> {
    let accepted = force || !review.is_held();
    let files = if accepted { review.accept(library, reason, lock)? } else { Vec::new() };
    let files: Vec<_> = files.iter().map(|file| display_path(file)).collect();
    format.print(&json::Accept { accepted, checks: &review.checks, files: &files }, || {
        let checks: String = review.checks.iter().map(|check| check_text(check, force)).collect();
        if accepted {
            checks + &accepted_text(review.candidate, &files, library)
        } else {
            format!("{checks}\n{} edit it, reject it, or accept it with --force --reason\n", paint(BAD, "held:"))
        }
    })?;
    if accepted {
        for broken in &review.broken_scenarios {
            let hint = "the gate will refuse this; update the scenario, or limit it with `versions`";
            output::warn(&Error::new(broken).hint(hint));
        }
    }
    Ok(Exit::fail_if(!accepted))
}

fn accepted_text(candidate: &Candidate, files: &[String], library: &Library) -> String {
    let label = candidate.definition.label();
    let label = printable(&label);
    let percent = library.config.evolve.canary_percent;
    format!(
        "\n{} {label} as a draft: {}\nnext: skillbook promote {label} --canary {percent}\n",
        paint(GOOD, "accepted"),
        printable(&phrase::list(files))
    )
}

fn queue_text(candidates: &[Candidate]) -> String {
    if candidates.is_empty() {
        return "nothing awaits review; `skillbook evolve mine` and `optimize` make candidates\n".into();
    }
    format!("{}\n{}; {NEXT}", table(candidates), count(candidates.len(), "candidate"))
}

pub(super) fn table(candidates: &[Candidate]) -> String {
    let row = |candidate: &Candidate| match &candidate.evidence {
        Evidence::Skill { runs, .. } => {
            let flow = candidate.definition.skill.as_deref().map_or("(cannot be read)".into(), flow);
            [candidate.skill.clone(), successes(*runs), flow]
        }
        Evidence::Variant { added, runs, .. } => {
            [candidate.definition.label(), successes(*runs), format!("also call {}", phrase::list(added))]
        }
        Evidence::Fix { change, with, .. } => [candidate.definition.label(), successes(*with), change.clone()],
    };
    output::table(["candidate", "succeeded", "flow or change"], candidates.iter().map(row))
}

/// "ask id → look_up → [check] → confirm → each(pay)", optional calls in brackets.
fn flow(skill: &Skill) -> String {
    outline(&skill.steps)
}

fn outline(steps: &[Step]) -> String {
    let parts = steps.iter().filter_map(|step| match &step.action {
        Action::ToolCall { tool, optional, .. } => Some(if *optional { format!("[{tool}]") } else { tool.clone() }),
        Action::Ask { .. } => Some(format!("ask {}", step.output_key.as_deref().unwrap_or_default())),
        Action::Confirm { .. } => Some("confirm".into()),
        Action::ForEach { steps, .. } => Some(format!("each({})", outline(steps))),
        Action::Branch { then, otherwise, .. } => Some(format!("either({} | {})", outline(then), outline(otherwise))),
        Action::Judge { .. } | Action::SkillCall { .. } | Action::Reply { .. } => None,
    });
    parts.collect::<Vec<_>>().join(" → ")
}

/// The evidence, in a sentence.
pub(super) fn reason(candidate: &Candidate) -> String {
    match &candidate.evidence {
        Evidence::Skill { runs, other_jobs: 0, .. } => {
            format!("{} runs that took this flow succeeded", successes(*runs))
        }
        Evidence::Skill { runs, other_jobs, .. } => {
            format!(
                "{} runs that took this flow succeeded, not counting {other_jobs} meant for other jobs",
                successes(*runs)
            )
        }
        Evidence::Variant { added, runs, .. } => {
            format!("{} runs that also called {} succeeded", successes(*runs), phrase::list(added))
        }
        Evidence::Fix { change, with, without, p, habit: true, .. } => format!(
            "{change}: agents did so in {} of {} runs, though the skill does not say to (p = {p:.1e})",
            with.judged(),
            with.judged() + without.judged()
        ),
        Evidence::Fix { change, with, without, p, tried, .. } => format!(
            "{change}: {} runs that did so succeeded, and {} that did not (p = {p:.1e}, allowing for {} tried)",
            successes(*with),
            successes(*without),
            count(*tried, "change")
        ),
    }
}

fn text(review: &Review) -> String {
    let Review { candidate, changes, shadow, broken_scenarios, checks, .. } = review;
    let what = match (candidate.base(), &candidate.definition.skill) {
        (None, Some(skill)) => {
            let examples = skill.triggers.examples.iter().take(3).map(|example| format!("“{}”", shorten(example, 110)));
            section("A new skill", [skill.description.clone(), flow(skill)].into_iter().chain(examples).collect())
        }
        (base, _) => {
            let lines = changes.iter().map(|change| format!("{:<5}  {}", change.level, change.message));
            section(&format!("Changes from {}", phrase::list(base)), lines.collect())
        }
    };
    [
        format!(
            "{}  {}\n",
            paint(STRONG, printable(&candidate.definition.label())),
            paint(FAINT, printable(&candidate.file))
        ),
        what,
        section("Evidence", vec![reason(candidate)]),
        section("Shadow run", shadow_lines(shadow)),
        section("Scenarios that it breaks", broken_scenarios.clone()),
        "\n".into(),
        checks.iter().map(|check| check_text(check, false)).collect(),
    ]
    .concat()
}

/// Empty if there are no lines.
fn section(title: &str, lines: Vec<String>) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let body: String = lines.iter().map(|line| format!("  {}\n", printable(line))).collect();
    format!("\n{}\n{body}", paint(STRONG, title))
}

/// ": a, b, c, …", or nothing if no trace has an id.
fn first_ids(Traces { count, ids }: &Traces) -> String {
    const SHOWN: usize = 3;
    if ids.is_empty() {
        return String::new();
    }
    let shown = phrase::list(ids.iter().take(SHOWN).map(|id| shorten(id, 40)));
    let more = if *count > SHOWN as u64 { ", …" } else { "" };
    format!(": {shown}{more}")
}

fn shadow_lines(shadow: &Shadow) -> Vec<String> {
    let Shadow { replayed, not_replayable, failures, failures_changed: changed, successes, successes_broken: broken } =
        shadow;
    vec![
        format!("{replayed} replayed, {not_replayable} not replayable"),
        format!("would change {} of {failures} failures{}", changed.count, first_ids(changed)),
        format!("would break {} of {successes} successes{}", broken.count, first_ids(broken)),
        "this is no success rate: a changed run may still fail, which only a canary can tell".into(),
    ]
}
