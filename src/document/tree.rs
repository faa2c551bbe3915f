//! Builds one kind of value from either parser, noticing what their own value types would hide.

use std::cell::{Cell, RefCell};
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::limits::{MAX_NESTING, MAX_VALUES, too_deep, too_many_values};
use super::pointer::Trail;
use super::{Document, Pointer, Problem, ProblemKind, Syntax};
use crate::report::{Error, phrase::quote};

#[derive(Default)]
pub struct Slips {
    duplicates: RefCell<Vec<(Pointer, String)>>,
    bare_templates: RefCell<Vec<Pointer>>,
    values: Cell<usize>,
    /// The limit that stopped the parser, whose own error can't carry it.
    pub limit: Cell<Option<Error>>,
}

impl Slips {
    pub fn into_problems(self, document: &Document) -> impl Iterator<Item = Problem> {
        let duplicates = self.duplicates.into_inner().into_iter().map(|(at, key)| {
            let error = Error::new(format!("the key {} is given twice", quote(&key))).hint("keep one of the two");
            Problem::new(ProblemKind::DuplicateKey, error.at(document.locate_key(&at)))
        });
        let templates = self.bare_templates.into_inner().into_iter().map(|at| {
            let error = Error::new("this template has no quotes, so other YAML readers see a map");
            Problem::new(ProblemKind::BareTemplate, error.hint("put it in quotes").at(document.locate(&at)))
        });
        duplicates.chain(templates)
    }
}

pub fn build<'de, D: Deserializer<'de>>(parser: D, syntax: Syntax, slips: &Slips) -> Result<Value, D::Error> {
    ValueBuilder { trail: &Trail::Start(&Pointer::root()), depth: 0, syntax, slips }.deserialize(parser)
}

#[derive(Clone, Copy)]
struct ValueBuilder<'a> {
    trail: &'a Trail<'a>,
    depth: usize,
    syntax: Syntax,
    slips: &'a Slips,
}

impl ValueBuilder<'_> {
    fn descend<E: de::Error>(self) -> Result<Self, E> {
        if self.depth == MAX_NESTING {
            return Err(self.stop(too_deep()));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }

    fn count_value<E: de::Error>(self) -> Result<(), E> {
        self.slips.values.update(|values| values + 1);
        if self.slips.values.get() > MAX_VALUES { Err(self.stop(too_many_values())) } else { Ok(()) }
    }

    fn stop<E: de::Error>(self, limit: Error) -> E {
        self.slips.limit.set(Some(limit));
        E::custom("past a limit")
    }

    /// YAML reads `{{x}}` as a map whose one key is the map `{x: null}`.
    fn bare_template<'de, A: MapAccess<'de>>(self, key: &Map<String, Value>, mut rest: A) -> Result<Value, A::Error> {
        let alone = rest.next_value_seed(self)?.is_null() && rest.next_key_seed(self)?.is_none();
        match key.iter().next() {
            Some((expression, Value::Null)) if alone && key.len() == 1 => {
                self.slips.bare_templates.borrow_mut().push(self.trail.pointer());
                Ok(format!("{{{{{expression}}}}}").into())
            }
            _ => Err(de::Error::custom("a key must be text")),
        }
    }
}

impl<'de> DeserializeSeed<'de> for ValueBuilder<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        parser.deserialize_any(self)
    }
}

macro_rules! visit_scalars {
    ($($method:ident: $type:ty),*) => {
        $(fn $method<E>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        })*
    };
}

impl<'de> Visitor<'de> for ValueBuilder<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text, a number, a list or a map")
    }

    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_str: &str, visit_string: String);

    /// Too long for a number, so most likely an order or tracking number.
    fn visit_u128<E>(self, digits: u128) -> Result<Value, E> {
        Ok(digits.to_string().into())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Value, E> {
        if number.is_finite() { Ok(number.into()) } else { Err(E::custom("a number must be finite")) }
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_enum<A: de::EnumAccess<'de>>(self, _: A) -> Result<Value, A::Error> {
        Err(de::Error::custom("a value that starts with `!` needs quotes"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Value, A::Error> {
        let inner = self.descend()?;
        let mut items = Vec::new();
        while let Some(item) =
            sequence.next_element_seed(ValueBuilder { trail: &Trail::Index(self.trail, items.len()), ..inner })?
        {
            self.count_value()?;
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let inner = self.descend()?;
        let mut members = Map::new();
        while let Some(key) = entries.next_key_seed(inner)? {
            let key = match key {
                Value::String(text) => text,
                Value::Object(key) if members.is_empty() => return inner.bare_template(&key, entries),
                Value::Object(_) | Value::Array(_) => return Err(de::Error::custom("a key must be text")),
                scalar => scalar.to_string(),
            };
            let trail = Trail::Key(self.trail, &key);
            let value = entries.next_value_seed(ValueBuilder { trail: &trail, ..inner })?;
            if members.contains_key(&key) {
                self.slips.duplicates.borrow_mut().push((trail.pointer(), key.clone()));
            }
            self.count_value()?;
            members.insert(key, value);
        }
        if self.syntax == Syntax::Yaml {
            apply_merge_key(&mut members);
        }
        Ok(Value::Object(members))
    }
}

/// `<<: *defaults` adds the keys that a YAML map doesn't set itself.
fn apply_merge_key(members: &mut Map<String, Value>) {
    let donors = match members.shift_remove("<<") {
        Some(Value::Array(donors)) => donors,
        Some(donor) => vec![donor],
        None => return,
    };
    for donor in donors {
        let donor = match donor {
            Value::Object(donor) => donor,
            // Left in place, where it is reported as an unknown key.
            other => Map::from_iter([("<<".into(), other)]),
        };
        for (key, value) in donor {
            members.entry(key).or_insert(value);
        }
    }
}
