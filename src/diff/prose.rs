//! Text for a model or a user, in English or Chinese: what in it is a rule or a number, and what is only wording.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::LazyLock;

use regex::Regex;

use super::Changes;
use super::Level::{Major, Minor, Patch};
use super::align::Alignment;
use crate::report::phrase::{self, quote};
use crate::text::{is_idle, normalize, words};

/// The share of their words that two sentences have in common when one is an edit of the other.
const ALIKE: f64 = 0.45;
/// How many of the nearest unpaired sentences are tried as an edit of one, which keeps a rewrite linear.
const NEIGHBOURS: usize = 200;

/// The ways in which a sentence binds. Words of one kind can replace each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Force {
    Forbids,
    Demands,
    Restricts,
    Approval,
    Below,
    Above,
    Before,
}

const FORCES: [(Force, &str, &str); 7] = [
    (
        Force::Forbids,
        r"never|(do|must|may|shall|should|can) ?not|(do|must|should|ca)n['’]t|avoid|forbidden|prohibited|not (allowed|permitted)|under no|refuse",
        "不得|不要|不能|不可|不准|不允许|不应|不许|禁止|严禁|切勿|请勿|绝不|永不|避免",
    ),
    (
        Force::Demands,
        "must|always|shall|requires?|required|mandatory|make sure|ensure|ha(ve|s) to|needs? to",
        "必须|务必|一定要|始终|总是|确保|须|应当",
    ),
    (Force::Restricts, "only|unless|except", "只能|只有|只可|只在|只允许|仅|除非"),
    (
        Force::Approval,
        r"approv(al|es?|ed)|confirm(ation)?|permission|consent|sign-off|escalate|ask (the user |them )?(first|before)",
        "审批|批准|审核|确认|同意|授权|转人工",
    ),
    (
        Force::Below,
        "at most|up to|no more than|max|maximum|limit(ed)?|cap(ped)?|within|under|below|less than|fewer than",
        "最多|至多|不超过|上限|以内|以下|低于|少于|小于",
    ),
    (
        Force::Above,
        "at least|min|minimum|over|above|more than|greater than|exceeds?|exceeding",
        "至少|最少|下限|以上|超过|高于|大于",
    ),
    (Force::Before, "before|until", "之前"),
];

static FORCE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let kinds =
        FORCES.map(|(_, english, chinese)| format!(r"((?-u:\b)(?:{})(?-u:\b)|{chinese})", english.replace('(', "(?:")));
    Regex::new(&kinds.join("|")).ok()
});

/// Digits, and numbers in words. "One" and "一" are left out: they are mostly articles.
static NUMBER: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let english =
        "two|three|four|five|six|seven|eight|nine|ten|twelve|fifteen|twenty|thirty|fifty|hundred|thousand|twice";
    let chinese = "[一二两三四五六七八九十百千万]{2,}|[二两三四五六七八九十百千]";
    Regex::new(&format!(r"[0-9]+(?:[.,][0-9]+)*|(?-u:\b)(?:{english})(?-u:\b)|{chinese}")).ok()
});

pub(super) struct Sentence {
    pub text: String,
    /// In lower case, with no punctuation or markup. Each Chinese character is one.
    pub words: Vec<String>,
    pub numbers: Vec<String>,
    forces: BTreeSet<Force>,
}

impl Sentence {
    pub fn new(text: &str) -> Self {
        let folded = normalize(text).replace(['*', '_'], "");
        let numbers = numbers(&folded);
        let forces = FORCE.iter().flat_map(|force| force.captures_iter(&folded));
        let forces = forces.filter_map(|found| Some(FORCES[found.iter().skip(1).position(|kind| kind.is_some())?].0));
        // "Over" and "within" set a limit only beside a number.
        let forces =
            forces.filter(|force| !matches!(force, Force::Below | Force::Above) || !numbers.is_empty()).collect();
        Self { text: text.into(), words: words(&folded).map(|word| word.text.into()).collect(), numbers, forces }
    }

    pub fn is_rule(&self) -> bool {
        !self.forces.is_empty()
    }

    fn likeness(&self, other: &Self) -> f64 {
        let shared = |these: &[String], those: &[String]| {
            let those: BTreeSet<_> = those.iter().collect();
            these.iter().filter(|word| those.contains(word)).count()
        };
        let shared = shared(&self.words, &other.words).min(shared(&other.words, &self.words));
        2.0 * shared as f64 / (self.words.len() + other.words.len()).max(1) as f64
    }

