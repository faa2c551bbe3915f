use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::report::phrase::quote;

pub const RULE: Rule = Rule {
    name: "invalid-name",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: r#"A skill's name cannot be typed in a command, or breaks the Agent Skills specification.

A name has at most 64 letters, digits, `_`, `-` and `.`, in any script, and starts with a letter or digit. A `/`, `\`,
`@` or control character is an error; other punctuation and spaces are a warning.

The specification is stricter with a SKILL.md: lower-case letters and digits, joined by single hyphens. Inside a
versioned library that is only a warning."#,
};

const MAX_CHARS: usize = 64;

fn check(subject: &Subject, faults: &mut Faults) {
    let name = subject.definition.own_name();
    let unusable = |c: char| c.is_control() || matches!(c, '/' | '\\' | '@');
    let unusual = |c: char| !c.is_alphanumeric() && !matches!(c, '_' | '-' | '.');
    let (why, doubtful) = if name.chars().count() > MAX_CHARS {
        (format!("is longer than {MAX_CHARS} characters"), false)
    } else if let Some(c) = name.chars().find(|&c| unusable(c)) {
        (format!("holds {c:?}"), false)
    } else if name.starts_with(['-', '.', ' ']) || name.ends_with(' ') {
        ("must start with a letter or digit, and not end with a space".into(), false)
    } else if subject.is_markdown() && name != joined(name, "-") {
        ("is not lower-case words joined by hyphens".into(), subject.library.layout.is_tree())
    } else if let Some(c) = name.chars().find(|&c| unusual(c)) {
        (format!("holds {c:?}, so a shell needs it quoted"), true)
    } else {
        return;
    };
    let better = joined(name, if subject.is_markdown() { "-" } else { "_" });
    let hint = match better.chars().count() {
        1..=MAX_CHARS => format!("name it {}", quote(&better)),
        _ => "use a few plain words".into(),
    };
    faults
        .add(|| Fault::new(subject.at("/name"), format!("the name {} {why}", quote(name)), hint).doubtful_if(doubtful));
}

fn joined(name: &str, separator: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(separator).to_lowercase()
}
