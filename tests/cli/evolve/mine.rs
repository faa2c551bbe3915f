use serde_json::{Value, json};

use super::{outcome, record, refund_run, shop};
use crate::support::Sandbox;

/// The definition of each new candidate.
pub(super) fn mined(sandbox: &Sandbox) -> Vec<Value> {
    let report = sandbox.run("evolve mine --format json").exits(0).json();
    report["candidates"].as_array().unwrap().iter().map(|it| sandbox.read_json(it["file"].as_str().unwrap())).collect()
}

/// Refunds, of which every other one has this call in the middle.
fn half_with(tool: &str) -> impl Iterator<Item = Value> {
    (0..12).map(move |number| {
        let mut trace = refund_run(number);
        if number % 2 == 0 {
            trace["calls"].as_array_mut().unwrap().insert(1, json!({"tool": tool, "result": "fine"}));
        }
        trace
    })
}

fn calls(skill: &Value) -> Vec<&Value> {
    skill["steps"].as_array().unwrap().iter().filter(|step| step["type"] == "tool_call").collect()
}

#[test]
fn a_candidate_traces_its_arguments_and_passes_its_own_scenarios() {
    let sandbox = shop();
    record(&sandbox, (0..12).map(refund_run));
    let [skill] = &mined(&sandbox)[..] else { panic!("not one candidate") };
    let (name, [find, refund]) = (skill["name"].as_str().unwrap(), &calls(skill)[..]) else { panic!("{skill:#}") };
    assert!(name.contains("refund") && skill["auto_generated"] == true, "{skill:#}");
    assert!(skill["confidence"].as_f64().unwrap() > 0.7 && skill["source_trace"][0].is_string());
    let order = find["output_key"].as_str().unwrap();
    assert_eq!(
        refund["input_mapping"],
        json!({"payment": format!("{order}.payment"), "amount": format!("{order}.paid")})
    );

    sandbox.run(&format!("evolve review accept {name}")).exits(0);
    assert!(sandbox.run("replay --latest --format json").exits(0).json()["passed"].as_u64().unwrap() >= 3);
    sandbox.run("check").exits(0);
    assert!(mined(&sandbox).is_empty(), "it is a skill by now");
}

#[test]
fn what_a_skill_does_through_a_callee_or_a_loop_is_not_proposed_again() {
    let report = |steps: &str, outcome: &str| {
        let sandbox = shop();
        let lookup = format!("[{{action: find_order}}, {{type: reply, message: Found, outcome: {outcome}}}]");
        sandbox.skill("lookup", &format!("description: Finds an order\nsteps: {lookup}"));
        sandbox.skill("refunds", &format!("description: Refunds an order\nsteps: [{steps}]"));
        record(&sandbox, (0..12).map(refund_run));
        let run = sandbox.run("evolve mine").exits(0);
        run.stdout + &run.stderr
    };
    let steps = "{type: skill_call, skill: lookup}, {action: refund}";
    assert!(report(steps, "completed").contains("nothing new"));
    assert!(report(steps, "stopped").contains("without the call of `lookup`"));
    let in_a_loop = format!("{{type: for_each, items: orders, as: order, steps: [{steps}]}}");
    assert!(report(&in_a_loop, "completed").contains("nothing new"));
}

#[test]
fn a_read_may_be_optional_and_a_side_effect_never() {
    let optional = |tool| {
        let sandbox = shop();
        record(&sandbox, half_with(tool));
        let count = |skill: &Value| calls(skill).iter().filter(|step| step["optional"] == true).count();
        mined(&sandbox).iter().map(count).collect::<Vec<_>>()
    };
    assert_eq!(optional("read_notes"), [1]);
    assert_eq!(optional("notify"), [0, 0]);
}

