//! The variables of a running skill, and who gave each.
//!
//! Who gave a value decides what may replace it, so that the caller cannot answer a guard that is meant for a tool.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::inputs::Inputs;
use super::{Action, RESERVED_NAMES, Skill, Step};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The caller, as one of the skill's inputs.
    Caller,
    /// The caller, to a skill that declares no inputs. It gives way to a result's key of the same name.
    Context,
    User,
    Tool,
    Model,
    /// A skill that this one ran.
    Skill,
    Loop,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Held {
    value: Value,
    origin: Origin,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Variables {
    params: Value,
    context: Value,
    held: IndexMap<String, Held>,
}

/// What a loop found when it began.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LoopScope {
    item_name: String,
    outer_names: BTreeSet<String>,
    shadowed: Option<Held>,
}

impl Variables {
    pub fn new(skill: &Skill, context: Map<String, Value>) -> Self {
        let admission = ContextAdmission::of(skill);
        let mut held = IndexMap::new();
        for (name, value) in &context {
            if let Some(origin) = admission.origin_of(name) {
                held.insert(name.clone(), Held { value: value.clone(), origin });
            }
        }
        Self { params: skill.params.clone().into(), context: context.into(), held }
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        match name {
            "params" => Some(&self.params),
            "context" => Some(&self.context),
            _ => self.held.get(name).map(|held| &held.value),
        }
    }

    /// All that the caller supplied, inputs or not.
    pub fn context(&self) -> Map<String, Value> {
        self.context.as_object().cloned().unwrap_or_default()
    }

    pub fn set(&mut self, name: &str, value: Value, origin: Origin) {
        self.held.insert(name.into(), Held { value, origin });
    }

    /// Keeps a step's result under its `output_key`. With none, a map adds those of its keys that are new.
    pub fn keep(&mut self, step: &Step, result: Value, origin: Origin) {
        match (&step.output_key, result) {
            (Some(name), result) => self.set(name, result, origin),
            (None, Value::Object(members)) => {
                for (name, value) in members {
                    let is_new = self.held.get(&name).is_none_or(|held| held.origin == Origin::Context);
                    if is_new && !RESERVED_NAMES.contains(&name.as_str()) {
                        self.held.insert(name, Held { value, origin });
                    }
                }
            }
            (None, _) => {}
        }
    }

    /// Notes that a call gave no result. With no `output_key`, that result might have set any name. So the undeclared
    /// names from the context are dropped, or one of them could pass for a key of the result.
    pub fn miss(&mut self, step: &Step) {
        if step.output_key.is_none() {
            self.held.retain(|_, held| held.origin != Origin::Context);
        }
    }

    /// What the steps have set: the result of a `skill_call`.
    pub fn into_result(self) -> Value {
        let from_steps = |held: &Held| !matches!(held.origin, Origin::Caller | Origin::Context | Origin::Loop);
        self.held.into_iter().filter(|(_, held)| from_steps(held)).map(|(name, held)| (name, held.value)).collect()
    }

    pub fn enter_loop(&self, item_name: &str) -> LoopScope {
        let outer = self.held.iter().filter(|(_, held)| held.origin != Origin::Context);
        LoopScope {
            item_name: item_name.into(),
            outer_names: outer.map(|(name, _)| name.clone()).collect(),
            shadowed: self.held.get(item_name).cloned(),
        }
    }

    /// Drops what the last round brought in, so that one item's lookup never answers for the next.
    pub fn start_round(&mut self, scope: &LoopScope, item: Value) {
        self.held.retain(|name, held| held.origin == Origin::Context || scope.outer_names.contains(name));
        self.set(&scope.item_name, item, Origin::Loop);
    }

    pub fn leave_loop(&mut self, scope: LoopScope) {
        match scope.shadowed {
            Some(held) => self.held.insert(scope.item_name, held),
            None => self.held.shift_remove(&scope.item_name),
        };
    }
}

/// Which names in the context a skill can read without `context.` before them.
pub struct ContextAdmission<'a> {
    skill: &'a Skill,
    inputs: BTreeSet<&'a str>,
}

impl<'a> ContextAdmission<'a> {
    pub fn of(skill: &'a Skill) -> Self {
        let Some(declared) = &skill.inputs else { return Self { skill, inputs: Inputs::of(skill).firm } };
        let asks = skill.all_steps().filter(|step| matches!(step.action, Action::Ask { .. }));
        let asked = asks.filter_map(|step| step.output_key.as_deref());
        Self { skill, inputs: declared.iter().map(String::as_str).chain(asked).collect() }
    }

    pub fn is_input(&self, name: &str) -> bool {
        self.inputs.contains(name)
    }

    /// Nothing for a name that stays hidden.
    pub fn origin_of(&self, name: &str) -> Option<Origin> {
        if self.is_input(name) {
            return Some(Origin::Caller);
        }
        let is_set_by_a_step = || self.skill.all_steps().any(|step| step.output_key.as_deref() == Some(name));
        if self.skill.inputs.is_some() || is_set_by_a_step() { None } else { Some(Origin::Context) }
    }
}
