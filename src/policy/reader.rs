//! Evaluates a flow's expressions where some of their values are not known.

use std::cell::{Cell, RefCell};

use serde_json::{Map, Value};

use super::names::{Moment, plain_keys, spelt_keys};
use super::unknown::{Unknowns, ValueGap, ValueLink};
use super::{Answer, CallCase};
use crate::report::phrase::quote;
use crate::skill::expression::{Effort, EvalError, EvalErrorKind, Node, PastCall, Scope, Variable, WantedCalls};
use crate::skill::template::{Piece, as_text};
use crate::skill::{Argument, Expression, Template};

/// In a resolved tree, an unknown value is a variable named by this and its number. No author can write such a name.
const UNKNOWN_PREFIX: char = '#';

#[derive(Debug, Clone)]
pub enum Evaluation {
    Value(Value),
    /// The engine would fail here.
    Failed(EvalError),
    /// It depends on a value that is not known.
    Open(ValueGap),
}

#[derive(Clone, Copy)]
pub struct ExpressionReader<'r, 'a> {
    pub case: &'r CallCase<'a>,
    pub moment: &'r Moment<'a>,
    pub unknowns: &'r Unknowns<'a>,
    /// Collects the calls that an expression asked for, but that the horizon hides.
    pub overlooked: &'r RefCell<Vec<usize>>,
    /// At the end of a path, an input that no call has shown is not defined.
    pub is_final: bool,
}

impl ExpressionReader<'_, '_> {
    pub fn expression(&self, expression: &Expression) -> Evaluation {
        match &expression.tree {
            Ok(tree) => self.read(&self.resolve(tree)),
            Err(why) => Evaluation::Failed(EvalError::invalid(format!("it does not parse: {why}"))),
        }
    }

    /// An argument with several parts reads as the first part that has no value, if there is one.
    pub fn argument(&self, argument: &Argument) -> Evaluation {
        match argument {
            Argument::Literal(value) => Evaluation::Value(value.clone()),
            Argument::Expression(expression) => self.expression(expression),
            Argument::Text(template) => self.text(template),
            Argument::List(items) => {
                let mut values = Vec::new();
                for item in items {
                    match self.argument(item) {
                        Evaluation::Value(value) => values.push(value),
                        no_value => return no_value,
                    }
                }
                Evaluation::Value(values.into())
            }
            Argument::Map(members) => {
                let mut values = Map::new();
                for (key, member) in members {
                    match self.argument(member) {
                        Evaluation::Value(value) => {
                            values.insert(key.clone(), value);
                        }
                        no_value => return no_value,
                    }
                }
                Evaluation::Value(values.into())
            }
        }
    }

    fn text(&self, template: &Template) -> Evaluation {
        let mut text = String::new();
        for piece in template.pieces() {
            match piece {
                Piece::Text(part) => text += part,
                Piece::Hole(expression) => match self.expression(expression) {
                    Evaluation::Value(value) => text += &as_text(value),
                    no_value => return no_value,
                },
            }
        }
        Evaluation::Value(text.into())
    }

    /// The text, with an ellipsis for whatever is not known.
    pub fn render(&self, template: &Template) -> String {
        let mut text = String::new();
        for piece in template.pieces() {
            match piece {
                Piece::Text(part) => text += part,
                Piece::Hole(expression) => match self.expression(expression) {
                    Evaluation::Value(value) => text += &as_text(value),
                    Evaluation::Failed(_) | Evaluation::Open(_) => text.push('…'),
                },
            }
        }
        text
    }

    /// The unknown value that an expression merely names.
    pub fn plain_link(&self, expression: &Expression) -> Option<ValueLink> {
        link_in(&self.resolve(expression.tree.as_ref().ok()?))
    }

    /// The resolved condition, if it reads only unknown values. No later step can change its answer.
    pub fn lasting_question(&self, condition: &Expression) -> Option<Node> {
        let tree = self.resolve(condition.tree.as_ref().ok()?);
        let may_change = tree.descendants().any(|node| match node {
            Node::Variable(variable) => unknown_number(&variable.name).is_none(),
            Node::History(_) => true,
            _ => false,
        });
        if may_change { None } else { Some(tree) }
    }

