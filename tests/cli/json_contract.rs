//! Holds what each command really prints to its schema in `schemas/output/`.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::evolve::{self, age_releases, refund_run, runs_that_need_a_notice};
use crate::in_place::{DEPLOY, commit, repository, skill_md};
use crate::load_candidates::garden;
use crate::publish::Bucket;
use crate::run;
use crate::support::{Run, Sandbox, project};

#[test]
fn every_schema_describes_real_output() {
    let mut contract = Contract::default();
    for case in [findings, releases, routing, real_agent, tool_calls, exchange, learning] {
        case(&mut contract);
    }
    let files = fs::read_dir(project("schemas/output")).unwrap().map(|file| file.unwrap().path());
    let schemas: BTreeSet<String> = files.map(|file| file.file_stem().unwrap().to_str().unwrap().into()).collect();
    assert_eq!(Vec::from_iter(schemas.difference(&contract.tried)), [""; 0], "these schemas have no case");
}

#[test]
fn a_later_field_passes_the_published_schema_and_fails_these_tests() {
    let known = shop().run("lint --format json").json();
    assert!(jsonschema::is_valid(&strict_schema("lint"), &known));
    for object in ["", "/findings/0"] {
        let mut later = known.clone();
        later.pointer_mut(object).unwrap()["later"] = json!(1);
        assert!(jsonschema::is_valid(&schema("lint"), &later));
        assert!(!jsonschema::is_valid(&strict_schema("lint"), &later));
    }
}

#[derive(Default)]
struct Contract {
    tried: BTreeSet<String>,
}

impl Contract {
    /// Runs the command with `--format json`.
    #[track_caller]
    fn run(&mut self, name: &str, sandbox: &Sandbox, command: &str, filled: &str) {
        self.holds(name, &sandbox.run(&format!("{command} --format json")).json(), filled);
    }

    /// `filled` has an entry for each line that was printed.
    #[track_caller]
    fn lines(&mut self, name: &str, run: Run, filled: &[&str]) {
        assert_eq!(run.stdout.lines().count(), filled.len(), "{}{}", run.stdout, run.stderr);
        for (line, filled) in run.stdout.lines().zip(filled) {
            self.holds(name, &serde_json::from_str(line).unwrap(), filled);
        }
    }

    /// `filled` lists the paths that must have a value, since an empty list would pass any schema.
    #[track_caller]
    fn holds(&mut self, name: &str, output: &Value, filled: &str) {
        let validator = jsonschema::validator_for(&strict_schema(name)).unwrap();
        if let Err(error) = validator.validate(output) {
            panic!("{name} breaks its schema at `{}`: {error}\n{output:#}", error.instance_path());
        }
        for path in filled.split_whitespace() {
            let value = output.pointer(&format!("/{path}"));
            assert!(value.is_some_and(|value| !value.is_null()), "{name} has no {path}:\n{output:#}");
        }
        self.tried.insert(name.into());
    }
}

fn schema(name: &str) -> Value {
    let text = fs::read_to_string(project(&format!("schemas/output/{name}.json"))).unwrap();
    for keyword in ["additionalProperties", "unevaluatedProperties"] {
        assert!(!text.contains(&format!("\"{keyword}\": false")), "{name} refuses later fields");
    }
    serde_json::from_str(&text).unwrap()
}

fn strict_schema(name: &str) -> Value {
    let mut schema = schema(name);
    refuse_other_fields(&mut schema, true);
    schema
}

/// A definition or an alternative may describe only some of an object's fields, so it is closed where it is used.
fn refuse_other_fields(schema: &mut Value, is_of_whole_value: bool) {
    let Some(keywords) = schema.as_object_mut() else { return };
    for (keyword, inner) in keywords.iter_mut() {
        match (keyword.as_str(), inner) {
            ("properties", Value::Object(fields)) => fields.values_mut().for_each(|it| refuse_other_fields(it, true)),
            ("items", item) => refuse_other_fields(item, true),
            ("$defs", Value::Object(parts)) => parts.values_mut().for_each(|it| refuse_other_fields(it, false)),
            ("anyOf" | "oneOf" | "allOf", Value::Array(parts)) => {
                parts.iter_mut().for_each(|it| refuse_other_fields(it, false));
            }
            _ => {}
        }
    }
    let names_fields = ["properties", "$ref", "anyOf", "oneOf", "allOf"].iter().any(|it| keywords.contains_key(*it));
    if is_of_whole_value && names_fields {
        keywords.insert("unevaluatedProperties".into(), false.into());
    }
}

