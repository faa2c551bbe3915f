//! The gate, canaries and rollback.

use serde_json::{Value, json};

use crate::support::Sandbox;

const REFUND: &str = "description: Refunds an order\ntriggers: [refund]\nsteps: [{action: check}, {action: pay}]";
const TRACK: &str = "description: Finds a parcel\ntriggers: [parcel]";
const CALLER: &str = "description: Closes an account\ntriggers: [close]\nsteps: [{type: skill_call, skill: refund}]";

/// `refund` and `track`, both stable at 1.0.0 and with a scenario each.
pub fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.skill("refund", REFUND).skill("track", TRACK).write(
        "skills/scenarios/all.yaml",
        "- {id: pays, input: a refund please, expect: {skill: refund, tools: [check, pay]}}
- {id: finds, input: where is my parcel today, expect: {skill: track}}\n",
    );
    sandbox.run("init").exits(0);
    sandbox
}

/// Adds versions that differ from 1.0.0 in nothing.
pub fn draft(sandbox: &Sandbox, labels: &str) {
    for label in labels.split(' ') {
        sandbox.skill(label, if label.starts_with("refund") { REFUND } else { TRACK });
    }
}

fn release(sandbox: &Sandbox, labels: &str, flags: &str) {
    draft(sandbox, labels);
    sandbox.run(&format!("promote {labels} {flags}")).exits(0);
}

fn entry(sandbox: &Sandbox, name: &str) -> Value {
    sandbox.read_json("versions.json")["skills"][name].take()
}

#[track_caller]
fn refusing_checks(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let before = [sandbox.read("versions.json"), sandbox.read("registry.json")];
    let result = sandbox.run(&format!("{line} --format json")).exits(1).json();
    assert_eq!(result["promoted"], false);
    assert_eq!(before, [sandbox.read("versions.json"), sandbox.read("registry.json")]);
    let failed = result["checks"].as_array().unwrap().iter().filter(|check| check["passed"] == false);
    failed.map(|check| check["name"].as_str().unwrap().into()).collect()
}

#[test]
fn a_promotion_updates_the_state_and_the_registry() {
    let sandbox = shop();
    draft(&sandbox, "refund@1.1.0");
    sandbox.run("promote refund --dry-run").exits(0).prints("would promote refund 1.0.0 → 1.1.0");
    assert_eq!(entry(&sandbox, "refund")["stable"], "1.0.0");
    sandbox.run("promote refund --reason 更快").exits(0);
    assert!(sandbox.read("versions.json").contains("更快"));
    let path = |version| format!("skills/definitions/refund/v{version}.yaml");
    let expected = json!({"description": "Refunds an order", "triggers": {"keywords": ["refund"], "examples": ["refund"]},
        "stable_version": "1.1.0", "definitions": {"1.0.0": path("1.0.0"), "1.1.0": path("1.1.0")}});
    assert_eq!(sandbox.read_json("registry.json")["refund"], expected);
    sandbox.run("promote refund@1.1.0").exits(0).prints("nothing to do");
}

#[test]
fn a_bare_name_needs_exactly_one_waiting_version() {
    let sandbox = shop();
    sandbox.run("promote refund").exits(2).complains("no version waiting");
    draft(&sandbox, "refund@1.1.0 refund@1.2.0");
    sandbox.run("promote refund").exits(2).complains("refund@1.1.0, refund@1.2.0");
    sandbox.run("promote refnud@1.1.0").exits(2).complains("did you mean `refund`?");
}

