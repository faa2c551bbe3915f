use unicode_normalization::UnicodeNormalization;

use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::report::phrase::quote;

pub const RULE: Rule = Rule {
    name: "folder-mismatch",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: "In a plain folder of skills, a skill's `name` differs from its folder's.

The specification wants them equal. Most hosts load the skill anyway, but Claude Code knows it by its folder and
Codex by its name. A skill inside another skill's folder is passed over, since its folder names a part of that skill.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    if !subject.is_markdown() || subject.library.layout.is_tree() {
        return;
    }
    let name = subject.definition.own_name();
    let folder = subject.definition.folder_name();
    // macOS may store a folder's name decomposed.
    if !name.nfkc().eq(folder.nfkc()) && subject.outer_skill().is_none() {
        let message = format!("the name {} differs from that of the folder, {}", quote(name), quote(&folder));
        faults
            .add(|| Fault::new(subject.at("/name"), message, "rename one of the two: Claude Code goes by the folder"));
    }
}
