//! What a constraint could test before a call, and the rules worth trying on it.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde_json::Value;

use super::change::position;
use crate::evolve::arguments::is_name;
use crate::skill::expression::{Comparison, compare};
use crate::skill::{Action, Skill};
use crate::trace::Trace;
use crate::trace::mask;

const MAX_FACTS: usize = 64;
const MAX_DEPTH: usize = 3;
/// A field with more values than this is an id or free text.
const MAX_KINDS: usize = 12;
const MAX_LIMITS: usize = 200;

/// Plain values, by the expression that reads each.
pub type Facts = BTreeMap<String, Value>;

/// As they stood at the trace's first call of the tool.
pub fn before(tool: &str, skill: &Skill, trace: &Trace) -> Option<Facts> {
    let (at, mut facts) = (position(trace, tool)?, Facts::new());
    // Replay can check only the arguments that the step itself passes.
    let passed = match &skill.step_calling(tool)?.action {
        Action::ToolCall { arguments, .. } => arguments,
        _ => return None,
    };
    let args = trace.calls[at].args.iter().filter(|(name, _)| passed.contains_key(*name) && is_name(name));
    args.for_each(|(name, value)| gather(format!("args.{name}"), value, 1, &mut facts));
    for step in skill.all_steps().take_while(|step| step.tool() != Some(tool)) {
        let call = step.tool().and_then(|earlier| trace.calls[..at].iter().rfind(|call| call.tool == earlier));
        match (&step.output_key, call) {
            (Some(key), Some(call)) => gather(key.clone(), &call.result, 0, &mut facts),
            (Some(key), None) => trace.judge.get(key).into_iter().for_each(|it| gather(key.clone(), it, 0, &mut facts)),
            (None, call) => {
                let members = call.and_then(|call| call.result.as_object()).into_iter().flatten();
                members
                    .filter(|(name, _)| is_name(name))
                    .for_each(|(name, it)| gather(name.clone(), it, 1, &mut facts));
            }
        }
    }
    let is_declared = |name: &String| is_name(name) && skill.inputs.as_ref().is_none_or(|inputs| inputs.contains(name));
    let context = trace.context.iter().filter(|(name, _)| is_declared(name));
    context.for_each(|(name, value)| gather(format!("context.{name}"), value, 1, &mut facts));
    Some(facts)
}

fn gather(path: String, value: &Value, depth: usize, facts: &mut Facts) {
    match value {
        _ if facts.len() >= MAX_FACTS => {}
        Value::Object(members) if depth < MAX_DEPTH => {
            let named = members.iter().filter(|(key, _)| is_name(key));
            named.for_each(|(key, member)| gather(format!("{path}.{key}"), member, depth + 1, facts));
        }
        Value::String(text) if text.len() > 40 => {}
        Value::String(_) | Value::Number(_) | Value::Bool(_) => _ = facts.insert(path, value.clone()),
        _ => {}
    }
}

#[derive(Debug, Clone)]
pub struct Rule {
    pub field: String,
    comparison: Comparison,
    bound: Bound,
}

/// What a field is compared with.
#[derive(Debug, Clone)]
enum Bound {
    Value(Value),
    Field(String),
}

impl Bound {
    /// A whole number is written without a fraction.
    fn limit(limit: f64) -> Self {
        Self::Value(limit.to_string().parse().unwrap_or_else(|_| limit.into()))
    }
}

impl Rule {
    /// The answer that the rule would give as a constraint, if it has one.
    pub fn holds(&self, facts: &Facts) -> Option<bool> {
        let bound = match &self.bound {
            Bound::Value(value) => value,
            Bound::Field(other) => facts.get(other)?,
        };
        compare(facts.get(&self.field)?, self.comparison, bound).ok()
    }

    /// Every rule that could tell these runs apart. It looks at no outcome, so counting them is a fair allowance.
    pub fn all<'f>(runs: impl Iterator<Item = &'f Facts>) -> Vec<Self> {
        let mut fields = BTreeMap::<&str, Vec<&Value>>::new();
        runs.flatten().for_each(|(field, value)| fields.entry(field).or_default().push(value));
        let is_numeric = |values: &[&Value]| values.iter().all(|value| value.is_number());
        let mut rules = Vec::new();
        for (&field, values) in &fields {
            let mut tests = Vec::new();
            if is_numeric(values) {
                let others = fields.iter().filter(|(other, values)| !other.starts_with("args.") && is_numeric(values));
                let others = others.filter(|_| field.starts_with("args.")).map(|(other, _)| other.to_string());
                tests.extend(others.map(|other| (Comparison::AtMost, Bound::Field(other))));
                for [most, least] in limits(values) {
                    tests.push((Comparison::AtMost, Bound::limit(most)));
                    tests.push((Comparison::AtLeast, Bound::limit(least)));
                }
            } else {
                let kinds: BTreeSet<_> = values.iter().map(|value| value.to_string()).collect();
                let kinds = Some(kinds).filter(|kinds| (2..=MAX_KINDS).contains(&kinds.len())).unwrap_or_default();
                let kinds: Vec<Value> = kinds.iter().filter_map(|kind| kind.parse().ok()).collect();
                // Of two rules that fit alike the first is taken, and one that forbids least should be that.
                for comparison in [Comparison::NotEqual, Comparison::Equal] {
                    tests.extend(kinds.iter().map(|kind| (comparison, Bound::Value(kind.clone()))));
                }
            }
            rules.extend(tests.into_iter().map(|(comparison, bound)| Self { field: field.into(), comparison, bound }));
        }
        rules.retain(|rule| mask::text(&rule.to_string()) == rule.to_string());
        rules
    }
}

/// In each gap between neighbouring values, the roundest upper limit and the roundest lower one.
fn limits(values: &[&Value]) -> Vec<[f64; 2]> {
    let mut numbers: Vec<_> = values.iter().filter_map(|value| value.as_f64()).collect();
    numbers.sort_by(f64::total_cmp);
    numbers.dedup();
    let roundest = |from: f64, to: f64| {
        let rounded = |digits: i32| {
            let scale = 10_f64.powi(digits.abs());
            let towards = |it: f64| if from < to { it.ceil() } else { it.floor() };
            if digits < 0 { towards(from / scale) * scale } else { towards(from * scale) / scale }
        };
        let is_inside =
            |it: &f64| it.partial_cmp(&to) == from.partial_cmp(&to) && it.partial_cmp(&to) != Some(Ordering::Equal);
        (-9..=6).map(rounded).find(is_inside).unwrap_or(from) + 0.0
    };
    let mut limits: Vec<_> =
        numbers.windows(2).map(|gap| [roundest(gap[0], gap[1]), roundest(gap[1], gap[0])]).collect();
    // People set round limits, so where there are too many to try, those are kept.
    limits.sort_by_key(|pair| pair.map(|it| it.to_string().trim_matches(['0', '-', '.']).len()).into_iter().min());
    limits.truncate(MAX_LIMITS);
    limits
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} ", self.field, self.comparison.symbol())?;
        match &self.bound {
            Bound::Value(value) => write!(f, "{value}"),
            Bound::Field(other) => f.write_str(other),
        }
    }
}
