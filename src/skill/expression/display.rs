//! A tree as text that parses back to the same tree.

use std::fmt;

use serde_json::{Number, Value};

use super::lexer::is_name;
use super::syntax::{Comprehension, EarlierCalls, Node, Variable};

/// How tightly each kind of node binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Conditional,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Literal,
    /// What a key or an index can follow.
    Subject,
}

impl Node {
    fn precedence(&self) -> Precedence {
        match self {
            Self::Conditional { .. } => Precedence::Conditional,
            Self::Any(_) => Precedence::Or,
            Self::All(_) => Precedence::And,
            Self::Not(_) => Precedence::Not,
            Self::Compare(..) | Self::Defined(_) => Precedence::Comparison,
            Self::Arithmetic(_, '+' | '-', _) => Precedence::Sum,
            Self::Arithmetic(..) => Precedence::Product,
            Self::Literal(_) | Self::Pattern(_) => Precedence::Literal,
            Self::Variable(_)
            | Self::Local(_)
            | Self::Access(..)
            | Self::List(_)
            | Self::Comprehension(_)
            | Self::Call(..)
            | Self::History(_) => Precedence::Subject,
        }
    }

    fn as_operand(&self, least: Precedence) -> String {
        if self.precedence() < least { format!("({self})") } else { self.to_string() }
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Literal(Value::String(text)) => f.write_str(&quoted(text)),
            Self::Literal(Value::Number(number)) => f.write_str(&digits(number)),
            Self::Literal(value) => write!(f, "{value}"),
            Self::Pattern(pattern) => f.write_str(&quoted(pattern.text())),
            Self::Variable(variable) => write!(f, "{variable}"),
            Self::Local(name) => f.write_str(name),
            Self::Access(subject, path) => write_path(f, &subject.as_operand(Precedence::Subject), path),
            Self::List(items) => write!(f, "[{}]", join(items, Precedence::Conditional, ", ")),
            Self::Comprehension(comprehension) => write!(f, "[{comprehension}]"),
            Self::Defined(subject) => write!(f, "{subject} is defined"),
            Self::Not(node) => match &**node {
                Self::Defined(subject) => write!(f, "{subject} is not defined"),
                node => write!(f, "not {}", node.as_operand(Precedence::Sum)),
            },
            Self::All(nodes) => f.write_str(&join(nodes, Precedence::Not, " and ")),
            Self::Any(nodes) => f.write_str(&join(nodes, Precedence::And, " or ")),
            Self::Conditional { then, condition, otherwise } => {
                write!(
                    f,
                    "{} if {} else {otherwise}",
                    then.as_operand(Precedence::Or),
                    condition.as_operand(Precedence::Or)
                )
            }
            Self::Compare(left, comparison, right) => {
                let (left, right) = (left.as_operand(Precedence::Sum), right.as_operand(Precedence::Sum));
                write!(f, "{left} {} {right}", comparison.symbol())
            }
            Self::Arithmetic(left, operator, right) => {
                let tighter =
                    if self.precedence() == Precedence::Sum { Precedence::Product } else { Precedence::Literal };
                write!(f, "{} {operator} {}", left.as_operand(self.precedence()), right.as_operand(tighter))
            }
            Self::Call(function, arguments) => match &arguments[..] {
                [Self::Comprehension(generator)] if function.takes_generator() => {
                    write!(f, "{}({generator})", function.name())
                }
                _ => write!(f, "{}({})", function.name(), join(arguments, Precedence::Conditional, ", ")),
            },
            Self::History(history) => write!(f, "{history}"),
        }
    }
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_path(f, &self.name, &self.path)
    }
}

/// Without brackets.
impl fmt::Display for Comprehension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.element)?;
        for clause in &self.clauses {
            write!(f, " for {} in {}", clause.name, clause.items.as_operand(Precedence::Or))?;
            if let Some(filter) = &clause.filter {
                write!(f, " if {}", filter.as_operand(Precedence::Or))?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for EarlierCalls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}({}", self.wanted.function_name(), quoted(&self.tool))?;
        for (key, value) in &self.args {
            let key = if is_name(key) { key.clone() } else { quoted(key) };
            write!(f, ", {key}={value}")?;
        }
        f.write_str(")")
    }
}

fn write_path(f: &mut fmt::Formatter<'_>, subject: &str, path: &[Node]) -> fmt::Result {
    f.write_str(subject)?;
    for segment in path {
        match segment {
            Node::Literal(Value::String(key)) if is_name(key) => write!(f, ".{key}")?,
            other => write!(f, "[{other}]")?,
        }
    }
    Ok(())
}

fn join(nodes: &[Node], least: Precedence, separator: &str) -> String {
    nodes.iter().map(|node| node.as_operand(least)).collect::<Vec<_>>().join(separator)
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"))
}

/// JSON's spelling, but with no sign in an exponent, which the lexer would take for an operator.
fn digits(number: &Number) -> String {
    let json = number.to_string();
    match number.as_f64() {
        Some(tiny) if json.contains("e-") => tiny.to_string(),
        _ => json.replace("e+", "e"),
    }
}
