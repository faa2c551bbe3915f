//! Checks a value against the JSON Schema of the type that it becomes, so that one declaration
//! gives the reader, its messages and the schema for editors.

use std::marker::PhantomData;
use std::sync::OnceLock;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::pointer::Trail;
use super::{Document, Pointer, Problem, ProblemKind, Syntax};
use crate::report::phrase::{self, quote};
use crate::report::{Error, Result};

/// Enough to act on; a file with more is not what it was taken for.
const MAX_PROBLEMS: usize = 100;

/// These look like the `: ` after a key, but YAML reads them as text.
const ODD_COLONS: [&str; 3] = [":\u{a0}", ":\u{3000}", "："];

/// Reads `T`. Keep it in a `static`: the schema is built on first use.
pub struct Shape<T> {
    schema: OnceLock<Value>,
    target: PhantomData<fn() -> T>,
}

impl<T: JsonSchema + DeserializeOwned> Shape<T> {
    pub const fn new() -> Self {
        Self { schema: OnceLock::new(), target: PhantomData }
    }

    pub fn schema(&self) -> &Value {
        self.schema.get_or_init(|| schemars::schema_for!(T).to_value())
    }

    /// Reads `value`, which stands at `at` in `document`. Every fault is added to `problems`.
    pub fn read(&self, mut value: Value, document: &Document, at: &Pointer, problems: &mut Vec<Problem>) -> Option<T> {
        let mut check = ShapeCheck { root: self.schema(), document, problems, sound: true };
        check.value(&mut value, self.schema(), &Trail::Start(at));
        if !check.sound {
            return None;
        }
        match serde_json::from_value(value) {
            Ok(read) => Some(read),
            Err(cause) => {
                problems.push(Problem::new(ProblemKind::Schema, Error::new(cause.to_string()).at(document.locate(at))));
                None
            }
        }
    }

    /// Like `read`, for files in which an unknown key is an error too.
    pub fn read_exact(&self, value: Value, document: &Document, at: &Pointer) -> Result<T> {
        let mut problems = Vec::new();
        let read = self.read(value, document, at, &mut problems);
        match problems.into_iter().next() {
            Some(problem) => Err(problem.error),
            None => read.ok_or_else(|| Error::new("this value cannot be read").at(document.locate(at))),
        }
    }
}

struct ShapeCheck<'a> {
    root: &'a Value,
    document: &'a Document,
    problems: &'a mut Vec<Problem>,
    sound: bool,
}

impl<'a> ShapeCheck<'a> {
    fn value(&mut self, value: &mut Value, schema: &'a Value, trail: &Trail) {
        if self.problems.len() >= MAX_PROBLEMS {
            return;
        }
        match self.form_for(value, schema) {
            Some(form) => self.contents(value, form, trail),
            None => self.wrong_type(value, schema, trail),
        }
    }

