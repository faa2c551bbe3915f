use serde_json::{Map, Value, json};

use super::*;
use crate::policy::{Answer, History};
use crate::skill::{Skill, from_yaml};
use crate::trace::Trace;

const RETURN_ITEMS: &str = r"
name: main
description: d
steps:
  - {type: ask, message: Which order?, output_key: order_id, pattern: 'A\d+'}
  - {action: look, input_mapping: {id: order_id}, output_key: order}
  - type: for_each
    items: order.items
    as: item
    steps:
      - {type: skill_call, skill: pay_one, input_mapping: {amount: item.price - 990.10}}
  - {type: reply, message: 'Paid {{sum(c.args.amount for c in calls(''pay''))}}'}
";

const PAY_ONE: &str = "
name: pay_one
description: d
fallback: {on_tool_failure: retry}
steps:
  - {type: llm_judge, prompt: why, choices: [broken], output_key: why}
  - {type: confirm, message: 'Pay {{amount}}?'}
  - {action: pay, input_mapping: {amount: amount, why: why}}
";

/// Runs to the end, and lets `at_pause` replace the machine before each answer.
fn play(skills: &[Skill], at_pause: impl Fn(Machine) -> Machine) -> Run {
    let (earlier, find) = (History::default(), |name: &str| skills.iter().find(|skill| skill.name == name));
    let world = World { skills: &find, persistent: &[], earlier: &earlier, now: None };
    let mut machine = Machine::start(&skills[0], "send these back", &Map::new());
    let mut messages = ["I forget", "A1, no, Ａ２", "hm", "yes", "好的"].into_iter();
    let mut payments = [Answer::Error("busy".into())].into_iter();
    let mut response = None;
    loop {
        let effect = machine.advance(world, response);
        machine = at_pause(machine);
        assert_eq!(machine.advance(world, None), effect, "with no answer, it asks for the same again");
        response = Some(match effect {
            Effect::Call { tool, .. } if tool == "look" => {
                Response::Tool(Answer::Returns(json!({"items": [{"price": 1000}, {"price": 990.3}]})))
            }
            Effect::Call { .. } => Response::Tool(payments.next().unwrap_or(Answer::Returns(Value::Null))),
            Effect::Judge(_) => Response::Judge(Ok("broken".into())),
            Effect::Listen => Response::Message(messages.next().unwrap().into()),
            Effect::End => return machine.into_run(),
        });
    }
}

#[test]
fn a_run_that_is_stored_and_read_back_at_every_pause_does_the_same() {
    let skills = [RETURN_ITEMS, PAY_ONE].map(from_yaml);
    let straight = play(&skills, |machine| machine);
    let stored = play(&skills, |machine| serde_json::from_str(&serde_json::to_string(&machine).unwrap()).unwrap());
    assert_eq!(json!(stored), json!(straight));
    let replies: Vec<_> = stored.replies().collect();
    assert_eq!(replies, ["Which order?", "Which order?", "Pay 9.9?", "Pay 9.9?", "Pay 0.2?", "Paid 10.1"]);
}

#[test]
fn a_run_becomes_a_trace_with_its_turns_among_its_calls() {
    let trace = json!(Trace::from(&play(&[RETURN_ITEMS, PAY_ONE].map(from_yaml), |machine| machine)));
    assert_eq!([&trace["skill"], &trace["outcome"], &trace["judge"]["why"]], ["main", "success", "broken"]);
    assert_eq!(trace["calls"][0]["args"], json!({"id": "A2"}));
    assert_eq!(trace["calls"][1]["error"], "busy");
    assert_eq!(trace["turns"][9], json!({"role": "user", "text": "好的", "after_calls": 3}));
}
