//! Off-by-one edits to the comparisons in an expression.

use crate::skill::expression::{Comparison, Node};

/// Each way to turn one `>` into `>=`, one `<` into `<=`, or the reverse, however deep it lies.
pub(super) fn moved_boundaries(node: &Node) -> Vec<Node> {
    let mut found = Vec::new();
    if let Node::Compare(left, comparison, right) = node
        && let Some(moved) = moved(*comparison)
    {
        found.push(Node::Compare(left.clone(), moved, right.clone()));
    }
    for (position, child) in node.children().into_iter().enumerate() {
        for moved_child in moved_boundaries(child) {
            let mut whole = node.clone();
            *whole.children_mut()[position] = moved_child;
            found.push(whole);
        }
    }
    found
}

fn moved(comparison: Comparison) -> Option<Comparison> {
    match comparison {
        Comparison::Less => Some(Comparison::AtMost),
        Comparison::AtMost => Some(Comparison::Less),
        Comparison::Greater => Some(Comparison::AtLeast),
        Comparison::AtLeast => Some(Comparison::Greater),
        Comparison::Equal | Comparison::NotEqual | Comparison::In | Comparison::NotIn => None,
    }
}