#[test]
fn what_is_rare_unreliable_unjudged_or_a_single_call_is_no_candidate() {
    let with = |key: &str, value: Value, number| {
        let mut trace = refund_run(number);
        trace[key] = value;
        trace
    };
    let logs: [Vec<_>; 4] = [
        (0..2).map(refund_run).collect(),
        (0..12).map(|number| with("outcome", outcome(number < 8).into(), number)).collect(),
        (0..12).map(|number| with("outcome", Value::Null, number)).collect(),
        (0..12).map(|number| with("calls", json!([{"tool": "track"}, {"tool": "track"}]), number)).collect(),
    ];
    for traces in logs {
        let sandbox = shop();
        record(&sandbox, traces);
        assert_eq!(mined(&sandbox), [] as [Value; 0]);
    }
}

#[test]
fn nothing_personal_goes_into_git() {
    let sandbox = shop();
    let personal = ["wei@example.cn", "13812345678", "4111 1111 1111 1111"];
    let traces = (0..6).map(|number| {
        let mut trace = refund_run(number);
        trace["input"] = format!("{}, I am {}", trace["input"].as_str().unwrap(), personal.join(" or ")).into();
        trace["calls"][0]["result"]["contact"] = json!(personal);
        trace["calls"][1]["args"]["to"] = personal[0].into();
        trace
    });
    record(&sandbox, traces);
    assert_eq!(mined(&sandbox).len(), 1);
    sandbox.git("init").exits(0);
    sandbox.git("add skills").exits(0);
    let staged = sandbox.git("diff --cached").prints("<email>").prints("<phone>").prints("<card>").stdout;
    assert!(!personal.iter().any(|it| staged.contains(it)), "{staged}");
}

#[test]
fn hostile_tool_names_and_inputs_stay_text() {
    let sandbox = Sandbox::new();
    sandbox.run("init").exits(0);
    let calls = json!([{"tool": "../../up", "args": {"a b": "{{x}}"}}, {"tool": "/etc/x"}]);
    let trace = |id: u32| json!({"id": format!("t{id}"), "input": "{{oops}} \u{1b}[2J wipe it", "outcome": "success", "calls": calls});
    record(&sandbox, (0..5).map(trace));
    let report = sandbox.run("evolve mine --format json").exits(0).json();
    let file = report["candidates"][0]["file"].as_str().unwrap();
    assert!(file.starts_with("skills/candidates/") && !file.contains(".."), "{file}");
    assert!(!sandbox.run("evolve stats").exits(0).stdout.contains('\u{1b}'));
}

#[test]
fn keywords_are_neither_common_words_nor_pieces_of_each_other() {
    let sandbox = shop();
    let wordings =
        ["refund my order today", "refund this order quickly", "申请退款处理", "申请退款处理一下", "马上申请退款处理"];
    let traces = (0..20).map(|number| {
        let mut trace = refund_run(number);
        trace["input"] = format!("{} {}", wordings[number % 5], ["soon", "now", "asap", "kindly"][number % 4]).into();
        trace
    });
    record(&sandbox, traces);
    let keywords: Vec<String> = serde_json::from_value(mined(&sandbox)[0]["triggers"]["keywords"].take()).unwrap();
    let (english, chinese): (Vec<_>, Vec<_>) = keywords.iter().partition(|keyword| keyword.is_ascii());
    assert_eq!(english.iter().filter(|it| !it.contains(' ')).collect::<Vec<_>>(), [&"refund"], "{keywords:?}");
    assert!(chinese.len() <= 2 && chinese.iter().any(|it| it.contains("退款")), "{keywords:?}");
}

#[test]
fn a_greeting_is_no_example() {
    let sandbox = shop();
    let opened_with = |mut trace: Value, input: &str| {
        trace["input"] = input.into();
        trace
    };
    let refunds =
        (0..12).map(|number| opened_with(refund_run(number), ["Hello!", "good morning", "refund me"][number % 3]));
    let others = (0..6).map(|number| json!({"id": number, "input": "Good morning", "calls": [{"tool": "track"}]}));
    record(&sandbox, refunds.chain(others));
    assert_eq!(mined(&sandbox)[0]["triggers"]["examples"], json!(["refund me"]));
}
