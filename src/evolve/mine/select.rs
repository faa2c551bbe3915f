//! Chooses the few flows that account for most successes, each doing one job.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet};

use super::flow::{MAX_OPTIONAL, MinedFlow};
use super::kinship::{Kinship, Requests};
use super::shortfall::successes_needed;
use crate::evolve::sequence::Sequence;
use crate::library::config::EvolveConfig;
use crate::text::{self, SAME_REQUEST, Vector};
use crate::trace::Tally;

/// Every count up to [`MAX_OPTIONAL`] divides it, so a gain for each step stays a whole number and ties are exact.
const GAIN_SCALE: i64 = 12;

/// Where this share of the successes repeat another's request, requests count as recurring.
const RECURRING: f64 = 0.8;
/// A variant rarer than this, beside the flow so far, is a slip and earns no optional step.
const NOTABLE: f64 = 0.03;
/// How many sequences each one is compared with, the most frequent first.
const COMPARED: usize = 100;

/// A sequence of tools, with a sample of the messages that led to it.
pub struct Group {
    pub sequence: Sequence,
    pub successes: Vec<String>,
    pub failures: Vec<String>,
}

pub struct Chosen {
    pub flow: MinedFlow,
    pub runs: Tally,
    pub other_jobs: u64,
}

/// The flows that meet the settings, the most useful first, and those that do not yet.
pub struct Choice {
    pub proven: Vec<Chosen>,
    /// One for each list of side effects that no proven flow has.
    pub unproven: Vec<Chosen>,
}

/// What is known of a group's messages. A request is a number shared by messages in nearly the same words.
struct Profile {
    centre: Vector,
    successes: Vec<usize>,
    failures: Vec<usize>,
}

pub struct Selector<'a> {
    groups: &'a [Group],
    tallies: &'a HashMap<Sequence, Tally>,
    is_read: &'a dyn Fn(u32) -> bool,
    settings: &'a EvolveConfig,
    positions: HashMap<&'a Sequence, usize>,
    profiles: Vec<Profile>,
    /// The requests that more than one sequence was tried for.
    shared_requests: HashSet<usize>,
    kind: Requests,
    /// The paths of skills, of candidates, and of the flows chosen so far.
    taken: HashSet<Sequence>,
}

