//! What can happen in a flow, found in one pass. Paths are never listed: 60 branches in a row have 2^60.

#![deny(clippy::wildcard_enum_match_arm)]

mod changes;
mod path;
pub mod variables;
mod walk;

use std::collections::HashMap;

use changes::ValueChanges;
pub use path::is_path;

use super::logic::{self, Proposition};
use super::{Expression, Skill, Step};

/// How many of the conditions before a step are weighed, which keeps a very long flow linear.
pub const RECENT: usize = 24;

/// The answer that a condition gave when it was tested. A later step may have changed what it reads.
#[derive(Debug, Clone, Copy)]
pub struct Fact<'a> {
    pub condition: &'a Expression,
    pub holds: bool,
    time: usize,
}

impl<'a> Fact<'a> {
    /// Nothing can be claimed of a condition that does not parse.
    fn claim(self) -> Option<Proposition<'a>> {
        Some(Proposition { node: self.condition.tree.as_ref().ok()?, holds: self.holds, time: self.time })
    }
}

/// Each fact links to the one learnt before it, so that sites share what they have in common.
#[derive(Debug)]
struct LinkedFact<'a> {
    fact: Fact<'a>,
    previous: Option<usize>,
}

/// A step, and what is known of the runs that perform its action.
#[derive(Debug)]
pub struct Site<'a> {
    pub step: &'a Step,
    /// False when every path ends before it.
    pub reachable: bool,
    /// A `confirm` on the way to it, if every path has one.
    pub confirmed_by: Option<&'a Step>,
    position: usize,
    /// When its expressions are evaluated, on the clock of [`ValueChanges`].
    time: usize,
    /// The positions of the steps in each of its action's blocks.
    blocks: Vec<Vec<usize>>,
    /// The last site inside it, or itself.
    end: usize,
    /// The last site that a run can still reach after this one.
    horizon: usize,
    /// The innermost `for_each` around it.
    enclosing_loop: Option<usize>,
    newest_fact: Option<usize>,
}

impl Site<'_> {
    fn contains(&self, other: &Site) -> bool {
        self.position < other.position && other.position <= self.end
    }
}

#[derive(Debug)]
pub struct Flow<'a> {
    /// One for each step, in reading order.
    pub sites: Vec<Site<'a>>,
    skill: &'a Skill,
    /// The positions of the steps that are inside no other.
    top: Vec<usize>,
    facts: Vec<LinkedFact<'a>>,
    changes: ValueChanges<'a>,
}

impl<'a> Flow<'a> {
    pub fn of(skill: &'a Skill) -> Self {
        let mut flow =
            Self { sites: Vec::new(), skill, top: Vec::new(), facts: Vec::new(), changes: ValueChanges::new(skill) };
        flow.walk();
        flow
    }

