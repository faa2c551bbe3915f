//! How one condition differs from another.

use std::collections::BTreeSet;
use std::fmt::Display;

use serde_json::{Map, Value};

use super::Level::{Major, Minor, Patch};
use super::{Changes, Level};
use crate::report::phrase::quote;
use crate::skill::expression::{Comparison, Node, Variable};
use crate::skill::logic::{Claim, satisfiable};
use crate::skill::{Expression, Skill};

/// A condition, and the skill whose params it reads.
#[derive(Clone, Copy)]
pub(super) struct Condition<'a>(pub &'a Expression, pub &'a Skill);

/// `subject` completes "… is stricter". Only a guard or a constraint `protects`: there, asking for more is an addition.
pub(super) fn diff(
    path: impl Display,
    subject: &str,
    protects: bool,
    old: Condition,
    new: Condition,
    found: &mut Changes,
) {
    let (before, after) = (old.0.canonical(), new.0.canonical());
    if before != after {
        let (level, verb) = judge(old, new, protects);
        let message = format!("{subject} {verb}: {} → {}", quote(&before), quote(&after));
        found.add(level, path, before, after, message);
    }
}

fn judge(old: Condition, new: Condition, protects: bool) -> (Level, &'static str) {
    if old.terms(false) == new.terms(false) {
        return (Patch, "is written another way");
    }
    let (old, new) = (old.terms(true), new.terms(true));
    if old == new {
        (Minor, "has another threshold")
    } else if protects && old.is_subset(&new) {
        (Minor, "is stricter")
    } else if protects && new.is_subset(&old) {
        (Major, "is weaker")
    } else {
        (Major, "changes")
    }
}

/// The cases that [`implies`] may try. Past them it answers no, which can only make a change look graver.
const MAX_CASES: usize = 256;

/// Whether `wanted` certainly holds whenever all of `given` do.
pub(super) fn implies(given: &[&Node], wanted: &Node) -> bool {
    if given.contains(&wanted) {
        return true;
    }
    let mut claims: Vec<_> = given.iter().map(|node| Claim { node, holds: true, time: 0 }).collect();
    claims.push(Claim { node: wanted, holds: false, time: 0 });
    let mut cases_left = MAX_CASES;
    is_impossible(claims, &mut cases_left)
}

/// `satisfiable` passes over a true `or` and a false `and`, so each of their parts is tried as a case of its own.
fn is_impossible(mut pending: Vec<Claim>, cases_left: &mut usize) -> bool {
    if *cases_left == 0 {
        return false;
    }
    *cases_left -= 1;
    if !satisfiable(pending.clone(), &|_, _| 0) {
        return true;
    }
    let mut settled = Vec::new();
    while let Some(claim) = pending.pop() {
        match (claim.node, claim.holds) {
            (Node::Not(node), holds) => pending.push(Claim { node, holds: !holds, ..claim }),
            (Node::All(parts), true) | (Node::Any(parts), false) => {
                pending.extend(parts.iter().map(|node| Claim { node, ..claim }));
            }
            (Node::All(parts), false) | (Node::Any(parts), true) => {
                pending.append(&mut settled);
                return parts.iter().all(|node| {
                    let mut case = pending.clone();
                    case.push(Claim { node, ..claim });
                    is_impossible(case, cases_left)
                });
            }
            _ => settled.push(claim),
        }
    }
    false
}

/// Turns `100 < x` into `x > 100`, the form in which bounds on `x` are compared.
fn put_constants_right(node: &mut Node) {
    use Comparison::{AtLeast, AtMost, Equal, Greater, In, Less, NotEqual, NotIn};
    if let Node::Compare(left, comparison, right) = node
        && matches!(**left, Node::Literal(_))
    {
        let mirrored = match comparison {
            Less => Some(Greater),
            AtMost => Some(AtLeast),
            Greater => Some(Less),
            AtLeast => Some(AtMost),
            Equal | NotEqual => Some(*comparison),
            In | NotIn => None,
        };
        if let Some(mirrored) = mirrored {
            *comparison = mirrored;
            std::mem::swap(left, right);
        }
    }
    for child in node.children_mut() {
        put_constants_right(child);
    }
}

