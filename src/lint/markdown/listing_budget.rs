use std::cmp::Reverse;

use crate::library::Library;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::report::Severity;
use crate::report::phrase::{count, list, quote};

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
    let latest = library.names().filter_map(|name| library.latest_of(name)).filter(|it| it.bundle().is_some());
    let listed = latest.filter_map(|it| it.skill.as_deref()).filter(|skill| !skill.manual);
    let sized = listed.map(|skill| {
        let texts = [&skill.name, &skill.description].into_iter().chain(&skill.when_to_use);
        (texts.map(|text| text.trim().chars().count()).sum::<usize>(), skill)
    });
    let mut sizes: Vec<_> = sized.collect();
    let (total, budget) = (sizes.iter().map(|(size, _)| size).sum::<usize>(), library.config.lint.listing_budget);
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
    faults.add(|| Fault::new(sizes[0].1.locate(&"/description".into()), message, hint).of_extent(total));
}