    /// The answers given on every way to the site's action, newest first: by its own condition, the branches around
    /// it, and the guards and early exits before it. In a loop, they are those of the same round.
    pub fn facts(&self, site: &Site) -> impl Iterator<Item = Fact<'a>> {
        std::iter::successors(site.newest_fact, |&index| self.facts[index].previous).map(|index| self.facts[index].fact)
    }

    /// The `for_each` steps around a site, innermost first.
    pub fn loops_around(&self, site: &Site) -> impl Iterator<Item = &Site<'a>> {
        let positions = std::iter::successors(site.enclosing_loop, |&inner| self.sites[inner].enclosing_loop);
        positions.map(|position| &self.sites[position])
    }

    /// Whether one run can perform `first` and later `second`, perhaps in a later round of a loop.
    pub fn can_precede(&self, first: &Site, second: &Site) -> bool {
        self.can_precede_in_one_round(first, second)
            || self.loops_around(first).any(|around| self.can_precede_across_rounds(first, second, around))
    }

    /// Like `can_precede`, but no loop around both sites may start another round between them.
    pub fn can_precede_in_one_round(&self, first: &Site, second: &Site) -> bool {
        first.reachable
            && second.reachable
            && (first.position + 1..=first.horizon).contains(&second.position)
            && self.possible(self.facts(first).chain(self.facts(second)))
    }

    fn can_precede_across_rounds(&self, first: &Site, second: &Site, around: &Site) -> bool {
        let finishes_round = first.reachable && first.horizon > around.end;
        // Only what no round changes must have the same answer in both rounds.
        let same_in_each_round = self.facts(second).filter(|fact| match fact.claim() {
            Some(claim) => !claim.node.reads_history() && self.changes.latest(claim.node, claim.time) <= around.time,
            None => false,
        });
        finishes_round
            && second.reachable
            && around.contains(second)
            && self.possible(self.facts(first).chain(same_in_each_round))
    }

    /// Whether the facts can all be true in one run, and one round. Where that can't be told, they can.
    pub fn possible(&self, facts: impl Iterator<Item = Fact<'a>>) -> bool {
        let mut answers = HashMap::new();
        let mut claims = Vec::new();
        for fact in facts {
            match answers.insert(&fact.condition.at, fact.holds) {
                Some(earlier) if earlier != fact.holds => return false,
                Some(_) => {}
                None => claims.extend(fact.claim()),
            }
        }
        self.satisfiable(claims)
    }

    fn satisfiable(&self, claims: Vec<Proposition>) -> bool {
        logic::satisfiable(claims, &|node, time| self.changes.latest(node, time))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::skill::from_yaml;

    fn orders(steps: &str) -> Vec<String> {
        let skill = from_yaml(&format!("name: n\ndescription: d\nsteps:\n{steps}"));
        let flow = Flow::of(&skill);
        let pairs = flow.sites.iter().flat_map(|first| flow.sites.iter().map(move |second| (first, second)));
        let real = pairs.filter(|(first, second)| flow.can_precede(first, second));
        real.filter_map(|(first, second)| Some(format!("{}{}", first.step.tool()?, second.step.tool()?))).collect()
    }

    #[test]
    fn opposite_arms_and_early_exits_share_no_path() {
        let steps = "
- {action: branch, condition: x, then: [{action: a}], else: [{action: b}]}
- action: branch
  condition: y
  then: [{action: branch, condition: z, then: [{action: c}, {type: reply, message: m, outcome: escalated}]}]
- {action: d}";
        assert_eq!(orders(steps), ["ac", "ad", "bc", "bd"]);
    }

    #[test]
    fn conditions_that_exclude_each_other_share_no_path() {
        let steps = "
- {action: a, condition: kind == 'x' and total > 500}
- {action: b, condition: \"kind in ['y', 'z']\"}
- {action: c, condition: total <= 500}";
        assert_eq!(orders(steps), ["bc"]);
    }

    #[test]
    fn conditions_on_either_side_of_a_change_say_nothing_of_each_other() {
        let steps = "
- {action: a, condition: n == 1}
- {action: b, condition: n == 2, output_key: n}
- {action: c, condition: n == 3}
- {action: d, condition: n == 4}";
        assert_eq!(orders(steps), ["ac", "ad", "bc", "bd"]);
    }

    #[test]
    fn a_later_round_may_take_the_other_arm_only_if_the_condition_can_change() {
        let in_loop = |condition: &str| {
            let branch =
                format!("{{action: branch, condition: {condition}, then: [{{action: a}}], else: [{{action: b}}]}}");
            orders(&format!("- {{type: for_each, items: context.list, as: item, steps: [{branch}]}}"))
        };
        assert_eq!(in_loop("item.ok"), ["aa", "ab", "ba", "bb"]);
        assert_eq!(in_loop("context.ok"), ["aa", "bb"]);
        assert_eq!(in_loop("calls('a')"), ["aa", "ab", "ba", "bb"]);
    }

    #[test]
    fn a_round_that_ends_the_run_has_no_successor_but_the_loop_may_have_no_round() {
        let steps = "
- {action: a}
- {type: for_each, items: list, as: item, steps: [{action: b}, {type: reply, message: m, outcome: stopped}]}
- {action: c}";
        assert_eq!(orders(steps), ["ab", "ac"]);
    }
}
