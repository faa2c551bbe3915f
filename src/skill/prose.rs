//! A skill as Markdown that a model can follow. Only `instructions` is Markdown already; all other text stays text.

use serde_json::{Map, Value};

use super::expression::{Node, Pattern, Variable};
use super::template::fill_params;
use super::{
    Action, Argument, Arguments, Constraint, Expression, Fallback, Recovery, ReplyOutcome, Skill, Step, Template,
};
use crate::report::phrase::list;

/// A longer param is stated once and referred to by name, so that the text grows no faster than the definition.
const MAX_INLINE_PARAM_BYTES: usize = 1024;

/// Everything but the name and description. Empty for a skill that has nothing else.
pub fn body(skill: &Skill) -> String {
    let short = skill.params.iter().filter(|(_, value)| value.to_string().len() <= MAX_INLINE_PARAM_BYTES);
    let writer = ProseWriter { params: short.map(|(name, value)| (name.clone(), value.clone())).collect() };
    let params = skill.params.iter().map(|(name, value)| format!("{}: {}", code(name), code(&value.to_string())));
    let sections = [
        ("Inputs", list(skill.inputs.iter().flatten().map(|name| code(name)))),
        ("Params", bullets(params)),
        ("Steps", writer.steps(&skill.steps)),
        ("Constraints", bullets(skill.constraints.iter().map(|constraint| writer.constraint(constraint)))),
        ("Fallback", fallback_rules(skill.fallback)),
    ];
    let filled = sections.into_iter().filter(|(_, text)| !text.is_empty());
    let mut parts: Vec<_> = filled.map(|(title, text)| format!("## {title}\n\n{text}")).collect();
    // Instructions come last, so that a code fence left open in them can swallow nothing else.
    if let Some(instructions) = &skill.instructions {
        if !parts.is_empty() {
            parts.push("## Instructions".into());
        }
        parts.push(fill_params(instructions.trim(), &skill.params));
    }
    parts.join("\n\n")
}

struct ProseWriter {
    params: Map<String, Value>,
}

impl ProseWriter {
    fn steps(&self, steps: &[Step]) -> String {
        let items = steps.iter().zip(1..).map(|(step, number)| item(&format!("{number}. "), &self.step(step)));
        items.collect::<Vec<_>>().join("\n")
    }

    fn step(&self, step: &Step) -> String {
        let action = self.action(step);
        let Some(precondition) = &step.precondition else { return action };
        let condition = code(&self.expression(&precondition.condition));
        match &precondition.on_fail {
            Some(reply) => format!("Unless {condition}, stop here and reply:{}\nOtherwise: {action}", self.says(reply)),
            None => format!("Only if {condition}: {action}"),
        }
    }

    fn action(&self, step: &Step) -> String {
        let keep = step.output_key.as_ref().map(|name| format!(" Keep the result as {}.", code(name)));
        let keep = keep.unwrap_or_default();
        match &step.action {
            Action::ToolCall { tool, arguments, optional } => {
                let verb = if *optional { "If it helps, call" } else { "Call" };
                format!("{verb} {}{}.{keep}", code(tool), self.arguments(arguments))
            }
            Action::SkillCall { skill, arguments } => {
                let skill = code(skill);
                let arguments = self.arguments(arguments);
                format!("Follow the skill {skill}{arguments}, and go on only if it completes.{keep}")
            }
            Action::Judge { prompt, choices, schema } => {
                let name = step.output_key.as_ref().map(|name| format!(" {}", code(name))).unwrap_or_default();
                let form = match schema {
                    Some(schema) => format!(" (a value that fits the JSON Schema {})", code(&schema.to_string())),
                    None if choices.is_empty() => String::new(),
                    None => format!(" (one of {})", list(choices.iter().map(|choice| code(choice)))),
                };
                format!("Decide{name}{form}:{}", self.says(prompt))
            }
            Action::Ask { message, pattern } => {
                self.ask(step.output_key.as_deref().unwrap_or_default(), message, pattern.as_ref())
            }
            Action::Confirm { message, on_fail } => self.confirm(message, on_fail.as_ref()),
            Action::ForEach { items, name, steps } => {
                let each = format!("For each {} in {}, in order", code(name), code(&self.expression(items)));
                match steps.as_slice() {
                    [] => format!("{each}, do nothing."),
                    steps => format!("{each}, repeat these steps:\n{}", self.steps(steps)),
                }
            }
            Action::Reply { message, outcome } => {
                let opening = match outcome {
                    None => "Reply",
                    Some(ReplyOutcome::Completed) => "Finish here, with this reply",
                    Some(ReplyOutcome::Stopped) => "Stop here, with this reply",
                    Some(ReplyOutcome::Escalated) => "Escalate to a person and stop here, with this reply",
                    Some(ReplyOutcome::Failed) => "Give up here, with this reply",
                };
                format!("{opening}:{}", self.says(message))
            }
            Action::Branch { condition, then, otherwise } => {
                let arm = |steps: &[Step]| match steps {
                    [] => " go on.".into(),
                    steps => format!("\n{}", self.steps(steps)),
                };
                let otherwise = if otherwise.is_empty() { "".into() } else { format!("\n\nElse:{}", arm(otherwise)) };
                format!("If {}:{}{otherwise}", code(&self.expression(condition)), arm(then))
            }
        }
    }

