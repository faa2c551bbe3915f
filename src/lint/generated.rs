//! The files of this repository that are written from the code. `BLESS=1 cargo test` rewrites them.

use super::{GROUPS, Rule};
use crate::generated::assert_current;
use crate::library::config;
use crate::replay::scenario;
use crate::skill::{sidecar, written};

#[test]
fn the_rules_page_is_current() {
    let mut page = String::from(
        "<!-- Written from src/lint by `BLESS=1 cargo test`. -->\n\n# Lint rules\n\n\
         `skillbook lint --explain RULE` prints the same text. [Lint](lint.md) shows how to change a severity or ignore a rule.\n",
    );
    for group in &GROUPS {
        page += &format!("\n## {}\n\n| rule | severity | finds |\n|---|---|---|\n", group.title);
        for Rule { name, severity, explanation, .. } in group.rules {
            let (summary, _) = explanation.split_once("\n\n").unwrap_or_else(|| panic!("{name} does not say why"));
            page += &format!("| [`{name}`](#{name}) | {severity} | {summary} |\n");
        }
        for rule in group.rules {
            page += &format!("\n### {}\n\n{}\n", rule.name, rule.explanation);
        }
    }
    assert_current("docs/rules.md", &page);
}

#[test]
fn the_schemas_are_current() {
    // The reader passes over `$schema`, with which a JSON file points its editor here.
    let mut skill = written::SHAPE.schema().clone();
    skill["properties"]["$schema"] = serde_json::json!({"type": "string"});
    let mut fields = sidecar::SHAPE.schema().clone();
    fields["type"] = serde_json::json!(["object", "null"]);
    // A scenario file holds one scenario, a list of them, or such a list under `scenarios`.
    let mut one = scenario::SHAPE.schema().as_object().unwrap().clone();
    let [dialect, mut definitions] = ["$schema", "$defs"].map(|key| one.shift_remove(key).unwrap());
    definitions["Scenario"] = one.into();
    let reference = serde_json::json!({"$ref": "#/$defs/Scenario"});
    let list = serde_json::json!({"type": "array", "items": reference});
    let scenarios = serde_json::json!({
        "$schema": dialect,
        "title": "skillbook scenarios",
        "anyOf": [list, reference, {"type": "object", "required": ["scenarios"], "properties": {"scenarios": list}}],
        "$defs": definitions,
    });
    let schemas =
        [("skill", &skill), ("sidecar", &fields), ("scenarios", &scenarios), ("config", config::SHAPE.schema())];
    for (name, schema) in schemas {
        assert_current(&format!("schemas/{name}.json"), &format!("{schema:#}\n"));
    }
}
