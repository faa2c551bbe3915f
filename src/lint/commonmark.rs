//! Where the links and the code of a Markdown text are. Parsing costs more than all other rules together, so callers
//! first make sure by a plain search that there may be something to find.

use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};

/// Stretches of a text, in order and apart.
pub struct Regions(Vec<Range<usize>>);

impl Regions {
    pub fn contain(&self, position: usize) -> bool {
        let next = self.0.partition_point(|region| region.end <= position);
        self.0.get(next).is_some_and(|region| region.contains(&position))
    }
}

/// The fenced and indented code blocks, from byte `start` on.
pub fn code_blocks(text: &str, start: usize) -> Regions {
    let events = parser(&text[start..]).into_offset_iter();
    let blocks = events.filter(|(event, _)| matches!(event, Event::Start(Tag::CodeBlock(_))));
    Regions(blocks.map(|(_, span)| start + span.start..start + span.end).collect())
}

/// The target of each link, image and `[label]: target` from byte `start` on, with where it is written, in order.
pub fn link_targets(text: &str, start: usize) -> Vec<(String, Range<usize>)> {
    let events = parser(&text[start..]).into_offset_iter();
    let definitions = events.reference_definitions().iter();
    let mut links: Vec<_> = definitions.map(|(_, link)| (link.dest.to_string(), link.span.clone())).collect();
    for (event, span) in events {
        if let Event::Start(Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. }) = event
            && link_type == LinkType::Inline
        {
            links.push((dest_url.into_string(), span));
        }
    }
    for (target, span) in &mut links {
        *span = start + span.start..start + span.end;
        // With an escape in it, the target is not written as it reads, and the whole link stands for it.
        if let Some(at) = text[span.clone()].rfind(target.as_str()) {
            *span = span.start + at..span.start + at + target.len();
        }
    }
    links.sort_by_key(|(_, span)| span.start);
    links
}

fn parser(text: &str) -> Parser<'_> {
    // Otherwise `[^1]: notes.md` would define a link.
    Parser::new_ext(text, Options::ENABLE_FOOTNOTES)
}
