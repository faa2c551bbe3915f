//! What a constraint could test before a call, and the rules worth trying on it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde_json::{Map, Value};

use crate::evolve::arguments::is_name;
use crate::evolve::calls::position;
use crate::skill::expression::{Comparison, compare};
use crate::skill::{Action, Skill};
use crate::trace::Trace;
use crate::trace::mask;

const MAX_FACTS: usize = 64;
const MAX_DEPTH: usize = 3;
/// A field with more values than this is an id or free text.
const MAX_KINDS: usize = 12;
const MAX_LIMITS: usize = 200;
const MAX_TEXT_BYTES: usize = 40;

/// Plain values, by the expression that reads each.
pub type Facts = BTreeMap<String, Value>;

/// As they stood at the trace's first call of the tool.
pub fn before(tool: &str, skill: &Skill, trace: &Trace) -> Option<Facts> {
    let at = position(trace, tool)?;
    let Action::ToolCall { arguments: passed, .. } = &skill.step_calling(tool)?.action else { return None };
    let mut facts = Facts::new();

    // Replay can check only the arguments that the step itself passes.
    for (name, value) in trace.calls[at].args.iter().filter(|(name, _)| passed.contains_key(*name) && is_name(name)) {
        gather(format!("args.{name}"), value, 1, &mut facts);
    }

    for step in skill.all_steps().take_while(|step| step.tool() != Some(tool)) {
        let call = step.tool().and_then(|earlier| trace.calls[..at].iter().rfind(|call| call.tool == earlier));
        let result = call.map(|call| &call.result);
        if let Some(key) = &step.output_key {
            if let Some(output) = result.or_else(|| trace.judge.get(key)) {
                gather(key.clone(), output, 0, &mut facts);
            }
        } else if let Some(Value::Object(members)) = result {
            for (name, member) in named(members) {
                gather(name.clone(), member, 1, &mut facts);
            }
        }
    }

    let is_declared = |name: &String| skill.inputs.as_ref().is_none_or(|inputs| inputs.contains(name));
    for (name, value) in named(&trace.context).filter(|(name, _)| is_declared(name)) {
        gather(format!("context.{name}"), value, 1, &mut facts);
    }
    Some(facts)
}

/// The members that an expression can name.
fn named(members: &Map<String, Value>) -> impl Iterator<Item = (&String, &Value)> {
    members.iter().filter(|(key, _)| is_name(key))
}

fn gather(path: String, value: &Value, depth: usize, facts: &mut Facts) {
    if facts.len() >= MAX_FACTS {
        return;
    }
    match value {
        Value::Object(members) if depth < MAX_DEPTH => {
            for (key, member) in named(members) {
                gather(format!("{path}.{key}"), member, depth + 1, facts);
            }
        }
        Value::String(text) if text.len() > MAX_TEXT_BYTES => {}
        Value::String(_) | Value::Number(_) | Value::Bool(_) => {
            facts.insert(path, value.clone());
        }
        _ => {}
    }
}

/// Each field, with its value in each run that has it.
type FieldValues<'f> = BTreeMap<&'f str, Vec<&'f Value>>;

#[derive(Debug, Clone)]
pub struct FactRule {
    pub field: String,
    comparison: Comparison,
    bound: Comparand,
}

/// What a field is compared with.
#[derive(Debug, Clone)]
enum Comparand {
    Value(Value),
    Field(String),
}

impl Comparand {
    /// A whole number is written without a fraction.
    fn limit(limit: f64) -> Self {
        Self::Value(limit.to_string().parse().unwrap_or_else(|_| limit.into()))
    }
}

impl FactRule {
    /// The answer that the rule would give as a constraint, if it has one.
    pub fn holds(&self, facts: &Facts) -> Option<bool> {
        let bound = match &self.bound {
            Comparand::Value(value) => value,
            Comparand::Field(other) => facts.get(other)?,
        };
        compare(facts.get(&self.field)?, self.comparison, bound).ok()
    }

