//! Finds where a new version still says a rule: reworded, split, merged or moved.

use std::collections::{BTreeSet, HashMap};

use super::blocks::BlockKind;
use super::passages::ProsePassage;
use super::sentence::Sentence;
use super::wording::specifics;
use crate::text::occurs;

/// How many of the next sentences may hold the rest of a rule that was split.
const SPLIT_REACH: usize = 6;
/// How many sentences are tried for one rule, which keeps a rewrite linear.
const CANDIDATES: usize = 100;

pub(super) struct Statements {
    sentences: Vec<Sentence>,
    /// The sentences that hold each stem.
    by_stem: HashMap<u64, Vec<usize>>,
}

/// Sentences that may together restate a rule.
struct Restatement<'a> {
    parts: Vec<&'a Sentence>,
    /// How many words of the rule's subject they have.
    covered: usize,
}

impl Restatement<'_> {
    fn text(&self) -> String {
        self.parts.iter().map(|part| part.text.as_str()).collect::<Vec<_>>().join(" ")
    }
}

impl Statements {
    pub fn new<'a>(passages: impl IntoIterator<Item = &'a ProsePassage>) -> Self {
        let prose = passages.into_iter().filter(|passage| passage.kind != BlockKind::Code);
        let sentences: Vec<_> = prose.map(|passage| passage.sentence.clone()).collect();
        let mut by_stem = HashMap::<_, Vec<_>>::new();
        for (at, sentence) in sentences.iter().enumerate() {
            for stem in &sentence.subject {
                by_stem.entry(*stem).or_default().push(at);
            }
        }
        Self { sentences, by_stem }
    }

    /// The text that binds as much as the rule, and has at least this share of the words of its subject.
    pub fn saying(&self, rule: &Sentence, share: f64) -> Option<String> {
        let mut holders: Vec<_> = rule.subject.iter().filter_map(|stem| self.by_stem.get(stem)).collect();
        holders.sort_by_key(|holders| holders.len());
        let candidates = holders.into_iter().flatten().take(CANDIDATES).map(|&at| self.gather(rule, at));
        let words_needed = share * rule.subject.len() as f64;
        let mut kept: Vec<_> = candidates
            .filter(|candidate| candidate.covered as f64 >= words_needed && rule.is_upheld_by(&candidate.parts))
            .collect();
        kept.sort_by_key(|candidate| (rule.subject.len() - candidate.covered, candidate.parts.len()));

        // However alike the rest is, a rule about another command or target is another rule.
        let mut named = specifics(&rule.text);
        named.retain(|name| !name.contains(|c: char| c.is_ascii_digit()));
        let names_the_same = |text: &String| named.iter().all(|name| text.contains(name) || occurs(name, text));
        kept.iter().map(Restatement::text).find(names_the_same)
    }

    /// The sentence at `start`, and the nearby rules that add to it.
    fn gather(&self, rule: &Sentence, start: usize) -> Restatement<'_> {
        let mut lacking: BTreeSet<_> = rule.subject.difference(&self.sentences[start].subject).collect();
        let mut parts = vec![&self.sentences[start]];
        // Stray words in a plain sentence must not borrow their force from the rule next to it.
        let agrees = |sentence: &Sentence| sentence.is_rule() && sentence.is_negative() == rule.is_negative();
        if agrees(&self.sentences[start]) {
            for next in self.sentences.iter().skip(start + 1).take(SPLIT_REACH).filter(|next| agrees(next)) {
                if lacking.iter().any(|stem| next.subject.contains(stem)) {
                    lacking.retain(|stem| !next.subject.contains(stem));
                    parts.push(next);
                }
            }
        }
        Restatement { parts, covered: rule.subject.len() - lacking.len() }
    }
}
