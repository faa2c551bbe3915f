//! What routing and the model know a skill by.

mod excluded_trigger;
mod few_keywords;
mod hard_coded_value;
mod joined_phrases;
mod no_examples;
mod no_exclusions;
mod no_use_case;

use super::Group;

pub const GROUP: Group = Group {
    title: "Descriptions and triggers",
    rules: &[
        excluded_trigger::RULE,
        joined_phrases::RULE,
        no_use_case::RULE,
        few_keywords::RULE,
        no_examples::RULE,
        no_exclusions::RULE,
        hard_coded_value::RULE,
    ],
};
