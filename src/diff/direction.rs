//! Which way a condition moved: whether it holds in more cases than it did, or in fewer.

use std::collections::HashSet;

use serde_json::Value;

use super::implication::implies;
use crate::skill::expression::{Comparison, Function, Node, Variable, compare};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Same,
    /// It holds only where it did before.
    Narrower,
    /// It holds wherever it did before.
    Wider,
    /// Neither could be proved.
    Unknown,
}

impl Direction {
    /// Both are as `SkillCondition::meaning` gives them.
    pub fn between(mut old: Node, mut new: Node) -> Self {
        freeze_history(&mut old);
        freeze_history(&mut new);
        let gains_no_case = entails(&new, &old);
        let loses_no_case = entails(&old, &new);
        if gains_no_case && loses_no_case {
            Self::Same
        } else if gains_no_case {
            Self::Narrower
        } else if loses_no_case {
            Self::Wider
        } else {
            Self::Unknown
        }
    }
}

/// Both conditions are tested at one moment, so `calls()` and `result()` are values like any other.
fn freeze_history(node: &mut Node) {
    if matches!(node, Node::History(_)) {
        *node = Node::Variable(Variable { name: node.to_string(), path: Vec::new() });
    }
    for child in node.children_mut() {
        freeze_history(child);
    }
}

/// Whether `wanted` certainly holds whenever `given` does.
fn entails(given: &Node, wanted: &Node) -> bool {
    entails_by_parts(given, wanted) || entails_by_values(given, wanted)
}

fn entails_by_values(given: &Node, wanted: &Node) -> bool {
    !mixes_numbers_with_other_values([given, wanted]) && implies(&[given], wanted)
}

fn entails_by_parts(given: &Node, wanted: &Node) -> bool {
    match (given, wanted) {
        _ if given == wanted => true,
        (_, Node::All(parts)) => parts.iter().all(|part| entails_by_parts(given, part)),
        (Node::Any(parts), _) => parts.iter().all(|part| entails_by_parts(part, wanted)),
        (Node::All(parts), _) => parts.iter().any(|part| entails_by_parts(part, wanted)),
        (_, Node::Any(parts)) => parts.iter().any(|part| entails_by_parts(given, part)),
        (Node::Not(given), Node::Not(wanted)) => entails_by_parts(wanted, given),
        (Node::Call(function @ (Function::All | Function::Any), given), Node::Call(other, wanted)) => {
            let ([Node::Comprehension(given)], [Node::Comprehension(wanted)]) = (&given[..], &wanted[..]) else {
                return false;
            };
            function == other && given.clauses == wanted.clauses && entails(&given.element, &wanted.element)
        }
        (Node::Compare(..), Node::Compare(..)) => match (Inequality::of(given), Inequality::of(wanted)) {
            (Some(given), Some(wanted)) if given.is_within(&wanted) => true,
            _ => entails_by_values(given, wanted),
        },
        _ => false,
    }
}

/// `implies` assumes that a value compared with `<` or `>` is a number. It would therefore miss that
/// `x == 'any' or x < 5` lets more pass than `x < 5`.
fn mixes_numbers_with_other_values(conditions: [&Node; 2]) -> bool {
    let mut ordered = HashSet::new();
    let mut matched = HashSet::new();
    for node in conditions.into_iter().flat_map(Node::descendants) {
        let Node::Compare(subject, _, other) = node else { continue };
        if Inequality::of(node).is_some() {
            ordered.insert(subject.to_string());
        } else if other.descendants().any(|part| matches!(part, Node::Literal(value) if !is_numeric(value))) {
            matched.insert(subject.to_string());
        }
    }
    !ordered.is_disjoint(&matched)
}

fn is_numeric(value: &Value) -> bool {
    value.is_number() || value.as_array().is_some_and(|items| items.iter().all(Value::is_number))
}

/// `low < high`, or `low <= high`.
struct Inequality<'a> {
    low: &'a Node,
    high: &'a Node,
    is_strict: bool,
}

impl<'a> Inequality<'a> {
    fn of(node: &'a Node) -> Option<Self> {
        let Node::Compare(left, comparison, right) = node else { return None };
        let is_strict = matches!(comparison, Comparison::Less | Comparison::Greater);
        match comparison {
            Comparison::Less | Comparison::AtMost => Some(Self { low: left, high: right, is_strict }),
            Comparison::Greater | Comparison::AtLeast => Some(Self { low: right, high: left, is_strict }),
            Comparison::Equal | Comparison::NotEqual | Comparison::In | Comparison::NotIn => None,
        }
    }

    fn is_within(&self, other: &Self) -> bool {
        (self.is_strict || !other.is_strict) && is_at_most(other.low, self.low) && is_at_most(self.high, other.high)
    }
}

/// Whether the first is never above the second. What a rate scales, such as a price, is taken not to be negative.
fn is_at_most(small: &Node, large: &Node) -> bool {
    match (small, large) {
        _ if small == large => true,
        (Node::Literal(small), Node::Literal(large)) => is_value_at_most(small, large),
        // A table of limits in the params.
        (Node::Access(small, keys), Node::Access(large, other_keys)) => keys == other_keys && is_at_most(small, large),
        (Node::Call(function @ (Function::Min | Function::Max), small), Node::Call(other, large)) => {
            function == other && small.len() == large.len() && small.iter().zip(large).all(|(a, b)| is_at_most(a, b))
        }
        (Node::Arithmetic(a, operator, b), Node::Arithmetic(c, other, d)) if operator == other => {
            let has_negative = [a, b, c, d].iter().any(|factor| factor.to_string().contains('-'));
            match operator {
                '+' => is_at_most(a, c) && is_at_most(b, d),
                '-' => is_at_most(a, c) && is_at_most(d, b),
                '*' => !has_negative && is_at_most(a, c) && is_at_most(b, d),
                '/' => !has_negative && is_at_most(a, c) && is_at_most(d, b),
                _ => false,
            }
        }
        _ => false,
    }
}

fn is_value_at_most(small: &Value, large: &Value) -> bool {
    match (small, large) {
        (Value::Object(small), Value::Object(large)) => {
            small.len() == large.len()
                && small.iter().all(|(key, small)| large.get(key).is_some_and(|large| is_value_at_most(small, large)))
        }
        _ => compare(small, Comparison::AtMost, large) == Ok(true),
    }
}
