//! Holds what is worked out from a flow's text to what the engine does with that flow.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::generated::{Choices, definitions, play};
use super::*;
use crate::skill::expression::{EvalError, EvalErrorKind};
use crate::skill::flow::{Flow, Site, is_path, variables};
use crate::skill::inputs::Inputs;
use crate::skill::{Place, Skill, from_yaml};

const RUNS_OF_EACH_FLOW: usize = 12;

fn check_order(skill: &Skill, flow: &Flow, run: &Run) -> Result<(), TestCaseError> {
    let mut performed: Vec<&Site> = Vec::new();
    for (reference, _) in run.trail.iter().filter(|(_, event)| *event == RunEvent::Performed) {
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
    let Some(Cause::Expression(error)) = &run.ending.cause else {
        return Ok(());
    };
    let EvalError { kind: EvalErrorKind::Undefined { name }, message } = &**error else {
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
        texts in definitions(),
        runs in vec(vec(any::<u8>(), 23), RUNS_OF_EACH_FLOW).no_shrink(),
    ) {
        let skills = texts.map(|text| from_yaml(&text));
        let flow = Flow::of(&skills[0]);
        for choices in runs {
            let run = play(&skills, &mut Choices::new(choices), &|_, choices| choices.tool_answer());
            check_order(&skills[0], &flow, &run)?;
            check_path(&skills, &run)?;
            check_variables(&skills[0], &flow, &run)?;
        }
    }
}
