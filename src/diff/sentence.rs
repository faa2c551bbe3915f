//! A sentence in English or Chinese: its numbers, whether it is a rule, and whether another one binds less.

use std::collections::BTreeSet;

use super::rule_words::{self, Force, forces_in, numbers};
use crate::text::{normalize, words};

#[derive(Clone)]
pub(super) struct Sentence {
    pub text: String,
    /// In lower case, with no punctuation or markup. Each Chinese character is one.
    pub words: Vec<String>,
    pub numbers: Vec<String>,
    /// The stems of the words that say what it is about, rather than how it binds.
    pub subject: BTreeSet<u64>,
    forces: BTreeSet<Force>,
    is_hedged: bool,
    is_imperative: bool,
}

impl Sentence {
    pub fn new(text: &str) -> Self {
        let folded = normalize(text).replace(['*', '_'], "");
        let numbers = numbers(&folded);
        let binding = rule_words::binding_part(&folded);
        let mut forces = forces_in(&binding);
        // "Over" and "within" set a limit only beside a number.
        forces.retain(|force| !matches!(force, Force::Below | Force::Above) || !numbers.is_empty());
        // "Without" qualifies a ban or an approval only in its own clause.
        let qualifies = |clause: &str| forces_in(clause).is_superset(&BTreeSet::from([Force::Forbids, Force::Without]));
        if !forces.contains(&Force::Approval) && !binding.split([';', '—']).any(qualifies) {
            forces.remove(&Force::Without);
        }
        Self {
            text: text.into(),
            words: words(&folded).map(|word| word.text.into()).collect(),
            numbers,
            subject: words(&rule_words::without_forces(&folded))
                .filter(|word| !word.is_common)
                .map(|word| word.stem)
                .collect(),
            forces,
            is_hedged: rule_words::is_hedged(&folded),
            is_imperative: rule_words::is_imperative(&folded),
        }
    }

    /// Whether it says "never" or "must", in any words.
    pub fn commands(&self) -> bool {
        self.has(Force::Forbids) || self.has(Force::Demands)
    }

    pub fn is_rule(&self) -> bool {
        if self.text.ends_with(['?', '？']) {
            return false;
        }
        // "Only" and "before" are as common in explanations, so they count in what tells the reader to act.
        let instructs = self.is_imperative
            || (self.says(&["can"]) && !self.has(Force::Before))
            || self.words.first().is_some_and(|word| word == "only")
            || self.says(&["may", "should", "allowed", "need", "needs", "approval", "consent"])
            || self.words.iter().any(|word| !word.is_ascii());
        let qualifies = self.forces.iter().any(|force| *force != Force::Without);
        self.commands() || self.has(Force::Below) || self.has(Force::Above) || (instructs && qualifies)
    }

    /// Whether it tells the reader not to do something. "Never ship without approval" does not: it asks for approval.
    pub fn is_negative(&self) -> bool {
        let waives_approval = self.has(Force::Approval) && self.has(Force::Without);
        if self.has(Force::Forbids) {
            !self.is_conditional_ban() && !self.is_ceiling()
        } else {
            waives_approval || self.has(Force::Unless)
        }
    }

    /// Whether these sentences, which replace this rule, together bind as much as it does.
    pub fn is_upheld_by(&self, new: &[&Self]) -> bool {
        let is_reversed = new.iter().all(|sentence| sentence.is_negative() != self.is_negative());
        let is_hedged = !self.is_hedged && new.iter().any(|sentence| sentence.is_hedged);
        let has_limit = self.has(Force::Below) || self.has(Force::Above);
        let lost_numbers = has_limit && new.iter().all(|sentence| sentence.numbers.is_empty());
        let keeps =
            |force: &Force| new.iter().any(|sentence| sentence.has(*force) || self.is_said_otherwise(*force, sentence));
        !is_reversed && !is_hedged && !lost_numbers && self.forces.iter().all(keeps)
    }

    /// Whether `new` has the effect of this force, though it lacks the words for it.
    fn is_said_otherwise(&self, force: Force, new: &Self) -> bool {
        let sets_condition = new.is_conditional_ban() || new.has(Force::Restricts) || new.has(Force::Approval);
        let sets_order = new.has(Force::Before) || new.has(Force::Until) || new.says(&["first", "then"]);
        match force {
            Force::Forbids if self.is_ceiling() => new.has(Force::Below),
            Force::Forbids => self.is_conditional_ban() && (sets_condition || sets_order || new.has(Force::Demands)),
            Force::Demands => new.is_imperative || new.has(Force::Forbids) || sets_condition,
            Force::Restricts => new.is_conditional_ban() || (self.has(Force::Approval) && new.has(Force::Approval)),
            Force::Before | Force::Until => sets_order || new.is_conditional_ban() || new.has(Force::Restricts),
            Force::Above => self.is_ceiling() && new.has(Force::Below),
            Force::Below => new.is_ceiling(),
            // Their loss shows in `is_negative`.
            Force::Unless | Force::Without => true,
            Force::Approval => false,
        }
    }

    /// "Never merge without a review".
    fn is_conditional_ban(&self) -> bool {
        self.has(Force::Forbids) && [Force::Unless, Force::Without, Force::Until].iter().any(|force| self.has(*force))
    }

    /// "Never refund more than 500", which is "refund at most 500".
    fn is_ceiling(&self) -> bool {
        self.has(Force::Forbids) && self.has(Force::Above) && !self.is_conditional_ban()
    }

    fn has(&self, force: Force) -> bool {
        self.forces.contains(&force)
    }

    fn says(&self, any_of: &[&str]) -> bool {
        self.words.iter().any(|word| any_of.contains(&word.as_str()))
    }

    /// The share of their words that the two have in common, from 0 to 1.
    pub fn likeness(&self, other: &Self) -> f64 {
        let shared = |these: &[String], those: &[String]| {
            let those: BTreeSet<_> = those.iter().collect();
            these.iter().filter(|word| those.contains(word)).count()
        };
        let shared = shared(&self.words, &other.words).min(shared(&other.words, &self.words));
        2.0 * shared as f64 / (self.words.len() + other.words.len()).max(1) as f64
    }
}
