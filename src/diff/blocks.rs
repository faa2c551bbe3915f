//! Markdown as paragraphs, list items, table rows and code, without the markup that only lays them out.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BlockKind {
    Heading,
    Text,
    Bullet,
    /// An item of a numbered list.
    Step,
    TableHead,
    TableRow,
    Code,
}

pub(super) struct MarkdownBlock {
    pub kind: BlockKind,
    /// On one line, unless it is code. Inline code keeps its backticks, and a link its address.
    pub text: String,
    /// How many lists it is in.
    pub depth: usize,
}

pub(super) fn blocks(markdown: &str) -> Vec<MarkdownBlock> {
    let mut reader = BlockReader::default();
    let mut read_to = 0;
    for (event, range) in Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter() {
        // Link definitions yield no event, though a model reads them like the rest.
        if range.start > read_to {
            reader.push(BlockKind::Text, &markdown[read_to..range.start]);
        }
        read_to = read_to.max(range.end);
        reader.read(event);
    }
    reader.push(BlockKind::Text, &markdown[read_to..]);
    reader.blocks
}

#[derive(Default)]
struct BlockReader {
    blocks: Vec<MarkdownBlock>,
    /// The text of the block that is being read.
    open: String,
    /// The kind of the items of each list that is open.
    lists: Vec<BlockKind>,
    /// For each link that is open, where its text starts and its address.
    links: Vec<(usize, String)>,
}

impl BlockReader {
    fn read(&mut self, event: Event) {
        match event {
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.open += &text,
            Event::Code(code) => self.open += &format!("`{code}`"),
            Event::SoftBreak | Event::HardBreak => self.open.push('\n'),
            Event::Start(Tag::Link { dest_url, title, .. } | Tag::Image { dest_url, title, .. }) => {
                self.links.push((self.open.len(), format!("{dest_url} {title}").trim().into()));
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                if let Some((start, address)) = self.links.pop()
                    && self.open.get(start..) != Some(&address)
                {
                    self.open += &format!(" ({address})");
                }
            }
            Event::Start(Tag::Emphasis | Tag::Strong) | Event::End(TagEnd::Emphasis | TagEnd::Strong) => {}
            Event::Start(Tag::TableCell) if !self.open.is_empty() => self.open += " | ",
            Event::Start(Tag::TableCell) | Event::End(TagEnd::TableCell) => {}
            // A host runs a block that opens with "```!", so the mark is kept as part of the code.
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) if language.trim() == "!" => {
                self.close_text();
                self.open += "```!\n";
            }
            Event::Start(Tag::List(first_number)) => {
                self.close_text();
                self.lists.push(if first_number.is_some() { BlockKind::Step } else { BlockKind::Bullet });
            }
            Event::End(TagEnd::List(_)) => {
                self.lists.pop();
            }
            Event::End(TagEnd::Heading(_)) => self.close(BlockKind::Heading),
            Event::End(TagEnd::TableHead) => self.close(BlockKind::TableHead),
            Event::End(TagEnd::TableRow) => self.close(BlockKind::TableRow),
            Event::End(TagEnd::CodeBlock) => self.close(BlockKind::Code),
            _ => self.close_text(),
        }
    }

    fn close_text(&mut self) {
        self.close(self.lists.last().copied().unwrap_or(BlockKind::Text));
    }

    fn close(&mut self, kind: BlockKind) {
        let text = std::mem::take(&mut self.open);
        self.push(kind, &text);
    }

    fn push(&mut self, kind: BlockKind, text: &str) {
        if !text.trim().is_empty() {
            let text = if kind == BlockKind::Code { text.into() } else { unwrapped(text) };
            self.blocks.push(MarkdownBlock { kind, text, depth: self.lists.len() });
        }
    }
}

fn unwrapped(text: &str) -> String {
    let mut joined = String::new();
    for line in text.lines().map(str::trim) {
        // Chinese is wrapped between any two characters, with no space.
        if joined.ends_with(|c: char| c.is_ascii()) || line.starts_with(|c: char| c.is_ascii()) {
            joined.push(' ');
        }
        joined += line;
    }
    joined.split_whitespace().collect::<Vec<_>>().join(" ")
}
