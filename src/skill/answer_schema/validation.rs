//! Holding a value to a schema.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use regex::Regex;
use serde_json::{Map, Number, Value};

use super::{compile, is_integer, one_or_many, resolve};
use crate::report::phrase::{quote, shorten};
use crate::skill::expression::{Comparison, compare, equal};

/// With `$ref`, a short schema can describe an endless or an exponential check. These two limits end it.
const MAX_DEPTH: usize = 128;
const MAX_WORK: usize = 1_000_000;

/// Reading this much text counts as one unit of work.
const BYTES_PER_UNIT: usize = 64;

/// Says where and why a value does not fit a schema that passed [`super::check_schema`].
pub fn validate(schema: &Value, value: &Value) -> Result<(), String> {
    let mut validator = Validator { root: schema, depth: 0, work: 0, patterns: HashMap::new() };
    validator.check(schema, value).map_err(|rejection| match rejection {
        Rejection::Mismatch { place, problem } => format!("{} {problem}", quote(&format!("answer{place}"))),
        Rejection::Unusable(why) => format!("the answer cannot be checked: {why}"),
    })
}

enum Rejection {
    /// `place` is a path within the value, such as `.items[0]`.
    Mismatch { place: String, problem: String },
    /// There is no verdict, so `anyOf` and `oneOf` must not move on to their next choice.
    Unusable(String),
}

impl Rejection {
    fn within(self, parent: &str) -> Self {
        match self {
            Self::Mismatch { place, problem } => Self::Mismatch { place: format!("{parent}{place}"), problem },
            unusable => unusable,
        }
    }
}

fn mismatch(problem: String) -> Result<(), Rejection> {
    Err(Rejection::Mismatch { place: String::new(), problem })
}

struct Validator<'a> {
    root: &'a Value,
    depth: usize,
    work: usize,
    patterns: HashMap<&'a str, Regex>,
}

impl<'a> Validator<'a> {
    fn spend(&mut self, work: usize) -> Result<(), Rejection> {
        self.work += work;
        if self.work > MAX_WORK {
            return Err(Rejection::Unusable(format!("it takes more than the limit of {MAX_WORK} comparisons")));
        }
        Ok(())
    }

    fn check(&mut self, schema: &'a Value, value: &Value) -> Result<(), Rejection> {
        self.spend(1)?;
        if self.depth == MAX_DEPTH {
            let why = format!("the schema nests more than {MAX_DEPTH} deep; look for a `$ref` that leads to itself");
            return Err(Rejection::Unusable(why));
        }
        self.depth += 1;
        let verdict = match schema {
            Value::Bool(true) => Ok(()),
            Value::Object(keywords) => self.check_keywords(keywords, value),
            _ => mismatch("is not allowed".into()),
        };
        self.depth -= 1;
        verdict
    }

    fn check_keywords(&mut self, schema: &'a Map<String, Value>, value: &Value) -> Result<(), Rejection> {
        if let Some(types) = schema.get("type")
            && !one_or_many(types).iter().any(|name| has_type(value, name))
        {
            return mismatch(format!("must be of type {types}, but is {}", shown(value)));
        }
        if let Some(wanted) = schema.get("const")
            && !equal(wanted, value)
        {
            return mismatch(format!("must be {}, but is {}", shown(wanted), shown(value)));
        }
        if let Some(listed @ Value::Array(choices)) = schema.get("enum") {
            self.spend(choices.len())?;
            if !choices.iter().any(|choice| equal(choice, value)) {
                return mismatch(format!("must be one of {}, but is {}", shown(listed), shown(value)));
            }
        }
        match value {
            Value::Number(_) => check_number(schema, value)?,
            Value::String(text) => self.check_text(schema, text)?,
            Value::Array(items) => self.check_list(schema, items)?,
            Value::Object(fields) => self.check_fields(schema, fields)?,
            Value::Null | Value::Bool(_) => {}
        }
        self.check_combinations(schema, value)
    }

