//! The calls that a session has made.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use serde_json::{Map, Value};

use super::{Answer, Archive, Call, Calls};

/// Oldest first. Calls are indexed by tool and by argument, so that a long session is as quick as a short one.
#[derive(Debug, Clone, Default)]
pub struct History {
    calls: Calls,
    /// The numbers of the calls under each key. A key that is not here may be in the archive.
    index: HashMap<u64, Vec<usize>>,
}

/// What calls are listed under in the index.
#[derive(Hash)]
enum IndexKey<'a> {
    /// A tool and one of its arguments. Unequal values may share a key, so a call that is found is checked again.
    Called(u64),
    RestsOn(usize),
    LicensedBy(&'a str),
}

impl IndexKey<'_> {
    fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish()
    }
}

impl History {
    pub fn archived(archive: Arc<dyn Archive>) -> Self {
        Self { calls: Calls::archived(archive), index: HashMap::new() }
    }

    /// The index entries that have changed since the archive was read. In the next archive they replace the old ones.
    pub fn index_since_archive(&self) -> impl Iterator<Item = (u64, &[usize])> {
        self.index.iter().map(|(key, numbers)| (*key, numbers.as_slice()))
    }

    /// Gives the call's number.
    pub fn push(&mut self, call: Call) -> usize {
        let number = self.calls.len();
        for key in call_keys(&call.tool, &call.args) {
            self.list(key, number);
        }
        if let Some(licence) = &call.licence {
            self.list(IndexKey::LicensedBy(&licence.skill), number);
            for &earlier in &licence.basis {
                self.list(IndexKey::RestsOn(earlier), number);
            }
        }
        self.calls.push(call);
        number
    }

    fn list(&mut self, key: IndexKey, number: usize) {
        let key = key.digest();
        let archived = || self.calls.archive.as_ref().map(|archive| archive.numbers(key).to_vec()).unwrap_or_default();
        self.index.entry(key).or_insert_with(archived).push(number);
    }

    fn listed(&self, key: IndexKey) -> &[usize] {
        let key = key.digest();
        match (self.index.get(&key), &self.calls.archive) {
            (Some(numbers), _) => numbers,
            (None, Some(archive)) => archive.numbers(key),
            (None, None) => &[],
        }
    }

    /// Gives a pending call its answer.
    pub fn settle(&mut self, number: usize, answer: Answer) {
        if let Some(call) = self.calls.get_mut(number) {
            call.answer = answer;
        }
    }

    /// The calls whose licence rests on this one, oldest first.
    pub(super) fn dependants(&self, number: usize) -> &[usize] {
        self.listed(IndexKey::RestsOn(number))
    }

    /// The calls that a skill's flow licensed, oldest first.
    pub(super) fn licensed_by(&self, skill: &str) -> &[usize] {
        self.listed(IndexKey::LicensedBy(skill))
    }

    pub fn calls(&self) -> &Calls {
        &self.calls
    }

    /// The calls of a tool that have these arguments among theirs, newest first, each with its number.
    pub fn matching<'h>(
        &'h self,
        tool: &str,
        args: &Map<String, Value>,
    ) -> impl Iterator<Item = (usize, &'h Call)> + use<'h> {
        // Every match is listed under each of these keys, so the shortest list is enough.
        let shortest = call_keys(tool, args).map(|key| self.listed(key)).min_by_key(|numbers| numbers.len());
        let tool = tool.to_string();
        let args = args.clone();
        let found = shortest.unwrap_or_default().iter().rev().map(|&number| (number, &self.calls[number]));
        found.filter(move |(_, call)| call.tool == tool && call.has_args(&args))
    }
}

impl FromIterator<Call> for History {
    fn from_iter<I: IntoIterator<Item = Call>>(calls: I) -> Self {
        let mut history = Self::default();
        for call in calls {
            history.push(call);
        }
        history
    }
}

/// A key for each argument, then one for the tool alone.
fn call_keys(tool: &str, args: &Map<String, Value>) -> impl Iterator<Item = IndexKey<'static>> {
    let arguments = args.iter().map(Some).chain([None]);
    arguments.map(move |argument| IndexKey::Called(hash_call(tool, argument)))
}

/// Equal values have equal hashes. Lists and maps all share one, as they seldom tell calls apart.
fn hash_call(tool: &str, argument: Option<(&String, &Value)>) -> u64 {
    let mut hasher = DefaultHasher::new();
    tool.hash(&mut hasher);
    if let Some((name, value)) = argument {
        name.hash(&mut hasher);
        match value {
            Value::String(text) => text.hash(&mut hasher),
            // Adding zero turns -0 into 0.
            Value::Number(number) => number.as_f64().map(|number| (number + 0.0).to_bits()).hash(&mut hasher),
            Value::Null | Value::Bool(_) | Value::Array(_) | Value::Object(_) => {}
        }
    }
    hasher.finish()
}
