//! The expression language of conditions, mappings and templates. It can reach nothing but its scope.

mod arithmetic;
mod compare;
mod display;
mod error;
mod evaluate;
mod functions;
mod lexer;
mod limits;
mod names;
mod parser;
mod pattern;
mod scope;
mod syntax;
mod time;

use serde_json::Value;

pub use compare::{compare, equal, neighbours, truthy};
pub use error::{EvalError, EvalErrorKind, preview};
pub use functions::Function;
pub use lexer::is_name;
pub use limits::{Effort, gather, weight};
pub use pattern::Pattern;
pub use scope::{PastCall, Scope};
pub use syntax::{Comparison, Node, Variable, WantedCalls};
pub use time::parse_time;

use crate::document::Pointer;
use crate::report::phrase::quote;

pub const MAX_EXPRESSION_BYTES: usize = 4096;

/// An expression as written, and what it means. One that doesn't parse fails lint and any run that reaches it.
#[derive(Debug, Clone)]
pub struct Expression {
    pub text: String,
    /// The value in the definition that holds it.
    pub at: Pointer,
    pub tree: Result<Node, String>,
    /// Words to the right of `==` or `!=` that name no variable, and so were read as text.
    pub bare_words: Vec<String>,
}

impl Expression {
    pub fn parse(text: &str, at: Pointer, is_variable: &dyn Fn(&str) -> bool) -> Self {
        let mut tree = if text.len() > MAX_EXPRESSION_BYTES {
            Err(format!("it is longer than the limit of {} KiB", MAX_EXPRESSION_BYTES / 1024))
        } else {
            lexer::tokens(text).and_then(parser::parse)
        };
        let bare_words = match &mut tree {
            Ok(tree) => names::resolve(tree, is_variable),
            Err(_) => Vec::new(),
        };
        Self { text: text.trim().into(), at, tree, bare_words }
    }

    /// The value, or why there is none.
    pub fn evaluate(&self, scope: &dyn Scope) -> Result<Value, EvalError> {
        let value = match &self.tree {
            Ok(tree) => tree.evaluate(scope),
            Err(why) => Err(EvalError::invalid(format!("it does not parse: {why}"))),
        };
        value.map_err(|error| EvalError { message: format!("in {}, {error}", quote(&self.text)), kind: error.kind })
    }

    pub fn holds(&self, scope: &dyn Scope) -> Result<bool, EvalError> {
        self.evaluate(scope).map(|value| truthy(&value))
    }

    /// One spelling for every way to write the same expression.
    pub fn canonical(&self) -> String {
        match &self.tree {
            Ok(tree) => tree.to_string(),
            Err(_) => self.text.clone(),
        }
    }

    /// Every variable of the scope that it mentions, in order.
    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.nodes().filter_map(|node| match node {
            Node::Variable(variable) => Some(variable),
            _ => None,
        })
    }

    /// The variables that it asks about with `is defined`.
    pub fn variables_tested(&self) -> impl Iterator<Item = &Variable> {
        let operands = self.nodes().filter_map(|node| match node {
            Node::Defined(operand) => Some(&**operand),
            _ => None,
        });
        operands.filter_map(|operand| match operand {
            Node::Variable(variable) => Some(variable),
            _ => None,
        })
    }

    /// The tools that it names in `calls()` and `result()`.
    pub fn tools_read(&self) -> impl Iterator<Item = &str> {
        self.nodes().filter_map(|node| match node {
            Node::History(history) => Some(history.tool.as_str()),
            _ => None,
        })
    }

    /// The patterns that it spells out in `matches()`.
    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.nodes().filter_map(|node| match node {
            Node::Pattern(pattern) => Some(pattern),
            _ => None,
        })
    }

    fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.tree.iter().flat_map(Node::descendants)
    }
}

#[cfg(test)]
mod tests;
