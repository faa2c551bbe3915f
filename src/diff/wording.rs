//! Which differences between two texts are only wording.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::text::{built_in_pattern, is_english_word, is_idle, normalize, occurs};

/// Words that can replace each other in any instruction.
const SYNONYMS: [&[&str]; 14] = [
    &["begin", "start"],
    &["big", "large"],
    &["brief", "short", "concise"],
    &["briefly", "concisely"],
    &["check", "verify"],
    &["choose", "pick", "select"],
    &["each", "every"],
    &["finish", "complete"],
    &["help", "assist"],
    &["kindly", "warmly", "politely"],
    &["reply", "respond", "answer"],
    &["run", "execute"],
    &["show", "display"],
    &["use", "utilize"],
];

/// Environments, branches and scopes: where a skill acts.
const TARGETS: &str = "production prod staging development dev sandbox local remote main master trunk upstream public \
    private internal external global admin root 生产 预发 测试环境 线上 本地 主分支";

/// Inline code, a Chinese character, or a run of anything else up to a space or Chinese punctuation.
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| built_in_pattern(r"`[^`]+`|\p{Han}|[^\s\p{Han}`，。；：！？、（）—]+"));

struct Term {
    text: String,
    /// Code, a number, a flag or an address, in which every character counts.
    is_literal: bool,
}

/// Whether the two differ by no more than punctuation, case, articles, courtesy, inflection, spelling and synonyms.
pub(super) fn reads_alike(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(terms);
    old.len() == new.len() && old.iter().zip(&new).all(|(old, new)| is_same_term(old, new))
}

/// Equal for most texts that read alike, which lets short ones be paired though they share no word.
pub(super) fn gist(text: &str) -> Vec<String> {
    let plain = |term: &Term| {
        let word = normalize(&term.text);
        match SYNONYMS.iter().find(|group| group.contains(&word.as_str())) {
            Some(group) => group[0].to_owned(),
            None => word.trim_end_matches('s').to_owned(),
        }
    };
    terms(text).iter().map(plain).collect()
}

/// The literals and the targets that a text names.
pub(super) fn specifics(text: &str) -> BTreeSet<String> {
    let literals = terms(text).into_iter().filter(|term| term.is_literal).map(|term| term.text);
    literals.chain(TARGETS.split(' ').filter(|target| occurs(target, text)).map(String::from)).collect()
}

fn terms(text: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    for token in TOKEN.find_iter(text).map(|token| token.as_str()) {
        if token.starts_with('`') {
            let parts = token.trim_matches('`').split_whitespace();
            terms.extend(parts.map(|part| Term { text: part.into(), is_literal: true }));
            continue;
        }
        let word = token.trim_start_matches(|c| "\"'“‘([".contains(c));
        let word = word.trim_end_matches(|c| "\"'”’)].,;:!?".contains(c));
        let folded = normalize(word);
        if ["", "-", "–", "|"].contains(&word) || is_idle(&folded) {
            continue;
        }
        match folded.strip_suffix("n't") {
            Some(verb) => terms.extend([verb, "not"].map(|word| Term { text: word.into(), is_literal: false })),
            None => terms.push(Term { text: word.into(), is_literal: is_literal(word) }),
        }
    }
    terms
}

fn is_literal(word: &str) -> bool {
    let has_sign = word.contains(|c: char| c.is_ascii_digit() || "._@=$\\".contains(c));
    (has_sign && !["e.g", "i.e"].contains(&word)) || word.starts_with(['-', '/', '~']) || word.ends_with('/')
}

fn is_same_term(old: &Term, new: &Term) -> bool {
    if old.is_literal || new.is_literal || old.text.contains('/') {
        return old.text == new.text;
    }
    let [old, new] = [old, new].map(|term| normalize(&term.text).replace('-', ""));
    let are_synonyms = SYNONYMS.iter().any(|group| group.contains(&old.as_str()) && group.contains(&new.as_str()));
    old == new || are_synonyms || is_inflection(&old, &new) || is_inflection(&new, &old) || is_respelling(&old, &new)
}

/// A stemmer would go too far: it takes "production" for "product".
fn is_inflection(base: &str, word: &str) -> bool {
    let inflects = |stem: &str| word.strip_prefix(stem).is_some_and(|end| ["s", "es", "ed", "ing"].contains(&end));
    is_english_word(base) && (inflects(base) || base.strip_suffix('e').is_some_and(inflects))
}

fn is_respelling(old: &str, new: &str) -> bool {
    // The dictionary has no words of three letters or fewer.
    old.len() >= 4 && !is_english_word(old) && is_english_word(new) && strsim::osa_distance(old, new) == 1
}
