//! A tree as text that parses back to the same tree.

use std::fmt;

use serde_json::{Number, Value};

use super::lexer::is_name;
use super::syntax::{Comprehension, EarlierCalls, Node, Variable};

/// How tightly each kind of node binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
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
    fn binding(&self) -> Binding {
        match self {
            Self::Conditional { .. } => Binding::Conditional,
            Self::Any(_) => Binding::Or,
            Self::All(_) => Binding::And,
            Self::Not(_) => Binding::Not,
            Self::Compare(..) | Self::Defined(_) => Binding::Comparison,
            Self::Arithmetic(_, '+' | '-', _) => Binding::Sum,
            Self::Arithmetic(..) => Binding::Product,
            Self::Literal(_) | Self::Pattern(_) => Binding::Literal,
            Self::Variable(_)
            | Self::Local(_)
            | Self::Access(..)
            | Self::List(_)
            | Self::Comprehension(_)
            | Self::Call(..)
            | Self::History(_) => Binding::Subject,
        }
    }

    fn as_operand(&self, least: Binding) -> String {
        if self.binding() < least { format!("({self})") } else { self.to_string() }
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
            Self::Access(subject, path) => write_path(f, &subject.as_operand(Binding::Subject), path),
            Self::List(items) => write!(f, "[{}]", join(items, Binding::Conditional, ", ")),
            Self::Comprehension(comprehension) => write!(f, "[{comprehension}]"),
            Self::Defined(subject) => write!(f, "{subject} is defined"),
            Self::Not(node) => match &**node {
                Self::Defined(subject) => write!(f, "{subject} is not defined"),
                node => write!(f, "not {}", node.as_operand(Binding::Sum)),
            },
            Self::All(nodes) => f.write_str(&join(nodes, Binding::Not, " and ")),
            Self::Any(nodes) => f.write_str(&join(nodes, Binding::And, " or ")),
            Self::Conditional { then, condition, otherwise } => {
                write!(f, "{} if {} else {otherwise}", then.as_operand(Binding::Or), condition.as_operand(Binding::Or))
            }
            Self::Compare(left, comparison, right) => {
                let (left, right) = (left.as_operand(Binding::Sum), right.as_operand(Binding::Sum));
                write!(f, "{left} {} {right}", comparison.symbol())
            }
            Self::Arithmetic(left, operator, right) => {
                let tighter = if self.binding() == Binding::Sum { Binding::Product } else { Binding::Literal };
                write!(f, "{} {operator} {}", left.as_operand(self.binding()), right.as_operand(tighter))
            }
            Self::Call(function, arguments) => match &arguments[..] {
                [Self::Comprehension(generator)] if function.takes_generator() => {
                    write!(f, "{}({generator})", function.name())
                }
                _ => write!(f, "{}({})", function.name(), join(arguments, Binding::Conditional, ", ")),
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
            write!(f, " for {} in {}", clause.name, clause.items.as_operand(Binding::Or))?;
            if let Some(filter) = &clause.filter {
                write!(f, " if {}", filter.as_operand(Binding::Or))?;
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

fn join(nodes: &[Node], least: Binding, separator: &str) -> String {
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
