//! The Agent Skills specification, and the keys that hosts add to it.

mod folder_mismatch;
mod foreign_key;
pub mod listing_budget;
mod long_body;
mod long_field;
pub(super) mod missing_name;
mod wrong_type;

use super::Group;

pub const GROUP: Group = Group {
    title: "SKILL.md",
    rules: &[
        missing_name::RULE,
        folder_mismatch::RULE,
        long_field::RULE,
        wrong_type::RULE,
        foreign_key::RULE,
        long_body::RULE,
        listing_budget::RULE,
    ],
};
