//! The interpreter and the scenario format.

use serde_json::{Value, json};

use crate::support::Sandbox;

const REFUND: &str = "
description: Refunds an order
triggers: [refund]
params: {limit: 500}
steps:
  - {action: query_order, input: {id: '{{order_id}}'}, output_key: order}
  - {action: note, condition: order.status == 'paid', on_fail: 'Order {{order_id}} is not paid'}
  - id: large
    action: branch
    condition: order.amount > params.limit
    then: [{type: reply, message: under review, outcome: escalated}]
  - {id: pay, action: pay, input_mapping: {amount: order.amount}}";

fn with(skill: &str, scenarios: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.skill("main", skill).write("skills/scenarios/all.yaml", scenarios);
    sandbox
}

/// The verdict on one run of `main`, from a scenario that expects nothing in particular.
fn play(sandbox: &Sandbox, world: &str) -> Value {
    sandbox.write("skills/scenarios/all.yaml", format!("- {{id: s, expect: {{skill: main, never: [x]}}, {world}}}"));
    sandbox.run("replay --format json").json()["scenarios"][0].take()
}

fn calls_and_outcome(sandbox: &Sandbox, world: &str) -> Value {
    let verdict = play(sandbox, world);
    json!([verdict["tools"], verdict["outcome"]])
}

fn order(status: &str, amount: &str) -> String {
    format!("context: {{order_id: A1}}, mocks: {{query_order: {{returns: {{status: {status}, amount: {amount}}}}}}}")
}

#[test]
fn guards_branches_and_replies_decide_the_outcome() {
    let sandbox = with(REFUND, "");
    assert_eq!(
        calls_and_outcome(&sandbox, &order("paid", "500")),
        json!([["query_order", "note", "pay"], "completed"])
    );
    assert_eq!(calls_and_outcome(&sandbox, &order("paid", "500.01")), json!([["query_order", "note"], "escalated"]));
    assert_eq!(calls_and_outcome(&sandbox, &order("open", "1")), json!([["query_order"], "stopped"]));
}

#[test]
fn a_run_that_breaks_fails_its_scenario_and_names_the_cause() {
    let sandbox = with(REFUND, "");
    for (world, cause) in
        [(order("paid", "'900'"), "cannot order text"), ("judge: {}".into(), "`order_id` is undefined")]
    {
        let verdict = play(&sandbox, &world);
        assert_eq!([&verdict["status"], &verdict["outcome"]], ["failed", "failed"]);
        assert!(verdict["failures"][0].as_str().unwrap().contains(cause), "{verdict}");
    }
}

