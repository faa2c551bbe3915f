//! Judges a path that has come to the call: its conditions, the constraints, and whether its lookups are spent.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::Value;

use super::condition::{Condition, Role, Wanted, describe_call};
use super::licence::{Licence, Round};
use super::names::{Horizon, Moment, Names};
use super::path::{Distance, Frame, Item, Path};
use super::reader::{Reader, Reading};
use super::route::Route;
use super::spending::spent_lookup;
use super::unknown::Gap;
use super::ways::{Splitter, Way, agree, equality};
use super::{Case, Decision, Objection, Verdict, constraint};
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
        let rank =
            |finding: &Self| (finding.verdict, !finding.is_in_use, finding.is_refused_in_a_callee, finding.distance);
        rank(self) < rank(other)
    }

    pub fn into_decision(self) -> Decision {
        Decision::new(self.objections, Some(self.permit))
    }
}

/// Nothing if no run could have taken this path.
pub fn settle_route<'a>(case: &Case<'a>, route: &Route<'a>, path: &mut Path<'a>) -> Option<PathVerdict> {
    let rounds = path.rounds(case);
    show_items(case, path, &rounds);
    require_constraints(case, path);
    if !settle_conditions(case, path) {
        return None;
    }
    check_skipped_loops(case, path);
    // The path went by a result or a count that a later call, none of its own, has since changed.
    if path.overlooked.borrow().iter().any(|&number| path.horizon.hides(number)) {
        return None;
    }
    check_answers(case, route, path);
    if let Some(lookup) = spent_lookup(case, route.target, path, &rounds) {
        let lookup = &case.session.history.calls()[lookup];
        let message = format!(
            "{} has already been called on the strength of {}. Do not repeat it; for a new request, begin again.",
            quote(case.tool),
            describe_call(&lookup.tool, &lookup.args)
        );
        path.deny(route.target, Distance::BrokenRule, message);
    }
    let mut objections = std::mem::take(&mut path.objections);
    for (place, moment, _) in &path.confirms {
        if let Action::Confirm { message, .. } = &place.step.action {
            objections.push(Objection::by_step(Verdict::Ask, *place, path.reader(case, moment).render(message)));
        }
    }
    let calls = case.session.history.calls();
    let first_effect = path.calls.iter().copied().filter(|&number| calls[number].licence.is_some()).min();
    let since = path.horizon.since.or(first_effect);
    let licence = Licence { skill: route.skill.name.clone(), basis: path.basis.clone(), rounds, since };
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

/// The objections of one skill's constraints to a call that no flow leads to.
pub fn settle_constraints<'a>(case: &Case<'a>, skill: &'a Skill) -> Vec<Objection> {
    let mut path = path_of_constraints(case, skill);
    settle_conditions(case, &mut path);
    path.objections
}

/// The same, but only of those that have all the values they read, and are false.
pub fn false_constraints<'a>(case: &Case<'a>, skill: &'a Skill) -> Vec<Objection> {
    let path = path_of_constraints(case, skill);
    let mut objections = Vec::new();
    for condition in &path.conditions {
        let reader = path.reader(case, &condition.moment);
        if matches!(reader.expression(condition.expression), Reading::Value(value) if !truthy(&value)) {
            objections.push(condition.broken(reader, None, &|_| None));
        }
    }
    objections
}

fn path_of_constraints<'a>(case: &Case<'a>, skill: &'a Skill) -> Path<'a> {
    let names = recalled_names(case, skill);
    let frame = Frame { names: Rc::clone(&names), blocks: Vec::new(), is_on_route: true };
    let mut path = Path::new(frame, Horizon::default());
    require_constraints_of(names, case, &mut path);
    path
}

fn recalled_names<'a>(case: &Case<'a>, skill: &'a Skill) -> Rc<Names<'a>> {
    let variables = constraint::recall(skill, case.session.context.clone(), case.situation());
    Rc::new(Names { skill, variables, links: BTreeMap::new() })
}

/// Those of the skills on the path, and of those that bind every call.
fn require_constraints<'a>(case: &Case<'a>, path: &mut Path<'a>) {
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

fn require_constraints_of<'a>(names: Rc<Names<'a>>, case: &Case<'a>, path: &mut Path<'a>) {
    let skill = names.skill;
    let moment = Moment { names, caller: Some(Rc::clone(&path.frame.names)), horizon: Horizon::default() };
    for constraint in &skill.constraints {
        if let Some(check) = constraint.check.as_ref().filter(|check| check.covers(case.tool)) {
            let (wanted, role) = (Wanted::Answer(true), Role::Constraint(skill, constraint));
            path.conditions.push(Condition { expression: &check.require, wanted, moment: moment.clone(), role });
        }
    }
}

