//! Params, what the skill needs and may use, its fallback, and the keys that only a host or a person reads.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::Level::{Major, Minor, Patch};
use super::{Changes, Level, missing, named};
use crate::report::phrase::{quote, shorten};
use crate::skill::{Recovery, Skill};

const KEY_CHARS_SHOWN: usize = 80;

/// The keys that are compared by meaning, or not at all.
const MODELLED: [&str; 17] = [
    "name",
    "version",
    "description",
    "when_to_use",
    "triggers",
    "priority",
    "persistent",
    "next_skills",
    "tags",
    "inputs",
    "params",
    "requires",
    "steps",
    "instructions",
    "constraints",
    "fallback",
    "allowed-tools",
];

pub(super) fn diff(before: &Skill, after: &Skill, found: &mut Changes) {
    for (name, old, new) in members(&before.params, &after.params) {
        found.setting(Minor, format!("params.{name}"), &shorten(name, KEY_CHARS_SHOWN), old, new);
    }

    let [old, new] = [before, after].map(|skill| {
        skill.required_tools.iter().map(|(tool, range)| (tool.clone(), range.to_string().into())).collect()
    });
    for (tool, old, new) in members(&old, &new) {
        let name = format!("the version needed of {}", quote(tool));
        found.setting(Minor, format!("requires.tools.{tool}"), &name, old, new);
    }

    for (key, old, new) in [
        ("on_tool_failure", before.fallback.on_tool_failure, after.fallback.on_tool_failure),
        ("on_step_timeout", before.fallback.on_step_timeout, after.fallback.on_step_timeout),
    ] {
        let [old, new] = [old, new].map(Option::unwrap_or_default);
        // Going on past a failed call removes a stop that later steps relied on.
        let level = if new == Recovery::SkipAndContinue { Major } else { Minor };
        found.setting(level, format!("fallback.{key}"), key, old.to_string().into(), new.to_string().into());
    }

    allowed_tools(&before.allowed_tools, &after.allowed_tools, found);

    let [old, new] = [before, after].map(other_keys);
    for (key, old, new) in members(&old, &new) {
        found.setting(level_of(key), key, &shorten(key, KEY_CHARS_SHOWN), old, new);
    }
}

/// Each key of either map, with its two values.
pub(super) fn members<'a>(
    old: &'a Map<String, Value>,
    new: &'a Map<String, Value>,
) -> impl Iterator<Item = (&'a String, Value, Value)> {
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    keys.into_iter().map(|key| (key, old.get(key).cloned().into(), new.get(key).cloned().into()))
}

/// A tool that may now run without asking is a lost guard.
fn allowed_tools(old: &[String], new: &[String], found: &mut Changes) {
    let widened = uncovered(new, old);
    if !widened.is_empty() {
        let message = format!("widens allowed-tools: {} may run without asking", named("tool", &widened));
        found.add(Major, "allowed-tools", old, new, message);
    }
    let narrowed = uncovered(old, new);
    if !narrowed.is_empty() {
        let message = format!("narrows allowed-tools: drops {}", named("grant", &narrowed));
        found.add(Minor, "allowed-tools", old, new, message);
    }
}

/// The tools that none of the grants allows.
pub(super) fn uncovered<'a>(tools: &'a [String], grants: &[String]) -> Vec<&'a str> {
    let mut uncovered = missing(tools, grants, str::to_owned);
    uncovered.retain(|tool| !grants.iter().any(|grant| covers(grant, tool)));
    uncovered
}

/// `Bash` covers `Bash(git:*)`, which covers `Bash(git log:*)` and not `Bash(gitk)`.
fn covers(grant: &str, tool: &str) -> bool {
    let [grant, tool] = [grant, tool].map(|text| text.trim().replace(":*)", " *)").replace("(*)", ""));
    match grant.strip_suffix("*)").or_else(|| grant.strip_suffix('*')) {
        Some(start) => tool.starts_with(start) || tool == format!("{})", start.trim_end()),
        None => tool == grant || tool.starts_with(&format!("{grant}(")),
    }
}

fn other_keys(skill: &Skill) -> Map<String, Value> {
    let Ok(Value::Object(mut keys)) = skill.document.value() else { return Map::new() };
    keys.retain(|key, value| {
        let is_default = key == "auto_generated" && *value == false;
        !MODELLED.contains(&key.as_str()) && !is_default
    });
    if let Some(Value::Object(metadata)) = keys.get("metadata").cloned() {
        keys.remove("metadata");
        let entries = metadata.into_iter().filter(|(key, _)| key != "version");
        keys.extend(entries.map(|(key, value)| (format!("metadata.{key}"), value)));
    }
    keys
}

/// Some front matter tells a host who may start the skill, or what runs with it. The rest describes.
fn level_of(key: &str) -> Level {
    match key {
        "disable-model-invocation" | "user-invocable" | "hooks" | "disallowed-tools" => Major,
        "model" | "effort" | "context" | "agent" | "paths" | "shell" | "arguments" | "compatibility" => Minor,
        _ => Patch,
    }
}
