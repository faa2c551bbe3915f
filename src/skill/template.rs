//! Text and arguments with `{{ }}` expressions in them.

use std::fmt;
use std::ops::Range;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::MAX_DEFINITION_BYTES;
use super::expression::{Effort, EvalError, Expression, Scope, gather};
use crate::document::Pointer;
use crate::report::phrase;

#[derive(Debug, Clone)]
pub struct Template {
    pub text: String,
    holes: Vec<Hole>,
}

/// One `{{ }}`.
#[derive(Debug, Clone)]
struct Hole {
    /// Braces included.
    span: Range<usize>,
    expression: Expression,
}

pub enum Piece<'a> {
    Text(&'a str),
    Hole(&'a Expression),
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
            holes.push(Hole { span: open..from, expression });
        }
        Self { text, holes }
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.holes.iter().map(|hole| &hole.expression)
    }

    /// Text and holes in turn.
    pub fn pieces(&self) -> Vec<Piece<'_>> {
        let mut pieces = Vec::new();
        let mut from = 0;
        for Hole { span, expression } in &self.holes {
            pieces.extend([Piece::Text(&self.text[from..span.start]), Piece::Hole(expression)]);
            from = span.end;
        }
        pieces.push(Piece::Text(&self.text[from..]));
        pieces
    }

    pub fn render(&self, scope: &dyn Scope) -> Result<String, EvalError> {
        self.fill(|_, expression| expression.evaluate(scope).map(as_text))
    }

    fn fill(&self, filling: impl Fn(&str, &Expression) -> Result<String, EvalError>) -> Result<String, EvalError> {
        let mut filled = String::new();
        let mut from = 0;
        for Hole { span, expression } in &self.holes {
            filled += &self.text[from..span.start];
            filled += &filling(&self.text[span.clone()], expression)?;
            from = span.end;
            if filled.len() as u64 > MAX_DEFINITION_BYTES {
                return Err(EvalError::limit("a filled-in text is longer than the limit of 4 MiB"));
            }
        }
        Ok(filled + &self.text[from..])
    }
}

/// Prose with each `{{params.x}}` filled in. Other braces are left alone: prose may quote any template language.
pub fn fill_params(text: &str, params: &Map<String, Value>) -> String {
    if params.is_empty() || !text.contains("{{") {
        return text.into();
    }
    let scope = Params { params: params.clone().into(), effort: Effort::default() };
    let template = Template::parse(text.into(), &Pointer::root(), &|_| true);
    let filled = template.fill(|hole, expression| {
        if reads_only_params(expression)
            && let Ok(value) = expression.evaluate(&scope)
        {
            return Ok(as_text(value));
        }
        Ok(hole.into())
    });
    filled.unwrap_or(template.text)
}

/// Any other hole must wait for a run. `vip is defined` has a value without one, but it would be the wrong value.
fn reads_only_params(expression: &Expression) -> bool {
    let Ok(tree) = &expression.tree else { return false };
    expression.variables().next().is_some()
        && expression.variables().all(|variable| variable.name == "params")
        && !tree.reads_history()
        && !tree.reads_clock()
}

struct Params {
    params: Value,
    /// One budget for all the holes of a text.
    effort: Effort,
}

impl Scope for Params {
    fn get(&self, name: &str) -> Option<&Value> {
        (name == "params").then_some(&self.params)
    }

    fn effort(&self) -> Option<&Effort> {
        Some(&self.effort)
    }
}

/// Text as it is, and anything else as JSON.
pub fn as_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        // A skill's hash is the same for `7.0` and `7`, so both must give the same text.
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
                    [hole] if hole.span.len() == template.text.trim().len() => {
                        Self::Expression(template.holes.remove(0).expression)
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

    pub fn evaluate(&self, scope: &dyn Scope) -> Result<Value, EvalError> {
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

pub fn evaluate_all(
    arguments: &IndexMap<String, Argument>,
    scope: &dyn Scope,
) -> Result<Map<String, Value>, EvalError> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_holes_that_read_nothing_but_params_are_filled() {
        let params = Map::from_iter([("limit".into(), 5.into())]);
        assert_eq!(fill_params("{{ sum(n * params.limit for n in [1, 2]) }}", &params), "15");
        for hole in [
            "{{ vip is defined }}",
            "{{ params.limit if vip is defined else 0 }}",
            "{{ params.limit - len(calls('pay')) }}",
            "{{ params.limit or today() }}",
            "{{ 1 + 1 }}",
        ] {
            assert_eq!(fill_params(hole, &params), hole);
        }
    }
}