/// Notes, for each unknown list that the call is a round of, its item and those of the rounds before it.
fn show_items(case: &Case, path: &mut Path, rounds: &[Round]) {
    let history = &case.session.history;
    for (taken, ours) in path.rounds.iter().zip(rounds) {
        let Item::Unknown { item, list: Some(list), anchor } = &taken.item else { continue };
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
enum Standing {
    Met,
    InDoubt(String),
    Broken,
}

/// Adds an objection for each condition that can't be met. False if a fork was taken the wrong way.
fn settle_conditions<'a>(case: &Case<'a>, path: &mut Path<'a>) -> bool {
    let mut conditions = std::mem::take(&mut path.conditions);
    // Forks come first, since they say which path this is.
    conditions.sort_by_key(|condition| !matches!(condition.role, Role::Fork(_)));
    let mut met = Vec::new();
    for condition in &conditions {
        let reader = Reader { is_final: true, ..path.reader(case, &condition.moment) };
        let (ways, error) = ways_of(condition, reader);
        // Each condition is tried against all that were met before it, which is where a wide flow's time goes.
        case.spend(met.len());
        let objection = match standing(ways, &mut met) {
            Standing::Met => continue,
            Standing::InDoubt(why) => condition.in_doubt(&why),
            Standing::Broken if matches!(condition.role, Role::Fork(_)) && error.is_none() => return false,
            Standing::Broken => condition.broken(reader, error.as_ref(), &|name| path.not_made.get(name).cloned()),
        };
        path.objections.push(objection);
        path.distance += match condition.wanted {
            Wanted::Answer(_) => Distance::BrokenRule as usize,
            Wanted::Argument(..) => Distance::OtherArgument as usize,
        };
    }
    true
}

fn ways_of(condition: &Condition, reader: Reader) -> (Vec<Way>, Option<EvalError>) {
    let tree = match &condition.expression.tree {
        Ok(tree) => reader.resolve(tree),
        Err(why) => return (Vec::new(), Some(EvalError::invalid(format!("it does not parse: {why}")))),
    };
    let mut splitter = Splitter::new(reader);
    let ways = match &condition.wanted {
        Wanted::Answer(answer) => splitter.ways(&tree, *answer),
        Wanted::Argument(_, value) => splitter.ways(&equality(&tree, value), true),
    };
    (ways, splitter.error)
}

/// `met` holds the ways of the conditions that ask something of the free values, and gains this one's.
fn standing(ways: Vec<Way>, met: &mut Vec<Vec<Way>>) -> Standing {
    if ways.iter().any(Way::is_certain) {
        return Standing::Met;
    }
    let (doubtful, sure): (Vec<_>, Vec<_>) = ways.into_iter().partition(|way| way.doubt.is_some());
    let doubt = doubtful.first().and_then(|way| way.doubt.clone());
    met.push(sure);
    let agrees = agree(met);
    if agrees == Some(true) {
        return Standing::Met;
    }
    met.pop();
    match (doubt, agrees) {
        (Some(why), _) => Standing::InDoubt(why),
        (None, None) => Standing::InDoubt("it has too many cases to try".into()),
        (None, Some(_)) => Standing::Broken,
    }
}

/// A loop was passed with no round because a judge may have given an empty list. Any other list may have had items.
fn check_skipped_loops<'a>(case: &Case<'a>, path: &mut Path<'a>) {
    for (place, items, moment) in std::mem::take(&mut path.loops_skipped) {
        let why = match path.reader(case, &moment).expression(items) {
            Reading::Value(Value::Array(items)) if !items.is_empty() => "only a later call shows its items".into(),
            Reading::Open(Gap::Input(name)) => format!("the session's context has no {}", quote(&name)),
            Reading::Open(Gap::Unrecorded(why)) => why,
            Reading::Value(_) | Reading::Failed(_) | Reading::Open(Gap::Free | Gap::Excused) => continue,
        };
        path.doubt(place, format!("the loop over {} can't be checked: {why}.", quote(&items.text)));
    }
}

fn check_answers(case: &Case, route: &Route, path: &mut Path) {
    let messages = path.unknowns.impossible_answers().into_iter().map(|(judge, value, why)| {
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
fn argument_with_value<'a>(case: &Case, route: &Route<'a>, value: &Value) -> Option<&'a String> {
    let Action::ToolCall { arguments, .. } = &route.target.step.action else { return None };
    let mut names = arguments.keys().filter(|name| equal(case.args.get(*name).unwrap_or(&Value::Null), value));
    match (names.next(), names.next()) {
        (Some(only), None) => Some(only),
        _ => None,
    }
}
