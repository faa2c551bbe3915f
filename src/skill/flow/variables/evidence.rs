//! Whether the conditions that hold at a read prove that its variable is set.

use super::{Lack, ReadPlace, StepPart, UnsetSearch};
use crate::skill::expression::{Node, Variable};
use crate::skill::flow::{Fact, RECENT, Site};
use crate::skill::logic::Proposition;

impl<'a, 'f> UnsetSearch<'a, 'f> {
    /// Spends the effort of weighing the conditions so many times.
    pub(super) fn can_afford(&mut self, place: ReadPlace, times: usize) -> bool {
        let cost = (self.condition_bytes + place.expression.text.len()) * times;
        self.effort_left = self.effort_left.saturating_sub(cost);
        self.effort_left > 0
    }

    /// What holds whenever the evaluation gets to this place.
    pub(super) fn known(&self, place: ReadPlace<'a, 'f>, earlier: &[Proposition<'a>]) -> Vec<Proposition<'_>> {
        // The newest fact is the step's own precondition, which is not yet known while it is being evaluated.
        let is_in_own_precondition = place.part == StepPart::Precondition && place.site.step.precondition.is_some();
        let facts = self.flow.facts(place.site).skip(usize::from(is_in_own_precondition)).take(RECENT);
        let mut known: Vec<Proposition> = facts.filter_map(Fact::claim).collect();
        known.extend(earlier.iter().rev().take(RECENT));
        let answers = self.answers.iter().rev().take(RECENT);
        known.extend(answers.map(|(node, time)| Proposition { node, holds: true, time: *time }));
        known
    }

    /// What is lacking, if anything, given the conditions that hold at this place.
    pub(super) fn weigh(
        &self,
        name: &str,
        place: ReadPlace<'a, 'f>,
        earlier: &[Proposition<'a>],
        may_be_supplied: bool,
    ) -> Option<Lack<'a>> {
        let mut known = self.known(place, earlier);
        // A round starts without what the last one introduced, so only this round's setters count.
        let mut setters: Vec<_> = self.setters.get(name).into_iter().flatten().rev().take(RECENT).copied().collect();
        setters.retain(|setter| self.flow.can_precede_in_one_round(setter, place.site));
        // Supposes that each setter in turn was passed by, and sees whether that leaves any run at all.
        for setter in setters.iter().rev() {
            if self.may_set_nothing(setter.step) || self.is_in_finished_loop(setter, place.site) {
                continue;
            }
            let needs = self.flow.facts(setter).take(RECENT).filter_map(Fact::claim);
            let open: Vec<_> = needs.filter(|&need| !self.implies(&known, need)).take(2).collect();
            match open[..] {
                // The setter surely ran.
                [] => return None,
                // It was passed by only if its one open condition had the other answer.
                [need] => known.push(Proposition { holds: !need.holds, ..need }),
                _ => {}
            }
        }
        if self.was_tested(name, &known, place.site) {
            return None;
        }
        Some(match setters.first() {
            None => Lack::Never { may_be_supplied },
            Some(site) if self.is_in_finished_loop(site, place.site) => Lack::InLoop { setter: site.step },
            Some(site) if self.may_set_nothing(site.step) => Lack::IfCallFails { setter: site.step },
            Some(site) => Lack::Sometimes { setter: site.step },
        })
    }

    fn is_in_finished_loop(&self, setter: &Site, reader: &Site) -> bool {
        self.flow.loops_around(setter).next().is_some_and(|around| !around.contains(reader))
    }

    fn implies(&self, known: &[Proposition], claim: Proposition) -> bool {
        let denial = Proposition { holds: !claim.holds, ..claim };
        known.contains(&claim) || !self.flow.satisfiable(known.iter().copied().chain([denial]).collect())
    }

    /// Whether `name is defined`, or the same of a part of it, is known to hold.
    fn was_tested(&self, name: &str, known: &[Proposition], reader: &Site) -> bool {
        let is_test = |tested: &Variable| {
            let is_of_context = tested.name == "context" && tested.field() == Some(name);
            tested.name == name || (is_of_context && self.admission.origin_of(name).is_some())
        };
        known.iter().any(|claim| {
            // The context keeps a key even after its variable is dropped. So after a test of `context.name`, a drop at
            // any time counts, even one before the test.
            let is_direct = self.proves_defined(claim, known, |tested| tested.name == name);
            let since = if is_direct { claim.time } else { 0 };
            (is_direct || self.proves_defined(claim, known, is_test))
                && !self.flow.changes.may_drop(name, since, reader.time, self.skips_failures())
        })
    }

    /// Whether the claim has an `is defined` of a wanted variable that must have held.
    pub(super) fn proves_defined(
        &self,
        claim: &Proposition,
        known: &[Proposition],
        is_wanted: impl Fn(&Variable) -> bool,
    ) -> bool {
        claim.node.descendants().any(|node| {
            let Node::Defined(operand) = node else { return false };
            let Node::Variable(variable) = &**operand else { return false };
            is_wanted(variable) && self.implies(known, Proposition { node, holds: true, time: claim.time })
        })
    }
}
