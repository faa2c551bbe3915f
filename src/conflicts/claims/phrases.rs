//! Claims that can be read off the files: one phrase in two skills, or one skill's keyword in another's phrase.

use std::collections::{BTreeMap, HashMap, HashSet};

use unicode_segmentation::UnicodeSegmentation;

use super::Certainty::{Certain, Likely};
use super::{Claim, Rival, Rivals, claim, trigger_at, unless_separated};
use crate::conflicts::{Accepted, Kind, Winners};
use crate::document::Pointer;
use crate::report::Result;
use crate::report::phrase::quote;
use crate::search::{HeldOut, is_specific};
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
enum Source {
    Keyword,
    Example,
    Quotation,
    Description,
}

#[derive(Clone, Copy)]
struct Phrase<'r, 'a> {
    rival: &'r Rival<'a>,
    source: Source,
    position: usize,
    text: &'r str,
}

pub(super) fn find<'a>(
    rivals: &Rivals<'a>,
    winners: &Winners,
    held_out: &[HeldOut],
    accepted: &Accepted,
) -> Result<Vec<Claim<'a>>> {
    let mut owners = HashMap::<String, Vec<Phrase>>::new();
    for phrase in rivals.0.iter().flat_map(phrases) {
        let same = owners.entry(key(phrase.text)).or_default();
        if same.last().is_none_or(|last| !std::ptr::eq(last.rival, phrase.rival)) {
            same.push(phrase);
        }
    }
    owners.remove("");
    let mut claims = Vec::new();
    let mut settled = HashSet::new();
    let shared_phrases: BTreeMap<_, _> = owners.iter().filter(|(_, owners)| owners.len() > 1).collect();
    for mut owners in shared_phrases.into_values().cloned() {
        owners.retain(|phrase| phrase.source == Source::Description || !phrase.rival.excludes(phrase.text));
        // Skills of one priority stand together, since only they can be an error.
        owners.sort_by_key(|phrase| phrase.rival.skill.priority);
        for (at, &b) in owners.iter().enumerate() {
            let names = |a: &Phrase| [a.rival.skill, b.rival.skill].map(|skill| skill.name.clone());
            let open = |a: &&Phrase| !accepted.covers(Kind::TriggerOverlap, [&a.rival.skill.name, &b.rival.skill.name]);
            let nearest = owners[..at].iter().rev();
            // An accepted pair is still loaded together, and must not use up the place of another.
            for a in nearest.clone().take(1).chain(nearest.filter(open).take(PARTNERS)) {
                if !settled.contains(&names(a))
                    && let Some(claim) = shared(*a, b)
                {
                    if claim.certainty == Certain {
                        settled.insert(names(a));
                    }
                    claims.push(claim);
                }
            }
        }
    }

    for outer in rivals.0.iter().flat_map(phrases).filter(|phrase| phrase.source == Source::Keyword) {
        for inner in parts(&key(outer.text)).filter_map(|part| owners.get(part)) {
            for &inner in inner.iter().take(PARTNERS).filter(|inner| inner.source == Source::Keyword) {
                claims.extend(contained(inner, outer, winners)?);
            }
        }
    }
    for example in held_out {
        let first = example.hits.first().filter(|hit| hit.triggered && hit.skill.name != example.skill.name);
        let find = |skill, text: &str| phrases(&rivals.0[rivals.number(skill)?]).find(|phrase| phrase.text == text);
        if let Some(inner) = first.and_then(|hit| find(&hit.skill, hit.keyword.as_ref()?))
            && let Some(outer) = find(&example.skill, &example.text)
        {
            claims.extend(contained(inner, outer, winners)?);
        }
    }
    Ok(claims)
}

fn phrases<'r, 'a>(rival: &'r Rival<'a>) -> impl Iterator<Item = Phrase<'r, 'a>> {
    let lists = [
        (Source::Keyword, &rival.skill.triggers.keywords[..]),
        (Source::Example, &rival.skill.triggers.examples),
        (Source::Quotation, &rival.description.quoted),
        (Source::Description, std::slice::from_ref(&rival.description.topic)),
    ];
    lists.into_iter().flat_map(move |(source, texts)| {
        texts.iter().enumerate().map(move |(position, text)| Phrase { rival, source, position, text })
    })
}

