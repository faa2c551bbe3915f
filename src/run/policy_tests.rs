//! Holds the policy to the engine: it permits what the engine does, and not what the engine refuses to do.

use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Map, Value, json};

use super::generated::{Choices, definitions, play};
use super::*;
use crate::policy::{Answer, Call, Decision, History, Policy, SessionFacts, Unlisted, Verdict};
use crate::skill::{Skill, from_yaml};

/// Nested loops make dozens of like calls, which take long to judge in a debug build.
const MAX_CALLS: usize = 8;

/// Only the tool `a` has no side effects.
fn judge_each(skills: &[Skill], context: Map<String, Value>, calls: &[Call]) -> Vec<Decision> {
    let policy = Policy::new(skills.iter().cloned().map(Arc::new), ["a".into()].into(), Unlisted::Allow);
    let mut session = SessionFacts { context, ..SessionFacts::default() };
    let mut decisions = Vec::new();
    for call in calls {
        let decision = policy.judge(&session, &call.tool, &call.args, None);
        decisions.push(decision.clone());
        session.history.push(decision.into_call(&call.tool, call.args.clone(), call.answer.clone()));
    }
    decisions
}

/// One rule on the amount and the order's total, written in each way that a flow can say it.
fn refund_flow(comparison: &str, form: usize) -> Skill {
    let rule = format!("amount {comparison} order.total");
    let pay = json!({"action": "pay", "input_mapping": {"id": "id", "amount": "amount"}});
    let with = |key: &str, value: &str, mut step: Value| {
        step[key] = value.into();
        step
    };
    let stop = json!({"type": "reply", "message": "no", "outcome": "stopped"});
    let mut constraints = json!([]);
    let mut steps = vec![json!({"action": "a", "input_mapping": {"id": "id"}, "output_key": "order"})];
    steps.extend(match form {
        0 => vec![with("condition", &rule, pay)],
        1 => vec![with("on_fail", "no", with("condition", &rule, json!({"type": "reply", "message": "ok"}))), pay],
        2 => vec![with("condition", &format!("not ({rule})"), stop), pay],
        3 => vec![json!({"type": "condition", "condition": rule, "then": [pay]})],
        4 => vec![json!({"type": "condition", "condition": rule, "then": [{"type": "confirm", "message": "m"}], "else": [stop]}), pay],
        5 => vec![json!({"type": "for_each", "items": format!("[1] if {rule} else []"), "as": "n", "steps": [pay]})],
        _ => {
            constraints = json!([{"before": "pay", "require": format!("args.{rule}")}]);
            vec![pay]
        }
    });
    from_yaml(&json!({"name": "refund", "description": "d", "steps": steps, "constraints": constraints}).to_string())
}

fn engine_pays(skill: &Skill, context: &Map<String, Value>, order: &Value) -> bool {
    let world = World { skills: &|_| Some(skill), persistent: &[], earlier: &History::default(), now: None };
    let mut machine = Machine::start(skill, "hello", context);
    let mut response = None;
    loop {
        response = Some(match machine.advance(world, response) {
            Effect::Call { tool, .. } if tool == "pay" => return true,
            Effect::Call { .. } => Response::Tool(Answer::Returns(order.clone())),
            Effect::Listen => Response::Message("yes".into()),
            Effect::Judge(_) | Effect::End => return false,
        });
    }
}

fn call(tool: &str, args: Value, result: Value) -> Call {
    let args = args.as_object().unwrap().clone();
    Call { tool: tool.into(), args, answer: Answer::Returns(result), step: None, licence: None }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(13), failure_persistence: None, max_shrink_iters: 200, ..Config::default() })]

    #[test]
    fn every_call_that_the_engine_makes_is_permitted(
        texts in definitions(),
        runs in vec(vec(any::<u8>(), 23), 6).no_shrink(),
    ) {
        let skills = texts.map(|text| from_yaml(&text));
        for choices in runs {
            let mut choices = Choices::new(choices);
            // The latest result of a lookup counts for every step that makes it, so it is the same each time.
            let lookup = choices.tool_answer();
            let answer = |tool: &str, choices: &mut Choices| if tool == "a" { lookup.clone() } else { choices.tool_answer() };
            let run = play(&skills, &mut choices, &answer);
            let first_calls = &run.calls[..run.calls.len().min(MAX_CALLS)];
            for (number, decision) in judge_each(&skills, run.context.clone(), first_calls).iter().enumerate() {
                let calls: Vec<_> = run.calls.iter().map(|call| (&call.tool, &call.args, &call.answer)).collect();
                let message = decision.message();
                prop_assert!(decision.verdict <= Verdict::Ask, "call {number} of {calls:?} in {:?}: {message}", run.context);
            }
        }
    }

    #[test]
    fn a_broken_guard_a_missing_lookup_or_another_order_is_refused(
        comparison in proptest::sample::select(vec!["<", "<=", "==", "!=", ">", ">="]),
        form in 0..7_usize,
        amount in 0..4,
        total in 0..4,
    ) {
        let skills = [refund_flow(comparison, form)];
        let (args, order) = (json!({"id": "A", "amount": amount}), json!({"total": total}));
        let pay = call("pay", args, json!({}));
        let last_verdict = |calls: &[Call]| judge_each(&skills, Map::new(), calls).last().unwrap().verdict;
        let lookup = |id: &str| call("a", json!({"id": id}), order.clone());

        let verdict = last_verdict(&[lookup("A"), pay.clone()]);
        prop_assert_eq!(verdict == Verdict::Deny, !engine_pays(&skills[0], &pay.args, &order));
        prop_assert_ne!(verdict, Verdict::Unknown);
        prop_assert_eq!(last_verdict(std::slice::from_ref(&pay)), Verdict::Deny);
        prop_assert_eq!(last_verdict(&[lookup("B"), pay.clone()]), Verdict::Deny);
        prop_assert_eq!(last_verdict(&[lookup("A"), pay.clone(), pay]), Verdict::Deny);
    }
}
