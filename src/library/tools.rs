//! tools.json: an MCP `tools/list` result, or an OpenAI or Anthropic list of tools.

use std::sync::Arc;

use indexmap::IndexMap;
use semver::Version;
use serde_json::Value;

use super::Layout;
use crate::document::{Document, MIB, Pointer, Syntax, read_source};
use crate::report::phrase::quote;
use crate::report::{Error, Result, Source};
use crate::skill::{Skill, template, version};

#[derive(Debug, Clone)]
pub struct Tools(pub IndexMap<String, Tool>);

#[derive(Debug, Clone)]
pub struct Tool {
    pub version: Option<Version>,
    pub description: Value,
    pub read_only: bool,
    /// The JSON Schema of its arguments, or null.
    pub schema: Value,
}

impl Tools {
    /// The text of the library's catalogue, if it has one.
    pub fn source(layout: &Layout) -> Result<Option<Arc<Source>>> {
        let path = layout.tools_file();
        path.exists().then(|| read_source(&path, 64 * MIB)).transpose()
    }

    pub fn parse(source: &Arc<Source>) -> Result<Self> {
        let document = Document::new(Arc::clone(source), Syntax::Json);
        let value = document.value()?;
        let refuse = |at: &Pointer, message: String, hint: &str| Error::new(message).hint(hint).at(document.locate(at));
        let lists = ["", "/tools", "/result/tools"].into_iter();
        let Some((list_at, list)) = lists.filter_map(|at| Some((at, value.pointer(at)?.as_array()?))).next() else {
            let hint = r#"write {"tools": [{"name": "query_order"}]}, or save your server's `tools/list` result here"#;
            return Err(refuse(&Pointer::root(), "this file holds no list of tools".into(), hint));
        };
        let mut tools = IndexMap::new();
        for (position, entry) in list.iter().enumerate() {
            let at = Pointer::from(list_at).index(position);
            let field = |key| [&entry[key], &entry["function"][key]].into_iter().find(|value| !value.is_null());
            let Some(name) = field("name").and_then(Value::as_str) else {
                return Err(refuse(&at, "this tool has no name".into(), "add `name`"));
            };
            let version = field("version").map(|written| {
                let spelt = match written {
                    Value::Number(_) => document.locate(&at.key("version")).text().into(),
                    _ => template::as_text(written.clone()),
                };
                let message = format!("{} is not a version", quote(&spelt));
                version::parse(&spelt).ok_or_else(|| refuse(&at.key("version"), message, "write it like 1.2.0"))
            });
            let read_only = match field("annotations").map(|annotations| &annotations["readOnlyHint"]) {
                None | Some(Value::Null) => false,
                Some(Value::Bool(flag)) => *flag,
                Some(_) => {
                    let at = at.key("annotations").key("readOnlyHint");
                    return Err(refuse(&at, "`readOnlyHint` must be true or false".into(), "write it without quotes"));
                }
            };
            let schema = ["inputSchema", "input_schema", "parameters"].into_iter().find_map(field);
            let [description, schema] = [field("description"), schema].map(|value| value.cloned().unwrap_or_default());
            let tool = Tool { version: version.transpose()?, description, read_only, schema };
            if tools.insert(name.to_string(), tool).is_some() {
                return Err(refuse(&at, format!("the tool {} is listed twice", quote(name)), "keep one of the two"));
            }
        }
        Ok(Self(tools))
    }

    /// Each tool in the skill's `requires` that this catalogue does not provide, and what is wrong.
    pub fn unmet<'a>(&self, skill: &'a Skill) -> Vec<(&'a str, String)> {
        let unmet = skill.required_tools.iter().filter_map(|(name, range)| {
            let lack = match self.0.get(name).map(|tool| &tool.version) {
                Some(Some(version)) if range.contains(version) => return None,
                Some(None) if range.is_any() => return None,
                Some(Some(version)) => format!("tools.json has {version}"),
                Some(None) => "tools.json gives it no version".into(),
                None => "tools.json does not list it".into(),
            };
            Some((name.as_str(), format!("{} {range} is required, but {lack}", quote(name))))
        });
        unmet.collect()
    }
}

/// Any tool is taken to have side effects unless a catalogue says that it has none.
pub fn has_side_effects(tools: Option<&Tools>, name: &str) -> bool {
    !tools.and_then(|tools| tools.0.get(name)).is_some_and(|tool| tool.read_only)
}
