use crate::library::Library;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "invalid-catalogue",
    severity: Severity::Error,
    check: Check::Library(check),
    explanation: "tools.json cannot be read.

Until it can, no skill is checked against it. It holds an MCP `tools/list` result, or an OpenAI or Anthropic list of
tools.",
};

fn check(library: &Library, faults: &mut Faults) {
    // A plain folder may be any repository, whose own tools.json is not ours.
    if let Some(error) = library.tools().err().filter(|_| !library.layout.is_plain()) {
        faults.add(|| Fault::of_error(&error, &library.layout.tools_file()));
    }
}
