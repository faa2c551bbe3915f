//! tools.json: an MCP `tools/list` result, or an OpenAI or Anthropic list of tools.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;
use semver::Version;
use serde_json::Value;

use super::Layout;
use crate::document::{Document, MIB, Pointer, Syntax, read_optional_source};
use crate::report::phrase::quote;
use crate::report::{Error, Result, Source};
use crate::skill::{Skill, template, version};

#[derive(Debug, Clone)]
pub struct Tools {
    pub by_name: IndexMap<String, Tool>,
    /// The places where the file stands for more tools than it lists.
    gaps: Vec<Error>,
}

#[derive(Debug, Clone, Default)]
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
        read_optional_source(&layout.tools_file(), 64 * MIB)
    }

    pub fn parse(source: &Arc<Source>) -> Result<Self> {
        let document = Document::new(Arc::clone(source), Syntax::Json);
        let value = document.value()?;
        let mut reader = CatalogueReader { document: &document, tools: IndexMap::new(), gaps: Vec::new() };
        if value.is_array() {
            reader.list(&value, &Pointer::root())?;
        } else if !reader.page(&value, &Pointer::root(), true)? {
            let hint = r#"write {"tools": [{"name": "query_order"}]}, or save your server's `tools/list` result here"#;
            return Err(reader.fault(&Pointer::root(), "this file holds no list of tools", hint));
        }
        Ok(Self { by_name: reader.tools, gaps: reader.gaps })
    }

    /// Why a tool that is not listed may exist all the same.
    pub fn gaps(&self) -> &[Error] {
        &self.gaps
    }

    /// Each tool in the skill's `requires` that this catalogue does not provide, and what is wrong.
    pub fn unmet<'a>(&self, skill: &'a Skill) -> Vec<(&'a str, String)> {
        let unmet = skill.required_tools.iter().filter_map(|(name, range)| {
            let lack = match self.by_name.get(name).map(|tool| &tool.version) {
                Some(Some(version)) if range.contains(version) => return None,
                Some(None) if range.is_any() => return None,
                Some(Some(version)) => format!("tools.json has {version}"),
                Some(None) => "tools.json gives it no version".into(),
                None => match self.gaps().first() {
                    Some(gap) => format!("tools.json does not list it ({})", gap.message),
                    None => "tools.json does not list it".into(),
                },
            };
            Some((name.as_str(), format!("{} {range} is required, but {lack}", quote(name))))
        });
        unmet.collect()
    }
}

struct CatalogueReader<'a> {
    document: &'a Document,
    tools: IndexMap<String, Tool>,
    gaps: Vec<Error>,
}

