use crate::library::Library;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "invalid-catalogue",
    severity: Severity::Error,
    check: Check::Library(check),
    explanation: "tools.json cannot be read.

Until it can, no skill is checked against it. It holds an MCP `tools/list` result, or an OpenAI or Anthropic list of
tools. It is a warning if the file leaves tools out, as a first page or an entry for a whole MCP server does. Then
`unknown-tool` only warns, and only of a name that is close to a listed one.",
};

fn check(library: &Library, faults: &mut Faults) {
    // A plain folder may be any repository, whose own tools.json is not ours.
    if !library.layout.is_tree() {
        return;
    }
    let file = library.layout.tools_file();
    match library.tools() {
        Err(error) => faults.add(|| Fault::of_error(&error, &file)),
        Ok(tools) => {
            for gap in tools.iter().flat_map(|tools| tools.gaps()) {
                faults.add(|| Fault::of_error(gap, &file).doubtful());
            }
        }
    }
}