    /// Whether the two differ by no more than articles, courtesy and spelling.
    fn reads_like(&self, other: &Self) -> bool {
        let [these, those] =
            [self, other].map(|sentence| sentence.words.iter().filter(|word| !is_idle(word)).collect::<Vec<_>>());
        let alike = |(a, b): (&&String, &&String)| a == b || (a.len() >= 5 && strsim::osa_distance(a, b) == 1);
        these.len() == those.len() && these.iter().zip(&those).all(alike)
    }
}

fn numbers(text: &str) -> Vec<String> {
    NUMBER.iter().flat_map(|number| number.find_iter(text)).map(|number| number.as_str().replace(',', "")).collect()
}

/// "500 → 300", if the numbers differ.
pub(super) fn renumbered(old: &[String], new: &[String]) -> Option<String> {
    let mut alignment = Alignment::new(old.len(), new.len());
    alignment.pair_by(|at| Some(&old[at]), |at| Some(&new[at]));
    let lost = phrase::list(alignment.removed().map(|at| &old[at]).take(super::LISTED));
    let gained = phrase::list(alignment.added().map(|at| &new[at]).take(super::LISTED));
    match (lost.is_empty(), gained.is_empty()) {
        (true, true) => None,
        (true, false) => Some(format!("adds {gained}")),
        (false, true) => Some(format!("drops {lost}")),
        (false, false) => Some(format!("{lost} → {gained}")),
    }
}

/// Pairs the sentences still alone with their most likely edits.
pub(super) fn pair_alike(old: &[Sentence], new: &[Sentence], alignment: &mut Alignment) {
    let (removed, added): (Vec<_>, Vec<_>) = (alignment.removed().collect(), alignment.added().collect());
    let mut candidates = Vec::new();
    for (rank, &was) in removed.iter().enumerate() {
        let start = (rank * added.len() / removed.len()).saturating_sub(NEIGHBOURS / 2);
        let near = added.iter().skip(start).take(NEIGHBOURS).map(|&is| (old[was].likeness(&new[is]), was, is));
        candidates.extend(near.filter(|&(likeness, ..)| likeness >= ALIKE));
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, was, is) in candidates {
        if alignment.forward[was].is_none() && alignment.backward[is].is_none() {
            alignment.pair(was, is);
        }
    }
}

/// An edit of a description, prompt or reply: wording, unless it states another number.
pub(super) fn diff_text(path: impl Display, subject: &str, old: &str, new: &str, found: &mut Changes) {
    if old.split_whitespace().eq(new.split_whitespace()) {
        return;
    }
    let [from, to] = [old, new].map(|text| {
        let mut numbers = numbers(text);
        numbers.retain(|number| number.starts_with(|c: char| c.is_ascii_digit()));
        numbers.sort();
        numbers.dedup();
        numbers
    });
    match renumbered(&from, &to) {
        Some(numbers) => found.add(Minor, path, old, new, format!("a number in {subject}: {numbers}")),
        None => found.add(Patch, path, old, new, format!("rewords {subject}")),
    }
}

/// An edit of a rule. Whether new words mean the same can't be told, so only spelling counts as wording.
pub(super) fn diff_rule(path: impl Display, noun: &str, old: &Sentence, new: &Sentence, found: &mut Changes) {
    if old.text == new.text {
        return;
    }
    let both = format!("{} → {}", quote(&old.text), quote(&new.text));
    let now_forbids = new.forces.contains(&Force::Forbids) && !old.forces.contains(&Force::Forbids);
    let loosened =
        old.forces.difference(&new.forces).next().is_some() || (new.numbers.is_empty() && !old.numbers.is_empty());
    let (level, message) = match renumbered(&old.numbers, &new.numbers) {
        _ if loosened || (now_forbids && old.is_rule()) => (Major, format!("weakens or reverses a {noun}: {both}")),
        Some(numbers) => (Minor, format!("{numbers} in the {noun} {}", quote(&new.text))),
        None if old.reads_like(new) => (Patch, format!("rewords the {noun} {}", quote(&new.text))),
        None => (Minor, format!("changes a {noun}: {both}")),
    };
    found.add(level, path, old.text.as_str(), new.text.as_str(), message);
}
