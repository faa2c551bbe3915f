//! The links of a skill's Markdown files that name other files.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crate::lint::commonmark;
use crate::lint::subject::Subject;
use crate::report::Source;

pub struct Link {
    pub path: String,
    pub span: Range<usize>,
}

/// The faulty links of each of the skill's Markdown files that has any.
///
/// `is_faulty` gets the file's folder, relative to the skill's folder, and the linked path.
pub fn faulty<'a>(subject: &'a Subject, is_faulty: impl Fn(&Path, &str) -> bool) -> Vec<(&'a Arc<Source>, Vec<Link>)> {
    let Some(folder) = subject.definition.bundle() else { return Vec::new() };
    let document = &subject.skill.document;
    let bundled = subject.bundled();
    let mut found = Vec::new();
    let in_body = in_text(&document.source.text, document.range.end, |path| is_faulty(Path::new(""), path));
    if !in_body.is_empty() {
        found.push((&document.source, in_body));
    }
    for source in &bundled.texts {
        let file = source.path.strip_prefix(folder).unwrap_or(&source.path);
        if !is_for_reading(file) {
            continue;
        }
        let Some(from) = file.parent() else { continue };
        let links = in_text(&source.text, 0, |path| is_faulty(from, path));
        if !links.is_empty() && bundled.is_kept(&source.path) {
            found.push((source, links));
        }
    }
    found
}

/// Markdown that the agent reads where it is. The links of a template are meant for the place that it is copied to.
fn is_for_reading(file: &Path) -> bool {
    let path = file.to_string_lossy().to_lowercase();
    let is_copied =
        ["template", "example", "fixture"].iter().any(|word| path.contains(word)) || file.starts_with("assets");
    path.ends_with(".md") && !path.starts_with('.') && !is_copied
}

/// The first link to each wanted path, from byte `start` on.
fn in_text(text: &str, start: usize, is_wanted: impl Fn(&str) -> bool) -> Vec<Link> {
    if !possible_targets(&text[start..]).filter_map(relative_path).any(|path| is_wanted(&path)) {
        return Vec::new();
    }
    let mut seen = HashSet::new();
    let targets = commonmark::link_targets(text, start).into_iter();
    let links = targets.filter_map(|(target, span)| Some(Link { path: relative_path(&target)?, span }));
    links.filter(|link| seen.insert(link.path.clone()) && is_wanted(&link.path)).collect()
}

/// Whatever follows `](` or `]:`, in code or not.
fn possible_targets(text: &str) -> impl Iterator<Item = &str> {
    text.split(']').skip(1).filter_map(|after| {
        let rest = after.strip_prefix(['(', ':'])?.trim_start();
        if let Some(bracketed) = rest.strip_prefix('<') {
            return bracketed.split('>').next();
        }
        let mut depth = 0;
        let ends = |c: char| {
            match c {
                '(' => depth += 1,
                ')' => depth -= 1,
                _ => {}
            }
            depth < 0 || c.is_whitespace()
        };
        rest.split(ends).next()
    })
}

/// The file that a target names, unless it is an address, an anchor or a placeholder.
fn relative_path(target: &str) -> Option<String> {
    let path = target.split(['#', '?']).next()?;
    let is_placeholder =
        path.contains([':', '{', '<', '[', '$', '*', '…']) || path.contains("...") || path.contains("path/to");
    // A lone word, as in `[text](url)`, stands for a target rather than being one.
    if is_placeholder || path.starts_with(['/', '~']) || path.starts_with("www.") || !path.contains(['.', '/']) {
        return None;
    }
    percent_decoded(path)
}

fn percent_decoded(path: &str) -> Option<String> {
    let mut parts = path.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        bytes.push(u8::from_str_radix(part.get(..2)?, 16).ok()?);
        bytes.extend(&part.as_bytes()[2..]);
    }
    String::from_utf8(bytes).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(text: &str) -> Vec<String> {
        in_text(text, 0, |_| true).into_iter().map(|link| link.path).collect()
    }

    #[test]
    fn links_are_read_in_every_form() {
        let text = "[`a`](a.md#top) ![b](img/b(1).png \"title\") [c](<c d.md>) [e](e%20f.md)\n\n[g]: ./g.md\n";
        assert_eq!(paths(text), ["a.md", "img/b(1).png", "c d.md", "e f.md", "./g.md"]);
    }

    #[test]
    fn code_comments_addresses_and_placeholders_are_not_links() {
        let text = "````md\n```\n[a](a.md)\n```\n````\n- ~~~\n  [b](b.md)\n  ~~~\n\n`[c](c.md)` \\[d](d.md)\n\
                    <!--\n[e](e.md)\n-->\n[f](https://x.org/f.md) [g](#g) [h]({name}.md) [i](url) [z](z.md)\n\n    [j](j.md)\n\n[^k]: k.md";
        assert_eq!(paths(text), ["z.md"]);
    }
}