fn key(text: &str) -> String {
    normalize(text).trim_end_matches(['.', '!', '?', '。', ' ']).into()
}

/// Each run of words within the text, short of all of it.
fn parts(text: &str) -> impl Iterator<Item = &str> {
    let bounds: Vec<_> = text.split_word_bound_indices().map(|(at, _)| at).chain([text.len()]).collect();
    let spans = (0..bounds.len())
        .flat_map(|start| (start + 1..bounds.len()).take(LONGEST_KEYWORD).map(move |end| (start, end)));
    spans
        .map(|(start, end)| &text[bounds[start]..bounds[end]])
        .filter(|part| part.len() < text.len())
        .collect::<Vec<_>>()
        .into_iter()
}

fn shared<'a>(a: Phrase<'_, 'a>, b: Phrase<'_, 'a>) -> Option<Claim<'a>> {
    use Source::{Description, Quotation};
    let (certainty, cause) = match (a.source, b.source) {
        (Description, Description) => {
            let untriggered = [a, b].iter().filter(|it| it.rival.has_no_triggers()).count();
            // Skills with triggers of their own may share a placeholder for a description.
            if untriggered < 2 && a.rival.topics.len() < 2 {
                return None;
            }
            let certainty = if untriggered == 2 { Certain } else { Likely };
            (unless_separated(a.rival, b.rival, certainty), "have the same description".into())
        }
        (Description, _) | (_, Description) => return None,
        (Quotation, _) | (_, Quotation) => {
            let certainty = match (a.is_trigger() && b.is_trigger(), is_specific(a.text)) {
                (true, true) => Certain,
                (false, false) => return None,
                _ => Likely,
            };
            (unless_separated(a.rival, b.rival, certainty), format!("both claim {}", quote(a.text)))
        }
        _ => {
            // An exclusion that is a keyword of the other settles the inputs that say which is meant.
            let yields = |a: Phrase, b: Phrase| b.rival.skill.triggers.keywords.iter().any(|it| a.rival.excludes(it));
            (if yields(a, b) || yields(b, a) { Likely } else { Certain }, format!("both claim {}", quote(a.text)))
        }
    };
    Some(claim([a.side(), b.side()], certainty, 1.0, a.text, cause))
}

/// A keyword of one skill within a phrase of another. It is certain harm only if the router hands the phrase over.
fn contained<'a>(inner: Phrase<'_, 'a>, outer: Phrase<'_, 'a>, winners: &Winners) -> Result<Option<Claim<'a>>> {
    let (taker, owner) = (inner.rival, outer.rival);
    // A keyword that both have is reported as that.
    if owner.skill.triggers.keywords.iter().any(|keyword| keyword == inner.text)
        || std::ptr::eq(taker, owner)
        || !occurs(inner.text, outer.text)
        || taker.excludes(outer.text)
        || owner.excludes(outer.text)
    {
        return Ok(None);
    }
    let is_taken = winners.of(outer.text)?.is_some_and(|winner| winner.name == taker.skill.name);
    if !is_taken && outer.source != Source::Keyword {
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
            Source::Keyword => trigger_at(skill, "keywords", self.position),
            Source::Example => trigger_at(skill, "examples", self.position),
            Source::Quotation if !skill.description.contains(self.text) => "/when_to_use".into(),
            Source::Quotation | Source::Description => "/description".into(),
        };
        (self.rival, at)
    }

    fn is_trigger(self) -> bool {
        let topic = &self.rival.description.topic;
        let before = topic.rfind(self.text).map_or("", |at| &topic[..at]).to_lowercase();
        let is_cued = CUES.iter().any(|cue| before.contains(cue));
        self.source != Source::Quotation || is_cued || !self.rival.skill.description.contains(self.text)
    }
}
