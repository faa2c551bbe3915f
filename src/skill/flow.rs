//! What can happen in a flow, found in one pass. Paths are never listed: 60 branches in a row have 2^60.

use std::collections::{HashMap, HashSet};

use super::expression::Node;
use super::{Action, Expression, Skill, Step, logic};

/// A condition's answer, known at some point of a flow.
#[derive(Debug, Clone, Copy)]
pub struct Fact<'a> {
    pub condition: &'a Expression,
    pub holds: bool,
}

/// A step, and what is known of the runs that perform its action.
#[derive(Debug)]
pub struct Site<'a> {
    pub step: &'a Step,
    /// False when every path ends before it.
    pub reachable: bool,
    position: usize,
    /// The last site that a run can still reach after this one.
    horizon: usize,
    newest_fact: Option<usize>,
}

#[derive(Debug)]
pub struct Flow<'a> {
    /// One for each step, in reading order.
    pub sites: Vec<Site<'a>>,
    /// Each fact links to the one learnt before it, so that sites share what they have in common.
    facts: Vec<(Fact<'a>, Option<usize>)>,
    /// Variables that several steps set: two conditions on one of them may see different values.
    reassigned: HashSet<&'a str>,
}

/// The state of a run between steps: its newest fact, or that it has ended.
#[derive(Clone, Copy)]
struct Point {
    newest_fact: Option<usize>,
    running: bool,
}

impl<'a> Flow<'a> {
    pub fn of(skill: &'a Skill) -> Self {
        let mut writes = HashMap::<&str, usize>::new();
        for name in skill.all_steps().filter_map(|step| step.output_key.as_deref()) {
            *writes.entry(name).or_default() += 1;
        }
        let reassigned = writes.into_iter().filter(|&(_, count)| count > 1).map(|(name, _)| name).collect();
        let mut flow = Self { sites: Vec::new(), facts: Vec::new(), reassigned };
        flow.visit(&skill.steps, Point { newest_fact: None, running: true });
        flow
    }

    /// What holds whenever the site's action runs, newest first: its own condition, the branches around it,
    /// and the guards and early exits before it.
    pub fn facts(&self, site: &Site) -> impl Iterator<Item = Fact<'a>> {
        std::iter::successors(site.newest_fact, |&index| self.facts[index].1).map(|index| self.facts[index].0)
    }

    /// Whether one run can perform `first` and later `second`.
    pub fn can_precede(&self, first: &Site, second: &Site) -> bool {
        first.reachable
            && second.reachable
            && (first.position + 1..=first.horizon).contains(&second.position)
            && self.possible(self.facts(first).chain(self.facts(second)))
    }

    /// Whether the facts can all be true in one run. Where that can't be told, they can.
    pub fn possible(&self, facts: impl Iterator<Item = Fact<'a>>) -> bool {
        let mut answers = HashMap::new();
        let mut claims: Vec<(&Node, bool)> = Vec::new();
        for Fact { condition, holds } in facts {
            match answers.insert(&condition.at, holds) {
                Some(earlier) if earlier != holds => return false,
                Some(_) => {}
                None if condition.variables().any(|variable| self.reassigned.contains(variable.name.as_str())) => {}
                None => claims.extend(condition.tree.iter().map(|tree| (tree, holds))),
            }
        }
        logic::satisfiable(claims)
    }

    fn visit(&mut self, steps: &'a [Step], mut point: Point) -> Point {
        let first_site = self.sites.len();
        for step in steps {
            let performing = step.gate.as_ref().map_or(point, |gate| self.learn(point, &gate.condition, true));
            let position = self.sites.len();
            let Point { newest_fact, running } = performing;
            self.sites.push(Site { step, reachable: running, position, horizon: usize::MAX, newest_fact });
            let ends_run = matches!(step.action, Action::Reply { outcome: Some(_), .. });
            point = match (&step.action, &step.gate) {
                (Action::Branch { condition, then, otherwise }, _) => {
                    let [after_then, after_else] = [(then, true), (otherwise, false)].map(|(arm, holds)| {
                        let start = self.learn(point, condition, holds);
                        self.visit(arm, start)
                    });
                    match (after_then.running, after_else.running) {
                        (true, true) => point,
                        (true, false) => after_then,
                        (false, _) => after_else,
                    }
                }
                (_, Some(gate)) if gate.on_fail.is_none() && ends_run => self.learn(point, &gate.condition, false),
                (_, Some(gate)) if gate.on_fail.is_none() => point,
                _ => Point { running: running && !ends_run, ..performing },
            };
        }
        if !point.running {
            let last_site = self.sites.len().saturating_sub(1);
            self.sites[first_site..].iter_mut().for_each(|site| site.horizon = site.horizon.min(last_site));
        }
        point
    }

    fn learn(&mut self, point: Point, condition: &'a Expression, holds: bool) -> Point {
        self.facts.push((Fact { condition, holds }, point.newest_fact));
        Point { newest_fact: Some(self.facts.len() - 1), ..point }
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
}
