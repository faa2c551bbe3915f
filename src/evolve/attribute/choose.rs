//! The skill of one task. A wrong one would mislead every figure and fix, so in doubt there is none.

use super::deeds::{Deed, Flows};
use super::words::{Leaning, OwnWords, Words};
use crate::report::Result;
use crate::search::Router;
use crate::trace::{Call, Trace};

/// Where several skills do the same thing, the best must lead by this much in its words' score plus its calls' fit.
const CLEAR_LEAD: f64 = 0.2;
/// With a fit this close, the calls alone can choose a skill that the words do not ask for.
const CLOSE_FIT: f64 = 0.75;

pub struct Chooser {
    pub router: Router,
    pub flows: Flows,
    pub own_words: OwnWords,
}

impl Chooser {
    pub fn mark(&self, trace: &mut Trace, skill: Option<usize>) {
        if let Some(skill) = skill {
            trace.skill = Some(self.router.skills()[skill].name.clone());
            trace.inferred = true;
            trace.version = None;
        }
    }

    /// For a run with one message, which is all that the user asked.
    pub fn of_request(&self, message: &str, calls: &[Call]) -> Result<Option<usize>> {
        let changes = self.flows.changes(calls);
        // If the run changed nothing, take its last call that any skill makes. Those skills are the candidates.
        let mut readers = calls.iter().rev().map(|call| self.flows.callers(call));
        let candidates = match &changes {
            Some(deed) => &deed.doers[..],
            None => readers.find(|callers| !callers.is_empty()).unwrap_or_default(),
        };
        if candidates.is_empty() && !calls.is_empty() && !self.flows.has_prose_skill {
            return Ok(None);
        }
        let goes_beyond_skills = changes.as_ref().is_some_and(|deed| deed.goes_beyond_skills);
        let calls_suffice = |skill| !goes_beyond_skills && self.flows.fit(skill, calls) >= CLOSE_FIT;
        // Most runs are settled here, without the cost of ranking their message.
        if let &[skill] = candidates
            && !goes_beyond_skills
        {
            let is_clear = match self.own_words.leaning(skill, message) {
                Leaning::Towards => calls_suffice(skill) || self.flows.is_mostly_run(skill, calls),
                Leaning::Neither => calls_suffice(skill),
                Leaning::Away => false,
            };
            if is_clear {
                return Ok(Some(skill));
            }
        }

        let words = Words::of(message, &self.router)?;
        if let Some(skill) = self.leader(candidates, std::slice::from_ref(&words), calls)
            && (words.asks_for(skill) || words.request.is_none() && calls_suffice(skill))
        {
            return Ok(Some(skill));
        }

        let Some(skill) = words.firm_request() else { return Ok(None) };
        let calls_allow_it = match &changes {
            Some(deed) => deed.doers.is_empty() && self.flows.is_prose(skill),
            None => self.may_have_begun(skill, calls),
        };
        Ok(calls_allow_it.then_some(skill))
    }

    /// The skill that did this in a conversation, where what is asked often shows only over many turns.
    pub fn doer(&self, deed: &Deed, said: &[Words], calls: &[Call]) -> Option<usize> {
        let skill = self.leader(&deed.doers, said, calls)?;
        let calls_suffice = !deed.goes_beyond_skills && self.flows.is_mostly_run(skill, calls);
        (calls_suffice || said.iter().any(|words| words.asks_for(skill))).then_some(skill)
    }

    /// Whether these calls, which got nothing done, may be those of a run of the skill that was refused or given up.
    pub fn may_have_begun(&self, skill: usize, calls: &[Call]) -> bool {
        calls.is_empty() || self.flows.is_prose(skill) || self.flows.fit(skill, calls) > 0.0
    }

    fn leader(&self, candidates: &[usize], said: &[Words], calls: &[Call]) -> Option<usize> {
        let support = |skill: usize| {
            let best_words = said.iter().map(|words| words.score(skill)).fold(0.0, f64::max);
            best_words + self.flows.fit(skill, calls)
        };
        let mut ranked: Vec<_> = candidates.iter().map(|&skill| (support(skill), skill)).collect();
        ranked.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        match ranked[..] {
            [(best, _), (next, _), ..] if best - next < CLEAR_LEAD => None,
            [(_, skill), ..] => Some(skill),
            [] => None,
        }
    }
}