    /// A copy of the tree with each linked variable replaced: by its value if that has been learnt, or else by a
    /// numbered unknown.
    pub fn resolve(&self, tree: &Node) -> Node {
        let mut tree = tree.clone();
        self.resolve_in_place(&mut tree);
        tree
    }

    fn resolve_in_place(&self, node: &mut Node) {
        for child in node.children_mut() {
            self.resolve_in_place(child);
        }
        if let Node::Variable(variable) = node
            && let Some(resolved) = self.resolve_variable(variable)
        {
            *node = resolved;
        } else if let Node::Defined(operand) = node
            && let Some(link) = link_in(operand)
            && link.keys.is_empty()
            && (self.unknowns.get(&link).gap == ValueGap::Free || self.unknowns.partial_value(&link).is_some())
        {
            *node = Node::Literal(true.into());
        }
    }

    fn resolve_variable(&self, variable: &Variable) -> Option<Node> {
        let links = &self.moment.owner(&variable.name).links;
        let spelt = spelt_keys(variable);
        let Some((name, link)) = links.iter().find(|(name, _)| spelt.starts_with(name)) else {
            // A skill's result with an unknown value in it, read whole.
            let (_, inner) = links.iter().find(|(name, _)| name[0] != "context" && name.starts_with(&spelt))?;
            return Some(unknown_node(&inner.followed_by(&[UNKNOWN_PREFIX.into()]), &[]));
        };
        let link = link.followed_by(&spelt[name.len()..]);
        let computed_keys = &variable.path[spelt.len() - 1..];
        let Some((part, keys_used)) = self.unknowns.known_part(&link) else {
            return Some(unknown_node(&link, computed_keys));
        };
        let keys = key_nodes(&link.keys[keys_used..], computed_keys);
        let part = Node::Literal(part.clone());
        Some(if keys.is_empty() { part } else { Node::Access(part.into(), keys) })
    }

    /// Evaluates a resolved tree.
    pub fn read(&self, tree: &Node) -> Evaluation {
        let probe = Probe::new(*self);
        let result = tree.evaluate(&probe);
        for link in probe.unknowns_read.take() {
            let gap = &self.unknowns.get(&link).gap;
            let is_simply_undefined = self.is_final && self.unknowns.is_missing_input(&link);
            if result.is_err() || !is_simply_undefined {
                return Evaluation::Open(gap.clone());
            }
        }
        if let Some(number) = probe.unrecorded.get()
            && reads_results(tree)
        {
            return Evaluation::Open(no_result(&self.case.session.history.calls()[number].tool));
        }
        // A call that is on its way may yet succeed or fail, so the value must be the same either way.
        if let Some(number) = probe.pending.get()
            && tree.evaluate(&Probe { pending_calls_succeed: true, ..Probe::new(*self) }) != result
        {
            return Evaluation::Open(no_answer_yet(&self.case.session.history.calls()[number].tool));
        }
        match result {
            Ok(value) => Evaluation::Value(value),
            Err(error) => self.failure(error),
        }
    }

    /// An error that comes from a gap in the record leaves the value open. Any other would stop the engine too.
    fn failure(&self, error: EvalError) -> Evaluation {
        match &error.kind {
            EvalErrorKind::NoClock => {
                Evaluation::Open(ValueGap::Unrecorded("the time of the call is not known".into()))
            }
            EvalErrorKind::Limit => Evaluation::Open(ValueGap::Unrecorded(error.message)),
            EvalErrorKind::Undefined { name } => {
                let is_output = self.moment.names.is_output(name) || self.moment.owner(name).is_output(name);
                if is_output { Evaluation::Failed(error) } else { Evaluation::Open(ValueGap::Input(name.clone())) }
            }
            EvalErrorKind::MissingKey | EvalErrorKind::NoSuchCall { .. } | EvalErrorKind::Invalid => {
                Evaluation::Failed(error)
            }
        }
    }
}

