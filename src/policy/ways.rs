//! The ways in which a condition can have the answer that a path needs, given what a user or a judge may have said.

use std::rc::Rc;

use serde_json::Value;

use super::reader::{Evaluation, ExpressionReader, link_in, mentions_unknown};
use super::trend::{Trend, trend};
use super::unknown::ValueGap;
use crate::report::phrase::quote;
use crate::skill::expression::{Comparison, EvalError, Function, Node, truthy};
use crate::skill::logic::{Proposition, satisfiable};

/// How many cases are tried for one condition, and how many combinations for one path.
const MAX_CASES: usize = 4096;

/// One way: what the free values would have to be like.
#[derive(Debug, Clone, Default)]
pub struct Way {
    claims: Vec<(Rc<Node>, bool)>,
    /// What the record lacks to tell whether this way is open.
    pub doubt: Option<String>,
}

impl Way {
    fn doubtful(why: String) -> Self {
        Self { claims: Vec::new(), doubt: Some(why) }
    }

    pub fn is_certain(&self) -> bool {
        self.claims.is_empty() && self.doubt.is_none()
    }

    fn and(&self, other: &Self) -> Self {
        let doubt = self.doubt.clone().or_else(|| other.doubt.clone());
        Self { claims: [&self.claims[..], &other.claims].concat(), doubt }
    }
}

/// Splits one condition into its ways.
pub struct Splitter<'r, 'a> {
    reader: ExpressionReader<'r, 'a>,
    cases_left: usize,
    /// The first evaluation that failed outright.
    pub error: Option<EvalError>,
}

impl<'r, 'a> Splitter<'r, 'a> {
    pub fn new(reader: ExpressionReader<'r, 'a>) -> Self {
        Self { reader, cases_left: MAX_CASES, error: None }
    }

    /// The ways for a resolved node to have the wanted answer. Empty if it can't.
    pub fn ways(&mut self, node: &Node, wanted: bool) -> Vec<Way> {
        self.try_ways(node, wanted).unwrap_or_default()
    }

    /// Nothing if the node fails to evaluate, whatever the unknown values are.
    fn try_ways(&mut self, node: &Node, wanted: bool) -> Option<Vec<Way>> {
        if self.cases_left == 0 {
            return Some(vec![too_many_cases()]);
        }
        self.cases_left -= 1;
        let gap = match self.reader.read(node) {
            Evaluation::Value(value) if truthy(&value) == wanted => return Some(vec![Way::default()]),
            Evaluation::Value(_) => return Some(Vec::new()),
            Evaluation::Failed(error) => {
                self.error.get_or_insert(error);
                return None;
            }
            Evaluation::Open(gap) => gap,
        };
        Some(match (node, wanted) {
            (Node::Not(inner), _) => self.ways(inner, !wanted),
            (Node::All(parts), true) | (Node::Any(parts), false) => self.each_part(parts, wanted),
            (Node::All(parts), false) | (Node::Any(parts), true) => self.some_part(parts, wanted),
            _ => match in_simpler_terms(node) {
                Some(simpler) => self.ways(&simpler, wanted),
                None => self.open_ways(node, wanted, gap),
            },
        })
    }

    fn each_part(&mut self, parts: &[Node], wanted: bool) -> Vec<Way> {
        let mut all = vec![Way::default()];
        for part in parts {
            let ways = self.ways(part, wanted);
            if ways.is_empty() {
                return ways;
            }
            if all.len() * ways.len() > MAX_CASES {
                all = vec![too_many_cases()];
            }
            all = all.iter().flat_map(|earlier| ways.iter().map(|way| earlier.and(way))).collect();
        }
        all
    }

    fn some_part(&mut self, parts: &[Node], wanted: bool) -> Vec<Way> {
        let mut all = Vec::new();
        for part in parts {
            // The engine would fail at this part, and never come to the next.
            let Some(ways) = self.try_ways(part, wanted) else { break };
            if ways.iter().any(Way::is_certain) {
                return vec![Way::default()];
            }
            all.extend(ways);
        }
        all
    }

    fn open_ways(&mut self, node: &Node, wanted: bool, gap: ValueGap) -> Vec<Way> {
        if let Some(ways) = self.by_choice(node, wanted) {
            return ways;
        }
        if self.is_ruled_out_by_shown_items(node, wanted) {
            return Vec::new();
        }
        vec![match gap {
            ValueGap::Free => Way { claims: vec![(Rc::new(self.with_known_values(node)), wanted)], doubt: None },
            ValueGap::Excused => Way::default(),
            ValueGap::Input(name) => Way::doubtful(format!("the session's context has no {}", quote(&name))),
            ValueGap::Unrecorded(why) => Way::doubtful(why),
        }]
    }

