//! Just enough reasoning about conditions to tell that some can never hold together.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::expression::{Comparison, Node, compare, neighbours, truthy};

/// A condition or a part of one, and its answer at some time in a run.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Proposition<'a> {
    pub node: &'a Node,
    pub holds: bool,
    pub time: usize,
}

/// That comparing some subject with `value` has this answer.
struct ValueBound {
    comparison: Comparison,
    value: Value,
    holds: bool,
}

/// Whether the claims can all be true. False is certain; true may be a guess.
///
/// `last_change` tells when a node's value last changed before a time. Claims on different values never clash.
pub fn satisfiable(mut claims: Vec<Proposition>, last_change: &dyn Fn(&Node, usize) -> usize) -> bool {
    let mut answers = HashMap::new();
    let mut bounds = HashMap::<(String, usize), Vec<ValueBound>>::new();
    while let Some(Proposition { node, holds, time }) = claims.pop() {
        let changed = last_change(node, time);
        // Claims come from different steps, and a call between them changes what `calls()` and `result()` give.
        let is_steady = !node.reads_history();
        if is_steady && answers.insert((node.to_string(), changed), holds) == Some(!holds) {
            return false;
        }
        match (node, holds) {
            (Node::Literal(value), _) if truthy(value) != holds => return false,
            (Node::Not(inner), _) => claims.push(Proposition { node: inner, holds: !holds, time }),
            (Node::All(parts), true) | (Node::Any(parts), false) => {
                claims.extend(parts.iter().map(|node| Proposition { node, holds, time }))
            }
            (Node::Compare(left, comparison, right), _) if is_steady => {
                // `a > b` and `a <= b` exclude each other whatever b is, so an unknown b stands as 0 in `a - b`.
                let (subject, value) = match constant(right) {
                    Some(value) => (left.to_string(), value),
                    None if matches!(comparison, Comparison::In | Comparison::NotIn) => {
                        (format!("({left}) in ({right})"), vec![0].into())
                    }
                    None => (Node::Arithmetic(left.clone(), '-', right.clone()).to_string(), 0.into()),
                };
                bounds.entry((subject, changed)).or_default().push(ValueBound {
                    comparison: *comparison,
                    value,
                    holds,
                });
            }
            _ => {}
        }
    }
    bounds.values().all(|bounds| some_value_fits(bounds))
}

fn constant(node: &Node) -> Option<Value> {
    match node {
        Node::Literal(value) => Some(value.clone()),
        Node::List(items) => items.iter().map(constant).collect(),
        _ => None,
    }
}

/// Whether some value meets all the bounds. It is enough to try each bound's value, its neighbours, and one value that
/// equals none of them.
fn some_value_fits(bounds: &[ValueBound]) -> bool {
    let unlike_any = Value::Object(Map::new());
    let mut candidates = vec![unlike_any];
    for bound in bounds {
        let is_equality = matches!(bound.comparison, Comparison::Equal | Comparison::NotEqual);
        if bound.value.is_string() && !is_equality {
            return true;
        }
        for value in bound.value.as_array().into_iter().flatten().chain([&bound.value]) {
            candidates.push(value.clone());
            if let Value::Number(number) = value {
                candidates.extend(neighbours(number));
            }
        }
    }
    candidates.iter().any(|candidate| {
        bounds.iter().all(|bound| compare(candidate, bound.comparison, &bound.value) == Ok(bound.holds))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Pointer;
    use crate::skill::Expression;

    fn can_hold(text: &str) -> bool {
        let tree = Expression::parse(text, Pointer::root(), &|_| true).tree.unwrap();
        satisfiable(vec![Proposition { node: &tree, holds: true, time: 0 }], &|_, _| 0)
    }

    #[test]
    fn only_what_is_certain_is_ruled_out() {
        assert!(!can_hold("len(a) > 9.9 and len(a) <= 9.90"));
        assert!(!can_hold("a > b + c and a <= b + c"));
        assert!(can_hold("a > 9.9 and a < 9.91"));
        assert!(can_hold("a > 9007199254740992 and a < 9007199254740994"));
        assert!(can_hold("a < b + c and a - b + c > 0"));
        assert!(can_hold("len(calls('pay')) == 0 and len(calls('pay')) > 0"));
    }
}
