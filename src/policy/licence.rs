//! What a call with side effects relied on. It is stored with the call, so that the same lookups can't pay twice.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::skill::StepRef;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Licence {
    /// The skill whose flow led to the call. The call's own step may be in a skill that this one runs.
    pub skill: String,
    /// The numbers of the earlier calls that the flow needed, in the flow's order.
    pub basis: Vec<usize>,
    /// The loops around the step, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rounds: Vec<Round>,
    /// The number of the first side effect in the same pass through the flow, unless this call is the first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Round {
    pub step: StepRef,
    /// The item's position in a list that is known. In any other list, what the call showed of the item.
    pub item: Value,
}