    /// Tries each answer of a judge that has only a few.
    fn by_choice(&mut self, node: &Node, wanted: bool) -> Option<Vec<Way>> {
        let unknowns = self.reader.unknowns;
        let (answer, choices) = node.descendants().find_map(|part| Some((part, unknowns.choices(&link_in(part)?)?)))?;
        let mut all = Vec::new();
        for choice in choices {
            let choice = Node::Literal(choice);
            let ways = self.ways(&replace(node, answer, &choice), wanted);
            let claim = Node::Compare(answer.clone().into(), Comparison::Equal, choice.into());
            let chosen = Way { claims: vec![(Rc::new(claim), true)], doubt: None };
            all.extend(ways.iter().map(|way| chosen.and(way)));
        }
        Some(all)
    }

    /// A loop's list holds at least the items that calls have shown. If those alone break a rule, and more items
    /// could only make it worse, then it is broken.
    fn is_ruled_out_by_shown_items(&self, node: &Node, wanted: bool) -> bool {
        for part in node.descendants() {
            let Some(link) = link_in(part) else { continue };
            let Some((keys, items)) = &self.reader.unknowns.get(&link).shown_items else { continue };
            let worsening = if wanted { Trend::Falling } else { Trend::Rising };
            if *keys == link.keys
                && trend(node, part) == worsening
                && let Evaluation::Value(value) =
                    self.reader.read(&replace(node, part, &Node::Literal(items.clone().into())))
            {
                return truthy(&value) != wanted;
            }
        }
        false
    }

    /// Claims from different steps can be compared only once nothing in them depends on the step.
    fn with_known_values(&self, node: &Node) -> Node {
        if !mentions_unknown(node)
            && let Evaluation::Value(value) = self.reader.read(node)
        {
            return Node::Literal(value);
        }
        let mut node = node.clone();
        for child in node.children_mut() {
            *child = self.with_known_values(child);
        }
        node
    }
}

fn too_many_cases() -> Way {
    Way::doubtful(format!("it has more than the limit of {MAX_CASES} cases to try"))
}

/// The same condition as `and`, `or` and plainer comparisons, so that a limit written with `if` or `min` still binds.
fn in_simpler_terms(node: &Node) -> Option<Node> {
    if let Node::Conditional { then, condition, otherwise } = node {
        return Some(either(condition, (**then).clone(), (**otherwise).clone()));
    }
    let Node::Compare(left, comparison, right) = node else { return None };
    let compare = |left: &Node, comparison| Node::Compare(left.clone().into(), comparison, right.clone());
    match (&**left, comparison) {
        (Node::Conditional { then, condition, otherwise }, _) => {
            Some(either(condition, compare(then, *comparison), compare(otherwise, *comparison)))
        }
        (Node::Call(function @ (Function::Min | Function::Max), values), Comparison::Equal) if values.len() > 1 => {
            let bound = if *function == Function::Min { Comparison::AtLeast } else { Comparison::AtMost };
            let mut parts: Vec<_> = values.iter().map(|value| compare(value, bound)).collect();
            parts.push(Node::Any(values.iter().map(|value| compare(value, Comparison::Equal)).collect()));
            Some(Node::All(parts))
        }
        _ => None,
    }
}

/// `(condition and then) or (not condition and otherwise)`.
fn either(condition: &Node, then: Node, otherwise: Node) -> Node {
    let negated = Node::Not(condition.clone().into());
    Node::Any(vec![Node::All(vec![condition.clone(), then]), Node::All(vec![negated, otherwise])])
}

fn replace(node: &Node, old: &Node, new: &Node) -> Node {
    if node == old {
        return new.clone();
    }
    let mut node = node.clone();
    for child in node.children_mut() {
        *child = replace(child, old, new);
    }
    node
}

/// Whether each condition has a way that agrees with those of the others. Nothing if there are too many to try.
pub fn agree(conditions: &[Vec<Way>]) -> Option<bool> {
    let mut cases_left = MAX_CASES;
    let agrees = extend(&Way::default(), conditions, &mut cases_left);
    if !agrees && cases_left == 0 { None } else { Some(agrees) }
}

/// Whether one way of each condition can be added to `chosen` without a contradiction.
fn extend(chosen: &Way, conditions: &[Vec<Way>], cases_left: &mut usize) -> bool {
    let Some((ways, later)) = conditions.split_first() else { return true };
    for way in ways {
        if *cases_left == 0 {
            return false;
        }
        *cases_left -= 1;
        let together = chosen.and(way);
        let claims = together.claims.iter().map(|(node, holds)| Proposition { node, holds: *holds, time: 0 });
        if satisfiable(claims.collect(), &|_, _| 0) && extend(&together, later, cases_left) {
            return true;
        }
    }
    false
}

/// `expression == value`.
pub fn equality(expression: &Node, value: &Value) -> Node {
    Node::Compare(expression.clone().into(), Comparison::Equal, Node::Literal(value.clone()).into())
}
