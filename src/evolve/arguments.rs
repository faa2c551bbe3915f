//! Writes steps for recorded calls, tracing each argument to where its value came from.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use crate::library::Tools;
use crate::skill::RESERVED_NAMES;
use crate::skill::expression::equal;
use crate::skill::template::as_text;
use crate::text::{normalize, whole_names};
use crate::trace::{Call, mask};

/// The share of runs that must agree on a value's source.
pub const AGREEMENT: f64 = 0.8;
/// A value is written as a constant only if this many different requests had it.
const REQUESTS_FOR_A_CONSTANT: usize = 3;
const MAX_CONSTANT_BYTES: usize = 80;
/// Words that an expression cannot use as a name.
const KEYWORDS: [&str; 13] =
    ["and", "or", "not", "in", "is", "defined", "true", "false", "null", "none", "True", "False", "None"];

/// What one recorded run knew at the point where the next step goes.
#[derive(Default)]
pub struct RunKnowledge {
    pub input: String,
    pub variables: Map<String, Value>,
    /// Each result so far, as text, by the tool that gave it.
    pub results: Vec<(String, String)>,
}

pub struct StepWriter<'a> {
    pub runs: Vec<RunKnowledge>,
    pub tools: Option<&'a Tools>,
    /// The variables and step ids in use.
    pub taken: HashSet<String>,
    /// The variables that the caller must supply for the steps written so far.
    pub inputs: Vec<String>,
    /// How many `llm_judge` steps there is still room for.
    pub spare_steps: usize,
}

/// One argument's value in each run that passed it, by the run's position.
pub type Values<'v> = Vec<(usize, &'v Value)>;

impl StepWriter<'_> {
    /// The step for a tool, after any that pick its arguments out of earlier results. `calls` has an entry for each run.
    pub fn write(&mut self, tool: &str, optional: bool, calls: &[Option<&Call>]) -> Vec<Value> {
        self.write_given(tool, optional, calls, &Map::new())
    }

    /// Like `write`, where the expressions of some arguments are known already.
    pub fn write_given(
        &mut self,
        tool: &str,
        optional: bool,
        calls: &[Option<&Call>],
        given: &Map<String, Value>,
    ) -> Vec<Value> {
        let mut steps = Vec::new();
        let mut literals = Map::new();
        let mut mapping = given.clone();
        for (name, values) in self.usual_arguments(tool, calls) {
            if given.contains_key(name) {
                continue;
            }
            if let Some(expression) = self.source(name, &values) {
                mapping.insert(name.into(), expression.into());
            } else if let Some(constant) = self.constant(&values) {
                literals.insert(name.into(), constant.clone());
            } else {
                let variable = self.variable(tool, name, &values, &mut steps);
                for &(run, value) in &values {
                    self.runs[run].variables.insert(variable.clone(), value.clone());
                }
                mapping.insert(name.into(), variable.into());
            }
        }

        let id = self.unused(&identifier(tool));
        let output_key = self.unused(&format!("{id}_result"));
        for (run, call) in self.runs.iter_mut().zip(calls) {
            let Some(call) = call else { continue };
            run.results.push((tool.into(), normalize(&as_text(call.result.clone()))));
            // No expression may count on a call that an agent can leave out.
            if !optional {
                run.variables.insert(output_key.clone(), call.result.clone());
            }
        }

        let mut step = json!({"id": id, "type": "tool_call", "tool": tool});
        if optional {
            step["optional"] = true.into();
        }
        if !literals.is_empty() {
            step["input"] = literals.into();
        }
        if !mapping.is_empty() {
            step["input_mapping"] = mapping.into();
        }
        step["output_key"] = output_key.into();
        steps.push(step);
        steps
    }

    /// The arguments that the tool requires, and those that it accepts and most calls passed.
    fn usual_arguments<'v>(&self, tool: &str, calls: &[Option<&'v Call>]) -> IndexMap<&'v str, Values<'v>>
    where
        Self: 'v,
    {
        let schema = self.tools.and_then(|tools| tools.by_name.get(tool)).map_or(&Value::Null, |tool| &tool.schema);
        let required: Vec<_> = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        let mut arguments: IndexMap<_, Values> = required.iter().map(|&name| (name, Vec::new())).collect();
        for (run, call) in calls.iter().enumerate() {
            let Some(call) = *call else { continue };
            for (name, value) in call.args.iter().filter(|(_, value)| !value.is_null()) {
                arguments.entry(name).or_default().push((run, value));
            }
        }
        let is_accepted = |name: &str| schema["properties"].as_object().is_none_or(|known| known.contains_key(name));
        let made = calls.iter().flatten().count();
        arguments.retain(|name, values| required.contains(name) || is_accepted(name) && 2 * values.len() > made);
        arguments
    }

    /// The expression that had the value in nearly every run.
    pub fn source(&self, name: &str, values: &Values) -> Option<String> {
        let is_namesake = |path: &str| identifier(path.rsplit('.').next().unwrap_or(path)) == identifier(name);
        let mut support = BTreeMap::<String, usize>::new();
        for &(run, value) in values {
            let RunKnowledge { input, variables, .. } = &self.runs[run];
            let mut paths = Vec::new();
            if value == input.as_str() {
                paths.push("input".to_string());
            }
            for (variable, held) in variables {
                find(value, held, variable.clone(), &mut paths);
            }
            // A flag or a small number is equal to many things by chance.
            let is_telling = as_text(value.clone()).chars().count() >= 2 && !value.is_boolean();
            for path in paths.into_iter().filter(|path| is_telling || is_namesake(path)) {
                *support.entry(path).or_default() += 1;
            }
        }
        let agreed = support.into_iter().filter(|&(_, runs)| runs as f64 >= AGREEMENT * values.len() as f64);
        let (best, _) = agreed.min_by_key(|(path, runs)| (Reverse(*runs), !is_namesake(path), path.len()))?;
        Some(best)
    }

    /// A value that never varied although the requests did, and that nobody had mentioned.
    fn constant<'v>(&self, values: &Values<'v>) -> Option<&'v Value> {
        let (_, first) = *values.first()?;
        let requests: HashSet<_> = values.iter().map(|&(run, _)| &self.runs[run].input).collect();
        let mut masked = first.clone();
        mask::value(&mut masked);
        let is_fixed = requests.len() >= REQUESTS_FOR_A_CONSTANT && values.iter().all(|(_, value)| equal(value, first));
        let is_plain =
            masked == *first && !first.to_string().contains("{{") && first.to_string().len() <= MAX_CONSTANT_BYTES;
        let was_met = |&(run, _): &(usize, _)| {
            mentions(&normalize(&self.runs[run].input), first) || self.giver(run, first).is_some()
        };
        (is_fixed && is_plain && !values.iter().all(was_met)).then_some(first)
    }

    /// The tool whose result held a value that the user's message did not.
    fn giver(&self, run: usize, value: &Value) -> Option<&str> {
        let RunKnowledge { input, results, .. } = &self.runs[run];
        let (tool, _) = results.iter().rfind(|(_, result)| mentions(result, value))?;
        if mentions(&normalize(input), value) { None } else { Some(tool) }
    }

    /// The most frequent giver, if more than half of the values have one.
    fn usual_giver(&self, values: &Values) -> Option<String> {
        let givers: Vec<_> = values.iter().filter_map(|&(run, value)| self.giver(run, value)).collect();
        if 2 * givers.len() <= values.len() {
            return None;
        }
        let usual = givers.iter().max_by_key(|giver| givers.iter().filter(|other| other == giver).count())?;
        Some(usual.to_string())
    }

    /// A variable for a value that no expression gives: the model picks it from a result, or the caller supplies it.
    fn variable(&mut self, tool: &str, name: &str, values: &Values, steps: &mut Vec<Value>) -> String {
        let plain = identifier(name);
        let fits = |&(run, value): &(usize, &Value)| {
            self.runs[run].variables.get(&plain).is_none_or(|held| equal(held, value))
        };
        if self.inputs.contains(&plain) && values.iter().all(fits) {
            return plain;
        }
        let giver = if self.spare_steps > 0 { self.usual_giver(values) } else { None };
        let wanted = if self.taken.contains(&plain) { format!("{}_{plain}", identifier(tool)) } else { plain };
        let variable = self.unused(&wanted);
        match giver {
            Some(giver) => {
                self.spare_steps -= 1;
                let prompt = format!("From what {giver} returned, which {name} does {tool} need for this request?");
                let id = self.unused(&format!("pick_{variable}"));
                steps.push(json!({"id": id, "type": "llm_judge", "prompt": prompt.replace("{{", "{ {"), "output_key": variable}));
            }
            None => self.inputs.push(variable.clone()),
        }
        variable
    }

    /// Takes the name if it is free, and else the first free one like it.
    pub fn unused(&mut self, name: &str) -> String {
        let ordinals = ["second", "third", "fourth", "fifth"].map(|ordinal| format!("{ordinal}_{name}"));
        let numbered = (6..).map(|number| format!("{name}_{number}"));
        let mut names = std::iter::once(name.to_string()).chain(ordinals).chain(numbered);
        names.find(|name| self.taken.insert(name.clone())).unwrap_or_default()
    }
}

