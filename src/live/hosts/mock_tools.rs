//! The tools that a host is given for a scenario, which answer from its mocks.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::library::{Tools, View};
use crate::policy::Answer;
use crate::replay::Scenario;
use crate::replay::mocks::Mocks;
use crate::skill::Action;

/// The name of the MCP server. Hosts put it before each tool's.
pub const SERVER: &str = "mocks";

/// Model APIs take 64 characters, and a host spends some of those on the server.
const LONGEST_NAME: usize = 48;

#[derive(Serialize, Deserialize)]
pub struct MockTools {
    /// By the name that the host sees.
    pub offered: IndexMap<String, MockTool>,
    pub mocks: Mocks,
}

#[derive(Serialize, Deserialize)]
pub struct MockTool {
    /// As the skills name it.
    pub name: String,
    pub description: String,
    pub schema: Map<String, Value>,
}

impl MockTools {
    /// The catalogue, and whatever else a flow calls or the scenario mocks.
    pub fn of(catalogue: Option<&Tools>, view: &View, scenario: &Scenario) -> Self {
        let mut described = IndexMap::<&str, (String, Value)>::new();
        for step in view.skills().iter().flat_map(|skill| skill.all_steps()) {
            let Action::ToolCall { tool, arguments, .. } = &step.action else { continue };
            let (_, schema) = described.entry(tool).or_default();
            for name in arguments.keys() {
                schema["properties"][name] = json!({});
            }
        }
        for tool in scenario.mocks.tools() {
            described.entry(tool).or_default();
        }
        for (name, tool) in catalogue.iter().flat_map(|catalogue| &catalogue.by_name) {
            let (description, schema) = described.entry(name).or_default();
            *description = tool.description.as_str().unwrap_or_default().into();
            if tool.schema.is_object() {
                *schema = tool.schema.clone();
            }
        }

        let mut offered = IndexMap::new();
        for (name, (description, mut schema)) in described {
            schema["type"] = json!("object");
            let allowed = name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
            let mut spelt: String = allowed.take(LONGEST_NAME).collect();
            if offered.contains_key(&spelt) {
                spelt += &offered.len().to_string();
            }
            let description = if spelt == name { description } else { format!("The tool {name}. {description}") };
            let schema = schema.as_object().cloned().unwrap_or_default();
            offered.insert(spelt, MockTool { name: name.into(), description, schema });
        }
        Self { offered, mocks: scenario.mocks.clone() }
    }

    /// The skills' name for a tool that a host called. Any other tool keeps its name.
    pub fn name_of<'a>(&'a self, called: &'a str) -> &'a str {
        let spelt = called.strip_prefix("mcp__").and_then(|rest| rest.strip_prefix(SERVER)?.strip_prefix("__"));
        spelt.and_then(|spelt| self.offered.get(spelt)).map_or(called, |tool| &tool.name)
    }
}

/// What the model is shown of an answer, as a result or as an error.
pub fn words_of(answer: Answer) -> Result<String, String> {
    match answer {
        Answer::Returns(Value::String(text)) => Ok(text),
        Answer::Returns(result) => Ok(result.to_string()),
        Answer::Error(error) => Err(error),
        Answer::Timeout | Answer::Pending | Answer::Unrecorded => Err("the call timed out".into()),
    }
}