const REFUND: &str = "description: Refunds an order
triggers: [refund]
steps: [{action: look}, {action: pay}, {type: reply, message: Paid.}]";

const SCENARIOS: &str = "skills/scenarios/all.yaml";

/// A repository with one skill released, and a scenario that passes.
fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    let mocks = "{look: {returns: found}, pay: {returns: paid}}";
    let scenario =
        format!("- {{id: paid, input: a refund, mocks: {mocks}, expect: {{skill: refund, tools: [look, pay]}}}}\n");
    sandbox.skill("refund", REFUND).write(SCENARIOS, scenario).run("init").exits(0);
    sandbox.git("init -q").exits(0);
    commit(&sandbox);
    sandbox
}

fn findings(contract: &mut Contract) {
    let sandbox = shop();
    sandbox.skill("rival", REFUND).skill("refund@1.0.1", &REFUND.replace("action: look", "action: peek"));
    sandbox.edit(SCENARIOS, "[look, pay]", "[look]").write("skills/config.yaml", "search: {threshold: 0.4}");
    contract.run("lint", &sandbox, "lint", "findings/0/hint");
    contract.run("lint-explain", &sandbox, "lint --explain bare-word", "explanation");
    contract.run("conflicts", &sandbox, "conflicts --latest", "conflicts/0/locations/1");
    contract.run(
        "check",
        &sandbox,
        "check",
        "lint/findings/0 conflicts/conflicts/0 replay/scenarios/0/failures/0 views/0",
    );
    contract.run("check", &sandbox, "check --since HEAD", "since");
    contract.run("replay", &sandbox, "replay", "scenarios/0/failures/0");
    contract.run("diff", &sandbox, "diff refund --text", "changes/0 scenarios/0/before/args/0 skills/0/text");
    contract.run("diff", &sandbox, "diff --git HEAD", "scenario_edits/0 settings/0");
    contract.run("promote", &sandbox, "promote rival", "checks/0/details/0");
}

fn releases(contract: &mut Contract) {
    let sandbox = Sandbox::new();
    sandbox.skill("refund", REFUND).skill("broken", "description: Broken\nsteps: [{type: skill_call, skill: gone}]");
    contract.run("init", &sandbox, "init", "adopted/0 drafts/0");
    contract.run("new", &sandbox, "new refund --from", "files/0");
    contract.run("promote", &sandbox, "promote refund --canary 10 --force --reason trial", "changes/0/from canary");
    contract.run("list", &sandbox, "list", "skills/0/drafts/0 skills/1/canary");
    contract.run("rollback", &sandbox, "rollback refund", "changes/0");
    contract.run("show", &sandbox, "show refund", "withdrawn/0 history/1/percent history/1/reason");
    contract.run("index", &sandbox, "index", "changed");
    contract.holds("publish", &Bucket::start().run(&sandbox, "publish --format json").json(), "uploaded");
    contract.run("promote", &sandbox, "retire refund --force --reason unused", "changes/0/from");
}

fn routing(contract: &mut Contract) {
    let sandbox = shop();
    let message = "Do not cancel anything. Refund my ordre.";
    contract.run(
        "search",
        &sandbox,
        &format!("search '{message}' --explain"),
        "results/0/explain read/set_aside/0 read/corrected/0",
    );
    let batch = sandbox.run_with_input("search --batch -", "{\"input\": \"a refund\"}\nno JSON\n");
    contract.lines("search-batch", batch, &["results/0", "error"]);
    contract.run("load", &sandbox, "load 'a refund'", "skills/0");
    contract.run("load", &sandbox, "load 'a refund' --budget 1", "left_out/0");
    contract.run("load", &garden(), "load 'my garden hose leaks'", "candidates/0");
    sandbox.write("skills/scenarios/missed.yaml", "- {id: missed, input: my money, expect: {skill: refund}}");
    contract.run("tune", &sandbox, "tune", "confusions/0");
}

