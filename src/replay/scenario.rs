//! One scenario: as it is written, and as it is run. The comments on the written form are the help that editors show.

use std::sync::Arc;

use indexmap::IndexMap;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::expect::{Expect, ExpectedRoute, ExpectedText};
use super::fixture::Fixture;
use super::mocks::Mocks;
use crate::document::{Document, Pointer, Shape};
use crate::library::{Library, View};
use crate::policy::{Answer, Call, History};
use crate::report::phrase::quote;
use crate::report::{Error, Location, Result};
use crate::skill::expression::{Pattern, parse_time};
use crate::skill::{RESERVED_NAMES, version};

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
    /// Refuses whatever could let a scenario pass by accident.
    pub(super) fn read(value: Value, document: &Arc<Document>, at: Pointer, library: &Library) -> Result<Self> {
        let tools_are_blank = value.pointer("/expect/tools").is_some_and(Value::is_null);
        let mut written = SHAPE.read_exact(value, document, &at)?;
        let locate = |keys: &[&str]| document.locate(&keys.iter().fold(at.clone(), |at, key| at.key(key)));
        let refuse = |keys: &[&str], message: &str, hint: &str| Error::new(message).hint(hint).at(locate(keys));
        if tools_are_blank {
            return Err(refuse(&["expect", "tools"], "`tools` has no value", "write [] for no call, or leave it out"));
        }
        let known = |name: &str, keys: &[&str]| {
            library.name_of(name).map(String::from).map_err(|unknown| unknown.at(locate(keys)))
        };
        let route = match written.expect.skill.take() {
            None => ExpectedRoute::Anywhere,
            Some(None) => ExpectedRoute::Nowhere,
            Some(Some(names)) => match names.items() {
                [] => {
                    return Err(refuse(
                        &["expect", "skill"],
                        "the list is empty",
                        "write null if no skill may trigger",
                    ));
                }
                [name] => ExpectedRoute::To(known(name, &["expect", "skill"])?),
                names => ExpectedRoute::ToAnyOf(
                    names.iter().map(|it| known(it, &["expect", "skill"])).collect::<Result<_>>()?,
                ),
            },
        };
        for name in &mut written.expect.loaded {
            *name = known(name, &["expect", "loaded"])?;
        }
        let range = |text: &str, keys: &[&str]| {
            let message = format!("{} is not a range of versions", quote(text));
            version::Range::parse(text).ok_or_else(|| refuse(keys, &message, "write it like \">=1.1.0\""))
        };
        let versions = match (written.versions, &route) {
            (None, _) => Vec::new(),
            (Some(Versions::OfExpectedSkill(text)), ExpectedRoute::To(name)) => {
                vec![(name.clone(), Some(range(&text, &["versions"])?))]
            }
            (Some(Versions::OfExpectedSkill(_)), _) => {
                let hint = "name the skill in `expect.skill`, or write a map: {skill_name: \">=1.1.0\"}";
                return Err(refuse(&["versions"], "these versions are of no skill", hint));
            }
            (Some(Versions::BySkill(ranges)), _) => {
                let read = |(name, text): (String, String)| match (["versions", &name], text.as_str()) {
                    (keys, "absent") => Ok((known(&name, &keys).unwrap_or_else(|_| name.clone()), None)),
                    (keys, text) => Ok((known(&name, &keys)?, Some(range(text, &keys)?))),
                };
                ranges.into_iter().map(read).collect::<Result<_>>()?
            }
        };
        let read_time = |text: String| {
            let message = format!("{} is not a time", quote(&text));
            parse_time(&text).ok_or_else(|| refuse(&["now"], &message, "write it like 2026-01-05T09:00:00Z"))
        };
        let now = written.now.map(read_time).transpose()?;
        let earlier_calls = written.earlier_calls.into_iter().map(Call::from).collect();
        let fixture = written.files.map(|path| Fixture::of_scenario(&path, &document.source.path, &library.layout));
        let files = Vec::from_iter(fixture.transpose().map_err(|error| error.at(locate(&["files"])))?);
        let Written { id, input, agent_only, context, turns, mocks, judge, expect, .. } = written;
        let document = Arc::clone(document);
        Self {
            id,
            input,
            route,
            as_host: false,
            is_task_eval: false,
            agent_only,
            files,
            versions,
            context,
            turns,
            now,
            earlier_calls,
            mocks,
            judge,
            expect,
            document,
            at,
        }
        .checked()
    }

    /// A trigger eval.
    pub(super) fn of_routing(
        id: String,
        input: String,
        route: ExpectedRoute,
        document: &Arc<Document>,
        at: Pointer,
    ) -> Self {
        let (versions, context, mocks, judge, expect) = Default::default();
        Self {
            id,
            input: Some(input),
            route,
            as_host: true,
            is_task_eval: false,
            agent_only: false,
            files: Vec::new(),
            versions,
            context,
            turns: Vec::new(),
            now: None,
            earlier_calls: History::default(),
            mocks,
            judge,
            expect,
            document: Arc::clone(document),
            at,
        }
    }

    pub(super) fn checked(self) -> Result<Self> {
        let Some((keys, message, hint)) = self.flaw() else { return Ok(self) };
        let at = keys.iter().fold(self.at.clone(), |at, key| at.key(key));
        Err(Error::new(message).hint(hint).at(self.document.locate(&at)))
    }

    /// The keys that lead to what makes no sense, a message and a hint.
    fn flaw(&self) -> Option<(Vec<&str>, String, &'static str)> {
        let expect = &self.expect;
        let blank = |text: &str| text.trim().is_empty();
        let reserved = RESERVED_NAMES.into_iter().find(|name| self.context.contains_key(*name));
        let checks_routing = self.input.is_some() && self.route != ExpectedRoute::Anywhere || !expect.loaded.is_empty();
        let in_expect = expect.patterns().into_iter().map(|(key, pattern)| (vec!["expect", key], pattern));
        for (keys, pattern) in in_expect.chain(self.mocks.patterns().map(|pattern| (vec!["mocks"], pattern))) {
            if let Err(why) = Pattern::new(pattern.into()).regex() {
                return Some((keys, why, "correct the regular expression; in YAML, put it in single quotes"));
            }
        }
        let (keys, message, hint) = if let Some(name) = reserved {
            return Some((vec!["context", name], format!("{} is reserved", quote(name)), "choose another name"));
        } else if let Some(tool) = self.mocks.ambiguous() {
            (vec!["mocks", tool], "this mock gives two answers", "keep one of `returns`, `error` and `timeout`")
        } else if blank(&self.id) {
            (vec!["id"], "the id is empty", "name the scenario")
        } else if self.input.as_deref().is_some_and(blank) {
            (vec!["input"], "the input is empty", "write the user's message, or leave `input` out")
        } else if expect.reply().iter().any(ExpectedText::is_blank) {
            (vec!["expect", "reply"], "every reply contains the empty text", "write a part of the reply")
        } else if expect.reply_never().iter().any(ExpectedText::is_blank) {
            (vec!["expect", "reply_never"], "every reply contains the empty text", "write what must not be said")
        } else if expect.rubric().iter().any(|criterion| blank(criterion)) {
            (vec!["expect", "rubric"], "a statement of the rubric is empty", "write what must be true of the run")
        } else if self.input.is_none() && self.skill().is_none() {
            (vec![], "this scenario has nothing to run", "add an `input`, or name a skill in `expect.skill`")
        } else if !checks_routing && !expect.concerns_the_flow() {
            let hint = "expect calls, an `outcome`, a `reply` or a `rubric`, or a `skill` for an `input`";
            (vec!["expect"], "this scenario expects nothing", hint)
        } else if self.route == ExpectedRoute::Nowhere && expect.needs_a_run() && !self.agent_only {
            (vec!["expect", "skill"], "no skill may trigger, yet a run is expected", "name the skill that should run")
        } else {
            return None;
        };
        Some((keys, message.into(), hint))
    }

    /// The skill that it tests.
    pub fn skill(&self) -> Option<&str> {
        match &self.route {
            ExpectedRoute::To(name) | ExpectedRoute::NotTo(name) => Some(name),
            ExpectedRoute::Anywhere | ExpectedRoute::Nowhere | ExpectedRoute::ToAnyOf(_) => None,
        }
    }

    /// What is wrong with this skill, or none, taking the input. Where `loaded` is all that is expected, nothing can be.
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
