//! The sentences and lines of code of a Markdown text, each with where it stands and whether it is a rule.

use unicode_segmentation::UnicodeSegmentation;

use super::blocks::{BlockKind, MarkdownBlock, blocks};
use super::sentence::Sentence;
use crate::text::occurs;

/// Headings under which every item is a rule, however it is worded.
const RULE_HEADINGS: &str =
    "rules constraints limits restrictions guardrails safety never don't must 规则 约束 限制 禁止 红线 铁律 不要";
/// The words in "You must never do any of the following:". A longer lead-in says something by itself.
const LEAD_IN_WORDS: usize = 8;
/// The words in "What you must never do". A longer heading is a rule, and not the start of its items.
const LEAD_IN_HEADING_WORDS: usize = 5;

pub(super) struct ProsePassage {
    pub sentence: Sentence,
    pub kind: BlockKind,
    pub is_rule: bool,
    /// The position of its block.
    pub block: usize,
    /// The position of the last heading before it, among the passages.
    pub heading: Option<usize>,
}

pub(super) fn passages(markdown: &str) -> Vec<ProsePassage> {
    let blocks = blocks(markdown);
    let mut passages = Vec::new();
    let mut heading = None;
    let mut among_rules = false;
    let mut lead_in: Option<&MarkdownBlock> = None;
    for (position, block) in blocks.iter().enumerate() {
        lead_in = lead_in.filter(|lead_in| is_item_of(lead_in, block));
        if block.kind == BlockKind::Heading {
            heading = Some(passages.len());
            among_rules = RULE_HEADINGS.split(' ').any(|word| occurs(word, &block.text));
        }
        if lead_in.is_none() && blocks.get(position + 1).is_some_and(|next| leads_into(block, next)) {
            lead_in = Some(block);
            if block.kind != BlockKind::Heading {
                continue;
            }
        }
        let mut parts = parts(block);
        // An item under "Never:" is read as "Never: the item", so it equals the same rule written as a sentence.
        if block.kind != BlockKind::Heading
            && let (Some(lead_in), Some(first)) = (lead_in, parts.first_mut())
        {
            *first = format!("{}: {first}", lead_in.text.trim_end_matches([':', '：']));
        }
        for part in parts {
            let sentence = Sentence::new(&part);
            let is_rule = match block.kind {
                BlockKind::Heading | BlockKind::TableHead | BlockKind::Code => false,
                BlockKind::Text => sentence.is_rule(),
                BlockKind::Bullet | BlockKind::Step | BlockKind::TableRow => among_rules || sentence.is_rule(),
            };
            passages.push(ProsePassage { sentence, kind: block.kind, is_rule, block: position, heading });
        }
    }
    passages
}

/// Whether the block begins a rule that its items complete, as "Never:" does.
fn leads_into(block: &MarkdownBlock, next: &MarkdownBlock) -> bool {
    let most_words = match block.kind {
        BlockKind::Heading | BlockKind::TableHead => LEAD_IN_HEADING_WORDS,
        BlockKind::Text | BlockKind::Bullet | BlockKind::Step if block.text.ends_with([':', '：']) => LEAD_IN_WORDS,
        _ => return false,
    };
    if !is_item_of(block, next) {
        return false;
    }
    // Of a table's columns, only the first starts the row.
    let start = Sentence::new(block.text.split(" | ").next().unwrap_or_default());
    start.words.len() <= most_words && start.commands()
}

fn is_item_of(lead_in: &MarkdownBlock, block: &MarkdownBlock) -> bool {
    match block.kind {
        BlockKind::Bullet | BlockKind::Step => lead_in.kind != BlockKind::TableHead && block.depth > lead_in.depth,
        BlockKind::TableHead | BlockKind::TableRow => block.depth == lead_in.depth,
        BlockKind::Heading | BlockKind::Text | BlockKind::Code => false,
    }
}

fn parts(block: &MarkdownBlock) -> Vec<String> {
    match block.kind {
        BlockKind::Code => {
            block.text.lines().map(str::trim_end).filter(|line| !line.is_empty()).map(String::from).collect()
        }
        BlockKind::Heading | BlockKind::TableHead => vec![block.text.clone()],
        _ => sentences(&block.text),
    }
}

fn sentences(text: &str) -> Vec<String> {
    let mut sentences = Vec::new();
    let mut open = String::new();
    let mut backticks = 0;
    for part in text.split_sentence_bounds() {
        open += part;
        backticks += part.matches('`').count();
        // A "?" or "!" in code or in an address ends no sentence.
        let is_in_code = backticks % 2 == 1;
        let is_in_word = part.ends_with(|c: char| c.is_ascii_graphic());
        let is_abbreviation = ["e.g. ", "i.e. ", "vs. "].iter().any(|short| part.ends_with(short));
        if !is_in_code && !is_in_word && !is_abbreviation {
            sentences.push(std::mem::take(&mut open).trim().to_owned());
        }
    }
    if !open.is_empty() {
        sentences.push(open);
    }
    sentences
}