    /// Every rule that could tell these runs apart. No outcome is looked at, so their number is a fair allowance for
    /// having tried many.
    pub fn all<'f>(runs: impl Iterator<Item = &'f Facts>) -> Vec<Self> {
        let mut fields = FieldValues::new();
        for (field, value) in runs.flatten() {
            fields.entry(field).or_default().push(value);
        }
        let mut rules = Vec::new();
        for (&field, values) in &fields {
            let tests = if is_numeric(values) { numeric_tests(field, values, &fields) } else { equality_tests(values) };
            rules.extend(tests.into_iter().map(|(comparison, bound)| Self { field: field.into(), comparison, bound }));
        }
        rules.retain(|rule| mask::text(&rule.to_string()) == rule.to_string());
        rules
    }
}

fn is_numeric(values: &[&Value]) -> bool {
    values.iter().all(|value| value.is_number())
}

fn numeric_tests(field: &str, values: &[&Value], fields: &FieldValues) -> Vec<(Comparison, Comparand)> {
    let is_argument = |field: &str| field.starts_with("args.");
    let mut tests = Vec::new();
    if is_argument(field) {
        let others = fields.iter().filter(|(other, values)| !is_argument(other) && is_numeric(values));
        tests.extend(others.map(|(other, _)| (Comparison::AtMost, Comparand::Field(other.to_string()))));
    }
    for [most, least] in limits(values) {
        tests.push((Comparison::AtMost, Comparand::limit(most)));
        tests.push((Comparison::AtLeast, Comparand::limit(least)));
    }
    tests
}

fn equality_tests(values: &[&Value]) -> Vec<(Comparison, Comparand)> {
    let kinds: BTreeSet<_> = values.iter().map(|value| value.to_string()).collect();
    if !(2..=MAX_KINDS).contains(&kinds.len()) {
        return Vec::new();
    }
    let kinds: Vec<Value> = kinds.iter().filter_map(|kind| kind.parse().ok()).collect();
    let mut tests = Vec::new();
    // Of two rules that fit alike the first is taken. `!=` forbids less, so it comes first.
    for comparison in [Comparison::NotEqual, Comparison::Equal] {
        tests.extend(kinds.iter().map(|kind| (comparison, Comparand::Value(kind.clone()))));
    }
    tests
}

/// In each gap between neighbouring values, the roundest upper limit and the roundest lower one.
fn limits(values: &[&Value]) -> Vec<[f64; 2]> {
    let mut numbers: Vec<_> = values.iter().filter_map(|value| value.as_f64()).collect();
    numbers.sort_by(f64::total_cmp);
    numbers.dedup();
    let mut limits: Vec<_> =
        numbers.windows(2).map(|gap| [roundest(gap[0], gap[1]), roundest(gap[1], gap[0])]).collect();
    // People set round limits, so where there are too many to try, those are kept.
    let written_length = |limit: f64| limit.to_string().trim_matches(['0', '-', '.']).len();
    limits.sort_by_key(|&[most, least]| written_length(most).min(written_length(least)));
    limits.truncate(MAX_LIMITS);
    limits
}

/// The roundest number from `from` towards `to`, but short of it. The two must differ.
fn roundest(from: f64, to: f64) -> f64 {
    let is_rising = from < to;
    let round = |number: f64| if is_rising { number.ceil() } else { number.floor() };
    let rounded = |decimals: i32| {
        let scale = 10_f64.powi(decimals.abs());
        if decimals < 0 { round(from / scale) * scale } else { round(from * scale) / scale }
    };
    let is_short_of_the_end = |number: &f64| if is_rising { *number < to } else { *number > to };
    // From whole billions down to millionths.
    let roundest = (-9..=6).map(rounded).find(is_short_of_the_end).unwrap_or(from);
    // Adding zero turns -0 into 0.
    roundest + 0.0
}

impl fmt::Display for FactRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} ", self.field, self.comparison.symbol())?;
        match &self.bound {
            Comparand::Value(value) => write!(f, "{value}"),
            Comparand::Field(other) => f.write_str(other),
        }
    }
}
