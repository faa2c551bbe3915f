//! Markdown instructions, sentence by sentence. Layout does not count, and every changed word is shown.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::Level::{Major, Minor, Patch};
use super::align::Alignment;
use super::blocks::BlockKind;
use super::marked::{self, whole};
use super::passages::{ProsePassage, passages};
use super::restatement::Statements;
use super::sentence::Sentence;
use super::wording::gist;
use super::{Changes, prose};
use crate::report::phrase::quote;

/// Newly written text restates a rule if it has this share of the words of the rule's subject.
const REWORDED: f64 = 0.6;
/// Any other text must have all those words. Otherwise a rule about `main` would hide the loss of one about `release`.
const REPEATED: f64 = 1.0;

/// All the Markdown of the new version, since a rule may have moved to any file. It is parsed when first needed.
pub(super) struct NewVersion<'a> {
    texts: Vec<&'a str>,
    statements: OnceCell<Statements>,
}

impl<'a> NewVersion<'a> {
    pub fn new(texts: impl IntoIterator<Item = &'a str>) -> Self {
        Self { texts: texts.into_iter().collect(), statements: OnceCell::new() }
    }

    fn repeating(&self, rule: &Sentence) -> Option<String> {
        let read = || Statements::new(&self.texts.iter().flat_map(|text| passages(text)).collect::<Vec<_>>());
        self.statements.get_or_init(read).saying(rule, REPEATED)
    }
}

pub(super) fn diff(path: &str, before: &str, after: &str, version: &NewVersion, found: &mut Changes) {
    if before == after {
        return;
    }
    let old = passages(before);
    let new = passages(after);
    let alignment = align(&old, &new);
    let written = Statements::new(alignment.added().map(|at| &new[at]));

    let first_change = found.list.len();
    let edit = MarkdownEdit { path, old: &old, new: &new, alignment, written, version };
    edit.changed(found);
    edit.removed(found);
    edit.added(found);
    edit.reordered_steps(found);
    edit.moved(found);

    let reported = &found.list[first_change..];
    let only_wording = reported.iter().all(|change| change.level == Patch);
    let (level, verb) = if only_wording && words_in_markup(before, &old) != words_in_markup(after, &new) {
        (Minor, "changes the markup")
    } else if reported.is_empty() && !before.split_whitespace().eq(after.split_whitespace()) {
        (Patch, "changes the layout")
    } else {
        return;
    };
    let [before, after] = [before, after].map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
    found.add(level, path, Value::Null, Value::Null, format!("{verb}: {}", marked::edit(&before, &after)));
}

/// Pairs passages by ever weaker likeness.
fn align(old: &[ProsePassage], new: &[ProsePassage]) -> Alignment {
    let [old, new] = [old, new].map(|all| all.iter().map(|passage| &passage.sentence).collect::<Vec<_>>());
    let mut alignment = Alignment::new(old.len(), new.len());
    alignment.pair_by(|at| Some(&old[at].text), |at| Some(&new[at].text));
    alignment.pair_by(|at| Some(&old[at].words), |at| Some(&new[at].words));
    alignment.pair_by(|at| Some(gist(&old[at].text)), |at| Some(gist(&new[at].text)));
    prose::pair_alike(&old, &new, &mut alignment);
    alignment
}

/// The words that no passage has, such as those in a table's surplus cell. A model reads them all the same.
fn words_in_markup<'a>(markdown: &'a str, passages: &[ProsePassage]) -> BTreeSet<&'a str> {
    let is_gap = |c: char| !c.is_ascii_alphabetic();
    let read: HashSet<_> = passages.iter().flat_map(|passage| passage.sentence.text.split(is_gap)).collect();
    markdown.split(is_gap).filter(|word| !word.is_empty() && !read.contains(word)).collect()
}

struct MarkdownEdit<'a> {
    path: &'a str,
    old: &'a [ProsePassage],
    new: &'a [ProsePassage],
    alignment: Alignment,
    /// The new sentences that are no edit of an old one.
    written: Statements,
    version: &'a NewVersion<'a>,
}

