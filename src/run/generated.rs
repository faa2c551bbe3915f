//! Random flows and random runs of them, for property tests.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Map, Value, json};

use super::*;
use crate::policy::{Answer, History};
use crate::skill::Skill;
use crate::skill::inputs::Inputs;

/// Few, so that inputs, results, keys of results and items keep taking each other's names.
const NAMES: [&str; 2] = ["x", "y"];

fn name() -> impl Strategy<Value = &'static str> {
    select(&NAMES[..])
}

fn condition() -> impl Strategy<Value = String> {
    let forms = [
        "NAME == 'p'",
        "NAME == 'q'",
        "NAME != 'p'",
        "NAME is defined",
        "NAME is not defined",
        "NAME is defined and NAME == 'p'",
        "context.NAME is defined",
        "x == y",
        "len(calls('a')) == 0",
    ];
    (select(forms.to_vec()), name()).prop_map(|(form, name)| form.replace("NAME", name))
}

fn simple_step() -> impl Strategy<Value = Value> {
    let tool = || select(vec!["a", "b"]);
    let outcome = select(vec!["completed", "stopped"]);
    prop_oneof![
        4 => tool().prop_map(|tool| json!({"action": tool})),
        2 => (tool(), name()).prop_map(|(tool, name)| json!({"action": tool, "output_key": name})),
        1 => name().prop_map(|name| json!({"action": "b", "input_mapping": {"id": name}})),
        1 => name().prop_map(|name| json!({"type": "llm_judge", "prompt": "p", "choices": ["p", "q"], "output_key": name})),
        1 => name().prop_map(|name| json!({"type": "ask", "message": "m", "output_key": name})),
        1 => Just(json!({"type": "confirm", "message": "m"})),
        1 => Just(json!({"type": "skill_call", "skill": "callee"})),
        2 => name().prop_map(|name| json!({"type": "reply", "message": format!("{{{{{name}}}}}")})),
        1 => name().prop_map(|name| json!({"type": "reply", "message": format!("{{{{context.{name}}}}}")})),
        1 => outcome.prop_map(|outcome| json!({"type": "reply", "message": "m", "outcome": outcome})),
    ]
}

/// The step as it is, under a condition, or behind a guard.
fn gated(step: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    (step, condition(), 0..5).prop_map(|(mut step, condition, kind)| {
        if kind >= 2 {
            step["condition"] = condition.into();
        }
        if kind == 4 {
            step["on_fail"] = "refused".into();
        }
        step
    })
}

fn step() -> impl Strategy<Value = Value> {
    gated(simple_step()).prop_recursive(2, 12, 3, |inner| {
        let branch = (condition(), vec(inner.clone(), 1..3), vec(inner.clone(), 0..3)).prop_map(
            |(condition, then, other)| json!({"type": "condition", "condition": condition, "then": then, "else": other}),
        );
        let each = (select(vec!["['p', 'q']", "['q', 'r', 'p']", "[]"]), select(vec!["x", "item"]), vec(inner, 1..4))
            .prop_map(|(items, name, steps)| json!({"type": "for_each", "items": items, "as": name, "steps": steps}));
        prop_oneof![branch, gated(each)]
    })
}

fn definition(name: &'static str, most_steps: usize) -> impl Strategy<Value = String> {
    let inputs = select(vec![None, None, Some(vec![]), Some(vec!["x"]), Some(vec!["x", "y"])]);
    let recovery = select(vec!["skip_and_continue", "retry"]);
    (vec(step(), 1..=most_steps), inputs, recovery).prop_map(move |(steps, inputs, recovery)| {
        let mut skill =
            json!({"name": name, "description": "d", "fallback": {"on_tool_failure": recovery}, "steps": steps});
        if let Some(inputs) = inputs {
            skill["inputs"] = inputs.into();
        }
        skill.to_string()
    })
}

/// The choices that the caller, the tools, the judges and the user make in one run.
pub struct Choices(std::iter::Cycle<std::vec::IntoIter<u8>>);

impl Choices {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self(bytes.into_iter().cycle())
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[usize::from(self.0.next().unwrap()) % options.len()].clone()
    }

    pub fn value(&mut self) -> Value {
        self.pick(&["p", "q", "r"]).into()
    }

    /// Has each required name, and perhaps the others.
    pub fn map(&mut self, is_required: impl Fn(&str) -> bool) -> Map<String, Value> {
        let mut map = Map::new();
        for name in NAMES {
            if is_required(name) || self.pick(&[true, false]) {
                map.insert(name.into(), self.value());
            }
        }
        map
    }

    pub fn tool_answer(&mut self) -> Answer {
        match self.pick(&["map", "map", "text", "text", "error"]) {
            "map" => Answer::Returns(self.map(|_| false).into()),
            "text" => Answer::Returns(self.value()),
            _ => Answer::Error("down".into()),
        }
    }
}

/// A flow, and the skill that its `skill_call` steps run.
pub fn definitions() -> impl Strategy<Value = [String; 2]> {
    (definition("main", 5), definition("callee", 2)).prop_map(|(main, callee)| {
        // The callee's own skill calls become tool calls, so that it does not call itself.
        [main, callee.replace(r#""skill_call""#, r#""tool_call""#).replace(r#""skill":"#, r#""tool":"#)]
    })
}

pub fn play(skills: &[Skill], choices: &mut Choices, tool_answer: &dyn Fn(&str, &mut Choices) -> Answer) -> Run {
    let (earlier, find) = (History::default(), |name: &str| skills.iter().find(|skill| skill.name == name));
    let world = World { skills: &find, persistent: &[], earlier: &earlier, now: None };
    let inputs = Inputs::of(&skills[0]);
    let mut machine = Machine::start(&skills[0], "hello", &choices.map(|name| inputs.required.contains(name)));
    let mut response = None;
    loop {
        response = Some(match machine.advance(world, response) {
            Effect::Call { tool, .. } => Response::Tool(tool_answer(&tool, choices)),
            Effect::Judge(_) => Response::Judge(Ok(choices.pick(&["p", "q"]).into())),
            Effect::Listen => Response::Message(choices.pick(&["yes", "yes", "p", "no"]).into()),
            Effect::End => return machine.into_run(),
        });
    }
}
