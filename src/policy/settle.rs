//! Judges a path that has come to the call: its conditions, the constraints, and whether its lookups are spent.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::Value;

use super::condition::{ConditionRole, PathCondition, WantedValue, describe_call};
use super::licence::{Licence, Round};
use super::names::{FlowNames, Horizon, Moment};
use super::path::{Distance, PassedConfirm, Path, PathFrame, RoundItem, SkippedLoop};
use super::reader::{Evaluation, ExpressionReader};
use super::route::Route;
use super::spending::spent_lookup;
use super::unknown::{ImpossibleAnswer, ValueGap};
use super::ways::{Splitter, Way, agree, equality};
use super::{CallCase, Decision, Objection, Verdict, constraint};
use crate::report::phrase::quote;
use crate::skill::expression::{EvalError, equal, preview, truthy};
use crate::skill::{Action, Skill, StepRef};

/// What one path says of the call.
pub struct PathVerdict {
    pub verdict: Verdict,
    objections: Vec<Objection>,
    permit: (StepRef, Licence),
    is_in_use: bool,
    /// The step is in a skill that the flow runs. That skill's own refusal is the plainer one.
    is_refused_in_a_callee: bool,
    distance: usize,
}

impl PathVerdict {
    pub fn is_nearer_than(&self, other: &Self) -> bool {
        self.rank() < other.rank()
    }

    /// Lower is nearer.
    fn rank(&self) -> (Verdict, bool, bool, usize) {
        (self.verdict, !self.is_in_use, self.is_refused_in_a_callee, self.distance)
    }

    pub fn into_decision(self) -> Decision {
        Decision::new(self.objections, Some(self.permit))
    }
}

/// Nothing if no run could have taken this path.
pub fn settle_route<'a>(case: &CallCase<'a>, route: &Route<'a>, path: &mut Path<'a>) -> Option<PathVerdict> {
    let rounds = path.rounds(case);
    show_items(case, path, &rounds);
    require_constraints(case, path);
    if !settle_conditions(case, path) {
        return None;
    }
    check_skipped_loops(case, path);
    // The path read a result or a count that a later call has changed, and that call is not one of the path's steps.
    if path.overlooked.borrow().iter().any(|&number| path.horizon.hides(number)) {
        return None;
    }
    check_answers(case, route, path);
    check_spending(case, route, path, &rounds);

    let mut objections = std::mem::take(&mut path.objections);
    for PassedConfirm { place, moment, .. } in &path.confirms {
        if let Action::Confirm { message, .. } = &place.step.action {
            objections.push(Objection::by_step(Verdict::Ask, *place, path.reader(case, moment).render(message)));
        }
    }

    let licence = licence_of(case, route, path, rounds);
    let verdict = objections.iter().map(|objection| objection.verdict).max().unwrap_or(Verdict::Allow);
    Some(PathVerdict {
        verdict,
        is_refused_in_a_callee: verdict == Verdict::Deny && route.skill.name != route.target.skill.name,
        objections,
        permit: (route.target.reference(), licence),
        is_in_use: case.session.skills_in_use.contains(&route.skill.name),
        distance: path.distance,
    })
}

fn check_spending(case: &CallCase, route: &Route, path: &mut Path, rounds: &[Round]) {
    let Some(number) = spent_lookup(case, route.target, path, rounds) else { return };
    let lookup = &case.session.history.calls()[number];
    let message = format!(
        "{} has already been called on the strength of {}. Do not repeat it; for a new request, begin again.",
        quote(case.tool),
        describe_call(&lookup.tool, &lookup.args)
    );
    path.deny(route.target, Distance::BrokenRule, message);
}

fn licence_of(case: &CallCase, route: &Route, path: &Path, rounds: Vec<Round>) -> Licence {
    let calls = case.session.history.calls();
    let first_effect = path.calls.iter().copied().filter(|&number| calls[number].licence.is_some()).min();
    let since = path.horizon.since.or(first_effect);
    Licence { skill: route.skill.name.clone(), basis: path.basis.clone(), rounds, since }
}

/// The objections of one skill's constraints to a call that no flow leads to.
pub fn settle_constraints<'a>(case: &CallCase<'a>, skill: &'a Skill) -> Vec<Objection> {
    let mut path = path_of_constraints(case, skill);
    settle_conditions(case, &mut path);
    path.objections
}

