//! The values that a flow has and a record of calls does not: missing inputs, and the answers of users and judges.
//!
//! Each becomes known, whole or key by key, where the flow passes it to a call that was really made.

use std::rc::Rc;

use serde_json::{Map, Value};

use crate::skill::Place;
use crate::skill::answer_schema::validate;
use crate::skill::expression::equal;

/// Keys that lead into a value.
pub type Keys = Vec<String>;

/// Why a value is not known. This decides the verdict of a rule that reads it.
#[derive(Debug, Clone, PartialEq)]
pub enum ValueGap {
    /// A user or a judge gave it, and may have given anything.
    Free,
    /// The context lacks this input.
    Input(String),
    /// The record lacks it, for this reason.
    Unrecorded(String),
    /// It is the result of a call that was never made. That has been objected to, so nothing more is said of it.
    Excused,
}

#[derive(Debug, Clone)]
pub struct Unknown<'a> {
    pub gap: ValueGap,
    /// What is known of it.
    value: Value,
    /// The parts of `value` that are known whole.
    known: Vec<Keys>,
    /// The judge that gave it, and the schema that it must fit.
    shape: Option<(Place<'a>, Rc<Value>)>,
    /// A list in it that a loop goes through, and the items that calls have shown so far.
    pub shown_items: Option<(Keys, Vec<Value>)>,
}

/// A part of an unknown value.
#[derive(Debug, Clone, PartialEq)]
pub struct ValueLink {
    pub unknown: usize,
    pub keys: Keys,
}

impl ValueLink {
    pub fn followed_by(&self, keys: &[String]) -> Self {
        Self { unknown: self.unknown, keys: [&self.keys[..], keys].concat() }
    }
}

/// An answer that a judge would have had to give, but that its step does not allow.
pub struct ImpossibleAnswer<'a, 'v> {
    pub judge: Place<'a>,
    pub value: &'v Value,
    pub why: String,
}

#[derive(Debug, Clone, Default)]
pub struct Unknowns<'a>(Vec<Unknown<'a>>);

impl<'a> Unknowns<'a> {
    pub fn add(&mut self, gap: ValueGap, shape: Option<(Place<'a>, Value)>) -> ValueLink {
        let shape = shape.map(|(place, schema)| (place, Rc::new(schema)));
        self.0.push(Unknown { gap, value: Value::Null, known: Vec::new(), shape, shown_items: None });
        ValueLink { unknown: self.0.len() - 1, keys: Keys::new() }
    }

    /// One item of an unknown list.
    pub fn add_item_of(&mut self, list: &ValueLink) -> ValueLink {
        let judge = self.get(list).shape.as_ref().map(|(judge, _)| *judge);
        let schema = self.schema(list).and_then(|schema| schema.get("items")).cloned();
        self.add(self.get(list).gap.clone(), judge.zip(schema))
    }

    pub fn get(&self, link: &ValueLink) -> &Unknown<'a> {
        &self.0[link.unknown]
    }

    pub fn get_mut(&mut self, link: &ValueLink) -> &mut Unknown<'a> {
        &mut self.0[link.unknown]
    }

    /// If the link leads into a part that is known whole: that part, and how many of the link's keys lead to it.
    pub fn known_part(&self, link: &ValueLink) -> Option<(&Value, usize)> {
        let unknown = self.get(link);
        let keys = unknown.known.iter().find(|known| link.keys.starts_with(known))?;
        Some((descend(&unknown.value, keys)?, keys.len()))
    }

    /// All that is known of the value, if anything is.
    pub fn partial_value(&self, link: &ValueLink) -> Option<&Value> {
        let unknown = self.get(link);
        if unknown.known.is_empty() { None } else { descend(&unknown.value, &link.keys) }
    }

    /// Whether the value may be learnt from a call's argument. A value that a tool should have given never may.
    pub fn can_be_learnt(&self, link: &ValueLink) -> bool {
        matches!(self.get(link).gap, ValueGap::Free | ValueGap::Input(_))
    }

    /// Whether it is an input that the context lacks, and that no call has shown.
    pub fn is_missing_input(&self, link: &ValueLink) -> bool {
        matches!(self.get(link).gap, ValueGap::Input(_)) && self.partial_value(link).is_none()
    }

    /// Takes the value for this part, unless that contradicts what is known.
    pub fn learn(&mut self, link: &ValueLink, value: &Value) -> bool {
        let unknown = self.get_mut(link);
        for known in &unknown.known {
            let (held, offered) = if let Some(rest) = known.strip_prefix(&link.keys[..]) {
                (descend(&unknown.value, known), descend(value, rest))
            } else if link.keys.starts_with(known) {
                (descend(&unknown.value, &link.keys), Some(value))
            } else {
                continue;
            };
            if !held.zip(offered).is_some_and(|(held, offered)| equal(held, offered)) {
                return false;
            }
        }
        let mut slot = &mut unknown.value;
        for key in &link.keys {
            if !slot.is_object() {
                *slot = Map::new().into();
            }
            slot = &mut slot[key.as_str()];
        }
        *slot = value.clone();
        unknown.known.push(link.keys.clone());
        true
    }

    /// Every value that this part may have, where its judge's step lists them.
    pub fn choices(&self, link: &ValueLink) -> Option<Vec<Value>> {
        let schema = self.schema(link)?;
        match schema["enum"].as_array() {
            Some(choices) => Some(choices.clone()),
            None if schema["type"] == "boolean" => Some(vec![true.into(), false.into()]),
            None => None,
        }
    }

    pub fn impossible_answers(&self) -> Vec<ImpossibleAnswer<'a, '_>> {
        let mut impossible = Vec::new();
        for (number, unknown) in self.0.iter().enumerate() {
            let Some((judge, _)) = &unknown.shape else { continue };
            for keys in &unknown.known {
                let schema = self.schema(&ValueLink { unknown: number, keys: keys.clone() });
                if let Some((schema, value)) = schema.zip(descend(&unknown.value, keys))
                    && let Err(why) = validate(schema, value)
                {
                    impossible.push(ImpossibleAnswer { judge: *judge, value, why });
                }
            }
        }
        impossible
    }

    fn schema(&self, link: &ValueLink) -> Option<&Value> {
        let (_, schema) = self.get(link).shape.as_ref()?;
        link.keys.iter().try_fold(&**schema, |schema, key| schema.get("properties")?.get(key))
    }
}

pub fn descend<'v>(value: &'v Value, keys: &[String]) -> Option<&'v Value> {
    keys.iter().try_fold(value, |value, key| value.get(key))
}
