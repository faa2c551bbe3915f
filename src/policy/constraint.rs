//! Checks a call against a skill's constraints.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Situation, Visible};
use crate::skill::expression::{EvalError, Scope};
use crate::skill::template::evaluate_all;
use crate::skill::variables::{Origin, Variables};
use crate::skill::{Action, Skill};

/// A constraint that a call would break.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BrokenConstraint {
    pub skill: String,
    pub tool: String,
    pub require: String,
}

/// The first of the skill's constraints that the call would break.
pub fn broken(skill: &Skill, tool: &str, visible: &Visible) -> Result<Option<BrokenConstraint>, EvalError> {
    for check in skill.constraints.iter().flat_map(|constraint| &constraint.check) {
        if check.covers(tool) && !check.require.holds(visible)? {
            let require = check.require.text.clone();
            return Ok(Some(BrokenConstraint { skill: skill.name.clone(), tool: tool.into(), require }));
        }
    }
    Ok(None)
}

/// The variables of a skill that is not running, such as a persistent one: its inputs, and the latest result of each
/// of its lookups that the session has made.
pub fn recall(skill: &Skill, context: Map<String, Value>, situation: Situation) -> Variables {
    let mut variables = Variables::new(skill, context);
    for step in skill.all_steps() {
        let Action::ToolCall { tool, arguments, .. } = &step.action else { continue };
        let visible = situation.with(&variables);
        let Ok(args) = evaluate_all(arguments, &visible) else { continue };
        let latest = visible.calls(tool, &args).next().map(|call| call.result.clone());
        match latest {
            Some(result) => variables.keep(step, result, Origin::Tool),
            None => variables.miss(step),
        }
    }
    variables
}
