//! Holds what is worked out from a flow's text to what the engine does with that flow.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Map, Value, json};

use super::*;
use crate::policy::{Answer, History};
use crate::skill::expression::{ErrorKind, EvalError};
use crate::skill::flow::{Flow, Site, is_path, variables};
use crate::skill::inputs::Inputs;
use crate::skill::{Place, Skill, from_yaml};

/// Few, so that inputs, results, keys of results and items keep taking each other's names.
const NAMES: [&str; 2] = ["x", "y"];
const RUNS_OF_EACH_FLOW: usize = 12;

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
struct Choices(std::iter::Cycle<std::vec::IntoIter<u8>>);

impl Choices {
    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[usize::from(self.0.next().unwrap()) % options.len()].clone()
    }

    fn value(&mut self) -> Value {
        self.pick(&["p", "q", "r"]).into()
    }

    /// Has each required name, and perhaps the others.
    fn map(&mut self, is_required: impl Fn(&str) -> bool) -> Map<String, Value> {
        let mut map = Map::new();
        for name in NAMES {
            if is_required(name) || self.pick(&[true, false]) {
                map.insert(name.into(), self.value());
            }
        }
        map
    }

    fn tool_answer(&mut self) -> Answer {
        match self.pick(&["map", "map", "text", "text", "error"]) {
            "map" => Answer::Returns(self.map(|_| false).into()),
            "text" => Answer::Returns(self.value()),
            _ => Answer::Error("down".into()),
        }
    }
}

fn play(skills: &[Skill], choices: &mut Choices) -> Run {
    let (earlier, find) = (History::default(), |name: &str| skills.iter().find(|skill| skill.name == name));
    let world = World { skills: &find, persistent: &[], earlier: &earlier, now: None };
    let inputs = Inputs::of(&skills[0]);
    let mut machine = Machine::start(&skills[0], "hello", &choices.map(|name| inputs.required.contains(name)));
    let mut response = None;
    loop {
        response = Some(match machine.advance(world, response) {
            Effect::Call { .. } => Response::Tool(choices.tool_answer()),
            Effect::Judge(_) => Response::Judge(Ok(choices.pick(&["p", "q"]).into())),
            Effect::Listen => Response::Message(choices.pick(&["yes", "yes", "p", "no"]).into()),
            Effect::End => return machine.into_run(),
        });
    }
}

fn check_order(skill: &Skill, flow: &Flow, run: &Run) -> Result<(), TestCaseError> {
    let mut performed: Vec<&Site> = Vec::new();
    for (reference, _) in run.trail.iter().filter(|(_, event)| *event == Event::Performed) {
        let Some(site) = flow.sites.iter().find(|site| Place { skill, step: site.step }.reference() == *reference)
        else {
            continue;
        };
        prop_assert!(site.reachable && flow.possible(flow.facts(site)), "{} is called unreachable", site.step.at);
        for earlier in &performed {
            prop_assert!(flow.can_precede(earlier, site), "{} came before {}", earlier.step.at, site.step.at);
        }
        if !performed.iter().any(|earlier| earlier.step.at == site.step.at) {
            performed.push(site);
        }
    }
    Ok(())
}

/// A path is the calls of a run that the flow itself ended, as against one that a failure cut short.
fn check_path(skills: &[Skill], run: &Run) -> Result<(), TestCaseError> {
    if run.ending.outcome == Outcome::Failed {
        return Ok(());
    }
    let mut tools: Vec<_> = run.calls.iter().map(|call| call.tool.as_str()).collect();
    tools.dedup();
    let find = |name: &str| skills.iter().find(|skill| skill.name == name);
    prop_assert!(is_path(&skills[0], &tools, &find), "{tools:?} is called no path");
    Ok(())
}

fn check_variables(skill: &Skill, flow: &Flow, run: &Run) -> Result<(), TestCaseError> {
    let Some(Cause::Expression(EvalError { kind: ErrorKind::Undefined { name }, message })) = &run.ending.cause else {
        return Ok(());
    };
    if !skill.all_steps().any(|step| run.ending.step == Some(Place { skill, step }.reference())) {
        return Ok(());
    }
    let is_declared = skill.inputs.iter().flatten().any(|input| input == name);
    // Lint takes the caller to supply every declared input.
    let was_withheld = is_declared && !run.context.contains_key(name);
    let is_reported = variables::unset(flow).iter().any(|unset| unset.name == name);
    // Without `inputs`, it says nothing of what the context holds.
    let is_unjudged = skill.inputs.is_none() && message.contains("context.");
    prop_assert!(is_reported || was_withheld || is_unjudged, "lint calls it set, but {message}");

    let inputs = Inputs::of(skill);
    let may_be_left_out = inputs.optional.contains(name.as_str()) || inputs.doubtful.contains(name.as_str());
    let is_the_flows_own = skill.all_steps().any(|step| step.output_key.as_ref() == Some(name));
    let is_hidden = skill.inputs.is_some() && !is_declared;
    prop_assert!(may_be_left_out || is_the_flows_own || is_hidden, "the required inputs were given, but {message}");
    Ok(())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(12), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_run_does_what_the_analyses_rule_out(
        main in definition("main", 5),
        callee in definition("callee", 2),
        runs in vec(vec(any::<u8>(), 23), RUNS_OF_EACH_FLOW).no_shrink(),
    ) {
        // The callee's own skill calls become tool calls, so that it does not call itself.
        let callee = callee.replace(r#""skill_call""#, r#""tool_call""#).replace(r#""skill":"#, r#""tool":"#);
        let skills = [from_yaml(&main), from_yaml(&callee)];
        let flow = Flow::of(&skills[0]);
        for choices in runs {
            let run = play(&skills, &mut Choices(choices.into_iter().cycle()));
            check_order(&skills[0], &flow, &run)?;
            check_path(&skills, &run)?;
            check_variables(&skills[0], &flow, &run)?;
        }
    }
}
