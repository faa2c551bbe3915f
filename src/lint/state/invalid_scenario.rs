use crate::library::Library;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::replay::Suite;
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "invalid-scenario",
    severity: Severity::Error,
    check: Check::Scenarios(check),
    explanation: "A scenario file cannot be read, or holds a scenario that could pass by accident.

That is one with a misspelt key, an id used twice, an unknown skill, or nothing expected. `replay` refuses to run until
it is corrected.",
};

fn check(library: &Library, suite: &Suite, faults: &mut Faults) {
    for error in &suite.errors {
        faults.add(|| Fault::of_error(error, &library.layout.scenarios()));
    }
}
