//! The tree that an expression parses to.

use serde_json::Value;

use super::functions::Function;
use super::pattern::Pattern;

#[derive(Debug, Clone, PartialEq)]
pub enum Node {
    Literal(Value),
    /// A literal as the second argument of `matches`.
    Pattern(Pattern),
    /// A variable of the scope, never one of a comprehension.
    Variable(Variable),
    /// A variable that a comprehension around this node sets.
    Local(String),
    /// Keys and indexes after anything but a variable of the scope: `result('order').items[0]`.
    Access(Box<Node>, Vec<Node>),
    List(Vec<Node>),
    Comprehension(Comprehension),
    /// `x is defined`; the operand is a variable, a `result()`, or something with keys after it.
    Defined(Box<Node>),
    Not(Box<Node>),
    All(Vec<Node>),
    Any(Vec<Node>),
    Compare(Box<Node>, Comparison, Box<Node>),
    /// One of `+ - * / %`.
    Arithmetic(Box<Node>, char, Box<Node>),
    /// `then if condition else otherwise`.
    Conditional {
        then: Box<Node>,
        condition: Box<Node>,
        otherwise: Box<Node>,
    },
    Call(Function, Vec<Node>),
    History(EarlierCalls),
}

/// `[element for x in xs if c for y in ys]`. As a function's only argument it means the same without its brackets.
#[derive(Debug, Clone, PartialEq)]
pub struct Comprehension {
    pub element: Box<Node>,
    /// Outermost first.
    pub clauses: Vec<ForClause>,
}

/// `for name in items if filter`.
#[derive(Debug, Clone, PartialEq)]
pub struct ForClause {
    pub name: String,
    pub items: Node,
    pub filter: Option<Node>,
}

/// `calls('tool', key=value)` or `result('tool', key=value)`.
#[derive(Debug, Clone, PartialEq)]
pub struct EarlierCalls {
    pub wanted: WantedCalls,
    pub tool: String,
    pub args: Vec<(String, Node)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WantedCalls {
    AllCalls,
    LatestResult,
}

impl WantedCalls {
    pub const ALL: [Self; 2] = [Self::AllCalls, Self::LatestResult];

    pub fn function_name(self) -> &'static str {
        match self {
            Self::AllCalls => "calls",
            Self::LatestResult => "result",
        }
    }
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
    /// The nodes directly below this one, in reading order.
    pub fn children(&self) -> Vec<&Node> {
        match self {
            Self::Literal(_) | Self::Pattern(_) | Self::Local(_) => Vec::new(),
            Self::Variable(Variable { path: nodes, .. })
            | Self::List(nodes)
            | Self::All(nodes)
            | Self::Any(nodes)
            | Self::Call(_, nodes) => nodes.iter().collect(),
            Self::Access(subject, path) => std::iter::once(&**subject).chain(path).collect(),
            Self::Defined(node) | Self::Not(node) => vec![node],
            Self::Compare(left, _, right) | Self::Arithmetic(left, _, right) => vec![left, right],
            Self::Conditional { then, condition, otherwise } => vec![then, condition, otherwise],
            Self::History(history) => history.args.iter().map(|(_, value)| value).collect(),
            Self::Comprehension(comprehension) => {
                let mut nodes = vec![&*comprehension.element];
                for clause in &comprehension.clauses {
                    nodes.push(&clause.items);
                    nodes.extend(&clause.filter);
                }
                nodes
            }
        }
    }

    pub fn children_mut(&mut self) -> Vec<&mut Node> {
        match self {
            Self::Literal(_) | Self::Pattern(_) | Self::Local(_) => Vec::new(),
            Self::Variable(Variable { path: nodes, .. })
            | Self::List(nodes)
            | Self::All(nodes)
            | Self::Any(nodes)
            | Self::Call(_, nodes) => nodes.iter_mut().collect(),
            Self::Access(subject, path) => std::iter::once(&mut **subject).chain(path).collect(),
            Self::Defined(node) | Self::Not(node) => vec![node],
            Self::Compare(left, _, right) | Self::Arithmetic(left, _, right) => vec![left, right],
            Self::Conditional { then, condition, otherwise } => vec![then, condition, otherwise],
            Self::History(history) => history.args.iter_mut().map(|(_, value)| value).collect(),
            Self::Comprehension(comprehension) => {
                let mut nodes = vec![&mut *comprehension.element];
                for clause in &mut comprehension.clauses {
                    nodes.push(&mut clause.items);
                    nodes.extend(&mut clause.filter);
                }
                nodes
            }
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

    /// Whether it uses `calls()` or `result()`, and so can change with every call that is made.
    pub fn reads_history(&self) -> bool {
        self.descendants().any(|node| matches!(node, Self::History(_)))
    }

    pub fn reads_clock(&self) -> bool {
        self.descendants().any(|node| matches!(node, Self::Call(function, _) if function.reads_clock()))
    }

    /// This node with keys and indexes after it. `(a.b).c` is the same tree as `a.b.c`.
    pub(super) fn followed_by(mut self, keys: Vec<Node>) -> Node {
        match &mut self {
            Self::Variable(Variable { path, .. }) | Self::Access(_, path) => path.extend(keys),
            _ if keys.is_empty() => {}
            _ => return Self::Access(self.into(), keys),
        }
        self
    }
}