#[test]
fn a_failure_shows_where_the_calls_part() {
    let scenario = format!(
        "- id: big\n  expect: {{skill: main, tools: [query_order, note, pay]}}\n  {}",
        order("paid", "900").replacen(", mocks", "\n  mocks", 1)
    );
    let run = with(REFUND, &scenario).run("replay").exits(1);
    insta::assert_snapshot!(run.stdout, @r"
    FAILED big  skills/scenarios/all.yaml:1
      call 3 should be pay, but there is none
        expected  query_order, note, pay
        actual    query_order, note
        they part at step steps[2].then[0] (skills/definitions/main/v1.0.0.yaml:11)
        `order.amount > params.limit` was true at step `large` (skills/definitions/main/v1.0.0.yaml:8)

    0 scenarios passed, 1 failed
    ");
}

#[test]
fn each_fallback_does_what_it_says() {
    let cases = [
        ("retry", "[{error: x}, {returns: 1}]", json!([["a", "a", "b"], "completed"])),
        ("retry", "{error: x}", json!([["a", "a"], "failed"])),
        ("skip_and_continue", "{error: x}", json!([["a", "b"], "completed"])),
        ("reply_and_escalate", "{error: x}", json!([["a"], "escalated"])),
        ("skip_and_continue", "{timeout: true}", json!([["a"], "failed"])),
    ];
    for (fallback, mock, expected) in cases {
        let skill =
            format!("description: d\nsteps: [{{action: a}}, {{action: b}}]\nfallback: {{on_tool_failure: {fallback}}}");
        assert_eq!(
            calls_and_outcome(&with(&skill, ""), &format!("mocks: {{a: {mock}}}")),
            expected,
            "{fallback} {mock}"
        );
    }
}

#[test]
fn a_list_of_mocks_is_used_in_order_and_the_last_that_fits_repeats() {
    let calls = ["B", "A", "A", "A"].map(|sku| {
        format!("{{action: stock, input: {{sku: {sku}}}, output_key: n}}, {{action: saw, input: {{n: '{{{{n}}}}'}}}}")
    });
    let seen = [2, 1, 3, 3].map(|n| format!("stock, {{tool: saw, args: {{n: {n}}}}}"));
    let scenario = format!(
        "- id: s\n  mocks: {{stock: [{{when: {{sku: A}}, returns: 1}}, {{returns: 2}}, {{returns: 3}}, {{when: {{sku: C}}}}]}}\n  expect: {{skill: main, tools: [{}]}}",
        seen.join(", ")
    );
    let sandbox = with(&format!("description: d\nsteps: [{}]", calls.join(", ")), &scenario);
    sandbox.run("replay").exits(0);
    sandbox.edit("skills/scenarios/all.yaml", "{n: 1}", "{n: 7}").run("replay").exits(1).prints(r#"but has {"n":1}"#);
}

#[test]
fn a_callee_has_its_own_params_and_the_callers_constraints() {
    let sandbox = with(
        "description: d
params: {cap: 10}
steps:
  - {type: skill_call, skill: payer, input_mapping: {sum: wanted}, output_key: paid}
  - {action: after, condition: paid.receipt == 'r1'}
constraints: [{before: pay, require: args.sum <= params.cap}]",
        "",
    );
    sandbox.skill("payer", "description: d\nparams: {cap: 99}\nsteps: [{action: pay, condition: sum < params.cap, on_fail: no, input_mapping: {sum: sum}}]");
    let paying = |sum| {
        calls_and_outcome(
            &sandbox,
            &format!("context: {{wanted: {sum}}}, mocks: {{pay: {{returns: {{receipt: r1}}}}}}"),
        )
    };
    assert_eq!(paying(10), json!([["pay", "after"], "completed"]));
    assert_eq!(paying(11), json!([[], "failed"]));
    assert_eq!(paying(99), json!([[], "stopped"]));
}

#[test]
fn a_judge_needs_an_answer_among_its_choices() {
    let sandbox = with(
        "description: d\nsteps: [{id: sort, type: llm_judge, prompt: p, choices: [a, b], output_key: kind}, {action: t, condition: kind == 'b'}]",
        "",
    );
    assert_eq!(calls_and_outcome(&sandbox, "judge: {sort: b}"), json!([["t"], "completed"]));
    assert_eq!(calls_and_outcome(&sandbox, "judge: {kind: a}"), json!([[], "completed"]));
    for world in ["judge: {kind: c}", "judge: {}"] {
        assert_eq!(play(&sandbox, world)["status"], "failed");
    }
}

#[test]
fn runs_that_would_never_end_meet_a_limit() {
    let recursing = with("description: d\nsteps: [{type: skill_call, skill: main}]", "");
    assert!(play(&recursing, "judge: {}")["failures"].to_string().contains("16 levels"));
    let fanning = Sandbox::new();
    for level in 0..10 {
        let name = if level == 0 { "main".into() } else { format!("s{level}") };
        let calls = vec![format!("{{type: skill_call, skill: s{}}}", level + 1); if level < 9 { 20 } else { 0 }];
        fanning.skill(&name, &format!("description: d\nsteps: [{}]", calls.join(", ")));
    }
    assert!(play(&fanning, "judge: {}")["failures"].to_string().contains("10,000 steps"));
    let doubling = with(
        &format!(
            "description: d\nsteps: [{{type: skill_call, skill: main, input_mapping: {{x: '[{}]'}}}}]",
            ["x"; 500].join(",")
        ),
        "",
    );
    assert!(play(&doubling, "context: {x: seed}")["failures"].to_string().contains("MiB"));
}

#[test]
fn a_scenario_cannot_pass_by_accident() {
    let cases = [
        ("- {id: a, input: refund, expect: {skil: main}}", "did you mean `skill`?"),
        ("- {id: a, input: refund, expect: {skill: mian}}", "did you mean `main`?"),
        ("- {id: a, input: refund, expect: {}}", "expects nothing"),
        ("- {id: a, expect: {skill: main}}", "expects nothing"),
        ("- {id: a, input: x, expect: {skill: null}}\n- {id: a, input: y, expect: {skill: null}}", "already used"),
        ("- {id: a, input: x, mocks: {t: {status: paid}}, expect: {skill: main}}", "unknown key `status`"),
        ("- {id: a, input: refund, versions: '>=2', expect: {skill: main}}", "no scenario ran"),
        ("- {id: a, input: refund, expect: {skill: main, tools: }}", "write [] for no call"),
        ("", "there is no scenario"),
    ];
    for (scenarios, complaint) in cases {
        with(REFUND, scenarios).run("replay").exits(2).complains(complaint);
    }
}

#[test]
fn versions_decide_where_a_scenario_applies() {
    let sandbox = with(
        REFUND,
        "- {id: old, input: refund, versions: '<2', expect: {skill: main}}
- {id: alone, input: gift card, versions: {gift: absent}, expect: {skill: null}}
- {id: new, input: gift card, expect: {skill: gift}}",
    );
    sandbox.run("init").exits(0);
    sandbox.skill("main@2", REFUND).skill("gift", "description: Sells gift cards\ntriggers: [gift card]");
    let statuses = |line| {
        let report = sandbox.run(line).exits(0).json();
        report["scenarios"].as_array().unwrap().iter().map(|it| it["status"].clone()).collect::<Value>()
    };
    assert_eq!(statuses("replay --format json"), json!(["passed", "passed", "skipped"]));
    assert_eq!(statuses("replay --latest --format json"), json!(["skipped", "skipped", "passed"]));
    sandbox.run("replay --with main@2").exits(0).prints("skipped old: it is for main <2, not 2.0.0");
}

#[test]
fn json_and_json_lines_are_read_with_their_line_numbers() {
    let sandbox = with(REFUND, "");
    let scenario = |id: &str, skill| json!({"id": id, "input": "refund", "expect": {"skill": skill}});
    sandbox.write("skills/scenarios/a.json", json!([scenario("a", Some("main"))]).to_string());
    sandbox.write(
        "skills/scenarios/b.jsonl",
        format!("\u{feff}{}\r\n\r\n{}\r\n", scenario("b", Some("main")), scenario("c", None)),
    );
    sandbox.run("replay").exits(1).prints("FAILED c  skills/scenarios/b.jsonl:3").prints("2 scenarios passed");
    sandbox.run("replay --filter b").exits(0);
}

#[test]
fn an_unreadable_skill_in_the_view_leaves_no_verdict() {
    let sandbox = with(REFUND, "- {id: a, input: refund, expect: {skill: main}}");
    sandbox.write("skills/definitions/other/v1.json", "{").run("replay").exits(2).complains("other/v1.json");
}

#[test]
fn junit_keeps_users_text_as_text() {
    let sandbox = with(REFUND, r#"- {id: "<a&\e[0m>", input: refund, expect: {skill: null}}"#);
    sandbox.run("replay --format junit").exits(1).prints(r#"name="&lt;a&amp;\u{1b}[0m&gt;""#).prints("<failure");
}

#[test]
fn coverage_and_mutation_name_what_is_untested() {
    let scenario =
        format!("- {{id: s, expect: {{skill: main, tools: [query_order, note, pay]}}, {}}}", order("paid", "5"));
    let report = with(REFUND, &scenario).run("replay --coverage --mutate --format json").exits(0).json();
    let spots =
        |list: &Value| list.as_array().unwrap().iter().map(|it| json!([it["kind"], it["line"]])).collect::<Value>();
    assert_eq!(spots(&report["coverage"]["uncovered"]), json!([["guard", 7], ["branch", 10], ["step", 11]]));
    assert_eq!(spots(&report["mutation"]["missed"]), json!([["boundary", 8]]));
}

#[test]
fn loaded_checks_what_an_agent_would_be_given() {
    let sandbox = with(
        "description: Refunds\ntriggers: {keywords: [refund]}\npriority: 1\nsteps: [{type: skill_call, skill: identity}]",
        "
- {id: all, input: refund my parcel, expect: {skill: main, loaded: [tracking, identity, manners]}}
- {id: only-persistent, input: hello, expect: {loaded: [manners]}}
- {id: missing, input: my parcel, expect: {loaded: [tracking, main]}}",
    );
    sandbox.skill("tracking", "description: Tracks\ntriggers: {keywords: [parcel]}");
    sandbox.skill("identity", "description: Verifies").skill("manners", "description: Be kind\npersistent: true");
    let run = sandbox.run("replay").exits(1).prints("2 scenarios passed, 1 failed");
    run.prints("`load` would not give main\n    loaded    manners, tracking");
    sandbox.run("init").exits(0);
    sandbox.run("retire manners --force --reason test").exits(0);
    sandbox.run("replay").prints("manners is not in this view");
    sandbox.edit("skills/scenarios/all.yaml", "identity", "identiti");
    sandbox.run("replay").exits(2).complains("did you mean `identity`?");
}
