//! The conditions along a path. They are settled at its end, since a later call may show a value that they read.

use std::rc::Rc;

use serde_json::Value;

use super::names::Moment;
use super::reader::{Evaluation, ExpressionReader};
use super::{Objection, Verdict};
use crate::report::phrase::quote;
use crate::skill::expression::{EvalError, EvalErrorKind, Node, preview};
use crate::skill::{Constraint, Expression, Place, Skill, Template};

const MAX_VALUES_SHOWN: usize = 6;

#[derive(Debug, Clone)]
pub struct PathCondition<'a> {
    pub expression: &'a Expression,
    pub wanted: WantedValue,
    pub moment: Moment<'a>,
    pub role: ConditionRole<'a>,
}

#[derive(Debug, Clone)]
pub enum WantedValue {
    Answer(bool),
    /// The value of the argument of this name.
    Argument(String, Rc<Value>),
}

#[derive(Debug, Clone, Copy)]
pub enum ConditionRole<'a> {
    /// The path took one of two ways here. If the condition rules that way out, there is no such path.
    Fork(Place<'a>),
    /// The flow stops unless the condition is met. The template is its reply when it stops.
    Guard(Place<'a>, Option<&'a Template>),
    Constraint(&'a Skill, &'a Constraint),
}

impl PathCondition<'_> {
    /// `missing_lookup` gives the call that would have set a variable.
    pub fn broken(
        &self,
        reader: ExpressionReader,
        error: Option<&EvalError>,
        missing_lookup: &dyn Fn(&str) -> Option<String>,
    ) -> Objection {
        let text = quote(&self.expression.text.split_whitespace().collect::<Vec<_>>().join(" "));
        let mut message = match (error, &self.wanted) {
            (Some(error), _) => format!("{text} {}", why_it_fails(error, missing_lookup)),
            (None, WantedValue::Answer(wanted)) => format!("{text} is {}{}.", !wanted, self.values(reader)),
            (None, WantedValue::Argument(name, value)) => {
                format!("{} must be {text}, which can't be {}{}.", quote(name), preview(value, 80), self.values(reader))
            }
        };
        match self.role {
            ConditionRole::Guard(_, Some(reply)) => {
                message += &format!(" Instead, tell the user: {}", reader.render(reply))
            }
            ConditionRole::Constraint(_, constraint) if !constraint.text.is_empty() => {
                message += &format!(" The rule is: {}", constraint.text);
            }
            ConditionRole::Fork(_) | ConditionRole::Guard(..) | ConditionRole::Constraint(..) if error.is_none() => {
                message +=
                    " Make the call only with values that meet the rule, or tell the user that it can't be done.";
            }
            ConditionRole::Fork(_) | ConditionRole::Guard(..) | ConditionRole::Constraint(..) => {}
        }
        self.objection(Verdict::Deny, message)
    }

    pub fn in_doubt(&self, why: &str) -> Objection {
        self.objection(Verdict::Unknown, format!("{} can't be checked: {why}.", quote(&self.expression.canonical())))
    }

    fn objection(&self, verdict: Verdict, message: String) -> Objection {
        match self.role {
            ConditionRole::Fork(place) | ConditionRole::Guard(place, _) => Objection::by_step(verdict, place, message),
            ConditionRole::Constraint(skill, constraint) => Objection {
                verdict,
                skill: Some(skill.name.clone()),
                rule: constraint.id.clone().unwrap_or_else(|| constraint.at.to_string()),
                message,
                location: Some(skill.locate(&self.expression.at)),
            },
        }
    }

    /// ", with `order.total` = 900, `params.limit` = 500".
    fn values(&self, reader: ExpressionReader) -> String {
        let mut shown = Vec::new();
        if let Ok(tree) = &self.expression.tree {
            collect_values(tree, reader, &mut shown);
        }
        if shown.is_empty() { String::new() } else { format!(", with {}", shown.join(", ")) }
    }
}

fn why_it_fails(error: &EvalError, missing_lookup: &dyn Fn(&str) -> Option<String>) -> String {
    let lookup = match &error.kind {
        EvalErrorKind::Undefined { name } => missing_lookup(name),
        EvalErrorKind::NoSuchCall { tool, args } => Some(describe_call(tool, args)),
        EvalErrorKind::MissingKey | EvalErrorKind::NoClock | EvalErrorKind::Limit | EvalErrorKind::Invalid => None,
    };
    match lookup {
        Some(call) => format!("needs a lookup that was never made. Call {call} first."),
        None => format!("does not hold: {error}."),
    }
}

/// "`query_order` with {"order_id":"A1"}".
pub fn describe_call(tool: &str, args: &serde_json::Map<String, Value>) -> String {
    if args.is_empty() { quote(tool) } else { format!("{} with {}", quote(tool), preview(&args.clone().into(), 300)) }
}

/// Collects the largest parts of a condition that have a value to show. A function that gives true or false explains
/// little, so its arguments are shown instead.
fn collect_values(node: &Node, reader: ExpressionReader, shown: &mut Vec<String>) {
    let is_lookup = matches!(node, Node::Variable(_) | Node::Access(..) | Node::History(_));
    if (is_lookup || matches!(node, Node::Call(..)))
        && let Evaluation::Value(value) = reader.read(&reader.resolve(node))
        && (is_lookup || !value.is_boolean())
    {
        let entry = format!("{} = {}", quote(&node.to_string()), preview(&value, 80));
        if shown.len() < MAX_VALUES_SHOWN && !shown.contains(&entry) {
            shown.push(entry);
        }
        return;
    }
    for child in node.children() {
        collect_values(child, reader, shown);
    }
}
