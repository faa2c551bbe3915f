use std::cmp::Reverse;

use crate::library::Library;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::report::Severity;
use crate::report::phrase::{count, list, quote};
use crate::skill::Skill;

pub const RULE: Rule = Rule {
    name: "listing-budget",
    severity: Severity::Warning,
    check: Check::Library(check),
    explanation: "The names and descriptions of all SKILL.md skills together exceed the budget.

A host shows the model this listing in every conversation, and past its budget cuts descriptions short, so that skills
stop triggering. The budget is `lint.listing_budget`, 8,000 characters by default. `when_to_use` counts; a skill with
`disable-model-invocation: true` does not.",
};

/// How many of the largest are named.
const NAMED: usize = 5;

fn check(library: &Library, faults: &mut Faults) {
    let latest = library.names().filter_map(|name| library.latest_of(name));
    let markdown = latest.filter(|definition| definition.bundle().is_some());
    let listed = markdown.filter_map(|definition| definition.skill.as_deref()).filter(|skill| !skill.manual);
    let mut sizes: Vec<_> = listed.map(|skill| (listed_characters(skill), skill)).collect();
    let total: usize = sizes.iter().map(|(size, _)| size).sum();
    let budget = library.config.lint.listing_budget;
    if total <= budget {
        return;
    }
    sizes.sort_by_key(|&(size, _)| Reverse(size));
    let largest = list(sizes.iter().take(NAMED).map(|(size, skill)| format!("{} ({size})", quote(&skill.name))));
    let skills = count(sizes.len(), "skill");
    let message = format!(
        "the listing of {skills} takes {total} characters, over the budget of {budget}; the largest: {largest}"
    );
    let hint = "shorten descriptions, remove skills, or raise `lint.listing_budget`";
    let (_, largest_skill) = sizes[0];
    faults.add(|| Fault::new(largest_skill.locate(&"/description".into()), message, hint).of_extent(total));
}

fn listed_characters(skill: &Skill) -> usize {
    let texts = [&skill.name, &skill.description].into_iter().chain(&skill.when_to_use);
    texts.map(|text| text.trim().chars().count()).sum()
}
