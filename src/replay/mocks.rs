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

impl Mock {
    fn is_ambiguous(&self) -> bool {
        [self.returns.is_some(), self.error.is_some(), self.timeout].into_iter().filter(|&given| given).count() > 1
    }

    fn answer(&self) -> Answer {
        if self.timeout {
            return Answer::Timeout;
        }
        match &self.error {
            Some(error) => Answer::Error(as_text(error.clone())),
            None => Answer::Returns(self.returns.clone().unwrap_or_default()),
        }
    }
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
        let (tool, _) = self.0.iter().find(|(_, entries)| entries.list().iter().any(Mock::is_ambiguous))?;
        Some(tool)
    }

    /// Answers the calls of one run.
    pub fn responder(&self) -> impl FnMut(&str, &Map<String, Value>) -> Answer {
        let mut used = HashSet::new();
        move |tool, args| {
            let Some((index, _, entries)) = self.0.get_full(tool) else { return Answer::Returns(Value::Null) };
            let mut last_fitting = None;
            for (position, mock) in entries.list().iter().enumerate() {
                if !contains(args, &mock.when) {
                    continue;
                }
                let is_unused = used.insert((index, position));
                if is_unused {
                    return mock.answer();
                }
                last_fitting = Some(mock);
            }
            last_fitting.map_or(Answer::Returns(Value::Null), Mock::answer)
        }
    }
}
