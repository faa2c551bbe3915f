use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "long-body",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: "The body of a SKILL.md is longer than 500 lines.

All of it enters the model's context each time that the skill is used. The specification advises moving reference
material into other files, which are read only when needed. It also advises at most 5,000 tokens, and a body within that,
at four bytes a token, is only a note.",
};

const MOST_LINES: usize = 500;
const MOST_TOKENS: usize = 5000;
/// The usual estimate for English.
const BYTES_PER_TOKEN: usize = 4;

fn check(subject: &Subject, faults: &mut Faults) {
    if !subject.is_markdown() {
        return;
    }
    let Some(body) = &subject.skill.instructions else { return };
    let lines = body.lines().count();
    if lines > MOST_LINES {
        let message = format!("the body has {lines} lines, more than {MOST_LINES}");
        faults.add(|| {
            Fault::new(subject.at("/name"), message, "move reference material to files that the body links to")
                .minor_if(body.len() / BYTES_PER_TOKEN <= MOST_TOKENS)
                .of_extent(lines)
        });
    }
}
