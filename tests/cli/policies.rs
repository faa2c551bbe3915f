//! The libraries in `benches/policies`, which state two real support policies.

use crate::support::{Sandbox, project};

const MUTATION_FLOOR_PERCENT: u64 = 95;

fn assert_checked_and_well_tested(policy: &str) {
    let sandbox = Sandbox::new();
    for path in ["skills/definitions", "skills/scenarios", "skills/tools.json", "skills/config.yaml"] {
        sandbox.copy(&project("benches/policies").join(policy).join(path), path);
    }
    let check = sandbox.run("check").exits(0);
    assert!(!check.stdout.contains("warning"), "{}", check.stdout);

    let report = sandbox.run("replay --mutate --format json").exits(0).json();
    let mutation = &report["mutation"];
    let total = mutation["total"].as_u64().unwrap();
    let caught = mutation["caught"].as_u64().unwrap();
    assert!(total > 0, "nothing was mutated");
    assert!(100 * caught >= MUTATION_FLOOR_PERCENT * total, "{mutation:#}");
}

#[test]
fn the_airline_library_passes_check_and_catches_breaking_edits() {
    assert_checked_and_well_tested("airline");
}

#[test]
fn the_retail_library_passes_check_and_catches_breaking_edits() {
    assert_checked_and_well_tested("retail");
}