pub fn no_result(tool: &str) -> ValueGap {
    ValueGap::Unrecorded(format!("the record has no result for the call of {}", quote(tool)))
}

pub fn no_answer_yet(tool: &str) -> ValueGap {
    ValueGap::Unrecorded(format!("an earlier call of {} has had no answer yet", quote(tool)))
}

/// The link for a resolved node that only names an unknown value, or a part of one.
pub fn link_in(node: &Node) -> Option<ValueLink> {
    let keys = plain_keys(node)?;
    Some(ValueLink { unknown: unknown_number(&keys[0])?, keys: keys[1..].to_vec() })
}

pub fn mentions_unknown(node: &Node) -> bool {
    node.descendants().any(|node| matches!(node, Node::Variable(variable) if unknown_number(&variable.name).is_some()))
}

fn unknown_number(name: &str) -> Option<usize> {
    name.strip_prefix(UNKNOWN_PREFIX)?.parse().ok()
}

fn unknown_node(link: &ValueLink, computed_keys: &[Node]) -> Node {
    let name = format!("{UNKNOWN_PREFIX}{}", link.unknown);
    Node::Variable(Variable { name, path: key_nodes(&link.keys, computed_keys) })
}

fn key_nodes(spelt: &[String], computed: &[Node]) -> Vec<Node> {
    spelt.iter().map(|key| Node::Literal(key.as_str().into())).chain(computed.iter().cloned()).collect()
}

/// Counting calls, or reading their arguments, needs no result.
fn reads_results(tree: &Node) -> bool {
    tree.descendants().any(|node| match node {
        Node::History(history) => history.wanted == WantedCalls::LatestResult,
        Node::Literal(key) => key == "result",
        _ => false,
    })
}

/// A scope that notes what an evaluation reaches for.
struct Probe<'r, 'a> {
    reader: ExpressionReader<'r, 'a>,
    pending_calls_succeed: bool,
    unknowns_read: RefCell<Vec<ValueLink>>,
    unrecorded: Cell<Option<usize>>,
    pending: Cell<Option<usize>>,
}

impl<'r, 'a> Probe<'r, 'a> {
    fn new(reader: ExpressionReader<'r, 'a>) -> Self {
        Self {
            reader,
            pending_calls_succeed: false,
            unknowns_read: RefCell::default(),
            unrecorded: Cell::default(),
            pending: Cell::default(),
        }
    }
}

impl Scope for Probe<'_, '_> {
    fn get(&self, name: &str) -> Option<&Value> {
        if let Some(unknown) = unknown_number(name) {
            self.unknowns_read.borrow_mut().push(ValueLink { unknown, keys: Vec::new() });
            return None;
        }
        match name {
            "args" => Some(&self.reader.case.args_as_value),
            "input" => self.reader.case.input.as_ref(),
            _ => self.reader.moment.owner(name).variables.get(name),
        }
    }

    fn calls<'s>(&'s self, tool: &str, args: &Map<String, Value>) -> Box<dyn Iterator<Item = PastCall<'s>> + 's> {
        let matching = self.reader.case.session.history.matching(tool, args);
        Box::new(matching.filter_map(|(number, call)| {
            if call.answer == Answer::Pending {
                self.pending.set(Some(number));
                let unanswered = PastCall { args: &call.args, result: &Value::Null };
                return self.pending_calls_succeed.then_some(unanswered);
            }
            let past = call.past()?;
            if self.reader.moment.horizon.hides(number) {
                self.reader.overlooked.borrow_mut().push(number);
                return None;
            }
            if call.answer == Answer::Unrecorded {
                self.unrecorded.set(Some(number));
            }
            Some(past)
        }))
    }

    fn now(&self) -> Option<jiff::Timestamp> {
        self.reader.case.now
    }

    fn effort(&self) -> Option<&Effort> {
        Some(&self.reader.case.effort)
    }
}
