use std::fmt;

use serde_json::Value;

#[derive(Debug, Clone, PartialEq)]
pub enum Node {
    Literal(Value),
    Variable(Variable),
    List(Vec<Node>),
    /// `x is defined`; the operand is always a variable.
    Defined(Box<Node>),
    Not(Box<Node>),
    All(Vec<Node>),
    Any(Vec<Node>),
    Compare(Box<Node>, Comparison, Box<Node>),
    /// One of `+ - * / %`.
    Arithmetic(Box<Node>, char, Box<Node>),
}

/// `order.items[0]`: a name and the keys and indexes after it.
#[derive(Debug, Clone, PartialEq)]
pub struct Variable {
    pub name: String,
    pub path: Vec<Node>,
}

impl Variable {
    /// The first key after the name, when it is spelt out: `limit` in `params.limit`.
    pub fn field(&self) -> Option<&str> {
        match self.path.first()? {
            Node::Literal(key) => key.as_str(),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    NotIn,
}

impl Comparison {
    pub const ALL: [Self; 8] =
        [Self::Equal, Self::NotEqual, Self::Less, Self::AtMost, Self::Greater, Self::AtLeast, Self::In, Self::NotIn];

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Greater => ">",
            Self::AtLeast => ">=",
            Self::In => "in",
            Self::NotIn => "not in",
        }
    }
}

impl Node {
    pub fn children(&self) -> Vec<&Node> {
        match self {
            Self::Literal(_) => Vec::new(),
            Self::Variable(Variable { path: nodes, .. }) | Self::List(nodes) | Self::All(nodes) | Self::Any(nodes) => {
                nodes.iter().collect()
            }
            Self::Defined(node) | Self::Not(node) => vec![node],
            Self::Compare(left, _, right) | Self::Arithmetic(left, _, right) => vec![left, right],
        }
    }

    /// This node and all below it, in reading order.
    pub fn descendants(&self) -> impl Iterator<Item = &Node> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.children().into_iter().rev());
            Some(node)
        })
    }

    /// Higher binds tighter.
    fn binding(&self) -> u8 {
        match self {
            Self::Any(_) => 1,
            Self::All(_) => 2,
            Self::Not(_) => 3,
            Self::Compare(..) | Self::Defined(_) => 4,
            Self::Arithmetic(_, '+' | '-', _) => 5,
            Self::Arithmetic(..) => 6,
            Self::Literal(_) | Self::Variable(_) | Self::List(_) => 7,
        }
    }

    fn as_operand(&self, least_binding: u8) -> String {
        if self.binding() < least_binding { format!("({self})") } else { self.to_string() }
    }
}

/// Parses back to the same tree.
impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tighter = self.binding() + 1;
        let join = |nodes: &[Node], least, separator| {
            nodes.iter().map(|node| node.as_operand(least)).collect::<Vec<_>>().join(separator)
        };
        match self {
            Self::Literal(Value::String(text)) => write!(f, "'{}'", text.replace('\\', "\\\\").replace('\'', "\\'")),
            Self::Literal(value) => write!(f, "{value}"),
            Self::Variable(variable) => write!(f, "{variable}"),
            Self::List(items) => write!(f, "[{}]", join(items, 0, ", ")),
            Self::Defined(variable) => write!(f, "{variable} is defined"),
            Self::Not(node) => match &**node {
                Self::Defined(variable) => write!(f, "{variable} is not defined"),
                node => write!(f, "not {}", node.as_operand(5)),
            },
            Self::All(nodes) => f.write_str(&join(nodes, tighter, " and ")),
            Self::Any(nodes) => f.write_str(&join(nodes, tighter, " or ")),
            Self::Compare(left, comparison, right) => {
                write!(f, "{} {} {}", left.as_operand(tighter), comparison.symbol(), right.as_operand(tighter))
            }
            Self::Arithmetic(left, operator, right) => {
                write!(f, "{} {operator} {}", left.as_operand(self.binding()), right.as_operand(tighter))
            }
        }
    }
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.path.iter().try_for_each(|segment| match segment {
            Node::Literal(Value::String(key)) if super::lexer::is_name(key) => write!(f, ".{key}"),
            other => write!(f, "[{other}]"),
        })
    }
}
