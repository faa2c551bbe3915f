use super::*;
use crate::skill::from_yaml;

const JUDGE: &str = "{type: llm_judge, prompt: p, choices: [p, q], output_key: j}";

/// What is said of `x` when a last step reads it under this condition.
fn verdict(steps: &str, condition: &str) -> &'static str {
    let last = format!("{{type: reply, condition: \"{condition}\", message: '{{{{x}}}}'}}");
    let skill = from_yaml(&format!("name: n\ndescription: d\ninputs: [a, b]\nsteps: [{steps}, {last}]"));
    match unset(&Flow::of(&skill))[..] {
        [] => "set",
        [Unset { name: "x", lack: Lack::Never { .. }, .. }] => "never",
        [Unset { name: "x", lack: Lack::Sometimes { .. }, .. }] => "sometimes",
        [Unset { name: "x", lack: Lack::InLoop { .. }, .. }] => "in a loop",
        _ => "something else",
    }
}

fn set_if(condition: &str) -> String {
    format!("{{action: t, condition: {condition}, output_key: x}}")
}

#[test]
fn branches_and_early_exits_are_followed() {
    let (set, exit) = ("{action: t, output_key: x}", "{type: reply, message: m, outcome: stopped}");
    let branch = |then: &str, other: &str| format!("{{action: branch, condition: a, then: [{then}], else: [{other}]}}");
    assert_eq!(verdict(&branch(set, set), "b"), "set");
    assert_eq!(verdict(&branch(set, exit), "b"), "set");
    assert_eq!(verdict(&branch(set, ""), "b"), "sometimes");
    assert_eq!(verdict(&branch(set, ""), "a"), "set");
    assert_eq!(verdict(&branch(set, ""), "not a"), "never");
    assert_eq!(verdict(&branch(&format!("{set}, {exit}"), ""), "b"), "never");
}

#[test]
fn conditions_that_make_a_read_safe_are_understood() {
    assert_eq!(verdict(&set_if("a > 5"), "a > 9 and x.ok"), "set");
    assert_eq!(verdict(&set_if("a > 5"), "a > 1"), "sometimes");
    assert_eq!(verdict(&set_if("a"), "x is defined and x > 1"), "set");
    assert_eq!(verdict(&set_if("a"), "x is defined or b"), "sometimes");
    assert_eq!(verdict(&[set_if("a > 5"), set_if("a <= 5")].join(","), "b"), "set");
    assert_eq!(verdict(&[JUDGE.into(), set_if("j == p"), set_if("j == q")].join(","), "b"), "set");
}

#[test]
fn a_condition_is_no_proof_once_its_variable_has_changed() {
    let change = "{action: t, output_key: a}";
    assert_eq!(verdict(&format!("{}, {change}", set_if("a > 5")), "a > 5"), "sometimes");
    assert_eq!(verdict(&format!("{}, {}, {change}", set_if("a > 5"), set_if("a <= 5")), "b"), "set");
}

#[test]
fn an_ask_sets_its_variable_and_a_loop_may_not() {
    assert_eq!(verdict("{type: ask, message: m, output_key: x}", "b"), "set");
    assert_eq!(verdict("{type: ask, message: m, output_key: x, condition: x is not defined}", "b"), "set");
    let (set, read) = ("{action: t, output_key: x}", "{type: reply, message: '{{x}}'}");
    let each = |name: &str, steps: &str| format!("{{type: for_each, items: a, as: {name}, steps: [{steps}]}}");
    assert_eq!(verdict(&each("item", &format!("{set}, {read}")), "b"), "in a loop");
    assert_eq!(verdict(&each("item", &format!("{set}, {read}")), "x is defined"), "set");
    assert_eq!(verdict(&each("item", &format!("{read}, {set}")), "x is defined"), "never");
    assert_eq!(verdict(&each("x", read), "b"), "never");
    assert_eq!(verdict(&each("x", read), "x is defined"), "set");
}
