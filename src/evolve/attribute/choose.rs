//! The skill of one task. A wrong one would mislead every figure and fix, so in doubt there is none.

use super::deeds::{Deed, Flows};
use super::words::{Words, has_keyword_of};
use crate::report::Result;
use crate::search::Router;
use crate::trace::{Call, Trace};

/// By how much one of several skills that do the same must lead, in the sum of its words' score and its calls' fit.
const CLEAR_LEAD: f64 = 0.2;
/// From this fit on, the calls of a request speak for a skill that its words do not ask for.
const CLOSE_FIT: f64 = 0.75;

pub struct Chooser {
    pub router: Router,
    pub flows: Flows,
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
        if !self.flows.may_explain(calls) {
            return Ok(None);
        }
        let deed = self.flows.whole_deed(calls);
        if let Some(Deed { doers, goes_beyond_skills: false }) = &deed
            && let [skill] = doers[..]
            && has_keyword_of(&self.router.skills()[skill], message)
        {
            return Ok(Some(skill));
        }
        let words = Words::of(message, &self.router)?;
        let Some(deed) = deed else { return Ok(words.request.filter(|&skill| self.may_have_begun(skill, calls))) };
        let Some(skill) = self.doer(&deed, std::slice::from_ref(&words), calls) else {
            return Ok(words.request.filter(|&skill| deed.doers.is_empty() && self.flows.is_prose(skill)));
        };
        let calls_suffice = words.request.is_none() && self.flows.fit(skill, calls) >= CLOSE_FIT;
        Ok((words.asks_for(skill) || calls_suffice).then_some(skill))
    }

    /// The skill that did this. The words choose among several, and must vouch for one that did only a part.
    pub fn doer(&self, deed: &Deed, said: &[Words], calls: &[Call]) -> Option<usize> {
        let support = |skill: usize| {
            let best_words = said.iter().map(|words| words.score(skill)).fold(0.0, f64::max);
            best_words + self.flows.fit(skill, calls)
        };
        let mut ranked: Vec<_> = deed.doers.iter().map(|&skill| (support(skill), skill)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let skill = match ranked[..] {
            [] => return None,
            [(best, _), (next, _), ..] if best - next < CLEAR_LEAD => return None,
            [(_, skill), ..] => skill,
        };
        let is_asked_for = said.iter().any(|words| words.asks_for(skill));
        (is_asked_for || !deed.goes_beyond_skills).then_some(skill)
    }

    /// Whether these calls, which got nothing done, may be those of a run of the skill that was refused or given up.
    pub fn may_have_begun(&self, skill: usize, calls: &[Call]) -> bool {
        self.flows.is_prose(skill) || self.flows.are_familiar(calls)
    }
}
