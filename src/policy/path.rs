//! One way through a flow: where it stands, and what it has needed so far.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use serde_json::Value;

use super::condition::{Condition, Role, Wanted};
use super::licence::Round;
use super::names::{Horizon, Moment, Names};
use super::reader::{Reader, Reading};
use super::unknown::{Link, Unknowns};
use super::{Case, Objection, Verdict};
use crate::skill::expression::Node;
use crate::skill::variables::LoopScope;
use crate::skill::{Expression, Place, Step, StepRef};

/// How much a fault counts against a path, when the one that came nearest to permitting a call is chosen.
/// A broken rule counts for little: a call that is far too large breaks several in the very flow that it follows.
#[derive(Debug, Clone, Copy)]
pub enum Distance {
    BrokenRule = 1,
    MissingCall = 4,
    ImpossibleAnswer = 6,
    OtherArgument = 8,
}

#[derive(Clone)]
pub struct Path<'a> {
    /// The skill that is running.
    pub frame: Frame<'a>,
    /// The skills that are waiting for it, outermost first, each with its `skill_call`.
    pub callers: Vec<(Frame<'a>, &'a Step)>,
    /// How many of the route's steps have been gone into.
    pub route_taken: usize,
    pub unknowns: Unknowns<'a>,
    /// The inputs that the context lacks. Every skill on the path has the same value for one name.
    pub missing_inputs: HashMap<&'a str, Link>,
    pub horizon: Horizon,
    pub overlooked: RefCell<Vec<usize>>,
    pub conditions: Vec<Condition<'a>>,
    /// The way taken at each fork whose question has one answer all along the path.
    pub answers: Vec<(Rc<Node>, bool)>,
    /// Each confirm that was passed, and whether every path on this route passes it.
    pub confirms: Vec<(Place<'a>, Moment<'a>, bool)>,
    /// The earlier calls that stand for the path's steps.
    pub calls: Vec<usize>,
    /// Those of `calls` that the path could not do without.
    pub basis: Vec<usize>,
    /// For the `output_key` of each optional call that was not made: that call, in words.
    pub not_made: HashMap<&'a str, String>,
    /// The loops that the path is inside, on its route.
    pub rounds: Vec<RoundTaken>,
    pub loops_passed: Vec<StepRef>,
    /// Loops over a list that was not known, which the path passed with no round.
    pub loops_skipped: Vec<(Place<'a>, &'a Expression, Moment<'a>)>,
    pub objections: Vec<Objection>,
    pub distance: usize,
}

#[derive(Clone)]
pub struct Frame<'a> {
    pub names: Rc<Names<'a>>,
    /// The skill's own steps, then the arms and rounds that the path is inside.
    pub blocks: Vec<Block<'a>>,
    pub is_on_route: bool,
}

#[derive(Clone)]
pub struct Block<'a> {
    pub steps: std::slice::Iter<'a, Step>,
    /// Whether the route's next step is one of these.
    pub is_on_route: bool,
    pub looping: Option<Looping<'a>>,
}

/// A loop over a known list.
#[derive(Clone)]
pub struct Looping<'a> {
    pub place: Place<'a>,
    pub items: Rc<Vec<Value>>,
    pub round: usize,
    /// The round in which the route goes on.
    pub aim: Option<usize>,
    pub scope: LoopScope,
    pub names_before: Rc<Names<'a>>,
}

#[derive(Clone)]
pub struct RoundTaken {
    pub step: StepRef,
    pub item: Item,
}

#[derive(Clone)]
pub enum Item {
    At(usize),
    Unknown {
        item: Link,
        list: Option<Link>,
        /// The last call that the path needed before the loop. The other rounds rest on it too.
        anchor: Option<usize>,
    },
}

impl<'a> Block<'a> {
    pub fn new(steps: &'a [Step], is_on_route: bool) -> Self {
        Self { steps: steps.iter(), is_on_route, looping: None }
    }
}

impl<'a> Path<'a> {
    pub fn new(frame: Frame<'a>, horizon: Horizon) -> Self {
        Self {
            frame,
            callers: Vec::new(),
            route_taken: 0,
            unknowns: Unknowns::default(),
            missing_inputs: HashMap::new(),
            horizon,
            overlooked: RefCell::default(),
            conditions: Vec::new(),
            answers: Vec::new(),
            confirms: Vec::new(),
            calls: Vec::new(),
            basis: Vec::new(),
            not_made: HashMap::new(),
            rounds: Vec::new(),
            loops_passed: Vec::new(),
            loops_skipped: Vec::new(),
            objections: Vec::new(),
            distance: 0,
        }
    }

    pub fn names_mut(&mut self) -> &mut Names<'a> {
        Rc::make_mut(&mut self.frame.names)
    }

    pub fn moment(&self) -> Moment<'a> {
        Moment { names: Rc::clone(&self.frame.names), caller: None, horizon: self.horizon.clone() }
    }

    pub fn reader<'r>(&'r self, case: &'r Case<'a>, moment: &'r Moment<'a>) -> Reader<'r, 'a> {
        Reader { case, moment, unknowns: &self.unknowns, overlooked: &self.overlooked, is_final: false }
    }

    pub fn read(&self, case: &Case<'a>, expression: &Expression) -> Reading {
        self.reader(case, &self.moment()).expression(expression)
    }

    pub fn require(&mut self, expression: &'a Expression, answer: bool, role: Role<'a>) {
        self.conditions.push(Condition { expression, wanted: Wanted::Answer(answer), moment: self.moment(), role });
    }

    pub fn deny(&mut self, place: Place, distance: Distance, message: String) {
        self.objections.push(Objection::by_step(Verdict::Deny, place, message));
        self.distance += distance as usize;
    }

    pub fn doubt(&mut self, place: Place, message: String) {
        self.objections.push(Objection::by_step(Verdict::Unknown, place, message));
    }

    /// The rounds that the path is in, as a licence keeps them.
    pub fn rounds(&self, case: &Case) -> Vec<Round> {
        let round = |taken: &RoundTaken| Round {
            step: taken.step.clone(),
            item: match &taken.item {
                Item::At(position) => (*position).into(),
                Item::Unknown { item, .. } => self.unknowns.partial_value(item).unwrap_or(&case.args_as_value).clone(),
            },
        };
        self.rounds.iter().map(round).collect()
    }
}
