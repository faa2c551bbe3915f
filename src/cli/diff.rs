use super::options::LibraryOption;
use super::{Exit, complete, json, output};
use crate::diff::{self, DiffReport, Differ, Level, SkillDiff};
use crate::replay::Suite;
use crate::report::phrase::count;
use crate::report::text::{BAD, DOUBTFUL, FAINT, GOOD, STRONG, paint, printable};
use crate::report::{Result, markdown};

const ABILITIES_HEADING: &str = "New abilities";
const EDITS_HEADING: &str = "Scenarios that may prove less";

/// Show what changed in a skill's meaning and behaviour, and the bump that it needs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillbook diff refund_processing 1.0.0 1.1.0
  skillbook diff --git origin/main --format markdown")]
pub struct Args {
    /// The skill
    #[arg(required_unless_present = "git", add = complete::names())]
    name: Option<String>,
    /// The old version [default: the stable one]
    #[arg(conflicts_with = "git", add = complete::versions_of_named_skill())]
    from: Option<String>,
    /// The new version [default: the latest]
    #[arg(add = complete::versions_of_named_skill())]
    to: Option<String>,
    /// Compare the library, or the one skill, with this git revision
    #[arg(long, value_name = "REV")]
    git: Option<String>,
    /// Also compare the files line by line
    #[arg(long)]
    text: bool,
    /// How to print the result: `markdown` suits a pull request
    #[arg(long, value_enum, default_value = "text", display_order = 800)]
    format: DiffFormat,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum DiffFormat {
    Text,
    Json,
    Markdown,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        let library = library.open()?;
        let suite = Suite::load(library, &[]);
        output::warn_all(&suite.errors);
        let comparison = Differ { library, suite: &suite, with_text: self.text };
        let report = match &self.git {
            Some(revision) => comparison.revision(revision, self.name.as_deref())?,
            None => comparison.versions(&self.name.unwrap_or_default(), self.from.as_deref(), self.to.as_deref())?,
        };
        if self.git.is_none() {
            for skill in &report.skills {
                let baseline = skill.from.as_ref().and_then(|version| library.definition(&skill.name, version));
                if let Some(warning) = baseline.and_then(|definition| library.edit_of(definition)) {
                    output::warn(&warning);
                }
            }
        }
        let behaviour = match (report.scenarios.len(), report.compared) {
            (_, 0) => "There are no scenarios, so behaviour was not compared.".into(),
            (0, total) => format!("Behaviour is the same in {}.", count(total, "scenario")),
            (changed, total) => format!("Behaviour differs in {changed} of {}:", count(total, "scenario")),
        };
        let is_unchanged = report.skills.is_empty() && report.settings.is_empty() && report.scenario_edits.is_empty();
        match self.format {
            DiffFormat::Json => output::print_json(&json::Diff::of(&report))?,
            DiffFormat::Text if is_unchanged => output::print(&format!("{}\n", printable(&unchanged(&report))))?,
            DiffFormat::Markdown if is_unchanged => {
                output::print_raw(&(markdown::message(&unchanged(&report)) + "\n"))?
            }
            DiffFormat::Text => output::print(&text(&report, &behaviour))?,
            DiffFormat::Markdown => output::print_raw(&pull_request(&report, &behaviour))?,
        }
        Ok(Exit::Pass)
    }
}

fn text(report: &DiffReport, behaviour: &str) -> String {
    let mut lines = Vec::new();
    if !report.abilities.is_empty() {
        lines.push(paint(STRONG, ABILITIES_HEADING));
        for gained in &report.abilities {
            lines.push(format!("  {} {}", paint(DOUBTFUL, &gained.skill), printable(&gained.ability.message())));
        }
        lines.push(String::new());
    }
    for skill in &report.skills {
        lines.extend(skill_lines(skill));
    }
    if !report.settings.is_empty() {
        lines.push(paint(STRONG, "Settings"));
        lines.extend(
            report
                .settings
                .iter()
                .map(|setting| format!("  {}: {}", setting.file, printable(&setting.difference.message))),
        );
        lines.push(String::new());
    }
    if !report.scenario_edits.is_empty() {
        lines.push(paint(STRONG, EDITS_HEADING));
        for edit in &report.scenario_edits {
            let kind = paint(DOUBTFUL, format!("{:8}", edit.kind.name()));
            lines.push(format!("  {kind}  {}: {}", printable(&edit.id), printable(&edit.difference.message)));
        }
        lines.push(String::new());
    }
    lines.push(behaviour.into());
    for scenario in &report.scenarios {
        lines.push(format!("  {}", paint(STRONG, &scenario.id)));
        lines.extend(scenario.differences().iter().map(|difference| format!("    {}", printable(difference))));
    }
    lines.join("\n") + "\n"
}