#[test]
fn each_check_refuses_on_its_own() {
    let sandbox = shop();
    let refusal = |label: &str, skill: &str| refusing_checks(sandbox.skill(label, skill), &format!("promote {label}"));
    assert_eq!(refusal("refund@2.0.0", &REFUND.replace("{action: check}, ", "")), ["scenarios"]);
    assert_eq!(refusal("refund@2.0.0", &format!("{REFUND}\nversion: 3.0.0")), ["lint"]);
    assert_eq!(refusal("refund@2.0.0", "description: ["), ["lint"]);
    assert_eq!(refusal("refund@1.0.1", &format!("{REFUND}\npriority: 1")), ["version"]);
    assert_eq!(
        refusal("tracer@1.0.0", "description: Opens a trace\ntriggers: [parcel]\nsteps: [{action: trace}]"),
        ["conflicts"]
    );
    assert_eq!(refusal("weather@1.0.0", "description: Forecasts\ntriggers: [today]\npriority: 9"), ["scenarios"]);
    sandbox.write("skills/tools.json", r#"[{"name": "check"}, {"name": "pay", "version": "1.4"}]"#);
    assert_eq!(refusal("refund@2.0.0", &format!("{REFUND}\nrequires: {{tools: {{pay: '>=2'}}}}")), ["tools"]);
}

#[test]
fn old_problems_of_other_skills_do_not_block() {
    let sandbox = shop();
    sandbox.edit("skills/scenarios/all.yaml", "[check, pay]", "[pay]").skill("refund@3", "description: [");
    draft(&sandbox, "track@1.1.0 refund@1.1.0");
    sandbox.run("promote track").exits(0).prints("failed before too");
    assert_eq!(refusing_checks(&sandbox, "promote refund@1.1.0"), ["scenarios"]);
}

#[test]
fn the_gate_tells_what_it_no_longer_tests() {
    let sandbox = shop();
    sandbox.edit("skills/scenarios/all.yaml", "id: pays,", "id: pays, versions: '<2',");
    draft(&sandbox, "refund@2.0.0");
    sandbox
        .run("promote refund")
        .exits(0)
        .prints("no longer applying: pays")
        .complains("no scenario tests refund@2.0.0");
}

#[test]
fn force_needs_a_reason_is_recorded_and_never_rewrites_a_release() {
    let sandbox = shop();
    sandbox.skill("refund@1.0.1", &REFUND.replace("{action: check}, ", ""));
    sandbox.run("promote refund --force").exits(2).complains("--reason");
    sandbox.run("promote refund --force --reason outage").exits(0);
    assert_eq!(entry(&sandbox, "refund")["history"][1]["forced"], json!(["version", "scenarios"]));
    sandbox.run("rollback refund").exits(0);
    sandbox
        .skill("refund@1.0.1", REFUND)
        .run("promote refund@1.0.1 --force --reason again")
        .exits(2)
        .complains("edited");
}

#[test]
fn a_called_skill_retires_only_with_its_caller_and_promote_brings_it_back() {
    let sandbox = shop();
    sandbox.skill("closer", CALLER).run("promote closer").exits(0);
    assert_eq!(refusing_checks(&sandbox, "retire refund"), ["callers"]);
    sandbox.run("retire closer refund").exits(0);
    assert_eq!(sandbox.read_json("registry.json")["refund"], Value::Null);
    sandbox.run("replay --latest").exits(0).prints("skipped pays");
    sandbox.run("promote refund").exits(0).prints("refund none → 1.0.0");
}

#[test]
fn a_rename_is_one_release_and_one_rollback() {
    let sandbox = shop();
    sandbox.skill("tracer", "description: Opens a trace\ntriggers: [parcel]\nsteps: [{action: trace}]");
    sandbox.run("promote tracer --retire track").exits(0);
    let expected =
        json!([{"skill": "tracer", "from": "1.0.0", "to": null}, {"skill": "track", "from": null, "to": "1.0.0"}]);
    assert_eq!(sandbox.run("rollback tracer --format json").exits(0).json()["changes"], expected);
}

#[test]
fn canaries_move_together_keep_their_sessions_and_survive_a_hotfix() {
    let sandbox = shop();
    release(&sandbox, "refund@2.0.0 track@2.0.0", "--canary 10");
    let key = entry(&sandbox, "refund")["canary"]["release"].take();
    sandbox.run("promote track --canary 50").exits(0);
    release(&sandbox, "refund@1.0.1", "");
    assert_eq!(
        sandbox.read_json("registry.json")["refund"]["canary"],
        json!({"version": "2.0.0", "percent": 50, "release": key})
    );
    sandbox.run("list").prints("1.0.1   2.0.0 at 50%");
    sandbox.run("rollback refund").exits(0).prints("refund 1.0.1 → 1.0.0");
    sandbox.run("promote refund").exits(0).prints("track 1.0.0 → 2.0.0");
    assert_eq!(entry(&sandbox, "track")["canary"], Value::Null);
}

#[test]
fn rollback_walks_back_and_never_toggles() {
    let sandbox = shop();
    ["refund@1.1.0", "refund@1.2.0"].iter().for_each(|label| release(&sandbox, label, ""));
    release(&sandbox, "refund@1.3.0", "--canary 5");
    for step in ["1.3.0 → 1.2.0", "1.2.0 → 1.1.0"] {
        sandbox.run("rollback refund").exits(0).prints(step);
    }
    sandbox.run("rollback refund@1.1.0").exits(0).prints("1.1.0 → 1.0.0");
    assert_eq!(sandbox.run("rollback refund@1.1.0 --format json").exits(0).json(), json!({"changes": []}));
    sandbox.run("rollback refund").exits(2).complains("skillbook retire refund");
    sandbox.run("rollback refund --to 1.2.0").exits(2).complains("withdrawn");
    assert_eq!(sandbox.read_json("registry.json")["refund"]["definitions"].as_object().unwrap().len(), 1);
    sandbox.run("promote refund@1.2.0").exits(0);
}

#[test]
fn no_broken_file_stops_a_rollback() {
    let sandbox = shop();
    ["refund@1.1.0", "refund@1.2.0"].iter().for_each(|label| release(&sandbox, label, ""));
    for file in [
        "config.yaml",
        "tools.json",
        "scenarios/all.yaml",
        "definitions/track/v1.0.0.yaml",
        "definitions/refund/v1.2.0.yaml",
    ] {
        sandbox.write(&format!("skills/{file}"), "{[");
    }
    sandbox.edit("skills/definitions/refund/v1.1.0.yaml", "pay", "steal");
    sandbox.run("rollback refund").exits(0).complains("edited after its release").complains("without the settings");
    sandbox.run("rollback refund --to 1.0.0").exits(0).prints("1.1.0 → 1.0.0");
    assert_eq!(entry(&sandbox, "refund")["withdrawn"], json!(["1.1.0", "1.2.0"]));
    assert_eq!(sandbox.read_json("registry.json")["track"]["description"], "Finds a parcel");
}

#[test]
fn rollback_warns_of_a_caller_released_on_top_of_what_it_withdraws() {
    let sandbox = shop();
    release(&sandbox, "refund@1.1.0", "");
    sandbox.skill("closer", CALLER).run("promote closer").exits(0);
    sandbox.run("rollback refund").exits(0).complains("called by closer@1.0.0");
}

#[test]
fn a_state_written_by_hand_works_and_keeps_its_unknown_keys() {
    let sandbox = shop();
    let written = json!({"format": 1, "team": "care", "skills": {"refund": {"stable": "1.0", "owner": ["x"]}, "track": {"stable": "1.0.0"}}});
    sandbox.write("versions.json", written.to_string());
    release(&sandbox, "refund@1.1.0", "");
    sandbox.run("rollback refund").exits(0).prints("1.1.0 → 1.0.0");
    assert_eq!([&sandbox.read_json("versions.json")["team"], &entry(&sandbox, "refund")["owner"][0]], ["care", "x"]);
}

#[test]
fn check_tries_a_waiting_version_that_latest_hides() {
    let sandbox = shop();
    sandbox.skill("refund@2.0.0", &REFUND.replace("{action: check}, ", ""));
    draft(&sandbox, "refund@3.0.0");
    let report = sandbox.run("check --format json").exits(1).json();
    assert_eq!([&report["replay"]["passed"], &report["replay"]["failed"]], [1, 1]);
    sandbox.run("check").prints("in latest with refund@2.0.0, call 1 should be check");
    sandbox.run("check --format github").prints("::error file=skills/scenarios/all.yaml,line=1");
}

#[test]
fn rollback_never_makes_stable_what_was_only_a_canary() {
    let sandbox = shop();
    release(&sandbox, "refund@1.1.0", "--canary 10");
    release(&sandbox, "refund@1.2.0", "--canary 10");
    sandbox.run("rollback refund --to 1.1.0").exits(2).complains("was never stable");
    sandbox.run("rollback refund --to 1.0.0").exits(0).prints("1.2.0 → 1.0.0");
}

#[test]
fn running_canaries_count_as_callers() {
    let sandbox = shop();
    release(&sandbox, "refund@1.1.0", "");
    let scenario = "- {id: closes, input: close it, expect: {skill: closer, tools: [check, pay]}}";
    sandbox.skill("closer", CALLER).write("skills/scenarios/closer.yaml", scenario);
    sandbox.run("promote closer --canary 10").exits(0);
    sandbox.edit("skills/scenarios/all.yaml", "id: pays,", "id: pays, versions: '<2',");
    sandbox.skill("refund@2.0.0", &REFUND.replace("{action: check}, ", ""));
    sandbox.run("promote refund").exits(1).prints("in stable with closer@1.0.0, call 1 should be check");
    sandbox.run("rollback refund").exits(0).complains("called by closer@1.0.0");
}

#[test]
fn a_retired_skill_returns_through_the_whole_gate_and_a_rollback_retires_it_again() {
    let sandbox = shop();
    sandbox.run("retire track").exits(0);
    sandbox.skill("track@1.0.1", &TRACK.replace("[parcel]", "[today]"));
    assert_eq!(refusing_checks(&sandbox, "promote track@1.0.1"), ["version"]);
    release(&sandbox, "track@2.0.0", "");
    sandbox.run("rollback track").exits(0).prints("2.0.0 → none");
    assert_eq!(entry(&sandbox, "track")["retired"], true);
    sandbox.run("rollback track").exits(0).prints("none → 1.0.0");
}

#[test]
fn an_edit_to_a_release_never_reaches_the_registry() {
    let sandbox = shop();
    sandbox.edit("skills/definitions/track/v1.0.0.yaml", "Finds", "Loses");
    release(&sandbox, "refund@1.1.0", "");
    assert_eq!(sandbox.read_json("registry.json")["track"]["description"], "Finds a parcel");
}

#[test]
fn a_slip_in_a_state_written_by_hand_is_named() {
    let sandbox = shop();
    sandbox.edit("versions.json", "\"skills\"", "\"skils\"").run("list").exits(2).complains("did you mean `skills`?");
    let history = json!([{"action": "promote", "version": "1.0"}]);
    let short = json!({"format": 1, "skills": {"refund": {"stable": "1.0", "history": history}}});
    sandbox.write("versions.json", short.to_string()).run("list").exits(0);
}

#[test]
fn rollback_names_an_older_file_that_has_no_record() {
    let sandbox = Sandbox::new();
    sandbox.skill("refund@1.0.0", REFUND).skill("refund@1.1.0", REFUND).run("init").exits(0);
    sandbox.run("rollback refund").exits(2).complains("--to 1.0.0");
    sandbox.run("rollback refund --to 1.0.0").exits(0);
}

#[test]
fn an_edited_stable_version_is_no_baseline_for_a_bump() {
    let sandbox = shop();
    sandbox.write("skills/scenarios/all.yaml", "- {id: a, input: a refund please, expect: {skill: refund}}");
    sandbox.edit("skills/definitions/refund/v1.0.0.yaml", "{action: check}, ", "");
    sandbox.run("new refund@1.0.1 --from").exits(0).complains("edited after its release");
    sandbox.run("diff refund").exits(0).complains("edited after its release");
    assert_eq!(refusing_checks(&sandbox, "promote refund"), ["version"]);
}

#[test]
fn a_first_joint_release_has_nothing_to_roll_back_to() {
    let sandbox = Sandbox::new();
    sandbox.run("init").exits(0);
    release(&sandbox, "refund@1.0.0 track@1.0.0", "");
    sandbox.run("rollback refund").exits(2).complains("skillbook retire refund");
    assert_eq!(entry(&sandbox, "track")["stable"], "1.0.0");
}

#[test]
fn a_draft_below_the_first_release_is_never_made_live() {
    let sandbox = Sandbox::new();
    sandbox.run("init").exits(0);
    draft(&sandbox, "refund@0.9.0");
    release(&sandbox, "refund@1.0.0", "");
    sandbox.run("rollback refund --to 0.9.0").exits(2).complains("is a draft");
    sandbox.write("skills/definitions/refund/v1.0.0.yaml", "{");
    sandbox.run("load refund").exits(0).complains("refund@1.0.0 is skipped");
}

#[test]
fn the_result_of_a_canary_has_its_share() {
    let sandbox = shop();
    draft(&sandbox, "refund@1.1.0");
    assert_eq!(sandbox.run("promote refund --canary 10 --format json").exits(0).json()["canary"], 10);
}