    fn check_text(&mut self, schema: &'a Map<String, Value>, text: &str) -> Result<(), Rejection> {
        self.spend(text.len() / BYTES_PER_UNIT)?;
        check_size(text.chars().count(), schema.get("minLength"), schema.get("maxLength"))?;
        if let Some(Value::String(pattern)) = schema.get("pattern") {
            let regex = match self.patterns.entry(pattern) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(compile(pattern).map_err(Rejection::Unusable)?),
            };
            if !regex.is_match(text) {
                return mismatch(format!("must match {}, but is {}", quote(pattern), shown(&text.into())));
            }
        }
        Ok(())
    }

    fn check_list(&mut self, schema: &'a Map<String, Value>, items: &[Value]) -> Result<(), Rejection> {
        check_size(items.len(), schema.get("minItems"), schema.get("maxItems"))?;
        if schema.get("uniqueItems") == Some(&Value::Bool(true)) {
            self.check_unique(items)?;
        }
        if let Some(item_schema) = schema.get("items") {
            for (position, item) in items.iter().enumerate() {
                self.check(item_schema, item).map_err(|rejection| rejection.within(&format!("[{position}]")))?;
            }
        }
        Ok(())
    }

    fn check_unique(&mut self, items: &[Value]) -> Result<(), Rejection> {
        // Equal values share a canonical spelling. So may large integers that differ, which `equal` tells apart.
        let mut by_spelling: HashMap<String, Vec<&Value>> = HashMap::new();
        for item in items {
            let spelling = serde_json_canonicalizer::to_string(item).unwrap_or_default();
            self.spend(1 + spelling.len() / BYTES_PER_UNIT)?;
            let alike = by_spelling.entry(spelling).or_default();
            self.spend(alike.len())?;
            if alike.iter().any(|earlier| equal(earlier, item)) {
                return mismatch(format!("must not repeat an item, but has {} twice", shown(item)));
            }
            alike.push(item);
        }
        Ok(())
    }

    fn check_fields(&mut self, schema: &'a Map<String, Value>, fields: &Map<String, Value>) -> Result<(), Rejection> {
        let required = listed(schema, "required");
        self.spend(required.len() + fields.len())?;
        for name in required.iter().filter_map(Value::as_str) {
            if !fields.contains_key(name) {
                return mismatch(format!("must have the field {}", quote(name)));
            }
        }
        for (name, field) in fields {
            let declared = schema.get("properties").and_then(|properties| properties.get(name));
            if let Some(field_schema) = declared.or(schema.get("additionalProperties")) {
                self.check(field_schema, field).map_err(|rejection| rejection.within(&format!(".{name}")))?;
            }
        }
        Ok(())
    }

    fn check_combinations(&mut self, schema: &'a Map<String, Value>, value: &Value) -> Result<(), Rejection> {
        if let Some(reference) = schema.get("$ref") {
            let target = resolve(self.root, reference).map_err(Rejection::Unusable)?;
            self.check(target, value)?;
        }
        for part in listed(schema, "allOf") {
            self.check(part, value)?;
        }
        if schema.contains_key("anyOf") && self.count_fitting(listed(schema, "anyOf"), value, 1)? == 0 {
            return mismatch("fits none of the choices under `anyOf`".into());
        }
        if schema.contains_key("oneOf") {
            match self.count_fitting(listed(schema, "oneOf"), value, 2)? {
                0 => return mismatch("fits none of the choices under `oneOf`".into()),
                1 => {}
                _ => return mismatch("fits more than one of the choices under `oneOf`".into()),
            }
        }
        Ok(())
    }

    /// How many of the choices the value fits, counting no further than `enough`.
    fn count_fitting(&mut self, choices: &'a [Value], value: &Value, enough: usize) -> Result<usize, Rejection> {
        let mut fitting = 0;
        for choice in choices {
            match self.check(choice, value) {
                Ok(()) => fitting += 1,
                Err(Rejection::Mismatch { .. }) => {}
                Err(unusable) => return Err(unusable),
            }
            if fitting == enough {
                break;
            }
        }
        Ok(fitting)
    }
}

fn listed<'a>(schema: &'a Map<String, Value>, keyword: &str) -> &'a [Value] {
    schema.get(keyword).map(one_or_many).unwrap_or_default()
}

fn shown(value: &Value) -> String {
    shorten(&value.to_string(), 80)
}

fn has_type(value: &Value, name: &Value) -> bool {
    match name.as_str() {
        Some("null") => value.is_null(),
        Some("boolean") => value.is_boolean(),
        Some("integer") => is_integer(value),
        Some("number") => value.is_number(),
        Some("string") => value.is_string(),
        Some("array") => value.is_array(),
        Some("object") => value.is_object(),
        _ => false,
    }
}

fn check_size(length: usize, least: Option<&Value>, most: Option<&Value>) -> Result<(), Rejection> {
    if let Some(least) = least.and_then(Value::as_f64)
        && (length as f64) < least
    {
        return mismatch(format!("must have a length of at least {least}, but has {length}"));
    }
    if let Some(most) = most.and_then(Value::as_f64)
        && (length as f64) > most
    {
        return mismatch(format!("must have a length of at most {most}, but has {length}"));
    }
    Ok(())
}

fn check_number(schema: &Map<String, Value>, value: &Value) -> Result<(), Rejection> {
    let bounds = [
        ("minimum", Comparison::AtLeast, "at least"),
        ("maximum", Comparison::AtMost, "at most"),
        ("exclusiveMinimum", Comparison::Greater, "above"),
        ("exclusiveMaximum", Comparison::Less, "below"),
    ];
    for (keyword, comparison, wording) in bounds {
        if let Some(bound) = schema.get(keyword)
            && !compare(value, comparison, bound).map_err(|error| Rejection::Unusable(error.message))?
        {
            return mismatch(format!("must be {wording} {bound}, but is {value}"));
        }
    }
    if let (Value::Number(number), Some(Value::Number(unit))) = (value, schema.get("multipleOf"))
        && !is_multiple(number, unit)
    {
        return mismatch(format!("must be a multiple of {unit}, but is {value}"));
    }
    Ok(())
}

/// Works on decimal digits, since in binary 19.99 is no multiple of 0.01.
fn is_multiple(number: &Number, unit: &Number) -> bool {
    let (digits, exponent) = decimal_parts(number);
    let (unit_digits, unit_exponent) = decimal_parts(unit);
    if digits == 0 {
        return true;
    }
    if unit_digits == 0 || exponent < unit_exponent {
        return false;
    }
    let mut remainder = digits % unit_digits;
    for _ in unit_exponent..exponent {
        remainder = remainder * 10 % unit_digits;
    }
    remainder == 0
}

/// The significant digits and the power of ten of the last one: -19.90 is `(199, -1)`.
fn decimal_parts(number: &Number) -> (u128, i32) {
    let scientific = match number.as_i128() {
        Some(whole) => format!("{:e}", whole.abs()),
        None => format!("{:e}", number.as_f64().unwrap_or_default().abs()),
    };
    let (mantissa, exponent) = scientific.split_once('e').expect("`{:e}` writes an exponent");
    let digits = mantissa.replace('.', "");
    let exponent: i32 = exponent.parse().expect("an exponent is a small integer");
    (digits.parse().expect("a mantissa has at most 20 digits"), exponent + 1 - digits.len() as i32)
}
