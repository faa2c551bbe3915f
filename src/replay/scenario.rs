//! One scenario: as it is written, and as it is run. The comments on the written form are the help that editors show.

mod flaws;
mod read;

use std::sync::Arc;

use indexmap::IndexMap;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::expect::{Expect, ExpectedRoute};
use super::fixture::Fixture;
use super::mocks::Mocks;
use crate::document::{Document, Pointer, Shape};
use crate::library::View;
use crate::policy::{Answer, Call, History};
use crate::report::Location;
use crate::skill::version;

pub static SHAPE: Shape<Written> = Shape::new();

#[derive(Debug)]
pub struct Scenario {
    pub id: String,
    pub input: Option<String>,
    pub route: ExpectedRoute,
    /// Whether the input is routed by what a host lists, as for a trigger eval, and not by all of each skill.
    pub as_host: bool,
    /// Whether it is one of skill-creator's tasks, whose prompt is only taken to be meant for its skill.
    pub is_task_eval: bool,
    pub agent_only: bool,
    pub files: Vec<Fixture>,
    /// What the view must hold for the scenario to apply: a range of a skill's versions, or its absence.
    pub versions: Vec<(String, Option<version::Range>)>,
    pub context: Map<String, Value>,
    pub turns: Vec<String>,
    pub now: Option<Timestamp>,
    pub earlier_calls: History,
    pub mocks: Mocks,
    pub judge: Map<String, Value>,
    pub expect: Expect,
    pub document: Arc<Document>,
    pub at: Pointer,
}

/// A message, the world around it, and what must happen.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields, title = "skillbook scenario", rename = "Scenario")]
pub struct Written {
    /// Unique in the library.
    id: String,
    /// For readers.
    #[serde(rename = "description")]
    _description: Option<String>,
    /// The user's message. Leave it out to run `expect.skill` without routing.
    input: Option<String>,
    /// Only a real agent can run it, so it is skipped offline.
    #[serde(default)]
    agent_only: bool,
    /// A folder of the library, whose files a host finds in its working folder.
    files: Option<String>,
    /// The user's later messages, in order. A run that needs one more has the outcome `waiting`.
    #[serde(default)]
    turns: Vec<String>,
    /// The time, such as 2026-01-05T09:00:00Z, for a flow that asks for it.
    now: Option<String>,
    /// Calls that the session made before this task, which `calls()` and `result()` see.
    #[serde(default)]
    earlier_calls: Vec<EarlierCall>,
    /// When the scenario applies: a range for `expect.skill`, or a map from skills to a range or `absent`.
    versions: Option<Versions>,
    /// What the caller supplies.
    #[serde(default)]
    context: Map<String, Value>,
    /// What each tool answers. A tool with no mock returns null.
    #[serde(default)]
    mocks: Mocks,
    /// The answers of `llm_judge` steps, by step id or `output_key`. In a loop, a list is used an answer at a time.
    #[serde(default)]
    judge: Map<String, Value>,
    /// What must happen.
    expect: Expect,
    /// Yours: skillbook does not look inside.
    #[serde(rename = "metadata")]
    _metadata: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
struct EarlierCall {
    /// The tool's name.
    tool: String,
    /// Its arguments.
    #[serde(default)]
    args: Map<String, Value>,
    /// What it returned.
    #[serde(default)]
    result: Value,
}

impl From<EarlierCall> for Call {
    fn from(EarlierCall { tool, args, result }: EarlierCall) -> Self {
        Self { tool, args, answer: Answer::Returns(result), step: None, licence: None }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Versions {
    OfExpectedSkill(String),
    BySkill(IndexMap<String, String>),
}

impl Scenario {
    /// A trigger eval.
    pub(super) fn of_routing(
        id: String,
        input: String,
        route: ExpectedRoute,
        document: &Arc<Document>,
        at: Pointer,
    ) -> Self {
        Self {
            id,
            input: Some(input),
            route,
            as_host: true,
            is_task_eval: false,
            agent_only: false,
            files: Vec::new(),
            versions: Vec::new(),
            context: Map::new(),
            turns: Vec::new(),
            now: None,
            earlier_calls: History::default(),
            mocks: Mocks::default(),
            judge: Map::new(),
            expect: Expect::default(),
            document: Arc::clone(document),
            at,
        }
    }

    /// The skill that it tests.
    pub fn skill(&self) -> Option<&str> {
        match &self.route {
            ExpectedRoute::To(name) | ExpectedRoute::NotTo(name) => Some(name),
            ExpectedRoute::Anywhere | ExpectedRoute::Nowhere | ExpectedRoute::ToAnyOf(_) => None,
        }
    }

    /// What is wrong with this skill, or none, taking the input. A scenario that expects only `loaded` accepts any.
    pub(super) fn complaint(&self, taker: Option<&str>) -> Option<String> {
        if self.route == ExpectedRoute::Anywhere && !self.expect.concerns_the_flow() {
            return None;
        }
        self.route.complaint(taker)
    }

    /// The skills that it expects, or whose versions decide whether it applies.
    pub fn named_skills(&self) -> impl Iterator<Item = &str> {
        let others =
            self.route.wanted().iter().chain(&self.expect.loaded).chain(self.versions.iter().map(|(name, _)| name));
        self.skill().into_iter().chain(others.map(String::as_str))
    }

    /// What it is known by from one revision to the next. An eval's id is only its place in its file.
    pub fn lasting_id(&self) -> String {
        match &self.input {
            Some(input) if self.as_host => format!("{:?} {input}", self.route),
            _ => self.id.clone(),
        }
    }

    /// Whether replay by itself can't pass it.
    pub fn needs_a_model(&self) -> bool {
        self.agent_only || !self.expect.rubric().is_empty()
    }

    pub fn location(&self) -> Location {
        self.document.locate(&self.at.key("id"))
    }

    /// Why it does not apply to the view, if it doesn't.
    pub fn reason_to_skip(&self, view: &View) -> Option<String> {
        let outside = |name: &str| format!("{name} is not in this view");
        let not_loaded = || self.expect.loaded.iter().map(String::as_str).find(|name| view.get(name).is_none());
        if let Some(name) = self.skill().filter(|name| !view.offers(name)).or_else(not_loaded) {
            return Some(outside(name));
        }
        if let wanted @ [first, ..] = self.route.wanted()
            && !wanted.iter().any(|name| view.offers(name))
        {
            return Some(outside(first));
        }
        self.versions.iter().find_map(|(name, range)| match (view.get(name), range) {
            (None, None) => None,
            (Some(skill), Some(range)) if range.contains(&skill.version) => None,
            (Some(skill), Some(range)) => Some(format!("it is for {name} {range}, not {}", skill.version)),
            (Some(_), None) => Some(format!("it is for views without {name}")),
            (None, Some(_)) => Some(outside(name)),
        })
    }
}
