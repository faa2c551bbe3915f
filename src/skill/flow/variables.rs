//! Which variables a flow reads where they may not be set, found in one pass over its sites.

mod evidence;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use super::changes::is_loose_call;
use super::{Flow, RECENT, Site};
use crate::skill::expression::{Comparison, Node, Variable};
use crate::skill::logic::Proposition;
use crate::skill::variables::ContextAdmission;
use crate::skill::{Action, Expression, Recovery, Skill, Step};

/// How many bytes of conditions may be weighed for one skill, far more than a flow written by a person needs.
/// Past that, a variable that may be set is taken to be.
const EFFORT: usize = 1 << 20;

/// The first read of a variable that may not be set.
pub struct Unset<'a> {
    pub name: &'a str,
    pub expression: &'a Expression,
    pub lack: Lack<'a>,
}

pub enum Lack<'a> {
    /// No step on the way sets it. The context or the result of an earlier call may still hold it.
    Never { may_be_supplied: bool },
    /// It is read as `context.x`, but is no input, and what a step sets never enters the context.
    NotInContext,
    /// The step that sets it is not on every path.
    Sometimes { setter: &'a Step },
    /// The step that sets it is in a loop that is over, and may have had no items.
    InLoop { setter: &'a Step },
    /// The call that sets it may fail, and the fallback is to go on.
    IfCallFails { setter: &'a Step },
}

/// The skill's inputs, then the names that its steps give to their results and to the items of its loops.
pub fn declared(skill: &Skill) -> impl Iterator<Item = &str> {
    let inputs = skill.inputs.iter().flatten().map(String::as_str);
    inputs.chain(skill.all_steps().filter_map(|step| step.output_key.as_deref().or(item_name(step))))
}

/// The `as` of a `for_each`.
pub fn item_name(step: &Step) -> Option<&str> {
    if let Action::ForEach { name, .. } = &step.action { Some(name) } else { None }
}

struct UnsetSearch<'a, 'f> {
    flow: &'f Flow<'a>,
    /// Set on every path to here.
    sure: HashSet<&'a str>,
    setters: HashMap<&'a str, Vec<&'f Site<'a>>>,
    /// For each judge so far: the claim that its answer is one of its choices, and the time from which that holds.
    answers: Vec<(Node, usize)>,
    /// Whether a call without an `output_key` has added its result's keys.
    has_loose_keys: bool,
    /// Whether the skill has such a call anywhere, before or after this place.
    has_loose_calls: bool,
    admission: ContextAdmission<'a>,
    requirements: HashMap<&'a str, Requirements<'a>>,
    condition_bytes: usize,
    tests_definedness: bool,
    effort_left: usize,
    reported: HashSet<&'a str>,
    unset: Vec<Unset<'a>>,
}

/// The constraints on one tool.
#[derive(Default)]
struct Requirements<'a> {
    expressions: Vec<&'a Expression>,
    calls_checked: usize,
}

/// Where an expression is evaluated.
#[derive(Clone, Copy)]
struct ReadPlace<'a, 'f> {
    site: &'f Site<'a>,
    expression: &'a Expression,
    part: StepPart,
}

#[derive(Clone, Copy, PartialEq)]
enum StepPart {
    /// A step's own condition and `on_fail`, which cannot count on that condition.
    Precondition,
    Action,
    /// A constraint on the step's tool, which can also read `args`.
    Constraint,
}

pub fn unset<'a>(flow: &Flow<'a>) -> Vec<Unset<'a>> {
    let skill = flow.skill;
    let mut requirements = HashMap::<&str, Requirements>::new();
    for check in skill.constraints.iter().filter_map(|constraint| constraint.check.as_ref()) {
        for tool in &check.before {
            requirements.entry(tool).or_default().expressions.push(&check.require);
        }
    }
    let mut search = UnsetSearch {
        flow,
        sure: skill.inputs.iter().flatten().map(String::as_str).collect(),
        setters: HashMap::new(),
        answers: Vec::new(),
        has_loose_keys: false,
        has_loose_calls: skill.all_steps().any(is_loose_call),
        admission: ContextAdmission::of(skill),
        requirements,
        condition_bytes: skill.all_steps().filter_map(Step::condition).map(|condition| condition.text.len()).sum(),
        tests_definedness: skill.expressions().any(|expression| expression.text.contains("defined")),
        effort_left: EFFORT,
        reported: HashSet::new(),
        unset: Vec::new(),
    };
    search.block(&flow.top);
    search.unset
}

