//! What the steps of a skill do.

pub(super) mod bare_word;
pub(super) mod call_cycle;
mod idle_constraint;
mod impossible_choice;
mod invalid_expression;
mod literal_argument;
mod missing_fallback;
mod partly_set_variable;
mod quoted_number;
pub(super) mod too_many_steps;
mod undefined_variable;
mod unknown_param;
pub(super) mod unknown_skill;
mod unreachable_step;
mod unsafe_retry;
mod unused_param;

use super::Group;

pub const GROUP: Group = Group {
    title: "Flow",
    rules: &[
        invalid_expression::RULE,
        bare_word::RULE,
        quoted_number::RULE,
        literal_argument::RULE,
        undefined_variable::RULE,
        partly_set_variable::RULE,
        unknown_param::RULE,
        unused_param::RULE,
        impossible_choice::RULE,
        unreachable_step::RULE,
        unknown_skill::RULE,
        call_cycle::RULE,
        idle_constraint::RULE,
        missing_fallback::RULE,
        unsafe_retry::RULE,
        too_many_steps::RULE,
    ],
};