/// Like `settle_constraints`, but a constraint objects only if all its values are known and it is false.
pub fn false_constraints<'a>(case: &CallCase<'a>, skill: &'a Skill) -> Vec<Objection> {
    let path = path_of_constraints(case, skill);
    let mut objections = Vec::new();
    for condition in &path.conditions {
        let reader = path.reader(case, &condition.moment);
        if matches!(reader.expression(condition.expression), Evaluation::Value(value) if !truthy(&value)) {
            objections.push(condition.broken(reader, None, &|_| None));
        }
    }
    objections
}

fn path_of_constraints<'a>(case: &CallCase<'a>, skill: &'a Skill) -> Path<'a> {
    let names = recalled_names(case, skill);
    let frame = PathFrame { names: Rc::clone(&names), blocks: Vec::new(), is_on_route: true };
    let mut path = Path::new(frame, Horizon::default());
    require_constraints_of(names, case, &mut path);
    path
}

fn recalled_names<'a>(case: &CallCase<'a>, skill: &'a Skill) -> Rc<FlowNames<'a>> {
    let variables = constraint::recall(skill, case.session.context.clone(), case.situation());
    Rc::new(FlowNames { skill, variables, links: BTreeMap::new() })
}

/// Adds the constraints of the skills on the path, and of the skills that bind every call.
fn require_constraints<'a>(case: &CallCase<'a>, path: &mut Path<'a>) {
    let frames = path.callers.iter().map(|(frame, _)| frame).chain([&path.frame]);
    let mut all: Vec<_> = frames.map(|frame| Rc::clone(&frame.names)).collect();
    for &skill in &case.binding {
        if all.iter().all(|names| names.skill.name != skill.name) {
            all.push(recalled_names(case, skill));
        }
    }
    for names in all {
        require_constraints_of(names, case, path);
    }
}

fn require_constraints_of<'a>(names: Rc<FlowNames<'a>>, case: &CallCase<'a>, path: &mut Path<'a>) {
    let skill = names.skill;
    let moment = Moment { names, caller: Some(Rc::clone(&path.frame.names)), horizon: Horizon::default() };
    for constraint in &skill.constraints {
        if let Some(check) = constraint.check.as_ref().filter(|check| check.covers(case.tool)) {
            path.conditions.push(PathCondition {
                expression: &check.require,
                wanted: WantedValue::Answer(true),
                moment: moment.clone(),
                role: ConditionRole::Constraint(skill, constraint),
            });
        }
    }
}

/// For each loop over an unknown list that the call is in, notes the items shown so far: those of the earlier rounds,
/// and the call's own.
fn show_items(case: &CallCase, path: &mut Path, rounds: &[Round]) {
    let history = &case.session.history;
    for (taken, ours) in path.rounds.iter().zip(rounds) {
        let RoundItem::Unknown { item, list: Some(list), anchor } = &taken.item else { continue };
        if path.unknowns.partial_value(item).is_none() {
            continue;
        }
        let mut items: Vec<Value> = Vec::new();
        let siblings =
            anchor.iter().flat_map(|&anchor| history.dependants(anchor)).map(|&number| &history.calls()[number]);
        let licences = siblings.filter(|call| call.answer.may_have_acted()).filter_map(|call| call.licence.as_ref());
        for round in licences.flat_map(|licence| &licence.rounds).chain([ours]) {
            if round.step == ours.step && !items.iter().any(|item| equal(item, &round.item)) {
                items.push(round.item.clone());
            }
        }
        path.unknowns.get_mut(list).shown_items = Some((list.keys.clone(), items));
    }
}

/// How a condition stands, beside those that were met before it.
enum ConditionStanding {
    Met,
    InDoubt(String),
    Broken,
}