impl<'a, 'f> UnsetSearch<'a, 'f> {
    /// What the steps surely set, or `None` if no run gets past them. `sure` is left as it was.
    fn block(&mut self, positions: &[usize]) -> Option<HashSet<&'a str>> {
        let mut added = HashSet::new();
        let mut running = true;
        for &position in positions {
            let site = &self.flow.sites[position];
            if site.reachable {
                self.reads(site);
            }
            let sets = self.action(site);
            self.writes(site);
            if may_be_skipped(site.step) {
                continue;
            }
            running &= sets.is_some();
            for name in sets.into_iter().flatten() {
                if self.sure.insert(name) {
                    added.insert(name);
                }
            }
        }
        for name in &added {
            self.sure.remove(name);
        }
        running.then_some(added)
    }

    /// What performing the action surely sets, or `None` if no run gets past it.
    fn action(&mut self, site: &'f Site<'a>) -> Option<HashSet<&'a str>> {
        match &site.step.action {
            Action::Branch { .. } => {
                let arms: Vec<_> = site.blocks.iter().filter_map(|arm| self.block(arm)).collect();
                arms.into_iter().reduce(|one, other| &one & &other)
            }
            Action::ForEach { name, .. } => {
                let is_new = self.sure.insert(name);
                for body in &site.blocks {
                    self.block(body);
                }
                if is_new {
                    self.sure.remove(name.as_str());
                }
                Some(HashSet::new())
            }
            Action::Reply { outcome: Some(_), .. } => None,
            Action::Reply { outcome: None, .. } | Action::Confirm { .. } => Some(HashSet::new()),
            Action::ToolCall { .. } if self.may_set_nothing(site.step) => Some(HashSet::new()),
            Action::ToolCall { .. } | Action::Judge { .. } | Action::Ask { .. } | Action::SkillCall { .. } => {
                Some(site.step.output_key.as_deref().into_iter().collect())
            }
        }
    }

    /// Whether it is a call that the run goes on from, even if it fails.
    fn may_set_nothing(&self, step: &Step) -> bool {
        step.tool().is_some() && self.skips_failures()
    }

    fn skips_failures(&self) -> bool {
        let fallback = self.flow.skill.fallback;
        [fallback.on_tool_failure, fallback.on_step_timeout].contains(&Some(Recovery::SkipAndContinue))
    }

    fn writes(&mut self, site: &'f Site<'a>) {
        self.has_loose_keys |= is_loose_call(site.step);
        let Some(name) = &site.step.output_key else { return };
        // If the judge is passed by, a value from elsewhere may stand in for its answer.
        let has_other_source = self.sure.contains(name.as_str())
            || self.has_loose_calls
            || self.admission.is_input(name)
            || self.setters.contains_key(name.as_str());
        self.setters.entry(name).or_default().push(site);
        if let Action::Judge { choices, .. } = &site.step.action
            && (1..=RECENT).contains(&choices.len())
            && (!has_other_source || self.is_never_passed_by(site))
        {
            let answer = Node::Variable(Variable { name: name.clone(), path: Vec::new() });
            let choices = Node::List(choices.iter().map(|choice| Node::Literal(choice.as_str().into())).collect());
            self.answers.push((Node::Compare(answer.into(), Comparison::In, choices.into()), site.time + 1));
        }
    }

    fn is_never_passed_by(&self, site: &Site) -> bool {
        !may_be_skipped(site.step) && self.flow.top.binary_search(&site.position).is_ok()
    }

    fn reads(&mut self, site: &'f Site<'a>) {
        let step = site.step;
        let mut expressions: Vec<_> =
            step.precondition_expressions().map(|expression| (expression, StepPart::Precondition)).collect();
        expressions.extend(step.action_expressions().into_iter().map(|expression| (expression, StepPart::Action)));
        if let Some(requirements) = step.tool().and_then(|tool| self.requirements.get_mut(tool))
            && requirements.calls_checked < RECENT
        {
            requirements.calls_checked += 1;
            expressions.extend(requirements.expressions.iter().map(|&expression| (expression, StepPart::Constraint)));
        }
        for (expression, part) in expressions {
            if let Ok(tree) = &expression.tree {
                self.node(tree, ReadPlace { site, expression, part }, &mut Vec::new());
            }
        }
    }

    /// `earlier` holds what the parts before this node must have given, for the evaluation to get this far.
    fn node(&mut self, node: &'a Node, place: ReadPlace<'a, 'f>, earlier: &mut Vec<Proposition<'a>>) {
        if matches!(node, Node::Defined(_)) {
            return;
        }
        if let Node::Variable(variable) = node {
            self.variable(variable, place, earlier);
        }
        let depth = earlier.len();
        for child in node.children() {
            self.node(child, place, earlier);
            if matches!(node, Node::All(_) | Node::Any(_)) {
                earlier.push(Proposition { node: child, holds: matches!(node, Node::All(_)), time: place.site.time });
            }
        }
        earlier.truncate(depth);
    }

    fn variable(&mut self, variable: &'a Variable, place: ReadPlace<'a, 'f>, earlier: &[Proposition<'a>]) {
        let name = variable.name.as_str();
        match (name, variable.field()) {
            ("context", Some(key)) => return self.context_key(key, place, earlier),
            ("input" | "params" | "context", _) => return,
            ("args", _) if place.part == StepPart::Constraint => return,
            _ => {}
        }
        if self.sure.contains(name) || self.reported.contains(name) {
            return;
        }
        let may_be_supplied = self.has_loose_keys || self.admission.is_input(name);
        let setters = self.setters.get(name).map_or(0, Vec::len).min(RECENT);
        let lack = if setters == 0 && !self.tests_definedness {
            Some(Lack::Never { may_be_supplied })
        } else if self.can_afford(place, setters + 1) {
            self.weigh(name, place, earlier, may_be_supplied)
        } else {
            None
        };
        if let Some(lack) = lack {
            self.reported.insert(name);
            self.unset.push(Unset { name, expression: place.expression, lack });
        }
    }

    /// A read of `context.key`. Without `inputs`, nothing says what the context holds.
    fn context_key(&mut self, key: &'a str, place: ReadPlace<'a, 'f>, earlier: &[Proposition<'a>]) {
        let Some(inputs) = &self.flow.skill.inputs else { return };
        if self.reported.contains(key) || inputs.iter().any(|input| input == key) {
            return;
        }
        if self.tests_definedness {
            if !self.can_afford(place, 1) {
                return;
            }
            let known = self.known(place, earlier);
            let is_test = |tested: &Variable| tested.name == "context" && tested.field() == Some(key);
            if known.iter().any(|claim| self.proves_defined(claim, &known, is_test)) {
                return;
            }
        }
        let is_variable = self.sure.contains(key) || self.setters.contains_key(key);
        let lack = if is_variable { Lack::NotInContext } else { Lack::Never { may_be_supplied: true } };
        self.reported.insert(key);
        self.unset.push(Unset { name: key, expression: place.expression, lack });
    }
}

fn may_be_skipped(step: &Step) -> bool {
    step.precondition.as_ref().is_some_and(|precondition| precondition.on_fail.is_none())
}