    fn ask(&self, name: &str, message: &Template, pattern: Option<&Pattern>) -> String {
        let name = code(name);
        let question = self.says(message);
        let Some(pattern) = pattern else {
            return format!("Unless you already know {name}, ask:{question}\nWait, and keep the answer as {name}.");
        };
        format!(
            "Unless you already know {name}, take it from the user's messages: the latest match of the regular \
             expression {}. Only if there is none, ask:{question}\n\
             Wait for the answer. If it has no match, ask again; after three such answers, stop here.",
            code(pattern.text())
        )
    }

    fn confirm(&self, message: &Template, on_fail: Option<&Template>) -> String {
        let refusal = match on_fail {
            Some(reply) => format!("stop here and reply:{}", self.says(reply)),
            None => "stop here.".into(),
        };
        format!(
            "Ask the user to confirm:{}\n\
             Wait for the answer, and go on only after a plain yes. If the answer is unclear, or a yes with a change \
             or a condition, ask again; after three such answers, stop here. After a no, {refusal}",
            self.says(message)
        )
    }

    fn constraint(&self, constraint: &Constraint) -> String {
        let text = escape(&fill_params(&constraint.text, &self.params));
        let Some(check) = &constraint.check else { return text };
        let tools: Vec<_> = check.before.iter().map(|tool| code(tool)).collect();
        let rule = format!("Call {} only if {}. {text}", tools.join(" or "), code(&self.expression(&check.require)));
        rule.trim_end().into()
    }

    /// What follows a colon: a code span, or a fenced block for several lines.
    fn says(&self, template: &Template) -> String {
        let text = fill_params(template.text.trim(), &self.params).replace("\r\n", "\n").replace('\r', "\n");
        if !text.contains('\n') {
            return format!(" {}", code(&text));
        }
        let fence = fence(&text, 3);
        format!("\n{fence}\n{text}\n{fence}")
    }

    fn arguments(&self, arguments: &Arguments) -> String {
        let pairs = list(arguments.iter().map(|(name, value)| code(&format!("{name} = {}", self.argument(value)))));
        if pairs.is_empty() { pairs } else { format!(" with {pairs}") }
    }

    fn argument(&self, argument: &Argument) -> String {
        match argument {
            Argument::Literal(value) => value.to_string(),
            Argument::Expression(expression) => self.expression(expression),
            Argument::Text(template) => Value::from(fill_params(&template.text, &self.params)).to_string(),
            Argument::List(items) => format!("[{}]", list(items.iter().map(|item| self.argument(item)))),
            Argument::Map(members) => {
                format!("{{{}}}", list(members.iter().map(|(key, value)| format!("{key}: {}", self.argument(value)))))
            }
        }
    }

    fn expression(&self, expression: &Expression) -> String {
        let Ok(mut tree) = expression.tree.clone() else { return expression.text.clone() };
        self.fill(&mut tree);
        tree.to_string()
    }

    fn fill(&self, node: &mut Node) {
        if let Node::Variable(variable) = node
            && let Some(value) = self.param(variable)
        {
            *node = Node::Literal(value.clone());
        } else if !matches!(node, Node::Defined(_)) {
            for child in node.children_mut() {
                self.fill(child);
            }
        }
    }

    /// The value of `params.a.b[0]`, when every key is spelt out.
    fn param(&self, variable: &Variable) -> Option<&Value> {
        if variable.name != "params" {
            return None;
        }
        let param = self.params.get(variable.field()?)?;
        variable.path[1..].iter().try_fold(param, |value, key| match key {
            Node::Literal(Value::String(key)) => value.get(key),
            Node::Literal(index) => value.get(usize::try_from(index.as_u64()?).ok()?),
            _ => None,
        })
    }
}

fn fallback_rules(fallback: Fallback) -> String {
    let events = [("fails", fallback.on_tool_failure), ("times out", fallback.on_step_timeout)];
    bullets(
        events.into_iter().filter_map(|(event, recovery)| Some(format!("If a tool {event}, {}.", remedy(recovery?)))),
    )
}

