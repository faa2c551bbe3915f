//! Loops: those that the call is made in, and those on the way to it.

use std::rc::Rc;

use serde_json::Value;

use super::{AfterStep, RouteWalk};
use crate::policy::condition::ConditionRole;
use crate::policy::licence::Round;
use crate::policy::path::{Distance, Looping, OpenBlock, Path, RoundItem, RoundTaken, SkippedLoop};
use crate::policy::reader::Evaluation;
use crate::policy::unknown::{ValueGap, descend};
use crate::report::phrase::quote;
use crate::skill::expression::{equal, preview};
use crate::skill::{Action, Expression, Place, Step, walk};

#[derive(Clone, Copy)]
pub struct Loop<'a> {
    pub place: Place<'a>,
    pub items: &'a Expression,
    pub name: &'a str,
    pub steps: &'a [Step],
}

enum LoopItems {
    Known(Vec<Value>),
    Unknown(ValueGap),
}

impl<'a> RouteWalk<'_, 'a> {
    /// A loop on the way runs to its end. If its list is not known, the path takes it to be empty.
    pub(super) fn pass_loop(&mut self, path: &mut Path<'a>, each: Loop<'a>) -> AfterStep {
        path.loops_passed.push(each.place.reference());
        match self.list(path, each) {
            LoopItems::Known(items) => self.begin_round(path, looping(path, each, Rc::new(items), 0, None)),
            LoopItems::Unknown(_) => {
                path.loops_skipped.push(SkippedLoop { place: each.place, items: each.items, moment: path.moment() });
                self.pass_other_rounds(path, each, None);
                for name in walk(each.steps).filter_map(|step| step.output_key.as_deref()) {
                    if !path.frame.names.has(name) {
                        let why = format!("the rounds of the loop that sets {} are not known", quote(name));
                        let result = path.unknowns.add(ValueGap::Unrecorded(why), None);
                        path.names_mut().link(name, result);
                    }
                }
            }
        }
        AfterStep::GoesOn
    }

    /// Tries each round that the call may be in. An agent may take the items in any order, unless a round reads what
    /// the one before it set.
    pub(super) fn enter_loop(&mut self, path: &mut Path<'a>, each: Loop<'a>) -> AfterStep {
        let items = match self.list(path, each) {
            LoopItems::Known(items) => Rc::new(items),
            LoopItems::Unknown(gap) => return self.enter_unknown_round(path, each, gap),
        };

        let shown = self.shown_parts(path, each.name);
        let fits =
            |item: &Value| shown.iter().all(|(keys, value)| descend(item, keys).is_some_and(|part| equal(part, value)));
        let rounds: Vec<_> = (0..items.len()).filter(|&round| fits(&items[round])).collect();
        if rounds.is_empty() {
            let text = quote(&each.items.text);
            let items = preview(&items.to_vec().into(), 200);
            let message = format!("the call is for no item of {text}, which is {items}. Make it only for those.");
            path.deny(each.place, Distance::OtherArgument, message);
            return self.enter_unknown_round(path, each, ValueGap::Excused);
        }

        let mut set_inside = walk(each.steps).filter_map(|step| step.output_key.as_deref());
        let rounds_depend = set_inside.any(|name| path.frame.names.has(name));
        for aim in rounds {
            self.fork(path, |walk, other| {
                if !rounds_depend {
                    walk.pass_other_rounds(other, each, Some(&aim.into()));
                }
                let first = if rounds_depend { 0 } else { aim };
                walk.begin_round(other, looping(other, each, Rc::clone(&items), first, Some(aim)));
                AfterStep::GoesOn
            });
        }
        AfterStep::Ends
    }

    fn list(&self, path: &mut Path<'a>, each: Loop<'a>) -> LoopItems {
        match path.read(self.case, each.items) {
            Evaluation::Value(Value::Array(items)) => return LoopItems::Known(items),
            Evaluation::Open(gap) => return LoopItems::Unknown(gap),
            Evaluation::Value(value) => {
                let message = format!("{} must be a list, but is {}.", quote(&each.items.text), preview(&value, 80));
                path.deny(each.place, Distance::BrokenRule, message);
            }
            Evaluation::Failed(_) => path.require(each.items, true, ConditionRole::Guard(each.place, None)),
        }
        LoopItems::Unknown(ValueGap::Excused)
    }

    fn enter_unknown_round(&mut self, path: &mut Path<'a>, each: Loop<'a>, gap: ValueGap) -> AfterStep {
        let list = path.reader(self.case, &path.moment()).plain_link(each.items);
        let item = match &list {
            Some(list) => path.unknowns.add_item_of(list),
            None => path.unknowns.add(gap, None),
        };
        if path.unknowns.can_be_learnt(&item) {
            for (keys, value) in self.shown_parts(path, each.name) {
                path.unknowns.learn(&item.followed_by(&keys), value);
            }
        }
        if let ValueGap::Unrecorded(why) = path.unknowns.get(&item).gap.clone() {
            path.doubt(each.place, format!("{} can't be checked: {why}.", quote(&each.items.text)));
        }
        let own_round = path.unknowns.partial_value(&item).cloned();
        self.pass_other_rounds(path, each, own_round.as_ref());
        path.names_mut().link(each.name, item.clone());
        let item = RoundItem::Unknown { item, list, anchor: path.basis.last().copied() };
        path.rounds.push(RoundTaken { step: each.place.reference(), item });
        path.frame.blocks.push(OpenBlock::new(each.steps, true));
        AfterStep::GoesOn
    }

    /// Brings into sight the calls of the loop's other rounds, which the path does not walk.
    fn pass_other_rounds(&self, path: &mut Path<'a>, each: Loop<'a>, own_round: Option<&Value>) {
        let Some(since) = path.horizon.since else { return };
        let history = &self.case.session.history;
        let step = each.place.reference();
        let is_other = |round: &Round| round.step == step && Some(&round.item) != own_round;
        for &number in history.licensed_by(&self.route.skill.name).iter().rev().take_while(|&&number| number >= since) {
            let Some(licence) = &history.calls()[number].licence else { continue };
            if licence.rounds.iter().any(is_other) {
                path.horizon.pass(number);
                for &lookup in &licence.basis {
                    path.horizon.pass(lookup);
                }
            }
        }
    }

    pub(super) fn next_round(&mut self, path: &mut Path<'a>, looping: Looping<'a>) {
        self.begin_round(path, Looping { round: looping.round + 1, ..looping });
    }

    /// Leaves the loop if it has no such round.
    fn begin_round(&mut self, path: &mut Path<'a>, looping: Looping<'a>) {
        let Action::ForEach { name, steps, .. } = &looping.place.step.action else { return };
        let before = &looping.names_before;
        let names = path.names_mut();
        let Some(item) = looping.items.get(looping.round) else {
            names.variables.leave_loop(looping.scope);
            if let Some(shadowed) = before.link_of(name) {
                names.link(name, shadowed.clone());
            }
            return;
        };
        names.variables.start_round(&looping.scope, item.clone());
        names.links.retain(|keys, _| keys[0] != *name && (before.has(&keys[0]) || keys[0] == "input"));
        let is_on_route = looping.aim == Some(looping.round);
        if is_on_route {
            path.rounds.push(RoundTaken { step: looping.place.reference(), item: RoundItem::At(looping.round) });
        }
        path.frame.blocks.push(OpenBlock { steps: steps.iter(), is_on_route, looping: Some(looping) });
    }
}

fn looping<'a>(
    path: &Path<'a>,
    each: Loop<'a>,
    items: Rc<Vec<Value>>,
    round: usize,
    aim: Option<usize>,
) -> Looping<'a> {
    let names_before = Rc::clone(&path.frame.names);
    Looping { place: each.place, items, round, aim, scope: names_before.variables.enter_loop(each.name), names_before }
}
