//! The links of a Markdown text. Where it is unsure whether something is code, it takes it for code.

use std::ops::Range;

/// The targets of `[text](target)` and `[label]: target`, from byte `start` on, outside code and comments.
pub fn targets(text: &str, start: usize) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut fence: Option<&str> = None;
    let mut in_comment = false;
    let mut next = start;
    for line in text[start..].split_inclusive('\n') {
        let offset = next;
        next += line.len();
        let content = line.trim_start_matches([' ', '\t', '>']).trim_end();
        let content = content.trim_start_matches(|c: char| c.is_ascii_digit() || "-*+. ".contains(c));
        let marks = fence_marks(content);
        match (fence, marks) {
            (Some(opening), Some(marks)) if marks == content && marks.starts_with(opening) => fence = None,
            (Some(_), _) => {}
            (None, Some(marks)) if !content[marks.len()..].contains('`') => fence = Some(marks),
            _ if in_comment || content.starts_with("<!--") => in_comment = !line.contains("-->"),
            _ if !line.contains(']') => {}
            _ => found.extend(in_line(line).into_iter().map(|span| offset + span.start..offset + span.end)),
        }
    }
    found
}

fn fence_marks(content: &str) -> Option<&str> {
    let mark = content.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    Some(&content[..content.len() - content.trim_start_matches(mark).len()]).filter(|marks| marks.len() >= 3)
}

fn in_line(line: &str) -> Vec<Range<usize>> {
    if line.starts_with('[')
        && !line.starts_with("[^")
        && let Some((label, rest)) = line.split_once("]: ")
        && !label.contains(']')
        && !rest.trim().contains(' ')
    {
        let start = line.len() - rest.trim_start().len();
        return std::iter::once(start..start + rest.trim().len()).collect();
    }
    let mut found = Vec::new();
    let (mut at, mut code_ticks, mut opened) = (0, 0, false);
    let bytes = line.as_bytes();
    while at < bytes.len() {
        let mut length = 1;
        match bytes[at] {
            b'`' => {
                length = bytes[at..].iter().take_while(|&&byte| byte == b'`').count();
                code_ticks = if code_ticks == 0 {
                    length
                } else if code_ticks == length {
                    0
                } else {
                    code_ticks
                };
            }
            _ if code_ticks > 0 => {}
            b'\\' => length = 2,
            b'[' => opened = true,
            b']' if opened && bytes.get(at + 1) == Some(&b'(') => {
                let target = target_at(line, at + 2);
                length = target.end - at;
                found.push(target);
            }
            _ => {}
        }
        at += length;
    }
    found
}

/// A target runs to its closing bracket or its title; inside `< >` it may hold spaces.
fn target_at(line: &str, start: usize) -> Range<usize> {
    let rest = &line[start..];
    if rest.starts_with('<') {
        return start + 1..start + rest.find('>').unwrap_or(rest.len());
    }
    let mut depth = 0;
    let ends = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth < 0 || c.is_whitespace()
    };
    start..start + rest.find(ends).unwrap_or(rest.len())
}

/// The file that a target names, unless it is an address, an anchor or a placeholder.
pub fn relative_path(target: &str) -> Option<String> {
    let path = target.split(['#', '?']).next()?;
    let is_placeholder =
        path.contains([':', '{', '<', '[', '$', '*', '…']) || path.contains("...") || path.contains("path/to");
    // A lone word, as in `[text](url)`, stands for a target rather than being one.
    if is_placeholder || path.starts_with(['/', '~']) || path.starts_with("www.") || !path.contains(['.', '/']) {
        return None;
    }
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
        targets(text, 0).into_iter().filter_map(|span| relative_path(&text[span])).collect()
    }

    #[test]
    fn links_are_read_in_every_form() {
        let text = "[`a`](a.md#top) ![b](img/b(1).png \"title\") [c](<c d.md>) [e](e%20f.md)\n[g]: ./g.md\n";
        assert_eq!(paths(text), ["a.md", "img/b(1).png", "c d.md", "e f.md", "./g.md"]);
    }

    #[test]
    fn code_comments_addresses_and_placeholders_are_not_links() {
        let text = "````md\n```\n[a](a.md)\n```\n````\n- ~~~\n  [b](b.md)\n  ~~~\n`[c](c.md)` \\[d](d.md)\n\
                    <!--\n[e](e.md)\n-->\n[f](https://x.org/f.md) [g](#g) [h]({name}.md) [i](url) [z](z.md)";
        assert_eq!(paths(text), ["z.md"]);
    }
}
