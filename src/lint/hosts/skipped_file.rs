use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::skill::markdown::FILE_NAME;

pub const RULE: Rule = Rule {
    name: "skipped-file",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: "A host passes over a SKILL.md because of its name or its place.

No host says so: the skill is simply missing. A skill inside another skill's folder is only a note, since the outer
one can link to it.

| the file | skipped by |
|---|---|
| is named `skill.md` | Claude Code and Codex, where the file system tells case apart |
| is itself a symbolic link | Codex |
| lies deeper than `.claude/skills/NAME/SKILL.md` | Claude Code |",
};

fn check(subject: &Subject, faults: &mut Faults) {
    // Hosts read what `export` writes, and never the versioned tree.
    if !subject.is_markdown() || subject.library.layout.is_tree() {
        return;
    }
    let path = &subject.definition.path;
    let fault = |message: &str, hint: &str| Fault::new(subject.at("/name"), message, hint);
    if path.ends_with("skill.md") {
        faults.add(|| fault("Claude Code and Codex skip a file named `skill.md`", &format!("rename it {FILE_NAME}")));
    }
    if subject.metadata().is_some_and(|file| file.is_symlink()) {
        faults.add(|| fault("Codex skips a SKILL.md that is a symbolic link", "link the skill's folder instead"));
    }
    let levels_below_home = path.ancestors().position(|folder| folder.ends_with(".claude/skills"));
    if levels_below_home.is_some_and(|levels| levels > 2) {
        let message = "Claude Code skips a skill that lies deeper than `.claude/skills/NAME`";
        faults.add(|| fault(message, "move its folder up").minor_if(subject.outer_skill().is_some()));
    }
}
