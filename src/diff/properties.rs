//! What must hold for any flow. Few tools and conditions are used, so that steps are often alike.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::{Level, changes, required_bump};
use crate::skill::{Skill, from_yaml};

fn flows() -> impl Strategy<Value = Vec<Value>> {
    let condition = || select(vec!["x", "y > 1", "y > 2", "x and y"]);
    let tool = || select(vec!["a", "b", "c"]);
    let simple = prop_oneof![
        3 => tool().prop_map(|tool| json!({"action": tool})),
        1 => (tool(), condition()).prop_map(|(tool, test)| json!({"action": tool, "condition": test, "on_fail": "no"})),
        1 => select(vec!["sure?", "really?"]).prop_map(|text| json!({"type": "confirm", "message": text})),
        1 => select(vec!["x", "y"]).prop_map(|name| json!({"type": "ask", "message": "which?", "output_key": name})),
        1 => select(vec!["hi", "bye"]).prop_map(|text| json!({"type": "reply", "message": text})),
    ];
    let step = simple.prop_recursive(2, 8, 3, move |inner| {
        let arm = || prop::collection::vec(inner.clone(), 0..3);
        prop_oneof![
            2 => (condition(), arm(), arm())
                .prop_map(|(test, a, b)| json!({"action": "branch", "condition": test, "then": a, "else": b})),
            1 => (select(vec!["x", "y"]), arm())
                .prop_map(|(items, steps)| json!({"type": "for_each", "items": items, "as": "item", "steps": steps})),
        ]
    });
    prop::collection::vec(step, 0..6)
}

fn skill(steps: &[Value]) -> Skill {
    from_yaml(&json!({"name": "n", "description": "d", "inputs": ["x", "y"], "steps": steps}).to_string())
}

/// Leaves out the inputs: a step that reads a value ahead of its ask, or a lost ask, rightly makes that value required.
fn levels_of_step_changes(before: &Skill, after: &Skill) -> Vec<Level> {
    changes(before, after).iter().filter(|change| change.path != "inputs").map(|change| change.level).collect()
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn flows_have_no_change_exactly_when_they_are_equal(before in flows(), after in flows()) {
        prop_assert_eq!(changes(&skill(&before), &skill(&before)), []);
        prop_assert_eq!(changes(&skill(&before), &skill(&after)).is_empty(), before == after);
    }

    #[test]
    fn one_inserted_step_is_one_minor_change(before in flows(), others in flows(), place: Index) {
        let mut after = before.clone();
        after.insert(place.index(before.len() + 1), others.first().cloned().unwrap_or(json!({"action": "a"})));
        let (before, after) = (skill(&before), skill(&after));
        prop_assert_eq!(levels_of_step_changes(&before, &after), [Level::Minor]);
        prop_assert_eq!(levels_of_step_changes(&after, &before).len(), 1);
    }

    #[test]
    fn a_lost_call_confirm_ask_or_guard_is_major_whatever_else_changed(before in flows(), after in flows()) {
        let count = |steps: &[Value], text: &str| json!(steps).to_string().matches(text).count();
        if ["\"a\"", "\"b\"", "\"c\"", "\"confirm\"", "\"ask\""].iter().any(|tool| count(&after, tool) < count(&before, tool))
            || (count(&before, "on_fail") > 0 && count(&after, "on_fail") == 0)
        {
            prop_assert_eq!(required_bump(&changes(&skill(&before), &skill(&after))), Some(Level::Major));
        }
    }

    #[test]
    fn a_swap_of_two_calls_is_major(steps in flows(), first: Index, second: Index) {
        let with = |tools: [&str; 2]| {
            let mut steps = steps.clone();
            [first, second].iter().zip(tools).for_each(|(at, tool)| steps.insert(at.index(steps.len() + 1), json!({"action": tool})));
            skill(&steps)
        };
        prop_assert_eq!(required_bump(&changes(&with(["p", "q"]), &with(["q", "p"]))), Some(Level::Major));
    }

    #[test]
    fn a_removed_rule_is_major_in_any_body(before in "[a-c1 .。\n#*`|>-]{0,60}", after in "\\PC{0,40}") {
        let skill = |body: &str| Skill { instructions: Some(body.into()), ..skill(&[]) };
        let found = changes(&skill(&format!("Never share zebras.\n\n{before}")), &skill(&after));
        prop_assert_eq!(required_bump(&found), Some(Level::Major));
    }
}
