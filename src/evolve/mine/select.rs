//! Chooses the few flows that account for most successes, each doing one job.
//!
//! The groups with the same side effects are a family. Each group in turn is a seed: its sequence is grown into a flow
//! by taking in its kin, the groups of its family whose requests are like its own. Groups are named by position.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet};

use super::flow::{ChosenFlow, MAX_OPTIONAL, MinedFlow};
use super::kinship::{Kinship, RequestKind};
use super::profiles::{PathFailures, RequestProfiles};
use super::shortfall::successes_needed;
use super::survey::SequenceGroup;
use crate::evolve::sequence::Sequence;
use crate::library::config::EvolveConfig;
use crate::trace::Tally;

/// Every count up to [`MAX_OPTIONAL`] divides it, so a gain for each step stays a whole number and ties are exact.
const GAIN_SCALE: i64 = 12;

/// A variant rarer than this, beside the flow so far, is a slip and earns no optional step.
const NOTABLE: f64 = 0.03;
/// How many sequences each one is compared with, the most frequent first.
const COMPARED: usize = 100;

/// The flows that meet the settings, the most useful first, and those that do not yet.
pub struct Choice {
    pub proven: Vec<ChosenFlow>,
    /// One for each list of side effects that no proven flow has.
    pub unproven: Vec<ChosenFlow>,
}

struct AssessedFlow {
    /// The successes of its own job, less those of other jobs that its paths happen to take in.
    worth: i64,
    chosen: ChosenFlow,
}

impl AssessedFlow {
    /// The worth gained for each step that became optional.
    fn gain_over(&self, narrower: &Self) -> i64 {
        let steps_made_optional = (self.chosen.flow.optional_steps() - narrower.chosen.flow.optional_steps()).max(1);
        GAIN_SCALE * (self.worth - narrower.worth) / steps_made_optional as i64
    }
}

pub struct Selector<'a> {
    groups: &'a [SequenceGroup],
    tallies: &'a HashMap<Sequence, Tally>,
    is_read: &'a dyn Fn(u32) -> bool,
    settings: &'a EvolveConfig,
    positions: HashMap<&'a Sequence, usize>,
    profiles: RequestProfiles,
    kind: RequestKind,
    /// The paths of skills, of candidates, and of the flows chosen so far.
    taken: HashSet<Sequence>,
}

impl<'a> Selector<'a> {
    /// The groups come most successful first.
    pub fn new(
        groups: &'a [SequenceGroup],
        tallies: &'a HashMap<Sequence, Tally>,
        taken: HashSet<Sequence>,
        is_read: &'a dyn Fn(u32) -> bool,
        settings: &'a EvolveConfig,
        are_conversations: bool,
    ) -> Self {
        let positions = groups.iter().enumerate().map(|(position, group)| (&group.sequence, position)).collect();
        let profiles = RequestProfiles::of(groups);
        let kind = if profiles.requests_recur() {
            RequestKind::Recurring
        } else if are_conversations {
            RequestKind::Openings
        } else {
            RequestKind::Varied
        };
        Self { groups, tallies, is_read, settings, positions, profiles, kind, taken }
    }

    /// No two proven flows share a path that has succeeded.
    pub fn choose(mut self) -> Choice {
        let mut families = BTreeMap::<Sequence, Vec<usize>>::new();
        for (seed, group) in self.groups.iter().enumerate().filter(|(_, group)| !group.successes.is_empty()) {
            families.entry(self.effects(group.sequence.iter().copied())).or_default().push(seed);
        }

        let mut proven = Vec::new();
        for pass in 0.. {
            let mut kin = HashMap::new();
            for (effects, family) in &families {
                if let Some(&terms) = self.kind.passes(!effects.is_empty()).get(pass) {
                    kin.extend(family.iter().map(|&seed| (seed, self.kin(seed, family, terms))));
                }
            }
            if kin.is_empty() {
                break;
            }
            proven.extend(self.choose_among(&kin));
        }

        for chosen in &proven {
            families.remove(&self.effects(chosen.flow.tools()));
        }
        let unproven = families.iter().filter_map(|(effects, family)| self.nearest(effects, family)).collect();
        Choice { proven, unproven }
    }

    fn effects(&self, tools: impl Iterator<Item = u32>) -> Sequence {
        tools.filter(|&tool| !(self.is_read)(tool)).collect()
    }

