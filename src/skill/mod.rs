//! The model of a skill. Every file form becomes one [`Skill`], and nothing downstream asks which it was.

pub mod answer_schema;
pub mod expression;
pub mod flow;
pub mod inputs;
pub mod logic;
pub mod manual;
pub mod markdown;
mod place;
#[cfg(test)]
mod properties;
pub mod prose;
mod read;
pub mod sidecar;
mod step;
pub mod template;
pub mod variables;
pub mod version;
pub mod written;

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use expression::Expression;
pub use place::{Place, SkillLookup, StepRef};
pub use read::{ParsedDefinition, read, read_with_sidecar};
pub use step::{Action, Arguments, Precondition, Step, walk};
pub use template::{Argument, Template};

use crate::document::{Document, MIB, Pointer};
use crate::report::Location;

pub const MAX_DEFINITION_BYTES: u64 = 4 * MIB;
pub const MAX_CALL_DEPTH: usize = 16;

/// Variables that every run has, and that no step or context may set.
pub const RESERVED_NAMES: [&str; 4] = ["input", "params", "context", "args"];

#[derive(Debug, Clone)]
pub struct Skill {
    pub name: String,
    pub version: Version,
    /// The `version` field, which may disagree with the file's name.
    pub declared_version: Option<Version>,
    /// With params filled in.
    pub description: String,
    /// The description as written, `{{params.x}}` and all.
    pub written_description: String,
    pub when_to_use: Option<String>,
    pub triggers: Triggers,
    pub priority: i64,
    pub persistent: bool,
    /// Only a person may start it, by some host's switch. It is never given or offered unless it is asked for by name.
    pub manual: bool,
    pub next_skills: Vec<String>,
    pub tags: Vec<String>,
    /// `None` when the author has not declared them, which differs from declaring none.
    pub inputs: Option<Vec<String>>,
    pub params: Map<String, Value>,
    pub required_tools: IndexMap<String, version::Range>,
    /// The tools that a host lets a SKILL.md use without asking.
    pub allowed_tools: Vec<String>,
    pub steps: Vec<Step>,
    pub instructions: Option<String>,
    pub constraints: Vec<Constraint>,
    pub fallback: Fallback,
    pub auto_generated: bool,
    pub document: Arc<Document>,
    /// Every key of a SKILL.md, those that only hosts act on included.
    pub front_matter: Option<Map<String, Value>>,
    /// The SKILL.skillbook.yaml beside a SKILL.md.
    pub sidecar: Option<Arc<Document>>,
}

impl Skill {
    /// `name@version`.
    pub fn label(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }

    /// The folder of a SKILL.md, whose other files belong to it.
    pub fn folder(&self) -> Option<&Path> {
        markdown::folder_of(&self.document.source.path)
    }

    pub fn locate(&self, at: &Pointer) -> Location {
        self.document_at(at).locate(at)
    }

    /// Where it declares its version, or else its name.
    pub fn version_location(&self) -> Location {
        let pointers = ["/metadata/version", "/version"].map(Pointer::from);
        self.locate(&pointers.into_iter().find(|at| self.document.has(at)).unwrap_or("/name".into()))
    }

    /// The file that holds the value at `at`: the definition, or its sidecar.
    pub fn document_at(&self, at: &Pointer) -> &Document {
        sidecar::holder(&self.document, self.sidecar.as_deref(), at)
    }

    /// The definition, then its sidecar if it has one.
    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        std::iter::once(&*self.document).chain(self.sidecar.as_deref())
    }

    /// Every step, nested ones included, in reading order.
    pub fn all_steps(&self) -> impl Iterator<Item = &Step> {
        step::walk(&self.steps)
    }

    /// The first step that calls the tool.
    pub fn step_calling(&self, tool: &str) -> Option<&Step> {
        self.all_steps().find(|step| step.tool() == Some(tool))
    }

    /// The expressions in the steps, then those in the constraints.
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let in_steps =
            self.all_steps().flat_map(|step| step.precondition_expressions().chain(step.action_expressions()));
        in_steps.chain(self.constraints.iter().filter_map(|constraint| Some(&constraint.check.as_ref()?.require)))
    }

    pub fn constrains(&self, tool: &str) -> bool {
        self.constraints.iter().flat_map(|constraint| &constraint.check).any(|check| check.covers(tool))
    }

    /// The tools in its steps, its constraints, and its `calls()` and `result()`.
    pub fn tools_named(&self) -> BTreeSet<&str> {
        let checks = self.constraints.iter().flat_map(|constraint| &constraint.check);
        let constrained = checks.flat_map(|check| &check.before).map(String::as_str);
        let read = self.expressions().flat_map(Expression::tools_read);
        self.all_steps().filter_map(Step::tool).chain(constrained).chain(read).collect()
    }

    /// The skills that its `skill_call` steps name.
    pub fn callees(&self) -> impl Iterator<Item = &str> {
        self.all_steps().filter_map(Step::callee)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Triggers {
    /// Words or phrases that trigger the skill wherever they occur.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keywords: Vec<String>,
    /// Messages that the skill should take, as users write them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<String>,
    /// Words or phrases that keep the skill from triggering.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exclusions: Vec<String>,
    /// The score, from 0 to 1, at which the skill triggers without a keyword.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub semantic_threshold: Option<f64>,
}

#[derive(Debug, Clone)]
pub struct Constraint {
    pub at: Pointer,
    pub id: Option<String>,
    /// For the model. Empty when a checkable constraint has none.
    pub text: String,
    pub check: Option<CallCheck>,
}

/// What must hold before each call of some tools.
#[derive(Debug, Clone)]
pub struct CallCheck {
    pub before: Vec<String>,
    pub require: Expression,
}

impl CallCheck {
    pub fn covers(&self, tool: &str) -> bool {
        self.before.iter().any(|name| name == tool)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Fallback {
    /// What to do when a tool returns an error. The default is `fail`.
    pub on_tool_failure: Option<Recovery>,
    /// What to do when a tool times out. The default is `fail`.
    pub on_step_timeout: Option<Recovery>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Recovery {
    ReplyAndEscalate,
    SkipAndContinue,
    Retry,
    #[default]
    Fail,
}

impl fmt::Display for Recovery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ReplyAndEscalate => "reply_and_escalate",
            Self::SkipAndContinue => "skip_and_continue",
            Self::Retry => "retry",
            Self::Fail => "fail",
        })
    }
}

/// How a run ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ReplyOutcome {
    Completed,
    Stopped,
    Escalated,
    Failed,
}

impl fmt::Display for ReplyOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Completed => "completed",
            Self::Stopped => "stopped",
            Self::Escalated => "escalated",
            Self::Failed => "failed",
        })
    }
}

/// Reads a YAML skill, for the unit tests of any module.
#[cfg(test)]
pub fn from_yaml(text: &str) -> Skill {
    let reading = read(crate::report::Source::new("v1.yaml", text.into()), None);
    reading.skill.unwrap_or_else(|| panic!("{:#?}", reading.problems))
}
