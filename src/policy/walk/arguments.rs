//! Matches the arguments that a step would pass with those of a real call, and learns unknown values from them.

use std::ptr;
use std::rc::Rc;

use serde_json::{Map, Value};

use super::RouteWalk;
use crate::policy::condition::{ConditionRole, PathCondition, WantedValue};
use crate::policy::names::plain_keys;
use crate::policy::path::{Distance, Path};
use crate::policy::reader::Evaluation;
use crate::policy::unknown::{Keys, ValueGap};
use crate::report::phrase::{list, quote};
use crate::skill::expression::{equal, preview};
use crate::skill::template::{Piece, as_text};
use crate::skill::variables::ContextAdmission;
use crate::skill::{Action, Argument, Arguments, Expression, Place, Step, Template};

impl<'a> RouteWalk<'_, 'a> {
    /// The call that is being judged must have the step's arguments, and no others. A step that has none, such as
    /// `{action: refund}`, names only the tool and leaves them to the agent.
    pub(super) fn match_call(&self, path: &mut Path<'a>, place: Place<'a>, arguments: &'a Arguments) {
        if arguments.is_empty() {
            return;
        }
        let given = self.case.args;
        for (name, argument) in arguments {
            let value = given.get(name).unwrap_or(&Value::Null);
            if self.match_argument(path, ConditionRole::Guard(place, None), name, argument, value) {
                continue;
            }
            let expected = match path.reader(self.case, &path.moment()).argument(argument) {
                Evaluation::Value(expected) if matches!(argument, Argument::Literal(_)) => preview(&expected, 200),
                Evaluation::Value(expected) => {
                    format!("{} ({})", preview(&expected, 200), quote(&argument.to_string()))
                }
                Evaluation::Failed(_) | Evaluation::Open(_) => quote(&argument.to_string()),
            };
            let found = if given.contains_key(name) { preview(value, 200) } else { "missing".into() };
            path.deny(place, Distance::OtherArgument, format!("{} is {found}. Pass {expected} instead.", quote(name)));
        }
        let extra = given.iter().filter(|(name, value)| !value.is_null() && !arguments.contains_key(*name));
        let extra: Vec<_> = extra.map(|(name, _)| quote(name)).collect();
        if !extra.is_empty() {
            let message = format!("the flow does not pass {}. Leave that out.", list(extra));
            path.deny(place, Distance::OtherArgument, message);
        }
    }

    /// False if the argument can't have the value. If that can't be told yet, the path gains a condition with `role`.
    pub(super) fn match_argument(
        &self,
        path: &mut Path<'a>,
        role: ConditionRole<'a>,
        name: &str,
        argument: &'a Argument,
        value: &Value,
    ) -> bool {
        if let Evaluation::Value(expected) = path.reader(self.case, &path.moment()).argument(argument) {
            return equal(&expected, value);
        }
        match (argument, value) {
            (Argument::Expression(expression), _) => self.match_expression(path, role, name, expression, value),
            (Argument::Text(template), Value::String(text)) => self.match_text(path, role, name, template, text),
            (Argument::List(items), Value::Array(values)) if items.len() == values.len() => {
                items.iter().zip(values).all(|(item, value)| self.match_argument(path, role, name, item, value))
            }
            (Argument::Map(members), Value::Object(values)) if values.keys().all(|key| members.contains_key(key)) => {
                members.iter().all(|(key, member)| {
                    self.match_argument(path, role, key, member, values.get(key).unwrap_or(&Value::Null))
                })
            }
            (Argument::Literal(_) | Argument::Text(_) | Argument::List(_) | Argument::Map(_), _) => false,
        }
    }

    fn match_expression(
        &self,
        path: &mut Path<'a>,
        role: ConditionRole<'a>,
        name: &str,
        expression: &'a Expression,
        value: &Value,
    ) -> bool {
        let moment = path.moment();
        if let Some(link) = path.reader(self.case, &moment).plain_link(expression)
            && path.unknowns.can_be_learnt(&link)
        {
            return path.unknowns.learn(&link, value);
        }
        let wanted = WantedValue::Argument(name.into(), Rc::new(value.clone()));
        path.conditions.push(PathCondition { expression, wanted, moment, role });
        true
    }

    /// The known parts must occur in order, and each unknown hole is taken to be the text between two of them.
    fn match_text(
        &self,
        path: &mut Path<'a>,
        role: ConditionRole<'a>,
        name: &str,
        template: &'a Template,
        text: &str,
    ) -> bool {
        let mut holes = Vec::new();
        let mut known_parts = vec![String::new()];
        for piece in template.pieces() {
            let known = match piece {
                Piece::Text(part) => part.into(),
                Piece::Hole(expression) => match path.read(self.case, expression) {
                    Evaluation::Value(value) => as_text(value),
                    Evaluation::Failed(_) | Evaluation::Open(_) => {
                        holes.push(expression);
                        known_parts.push(String::new());
                        continue;
                    }
                },
            };
            known_parts[holes.len()] += &known;
        }
        let Some(fillings) = between(&known_parts, text) else { return false };
        holes.into_iter().zip(fillings).all(|(hole, filling)| {
            // Text that a judge or a user wrote can't be told from a number that they gave.
            let is_computed_from_an_answer = matches!(path.read(self.case, hole), Evaluation::Open(ValueGap::Free))
                && path.reader(self.case, &path.moment()).plain_link(hole).is_none();
            is_computed_from_an_answer || self.match_expression(path, role, name, hole, &filling.into())
        })
    }

    /// A name has just become unknown. If the judged call shows its value, this learns the value now. The lookups on
    /// the way are then sought with that value, where otherwise every earlier call would be tried.
    pub(super) fn learn_early(&self, path: &mut Path<'a>, name: &str, set_by: Option<&Step>) {
        let Some(link) = path.frame.names.link_of(name).cloned() else { return };
        // A missing input may yet be asked for. An answer stays, since an `ask` skips a name that has a value.
        let is_input = path.unknowns.is_missing_input(&link);
        let mut others =
            path.frame.names.skill.all_steps().filter(|step| !set_by.is_some_and(|own| ptr::eq(own, *step)));
        let may_change = others.any(|step| overwrites(step, name) || (is_input && sets(step, name)));
        if !may_change && path.frame.is_on_route && path.unknowns.can_be_learnt(&link) {
            let skill_calls = self.route.steps.iter().copied().filter(|step| step.callee().is_some());
            let ahead: Vec<_> = skill_calls.skip(path.callers.len()).collect();
            for (keys, value) in self.shown_through(&ahead, name) {
                path.unknowns.learn(&link.followed_by(&keys), value);
            }
        }
    }

    /// The parts of a variable that these skill calls hand down to the route's last step, and their values in the
    /// judged call.
    fn shown_through(&self, skill_calls: &[&Step], name: &str) -> Vec<(Keys, &'a Value)> {
        let mut parts = Vec::new();
        let Some((call, later_calls)) = skill_calls.split_first() else {
            if let Action::ToolCall { arguments, .. } = &self.route.target.step.action {
                collect_parts(arguments, self.case.args, name, &mut parts);
            }
            return parts;
        };
        let Action::SkillCall { arguments, .. } = &call.action else { return parts };
        let Some(callee) = call.callee().and_then(|callee| self.case.policy.skills.get(callee)) else { return parts };
        for (input, argument) in arguments {
            if let Some(outer) = keys_within(argument, name)
                && !callee.all_steps().any(|step| overwrites(step, input))
                && ContextAdmission::of(callee).origin_of(input).is_some()
            {
                for (inner, value) in self.shown_through(later_calls, input) {
                    parts.push(([&outer[..], &inner[..]].concat(), value));
                }
            }
        }
        parts
    }

    /// The parts of a variable that the route's last step passes as they are, and their values in the judged call.
    pub(super) fn shown_parts(&self, path: &Path<'a>, name: &str) -> Vec<(Keys, &'a Value)> {
        let is_last_skill = path.frame.is_on_route && ptr::eq(path.frame.names.skill, self.route.target.skill);
        if is_last_skill { self.shown_through(&[], name) } else { Vec::new() }
    }
}

