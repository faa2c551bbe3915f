use crate::library::Library;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "stray-file",
    severity: Severity::Warning,
    check: Check::Library(check),
    explanation: "A file looks meant for skillbook but is not read, or a folder or link cannot be opened.

A version is named like `v1.2.0.json`, `v1.2.0.yaml` or `v1.2.0/SKILL.md`. `1.2.0.json` and `v1.2.0 copy.json` are not,
so what they hold reaches no agent. Nor does a SKILL.skillbook.yaml with no SKILL.md beside it.
The same goes for settings, tools, scenarios and skills under a wrong name or in a wrong folder, such as `config.json`,
`Tools.json`, `scenarios/refund.yaml.txt`, `scenario/` or `Skill.md`. Editors' backups and hidden files are passed over.",
};

fn check(library: &Library, faults: &mut Faults) {
    for stray in library.strays.iter().chain(&library.misplaced()) {
        faults.add(|| Fault::of_error(stray, &library.layout.root));
    }
}
