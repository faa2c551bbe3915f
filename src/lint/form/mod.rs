//! How a definition is written.

mod duplicate_key;
mod duplicate_name;
mod invalid_value;
mod unknown_key;
mod unquoted_template;
mod unreadable;
mod version_mismatch;

use super::Group;

pub const GROUP: Group = Group {
    title: "Form",
    rules: &[
        unreadable::RULE,
        duplicate_key::RULE,
        invalid_value::RULE,
        unknown_key::RULE,
        unquoted_template::RULE,
        duplicate_name::RULE,
        version_mismatch::RULE,
    ],
};
