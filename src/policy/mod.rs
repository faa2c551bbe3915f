//! Judges a tool call, given the live skills and what the session has done so far. It does no I/O.

mod answer;
mod call;
mod calls;
mod case;
mod condition;
pub mod constraint;
mod decide;
mod decision;
mod history;
mod licence;
mod names;
mod path;
mod reader;
mod route;
mod scope;
mod settle;
mod spending;
#[cfg(test)]
mod tests;
mod trend;
mod unknown;
mod walk;
mod ways;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use answer::Answer;
pub use call::Call;
pub use calls::{Archive, Calls};
pub use decision::{Decision, Objection, Verdict};
pub use history::History;
pub use licence::Licence;
pub use scope::{Situation, Visible};

use case::CallCase;

use crate::report::phrase::quote;
use crate::skill::Skill;

/// What becomes of a call to a tool that no skill names.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Unlisted {
    #[default]
    Allow,
    Deny,
}

/// All that is known of the conversation in which a call is made.
#[derive(Debug, Clone, Default)]
pub struct SessionFacts {
    pub context: Map<String, Value>,
    /// The message that began the task, if it is known.
    pub input: Option<String>,
    pub skills_in_use: BTreeSet<String>,
    pub history: History,
}

/// The live skills, arranged for judging calls.
#[derive(Debug)]
pub struct Policy {
    skills: HashMap<String, Arc<Skill>>,
    /// For each tool, the skills that name it in a step, a constraint or an expression.
    naming: HashMap<String, Vec<Arc<Skill>>>,
    /// For each skill, those that run it.
    callers: HashMap<String, Vec<Arc<Skill>>>,
    read_only: HashSet<String>,
    unlisted: Unlisted,
}

impl Policy {
    pub fn new(skills: impl IntoIterator<Item = Arc<Skill>>, read_only: HashSet<String>, unlisted: Unlisted) -> Self {
        let mut policy =
            Self { skills: HashMap::new(), naming: HashMap::new(), callers: HashMap::new(), read_only, unlisted };
        for skill in skills {
            for tool in skill.tools_named() {
                policy.naming.entry(tool.into()).or_default().push(Arc::clone(&skill));
            }
            for callee in skill.callees().collect::<BTreeSet<_>>() {
                policy.callers.entry(callee.into()).or_default().push(Arc::clone(&skill));
            }
            policy.skills.insert(skill.name.clone(), skill);
        }
        policy
    }

    /// The name by which skills know a tool that a host may call `mcp__SERVER__NAME`.
    pub fn tool_name<'t>(&self, called: &'t str) -> &'t str {
        // A server's name may itself hold `__`, so every split is tried.
        let mut names = tool_names(called);
        names.find(|name| self.naming.contains_key(*name) || self.read_only.contains(*name)).unwrap_or(called)
    }

    /// For a tool that no skill names, the named tool that it may really be: `deploy` for `functions.Deploy`.
    pub fn look_alike(&self, called: &str) -> Option<&str> {
        if self.naming.contains_key(self.tool_name(called)) {
            return None;
        }
        let unprefixed = called.rsplit("__").next()?.rsplit(['.', '/', ':']).next()?;
        let spellings = [unprefixed.to_string(), unprefixed.to_lowercase().replace('-', "_")];
        spellings.iter().find_map(|name| self.naming.get_key_value(name)).map(|(name, _)| name.as_str())
    }

    pub fn has_side_effects(&self, tool: &str) -> bool {
        !tool_names(tool).any(|name| self.read_only.contains(name))
    }

    pub fn judge(
        &self,
        session: &SessionFacts,
        tool: &str,
        args: &Map<String, Value>,
        now: Option<Timestamp>,
    ) -> Decision {
        let tool = self.tool_name(tool);
        if !self.naming.contains_key(tool) {
            return self.judge_unlisted(tool);
        }
        CallCase::new(self, session, tool, args, now).decide()
    }

    /// The skills that have a constraint on the tool.
    fn constraining<'a>(&'a self, tool: &'a str) -> impl Iterator<Item = &'a Skill> {
        self.naming.get(tool).into_iter().flatten().map(Arc::as_ref).filter(move |skill| skill.constrains(tool))
    }

    fn judge_unlisted(&self, tool: &str) -> Decision {
        let objections = match self.unlisted {
            Unlisted::Allow => Vec::new(),
            Unlisted::Deny => vec![Objection {
                verdict: Verdict::Deny,
                skill: None,
                rule: "unlisted".into(),
                message: format!("no skill names {}. Use only the tools that the skills name.", quote(tool)),
                location: None,
            }],
        };
        Decision::new(objections, None)
    }
}

/// The names that a called tool may have in a skill, longest first.
pub fn tool_names(called: &str) -> impl Iterator<Item = &str> {
    let qualified = called.strip_prefix("mcp__").unwrap_or_default();
    let splits = qualified.char_indices().filter_map(|(at, _)| qualified[at..].strip_prefix("__"));
    std::iter::once(called).chain(splits)
}
