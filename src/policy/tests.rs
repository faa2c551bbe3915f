use serde_json::json;

use super::*;
use crate::skill::expression::parse_time;
use crate::skill::from_yaml;

use Verdict::{Allow, Ask, Deny, Unknown};

/// A session with an agent whose tools that begin with `get` only read.
struct Agent {
    policy: Policy,
    session: SessionFacts,
}

impl Agent {
    fn with(skills: &[&str]) -> Self {
        let skills: Vec<_> =
            skills.iter().map(|text| Arc::new(from_yaml(&format!("description: d\n{text}")))).collect();
        let read_only = ["get_order", "get_user", "get_item"].map(String::from).into();
        Self { policy: Policy::new(skills, read_only, Unlisted::Allow), session: SessionFacts::default() }
    }

    fn judge(&self, tool: &str, args: Value) -> Decision {
        self.policy.judge(&self.session, tool, args.as_object().unwrap(), parse_time("2026-01-05T12:00:00Z"))
    }

    fn answered(&mut self, tool: &str, args: Value, answer: Answer) -> Verdict {
        let decision = self.judge(tool, args.clone());
        let verdict = decision.verdict;
        self.session.history.push(decision.into_call(tool, args.as_object().unwrap().clone(), answer));
        verdict
    }

    #[track_caller]
    fn calls(&mut self, tool: &str, args: Value, result: Value) {
        self.expect(tool, args.clone(), Allow, &[]);
        self.answered(tool, args, Answer::Returns(result));
    }

    /// Gives the message.
    #[track_caller]
    fn expect(&self, tool: &str, args: Value, verdict: Verdict, rules: &[&str]) -> String {
        let decision = self.judge(tool, args);
        let found: Vec<_> = decision.objections.iter().map(|objection| objection.rule.as_str()).collect();
        assert_eq!((decision.verdict, &found[..]), (verdict, rules), "{}", decision.message());
        decision.message()
    }
}

const REFUND: &str = "
name: refund
inputs: [order_id, amount, user_id]
params: {limit: 100}
steps:
  - {id: who, type: tool_call, tool: get_user, input_mapping: {id: user_id}, output_key: user}
  - {id: look, type: tool_call, tool: get_order, input_mapping: {id: order_id}, output_key: order}
  - {id: large, type: reply, condition: amount > params.limit, message: 'Over {{params.limit}}.', outcome: escalated}
  - id: pay
    type: tool_call
    condition: order.status == 'paid' and order.user == user_id
    on_fail: Not refundable.
    tool: pay
    input_mapping: {id: order_id, amount: amount}
  - {id: mail, type: tool_call, tool: mail, input: {template: refunded}, input_mapping: {id: order_id}}
constraints: [{id: at-most-paid, text: Never more than was paid., before: pay, require: args.amount <= order.total}]
";

fn after_lookups(skills: &[&str]) -> Agent {
    let mut agent = Agent::with(skills);
    agent.calls("get_user", json!({"id": "u1"}), json!({}));
    agent.calls("get_order", json!({"id": "A"}), json!({"status": "paid", "total": 150, "user": "u1"}));
    agent
}

