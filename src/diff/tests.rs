use super::*;
use crate::skill::from_yaml;

fn skill(rest: &str) -> Skill {
    from_yaml(&format!("name: n\ndescription: d\n{rest}"))
}

#[track_caller]
fn told(before: &str, after: &str) -> Vec<String> {
    let (before, after) = (skill(before), skill(after));
    assert_eq!((changes(&before, &before), changes(&after, &after)), (vec![], vec![]));
    changes(&before, &after).iter().map(|change| format!("{}: {}", change.level, change.message)).collect()
}

#[test]
fn a_param_is_told_plainly() {
    assert_eq!(told("params: {limit: 500}", "params: {limit: 300}"), ["minor: limit 500 → 300"]);
}

#[test]
fn one_inserted_step_is_one_change_even_when_ids_shift() {
    let before = "steps: [{id: s1, action: a}, {id: s2, action: b}]";
    let after = "steps: [{id: s1, action: x}, {id: s2, action: a}, {id: s3, action: b}]";
    assert_eq!(told(before, after), ["minor: adds the call of `x`"]);
}

#[test]
fn a_lost_guard_and_a_new_order_are_major() {
    let before = "steps: [{action: a}, {action: b, condition: ok, on_fail: sorry}]";
    assert_eq!(
        told(before, "steps: [{action: b}, {action: a}]"),
        [
            "major: reorders steps: the call of `a` now comes after the call of `b`",
            "major: removes the guard `ok` from the call of `b`"
        ]
    );
}
