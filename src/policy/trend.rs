//! Which way an expression moves as a list in it gains items. Amounts that are summed are taken not to be negative.

use crate::skill::expression::{Comparison, Function, Node};

/// A number rises, a list gains items, and a condition rises from false to true.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trend {
    Steady,
    Rising,
    Falling,
    Unclear,
}

impl Trend {
    fn reversed(self) -> Self {
        match self {
            Self::Rising => Self::Falling,
            Self::Falling => Self::Rising,
            Self::Steady | Self::Unclear => self,
        }
    }

    fn with(self, other: Self) -> Self {
        match (self, other) {
            (Self::Steady, moving) | (moving, Self::Steady) => moving,
            _ if self == other => self,
            _ => Self::Unclear,
        }
    }
}

pub fn trend(node: &Node, list: &Node) -> Trend {
    if !mentions(node, list) {
        return Trend::Steady;
    }
    let of = |part: &Node| trend(part, list);
    match node {
        Node::Not(inner) => of(inner).reversed(),
        Node::All(parts) | Node::Any(parts) => parts.iter().map(of).fold(Trend::Steady, Trend::with),
        Node::Arithmetic(left, '+', right) => of(left).with(of(right)),
        Node::Arithmetic(left, '-', right) | Node::Compare(left, Comparison::Greater | Comparison::AtLeast, right) => {
            of(left).with(of(right).reversed())
        }
        Node::Compare(left, Comparison::Less | Comparison::AtMost, right) => of(left).reversed().with(of(right)),
        Node::Call(function, arguments) => match (function, &arguments[..]) {
            (Function::Any | Function::Sum | Function::Max, [values]) => aggregate(values, list, Trend::Rising),
            (Function::All | Function::Min, [values]) => aggregate(values, list, Trend::Falling),
            (Function::Len, [values]) if gains_items(values, list) => Trend::Rising,
            _ => Trend::Unclear,
        },
        _ => Trend::Unclear,
    }
}

/// `with_more_values` is the way that the aggregate moves when there are more of the same values.
fn aggregate(values: &Node, list: &Node, with_more_values: Trend) -> Trend {
    if gains_items(values, list) {
        return with_more_values;
    }
    let Node::Comprehension(comprehension) = values else { return Trend::Unclear };
    let mut clause_parts = comprehension.clauses.iter().flat_map(|clause| clause.filter.iter().chain([&clause.items]));
    if clause_parts.any(|part| mentions(part, list)) { Trend::Unclear } else { trend(&comprehension.element, list) }
}

/// Whether the values are the list's items, or are each worked out from one item.
fn gains_items(values: &Node, list: &Node) -> bool {
    let Node::Comprehension(comprehension) = values else { return values == list };
    // An item is known only as far as a call showed it, so its other keys would wrongly seem to be missing.
    if values.descendants().any(|node| matches!(node, Node::Defined(_))) {
        return false;
    }
    let uses_as_source = comprehension.clauses.iter().filter(|clause| clause.items == *list).count();
    uses_as_source == values.descendants().filter(|node| *node == list).count()
}

fn mentions(node: &Node, list: &Node) -> bool {
    node.descendants().any(|part| part == list)
}