    /// The family's flow with the most successes.
    fn nearest(&self, effects: &Sequence, family: &[usize]) -> Option<ChosenFlow> {
        let terms = self.kind.passes(!effects.is_empty()).pop()?;
        let grown = family.iter().take(COMPARED).filter_map(|&seed| self.grow(seed, &self.kin(seed, family, terms)));
        grown.map(|grown| grown.chosen).min_by_key(|chosen| (Reverse(chosen.runs.successes), chosen.runs.failures))
    }

    /// `kin` has each seed with the groups that do its job.
    fn choose_among(&mut self, kin: &HashMap<usize, Vec<usize>>) -> Vec<ChosenFlow> {
        // A flow is worth less once another has taken some of its paths, so it is grown again when its turn comes.
        let mut turns: BinaryHeap<_> = kin.keys().map(|&seed| (i64::MAX, Reverse(seed))).collect();
        let mut chosen = Vec::new();
        while let Some((promised, Reverse(seed))) = turns.pop() {
            let Some(grown) = self.grow(seed, &kin[&seed]) else { continue };
            if successes_needed(grown.chosen.runs, self.settings) > 0 {
                continue;
            }
            if grown.worth < promised {
                turns.push((grown.worth, Reverse(seed)));
            } else {
                self.taken.extend(grown.chosen.flow.paths());
                chosen.push(grown.chosen);
            }
        }
        chosen
    }

    /// Among the groups with the seed's side effects, those that do its job.
    fn kin(&self, seed: usize, family: &[usize], terms: Kinship) -> Vec<usize> {
        let tools = |group: usize| self.groups[group].sequence.iter().collect::<BTreeSet<_>>();
        let own = tools(seed);
        let differences = family.iter().map(|&other| (other, own.symmetric_difference(&tools(other)).count()));
        let near = differences.filter(|&(other, differing)| other != seed && differing <= MAX_OPTIONAL).take(COMPARED);
        let is_kin = |&(other, differing): &(usize, usize)| {
            let least = if differing == 0 { terms.same_tools } else { terms.other_tools };
            self.profiles.likeness(seed, other) >= least
        };
        near.filter(is_kin).map(|(other, _)| other).collect()
    }

    /// Widens the seed's flow for as long as that pays. Each time it takes in the kin that gains most.
    fn grow(&self, seed: usize, kin: &[usize]) -> Option<AssessedFlow> {
        let mut best = self.assess(MinedFlow::of(&self.groups[seed].sequence), seed, kin)?;
        while let Some(wider) = self.best_widening(&best, seed, kin) {
            best = wider;
        }
        Some(best)
    }

    fn best_widening(&self, current: &AssessedFlow, seed: usize, kin: &[usize]) -> Option<AssessedFlow> {
        let flow = &current.chosen.flow;
        let paths = flow.paths();
        kin.iter()
            .map(|&other| &self.groups[other].sequence)
            .filter(|sequence| !paths.contains(*sequence))
            .filter_map(|sequence| self.assess(flow.widened(sequence, self.is_read)?, seed, kin))
            .filter(|wider| self.pays(wider, current))
            .min_by_key(|wider| Reverse(wider.gain_over(current)))
    }

    fn pays(&self, wider: &AssessedFlow, current: &AssessedFlow) -> bool {
        let is_notable = (wider.worth - current.worth) as f64 > NOTABLE * current.worth.abs() as f64;
        let rate = wider.chosen.runs.success_rate();
        is_notable && (rate >= Some(self.settings.min_success_rate) || rate > current.chosen.runs.success_rate())
    }

    /// Nothing if one of its paths has succeeded and is taken.
    fn assess(&self, flow: MinedFlow, seed: usize, kin: &[usize]) -> Option<AssessedFlow> {
        let mut worth = 0;
        let mut runs = Tally::default();
        let mut failures = Vec::new();
        for path in flow.paths() {
            let Some(&tally) = self.tallies.get(&path) else { continue };
            if self.taken.contains(&path) && tally.successes > 0 {
                return None;
            }
            let group = self.positions.get(&path).copied();
            let is_own = group.is_some_and(|group| group == seed || kin.contains(&group));
            if is_own {
                worth += tally.successes as i64;
            } else {
                worth -= tally.successes as i64;
            }
            runs += tally;
            if let Some(group) = group {
                failures.push(PathFailures { group, failures: tally.failures });
            }
        }
        let other_jobs = self.profiles.failures_of_other_jobs(&failures);
        runs.failures -= other_jobs;
        Some(AssessedFlow { worth, chosen: ChosenFlow { flow, runs, other_jobs } })
    }
}
