use super::options::{FormatOption, LibraryOption};
use super::{Verdict, complete, json, output};
use crate::library::{Definition, Library, ReleaseEvent, Standing};
use crate::report::phrase::{self, shorten};
use crate::report::text::{DOUBTFUL, FAINT, STRONG, paint, printable};
use crate::report::{Result, display_path};
use crate::skill::{Action, Arguments, Expression, Skill, Step, Template};

const PROSE_CHARS: usize = 72;
const CONDITION_CHARS: usize = 400;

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
    pub(super) fn run(self, library: &LibraryOption) -> Result<Verdict> {
        let library = library.open()?;
        let (name, version) = library.target(&self.skill)?;
        let releases = library.releases(name);
        let stable = releases.and_then(|releases| releases.stable.as_ref()).filter(|_| !self.latest);
        let highest = library.latest_of(name).or(library.versions_of(name).last()).map(|it| &it.version);
        let definition = match version.as_ref().or(stable).or(highest) {
            Some(version) => library.require(name, version)?,
            None => library.select(name)?,
        };
        let skill = definition.usable()?;
        let history = releases.map_or(&[][..], |releases| &releases.history);
        let shown = json::Show::of(json::Versions::of(library, name), definition, history)?;
        self.format.print(&shown, || heading(library, definition) + &body(skill) + &history_table(history))?;
        Ok(Verdict::Pass)
    }
}

fn heading(library: &Library, definition: &Definition) -> String {
    let standing = match library.standing(definition) {
        _ if library.state.is_none() => "",
        Standing::Draft => " (draft)",
        Standing::Canary => " (canary)",
        Standing::Stable => " (stable)",
        Standing::Superseded if library.releases(&definition.name).is_some_and(|it| it.retired) => " (retired)",
        Standing::Superseded => " (superseded)",
        Standing::Withdrawn => " (withdrawn)",
    };
    format!("{}{standing}  {}\n", paint(STRONG, definition.label()), paint(FAINT, display_path(&definition.path)))
}

fn body(skill: &Skill) -> String {
    let recovery = |when: &str, recovery: Option<_>| recovery.map(|recovery| format!("{recovery} on {when}"));
    let fallbacks =
        [recovery("failure", skill.fallback.on_tool_failure), recovery("timeout", skill.fallback.on_step_timeout)];
    let loaded = match (skill.manual, skill.persistent) {
        (true, _) => "only when asked for by name",
        (false, true) => "always",
        (false, false) => "",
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
        ("Flow", draw(&skill.steps.iter().map(node).collect::<Vec<_>>(), "")),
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

/// A styled line of the tree, and the lines under it.
struct Node(String, Vec<Node>);

fn node(step: &Step) -> Node {
    let prose =
        |template: &Template| format!("\"{}\"", shorten(template.text.lines().next().unwrap_or_default(), PROSE_CHARS));
    let shown = |condition: &Expression| printable(&shorten(&condition.text, CONDITION_CHARS)).into_owned();
    let call = |name: &str, arguments: &Arguments| {
        let each = arguments.iter().map(|(name, value)| match value.to_string() {
            same if same == *name => same,
            value => format!("{name}: {}", shorten(&value, PROSE_CHARS)),
        });
        format!("{}({})", paint(STRONG, name), printable(&phrase::list(each)))
    };
    let mut children = Vec::new();
    let mut line = match &step.action {
        Action::ToolCall { tool, arguments, optional } => {
            call(tool, arguments) + if *optional { ", optional" } else { "" }
        }
        Action::SkillCall { skill, arguments } => format!("run {}", call(skill, arguments)),
        Action::Judge { prompt, schema: Some(schema), .. } => {
            printable(&format!("judge {} as {}", prose(prompt), shorten(&schema.to_string(), PROSE_CHARS))).into()
        }
        Action::Judge { prompt, choices, schema: None } => {
            printable(format!("judge {} {}", prose(prompt), choices.join(" | ")).trim_end()).into()
        }
        Action::Ask { message, pattern } => {
            let mut line = format!("ask {} if unknown", prose(message));
            if let Some(pattern) = pattern {
                line += &format!(", matching /{}/", shorten(pattern.text(), PROSE_CHARS));
            }
            printable(&line).into()
        }
        Action::Confirm { message, on_fail } => {
            let mut line = format!("{} {}, else stop", paint(DOUBTFUL, "confirm"), printable(&prose(message)));
            if let Some(reply) = on_fail {
                line += &format!(" with {}", printable(&prose(reply)));
            }
            line
        }
        Action::ForEach { items, name, steps } => {
            children.extend(steps.iter().map(node));
            format!("for each {} in {}", printable(name), shown(items))
        }
        Action::Reply { message, outcome } => {
            let ending = outcome.map(|outcome| format!(", then end {}", paint(DOUBTFUL, outcome))).unwrap_or_default();
            format!("reply {}{ending}", printable(&prose(message)))
        }
        Action::Branch { condition, then, otherwise } => {
            children.extend(then.iter().map(node));
            children.extend((!otherwise.is_empty()).then(|| Node("else".into(), otherwise.iter().map(node).collect())));
            format!("if {}", shown(condition))
        }
    };
    line.extend(step.output_key.iter().map(|name| format!(" → {}", printable(name))));
    line.extend(step.id.iter().map(|id| format!("  {}", paint(FAINT, format!("#{id}")))));
    let Some(precondition) = &step.precondition else { return Node(line, children) };
    let condition = shown(&precondition.condition);
    let test = match &precondition.on_fail {
        Some(message) => {
            format!("{} {condition}, else stop with {}", paint(DOUBTFUL, "guard"), printable(&prose(message)))
        }
        None => format!("if {condition}"),
    };
    Node(test, vec![Node(line, children)])
}

fn draw(nodes: &[Node], indent: &str) -> String {
    let draw_one = |(position, Node(line, children)): (usize, &Node)| {
        let (branch, below) = if position + 1 == nodes.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        format!("{}{line}\n{}", paint(FAINT, format!("{indent}{branch}")), draw(children, &format!("{indent}{below}")))
    };
    nodes.iter().enumerate().map(draw_one).collect()
}

fn history_table(history: &[ReleaseEvent]) -> String {
    if history.is_empty() {
        return String::new();
    }
    let rows = history.iter().map(|event| {
        let mut what = format!("{} {}", event.action, phrase::list(&event.version)).trim_end().to_string();
        what.extend(event.percent.map(|percent| format!(" at {percent}%")));
        what.extend(
            event.previous.iter().filter(|_| event.action == ReleaseEvent::ROLLBACK).map(|to| format!(" → {to}")),
        );
        what.extend(
            event.forced.iter().filter(|it| !it.is_empty()).map(|it| format!(", forced past {}", phrase::list(it))),
        );
        let [at, by, reason] = [&event.at, &event.by, &event.reason].map(|text| text.clone().unwrap_or_default());
        [at, what, by, reason]
    });
    format!("\n{}\n{}", paint(STRONG, "History"), output::table(["when", "what", "by", "why"], rows))
}
