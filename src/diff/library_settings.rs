//! What changed around the skills: the settings, the tool catalogue and the running canaries.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::values::{ValueDifference, differences};
use crate::document::{Document, MIB, Pointer, Syntax, read_optional_source};
use crate::library::Library;
use crate::library::tools::Tool;
use crate::report::Result;
use crate::report::phrase::quote;

#[derive(Debug)]
pub struct SettingChange {
    /// Its name, without the folder.
    pub file: String,
    pub difference: ValueDifference,
}

pub(super) fn diff(past: &Library, library: &Library) -> Vec<SettingChange> {
    let layout = &library.layout;
    let mut changes = Vec::new();
    let mut add = |file: &Path, found: Vec<ValueDifference>| {
        let file = file.file_name().unwrap_or_default().to_string_lossy();
        changes.extend(found.into_iter().map(|difference| SettingChange { file: file.to_string(), difference }));
    };
    add(&layout.config_file(), settings(past, library));
    add(&layout.tools_file(), tools(past, library));
    add(&layout.state_file(), canaries(past, library));
    changes
}

fn settings(past: &Library, library: &Library) -> Vec<ValueDifference> {
    match [past, library].map(written_settings) {
        [Ok(old), Ok(new)] => differences(&old, &new, |_| true),
        [_, Err(error)] => vec![ValueDifference::of_whole(format!("cannot be read: {}", error.message))],
        [Err(_), Ok(_)] => vec![ValueDifference::of_whole("can be read again")],
    }
}

fn written_settings(library: &Library) -> Result<Value> {
    let path = library.layout.config_file();
    let Some(source) = read_optional_source(&path, 4 * MIB)? else { return Ok(json!({})) };
    let value = Document::new(source, Syntax::Yaml).value()?;
    Ok(if value.is_null() { json!({}) } else { value })
}

fn tools(past: &Library, library: &Library) -> Vec<ValueDifference> {
    let (old, new) = match (past.tools(), library.tools()) {
        (Ok(Some(old)), Ok(Some(new))) => (&old.by_name, &new.by_name),
        (Ok(None), Ok(None)) => return Vec::new(),
        (_, Err(error)) => return vec![ValueDifference::of_whole(format!("cannot be read: {}", error.message))],
        (_, Ok(None)) => return vec![ValueDifference::of_whole("is removed, so no call is checked against it")],
        (Ok(None) | Err(_), Ok(Some(new))) => (&Default::default(), &new.by_name),
    };
    let mut found = Vec::new();
    let whole = |name: &str, message| ValueDifference { path: name.into(), ..ValueDifference::of_whole(message) };
    for (name, tool) in old {
        match new.get(name) {
            Some(now) => {
                let [before, after] = [tool, now].map(|tool| json!({name: fields(tool)}));
                found.extend(differences(&before, &after, is_set_in_schema));
            }
            None => {
                let removal = whole(name, format!("removes the tool {}", quote(name)));
                found.push(ValueDifference { before: fields(tool), ..removal });
            }
        }
    }
    for (name, tool) in new.iter().filter(|(name, _)| !old.contains_key(*name)) {
        let hint = if tool.read_only { ", with readOnlyHint" } else { "" };
        found.push(ValueDifference {
            after: fields(tool),
            ..whole(name, format!("adds the tool {}{hint}", quote(name)))
        });
    }
    found
}

fn is_set_in_schema(at: &Pointer) -> bool {
    at.as_str().ends_with("/required") || at.as_str().ends_with("/enum")
}

/// What skillbook reads of a tool, under MCP's names whichever form the catalogue has.
fn fields(tool: &Tool) -> Value {
    json!({
        "readOnlyHint": tool.read_only,
        "version": tool.version,
        "description": tool.description,
        "inputSchema": tool.schema,
    })
}

fn canaries(past: &Library, library: &Library) -> Vec<ValueDifference> {
    let [old, new] = [past, library].map(|library| {
        let mut running = Map::new();
        for (name, releases) in library.state.iter().flat_map(|state| &state.skills) {
            if let Some(canary) = &releases.canary {
                running.insert(name.clone(), json!({"canary": format!("{} at {}%", canary.version, canary.percent)}));
            }
        }
        Value::Object(running)
    });
    differences(&old, &new, |_| false)
}