impl CatalogueReader<'_> {
    fn fault(&self, at: &Pointer, message: impl Into<String>, hint: &str) -> Error {
        Error::new(message).hint(hint).at(self.document.locate(at))
    }

    /// Reads a `tools/list` result, or a response that holds one. Returns false if the value is neither.
    fn page(&mut self, value: &Value, at: &Pointer, is_last: bool) -> Result<bool> {
        if !value["tools"].is_array() {
            return if value["result"].is_object() {
                self.page(&value["result"], &at.key("result"), is_last)
            } else {
                Ok(false)
            };
        }
        self.list(&value["tools"], &at.key("tools"))?;
        let cursor = ["nextCursor", "next_cursor"].into_iter().find(|key| value[key].is_string());
        if is_last && let Some(key) = cursor {
            let hint = "fetch the other pages, and save all of them as one list";
            self.gaps.push(self.fault(&at.key(key), "the list of tools goes on in another page", hint));
        }
        Ok(true)
    }

    fn list(&mut self, list: &Value, at: &Pointer) -> Result<()> {
        let entries = list.as_array().map_or(&[][..], Vec::as_slice);
        let mut names = HashSet::new();
        for (position, entry) in entries.iter().enumerate() {
            let at = at.index(position);
            let kind = entry["type"].as_str().unwrap_or_default();
            let details = ["function", "custom"].into_iter().find(|key| entry[key].is_object());
            let name = entry["name"].as_str().or_else(|| entry[details?]["name"].as_str());
            match (kind, name) {
                ("namespace", _) => self.list(&entry["tools"], &at.key("tools"))?,
                (_, Some(name)) => {
                    if !names.insert(name) {
                        let message = format!("the tool {} is listed twice", quote(name));
                        return Err(self.fault(&at, message, "keep one of the two"));
                    }
                    let tool = self.tool(entry, details.map_or(&Value::Null, |key| &entry[key]), &at)?;
                    self.add(name, tool);
                }
                ("" | "function" | "custom", None) => {
                    let is_last = position + 1 == entries.len();
                    let was_page = kind.is_empty() && self.page(entry, &at, is_last)?;
                    if !was_page {
                        return Err(self.fault(&at, "this tool has no name", "add `name`"));
                    }
                }
                _ if kind == "mcp" || kind.contains("toolset") => self.toolset(entry, kind, &at)?,
                _ => self.add(built_in_name(kind), Tool::default()),
            }
        }
        Ok(())
    }

    /// An entry that stands for a server's tools, or for a set of the provider's. It may or may not name them.
    fn toolset(&mut self, entry: &Value, kind: &str, at: &Pointer) -> Result<()> {
        if entry["tools"].is_array() {
            return self.list(&entry["tools"], &at.key("tools"));
        }
        let allowed = &entry["allowed_tools"];
        let allowed = allowed.as_array().or(allowed["tool_names"].as_array());
        let configured = entry["configs"].as_object().into_iter().flatten().map(|(name, _)| name.as_str());
        for name in allowed.into_iter().flatten().filter_map(Value::as_str).chain(configured) {
            self.tools.entry(name.into()).or_default();
        }
        if allowed.is_none() && entry["default_config"]["enabled"] != false {
            let label = entry["server_label"].as_str().or(entry["mcp_server_name"].as_str()).unwrap_or(kind);
            let message = format!("the tools of {} are not listed", quote(label));
            self.gaps.push(self.fault(at, message, "put them in place of this entry, as `tools/list` gives them"));
        }
        Ok(())
    }

    /// OpenAI's chat format has a tool's fields in `details`.
    fn tool(&self, entry: &Value, details: &Value, at: &Pointer) -> Result<Tool> {
        let field = |key: &str| [&entry[key], &details[key]].into_iter().find(|value| !value.is_null());
        let version = field("version").map(|written| {
            let spelt = match written {
                Value::Number(_) => self.document.locate(&at.key("version")).text().into(),
                _ => template::as_text(written.clone()),
            };
            let message = format!("{} is not a version", quote(&spelt));
            version::parse(&spelt).ok_or_else(|| self.fault(&at.key("version"), message, "write it like 1.2.0"))
        });
        let read_only = match field("annotations").map(|annotations| &annotations["readOnlyHint"]) {
            None | Some(Value::Null) => false,
            Some(Value::Bool(flag)) => *flag,
            Some(_) => {
                let at = at.key("annotations").key("readOnlyHint");
                return Err(self.fault(&at, "`readOnlyHint` must be true or false", "write it without quotes"));
            }
        };
        let schema =
            ["inputSchema", "input_schema", "parameters"].into_iter().find_map(field).cloned().unwrap_or_default();
        let description = field("description").cloned().unwrap_or_default();
        Ok(Tool { version: version.transpose()?, description, read_only, schema })
    }

    /// Two namespaces or servers may each have a tool of one name. Only what holds for both is kept.
    fn add(&mut self, name: &str, mut tool: Tool) {
        if let Some(other) = self.tools.get(name).filter(|other| !other.is_only_a_name()) {
            tool.read_only &= other.read_only;
            tool.version = tool.version.filter(|version| other.version.as_ref() == Some(version));
            if tool.schema != other.schema {
                tool.schema = Value::Null;
            }
        }
        self.tools.insert(name.into(), tool);
    }
}

impl Tool {
    fn is_only_a_name(&self) -> bool {
        !self.read_only && self.version.is_none() && self.description.is_null() && self.schema.is_null()
    }
}

/// A provider's own tool has only a type, which may carry a revision. This is the name that its calls have in a log.
fn built_in_name(kind: &str) -> &str {
    let undated = kind.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '_');
    let name = undated.trim_end_matches("_preview");
    if name == "computer_use" { "computer" } else { name }
}

/// Any tool is taken to have side effects unless a catalogue says that it has none.
pub fn has_side_effects(tools: Option<&Tools>, name: &str) -> bool {
    !tools.and_then(|tools| tools.by_name.get(name)).is_some_and(|tool| tool.read_only)
}
