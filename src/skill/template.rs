//! Text and arguments with `{{ }}` expressions in them.

use std::fmt;
use std::ops::Range;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::MAX_DEFINITION_BYTES;
use super::expression::{Expression, Scope, gather};
use crate::document::Pointer;
use crate::report::phrase;

#[derive(Debug, Clone)]
pub struct Template {
    pub text: String,
    /// Each `{{ }}`, braces included, and the expression in it.
    holes: Vec<(Range<usize>, Expression)>,
}

impl Template {
    pub fn parse(text: String, at: &Pointer, is_variable: &dyn Fn(&str) -> bool) -> Self {
        let mut holes = Vec::new();
        let mut from = 0;
        while let Some(open) = text[from..].find("{{").map(|offset| from + offset) {
            let close = text[open..].find("}}").map(|offset| open + offset);
            let mut expression =
                Expression::parse(&text[open + 2..close.unwrap_or(text.len())], at.clone(), is_variable);
            if close.is_none() {
                expression.tree = Err("a closing `}}` is missing".into());
            }
            from = close.map_or(text.len(), |close| close + 2);
            holes.push((open..from, expression));
        }
        Self { text, holes }
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.holes.iter().map(|(_, expression)| expression)
    }

    pub fn render(&self, scope: &dyn Scope) -> Result<String, String> {
        self.fill(|_, expression| expression.evaluate(scope).map(as_text))
    }

    fn fill(&self, filling: impl Fn(&str, &Expression) -> Result<String, String>) -> Result<String, String> {
        let mut filled = String::new();
        let mut from = 0;
        for (span, expression) in &self.holes {
            filled += &self.text[from..span.start];
            filled += &filling(&self.text[span.clone()], expression)?;
            from = span.end;
            if filled.len() as u64 > MAX_DEFINITION_BYTES {
                return Err("a filled-in text is longer than the limit of 4 MiB".into());
            }
        }
        Ok(filled + &self.text[from..])
    }
}

/// Prose with each `{{params.x}}` filled in. Other braces are left alone: prose may quote any template language.
pub fn fill_params(text: &str, params: &Map<String, Value>) -> String {
    struct Params(Value);
    impl Scope for Params {
        fn get(&self, name: &str) -> Option<&Value> {
            (name == "params").then_some(&self.0)
        }
    }
    if params.is_empty() || !text.contains("{{") {
        return text.into();
    }
    let scope = Params(params.clone().into());
    let template = Template::parse(text.into(), &Pointer::root(), &|_| true);
    let filled =
        template.fill(|hole, expression| Ok(expression.evaluate(&scope).map_or_else(|_| hole.into(), as_text)));
    filled.unwrap_or(template.text)
}

/// Text as it is, and anything else as JSON.
pub fn as_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        // `7.0` has the hash of `7`, so it must read the same.
        Value::Number(number) if number.is_f64() => number.to_string().trim_end_matches(".0").into(),
        other => other.to_string(),
    }
}

/// A value passed to a tool or a skill, from `input` or `input_mapping`.
#[derive(Debug, Clone)]
pub enum Argument {
    Literal(Value),
    /// A mapping, or a template that is one `{{ }}` and nothing else: the value keeps its type.
    Expression(Expression),
    Text(Template),
    List(Vec<Argument>),
    Map(IndexMap<String, Argument>),
}

impl Argument {
    pub fn parse(value: Value, at: &Pointer, is_variable: &dyn Fn(&str) -> bool) -> Self {
        match value {
            Value::String(text) if text.contains("{{") => {
                let mut template = Template::parse(text, at, is_variable);
                match &template.holes[..] {
                    [(span, _)] if span.len() == template.text.trim().len() => {
                        Self::Expression(template.holes.remove(0).1)
                    }
                    _ => Self::Text(template),
                }
            }
            Value::Array(items) => {
                let parse = |(position, item)| Self::parse(item, &at.index(position), is_variable);
                Self::List(items.into_iter().enumerate().map(parse).collect())
            }
            Value::Object(members) => {
                let parse = |(key, value): (String, _)| (key.clone(), Self::parse(value, &at.key(&key), is_variable));
                Self::Map(members.into_iter().map(parse).collect())
            }
            literal => Self::Literal(literal),
        }
    }

    pub fn evaluate(&self, scope: &dyn Scope) -> Result<Value, String> {
        match self {
            Self::Literal(value) => Ok(value.clone()),
            Self::Expression(expression) => expression.evaluate(scope),
            Self::Text(template) => template.render(scope).map(Value::String),
            Self::List(items) => gather(items.iter().map(|item| item.evaluate(scope))).map(Value::Array),
            Self::Map(members) => evaluate_all(members, scope).map(Value::Object),
        }
    }

    pub fn expressions(&self) -> Vec<&Expression> {
        match self {
            Self::Literal(_) => Vec::new(),
            Self::Expression(expression) => vec![expression],
            Self::Text(template) => template.expressions().collect(),
            Self::List(items) => items.iter().flat_map(Self::expressions).collect(),
            Self::Map(members) => members.values().flat_map(Self::expressions).collect(),
        }
    }
}

pub fn evaluate_all(arguments: &IndexMap<String, Argument>, scope: &dyn Scope) -> Result<Map<String, Value>, String> {
    let values = gather(arguments.values().map(|argument| argument.evaluate(scope)))?;
    Ok(arguments.keys().cloned().zip(values).collect())
}

/// The same text for the same argument, whichever dialect or key order it was written in.
impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Literal(value) => write!(f, "{value}"),
            Self::Expression(expression) => f.write_str(&expression.canonical()),
            Self::Text(template) => write!(f, "{}", Value::from(template.text.as_str())),
            Self::List(items) => write!(f, "[{}]", phrase::list(items)),
            Self::Map(members) => {
                let mut members: Vec<_> = members.iter().map(|(key, value)| format!("{key}: {value}")).collect();
                members.sort();
                write!(f, "{{{}}}", phrase::list(members))
            }
        }
    }
}
