//! `lint`: what it covers, its settings and its formats.

use serde_json::{Value, json};

use crate::support::{Sandbox, project};

const BAD_THRESHOLD: &str = "description: d\ntriggers: {semantic_threshold: 2}";

/// The errors and warnings of a run, as `severity rule file`.
pub fn findings(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let report = sandbox.run(&format!("lint --format json {arguments}")).json();
    let weighty = report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] != "note");
    weighty.map(|it| ["severity", "rule", "file"].map(|key| it[key].as_str().unwrap()).join(" ")).collect()
}

fn validator(path: &str) -> jsonschema::Validator {
    // SARIF's pattern for a language code has a stray `]`, which makes it no regular expression.
    let schema = std::fs::read_to_string(project(path)).unwrap().replace("{2}]?$", "{2}$");
    jsonschema::validator_for(&serde_json::from_str(&schema).unwrap()).unwrap()
}

#[test]
fn the_example_library_has_no_finding() {
    let report = Sandbox::shipped().run("lint --strict --format json").exits(0).json();
    assert_eq!(report["findings"], json!([]));
}

#[test]
fn a_step_is_reachable_once_the_input_that_ruled_it_out_is_overwritten() {
    let unreachable = |output_key: &str| {
        let sandbox = Sandbox::new();
        let skill = format!(
            "description: d\ninputs: [status]\nsteps:
  - {{action: pay, condition: status == 'open', on_fail: Closed, output_key: {output_key}}}
  - {{action: notify, condition: status == 'paid'}}"
        );
        findings(sandbox.skill("a", &skill), "").iter().any(|finding| finding.contains("unreachable-step"))
    };
    assert!(!unreachable("status"));
    assert!(unreachable("receipt"));
}

#[test]
fn errors_fail_warnings_fail_when_strict_and_notes_never_do() {
    let sandbox = Sandbox::new();
    sandbox.skill("a", "description: d").run("lint --strict").exits(0).prints("Checked 1 file: 5 notes.");
    sandbox.skill("a", "description: d\ncolour: red").run("lint").exits(0);
    sandbox.run("lint --strict").exits(1);
    let report = sandbox.skill("a", BAD_THRESHOLD).run("lint --format json").exits(1).json();
    let error = json!({
        "rule": "invalid-threshold", "severity": "error", "message": "the threshold 2 is outside 0 to 1",
        "hint": "use a number such as 0.7", "file": "skills/definitions/a/v1.0.0.yaml", "line": 3, "column": 32,
        "related": [],
    });
    assert_eq!((&report["files"], report["findings"].as_array().unwrap().last()), (&json!(1), Some(&error)));
}

#[test]
fn settings_change_a_severity_turn_a_rule_off_and_exempt_a_skill() {
    let sandbox = Sandbox::new();
    sandbox.skill("a", BAD_THRESHOLD).skill("b", BAD_THRESHOLD).skill("c", "description: d\ncolour: red");
    sandbox.write(
        "skills/config.yaml",
        "lint:\n  rules: {invalid-threshold: warning, unknown-key: off, no-scenario: error}\n  \
         ignore: {a: [invalid-threshold, no-scenario], b: [no-scenario]}",
    );
    let expected = [
        "warning invalid-threshold skills/definitions/b/v1.0.0.yaml",
        "error no-scenario skills/definitions/c/v1.0.0.yaml",
    ];
    assert_eq!(findings(&sandbox, ""), expected);
}

#[test]
fn history_is_left_alone_and_each_version_is_judged_in_the_view_that_it_joins() {
    let sandbox = Sandbox::new();
    let calls = |skill| format!("description: d\nsteps: [{{type: skill_call, skill: {skill}}}]");
    sandbox.skill("a@1", BAD_THRESHOLD).skill("a@2", "description: d").skill("a@3", BAD_THRESHOLD);
    sandbox.skill("a@4", &calls("new")).skill("a@5", &calls("new")).skill("new", "description: d");
    let a = json!({"stable": "2.0.0", "withdrawn": ["3.0.0"], "canary": {"version": "4.0.0", "percent": 5}});
    sandbox.write("versions.json", json!({"format": 1, "skills": {"a": a}}).to_string());
    let expected = ["warning stale-registry registry.json", "error unknown-skill skills/definitions/a/v4.yaml"];
    assert_eq!(findings(&sandbox, ""), expected);
}

