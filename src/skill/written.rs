//! A JSON or YAML definition, key for key. The comments here are the help that editors show.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Fallback, ReplyOutcome, Triggers};
use crate::document::Shape;

pub static SHAPE: Shape<Definition> = Shape::new();

/// One version of a skill.
#[derive(Deserialize, JsonSchema, Default)]
#[schemars(deny_unknown_fields, title = "skillbook skill")]
pub struct Definition {
    /// The skill's identity. It may differ from the folder's name.
    pub name: String,
    /// Semver. If given, it must agree with the file's name.
    pub version: Option<String>,
    /// What the skill is for, and what it is not for. May use `{{params.x}}`.
    pub description: String,
    /// When the skill applies. A plain list makes each phrase both a keyword and an example.
    pub triggers: Option<TriggerForm>,
    /// The higher wins when two skills claim one input.
    #[serde(default)]
    pub priority: i64,
    /// Always loaded; does not compete for inputs.
    #[serde(default)]
    pub persistent: bool,
    /// Likely follow-ups.
    #[serde(default)]
    pub next_skills: Vec<String>,
    /// Labels for selecting skills.
    #[serde(default)]
    pub tags: Vec<String>,
    /// Names that the caller supplies. Once declared, any other undefined variable is a lint error.
    pub inputs: Option<Vec<String>>,
    /// Business values, stated once and read as `params.x`.
    #[serde(default)]
    pub params: Map<String, Value>,
    /// What the skill needs from its host.
    pub requires: Option<Requires>,
    /// The flow.
    #[serde(default)]
    pub steps: Vec<Step>,
    /// Free Markdown for the model.
    pub instructions: Option<String>,
    /// Rules for the model, as text or in a form that is checked before each call.
    #[serde(default)]
    pub constraints: Vec<Constraint>,
    /// What happens when a tool fails or times out.
    pub fallback: Option<Fallback>,
    /// Whether a machine wrote this version.
    #[serde(default)]
    pub auto_generated: bool,
    /// The traces that a mined skill came from.
    #[serde(rename = "source_trace")]
    _source_trace: Option<Value>,
    /// How well those traces support it, from 0 to 1.
    #[serde(rename = "confidence")]
    _confidence: Option<f64>,
    /// Yours: skillbook does not look inside.
    #[serde(rename = "metadata")]
    _metadata: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum TriggerForm {
    Phrases(Vec<String>),
    Detailed(Triggers),
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Requires {
    /// The range of versions needed of each tool, such as ">=2.0".
    #[serde(default)]
    pub tools: IndexMap<String, String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Constraint {
    Text(String),
    Detailed(DetailedConstraint),
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct DetailedConstraint {
    /// A name for refusals and audits.
    pub id: Option<String>,
    /// The rule in words.
    pub text: Option<String>,
    /// The tool, or the tools, whose every call is checked.
    pub before: Option<TextOrList>,
    /// An expression that must hold; the call's arguments are `args`.
    pub require: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum TextOrList {
    Text(String),
    List(Vec<String>),
}

impl TextOrList {
    pub fn into_list(self) -> Vec<String> {
        match self {
            Self::Text(text) => vec![text],
            Self::List(list) => list,
        }
    }
}

#[derive(Deserialize, JsonSchema, Clone, Copy, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum StepType {
    ToolCall,
    LlmJudge,
    Ask,
    Confirm,
    Condition,
    Branch,
    ForEach,
    SkillCall,
    Reply,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Step {
    /// A name for messages, diffs and judge answers.
    pub id: Option<String>,
    /// What the step does.
    #[serde(rename = "type")]
    pub kind: Option<StepType>,
    /// The short form: a tool's name, or `branch`.
    pub action: Option<String>,
    /// What a branch tests. On any other step it is tested first, and the step is skipped if it is false.
    pub condition: Option<Condition>,
    /// Makes the condition a guard: if it is false, the run replies with this text and stops. On a `confirm`, the
    /// reply to a no.
    pub on_fail: Option<String>,
    /// The tool to call.
    pub tool: Option<String>,
    /// The skill to run.
    pub skill: Option<String>,
    /// Arguments as values; text may hold `{{ }}` templates.
    pub input: Option<Map<String, Value>>,
    /// Arguments as expressions.
    pub input_mapping: Option<Map<String, Value>>,
    /// The variable that receives the result.
    pub output_key: Option<String>,
    /// An agent may leave this call out. Replay makes it.
    pub optional: Option<bool>,
    /// The question for the model.
    pub prompt: Option<String>,
    /// The answers that the model may give.
    pub choices: Option<Vec<String>>,
    /// A JSON Schema that the model's answer must fit.
    pub schema: Option<Map<String, Value>>,
    /// A regular expression. An `ask` takes its latest match in what the user has said, and asks only if there is none.
    pub pattern: Option<String>,
    /// An expression that gives the list which a `for_each` goes through.
    pub items: Option<String>,
    /// The variable that holds each item in turn.
    #[serde(rename = "as")]
    pub item_name: Option<String>,
    /// Steps for each item.
    pub steps: Option<Vec<Step>>,
    /// Steps for when the condition holds.
    pub then: Option<Vec<Step>>,
    /// Steps for when it does not.
    #[serde(rename = "else")]
    pub otherwise: Option<Vec<Step>>,
    /// What the user is told or asked; may hold `{{ }}` templates.
    pub message: Option<String>,
    /// Ends the run after this reply.
    pub outcome: Option<ReplyOutcome>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Condition {
    Expression(String),
    Constant(bool),
}
