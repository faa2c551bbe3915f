//! Which requests led to each sequence of tools.
//!
//! Here a request is a number, shared by the messages that are in nearly the same words.

use std::collections::{HashMap, HashSet};

use super::survey::SequenceGroup;
use crate::text::{self, SAME_REQUEST, WordVector};

/// Where this share of the successes repeat another's request, requests count as recurring.
const RECURRING: f64 = 0.8;

/// What is known of one group's messages.
struct GroupProfile {
    /// Of the messages that succeeded.
    centre: WordVector,
    successes: Vec<usize>,
    failures: Vec<usize>,
}

pub struct RequestProfiles {
    /// In the order of the groups.
    profiles: Vec<GroupProfile>,
    /// The requests that more than one sequence was tried for.
    shared_requests: HashSet<usize>,
}

/// A group that is one of a flow's paths.
pub struct PathFailures {
    pub group: usize,
    /// In the whole log, and not only in the group's sample.
    pub failures: u64,
}

impl RequestProfiles {
    pub fn of(groups: &[SequenceGroup]) -> Self {
        let messages = groups.iter().flat_map(|group| group.successes.iter().chain(&group.failures));
        let vectors = WordVector::of_all(messages.map(String::as_str));
        let requests = text::leaders(&vectors, SAME_REQUEST);

        let mut profiles = Vec::new();
        let mut first_groups = HashMap::new();
        let mut shared_requests = HashSet::new();
        let mut start = 0;
        for (position, group) in groups.iter().enumerate() {
            let middle = start + group.successes.len();
            let end = middle + group.failures.len();
            for &request in &requests[start..end] {
                let first_group = *first_groups.entry(request).or_insert(position);
                if first_group != position {
                    shared_requests.insert(request);
                }
            }
            profiles.push(GroupProfile {
                centre: WordVector::centre(&vectors[start..middle]),
                successes: requests[start..middle].to_vec(),
                failures: requests[middle..end].to_vec(),
            });
            start = end;
        }
        Self { profiles, shared_requests }
    }

    pub fn requests_recur(&self) -> bool {
        let successes = SuccessCounts::of(self.profiles.iter());
        successes.repeated() as f64 >= RECURRING * successes.total() as f64
    }

    /// How alike the requests are that two groups succeeded on.
    pub fn likeness(&self, group: usize, other: usize) -> f64 {
        self.profiles[group].centre.likeness(&self.profiles[other].centre)
    }

    /// Estimates how many failures on a flow's paths were attempts at another job, and so no fault of this flow.
    ///
    /// A failure looks foreign if its request never succeeded on these paths and was also tried with another sequence.
    /// That is good evidence only where requests recur. The more successes have a one-off request, the likelier it is
    /// that an unfamiliar request was for this job after all (Good and Turing's estimate of the unseen).
    pub fn failures_of_other_jobs(&self, paths: &[PathFailures]) -> u64 {
        let own = SuccessCounts::of(paths.iter().map(|path| &self.profiles[path.group]));
        let familiar_share = own.repeated() as f64 / own.total() as f64;
        if familiar_share <= 0.5 {
            return 0;
        }

        let is_foreign = |request: &&usize| !own.0.contains_key(request) && self.shared_requests.contains(request);
        let mut all = 0.0;
        let mut foreign = 0.0;
        for path in paths {
            let sample = &self.profiles[path.group].failures;
            if sample.is_empty() {
                continue;
            }
            let foreign_share = sample.iter().filter(is_foreign).count() as f64 / sample.len() as f64;
            all += path.failures as f64;
            foreign += foreign_share * path.failures as f64;
        }
        let of_this_job = (all - foreign) / familiar_share;
        f64::max(all - of_this_job, 0.0).round() as u64
    }
}

/// How many sampled successes each request has.
struct SuccessCounts(HashMap<usize, usize>);

impl SuccessCounts {
    fn of<'p>(profiles: impl Iterator<Item = &'p GroupProfile>) -> Self {
        let mut counts = HashMap::new();
        for &request in profiles.flat_map(|profile| &profile.successes) {
            *counts.entry(request).or_default() += 1;
        }
        Self(counts)
    }

    fn total(&self) -> usize {
        self.0.values().sum()
    }

    /// The successes that share their request with another.
    fn repeated(&self) -> usize {
        self.0.values().filter(|&&runs| runs > 1).sum()
    }
}
