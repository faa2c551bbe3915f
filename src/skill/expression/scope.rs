//! All that an expression can see.

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::limits::Effort;

/// A call that succeeded earlier in the session.
#[derive(Debug, Clone, Copy)]
pub struct PastCall<'a> {
    pub args: &'a Map<String, Value>,
    pub result: &'a Value,
}

pub trait Scope {
    fn get(&self, name: &str) -> Option<&Value>;

    /// Successful calls of the tool that have these arguments among theirs, newest first.
    fn calls<'s>(&'s self, _tool: &str, _args: &Map<String, Value>) -> Box<dyn Iterator<Item = PastCall<'s>> + 's> {
        Box::new(std::iter::empty())
    }

    /// The time of the run. Evaluation never reads the clock itself.
    fn now(&self) -> Option<Timestamp> {
        None
    }

    /// The budget of the whole run. Without one, each evaluation has its own.
    fn effort(&self) -> Option<&Effort> {
        None
    }
}

impl Scope for Map<String, Value> {
    fn get(&self, name: &str) -> Option<&Value> {
        Map::get(self, name)
    }
}
