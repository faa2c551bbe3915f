//! What the steps of a skill do.

mod call_cycle;
mod invalid_expression;
mod unknown_skill;

use super::Group;

pub const GROUP: Group =
    Group { title: "Flow", rules: &[invalid_expression::RULE, unknown_skill::RULE, call_cycle::RULE] };
