//! The library as a whole, and its release state.

pub mod edited_release;
mod invalid_scenario;
mod invalid_setting;
pub mod missing_release;
mod mixed_folder;
mod no_scenario;
mod stale_registry;
mod stray_file;

use super::Group;

pub const GROUP: Group = Group {
    title: "Library and releases",
    rules: &[
        edited_release::RULE,
        missing_release::RULE,
        stale_registry::RULE,
        stray_file::RULE,
        mixed_folder::RULE,
        invalid_scenario::RULE,
        no_scenario::RULE,
        invalid_setting::RULE,
    ],
};
