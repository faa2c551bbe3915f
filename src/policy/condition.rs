//! The conditions along a path. They are settled at its end, when the calls have shown all that they can.

use std::rc::Rc;

use serde_json::Value;

use super::names::Moment;
use super::reader::{Reader, Reading};
use super::{Objection, Verdict};
use crate::report::phrase::quote;
use crate::skill::expression::{ErrorKind, EvalError, Node, preview};
use crate::skill::{Constraint, Expression, Place, Skill, Template};

const MAX_VALUES_SHOWN: usize = 6;

#[derive(Debug, Clone)]
pub struct Condition<'a> {
    pub expression: &'a Expression,
    pub wanted: Wanted,
    pub moment: Moment<'a>,
    pub role: Role<'a>,
}

#[derive(Debug, Clone)]
pub enum Wanted {
    Answer(bool),
    /// The value of the argument of this name.
    Argument(String, Rc<Value>),
}

#[derive(Debug, Clone, Copy)]
pub enum Role<'a> {
    /// The path took one of two ways here. If the condition rules that way out, there is no such path.
    Fork(Place<'a>),
    /// The flow goes no further without it, and may have a reply for when it doesn't.
    Guard(Place<'a>, Option<&'a Template>),
    Constraint(&'a Skill, &'a Constraint),
}

impl Objection {
    pub(super) fn by_step(verdict: Verdict, place: Place, message: String) -> Self {
        let rule = place.step.id.clone().unwrap_or_else(|| place.step.at.to_string());
        Self { verdict, skill: Some(place.skill.name.clone()), rule, message, location: Some(place.location()) }
    }
}

impl Condition<'_> {
    /// `missing_lookup` gives the call that would have set a variable.
    pub fn broken(
        &self,
        reader: Reader,
        error: Option<&EvalError>,
        missing_lookup: &dyn Fn(&str) -> Option<String>,
    ) -> Objection {
        let text = quote(&self.expression.text.split_whitespace().collect::<Vec<_>>().join(" "));
        let mut message = match (error, &self.wanted) {
            (Some(error), _) => format!("{text} {}", why_it_fails(error, missing_lookup)),
            (None, Wanted::Answer(wanted)) => format!("{text} is {}{}.", !wanted, self.values(reader)),
            (None, Wanted::Argument(name, value)) => {
                format!("{} must be {text}, which can't be {}{}.", quote(name), preview(value, 80), self.values(reader))
            }
        };
        match self.role {
            Role::Guard(_, Some(reply)) => message += &format!(" Instead, tell the user: {}", reader.render(reply)),
            Role::Constraint(_, constraint) if !constraint.text.is_empty() => {
                message += &format!(" The rule is: {}", constraint.text);
            }
            Role::Fork(_) | Role::Guard(..) | Role::Constraint(..) if error.is_none() => {
                message +=
                    " Make the call only with values that meet the rule, or tell the user that it can't be done.";
            }
            Role::Fork(_) | Role::Guard(..) | Role::Constraint(..) => {}
        }
        self.objection(Verdict::Deny, message)
    }

    pub fn in_doubt(&self, why: &str) -> Objection {
        self.objection(Verdict::Unknown, format!("{} can't be checked: {why}.", quote(&self.expression.canonical())))
    }

    fn objection(&self, verdict: Verdict, message: String) -> Objection {
        match self.role {
            Role::Fork(place) | Role::Guard(place, _) => Objection::by_step(verdict, place, message),
            Role::Constraint(skill, constraint) => Objection {
                verdict,
                skill: Some(skill.name.clone()),
                rule: constraint.id.clone().unwrap_or_else(|| constraint.at.to_string()),
                message,
                location: Some(skill.locate(&self.expression.at)),
            },
        }
    }

    /// ", since `order.total` is 900 and `params.limit` is 500".
    fn values(&self, reader: Reader) -> String {
        let mut shown = Vec::new();
        if let Ok(tree) = &self.expression.tree {
            collect_values(tree, reader, &mut shown);
        }
        if shown.is_empty() { String::new() } else { format!(", with {}", shown.join(", ")) }
    }
}

fn why_it_fails(error: &EvalError, missing_lookup: &dyn Fn(&str) -> Option<String>) -> String {
    let lookup = match &error.kind {
        ErrorKind::Undefined { name } => missing_lookup(name),
        ErrorKind::NoSuchCall { tool, args } => Some(describe_call(tool, args)),
        ErrorKind::MissingKey | ErrorKind::NoClock | ErrorKind::Limit | ErrorKind::Invalid => None,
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

/// The largest parts of a condition that have a value to show. Whether a part holds says little, so it is opened.
fn collect_values(node: &Node, reader: Reader, shown: &mut Vec<String>) {
    let is_lookup = matches!(node, Node::Variable(_) | Node::Access(..) | Node::History(_));
    if (is_lookup || matches!(node, Node::Call(..)))
        && let Reading::Value(value) = reader.read(&reader.resolve(node))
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