#[test]
fn guards_thresholds_and_constraints_bind_and_say_what_to_do() {
    let agent = after_lookups(&[REFUND]);
    agent.expect("mcp__my__shop__pay", json!({"id": "A", "amount": 100}), Allow, &[]);
    let message = agent.expect("pay", json!({"id": "A", "amount": 999}), Deny, &["large", "at-most-paid"]);
    for part in ["`amount` = 999", "`params.limit` = 100", "Over 100.", "`order.total` = 150", "Never more than"] {
        assert!(message.contains(part), "{message}");
    }
    let message = agent.expect("pay", json!({"id": "B", "amount": 5}), Deny, &["look"]);
    assert!(message.contains(r#"Call `get_order` with {"id":"B"} first"#), "{message}");
    agent.expect("pay", json!({"id": "A", "amount": 5, "to": "me"}), Deny, &["pay"]);
    assert_eq!(agent.judge("pay", json!({"id": "A"})).verdict, Deny);
    assert_eq!(agent.judge("pay", json!({"id": "A", "amount": "5"})).verdict, Deny);
    agent.expect("mail", json!({"id": "A", "template": "refunded"}), Deny, &["pay"]);
}

#[test]
fn the_context_and_the_latest_result_count() {
    let mut agent = after_lookups(&[REFUND]);
    agent.calls("get_user", json!({"id": "u2"}), json!({}));
    let call = json!({"id": "A", "amount": 5});
    agent.expect("pay", call.clone(), Allow, &[]);
    agent.session.context.insert("user_id".into(), "u2".into());
    agent.expect("pay", call.clone(), Deny, &["pay"]);
    agent.session.context.clear();
    agent.calls("get_order", json!({"id": "A"}), json!({"status": "cancelled", "total": 150, "user": "u1"}));
    agent.expect("pay", call.clone(), Deny, &["pay"]);
    agent.answered("get_order", json!({"id": "A"}), Answer::Error("down".into()));
    agent.expect("pay", call.clone(), Deny, &["look"]);
    agent.answered("get_order", json!({"id": "A"}), Answer::Unrecorded);
    agent.expect("pay", call, Unknown, &["pay", "at-most-paid"]);
}

#[test]
fn one_lookup_never_pays_twice() {
    let twin = REFUND.replace("name: refund", "name: twin");
    let mut agent = after_lookups(&[REFUND, &twin]);
    let call = json!({"id": "A", "amount": 5});
    let order = json!({"status": "paid", "total": 150, "user": "u1"});
    assert_eq!(agent.answered("pay", call.clone(), Answer::Error("busy".into())), Allow);
    assert_eq!(agent.answered("pay", call.clone(), Answer::Pending), Allow);
    agent.expect("pay", json!({"id": "A", "amount": 6}), Deny, &["pay"]);
    agent.session.history.settle(3, Answer::Returns(json!({})));
    agent.calls("mail", json!({"id": "A", "template": "refunded"}), json!({}));
    agent.calls("get_user", json!({"id": "u1"}), json!({}));
    agent.expect("pay", call.clone(), Deny, &["pay"]);
    agent.calls("get_order", json!({"id": "B"}), order.clone());
    agent.calls("pay", json!({"id": "B", "amount": 5}), json!({}));
    agent.calls("get_order", json!({"id": "A"}), order);
    agent.calls("pay", call, json!({}));
}

#[test]
fn a_judge_may_have_given_any_answer_but_only_one() {
    let mut agent = Agent::with(&["
name: goodwill
steps:
  - {id: kind, type: llm_judge, prompt: p, choices: [small, large], output_key: kind}
  - {id: why, type: llm_judge, prompt: p, choices: [late, lost], output_key: why}
  - {id: check, type: tool_call, condition: kind == 'large', tool: get_user}
  - {id: sure, type: confirm, condition: kind != 'small', message: 'Give it for {{why}}?'}
  - {id: give, type: tool_call, tool: give, input_mapping: {why: why, amount: 10 if kind == 'small' else 50}}
"]);
    agent.expect("give", json!({"why": "late", "amount": 10}), Allow, &[]);
    agent.expect("give", json!({"why": "bored", "amount": 10}), Deny, &["why"]);
    agent.expect("give", json!({"why": "late", "amount": 50}), Deny, &["check"]);
    agent.calls("get_user", json!({}), json!({}));
    assert!(agent.expect("give", json!({"why": "late", "amount": 50}), Ask, &["sure"]).ends_with("Give it for late?"));
    agent.expect("give", json!({"why": "late", "amount": 51}), Deny, &["give"]);
}

#[test]
fn a_cap_written_with_min_binds_and_a_missing_input_is_unknown() {
    let mut agent = Agent::with(&["
name: credit
steps:
  - {type: llm_judge, prompt: p, output_key: asked}
  - {id: trial, type: reply, condition: trial is defined, message: m, outcome: stopped}
  - {id: give, type: tool_call, condition: tier == 'gold', tool: give, input_mapping: {amount: 'min(asked, 20)'}}
"]);
    assert!(agent.expect("give", json!({"amount": 20}), Unknown, &["give"]).contains("context has no `tier`"));
    agent.session.context.insert("tier".into(), "gold".into());
    agent.expect("give", json!({"amount": 7}), Allow, &[]);
    agent.expect("give", json!({"amount": 21}), Deny, &["give"]);
}

#[test]
fn a_loop_licenses_each_item_once() {
    let mut agent = Agent::with(&["
name: items
steps:
  - {id: look, type: tool_call, tool: get_order, input_mapping: {id: id}, output_key: order}
  - id: each
    type: for_each
    condition: calls('pay', id=id) == []
    on_fail: Done before.
    items: order.lines
    as: line
    steps: [{id: pay, type: tool_call, tool: pay, input_mapping: {id: id, sku: line.sku}}]
  - {id: mail, type: tool_call, tool: mail, input_mapping: {id: id}}
"]);
    let pay = |sku: &str| json!({"id": "A", "sku": sku});
    agent.calls("get_order", json!({"id": "A"}), json!({"lines": [{"sku": "x"}, {"sku": "y"}, {"sku": "x"}]}));
    agent.expect("pay", pay("z"), Deny, &["each"]);
    agent.calls("pay", pay("y"), json!({}));
    assert_eq!(agent.judge("pay", pay("y")).verdict, Deny);
    assert_eq!(agent.judge("mail", json!({"id": "A"})).verdict, Deny);
    agent.calls("pay", pay("x"), json!({}));
    agent.calls("pay", pay("x"), json!({}));
    assert_eq!(agent.judge("pay", pay("x")).verdict, Deny);
    agent.calls("mail", json!({"id": "A"}), json!({}));
}

#[test]
fn the_rounds_of_a_judges_list_count_against_its_total() {
    let mut agent = Agent::with(&["
name: items
steps:
  - {id: look, type: tool_call, tool: get_order, input_mapping: {id: id}, output_key: order}
  - {type: llm_judge, prompt: p, output_key: request}
  - id: total
    type: reply
    condition: len(request.items) < 2 or sum(item.amount for item in request.items) > order.total
    message: m
    outcome: stopped
  - type: for_each
    items: request.items
    as: item
    steps: [{id: pay, type: tool_call, tool: pay, input_mapping: {id: id, sku: item.sku, amount: item.amount}}]
"]);
    let pay = |sku: &str, amount: u32| json!({"id": "A", "sku": sku, "amount": amount});
    agent.calls("get_order", json!({"id": "A"}), json!({"total": 100}));
    agent.calls("pay", pay("x", 40), json!({}));
    agent.expect("pay", pay("x", 40), Deny, &["pay"]);
    agent.expect("pay", pay("y", 61), Deny, &["total"]);
    agent.calls("pay", pay("y", 60), json!({}));
}

#[test]
fn a_callers_values_and_a_callees_guards_both_count() {
    let mut agent = Agent::with(&[
        "
name: outer
steps:
  - {type: skill_call, skill: extract, output_key: found}
  - {id: note, type: tool_call, tool: note, input: {path: '/orders/{{found.amount}}'}}
  - {type: skill_call, skill: inner, input: {limit: 50}, input_mapping: {amount: found.amount}}
",
        "
name: extract
steps:
  - {type: llm_judge, prompt: p, output_key: amount}
  - {id: sane, type: reply, condition: amount == 'all', message: m, outcome: stopped}
",
        "
name: inner
inputs: [amount, limit]
steps: [{id: pay, type: tool_call, condition: len(amount) <= limit, tool: pay, input_mapping: {amount: amount}}]
",
    ]);
    agent.expect("note", json!({"path": "/orders/all"}), Deny, &["sane"]);
    agent.expect("note", json!({"path": "/etc/passwd"}), Deny, &["note"]);
    agent.expect("pay", json!({"amount": "ten"}), Unknown, &["pay"]);
    agent.calls("note", json!({"path": "/orders/ten"}), json!({}));
    agent.expect("pay", json!({"amount": "ten"}), Allow, &[]);
}

#[test]
fn who_is_bound_by_which_constraints() {
    let cap = "name: cap\npersistent: true\nconstraints: [{id: cap, before: [pay, wire], require: args.amount <= 10}]";
    let once = "name: once\nconstraints: [{id: once, before: wire, require: \"calls('wire') == []\"}]";
    let mut agent = after_lookups(&[REFUND, cap, once]);
    agent.expect("pay", json!({"id": "A", "amount": 11}), Deny, &["cap"]);
    agent.expect("wire", json!({"amount": 11}), Deny, &["cap"]);
    agent.answered("wire", json!({"amount": 1}), Answer::Pending);
    agent.expect("wire", json!({"amount": 1}), Allow, &[]);
    agent.session.skills_in_use.insert("once".into());
    agent.expect("wire", json!({"amount": 1}), Unknown, &["once"]);
    agent.session.history.settle(2, Answer::Returns(json!({})));
    agent.expect("wire", json!({"amount": 1}), Deny, &["once"]);
    agent.expect("other", json!({}), Allow, &[]);
    agent.policy.unlisted = Unlisted::Deny;
    agent.expect("other", json!({}), Deny, &["unlisted"]);
}

#[test]
fn a_flow_with_too_many_paths_is_refused_and_does_not_hang() {
    let judge =
        |n| format!("{{type: llm_judge, prompt: p, output_key: j{n}}}, {{type: confirm, condition: j{n}, message: m}}");
    let forks: Vec<_> = (0..40).map(judge).collect();
    let last = "{id: pay, type: tool_call, tool: pay, input: {amount: 1}}";
    let agent = Agent::with(&[&format!("name: wide\nsteps: [{}, {last}]", forks.join(", "))]);
    agent.expect("pay", json!({"amount": 1}), Allow, &[]);
    agent.expect("pay", json!({"amount": 2}), Unknown, &["pay"]);
}

#[test]
fn a_lookup_before_a_skill_call_is_sought_by_the_value_that_the_call_shows() {
    let caller = "
name: damage
inputs: [order]
steps:
  - {id: look, type: tool_call, tool: get_order, input_mapping: {id: order}, output_key: found}
  - {type: skill_call, skill: pay_out, input_mapping: {target: order, sum: found.total, approved: found.broken}}";
    let callee = "
name: pay_out
inputs: [target, sum, approved]
steps: [{type: tool_call, condition: approved or sum < 10, on_fail: 'No.', tool: pay, input_mapping: {id: target, amount: sum}}]";
    let mut agent = Agent::with(&[caller, callee]);
    // More than would be tried one by one.
    for order in 0..300 {
        agent.calls("get_order", json!({"id": order}), json!({"total": 50, "broken": true}));
    }
    agent.expect("pay", json!({"id": 0, "amount": 50}), Allow, &[]);
    assert_ne!(agent.judge("pay", json!({"id": 300, "amount": 50})).verdict, Allow);
}
