//! Users' text inside GitHub-flavoured Markdown, where it must not become markup, a link or a mention.

use super::text::printable;

/// A message for a line or a table cell. What it quotes in backticks becomes code, and the rest stays plain text.
pub fn message(text: &str) -> String {
    let text = printable(text);
    // Plain text and quoted text alternate, and plain text comes first.
    let parts: Vec<_> = text.split('`').collect();
    let is_clear = parts.len() % 2 == 1 && !text.contains("``") && parts.iter().step_by(2).all(|part| is_plain(part));
    // A user's own backticks blur what is quoted. The whole message then becomes code.
    if !is_clear {
        return code(&text);
    }
    let mut spelt = String::new();
    for (position, part) in parts.iter().enumerate() {
        let is_quoted = position % 2 == 1;
        spelt += &if is_quoted { code(part) } else { part.replace('_', "\\_") };
    }
    spelt
}

fn is_plain(text: &str) -> bool {
    !text.contains(|c| "\\*[]<>&@#~$|".contains(c)) && !text.contains("://") && !text.contains("www.")
}

/// A code span that is safe in a table cell.
pub fn code(text: &str) -> String {
    let fence = fence(text, 1);
    let space = if text.contains('`') { " " } else { "" };
    format!("{fence}{space}{}{space}{fence}", printable(text).replace('|', "\\|"))
}

pub fn code_block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{text}{fence}\n")
}

/// Longer than any run of backticks in the text.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

#[cfg(test)]
mod tests {
    use super::message;

    #[test]
    fn text_cannot_leave_its_code_span_or_its_cell() {
        assert_eq!(message("max_age `<b>|@x` → 3"), r"max\_age `<b>\|@x` → 3");
        assert_eq!(message("loses `a` <img> `b`"), "`` loses `a` <img> `b` ``");
        assert_eq!(message("a\n# b"), r"`a\n# b`");
    }
}