fn remedy(recovery: Recovery) -> &'static str {
    match recovery {
        Recovery::ReplyAndEscalate => "tell the user and escalate to a person",
        Recovery::SkipAndContinue => "skip that step and go on",
        Recovery::Retry => "try it once more, then give up",
        Recovery::Fail => "give up",
    }
}

fn bullets(items: impl Iterator<Item = String>) -> String {
    items.map(|text| item("- ", &text)).collect::<Vec<_>>().join("\n")
}

/// A list item, its later lines indented to stay inside it.
fn item(marker: &str, text: &str) -> String {
    let indent = " ".repeat(marker.len());
    let mut lines = text.lines();
    let mut item = format!("{marker}{}", lines.next().unwrap_or_default());
    for line in lines {
        item.push('\n');
        if !line.is_empty() {
            item += &indent;
            item += line;
        }
    }
    item
}

/// A code span on one line, whatever backticks the text holds.
pub fn code(text: &str) -> String {
    let fence = fence(text, 1);
    let text = text.replace(['\r', '\n'], " ");
    let padding = if text.is_empty() || text.starts_with('`') || text.ends_with('`') { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

fn fence(text: &str, least: usize) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest_run + 1))
}

/// The text on one line, with its markup escaped. `order_id` and `a < b` are not markup, so they stay as they are.
pub fn escape(text: &str) -> String {
    let chars: Vec<char> = text.split_whitespace().collect::<Vec<_>>().join(" ").chars().collect();
    let digits = chars.iter().take_while(|c| c.is_ascii_digit()).count();
    let mut escaped = String::new();
    for (at, &c) in chars.iter().enumerate() {
        let next = chars.get(at + 1).copied().unwrap_or(' ');
        let is_markup = match c {
            '\\' | '`' | '*' | '[' | '~' => true,
            '_' => !(at > 0 && chars[at - 1].is_alphanumeric() && next.is_alphanumeric()),
            '<' => next.is_ascii_alphabetic() || "/!?".contains(next),
            '&' => next.is_ascii_alphabetic() || next == '#',
            '#' | '>' | '-' | '+' => at == 0,
            '.' | ')' => at > 0 && at == digits && next == ' ',
            _ => false,
        };
        if is_markup {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::skill::from_yaml;

    #[test]
    fn a_flow_reads_as_numbered_steps_with_params_filled_in() {
        let skill = from_yaml(
            r##"
name: refund
description: Refunds.
inputs: [order_id]
params: {limit: 500, fees: {de: 3}}
steps:
  - {action: query_order, input_mapping: {id: order_id, fee: "params.fees[country]"}, output_key: order}
  - {type: llm_judge, condition: order.paid, on_fail: "Unpaid.\n# Sorry ```", prompt: "Why?", choices: [a, b], output_key: why}
  - action: branch
    condition: order.amount > params.limit + params.fees.de
    then: [{type: reply, message: "Over {{params.limit}}, {{name}}.", outcome: escalated}]
    else: [{type: skill_call, skill: pay, condition: why == 'a'}, {action: log, optional: true}]
constraints:
  - {text: "At most {{params.limit}}.", before: pay, require: args.amount <= params.limit}
  - "# Never\n\n<b>*shout*</b> if order_id < 3"
fallback: {on_tool_failure: retry}
instructions: Be **kind** up to {{params.limit}}.
"##,
        );
        insta::assert_snapshot!(body(&skill));
    }

    #[test]
    fn asks_confirms_and_loops_say_when_to_wait_and_what_to_repeat() {
        let skill = from_yaml(
            r#"
name: refund
description: Refunds.
params: {limit: 500}
steps:
  - {type: ask, message: "Which order?", output_key: order_id, pattern: 'A\d+'}
  - {type: ask, message: "Why?", output_key: reason}
  - {type: llm_judge, prompt: "Which items?", schema: {type: array, items: {type: string}}, output_key: items}
  - type: for_each
    items: items
    as: item
    steps:
      - {type: confirm, message: "Refund {{item}}?\n# Sure?", on_fail: Kept.}
      - {action: refund, input_mapping: {item: item}}
  - {type: confirm, message: "Close it?", condition: total > params.limit}
constraints:
  - {before: [refund, close], require: total < 900}
"#,
        );
        insta::assert_snapshot!(body(&skill));
    }

    #[test]
    fn instructions_alone_are_the_whole_body() {
        assert_eq!(body(&from_yaml("{name: a, description: b, instructions: '# Do it'}")), "# Do it");
    }
}