fn sets(step: &Step, name: &str) -> bool {
    step.output_key.as_deref() == Some(name)
}

/// Whether the step sets the variable even if it has a value.
fn overwrites(step: &Step, name: &str) -> bool {
    let is_its_item = matches!(&step.action, Action::ForEach { name: item, .. } if item == name);
    is_its_item || (sets(step, name) && !matches!(step.action, Action::Ask { .. }))
}

/// Where the argument lies within the variable, if it is just that variable or a part of it.
fn keys_within(argument: &Argument, name: &str) -> Option<Keys> {
    let Argument::Expression(Expression { tree: Ok(tree), .. }) = argument else { return None };
    let keys = plain_keys(tree)?;
    (keys[0] == name).then(|| keys[1..].to_vec())
}

fn collect_parts<'v>(
    arguments: &Arguments,
    values: &'v Map<String, Value>,
    name: &str,
    parts: &mut Vec<(Keys, &'v Value)>,
) {
    for (key, argument) in arguments {
        let Some(value) = values.get(key) else { continue };
        if let (Argument::Map(members), Value::Object(inner)) = (argument, value) {
            collect_parts(members, inner, name, parts);
        } else if let Some(keys) = keys_within(argument, name) {
            parts.push((keys, value));
        }
    }
}

/// The texts between the parts, if the text begins with the first, ends with the last and has the rest in order.
fn between<'t>(parts: &[String], text: &'t str) -> Option<Vec<&'t str>> {
    let (first, rest) = parts.split_first()?;
    let (last, middle) = rest.split_last()?;
    let mut text = text.strip_prefix(first.as_str())?.strip_suffix(last.as_str())?;
    let mut fillings = Vec::new();
    for part in middle {
        let (filling, after) = text.split_once(part.as_str())?;
        fillings.push(filling);
        text = after;
    }
    fillings.push(text);
    Some(fillings)
}