/// Adds an objection for each condition that can't be met. False if a fork was taken the wrong way.
fn settle_conditions<'a>(case: &CallCase<'a>, path: &mut Path<'a>) -> bool {
    let mut conditions = std::mem::take(&mut path.conditions);
    // Forks come first, since they say which path this is.
    conditions.sort_by_key(|condition| !matches!(condition.role, ConditionRole::Fork(_)));
    let mut met = Vec::new();
    for condition in &conditions {
        let reader = ExpressionReader { is_final: true, ..path.reader(case, &condition.moment) };
        let (ways, error) = ways_of(condition, reader);
        // Each condition is tried against all that were met before it, which is where a wide flow's time goes.
        case.spend(met.len());
        let objection = match standing(ways, &mut met) {
            ConditionStanding::Met => continue,
            ConditionStanding::InDoubt(why) => condition.in_doubt(&why),
            ConditionStanding::Broken if matches!(condition.role, ConditionRole::Fork(_)) && error.is_none() => {
                return false;
            }
            ConditionStanding::Broken => {
                condition.broken(reader, error.as_ref(), &|name| path.not_made.get(name).cloned())
            }
        };
        path.objections.push(objection);
        path.distance += match condition.wanted {
            WantedValue::Answer(_) => Distance::BrokenRule as usize,
            WantedValue::Argument(..) => Distance::OtherArgument as usize,
        };
    }
    true
}

fn ways_of(condition: &PathCondition, reader: ExpressionReader) -> (Vec<Way>, Option<EvalError>) {
    let tree = match &condition.expression.tree {
        Ok(tree) => reader.resolve(tree),
        Err(why) => return (Vec::new(), Some(EvalError::invalid(format!("it does not parse: {why}")))),
    };
    let mut splitter = Splitter::new(reader);
    let ways = match &condition.wanted {
        WantedValue::Answer(answer) => splitter.ways(&tree, *answer),
        WantedValue::Argument(_, value) => splitter.ways(&equality(&tree, value), true),
    };
    (ways, splitter.error)
}

/// `met` holds the ways of each earlier condition that restricts the free values. If this condition restricts them too,
/// and is met, its ways are added.
fn standing(ways: Vec<Way>, met: &mut Vec<Vec<Way>>) -> ConditionStanding {
    if ways.iter().any(Way::is_certain) {
        return ConditionStanding::Met;
    }
    let (doubtful, sure): (Vec<_>, Vec<_>) = ways.into_iter().partition(|way| way.doubt.is_some());
    let doubt = doubtful.first().and_then(|way| way.doubt.clone());
    met.push(sure);
    let agrees = agree(met);
    if agrees == Some(true) {
        return ConditionStanding::Met;
    }
    met.pop();
    match (doubt, agrees) {
        (Some(why), _) => ConditionStanding::InDoubt(why),
        (None, None) => ConditionStanding::InDoubt("it has too many cases to try".into()),
        (None, Some(_)) => ConditionStanding::Broken,
    }
}

/// Skipping a loop is sound where a judge gave the list, since it may have been empty. Any other unknown list may have
/// had items, so the path is in doubt.
fn check_skipped_loops<'a>(case: &CallCase<'a>, path: &mut Path<'a>) {
    for SkippedLoop { place, items, moment } in std::mem::take(&mut path.loops_skipped) {
        let why = match path.reader(case, &moment).expression(items) {
            Evaluation::Value(Value::Array(items)) if !items.is_empty() => "only a later call shows its items".into(),
            Evaluation::Open(ValueGap::Input(name)) => format!("the session's context has no {}", quote(&name)),
            Evaluation::Open(ValueGap::Unrecorded(why)) => why,
            Evaluation::Value(_) | Evaluation::Failed(_) | Evaluation::Open(ValueGap::Free | ValueGap::Excused) => {
                continue;
            }
        };
        path.doubt(place, format!("the loop over {} can't be checked: {why}.", quote(&items.text)));
    }
}

fn check_answers(case: &CallCase, route: &Route, path: &mut Path) {
    let messages = path.unknowns.impossible_answers().into_iter().map(|ImpossibleAnswer { judge, value, why }| {
        let message = match argument_with_value(case, route, value) {
            Some(name) => format!("{} must be an answer that this step allows: {why}.", quote(name)),
            None => format!("{} is not allowed here: {why}.", preview(value, 80)),
        };
        (judge, message)
    });
    for (judge, message) in messages.collect::<Vec<_>>() {
        path.deny(judge, Distance::ImpossibleAnswer, message);
    }
}

/// Nothing unless just one of the call's arguments has the value.
fn argument_with_value<'a>(case: &CallCase, route: &Route<'a>, value: &Value) -> Option<&'a String> {
    let Action::ToolCall { arguments, .. } = &route.target.step.action else { return None };
    let mut names = arguments.keys().filter(|name| equal(case.args.get(*name).unwrap_or(&Value::Null), value));
    match (names.next(), names.next()) {
        (Some(only), None) => Some(only),
        _ => None,
    }
}