impl MarkdownEdit<'_> {
    fn changed(&self, found: &mut Changes) {
        for (old, new) in self.alignment.pairs().map(|(was, is)| (&self.old[was], &self.new[is])) {
            let from = &old.sentence;
            let to = &new.sentence;
            if from.text == to.text {
                continue;
            }
            let (level, message) = if old.is_rule && !from.is_upheld_by(&[to]) && self.restatement(from).is_none() {
                prose::weakened("rule", from, to)
            } else if old.kind == BlockKind::Code || new.kind == BlockKind::Code {
                (Minor, format!("changes a line of code: {}", marked::edit(&from.text, &to.text)))
            } else {
                prose::edited(noun(&[old]), from, to)
            };
            found.add(level, self.path, from.text.as_str(), to.text.as_str(), message);
        }
    }

    fn removed(&self, found: &mut Changes) {
        let (rules, others): (Vec<_>, Vec<_>) =
            self.alignment.removed().map(|at| &self.old[at]).partition(|passage| passage.is_rule);
        for rule in rules.iter().map(|rule| &rule.sentence) {
            let text = rule.text.as_str();
            match self.restatement(rule) {
                Some(kept) if kept == text => {
                    let message = format!("removes the rule {} here, and keeps it elsewhere", whole(text));
                    found.add(Minor, self.path, text, kept, message);
                }
                Some(kept) => {
                    let message = format!("restates the rule {} as {}", whole(text), whole(&kept));
                    found.add(Minor, self.path, text, kept, message);
                }
                None => found.add(Major, self.path, text, Value::Null, format!("removes the rule {}", whole(text))),
            }
        }
        for block in others.chunk_by(|a, b| a.block == b.block) {
            let message = format!("removes the {} {}", noun(block), shown(block));
            found.add(Minor, self.path, text_of(block), Value::Null, message);
        }
    }

    fn added(&self, found: &mut Changes) {
        let added: Vec<_> = self.alignment.added().map(|at| &self.new[at]).collect();
        for block in added.chunk_by(|a, b| a.block == b.block) {
            let message = format!("adds the {} {}", noun(block), shown(block));
            found.add(Minor, self.path, Value::Null, text_of(block), message);
        }
    }

    fn reordered_steps(&self, found: &mut Changes) {
        for moved in self.alignment.moves(|at| self.old[at].kind == BlockKind::Step) {
            let text = self.new[moved.new].sentence.text.as_str();
            let passed = &self.new[moved.passed].sentence.text;
            let side = if moved.earlier { "before" } else { "after" };
            let message = format!("reorders steps: {} now comes {side} {}", whole(text), quote(passed));
            found.add(Minor, self.path, text, text, message);
        }
    }

    /// A move is a patch, unless order matters there: it moves code or a heading, or puts text under another heading.
    fn moved(&self, found: &mut Changes) {
        let counts = |was: usize| {
            let old = &self.old[was];
            let is_same = self.alignment.forward[was].is_some_and(|is| self.new[is].sentence.text == old.sentence.text);
            is_same && old.kind != BlockKind::Step && !old.sentence.words.is_empty()
        };
        for run in self.alignment.moves(counts).chunk_by(|a, b| self.new[a.new].block == self.new[b.new].block) {
            let block: Vec<_> = run.iter().map(|moved| &self.new[moved.new]).collect();
            let old = &self.old[run[0].old];
            let new = block[0];
            let keeps_heading = old.heading.and_then(|at| self.alignment.forward[at]) == new.heading;
            let level =
                if keeps_heading && !matches!(new.kind, BlockKind::Code | BlockKind::Heading) { Patch } else { Minor };
            let side = if run[0].earlier { "before" } else { "after" };
            let passed = quote(self.new[run[0].passed].sentence.text.trim());
            let message = format!("moves the {} {} {side} {passed}", noun(&block), shown(&block));
            found.add(level, self.path, text_of(&block), text_of(&block), message);
        }
    }

    fn restatement(&self, rule: &Sentence) -> Option<String> {
        self.version.repeating(rule).or_else(|| self.written.saying(rule, REWORDED))
    }
}

/// What to call some passages of one block.
fn noun(block: &[&ProsePassage]) -> &'static str {
    match block[0].kind {
        _ if block.iter().all(|passage| passage.is_rule) => "rule",
        BlockKind::Heading => "heading",
        BlockKind::Step => "step",
        BlockKind::TableHead | BlockKind::TableRow => "table row",
        BlockKind::Code => "code",
        BlockKind::Text | BlockKind::Bullet if block.len() == 1 => "sentence",
        BlockKind::Text | BlockKind::Bullet => "text",
    }
}

fn text_of(block: &[&ProsePassage]) -> String {
    let separator = if block[0].kind == BlockKind::Code { "\n" } else { " " };
    block.iter().map(|passage| passage.sentence.text.as_str()).collect::<Vec<_>>().join(separator)
}

fn shown(block: &[&ProsePassage]) -> String {
    whole(&text_of(block).replace('\n', " ⏎ "))
}
