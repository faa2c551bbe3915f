//! The lines of a skill's Markdown body that say what the skill is for, and how much each says.

use crate::text::normalize;

/// What a word of a heading counts for, where one of any other line counts 1.
const HEADING: f32 = 3.0;

/// A body opens with what the skill is for, so a word within this many characters counts once more.
const OPENING: usize = 1500;

/// Headings of sections about what other skills do.
const ELSEWHERE: [&str; 11] = [
    "when not to",
    "not for",
    "do not use",
    "don't use",
    "out of scope",
    "related skills",
    "see also",
    "non-goals",
    "不适用",
    "何时不",
    "相关技能",
];

pub struct BodyLine {
    pub normalized: String,
    pub emphasis: f32,
}

pub fn lines(body: &str) -> Vec<BodyLine> {
    let mut lines = Vec::new();
    let mut open_fence = None;
    let mut skipped_level = None;
    let mut characters_before = 0;
    for line in body.lines() {
        let is_opening = characters_before < OPENING;
        characters_before += line.chars().count() + 1;
        match (open_fence, fence(line)) {
            (None, Some(fence)) => open_fence = Some(fence),
            (Some(open), Some(fence)) if fence.starts_with(open) => open_fence = None,
            _ => {}
        }
        let normalized = normalize(line);
        let level = if open_fence.is_none() { heading_level(line) } else { None };
        if let Some(level) = level
            && skipped_level.is_none_or(|skipped| level <= skipped)
        {
            // The title is never skipped, since its section is the whole body.
            let is_elsewhere = level > 1 && ELSEWHERE.iter().any(|phrase| normalized.contains(phrase));
            skipped_level = is_elsewhere.then_some(level);
        }
        if skipped_level.is_none() && fence(line).is_none() && !normalized.is_empty() {
            let emphasis = if level.is_some() { HEADING } else { 1.0 };
            lines.push(BodyLine { normalized, emphasis: emphasis + f32::from(is_opening) });
        }
    }
    lines
}

/// The backticks or tildes with which the line opens or closes a block of code.
fn fence(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (fence, rest) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (fence.len() >= 3 && !rest.contains(mark)).then_some(fence)
}

fn heading_level(line: &str) -> Option<usize> {
    let title = line.trim_start_matches('#');
    Some(line.len() - title.len()).filter(|level| (1..=6).contains(level) && title.starts_with([' ', '\t']))
}

#[cfg(test)]
mod tests {
    fn read(body: &str) -> Vec<String> {
        super::lines(body).iter().map(|line| format!("{} {}", line.emphasis, line.normalized)).collect()
    }

    #[test]
    fn headings_and_the_opening_count_for_more_but_a_comment_in_code_is_no_heading() {
        let body = format!("# Rooms\n````sh\n```\n# see also\n````\n{}\n## Late\n#hashtag", " ".repeat(1500));
        assert_eq!(read(&body), ["4 # rooms", "2 # see also", "3 ## late", "1 #hashtag"]);
    }

    #[test]
    fn a_section_about_other_skills_is_left_out_with_its_subsections() {
        let body = "## When NOT to use\ndesks\n### Parking\ncars\n## Steps\nbook";
        assert_eq!(read(body), ["4 ## steps", "2 book"]);
    }
}
