//! A skill's flow as a tree in the terminal.

use crate::report::phrase::{self, shorten};
use crate::report::text::{DOUBTFUL, FAINT, STRONG, paint, printable};
use crate::skill::{Action, Arguments, Expression, Step, Template};

const PROSE_CHARS: usize = 72;
const CONDITION_CHARS: usize = 400;

struct TreeNode {
    /// Already styled.
    line: String,
    children: Vec<TreeNode>,
}

pub fn tree(steps: &[Step]) -> String {
    draw(&nodes(steps), "")
}

fn nodes(steps: &[Step]) -> Vec<TreeNode> {
    steps.iter().map(step_node).collect()
}

fn step_node(step: &Step) -> TreeNode {
    let mut node = action_node(&step.action);
    if let Some(name) = &step.output_key {
        node.line += &format!(" → {}", printable(name));
    }
    if let Some(id) = &step.id {
        node.line += &format!("  {}", paint(FAINT, format!("#{id}")));
    }

    let Some(precondition) = &step.precondition else { return node };
    let condition = expression(&precondition.condition);
    let line = match &precondition.on_fail {
        Some(message) => {
            format!("{} {condition}, else stop with {}", paint(DOUBTFUL, "guard"), printable(&prose(message)))
        }
        None => format!("if {condition}"),
    };
    TreeNode { line, children: vec![node] }
}

fn action_node(action: &Action) -> TreeNode {
    let mut children = Vec::new();
    let line = match action {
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
            children = nodes(steps);
            format!("for each {} in {}", printable(name), expression(items))
        }
        Action::Reply { message, outcome } => {
            let ending = outcome.map(|outcome| format!(", then end {}", paint(DOUBTFUL, outcome))).unwrap_or_default();
            format!("reply {}{ending}", printable(&prose(message)))
        }
        Action::Branch { condition, then, otherwise } => {
            children = nodes(then);
            if !otherwise.is_empty() {
                children.push(TreeNode { line: "else".into(), children: nodes(otherwise) });
            }
            format!("if {}", expression(condition))
        }
    };
    TreeNode { line, children }
}

/// The start of the first line, in quotes.
fn prose(template: &Template) -> String {
    format!("\"{}\"", shorten(template.text.lines().next().unwrap_or_default(), PROSE_CHARS))
}

fn expression(expression: &Expression) -> String {
    printable(&shorten(&expression.text, CONDITION_CHARS)).into_owned()
}

fn call(name: &str, arguments: &Arguments) -> String {
    let arguments = arguments.iter().map(|(name, value)| {
        let value = value.to_string();
        if value == *name { value } else { format!("{name}: {}", shorten(&value, PROSE_CHARS)) }
    });
    format!("{}({})", paint(STRONG, name), printable(&phrase::list(arguments)))
}

fn draw(nodes: &[TreeNode], indent: &str) -> String {
    let mut text = String::new();
    for (position, TreeNode { line, children }) in nodes.iter().enumerate() {
        let is_last = position + 1 == nodes.len();
        let (branch, below) = if is_last { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        text += &format!("{}{line}\n", paint(FAINT, format!("{indent}{branch}")));
        text += &draw(children, &format!("{indent}{below}"));
    }
    text
}
