//! What makes a real host drop, refuse or mangle a SKILL.md. Seen on Claude Code 2.1.358 and Codex 0.177.3; what is
//! said of claude.ai and Copilot CLI comes from their documentation and their users' reports.

mod angle_bracket;
mod dollar_amount;
mod executed_example;
mod hidden_front_matter;
mod refused_upload;
mod skipped_file;
mod unstartable_skill;

use super::Group;

pub const GROUP: Group = Group {
    title: "Hosts",
    rules: &[
        skipped_file::RULE,
        hidden_front_matter::RULE,
        unstartable_skill::RULE,
        dollar_amount::RULE,
        executed_example::RULE,
        angle_bracket::RULE,
        refused_upload::RULE,
    ],
};
