//! Calls, checked against tools.json.

mod invalid_catalogue;
mod missing_argument;
mod unknown_argument;
mod unknown_scenario_tool;
mod unknown_tool;
mod unmet_requirement;

use super::Group;

pub const GROUP: Group = Group {
    title: "Tools",
    rules: &[
        invalid_catalogue::RULE,
        unknown_tool::RULE,
        missing_argument::RULE,
        unknown_argument::RULE,
        unmet_requirement::RULE,
        unknown_scenario_tool::RULE,
    ],
};