fn skill_lines(skill: &SkillDiff) -> Vec<String> {
    let mut lines = vec![format!("{} {}", paint(STRONG, &skill.name), versions(skill))];
    for change in &skill.changes {
        let style = match change.level {
            Level::Major => BAD,
            Level::Minor => DOUBTFUL,
            Level::Patch => FAINT,
        };
        lines.push(format!("  {}  {}", paint(style, change.level), printable(&change.message)));
    }
    if let Some(advice) = advice(skill) {
        lines.push(format!("  {advice}"));
    }
    lines.push(String::new());
    if let Some(text) = &skill.text {
        lines.extend(text.lines().chain([""]).map(paint_diff_line));
    }
    lines
}

fn paint_diff_line(line: &str) -> String {
    let style = match line.chars().next() {
        Some('+') => GOOD,
        Some('-') => BAD,
        Some('@') => FAINT,
        _ => Default::default(),
    };
    let columns: Vec<_> = line.split('\t').map(|part| paint(style, part)).collect();
    columns.join("\t")
}

fn pull_request(report: &DiffReport, behaviour: &str) -> String {
    let mut blocks = Vec::new();
    if !report.abilities.is_empty() {
        blocks.push(format!("### {ABILITIES_HEADING}\n"));
        let items = report.abilities.iter().map(|gained| {
            format!("- {} {}\n", markdown::code(&gained.skill), markdown::message(&gained.ability.message()))
        });
        blocks.push(items.collect());
    }
    for skill in &report.skills {
        blocks.push(format!("### {} {}\n", markdown::code(&skill.name), versions(skill)));
        let items = skill
            .changes
            .iter()
            .map(|change| format!("- **{}** {}\n", change.level, markdown::message(&change.message)));
        blocks.push(items.collect());
        if let Some(advice) = advice(skill) {
            blocks.push(advice + "\n");
        }
        if let Some(text) = &skill.text {
            blocks.push(markdown::code_block("diff", text));
        }
    }
    if !report.settings.is_empty() {
        blocks.push("### Settings\n".into());
        let items = report.settings.iter().map(|setting| {
            format!("- {}: {}\n", markdown::code(&setting.file), markdown::message(&setting.difference.message))
        });
        blocks.push(items.collect());
    }
    if !report.scenario_edits.is_empty() {
        blocks.push(format!("### {EDITS_HEADING}\n"));
        let items = report.scenario_edits.iter().map(|edit| {
            format!(
                "- **{}** {}: {}\n",
                edit.kind.name(),
                markdown::code(&edit.id),
                markdown::message(&edit.difference.message)
            )
        });
        blocks.push(items.collect());
    }
    blocks.push(format!("{behaviour}\n"));
    if !report.scenarios.is_empty() {
        let rows = report.scenarios.iter().map(|scenario| {
            let differences: Vec<_> =
                scenario.differences().iter().map(|difference| markdown::message(difference)).collect();
            format!("| {} | {} |\n", markdown::code(&scenario.id), differences.join("<br>"))
        });
        blocks.push(format!("| scenario | change |\n|---|---|\n{}", rows.collect::<String>()));
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n")
}

fn unchanged(report: &DiffReport) -> String {
    format!("No skill has changed since `{}`.", report.from.as_deref().unwrap_or_default())
}

fn versions(skill: &SkillDiff) -> String {
    let versions = match (&skill.from, &skill.to) {
        (Some(from), Some(to)) if from != to => format!("{from} → {to}"),
        (Some(only), _) | (_, Some(only)) => only.to_string(),
        (None, None) => String::new(),
    };
    if skill.release { format!("{versions} (stable)") } else { versions }
}

fn advice(skill: &SkillDiff) -> Option<String> {
    let (from, to) = (skill.from.as_ref()?, skill.to.as_ref()?);
    let Some(needed) = skill.required_bump else { return Some("No change in meaning.".into()) };
    Some(match diff::bump_between(from, to) {
        Some(made) if made < needed => {
            format!("This needs a {needed} bump, to {}; {to} is only a {made} one.", diff::bumped(from, needed))
        }
        _ => format!("This is a {needed} change."),
    })
}