fn real_agent(contract: &mut Contract) {
    let sandbox = shop();
    sandbox.skill("refund@1.1.0", &REFUND.replace("action: pay", "action: pay, condition: 1 < 2, on_fail: Sorry."));
    sandbox.write("agent.sh", r#"read -r task; echo '{"type": "done", "skill": "refund"}'"#);
    let command = "replay --agent 'sh agent.sh' --runs 2 --compare refund@1.1.0";
    contract.run("replay", &sandbox, command, "scenarios/0/interval agent/usage comparison/against/0");
    contract.run("replay", &sandbox, "replay --latest --coverage --mutate", "coverage/uncovered/0 mutation/missed/0");
}

fn tool_calls(contract: &mut Contract) {
    let sandbox = run::shop(run::REFUND);
    let call = json!({"session": "other", "tool": "pay", "args": {"order": "A1"}});
    let requests = format!("{call}\n{}\nno JSON\n", json!({"session": "other", "context": {"user": "u1"}}));
    contract.lines("guard", sandbox.run_with_input("guard", &requests), &["verdict rule message", "recorded", "error"]);
    contract.holds("run", &run::say(&sandbox, "'refund A1' --format json").json(), "replies/0 tools/0");
    sandbox.write("trouble", "paid exit\n");
    contract.holds("run", &run::say(&sandbox, "yes --format json").json(), "reason unknown/0");
    sandbox.write(
        "chat.jsonl",
        json!({"id": "t", "input": "refund A1", "calls": [{"tool": "pay"}, {"tool": "pay"}]}).to_string(),
    );
    contract.run("audit", &sandbox, "audit chat.jsonl", "violations/0/skill violations/1");
}

fn exchange(contract: &mut Contract) {
    let (upstream, sandbox) = (repository(), shop());
    let import = format!("import file://{}", upstream.path("").display());
    contract.run("import", &sandbox, &import, "skills/0 commit");
    upstream.write(DEPLOY, skill_md("deploy", "ship it", "Push to production."));
    commit(&upstream);
    contract.run("update", &sandbox, "update", "skills/0/version");
    contract.run("export", &sandbox, "export market --plugin=shop", "skills/0/version plugin");
    upstream.write("skills/deploy/SKILL.skillbook.yaml", "triggers: {keywords: [deploy]}");
    contract.run("show", &upstream, "show deploy", "sidecar definition/triggers");
    upstream.write("skills/deploy/scripts/undo.sh", "echo two\n");
    contract.run("diff", &upstream, "diff --git HEAD", "abilities/0");
}

fn learning(contract: &mut Contract) {
    let sandbox = evolve::shop();
    sandbox.write("few.jsonl", evolve::lines((0..2).map(refund_run)));
    contract.run("evolve-record", &sandbox, "evolve record few.jsonl", "recorded");
    contract.run("evolve-mine", &sandbox, "evolve mine", "too_few/0");
    sandbox.write("more.jsonl", evolve::lines((2..12).map(refund_run))).run("evolve record more.jsonl").exits(0);
    contract.run("evolve-mine", &sandbox, "evolve mine", "candidates/0/paths/0");
    contract.run("evolve-stats", &sandbox, "evolve stats", "sequences/0");
    contract.run("evolve-review", &sandbox, "evolve review", "candidates/0");
    let queue = sandbox.run("evolve review --format json").json();
    let name = queue["candidates"][0]["skill"].as_str().unwrap();
    contract.run("evolve-review-accept", &sandbox, &format!("evolve review accept {name}"), "checks/0 files/0");

    sandbox.run(&format!("promote {name} --force --reason trusted")).exits(0);
    sandbox.write("led.jsonl", evolve::lines(runs_that_need_a_notice(&format!("{name}@1.0.0"))));
    sandbox.run("evolve record led.jsonl").exits(0);
    contract.run("evolve-stats", &sandbox, "evolve stats", "skills/0/interval failing_steps/0 advice/0 tools/0");
    contract.run("evolve-scenarios", &sandbox, "evolve scenarios --limit 1", "written/0 disagreements/0");
    contract.run("load", &sandbox, "load 'please refund my order' --recall 1", "recalled/0");
    contract.run("evolve-optimize", &sandbox, "evolve optimize", "skills/0/candidates/0/p");
    contract.run("evolve-review-show", &sandbox, &format!("evolve review show {name}"), "changes/0 checks/0");
    contract.run("evolve-review-reject", &sandbox, &format!("evolve review reject {name}"), "version");

    sandbox.skill("idle", "description: Tracks a parcel\nsteps: [{action: track}]").run("promote idle").exits(0);
    age_releases(&sandbox);
    sandbox.write("skills/config.yaml", "evolve: {max_skills: 1}");
    contract.run("evolve-prune", &sandbox, "evolve prune", "retire/0");
}
