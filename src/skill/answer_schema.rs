//! The part of JSON Schema that an `llm_judge` may use to shape its answer.
//!
//! [`check_schema`] refuses every keyword that [`validate`] would not apply, so no rule is ignored silently.

#[cfg(test)]
mod tests;
mod validation;

use regex::Regex;
use serde_json::Value;

pub use validation::validate;

use crate::report::phrase::{did_you_mean, list, quote};

const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];

/// Keywords that describe a value without restricting it.
const ANNOTATIONS: [&str; 10] = [
    "title",
    "description",
    "default",
    "examples",
    "format",
    "deprecated",
    "readOnly",
    "writeOnly",
    "$schema",
    "$comment",
];

/// What is wrong with a schema, and where in it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SchemaFlaw {
    /// The keys and list positions that lead from the top of the schema to the flaw.
    pub path: Vec<String>,
    pub message: String,
}

impl SchemaFlaw {
    fn new(message: impl Into<String>) -> Self {
        Self { path: Vec::new(), message: message.into() }
    }

    fn under(mut self, key: impl ToString) -> Self {
        self.path.insert(0, key.to_string());
        self
    }
}

/// Finds the first thing in a schema that is malformed or not supported.
pub fn check_schema(schema: &Value) -> Result<(), SchemaFlaw> {
    check_part(schema, schema)
}

fn check_part(root: &Value, schema: &Value) -> Result<(), SchemaFlaw> {
    let keywords = match schema {
        Value::Bool(_) => return Ok(()),
        Value::Object(keywords) => keywords,
        _ => return Err(SchemaFlaw::new("a schema must be a mapping, such as `{type: string}`, or true or false")),
    };
    for (keyword, setting) in keywords {
        // Lower down, an `$id` would change what each `$ref` inside it means.
        if keyword == "$id" && !std::ptr::eq(root, schema) {
            return Err(SchemaFlaw::new("`$id` is supported only at the top of the schema").under(keyword));
        }
        check_keyword(root, keyword, setting).map_err(|flaw| flaw.under(keyword))?;
    }
    Ok(())
}

fn check_keyword(root: &Value, keyword: &str, setting: &Value) -> Result<(), SchemaFlaw> {
    let malformed = |wanted: &str| SchemaFlaw::new(format!("`{keyword}` must be {wanted}"));
    let require = |holds: bool, wanted: &str| if holds { Ok(()) } else { Err(malformed(wanted)) };
    match keyword {
        "const" | "$id" => Ok(()),
        "type" => check_types(setting),
        "enum" => require(setting.as_array().is_some_and(|choices| !choices.is_empty()), "a list of one value or more"),
        "required" => {
            require(setting.as_array().is_some_and(|names| names.iter().all(Value::is_string)), "a list of names")
        }
        "uniqueItems" => require(setting.is_boolean(), "true or false"),
        "minItems" | "maxItems" | "minLength" | "maxLength" => {
            require(is_integer(setting) && setting.as_f64() >= Some(0.0), "a whole number, 0 or more")
        }
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => require(setting.is_number(), "a number"),
        "multipleOf" => require(setting.as_f64() > Some(0.0), "a number above 0"),
        "pattern" => {
            let pattern = setting.as_str().ok_or_else(|| malformed("text"))?;
            compile(pattern).map_err(SchemaFlaw::new)?;
            Ok(())
        }
        "$ref" => {
            resolve(root, setting).map_err(SchemaFlaw::new)?;
            Ok(())
        }
        "items" | "additionalProperties" => check_part(root, setting),
        "properties" | "$defs" | "definitions" => {
            let parts = setting.as_object().ok_or_else(|| malformed("a mapping of names to schemas"))?;
            for (name, part) in parts {
                check_part(root, part).map_err(|flaw| flaw.under(name))?;
            }
            Ok(())
        }
        "allOf" | "anyOf" | "oneOf" => {
            let parts = setting.as_array().ok_or_else(|| malformed("a list of schemas"))?;
            for (position, part) in parts.iter().enumerate() {
                check_part(root, part).map_err(|flaw| flaw.under(position))?;
            }
            require(!parts.is_empty(), "a list of one schema or more")
        }
        _ if ANNOTATIONS.contains(&keyword) || keyword.starts_with("x-") => Ok(()),
        _ => Err(SchemaFlaw::new(format!(
            "the keyword {} is not supported: remove it, or test the answer in a later step's `condition`",
            quote(keyword)
        ))),
    }
}

fn check_types(setting: &Value) -> Result<(), SchemaFlaw> {
    let names = one_or_many(setting);
    if names.is_empty() {
        return Err(SchemaFlaw::new("`type` must name at least one type"));
    }
    for name in names {
        let Some(name) = name.as_str() else {
            return Err(SchemaFlaw::new("`type` must be a name or a list of names; write \"null\" in quotes"));
        };
        if !TYPES.contains(&name) {
            let advice = did_you_mean(name, TYPES).unwrap_or_else(|| format!("the types are {}", list(TYPES)));
            return Err(SchemaFlaw::new(format!("{} is not a type: {advice}", quote(name))));
        }
    }
    Ok(())
}

fn one_or_many(setting: &Value) -> &[Value] {
    match setting {
        Value::Array(many) => many,
        one => std::slice::from_ref(one),
    }
}

/// In JSON Schema, 1.0 is an integer.
fn is_integer(value: &Value) -> bool {
    value.as_f64().is_some_and(|number| number.fract() == 0.0)
}

fn compile(pattern: &str) -> Result<Regex, String> {
    Regex::new(pattern).map_err(|why| {
        // The earlier lines of a syntax error only draw the pattern.
        let why = why.to_string();
        let reason = why.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("{} is not a regular expression: {reason}", quote(pattern))
    })
}

/// The schema that a `$ref` names: the whole one, or one of its definitions.
fn resolve<'a>(root: &'a Value, reference: &Value) -> Result<&'a Value, String> {
    let reference = reference.as_str().unwrap_or_default();
    match reference.split('/').collect::<Vec<_>>()[..] {
        ["#"] => Ok(root),
        ["#", "$defs" | "definitions", _] => {
            root.pointer(&reference[1..]).ok_or_else(|| format!("the schema does not define {}", quote(reference)))
        }
        _ => Err("`$ref` must be \"#\", \"#/$defs/NAME\" or \"#/definitions/NAME\"".into()),
    }
}
