//! The library as a whole, and its release state.

pub mod edited_release;
mod missing_release;

use super::Group;

pub const GROUP: Group = Group { title: "Library and releases", rules: &[edited_release::RULE, missing_release::RULE] };