fn fill_params(node: &mut Node, params: &Map<String, Value>) {
    if let Some(value) = param_value(node, params) {
        *node = Node::Literal(value.clone());
    }
    for child in node.children_mut() {
        fill_params(child, params);
    }
}

fn param_value<'a>(node: &Node, params: &'a Map<String, Value>) -> Option<&'a Value> {
    match node {
        Node::Variable(variable) if variable.name == "params" && variable.path.len() == 1 => {
            params.get(variable.field()?)
        }
        _ => None,
    }
}

impl Condition<'_> {
    /// Its tree with params filled in. One that doesn't parse stands as a variable named by its text.
    pub(super) fn meaning(self) -> Node {
        let Ok(mut tree) = self.0.tree.clone() else {
            return Node::Variable(Variable { name: self.0.text.clone(), path: Vec::new() });
        };
        fill_params(&mut tree, &self.1.params);
        put_constants_right(&mut tree);
        tree
    }

    /// Whether the two differ in their thresholds at most.
    pub(super) fn has_the_shape_of(self, other: Condition) -> bool {
        self.terms(true) == other.terms(true)
    }

    /// The parts that must all hold, with params filled in, and with thresholds blanked if asked.
    fn terms(self, blank: bool) -> BTreeSet<String> {
        match self.0.tree.as_ref().map(|tree| plain(tree, &self.1.params, blank)) {
            Ok(Node::All(parts)) => parts.iter().map(Node::to_string).collect(),
            Ok(node) => [node.to_string()].into(),
            Err(_) => [self.0.text.clone()].into(),
        }
    }
}

/// One spelling for the conditions that mean the same.
fn plain(node: &Node, params: &Map<String, Value>, blank: bool) -> Node {
    use Comparison::{AtLeast, AtMost, Greater, Less};
    let inner = |node: &Node| plain(node, params, blank);
    let sorted = |nodes: &[Node]| {
        let mut nodes: Vec<_> = nodes.iter().map(inner).collect();
        nodes.sort_by_cached_key(Node::to_string);
        nodes
    };
    if let Some(value) = param_value(node, params) {
        return inner(&Node::Literal(value.clone()));
    }
    match node {
        Node::Literal(Value::Array(items)) => inner(&Node::List(items.iter().cloned().map(Node::Literal).collect())),
        Node::Literal(Value::Number(number)) => Node::Literal(number.as_f64().filter(|_| !blank).unwrap_or(0.0).into()),
        Node::List(_) if blank => Node::List(Vec::new()),
        Node::List(items) => Node::List(sorted(items)),
        Node::All(parts) => Node::All(sorted(parts)),
        Node::Any(parts) => Node::Any(sorted(parts)),
        Node::Not(operand) => Node::Not(inner(operand).into()),
        Node::Arithmetic(left, operator, right) => Node::Arithmetic(inner(left).into(), *operator, inner(right).into()),
        Node::Compare(left, comparison, right) => {
            let (left, comparison, right) = match comparison {
                Greater => (right, Less, left),
                AtLeast => (right, AtMost, left),
                other => (left, *other, right),
            };
            let comparison = if blank && comparison == AtMost { Less } else { comparison };
            Node::Compare(inner(left).into(), comparison, inner(right).into())
        }
        Node::Literal(_) | Node::Pattern(_) | Node::Variable(_) | Node::Local(_) | Node::Defined(_) => node.clone(),
        // The order of a list matters to an index, a `zip` or a `for`, so these are compared as they are written.
        Node::Access(..) | Node::Comprehension(_) | Node::Conditional { .. } | Node::Call(..) | Node::History(_) => {
            node.clone()
        }
    }
}
