//! What a library's own texts show of how its users write.

use rayon::prelude::*;

use super::lexicon::Lexicon;
use super::{MessageReading, clauses, refusal, small_talk};
use crate::search::material::Material;
use crate::search::phrases::Phrases;
use crate::search::store::{Array, stored};
use crate::text::{Script, normalize, span_in, words};

pub struct LibraryUsage {
    pub(super) lexicon: Lexicon,
    /// What each skill's own examples and keywords refuse. To a skill with "do not ship it", that refusal is a request.
    refused: Phrases,
    /// The skills that are for small talk, in order.
    sociable: Array<u32>,
    /// The telling words of each skill's name. To a skill named `time`, "what time is it" is a request.
    names: Phrases,
    /// The skills that have enough examples to judge one sentence by, in order.
    exemplified: Array<u32>,
}

stored!(LibraryUsage { lexicon, refused, sociable, names, exemplified });

impl LibraryUsage {
    pub fn of(skills: &[Material]) -> Self {
        let (refused, is_sociable): (Vec<_>, Vec<_>) = skills.par_iter().map(habits).unzip();
        let names: Vec<_> = skills.iter().map(|skill| telling_words(skill.name)).collect();
        Self {
            lexicon: Lexicon::of(skills),
            refused: Phrases::new(refused.iter().map(Vec::as_slice)),
            sociable: positions(is_sociable.into_iter()).into(),
            names: Phrases::new(names.iter().map(Vec::as_slice)),
            exemplified: positions(skills.iter().map(Material::can_be_learnt)).into(),
        }
    }

    /// The skills that take the message's refusals or small talk as a request, in order.
    pub fn takers(&self, reading: &MessageReading) -> Vec<u32> {
        let mut takers: Vec<u32> = Vec::new();
        for refusal in reading.refusals() {
            takers.extend(self.refused.find(refusal).skills(usize::MAX));
        }
        if reading.request.is_empty() && reading.refusals().next().is_none() {
            takers.extend(self.sociable.iter());
            if small_talk::apologies(&reading.text, &reading.asides).next().is_none() {
                takers.extend(self.names.find(&reading.text).skills(usize::MAX));
            }
        }
        takers.sort_unstable();
        takers.dedup();
        takers
    }

    pub fn has_examples(&self, skill: usize) -> bool {
        self.exemplified.binary_search(&(skill as u32)).is_ok()
    }

    pub fn any_has_examples(&self) -> bool {
        !self.exemplified.is_empty()
    }
}

/// The positions of the flags that are set.
fn positions(flags: impl Iterator<Item = bool>) -> Vec<u32> {
    (0..).zip(flags).filter(|(_, is_set)| *is_set).map(|(position, _)| position).collect()
}

/// What the skill's examples and keywords refuse, and whether it is for small talk.
fn habits(skill: &Material) -> (Vec<String>, bool) {
    let mut refused = Vec::new();
    let mut is_sociable = small_talk::is_its_subject(&normalize(&skill.texts[0]));
    for text in skill.example_texts().iter().chain(&skill.keywords) {
        let text = normalize(text);
        let clauses = clauses::split(&text);
        is_sociable |= clauses.iter().all(|clause| small_talk::is_small_talk(&text[clause.span.clone()]));
        let refusals = clauses.iter().flat_map(|clause| refusal::find(&text, clause, |_| true));
        refused.extend(refusals.filter_map(|refusal| head(&text[refusal.object]).map(String::from)));
    }
    (refused, is_sociable)
}

fn telling_words(name: &str) -> Vec<String> {
    words(&normalize(name)).filter(|word| !word.is_common).map(|word| word.text.into()).collect()
}

/// The first telling word, which in an unspaced script is taken to be two characters.
fn head(object: &str) -> Option<&str> {
    let mut rest = words(object).skip_while(|word| word.is_common);
    let first = rest.next()?;
    let last = match rest.next() {
        Some(second) if first.script == Script::Unspaced => second.text,
        _ => first.text,
    };
    Some(&object[span_in(object, first.text).start..span_in(object, last).end])
}
