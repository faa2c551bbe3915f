//! Claims that can be read off the files: one phrase in two skills, or one skill's keyword in another's phrase.

use std::collections::{BTreeMap, HashMap, HashSet};

use unicode_segmentation::UnicodeSegmentation;

use super::Certainty::{Certain, Likely};
use super::{Claim, Rival, Rivals, claim, trigger_at, unless_separated};
use crate::conflicts::{Accepted, ConflictKind, Winners, has_triggers};
use crate::document::Pointer;
use crate::report::Result;
use crate::report::phrase::quote;
use crate::search::{HeldOut, is_specific};
use crate::skill::Skill;
use crate::text::{normalize, occurs};

/// When many skills share a phrase, each is paired with this many of them: the report grows with skills, not pairs.
const PARTNERS: usize = 3;
/// The most words and spaces in a keyword that is looked for inside other keywords.
const LONGEST_KEYWORD: usize = 12;

/// What comes before a quotation that is a trigger, and not a name or a title.
const CUES: [&str; 15] = [
    "when", "trigger", "say", "ask", "phrase", "request", "mention", "prompt", "invoke", "activat", "当", "说", "触发",
    "要求", "提到",
];

#[derive(Clone, Copy, PartialEq)]
enum PhraseSource {
    Keyword,
    Example,
    Quotation,
    Description,
}

#[derive(Clone, Copy)]
struct Phrase<'r, 'a> {
    rival: &'r Rival<'a>,
    source: PhraseSource,
    position: usize,
    text: &'r str,
}

/// For each phrase's [`key`], the skills that have it, each once.
type Owners<'r, 'a> = HashMap<String, Vec<Phrase<'r, 'a>>>;

pub(super) fn find<'a>(
    rivals: &Rivals<'a>,
    winners: &Winners,
    held_out: &[HeldOut],
    accepted: &Accepted,
) -> Result<Vec<Claim<'a>>> {
    let owners = owners(rivals);
    let mut claims = shared_phrases(&owners, accepted);
    claims.extend(keywords_in_keywords(rivals, &owners, winners)?);
    claims.extend(keywords_in_examples(rivals, held_out, winners)?);
    Ok(claims)
}

fn owners<'r, 'a>(rivals: &'r Rivals<'a>) -> Owners<'r, 'a> {
    let mut owners = Owners::new();
    for phrase in rivals.0.iter().flat_map(phrases) {
        let same = owners.entry(key(phrase.text)).or_default();
        if same.last().is_none_or(|last| !std::ptr::eq(last.rival, phrase.rival)) {
            same.push(phrase);
        }
    }
    owners.remove("");
    owners
}

fn shared_phrases<'a>(owners: &Owners<'_, 'a>, accepted: &Accepted) -> Vec<Claim<'a>> {
    let mut claims = Vec::new();
    let mut certain_pairs = HashSet::new();
    let in_order: BTreeMap<_, _> = owners.iter().filter(|(_, owners)| owners.len() > 1).collect();
    for mut owners in in_order.into_values().cloned() {
        owners.retain(|phrase| phrase.source == PhraseSource::Description || !phrase.rival.excludes(phrase.text));
        // Skills of one priority stand together, since only they can be an error.
        owners.sort_by_key(|phrase| phrase.rival.skill.priority);
        for (at, &b) in owners.iter().enumerate() {
            let names = |a: &Phrase| [a.rival.skill, b.rival.skill].map(|skill| skill.name.clone());
            let is_open = |a: &&Phrase| {
                !accepted.covers(ConflictKind::TriggerOverlap, [&a.rival.skill.name, &b.rival.skill.name])
            };
            let nearest = owners[..at].iter().rev();
            // The nearest is paired even if accepted, since the two are still loaded together.
            // An accepted pair does not count against the number of partners.
            for a in nearest.clone().take(1).chain(nearest.filter(is_open).take(PARTNERS)) {
                if !certain_pairs.contains(&names(a))
                    && let Some(claim) = shared(*a, b)
                {
                    if claim.certainty == Certain {
                        certain_pairs.insert(names(a));
                    }
                    claims.push(claim);
                }
            }
        }
    }
    claims
}

fn keywords_in_keywords<'a>(rivals: &Rivals<'a>, owners: &Owners<'_, 'a>, winners: &Winners) -> Result<Vec<Claim<'a>>> {
    let mut claims = Vec::new();
    for outer in rivals.0.iter().flat_map(phrases).filter(|phrase| phrase.source == PhraseSource::Keyword) {
        for same in parts(&key(outer.text)).into_iter().filter_map(|part| owners.get(part)) {
            for &inner in same.iter().take(PARTNERS).filter(|inner| inner.source == PhraseSource::Keyword) {
                claims.extend(contained(inner, outer, winners)?);
            }
        }
    }
    Ok(claims)
}

/// Examples that another skill takes by a keyword when they are held out.
fn keywords_in_examples<'a>(rivals: &Rivals<'a>, held_out: &[HeldOut], winners: &Winners) -> Result<Vec<Claim<'a>>> {
    let phrase_of =
        |skill: &Skill, text: &str| phrases(&rivals.0[rivals.number(skill)?]).find(|phrase| phrase.text == text);
    let mut claims = Vec::new();
    for example in held_out {
        if let Some(hit) = example.hits.first()
            && hit.triggered
            && hit.skill.name != example.skill.name
            && let Some(keyword) = &hit.keyword
            && let Some(inner) = phrase_of(&hit.skill, keyword)
            && let Some(outer) = phrase_of(&example.skill, &example.text)
        {
            claims.extend(contained(inner, outer, winners)?);
        }
    }
    Ok(claims)
}

