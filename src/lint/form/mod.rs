//! How a definition is written.

mod duplicate_key;
mod duplicate_name;
mod duplicate_step_id;
mod inexact_number;
mod invalid_name;
mod invalid_threshold;
mod invalid_value;
mod invisible_character;
pub(super) mod secret;
mod truncated_text;
pub(super) mod unknown_key;
pub(super) mod unquoted_template;
pub(super) mod unreadable;
pub(super) mod version_mismatch;

use super::Group;

pub const GROUP: Group = Group {
    title: "Form",
    rules: &[
        unreadable::RULE,
        duplicate_key::RULE,
        invalid_value::RULE,
        unknown_key::RULE,
        unquoted_template::RULE,
        truncated_text::RULE,
        inexact_number::RULE,
        invalid_name::RULE,
        duplicate_name::RULE,
        version_mismatch::RULE,
        duplicate_step_id::RULE,
        invalid_threshold::RULE,
        invisible_character::RULE,
        secret::RULE,
    ],
};
