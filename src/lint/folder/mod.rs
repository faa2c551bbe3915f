//! The files beside a SKILL.md, and how the skill refers to them.

mod link_leaves_skill;
mod links;
mod missing_file;
mod missing_link;
mod reach;
mod unchecked_file;

use super::Group;

pub const GROUP: Group = Group {
    title: "A skill's folder",
    rules: &[missing_link::RULE, link_leaves_skill::RULE, missing_file::RULE, unchecked_file::RULE],
};
