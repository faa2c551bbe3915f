//! How one condition differs from another.

use std::collections::BTreeSet;
use std::fmt::Display;

use serde_json::{Map, Value};

use super::Level::{Major, Minor, Patch};
use super::direction::Direction;
use super::marked::whole;
use super::{Changes, Level};
use crate::skill::expression::{Comparison, Node, Variable, equal};
use crate::skill::{Expression, Skill};

/// A condition, and the skill whose params it reads.
#[derive(Clone, Copy)]
pub(super) struct SkillCondition<'a> {
    expression: &'a Expression,
    skill: &'a Skill,
}

/// What a condition decides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ConditionUse {
    /// A guard or a constraint. It stops whatever fails it, so a stricter one is only an addition.
    Guard,
    /// A branch with one arm that stops the run. That arm is taken when the condition has this answer.
    StopsWhen(bool),
    /// Any other choice of steps.
    Choice,
}

/// Whether two conditions that differ only in their thresholds are to be spelt alike.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Thresholds {
    Kept,
    Blanked,
}

/// `subject` completes "… is stricter".
pub(super) fn diff(
    path: impl Display,
    subject: &str,
    role: ConditionUse,
    old: SkillCondition,
    new: SkillCondition,
    found: &mut Changes,
) {
    let mut before = old.expression.canonical();
    let mut after = new.expression.canonical();
    let is_rewritten = before != after;
    if old.terms(Thresholds::Kept) == new.terms(Thresholds::Kept) {
        if is_rewritten {
            let message = format!("{subject} is written another way: {} → {}", whole(&before), whole(&after));
            found.add(Patch, path, before, after, message);
        }
        return;
    }
    let (level, verb) = judge(old, new, role);
    if !is_rewritten {
        // Only a param changed, and that is reported on its own.
        let is_worth_repeating = match role {
            ConditionUse::Guard => true,
            ConditionUse::StopsWhen(_) => level == Major,
            ConditionUse::Choice => false,
        };
        if !is_worth_repeating {
            return;
        }
        before = old.meaning().to_string();
        after = new.meaning().to_string();
    }
    let message = format!("{subject} {verb}: {} → {}", whole(&before), whole(&after));
    found.add(level, path, before, after, message);
}

fn judge(old: SkillCondition, new: SkillCondition, role: ConditionUse) -> (Level, &'static str) {
    use Direction::{Narrower, Same, Unknown, Wider};
    match (role, Direction::between(old.meaning(), new.meaning())) {
        (_, Same) => (Patch, "is written another way"),
        (ConditionUse::Guard, Narrower) => (Minor, "is stricter"),
        (ConditionUse::Guard, Wider) => (Major, "is weaker"),
        (ConditionUse::StopsWhen(true), Narrower) | (ConditionUse::StopsWhen(false), Wider) => {
            (Major, "stops fewer runs")
        }
        (ConditionUse::Guard | ConditionUse::StopsWhen(_), Unknown) => (Major, "changes"),
        _ if !old.has_the_shape_of(new) => (Major, "changes"),
        (_, Narrower) => (Minor, "has another threshold, and holds less often"),
        (_, Wider) => (Minor, "has another threshold, and holds more often"),
        (_, Unknown) => (Minor, "has another threshold"),
    }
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
        value = Some(inner);
        rest = further;
    }
    let known = match (value, path.first()) {
        (Some(value), _) => Node::Literal(value.clone()),
        // A param that does not exist.
        (None, Some(Node::Literal(_))) => return Node::Variable(Variable { name: "params".into(), path: path.into() }),
        (None, _) => Node::Literal(params.clone().into()),
    };
    if rest.is_empty() { known } else { Node::Access(known.into(), rest.into()) }
}

impl<'a> SkillCondition<'a> {
    pub(super) fn new(expression: &'a Expression, skill: &'a Skill) -> Self {
        Self { expression, skill }
    }

    /// Its tree with params filled in. One that doesn't parse stands as a variable named by its text.
    pub(super) fn meaning(self) -> Node {
        let Ok(mut tree) = self.expression.tree.clone() else {
            return Node::Variable(Variable { name: self.expression.text.clone(), path: Vec::new() });
        };
        fill_params(&mut tree, &self.skill.params);
        put_constants_right(&mut tree);
        tree
    }

    /// Whether the two differ in their thresholds at most.
    pub(super) fn has_the_shape_of(self, other: SkillCondition) -> bool {
        self.terms(Thresholds::Blanked) == other.terms(Thresholds::Blanked)
    }

    /// The parts that must all hold, with params filled in.
    fn terms(self, thresholds: Thresholds) -> BTreeSet<String> {
        match plain(&self.meaning(), thresholds) {
            Node::All(parts) => parts.iter().map(Node::to_string).collect(),
            node => [node.to_string()].into(),
        }
    }
}

/// One spelling for the conditions that mean the same.
fn plain(node: &Node, thresholds: Thresholds) -> Node {
    use Comparison::{AtLeast, AtMost, Greater, Less};
    let blank = thresholds == Thresholds::Blanked;
    let inner = |node: &Node| plain(node, thresholds);
    let sorted = |nodes: &[Node]| {
        let mut nodes: Vec<_> = nodes.iter().map(inner).collect();
        nodes.sort_by_cached_key(Node::to_string);
        nodes
    };
    match node {
        Node::Literal(Value::Array(items)) => inner(&Node::List(items.iter().cloned().map(Node::Literal).collect())),
        Node::Literal(Value::Number(_)) if blank => Node::Literal(0.into()),
        // As floats, 500 and 500.0 are spelt alike. A long account number is not converted, since it would lose digits.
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
