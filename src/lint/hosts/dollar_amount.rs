use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::phrase::{count, quote};
use crate::report::{Location, Severity};

pub const RULE: Rule = Rule {
    name: "dollar-amount",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: r"The body of a SKILL.md has a price or a shell variable that Claude Code takes for an argument.

When a skill is started with arguments, Claude Code replaces `$0`, `$1` and so on with their words, in code too. Earlier
versions also replace the `$1` of `$1.50`. Write `\$1.50` or `USD 1.50`, and move code to a file beside the SKILL.md.

A file gets one finding. It is a warning for a lone digit, and a note if every amount is like `$1.50`, or like `$49`,
which takes a long argument. In a skill with `argument-hint`, `arguments` or `$ARGUMENTS`, a lone digit is taken to be
meant.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let Some(front) = &subject.skill.front_matter else { return };
    let document = &subject.skill.document;
    let text = &document.source.text;
    let signs = text[document.range.end..].match_indices('$').map(|(at, _)| document.range.end + at);
    let mut amounts: Vec<_> = signs.filter_map(|sign| amount_at(text, sign)).collect();
    if amounts.is_empty() {
        return;
    }
    if front.contains_key("argument-hint") || front.contains_key("arguments") || text.contains("$ARGUMENTS") {
        amounts.retain(|amount| !amount.is_lone_digit());
    }
    let Some(shown) = amounts.iter().find(|amount| amount.is_lone_digit()).or(amounts.first()) else { return };
    let at = Location::new(&document.source, shown.start..shown.start + 1 + shown.digits);
    let mut message = format!("Claude Code may replace {} with a word of the skill's arguments", quote(at.text()));
    if amounts.len() > 1 {
        message += &format!(" ({} in this file)", count(amounts.len(), "such place"));
    }
    let hint = r"write `\$` or `USD` in a price, and move code to a file; if an argument is meant, add `argument-hint`";
    faults.add(|| Fault::new(at, message, hint).minor_if(!shown.is_lone_digit()).of_extent(amounts.len()));
}

/// A `$` and the digits after it.
struct Amount {
    start: usize,
    digits: usize,
    /// It goes on as `$1.50` or `$1,000` does.
    has_fraction: bool,
}

impl Amount {
    fn is_lone_digit(&self) -> bool {
        self.digits == 1 && !self.has_fraction
    }
}

fn amount_at(text: &str, start: usize) -> Option<Amount> {
    let digits = text[start + 1..].bytes().take_while(u8::is_ascii_digit).count();
    let after = &text[start + 1 + digits..];
    // `$5k` is a word of its own.
    if digits == 0 || text[..start].ends_with('\\') || after.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let has_fraction = matches!(after.as_bytes(), [b'.' | b',', b'0'..=b'9', ..]);
    Some(Amount { start, digits, has_fraction })
}
