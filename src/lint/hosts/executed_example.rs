use crate::lint::commonmark;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::{Location, Severity};

pub const RULE: Rule = Rule {
    name: "executed-example",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: "A code block of a SKILL.md holds a command that Claude Code runs when it loads the skill.

Claude Code runs a command in backticks that follows white space and `!`, and puts the output in its place. It does so
inside a code block too, where the command is usually an example. Outside a block, the rule takes it to be meant.",
};

const OPENING: &str = "!`";

fn check(subject: &Subject, faults: &mut Faults) {
    let document = &subject.skill.document;
    let text = &document.source.text;
    if !subject.is_markdown() || !text.contains(OPENING) {
        return;
    }
    let blocks = commonmark::code_blocks(text, document.range.end);
    for (start, _) in text.match_indices(OPENING) {
        let command = start + OPENING.len();
        let Some(length) = text[command..].find('`').filter(|&length| length > 0) else { continue };
        if text[..start].ends_with(char::is_whitespace) && blocks.contain(start) {
            let at = Location::new(&document.source, start..command + length + 1);
            let message = "Claude Code runs this command when it loads the skill, although it is in a code block";
            faults.add(|| Fault::new(at, message, "if it is an example, move it to a file beside the SKILL.md"));
        }
    }
}
