mod flow;

use super::options::{FormatOption, LibraryOption};
use super::{Exit, complete, json, output};
use crate::library::{Definition, Library, ReleaseEvent, Standing};
use crate::report::phrase;
use crate::report::text::{FAINT, STRONG, paint, printable};
use crate::report::{Result, display_path};
use crate::skill::Skill;

/// Show a skill's triggers, flow and release history
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillbook show refund_processing@1.1.0")]
pub struct Args {
    /// The skill. A bare name means its stable version, or its highest if none is stable
    #[arg(value_name = "NAME[@VERSION]", add = complete::versions())]
    skill: String,
    /// Show its highest version that is not withdrawn
    #[arg(long)]
    latest: bool,
    #[command(flatten)]
    format: FormatOption,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        let library = library.open()?;
        let (name, version) = library.target(&self.skill)?;
        let releases = library.releases(name);
        let stable = if self.latest { None } else { releases.and_then(|releases| releases.stable.as_ref()) };
        let highest =
            library.latest_of(name).or(library.versions_of(name).last()).map(|definition| &definition.version);
        let definition = match version.as_ref().or(stable).or(highest) {
            Some(version) => library.require(name, version)?,
            None => library.select(name)?,
        };
        let skill = definition.usable()?;
        let history = releases.map_or(&[][..], |releases| &releases.history);
        let shown = json::Show::of(json::Versions::of(library, name), definition, history)?;
        self.format.print(&shown, || heading(library, definition) + &body(skill) + &history_table(history))?;
        Ok(Exit::Pass)
    }
}

fn heading(library: &Library, definition: &Definition) -> String {
    let standing = match library.standing(definition) {
        _ if library.state.is_none() => "",
        Standing::Draft => " (draft)",
        Standing::Canary => " (canary)",
        Standing::Stable => " (stable)",
        Standing::Superseded if library.releases(&definition.name).is_some_and(|releases| releases.retired) => {
            " (retired)"
        }
        Standing::Superseded => " (superseded)",
        Standing::Withdrawn => " (withdrawn)",
    };
    format!("{}{standing}  {}\n", paint(STRONG, definition.label()), paint(FAINT, display_path(&definition.path)))
}

fn body(skill: &Skill) -> String {
    let recovery = |when: &str, recovery: Option<_>| recovery.map(|recovery| format!("{recovery} on {when}"));
    let fallbacks =
        [recovery("failure", skill.fallback.on_tool_failure), recovery("timeout", skill.fallback.on_step_timeout)];
    let loaded = if skill.manual {
        "only when asked for by name"
    } else if skill.persistent {
        "always"
    } else {
        ""
    };
    let facts = [
        ("keywords", phrase::list(&skill.triggers.keywords)),
        ("exclusions", phrase::list(&skill.triggers.exclusions)),
        ("priority", if skill.priority == 0 { String::new() } else { skill.priority.to_string() }),
        ("loaded", loaded.into()),
        ("inputs", phrase::list(skill.inputs.iter().flatten())),
        ("params", phrase::list(skill.params.iter().map(|(name, value)| format!("{name} = {value}")))),
        ("requires", phrase::list(skill.required_tools.iter().map(|(tool, range)| format!("{tool} {range}")))),
        ("allowed", phrase::list(&skill.allowed_tools)),
        ("fallback", phrase::list(fallbacks.iter().flatten())),
        ("next", phrase::list(&skill.next_skills)),
    ];
    let mut text = indented(&skill.description, "") + "\n";
    for (label, value) in facts.iter().filter(|(_, value)| !value.is_empty()) {
        text += &format!("{} {}\n", paint(FAINT, format!("{label:<10}")), printable(value));
    }
    let constraints = skill.constraints.iter().map(|constraint| match &constraint.check {
        Some(check) => {
            format!("- {} [before {}: {}]\n", constraint.text, phrase::list(&check.before), check.require.text)
        }
        None => format!("- {}\n", constraint.text),
    });
    let sections = [
        ("Flow", flow::tree(&skill.steps)),
        ("Constraints", indented(&constraints.collect::<String>(), "")),
        ("Instructions", indented(skill.instructions.as_deref().unwrap_or_default(), "  ")),
    ];
    for (title, section) in sections.iter().filter(|(_, section)| !section.is_empty()) {
        text += &format!("\n{}\n{section}", paint(STRONG, title));
    }
    text
}

fn indented(text: &str, indent: &str) -> String {
    text.lines().map(|line| format!("{indent}{}\n", printable(&line.replace('\t', "    ")))).collect()
}

fn history_table(history: &[ReleaseEvent]) -> String {
    if history.is_empty() {
        return String::new();
    }
    let rows = history.iter().map(|event| {
        let [at, by, reason] = [&event.at, &event.by, &event.reason].map(|text| text.clone().unwrap_or_default());
        [at, what_happened(event), by, reason]
    });
    format!("\n{}\n{}", paint(STRONG, "History"), output::table(["when", "what", "by", "why"], rows))
}

fn what_happened(event: &ReleaseEvent) -> String {
    let mut what = format!("{} {}", event.action, phrase::list(&event.version)).trim_end().to_string();
    if let Some(percent) = event.percent {
        what += &format!(" at {percent}%");
    }
    if event.action == ReleaseEvent::ROLLBACK
        && let Some(previous) = &event.previous
    {
        what += &format!(" → {previous}");
    }
    if let Some(checks) = &event.forced
        && !checks.is_empty()
    {
        what += &format!(", forced past {}", phrase::list(checks));
    }
    what
}
