//! `tune`: fitting weights and thresholds, and saving the weights.

use serde_json::json;

use crate::support::Sandbox;

/// Its inputs hold the skills' words only inside longer ones, too long for typos, which vectors can see and keywords cannot.
fn library(settings: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.skill("parcel", "description: parcel").skill("invoice", "description: invoice");
    let endings = ["xxx", "zzz", "qqq", "kkk", "jjj", "vvv"];
    let scenarios = ["parcel", "invoice"].into_iter().flat_map(|skill| {
        endings.map(
            |end| json!({"id": format!("{skill}{end}"), "input": format!("{skill}{end}"), "expect": {"skill": skill}}),
        )
    });
    sandbox.write("skills/scenarios/all.json", json!(scenarios.collect::<Vec<_>>()).to_string());
    sandbox.write("skills/config.yaml", settings);
    sandbox
}

#[test]
fn better_weights_are_found_and_saved_only_on_request() {
    let settings = "# ours\nsearch:\n  vector_weight: 0 # low\n  keyword_weight: 1\n";
    let sandbox = library(settings);
    let tuning = sandbox.run("tune --format json").exits(0).complains("only 12 labels").json();
    assert_eq!(tuning["accuracy"], json!({"before": 0.0, "with_weights": 1.0, "with_thresholds": 1.0}));
    assert_eq!(
        tuning["confusions"][0],
        json!({"expected": "invoice", "routed": null, "count": 6, "example": "invoicejjj"})
    );
    assert_eq!(sandbox.read("skills/config.yaml"), settings);
    sandbox.run("replay").exits(1);
    sandbox.run("tune --write").exits(0).prints("Saved");
    assert_eq!(
        sandbox.read("skills/config.yaml"),
        "# ours\nsearch:\n  vector_weight: 0.6 # low\n  keyword_weight: 0.4\n"
    );
    sandbox.run("replay").exits(0);
    sandbox.run("tune").prints("No other weights");
}

#[test]
fn weights_join_settings_of_any_layout() {
    for (before, start) in [
        ("", "search:\n  vector_weight: "),
        ("search: {}  # none\n", "search:\n  vector_weight: "),
        ("search: {threshold: 0.7}", "search: {vector_weight: "),
        ("# é\r\nsearch:\r\n    threshold: 0.7\r\n", "# é\r\nsearch:\r\n    vector_weight: "),
    ] {
        let sandbox = library(before);
        for skill in ["parcel", "invoice"] {
            sandbox.skill(skill, &format!("description: {skill}\ntriggers: {{semantic_threshold: 0.93}}"));
        }
        sandbox.run("tune --write").exits(0).prints("Saved");
        assert!(sandbox.read("skills/config.yaml").starts_with(start), "{}", sandbox.read("skills/config.yaml"));
        sandbox.run("replay").exits(0);
    }
}

#[test]
fn thresholds_are_only_advice() {
    let sandbox = library("");
    let strict = "description: parcel\ntriggers: {semantic_threshold: 1}";
    sandbox.skill("parcel", strict);
    let tuning = sandbox.run("tune --write --format json").exits(0).json();
    assert_eq!((&tuning["accuracy"]["before"], &tuning["accuracy"]["with_thresholds"]), (&json!(0.5), &json!(1.0)));
    assert_eq!(tuning["thresholds"][0]["skill"], "parcel");
    assert!(sandbox.read("skills/definitions/parcel/v1.0.0.yaml").contains(strict));
}

#[test]
fn there_must_be_labels() {
    Sandbox::new().skill("parcel", "description: parcel").run("tune").exits(2).complains("no scenario says");
}