impl<'a> Selector<'a> {
    /// The groups come most successful first.
    pub fn new(
        groups: &'a [Group],
        tallies: &'a HashMap<Sequence, Tally>,
        taken: HashSet<Sequence>,
        is_read: &'a dyn Fn(u32) -> bool,
        settings: &'a EvolveConfig,
        are_conversations: bool,
    ) -> Self {
        let vectors =
            Vector::of_all(groups.iter().flat_map(|it| it.successes.iter().chain(&it.failures)).map(|it| &**it));
        let requests = text::leaders(&vectors, SAME_REQUEST);
        let (mut profiles, mut first_groups, mut shared_requests) = (Vec::new(), HashMap::new(), HashSet::new());
        let mut start = 0;
        for (position, group) in groups.iter().enumerate() {
            let (middle, end) = (start + group.successes.len(), start + group.successes.len() + group.failures.len());
            let is_shared = |request: &&usize| *first_groups.entry(**request).or_insert(position) != position;
            shared_requests.extend(requests[start..end].iter().filter(is_shared));
            let (successes, failures) = (requests[start..middle].to_vec(), requests[middle..end].to_vec());
            profiles.push(Profile { centre: Vector::centre(&vectors[start..middle]), successes, failures });
            start = end;
        }
        let positions = groups.iter().enumerate().map(|(position, group)| (&group.sequence, position)).collect();
        let mut askers = HashMap::<usize, usize>::new();
        profiles.iter().flat_map(|it| &it.successes).for_each(|&request| *askers.entry(request).or_default() += 1);
        let repeated: usize = askers.values().filter(|&&runs| runs > 1).sum();
        let requests_recur = repeated as f64 >= RECURRING * askers.values().sum::<usize>() as f64;
        let kind = match (requests_recur, are_conversations) {
            (true, _) => Requests::Recurring,
            (false, true) => Requests::Openings,
            (false, false) => Requests::Varied,
        };
        Self { groups, tallies, is_read, settings, positions, profiles, shared_requests, kind, taken }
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
            families.remove(&self.effects(chosen.flow.0.iter().map(|slot| slot.tool)));
        }
        let unproven = families.iter().filter_map(|(effects, family)| self.nearest(effects, family)).collect();
        Choice { proven, unproven }
    }

    fn effects(&self, tools: impl Iterator<Item = u32>) -> Sequence {
        tools.filter(|&tool| !(self.is_read)(tool)).collect()
    }

    /// The family's flow with the most successes.
    fn nearest(&self, effects: &Sequence, family: &[usize]) -> Option<Chosen> {
        let terms = self.kind.passes(!effects.is_empty()).pop()?;
        let grown = family.iter().take(COMPARED).filter_map(|&seed| self.grow(seed, &self.kin(seed, family, terms)));
        grown.map(|(_, flow)| flow).min_by_key(|it| (Reverse(it.runs.successes), it.runs.failures))
    }

    /// `kin` has each seed with the groups that do its job.
    fn choose_among(&mut self, kin: &HashMap<usize, Vec<usize>>) -> Vec<Chosen> {
        // A flow is worth less once another has taken some of its paths, so it is grown again when its turn comes.
        let mut turns: BinaryHeap<_> = kin.keys().map(|&seed| (i64::MAX, Reverse(seed))).collect();
        let mut chosen = Vec::new();
        while let Some((promised, Reverse(seed))) = turns.pop() {
            match self.grow(seed, &kin[&seed]).filter(|(_, best)| successes_needed(best.runs, self.settings) == 0) {
                Some((worth, _)) if worth < promised => turns.push((worth, Reverse(seed))),
                Some((_, best)) => {
                    self.taken.extend(best.flow.paths());
                    chosen.push(best);
                }
                None => {}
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
            let likeness = self.profiles[seed].centre.likeness(&self.profiles[other].centre);
            likeness >= if differing == 0 { terms.same_tools } else { terms.other_tools }
        };
        near.filter(is_kin).map(|(other, _)| other).collect()
    }

    /// Widens the seed's flow for as long as that pays, by what gains most for each step that it makes optional.
    fn grow(&self, seed: usize, kin: &[usize]) -> Option<(i64, Chosen)> {
        let least_rate = self.settings.min_success_rate;
        let (mut worth, mut best) = self.assess(MinedFlow::of(&self.groups[seed].sequence), seed, kin)?;
        loop {
            let paths = best.flow.paths();
            let others = kin.iter().map(|&other| &self.groups[other].sequence).filter(|it| !paths.contains(*it));
            let wider = others.filter_map(|it| self.assess(best.flow.widened(it, self.is_read)?, seed, kin));
            let pays = |(new_worth, new): &(i64, Chosen)| {
                let rate = new.runs.success_rate();
                (new_worth - worth) as f64 > NOTABLE * worth.abs() as f64
                    && (rate >= Some(least_rate) || rate > best.runs.success_rate())
            };
            let gain = |(new_worth, new): &(i64, Chosen)| {
                let steps_made_optional = (new.flow.optional() - best.flow.optional()).max(1);
                GAIN_SCALE * (new_worth - worth) / steps_made_optional as i64
            };
            match wider.filter(pays).min_by_key(|it| Reverse(gain(it))) {
                Some(next) => (worth, best) = next,
                None => break,
            }
        }
        Some((worth, best))
    }

    /// A flow's worth is the successes of its own job, less those of other jobs that its paths happen to take in.
    fn assess(&self, flow: MinedFlow, seed: usize, kin: &[usize]) -> Option<(i64, Chosen)> {
        let (mut worth, mut runs, mut met) = (0, Tally::default(), Vec::new());
        for path in flow.paths() {
            let Some(&tally) = self.tallies.get(&path) else { continue };
            if self.taken.contains(&path) && tally.successes > 0 {
                return None;
            }
            let group = self.positions.get(&path).copied();
            let is_own = group.is_some_and(|group| group == seed || kin.contains(&group));
            worth += if is_own { 1 } else { -1 } * tally.successes as i64;
            runs += tally;
            met.extend(group.map(|group| (&self.profiles[group], tally.failures)));
        }
        let other_jobs = self.failures_of_other_jobs(&met);
        runs.failures -= other_jobs;
        Some((worth, Chosen { flow, runs, other_jobs }))
    }

    /// A run that makes these calls for some other request has done that job wrong, which is no fault of this flow.
    /// That shows only where requests recur: each success of a one-off request makes it likelier that a failure of
    /// an unfamiliar one was this job after all (Good and Turing's estimate of the unseen).
    fn failures_of_other_jobs(&self, met: &[(&Profile, u64)]) -> u64 {
        let mut own = HashMap::<usize, usize>::new();
        met.iter().flat_map(|(profile, _)| &profile.successes).for_each(|&it| *own.entry(it).or_default() += 1);
        let familiar =
            own.values().filter(|&&runs| runs > 1).sum::<usize>() as f64 / own.values().sum::<usize>() as f64;
        if familiar <= 0.5 {
            return 0;
        }
        let (mut all, mut foreign) = (0.0, 0.0);
        for &(profile, failures) in met.iter().filter(|(profile, _)| !profile.failures.is_empty()) {
            let is_foreign = |request: &&usize| !own.contains_key(request) && self.shared_requests.contains(request);
            let share = profile.failures.iter().filter(is_foreign).count() as f64 / profile.failures.len() as f64;
            (all, foreign) = (all + failures as f64, foreign + share * failures as f64);
        }
        (all - (all - foreign) / familiar).max(0.0).round() as u64
    }
}