#[test]
fn two_files_for_one_version_are_one_error() {
    let sandbox = Sandbox::new();
    sandbox.skill("a@1", "description: d").skill("a@1.0.0", "description: d");
    assert_eq!(findings(&sandbox, ""), ["error duplicate-name skills/definitions/a/v1.0.0.yaml"]);
}

#[test]
fn paths_narrow_the_run_and_need_not_be_in_the_library_at_hand() {
    let sandbox = Sandbox::new();
    sandbox.skill("a", BAD_THRESHOLD).skill("b", "description: d\nnext_skills: [a]");
    sandbox.run("lint skills/definitions/b").exits(0).prints("Checked 1 file");
    sandbox.run("lint skills/definitions/b skills/definitions/a/v1.0.0.yaml").exits(1).prints("Checked 2 files");
    assert_eq!(findings(&sandbox, "."), findings(&sandbox, ""));

    let dangling = "name: c\ndescription: d\nnext_skills: [a, gone]";
    sandbox.write("skills/candidates/c/v1.yaml", dangling).write("elsewhere/c.yaml", dangling);
    assert_eq!(findings(&sandbox, "skills/candidates"), ["error unknown-skill skills/candidates/c/v1.yaml"]);
    sandbox.run("lint --strict elsewhere/c.yaml").exits(0).prints("Checked 1 file");
    sandbox.write("vendor/x/SKILL.md", "---\nname: y\ndescription: d\n---\n");
    for path in ["vendor", "vendor/x/SKILL.md"] {
        assert_eq!(findings(&sandbox, path), ["warning folder-mismatch vendor/x/SKILL.md"]);
    }

    let loose = "name: e\ndescription: d\nsteps: []";
    sandbox.write("flows/e.yaml", loose).write("flows/package.json", r#"{"name": "p", "description": "d"}"#);
    sandbox.run("lint flows").exits(0).prints("Checked 1 file");
    sandbox.write("vendor/e.yaml", loose).run("lint vendor").exits(0).prints("Checked 2 files");

    sandbox.run("lint nowhere").exits(2).complains("nowhere");
    sandbox.write("notes.txt", "").run("lint notes.txt").exits(2).complains("there is no skill in notes.txt");
}

#[test]
fn a_rule_explains_itself_without_a_library() {
    Sandbox::new().run("lint --explain bare-word").exits(0).prints("bare-word (error)").prints("is read as");
    Sandbox::new().run("lint --explain bare-wrod").exits(2).complains("did you mean `bare-word`?");
}

#[test]
fn sixty_branches_and_a_fan_out_of_calls_are_analysed_without_listing_paths() {
    let sandbox = Sandbox::new();
    let branch = |n| format!("\n- {{action: branch, condition: context.c{n}, then: [{{action: t, output_key: x}}]}}");
    let branches: String = (0..60).map(branch).collect();
    sandbox.skill("wide", &format!("description: d\nsteps:{branches}\n- {{type: reply, message: '{{{{x}}}}'}}"));
    for level in 0..=17 {
        let calls = format!("{{type: skill_call, skill: s{}}},", level + 1).repeat(if level < 17 { 9 } else { 0 });
        sandbox.skill(&format!("s{level}"), &format!("description: d\nsteps: [{calls}]"));
    }
    let run = sandbox.run("lint").exits(1).prints("partly-set-variable").prints("limit of 16 levels: s0 → s1");
    assert_eq!(run.stdout.matches("[call-cycle]").count(), 1);
}

#[test]
fn sarif_fits_its_schema() {
    let sandbox = Sandbox::new();
    let skill = "---\nname: 会议\ndescription: d\n'{0}[a](b)': 1\n---\n";
    sandbox.write("skills/a b#/SKILL.md", skill).write("skills/会议/SKILL.md", skill);
    let log = sandbox.run("lint --format sarif").exits(1).json();
    let sarif = validator("tests/data/sarif-schema-2.1.0.json");
    sarif.validate(&log).unwrap();
    assert!(!sarif.is_valid(&json!({"version": "2.1.0", "runs": [{}]})));
    let result = |rule| log["runs"][0]["results"].as_array().unwrap().iter().find(|it| it["ruleId"] == rule).unwrap();
    let place = json!({
        "artifactLocation": {"uri": "skills/a%20b%23/SKILL.md"},
        "region": {"startLine": 2, "startColumn": 7, "endLine": 2, "endColumn": 9},
    });
    assert_eq!(result("duplicate-name")["locations"][0]["physicalLocation"], place);
    assert_eq!(result("duplicate-name")["relatedLocations"].as_array().unwrap().len(), 1);
    assert!(result("foreign-key")["message"]["text"].as_str().unwrap().contains(r"{{0}}\[a\](b)"));
    sarif.validate(&Sandbox::shipped().run("lint --format sarif").exits(0).json()).unwrap();
}

#[cfg(unix)]
#[test]
fn code_hosts_get_described_rules_and_real_paths_from_the_root() {
    let sandbox = Sandbox::new();
    sandbox.git("init").exits(0);
    sandbox.write("shared/a/SKILL.md", "---\nname: a\n---\n").write("src/main.c", "").write(".claude/skills/.keep", "");
    std::os::unix::fs::symlink("../../shared/a", sandbox.path(".claude/skills/a")).unwrap();
    let from_src =
        |line| crate::support::Run::from(sandbox.command(line).current_dir(sandbox.path("src")).output().unwrap());
    from_src("lint --format github").prints("::error file=shared/a/SKILL.md,");
    let run = from_src("lint --format sarif").json()["runs"][0].clone();
    let result = &run["results"][0];
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "shared/a/SKILL.md");
    assert!(result["partialFingerprints"]["primaryLocationLineHash"].as_str().unwrap().ends_with(":1"));
    let rule = &run["tool"]["driver"]["rules"][0];
    let explained = sandbox.run(&format!("lint --format json --explain {}", rule["id"].as_str().unwrap())).json();
    let summary = explained["explanation"].as_str().unwrap().lines().next().unwrap();
    for part in ["shortDescription", "fullDescription", "help"] {
        assert!(rule[part]["text"].as_str().unwrap().starts_with(summary), "{rule}");
    }
}