    fn resolve(&self, schema: &'a Value) -> &'a Value {
        match schema["$ref"].as_str() {
            Some("#") => self.root,
            Some(reference) => &self.root["$defs"][reference.trim_start_matches("#/$defs/")],
            None => schema,
        }
    }

    /// The alternative of `schema` whose type is that of `value`.
    fn form_for(&self, value: &Value, schema: &'a Value) -> Option<&'a Value> {
        let schema = self.resolve(schema);
        match &schema["type"] {
            Value::String(name) => has_type(value, name).then_some(schema),
            Value::Array(names) => {
                names.iter().filter_map(Value::as_str).any(|name| has_type(value, name)).then_some(schema)
            }
            _ => match schema["anyOf"].as_array() {
                Some(forms) => forms.iter().find_map(|form| self.form_for(value, form)),
                None => Some(schema),
            },
        }
    }

    fn contents(&mut self, value: &mut Value, form: &'a Value, trail: &Trail) {
        match value {
            Value::Object(members) => self.members(members, form, trail),
            Value::Array(items) => {
                let Some(schema) = form.get("items") else { return };
                for (position, item) in items.iter_mut().enumerate() {
                    self.value(item, schema, &Trail::Index(trail, position));
                }
            }
            Value::String(text) => {
                let Some(choices) = form["enum"].as_array() else { return };
                let choices = choices.iter().filter_map(Value::as_str);
                if !choices.clone().any(|choice| choice == text) {
                    let hint = phrase::did_you_mean(text, choices.clone());
                    let hint = hint.unwrap_or_else(|| format!("use one of {}", phrase::list(choices)));
                    self.refuse(trail, &format!("cannot be {}", quote(text)), hint);
                }
            }
            Value::Number(number) => {
                let number = number.as_f64();
                if form["minimum"].as_f64().is_some_and(|least| number < Some(least)) {
                    self.refuse(trail, "is too small", format!("use at least {}", form["minimum"]));
                } else if form["maximum"].as_f64().is_some_and(|most| number > Some(most)) {
                    self.refuse(trail, "is too large", format!("use at most {}", form["maximum"]));
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }

    fn members(&mut self, members: &mut Map<String, Value>, form: &'a Value, trail: &Trail) {
        let known = form["properties"].as_object();
        let others = form.get("additionalProperties");
        if known.is_none() && others.is_none() {
            return;
        }
        let mut blank = Vec::new();
        for (key, value) in members.iter_mut() {
            match (known.and_then(|known| known.get(key)), others) {
                // `keywords:` with nothing after it means that there are none.
                (Some(schema), _) if value.is_null() && self.form_for(value, schema).is_none() => {
                    blank.push(key.clone())
                }
                (None, Some(Value::Bool(false))) => self.unknown_key(key, known, trail),
                (Some(schema), _) | (None, Some(schema)) => self.value(value, schema, &Trail::Key(trail, key)),
                (None, None) => {}
            }
        }
        for key in blank {
            members.shift_remove(&key);
        }
        for key in form["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            if !members.contains_key(key) {
                let error = Error::new(format!("`{key}` is missing")).hint(format!("add `{key}`"));
                self.report(ProblemKind::Schema, error.at(self.document.locate(&trail.pointer())));
            }
        }
    }

    fn unknown_key(&mut self, key: &str, known: Option<&Map<String, Value>>, parent: &Trail) {
        if key == "$schema" || self.problems.len() >= MAX_PROBLEMS / 2 {
            return;
        }
        let known = known.into_iter().flat_map(Map::keys).map(String::as_str);
        let meant = phrase::nearest(key, known.clone());
        let hint = match meant {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("the keys here are {}", phrase::list(known)),
        };
        let error = Error::new(format!("unknown key {}", quote(key))).hint(hint);
        let location = self.document.locate_key(&parent.pointer().key(key));
        self.report(ProblemKind::UnknownKey { meant: meant.map(Into::into) }, error.at(location));
    }

    fn wrong_type(&mut self, value: &mut Value, schema: &'a Value, trail: &Trail) {
        if self.wants_quotes(value, schema) && self.document.syntax == Syntax::Yaml {
            // YAML text needs no quotes, so `1.10` and `007` are the text as typed, not the number.
            let location = self.document.locate(&trail.pointer());
            let typed = location.text();
            *value = if typed.contains(['*', ' ', '\n']) { value.to_string().into() } else { typed.into() };
            return self.value(value, schema, trail);
        }
        let complaint = format!("must be {}, not {}", self.wanted_types(schema), kind_of(value));
        let hint = self.hint_for_type(value, schema);
        self.refuse(trail, &complaint, hint.into());
    }

    fn takes(&self, schema: &'a Value, sample: &Value) -> bool {
        self.form_for(sample, schema).is_some()
    }

    fn wants_quotes(&self, value: &Value, schema: &'a Value) -> bool {
        (value.is_number() || value.is_boolean()) && self.takes(schema, &json!(""))
    }

    /// As in "text or a list".
    fn wanted_types(&self, schema: &'a Value) -> String {
        if self.takes(schema, &json!(0)) && !self.takes(schema, &json!(0.5)) {
            return "a whole number".into();
        }
        let samples = [json!(""), json!(0.5), json!(0), json!(false), json!([]), json!({})];
        let mut wanted: Vec<_> = samples.iter().filter(|sample| self.takes(schema, sample)).map(kind_of).collect();
        wanted.dedup();
        wanted.join(" or ")
    }

    fn hint_for_type(&self, value: &Value, schema: &'a Value) -> &'static str {
        let takes = |sample: Value| self.takes(schema, &sample);
        let unquoted = value.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
        let has_odd_colon = value.as_str().is_some_and(|text| ODD_COLONS.iter().any(|colon| text.contains(colon)));
        if self.wants_quotes(value, schema) {
            "put it in quotes"
        } else if unquoted.is_some_and(takes) {
            "remove the quotes"
        } else if has_odd_colon && takes(json!({})) {
            "type a plain colon and a plain space after each key"
        } else if takes(json!([])) {
            "write it as a list: [a, b]"
        } else if value.is_object() && takes(json!("")) {
            "put text that holds `: ` or `{` in quotes"
        } else if value.is_string() && takes(json!(false)) {
            "write true or false"
        } else {
            "correct the value"
        }
    }

    fn refuse(&mut self, trail: &Trail, complaint: &str, hint: String) {
        let at = trail.pointer();
        let subject = if at == Pointer::root() { "the file".into() } else { quote(&at.to_string()) };
        let error = Error::new(format!("{subject} {complaint}")).hint(hint);
        self.report(ProblemKind::Schema, error.at(self.document.locate(&at)));
    }

    fn report(&mut self, kind: ProblemKind, error: Error) {
        let problem = Problem::new(kind, error);
        self.sound &= !problem.is_fatal();
        self.problems.push(problem);
    }
}

fn has_type(value: &Value, schema_type: &str) -> bool {
    match value {
        Value::Null => schema_type == "null",
        Value::Bool(_) => schema_type == "boolean",
        Value::Number(number) => schema_type == "number" || (schema_type == "integer" && number.is_i64()),
        Value::String(_) => schema_type == "string",
        Value::Array(_) => schema_type == "array",
        Value::Object(_) => schema_type == "object",
    }
}

/// A value's type, in the words of our messages.
pub fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "true or false",
        Value::Number(_) => "a number",
        Value::String(_) => "text",
        Value::Array(_) => "a list",
        Value::Object(_) => "a map",
    }
}
