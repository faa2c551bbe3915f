use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "angle-bracket",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: "The description of a SKILL.md holds `<` or `>`.

claude.ai refuses to upload such a skill. Claude Code loads it, but escapes a `<tag>` before the model reads it. A
bracket that is no part of a tag is a note.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let description = &subject.skill.written_description;
    if !subject.is_markdown() || !description.contains(['<', '>']) {
        return;
    }
    let has_tag =
        description.split('<').skip(1).any(|rest| rest.starts_with(char::is_alphabetic) && rest.contains('>'));
    let message = if has_tag {
        "the description holds a tag, which claude.ai refuses and Claude Code escapes"
    } else {
        "the description holds `<` or `>`, which claude.ai refuses"
    };
    faults.add(|| Fault::new(subject.key_at("description"), message, "say it in words").minor_if(!has_tag));
}