fn phrases<'r, 'a>(rival: &'r Rival<'a>) -> impl Iterator<Item = Phrase<'r, 'a>> {
    let lists = [
        (PhraseSource::Keyword, &rival.skill.triggers.keywords[..]),
        (PhraseSource::Example, &rival.skill.triggers.examples),
        (PhraseSource::Quotation, &rival.description.quoted),
        (PhraseSource::Description, std::slice::from_ref(&rival.description.topic)),
    ];
    lists.into_iter().flat_map(move |(source, texts)| {
        texts.iter().enumerate().map(move |(position, text)| Phrase { rival, source, position, text })
    })
}

fn key(text: &str) -> String {
    normalize(text).trim_end_matches(['.', '!', '?', '。', ' ']).into()
}

/// Each run of words within the text, short of all of it.
fn parts(text: &str) -> Vec<&str> {
    let bounds: Vec<_> = text.split_word_bound_indices().map(|(at, _)| at).chain([text.len()]).collect();
    let mut parts = Vec::new();
    for (at, &start) in bounds.iter().enumerate() {
        for &end in bounds[at + 1..].iter().take(LONGEST_KEYWORD) {
            if end - start < text.len() {
                parts.push(&text[start..end]);
            }
        }
    }
    parts
}

fn shared<'a>(a: Phrase<'_, 'a>, b: Phrase<'_, 'a>) -> Option<Claim<'a>> {
    use PhraseSource::{Description, Quotation};
    let (certainty, cause) = match (a.source, b.source) {
        (Description, Description) => {
            let either_has_triggers = has_triggers(a.rival.skill) || has_triggers(b.rival.skill);
            // Skills with triggers of their own may share a placeholder for a description.
            if either_has_triggers && a.rival.topics.len() < 2 {
                return None;
            }
            let certainty = if either_has_triggers { Likely } else { Certain };
            (unless_separated(a.rival, b.rival, certainty), "have the same description".into())
        }
        (Description, _) | (_, Description) => return None,
        (Quotation, _) | (_, Quotation) => {
            let are_triggers = a.is_trigger() && b.is_trigger();
            let is_specific = is_specific(a.text);
            if !are_triggers && !is_specific {
                return None;
            }
            let certainty = if are_triggers && is_specific { Certain } else { Likely };
            (unless_separated(a.rival, b.rival, certainty), format!("both claim {}", quote(a.text)))
        }
        _ => {
            // If one skill excludes a keyword of the other, the inputs that contain that keyword are settled.
            let yields =
                |a: Phrase, b: Phrase| b.rival.skill.triggers.keywords.iter().any(|keyword| a.rival.excludes(keyword));
            (if yields(a, b) || yields(b, a) { Likely } else { Certain }, format!("both claim {}", quote(a.text)))
        }
    };
    Some(claim([a.side(), b.side()], certainty, 1.0, a.text, cause))
}

/// A keyword of one skill within a phrase of another. It is certain harm only if the router hands the phrase over.
fn contained<'a>(inner: Phrase<'_, 'a>, outer: Phrase<'_, 'a>, winners: &Winners) -> Result<Option<Claim<'a>>> {
    let taker = inner.rival;
    let owner = outer.rival;
    // A keyword that both have is reported as a shared phrase.
    if owner.skill.triggers.keywords.iter().any(|keyword| keyword == inner.text)
        || std::ptr::eq(taker, owner)
        || !occurs(inner.text, outer.text)
        || taker.excludes(outer.text)
        || owner.excludes(outer.text)
    {
        return Ok(None);
    }
    let is_taken = winners.of(outer.text)?.is_some_and(|winner| winner.name == taker.skill.name);
    if !is_taken && outer.source != PhraseSource::Keyword {
        return Ok(None);
    }
    let cause = format!("both claim {}, which holds the keyword {}", quote(outer.text), quote(inner.text));
    let (certainty, score) = if is_taken { (Certain, 1.0) } else { (Likely, 0.5) };
    Ok(Some(claim([inner.side(), outer.side()], certainty, score, outer.text, cause)))
}

impl<'r, 'a> Phrase<'r, 'a> {
    fn side(self) -> (&'r Rival<'a>, Pointer) {
        let skill = self.rival.skill;
        let at = match self.source {
            PhraseSource::Keyword => trigger_at(skill, "keywords", self.position),
            PhraseSource::Example => trigger_at(skill, "examples", self.position),
            PhraseSource::Quotation if !skill.description.contains(self.text) => "/when_to_use".into(),
            PhraseSource::Quotation | PhraseSource::Description => "/description".into(),
        };
        (self.rival, at)
    }

    fn is_trigger(self) -> bool {
        let topic = &self.rival.description.topic;
        let before = topic.rfind(self.text).map_or("", |at| &topic[..at]).to_lowercase();
        let is_cued = CUES.iter().any(|cue| before.contains(cue));
        self.source != PhraseSource::Quotation || is_cued || !self.rival.skill.description.contains(self.text)
    }
}