/// Whether the normalized text holds the value, or each item of a list.
pub fn mentions(text: &str, value: &Value) -> bool {
    match value {
        Value::Array(items) => !items.is_empty() && items.iter().all(|item| mentions(text, item)),
        Value::String(_) | Value::Number(_) => {
            let value = normalize(&as_text(value.clone()));
            !value.is_empty() && whole_names(text, &value, "").next().is_some()
        }
        _ => false,
    }
}

/// Each expression under `path` whose value is `wanted`.
pub fn paths_to(wanted: &Value, held: &Value, path: &str) -> Vec<String> {
    let mut paths = Vec::new();
    find(wanted, held, path.into(), &mut paths);
    paths
}

/// Adds each expression under `path` whose value is `wanted`.
fn find(wanted: &Value, held: &Value, path: String, paths: &mut Vec<String>) {
    match held {
        _ if equal(held, wanted) => paths.push(path),
        Value::Object(members) => {
            for (key, member) in members.iter().filter(|(key, _)| is_name(key)) {
                find(wanted, member, format!("{path}.{key}"), paths);
            }
        }
        // Taking the first item of a list may be a rule. A match with a later item is chance.
        Value::Array(items) if !items.is_empty() => find(wanted, &items[0], format!("{path}[0]"), paths),
        _ => {}
    }
}

/// Whether an expression can spell it after a dot.
pub fn is_name(key: &str) -> bool {
    key.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && key.chars().all(|c| c.is_alphanumeric() || c == '_')
        && !KEYWORDS.contains(&key)
        && mask::text(key) == key
}

/// `createTicket` and `mcp__desk__create-ticket` as `create_ticket`.
pub fn identifier(name: &str) -> String {
    let name = name.strip_prefix("mcp__").and_then(|rest| rest.split_once("__")).map_or(name, |(_, tool)| tool);
    let mut spaced = String::new();
    for (before, c) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        if c.is_uppercase() && before.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase().map(|c| if c.is_alphanumeric() { c } else { ' ' }));
    }
    let joined = spaced.split_whitespace().collect::<Vec<_>>().join("_");
    if is_name(&joined) && !RESERVED_NAMES.contains(&joined.as_str()) { joined } else { format!("the_{joined}") }
}
