//! The expression language of conditions, mappings and templates. It can reach nothing but its variables.

mod evaluate;
mod lexer;
mod parser;
mod pattern;
mod syntax;

use serde_json::Value;

pub use evaluate::{Scope, compare, equal, gather, truthy, weight};
pub use lexer::is_name;
pub use pattern::Pattern;
pub use syntax::{Comparison, Node, Variable};

use crate::document::Pointer;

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
        let mut bare_words = Vec::new();
        let tree = if text.len() > MAX_EXPRESSION_BYTES {
            Err(format!("it is longer than the limit of {} KiB", MAX_EXPRESSION_BYTES / 1024))
        } else {
            lexer::tokens(text).and_then(|tokens| parser::parse(tokens, is_variable, &mut bare_words))
        };
        Self { text: text.trim().into(), at, tree, bare_words }
    }

    /// The value, or why there is none.
    pub fn evaluate(&self, scope: &dyn Scope) -> Result<Value, String> {
        let tree = self.tree.as_ref().map_err(|why| format!("it does not parse: {why}"));
        let value = tree.and_then(|tree| evaluate::evaluate(tree, scope));
        value.map_err(|why| format!("in {}, {why}", crate::report::phrase::quote(&self.text)))
    }

    pub fn holds(&self, scope: &dyn Scope) -> Result<bool, String> {
        self.evaluate(scope).map(|value| truthy(&value))
    }

    /// One spelling for every way to write the same expression.
    pub fn canonical(&self) -> String {
        self.tree.as_ref().map_or_else(|_| self.text.clone(), Node::to_string)
    }

    /// Every variable that it mentions, in order.
    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.tree.iter().flat_map(Node::descendants).filter_map(|node| match node {
            Node::Variable(variable) => Some(variable),
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests;
