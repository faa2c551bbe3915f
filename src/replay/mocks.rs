//! What the tools answer in a scenario.

use std::collections::HashSet;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::matching::{contains, patterns};
use crate::policy::Answer;
use crate::skill::template::as_text;

#[derive(Debug, Default, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Mocks(IndexMap<String, Entries>);

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Entries {
    // A list must be tried first, because serde also reads a struct from one.
    Several(Vec<Mock>),
    One(Mock),
}

/// One answer of a tool. In a list, the first unused one that fits is given, and the last that fits repeats.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Mock {
    /// Arguments that the call must have for this answer to fit.
    #[serde(default)]
    when: Map<String, Value>,
    /// The result.
    returns: Option<Value>,
    /// The call fails with this.
    error: Option<Value>,
    /// The call times out.
    #[serde(default)]
    timeout: bool,
}

impl Entries {
    fn list(&self) -> &[Mock] {
        match self {
            Self::One(mock) => std::slice::from_ref(mock),
            Self::Several(mocks) => mocks,
        }
    }
}

impl Mocks {
    pub fn tools(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The regular expressions under `when`.
    pub(super) fn patterns(&self) -> impl Iterator<Item = &str> {
        self.0.values().flat_map(Entries::list).flat_map(|mock| patterns(&mock.when))
    }

    /// A tool that has a mock with more than one answer in it.
    pub(super) fn ambiguous(&self) -> Option<&str> {
        let ambiguous = |mock: &Mock| {
            [mock.returns.is_some(), mock.error.is_some(), mock.timeout].into_iter().filter(|&given| given).count() > 1
        };
        self.0.iter().find(|(_, entries)| entries.list().iter().any(ambiguous)).map(|(tool, _)| tool.as_str())
    }

    /// Answers the calls of one run.
    pub fn responder(&self) -> impl FnMut(&str, &Map<String, Value>) -> Answer {
        let mut used = HashSet::new();
        move |tool, args| {
            let Some((index, _, entries)) = self.0.get_full(tool) else { return Answer::Returns(Value::Null) };
            let mut fitting = entries.list().iter().enumerate().filter(|(_, mock)| contains(args, &mock.when));
            let unused = fitting.clone().find(|(position, _)| used.insert((index, *position)));
            match unused.or_else(|| fitting.next_back()).map(|(_, mock)| mock) {
                Some(Mock { timeout: true, .. }) => Answer::Timeout,
                Some(Mock { error: Some(error), .. }) => Answer::Error(as_text(error.clone())),
                mock => Answer::Returns(mock.and_then(|mock| mock.returns.clone()).unwrap_or_default()),
            }
        }
    }
}
