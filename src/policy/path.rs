//! One way through a flow: where it stands, and what it has needed so far.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use serde_json::Value;

use super::condition::{ConditionRole, PathCondition, WantedValue};
use super::licence::Round;
use super::names::{FlowNames, Horizon, Moment};
use super::reader::{Evaluation, ExpressionReader};
use super::unknown::{Unknowns, ValueLink};
use super::{CallCase, Objection, Verdict};
use crate::skill::expression::Node;
use crate::skill::variables::LoopScope;
use crate::skill::{Expression, Place, Step, StepRef};

/// How much a fault counts against a path, when the one that came nearest to permitting a call is chosen.
/// A broken rule counts for little, since one oversized call can break several rules of the right flow.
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
    pub frame: PathFrame<'a>,
    /// The skills that are waiting for it, outermost first, each with its `skill_call`.
    pub callers: Vec<(PathFrame<'a>, &'a Step)>,
    /// How many of the route's steps have been gone into.
    pub route_taken: usize,
    pub unknowns: Unknowns<'a>,
    /// The inputs that the context lacks. Every skill on the path has the same value for one name.
    pub missing_inputs: HashMap<&'a str, ValueLink>,
    pub horizon: Horizon,
    pub overlooked: RefCell<Vec<usize>>,
    pub conditions: Vec<PathCondition<'a>>,
    /// The way taken at each fork whose question has one answer all along the path.
    pub answers: Vec<(Rc<Node>, bool)>,
    pub confirms: Vec<PassedConfirm<'a>>,
    /// The earlier calls that stand for the path's steps.
    pub calls: Vec<usize>,
    /// Those of `calls` that the path could not do without.
    pub basis: Vec<usize>,
    /// For the `output_key` of each optional call that was not made: that call, in words.
    pub not_made: HashMap<&'a str, String>,
    /// The loops that the path is inside, on its route.
    pub rounds: Vec<RoundTaken>,
    pub loops_passed: Vec<StepRef>,
    pub loops_skipped: Vec<SkippedLoop<'a>>,
    pub objections: Vec<Objection>,
    pub distance: usize,
}

#[derive(Clone)]
pub struct PassedConfirm<'a> {
    pub place: Place<'a>,
    pub moment: Moment<'a>,
    /// Whether every path on this route passes it.
    pub is_unavoidable: bool,
}

/// A loop over a list that was not known, which the path passed with no round.
#[derive(Clone)]
pub struct SkippedLoop<'a> {
    pub place: Place<'a>,
    pub items: &'a Expression,
    pub moment: Moment<'a>,
}

#[derive(Clone)]
pub struct PathFrame<'a> {
    pub names: Rc<FlowNames<'a>>,
    /// The skill's own steps, then the arms and rounds that the path is inside.
    pub blocks: Vec<OpenBlock<'a>>,
    pub is_on_route: bool,
}

#[derive(Clone)]
pub struct OpenBlock<'a> {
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
    pub names_before: Rc<FlowNames<'a>>,
}

#[derive(Clone)]
pub struct RoundTaken {
    pub step: StepRef,
    pub item: RoundItem,
}

#[derive(Clone)]
pub enum RoundItem {
    At(usize),
    Unknown {
        item: ValueLink,
        list: Option<ValueLink>,
        /// The last call that the path needed before the loop. The other rounds rest on it too.
        anchor: Option<usize>,
    },
}

impl<'a> OpenBlock<'a> {
    pub fn new(steps: &'a [Step], is_on_route: bool) -> Self {
        Self { steps: steps.iter(), is_on_route, looping: None }
    }
}

impl<'a> Path<'a> {
    pub fn new(frame: PathFrame<'a>, horizon: Horizon) -> Self {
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

    pub fn names_mut(&mut self) -> &mut FlowNames<'a> {
        Rc::make_mut(&mut self.frame.names)
    }

    pub fn moment(&self) -> Moment<'a> {
        Moment { names: Rc::clone(&self.frame.names), caller: None, horizon: self.horizon.clone() }
    }

    pub fn reader<'r>(&'r self, case: &'r CallCase<'a>, moment: &'r Moment<'a>) -> ExpressionReader<'r, 'a> {
        ExpressionReader { case, moment, unknowns: &self.unknowns, overlooked: &self.overlooked, is_final: false }
    }

    pub fn read(&self, case: &CallCase<'a>, expression: &Expression) -> Evaluation {
        self.reader(case, &self.moment()).expression(expression)
    }

    pub fn require(&mut self, expression: &'a Expression, answer: bool, role: ConditionRole<'a>) {
        self.conditions.push(PathCondition {
            expression,
            wanted: WantedValue::Answer(answer),
            moment: self.moment(),
            role,
        });
    }

    pub fn deny(&mut self, place: Place, distance: Distance, message: String) {
        self.objections.push(Objection::by_step(Verdict::Deny, place, message));
        self.distance += distance as usize;
    }

    pub fn doubt(&mut self, place: Place, message: String) {
        self.objections.push(Objection::by_step(Verdict::Unknown, place, message));
    }

    /// The rounds that the path is in, as a licence keeps them.
    pub fn rounds(&self, case: &CallCase) -> Vec<Round> {
        let round = |taken: &RoundTaken| Round {
            step: taken.step.clone(),
            item: match &taken.item {
                RoundItem::At(position) => (*position).into(),
                RoundItem::Unknown { item, .. } => {
                    self.unknowns.partial_value(item).unwrap_or(&case.args_as_value).clone()
                }
            },
        };
        self.rounds.iter().map(round).collect()
    }
}
