//! The English and Chinese words that make a rule, a hedge or a number, in a normalized text.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::text::built_in_pattern;

/// The ways in which a sentence binds. Words of one kind can replace each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Force {
    Forbids,
    Demands,
    Restricts,
    Unless,
    Without,
    Until,
    Approval,
    Below,
    Above,
    Before,
}

const FORCES: [(Force, &str, &str); 10] = [
    (
        Force::Forbids,
        r"never|(do|must|may|shall|should|can) ?not|(do|must|should|ca)n['’]t|avoid|forbidden|prohibited|not (allowed|permitted)|under no|refuse|^no [a-z]+ing",
        "不得|不要|不能|不可|不准|不允许|不应|不许|禁止|严禁|切勿|请勿|绝不|永不|避免",
    ),
    (
        Force::Demands,
        "must|always|shall|requires?|required|mandatory|make sure|ensure|ha(ve|s) to|needs? to",
        "必须|务必|一定要|始终|总是|确保|须|应当",
    ),
    (Force::Restricts, "only|solely|exclusively", "只能|只有|只可|只在|只允许|仅"),
    (Force::Unless, "unless|except", "除非"),
    (Force::Without, "without", "未经"),
    (Force::Until, "until", "直到"),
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
    (Force::Before, "before|prior to", "之前"),
];

static FORCE: LazyLock<Regex> = LazyLock::new(|| {
    let kinds =
        FORCES.map(|(_, english, chinese)| format!(r"((?-u:\b)(?:{})(?-u:\b)|{chinese})", english.replace('(', "(?:")));
    built_in_pattern(&kinds.join("|"))
});

/// Phrases in which a binding word binds nobody: "if you don't know", "to avoid a clash", "30 min", or a quotation.
static DESCRIBING: LazyLock<Regex> = LazyLock::new(|| {
    let phrases = [
        "(i|we|they|that|who|which|(if|when|because) [a-z]+) (do ?not|don't|can ?not|can't)",
        "(i|we|no|don't|(if|when) [a-z]+) (needs?|have|has) to",
        "[a-z]{3,}[^suy ]s (don't|ensure)",
        "what('s| is) required|to avoid|(the|not) only|[a-z]+-only",
    ];
    let unable = "(^|[,:] )can't";
    let minutes = "[0-9] ?min";
    let quotation = r#""[^"]*"|“[^”]*”"#;
    built_in_pattern(&format!(r"((?-u:\b)({})|{unable}|{minutes})(?-u:\b)|{quotation}", phrases.join("|")))
});

/// Words that leave a rule to the reader's choice.
static HEDGE: LazyLock<Regex> = LazyLock::new(|| {
    let english = "may|might|should|shouldn't|(if|where|when|whenever) (possible|practical|convenient|you can)|ideally|\
                   usually|generally|normally|try (not )?to|optional(ly)?|consider|prefer(ably)?|recommended|feel free";
    built_in_pattern(&format!(r"(?-u:\b)({english})(?-u:\b)|可以|尽量|建议|最好|酌情"))
});

/// Verbs that often open an instruction.
const VERBS: &str = "accept add allow announce answer apply ask book build call cancel change charge check close commit \
    complete confirm continue copy create delete deploy dispatch do edit escalate execute fetch finish fix follow get give \
    include inspect install invoke issue keep list load look make mark merge modify move obtain offer open pay present \
    proceed publish pull push put read record refund release remove reply report respond restart retry return review run \
    save send set share ship show start stop submit take tell test touch update upload use validate verify wait work write";

/// Digits, and numbers in words. "One" and "一" are left out: they are mostly articles.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let english =
        "two|three|four|five|six|seven|eight|nine|ten|twelve|fifteen|twenty|thirty|fifty|hundred|thousand|twice";
    let chinese = "[一二两三四五六七八九十百千万]{2,}|[二两三四五六七八九十百千]";
    built_in_pattern(&format!(r"[0-9]+(?:[.,][0-9]+)*|(?-u:\b)(?:{english})(?-u:\b)|{chinese}"))
});

/// The text without the phrases that only look binding.
pub(super) fn binding_part(text: &str) -> String {
    without(&DESCRIBING, text)
}

pub(super) fn without_forces(text: &str) -> String {
    without(&FORCE, text)
}

pub(super) fn is_hedged(text: &str) -> bool {
    let text = text.replace("may not", "").replace("may only", "").replace("不可以", "");
    HEDGE.is_match(&text)
}

pub(super) fn is_imperative(text: &str) -> bool {
    text.replace(" - ", ",").split([',', ':', ';', '—', '|']).any(opens_with_verb)
}

pub(super) fn forces_in(text: &str) -> BTreeSet<Force> {
    let mut forces = BTreeSet::new();
    for found in FORCE.captures_iter(text) {
        // The pattern has one group for each entry of `FORCES`.
        if let Some(position) = found.iter().skip(1).position(|group| group.is_some()) {
            let (force, ..) = FORCES[position];
            forces.insert(force);
        }
    }
    forces
}

fn opens_with_verb(clause: &str) -> bool {
    let opening = clause.split_whitespace().find(|word| !["always", "then", "first", "only", "please"].contains(word));
    opening.is_some_and(|opening| VERBS.split(' ').any(|verb| verb == opening))
}

fn without(pattern: &Regex, text: &str) -> String {
    pattern.replace_all(text, " ").into_owned()
}

pub(super) fn numbers(text: &str) -> Vec<String> {
    NUMBER.find_iter(text).map(|number| number.as_str().replace(',', "")).collect()
}
