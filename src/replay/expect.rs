//! What a scenario expects. The comments on the written forms are the help that editors show.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::matching;
use crate::policy::{Call, tool_names};
use crate::report::phrase::{quote, shorten};
use crate::run::Outcome;

/// Where the input must go.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ExpectedRoute {
    Anywhere,
    Nowhere,
    To(String),
    /// Two or more.
    ToAnyOf(Vec<String>),
    /// Anywhere else, or nowhere.
    NotTo(String),
}

impl ExpectedRoute {
    /// The skills that may take the input, where it names them.
    pub fn wanted(&self) -> &[String] {
        match self {
            Self::To(name) => std::slice::from_ref(name),
            Self::ToAnyOf(names) => names,
            Self::Anywhere | Self::Nowhere | Self::NotTo(_) => &[],
        }
    }

    /// What is wrong with this skill, or none, taking the input.
    pub(super) fn complaint(&self, taker: Option<&str>) -> Option<String> {
        let wanted = || self.wanted().join(" or ");
        Some(match (self, taker) {
            (Self::Nowhere, None) | (Self::Anywhere, Some(_)) => return None,
            (Self::Nowhere, Some(name)) => format!("no skill may trigger, but {name} did"),
            (Self::Anywhere, None) => "no skill triggered".into(),
            (Self::NotTo(barred), name) if name != Some(barred) => return None,
            (Self::NotTo(barred), _) => format!("the input must not go to {barred}, but did"),
            (_, Some(name)) if self.wanted().iter().any(|wanted| wanted == name) => return None,
            (_, Some(name)) => format!("the input went to {name}, not to {}", wanted()),
            (_, None) => format!("the input should go to {}, but no skill triggered", wanted()),
        })
    }
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Expect {
    /// The skill that takes the input, a list of those that may, or null if none may.
    #[serde(default, deserialize_with = "present")]
    #[schemars(with = "Option<OneOrMore<String>>")]
    pub(super) skill: Option<Option<OneOrMore<String>>>,
    /// Every call attempted, in order.
    pub tools: Option<Vec<ExpectedCall>>,
    /// Calls that must be made in this order, among any others.
    #[serde(default)]
    pub called: Vec<ExpectedCall>,
    /// Calls that must not be attempted.
    #[serde(default)]
    pub never: Vec<ExpectedCall>,
    /// Skills that must be among those that `load` would give for the input.
    #[serde(default)]
    pub loaded: Vec<String>,
    /// How the run ends.
    pub outcome: Option<Outcome>,
    /// Text that some reply contains, or a list of such texts.
    reply: Option<OneOrMore<ExpectedText>>,
    /// Text that no reply contains, or a list of such texts.
    reply_never: Option<OneOrMore<ExpectedText>>,
    /// Statements that must be true of the run, for the model of `--model` to grade.
    rubric: Option<OneOrMore<String>>,
}

/// Tells `skill: null` from no `skill` at all.
pub(super) fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(value: D) -> Result<Option<Option<T>>, D::Error> {
    Option::deserialize(value).map(Some)
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub(super) enum OneOrMore<T> {
    // A list must be tried first, because serde also reads a struct from one.
    More(Vec<T>),
    One(T),
}

impl<T> OneOrMore<T> {
    pub fn items(&self) -> &[T] {
        match self {
            Self::One(item) => std::slice::from_ref(item),
            Self::More(items) => items,
        }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(deny_unknown_fields)]
pub enum ExpectedCall {
    Name(String),
    Detailed {
        /// The tool's name.
        tool: String,
        /// Arguments that the call must have, among others. A value may be `{matches: REGEX}`.
        #[serde(default)]
        args: Map<String, Value>,
    },
}

impl ExpectedCall {
    pub fn tool(&self) -> &str {
        let (Self::Name(tool) | Self::Detailed { tool, .. }) = self;
        tool
    }

    pub fn args(&self) -> Option<&Map<String, Value>> {
        match self {
            Self::Detailed { args, .. } if !args.is_empty() => Some(args),
            Self::Detailed { .. } | Self::Name(_) => None,
        }
    }

    pub fn names(&self, tool: &str) -> bool {
        tool_names(tool).any(|name| name == self.tool())
    }

    pub fn fits(&self, call: &Call) -> bool {
        self.names(&call.tool) && self.args().is_none_or(|args| matching::contains(&call.args, args))
    }
}

/// A call's arguments, short enough for a line of a message.
pub(super) fn describe_args(args: &Map<String, Value>) -> String {
    shorten(&Value::from(args.clone()).to_string(), 200)
}

impl fmt::Display for ExpectedCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.args() {
            Some(args) => write!(f, "{} with {}", self.tool(), describe_args(args)),
            None => f.write_str(self.tool()),
        }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(deny_unknown_fields)]
pub enum ExpectedText {
    Part(String),
    Pattern {
        /// A regular expression, which may match anywhere.
        matches: String,
    },
}

impl ExpectedText {
    pub fn is_in(&self, text: &str) -> bool {
        match self {
            Self::Part(part) => text.contains(part),
            Self::Pattern { matches } => matching::is_match(matches, text),
        }
    }

    pub(super) fn is_blank(&self) -> bool {
        let (Self::Part(text) | Self::Pattern { matches: text }) = self;
        text.trim().is_empty()
    }
}

impl fmt::Display for ExpectedText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Part(part) => f.write_str(&quote(part)),
            Self::Pattern { matches } => write!(f, "a match of {}", quote(matches)),
        }
    }
}

impl Expect {
    pub(super) fn of_rubric(criteria: Vec<String>) -> Self {
        Self { rubric: Some(OneOrMore::More(criteria)), ..Self::default() }
    }

    pub fn reply(&self) -> &[ExpectedText] {
        self.reply.as_ref().map_or(&[], OneOrMore::items)
    }

    pub fn reply_never(&self) -> &[ExpectedText] {
        self.reply_never.as_ref().map_or(&[], OneOrMore::items)
    }

    pub fn rubric(&self) -> &[String] {
        self.rubric.as_ref().map_or(&[], OneOrMore::items)
    }

    /// Whether the flow has to run, or routing alone is checked.
    pub fn concerns_the_flow(&self) -> bool {
        self.outcome.is_some() || self.concerns_calls_or_words()
    }

    pub fn concerns_calls_or_words(&self) -> bool {
        let has_calls = self.tools.is_some() || !self.called.is_empty() || !self.never.is_empty();
        has_calls || !self.reply().is_empty() || !self.reply_never().is_empty() || !self.rubric().is_empty()
    }

    /// Whether a run in which nothing happens would fail it.
    pub(super) fn needs_a_run(&self) -> bool {
        let has_calls = self.tools.as_ref().is_some_and(|tools| !tools.is_empty()) || !self.called.is_empty();
        has_calls || self.outcome.is_some() || !self.reply().is_empty()
    }

    /// Each regular expression, with the key that it is under.
    pub(super) fn patterns(&self) -> Vec<(&'static str, &str)> {
        let mut patterns = Vec::new();
        let tools = self.tools.as_deref().unwrap_or_default();
        for (key, calls) in [("tools", tools), ("called", &self.called), ("never", &self.never)] {
            let in_args = calls.iter().filter_map(ExpectedCall::args).flat_map(matching::patterns);
            patterns.extend(in_args.map(|pattern| (key, pattern)));
        }
        for (key, texts) in [("reply", self.reply()), ("reply_never", self.reply_never())] {
            for text in texts {
                if let ExpectedText::Pattern { matches } = text {
                    patterns.push((key, matches));
                }
            }
        }
        patterns
    }
}
