//! How one condition differs from another.

use std::collections::BTreeSet;
use std::fmt::Display;

use serde_json::{Map, Value};

use super::Level::{Major, Minor, Patch};
use super::direction::Direction;
use super::marked::whole;
use super::{Changes, Level};
use crate::skill::expression::{Comparison, Node, Variable, equal};
use crate::skill::logic::{Claim, satisfiable};
use crate::skill::{Expression, Skill};

/// A condition, and the skill whose params it reads.
#[derive(Clone, Copy)]
pub(super) struct Condition<'a>(pub &'a Expression, pub &'a Skill);

/// What a condition decides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// A guard or a constraint: what fails it is stopped, so asking for more is an addition.
    Guard,
    /// A branch with one arm that stops the run, which it takes when its condition has this answer.
    StopsWhen(bool),
    /// Any other choice of steps.
    Choice,
}

/// `subject` completes "… is stricter".
pub(super) fn diff(path: impl Display, subject: &str, role: Role, old: Condition, new: Condition, found: &mut Changes) {
    let (mut before, mut after) = (old.0.canonical(), new.0.canonical());
    let is_rewritten = before != after;
    if old.terms(false) == new.terms(false) {
        if is_rewritten {
            let message = format!("{subject} is written another way: {} → {}", whole(&before), whole(&after));
            found.add(Patch, path, before, after, message);
        }
        return;
    }
    let (level, verb) = judge(old, new, role);
    if !is_rewritten {
        // Only a param changed, and that is reported on its own.
        if role == Role::Choice || (role != Role::Guard && level < Major) {
            return;
        }
        (before, after) = (old.meaning().to_string(), new.meaning().to_string());
    }
    let message = format!("{subject} {verb}: {} → {}", whole(&before), whole(&after));
    found.add(level, path, before, after, message);
}

fn judge(old: Condition, new: Condition, role: Role) -> (Level, &'static str) {
    use Direction::{Narrower, Same, Unknown, Wider};
    match (role, Direction::between(old.meaning(), new.meaning())) {
        (_, Same) => (Patch, "is written another way"),
        (Role::Guard, Narrower) => (Minor, "is stricter"),
        (Role::Guard, Wider) => (Major, "is weaker"),
        (Role::StopsWhen(true), Narrower) | (Role::StopsWhen(false), Wider) => (Major, "stops fewer runs"),
        (Role::Guard | Role::StopsWhen(_), Unknown) => (Major, "changes"),
        _ if !old.has_the_shape_of(new) => (Major, "changes"),
        (_, Narrower) => (Minor, "has another threshold, and holds less often"),
        (_, Wider) => (Minor, "has another threshold, and holds more often"),
        (_, Unknown) => (Minor, "has another threshold"),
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
    for child in node.children_mut() {
        fill_params(child, params);
    }
    match node {
        Node::Variable(variable) if variable.name == "params" => *node = param_value(&variable.path, params),
        // To be in a map is to be one of its keys.
        Node::Compare(_, Comparison::In | Comparison::NotIn, whole) => {
            if let Node::Literal(Value::Object(members)) = &**whole {
                **whole = Node::Literal(members.keys().cloned().collect());
            }
        }
        _ => {}
    }
}

/// Follows the keys after `params` for as long as they are spelt out and lead somewhere.
fn param_value(path: &[Node], params: &Map<String, Value>) -> Node {
    let mut value: Option<&Value> = None;
    let mut rest = path;
    while let [Node::Literal(key), further @ ..] = rest {
        let inner = match (value, key) {
            (None, Value::String(key)) => params.get(key),
            (Some(value), Value::String(key)) => value.get(key),
            (Some(value), _) => key.as_u64().and_then(|index| value.get(index as usize)),
            (None, _) => None,
        };
        let Some(inner) = inner else { break };
        (value, rest) = (Some(inner), further);
    }
    let known = match (value, path.first()) {
        (Some(value), _) => Node::Literal(value.clone()),
        // A param that does not exist.
        (None, Some(Node::Literal(_))) => return Node::Variable(Variable { name: "params".into(), path: path.into() }),
        (None, _) => Node::Literal(params.clone().into()),
    };
    if rest.is_empty() { known } else { Node::Access(known.into(), rest.into()) }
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
        match plain(&self.meaning(), blank) {
            Node::All(parts) => parts.iter().map(Node::to_string).collect(),
            node => [node.to_string()].into(),
        }
    }
}

/// One spelling for the conditions that mean the same.
fn plain(node: &Node, blank: bool) -> Node {
    use Comparison::{AtLeast, AtMost, Greater, Less};
    let inner = |node: &Node| plain(node, blank);
    let sorted = |nodes: &[Node]| {
        let mut nodes: Vec<_> = nodes.iter().map(inner).collect();
        nodes.sort_by_cached_key(Node::to_string);
        nodes
    };
    match node {
        Node::Literal(Value::Array(items)) => inner(&Node::List(items.iter().cloned().map(Node::Literal).collect())),
        Node::Literal(Value::Number(_)) if blank => Node::Literal(0.into()),
        // 500 and 500.0 are one number, but a float would make one of two long account numbers too.
        Node::Literal(number @ Value::Number(_)) => {
            let float = Value::from(number.as_f64());
            Node::Literal(if equal(&float, number) { float } else { number.clone() })
        }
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
