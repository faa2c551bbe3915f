//! Markdown instructions, sentence by sentence. Layout does not count, and wording is summed up in one change.

use serde_json::Value;
use unicode_segmentation::UnicodeSegmentation;

use super::Changes;
use super::Level::{Major, Minor, Patch};
use super::align::Alignment;
use super::prose::{self, Sentence};
use crate::report::phrase::{count, quote};
use crate::skill::Skill;

/// Headings under which every item is a rule, however it is worded.
const RULE_HEADINGS: [&str; 17] = [
    "rules",
    "constraints",
    "limits",
    "restrictions",
    "guardrails",
    "safety",
    "never",
    "don't",
    "do not",
    "must",
    "规则",
    "约束",
    "限制",
    "禁止",
    "红线",
    "铁律",
    "不要",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Heading,
    Text,
    Bullet,
    /// An item of a numbered list.
    Step,
    Rule,
    Code,
}

pub(super) fn diff(before: &Skill, after: &Skill, found: &mut Changes) {
    let [old, new] = [before, after].map(|skill| skill.instructions.as_deref().unwrap_or_default());
    diff_markdown("instructions", old, new, found);
}

pub(super) fn diff_markdown(path: &str, before: &str, after: &str, found: &mut Changes) {
    if before == after {
        return;
    }
    let ((old, old_roles), (new, new_roles)) = (sentences(before), sentences(after));
    let mut alignment = Alignment::new(old.len(), new.len());
    alignment.pair_by(|at| Some(&old[at].text), |at| Some(&new[at].text));
    alignment.pair_by(|at| Some(&old[at].words), |at| Some(&new[at].words));
    prose::pair_alike(&old, &new, &mut alignment);

    // What has no line of its own, as its old and its new text.
    let (mut wording, mut code) = ([vec![], vec![]], [vec![], vec![]]);
    for (was, is) in alignment.pairs().filter(|&(was, is)| old[was].text != new[is].text) {
        let (from, to) = (&old[was], &new[is]);
        if old_roles[was] == Role::Rule || (new_roles[is] == Role::Rule && to.is_rule()) {
            prose::diff_rule(path, "rule", from, to, found);
        } else if let Some(numbers) =
            prose::renumbered(&from.numbers, &to.numbers).filter(|_| new_roles[is] != Role::Heading)
        {
            found.add(Minor, path, from.text.as_str(), to.text.as_str(), format!("{numbers} in {}", quote(&to.text)));
        } else {
            let [from_texts, to_texts] = if new_roles[is] == Role::Code { &mut code } else { &mut wording };
            from_texts.push(from.text.as_str());
            to_texts.push(to.text.as_str());
        }
    }
    for (side, alone, sentences, roles) in [
        (0, alignment.removed().collect::<Vec<_>>(), &old, &old_roles),
        (1, alignment.added().collect(), &new, &new_roles),
    ] {
        for at in alone {
            let text = sentences[at].text.as_str();
            let noun = match roles[at] {
                Role::Rule => "rule",
                Role::Step => "step",
                Role::Text | Role::Bullet if !sentences[at].numbers.is_empty() => "sentence",
                role => {
                    (if role == Role::Code { &mut code } else { &mut wording })[side].push(text);
                    continue;
                }
            };
            let level = if roles[at] == Role::Rule { Major } else { Minor };
            match side {
                0 => found.add(level, path, text, Value::Null, format!("removes the {noun} {}", quote(text))),
                _ => found.add(Minor, path, Value::Null, text, format!("adds the {noun} {}", quote(text))),
            }
        }
    }
    for moved in alignment.moves(|at| old_roles[at] == Role::Step) {
        let (text, side) = (new[moved.new].text.as_str(), if moved.earlier { "before" } else { "after" });
        let message = format!("reorders steps: {} now comes {side} {}", quote(text), quote(&new[moved.passed].text));
        found.add(Minor, path, text, text, message);
    }
    sum_up(path, "code line", code, found);
    sum_up(path, "sentence", wording, found);
    if !found.0.iter().any(|change| change.path == path) && !before.split_whitespace().eq(after.split_whitespace()) {
        found.add(Patch, path, Value::Null, Value::Null, "rearranges the text".into());
    }
}

fn sum_up(path: &str, noun: &str, [old, new]: [Vec<&str>; 2], found: &mut Changes) {
    let (level, message) = match (old.first(), new.first()) {
        (None, None) => return,
        (Some(first), None) => (Minor, format!("removes {}, from {}", count(old.len(), noun), quote(first))),
        (None, Some(first)) => (Minor, format!("adds {}, from {}", count(new.len(), noun), quote(first))),
        (Some(_), Some(first)) if noun != "sentence" || old.len().abs_diff(new.len()) > old.len().min(new.len()) => {
            (Minor, format!("replaces {} with {}, from {}", count(old.len(), noun), new.len(), quote(first)))
        }
        (Some(_), Some(first)) => (Patch, format!("rewords {}, from {}", count(old.len(), noun), quote(first))),
    };
    found.add(level, path, old, new, message);
}

fn sentences(markdown: &str) -> (Vec<Sentence>, Vec<Role>) {
    let mut all = (Vec::new(), Vec::new());
    let mut among_rules = false;
    for (role, text) in blocks(markdown) {
        if role == Role::Heading {
            among_rules = RULE_HEADINGS.iter().any(|word| text.to_lowercase().contains(word));
        }
        let whole = matches!(role, Role::Heading | Role::Code);
        let parts = if whole { vec![text.as_str()] } else { text.unicode_sentences().collect() };
        all.extend(parts.into_iter().map(|part| {
            let sentence = Sentence::new(part.trim());
            let binds = !whole && (sentence.is_rule() || (among_rules && role != Role::Text));
            (sentence, if binds { Role::Rule } else { role })
        }));
    }
    all
}

/// Paragraphs, list items, headings and lines of code, each on one line and without its marker.
fn blocks(markdown: &str) -> Vec<(Role, String)> {
    let mut blocks = Vec::<(Role, String)>::new();
    let (mut fence, mut continues) = (None, false);
    for line in markdown.lines().map(str::trim) {
        let marks = line.len() - line.trim_start_matches(['`', '~']).len();
        if marks >= 3 && fence.is_none_or(|opening| marks >= opening && marks == line.len()) {
            (fence, continues) = (fence.xor(Some(marks)), false);
            continue;
        }
        let (role, text) =
            if fence.is_some() { (Role::Code, line) } else { role_of(line.trim_start_matches(['>', ' '])) };
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        match blocks.last_mut() {
            _ if text.is_empty() => {}
            Some((_, open)) if continues && role == Role::Text => {
                // Chinese is wrapped between any two characters, with no space.
                let spaced = open.ends_with(|c: char| c.is_ascii()) || text.starts_with(|c: char| c.is_ascii());
                *open += &format!("{}{text}", if spaced { " " } else { "" });
            }
            _ => blocks.push((role, text.clone())),
        }
        continues = !text.is_empty() && !matches!(role, Role::Heading | Role::Code);
    }
    blocks
}

fn role_of(line: &str) -> (Role, &str) {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let step = [". ", ") ", "、"].iter().find_map(|mark| unnumbered.strip_prefix(mark)).filter(|_| unnumbered != line);
    let bullet = ["- ", "* ", "+ ", "|"].iter().find_map(|mark| line.strip_prefix(mark));
    match (step, bullet) {
        (Some(text), _) => (Role::Step, text),
        (_, Some(text)) => (Role::Bullet, text),
        _ if line.starts_with('#') => (Role::Heading, line.trim_start_matches('#')),
        _ => (Role::Text, line),
    }
}