#[test]
fn more_annotations_than_github_shows_are_counted() {
    let sandbox = Sandbox::new();
    for number in 1..=11 {
        sandbox.write(&format!("skills/s{number}/SKILL.md"), "no front matter");
        let printed = sandbox.run("lint --format github").exits(1).stdout;
        assert_eq!(printed.starts_with("::notice title=skillbook::11 errors"), number == 11, "{printed}");
    }
}

#[test]
fn a_github_annotation_is_one_line_whatever_the_skill_says() {
    let sandbox = Sandbox::new();
    sandbox.write("skills/definitions/a,b/v1.json", r#"{"name": "a", "description": "d", "100%\n::stop": 1}"#);
    let run = sandbox.run("lint --format github").exits(0).prints(
        "::warning file=skills/definitions/a%2Cb/v1.json,line=1,col=35,title=unknown-key::unknown key `100%25\\n::stop`%0Ahelp: ",
    );
    assert!(run.stdout.lines().all(|line| line.starts_with("::warning ") || line.starts_with("::notice ")));
}

#[test]
fn the_schemas_take_the_example_library_and_refuse_a_slip() {
    for (schema, folder, slip) in [
        ("skill", "skills/definitions", json!({"name": "a", "description": "d", "trigers": []})),
        ("scenarios", "skills/scenarios", json!([{"id": "a", "input": "i", "expect": {"skil": "a"}}])),
    ] {
        let validator = validator(&format!("schemas/{schema}.json"));
        for file in walkdir::WalkDir::new(project(folder)).into_iter().flatten().filter(|it| it.file_type().is_file()) {
            let value: Value = serde_yaml::from_slice(&std::fs::read(file.path()).unwrap()).unwrap();
            validator.validate(&value).unwrap_or_else(|error| panic!("{}: {error}", file.path().display()));
        }
        assert!(!validator.is_valid(&slip));
    }
    let sidecar = validator("schemas/sidecar.json");
    assert!(sidecar.is_valid(&json!({"constraints": [{"before": "Bash", "require": "false"}], "persistent": true})));
    assert!(!sidecar.is_valid(&json!({"constraint": []})));
    let config = validator("schemas/config.json");
    assert!(config.is_valid(&json!({"lint": {"rules": {"secret": "off"}}})));
    assert!(!config.is_valid(&json!({"lint": {"rules": {"secret": "never"}}})));
}
