//! The Agent Skills specification, and what hosts add to it.

mod folder_mismatch;
mod foreign_key;
mod links;
pub mod listing_budget;
mod long_body;
mod long_field;
mod missing_link;
mod missing_name;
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
        missing_link::RULE,
        long_body::RULE,
        listing_budget::RULE,
    ],
};
