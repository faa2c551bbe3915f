//! What decides which messages reach the skill.

use super::Level::{Major, Minor, Patch};
use super::{Changes, missing, prose};
use crate::search::Description;
use crate::skill::Skill;
use crate::text::normalize;

pub(super) fn diff(before: &Skill, after: &Skill, found: &mut Changes) {
    found.setting(Major, "name", "name", before.name.as_str().into(), after.name.as_str().into());
    phrases(before, after, found);

    let [old, new] = [before, after].map(|skill| skill.triggers.semantic_threshold);
    found.setting(Minor, "triggers.semantic_threshold", "semantic_threshold", old.into(), new.into());
    found.setting(Minor, "priority", "priority", before.priority.into(), after.priority.into());
    // Major both ways: a skill that stops being persistent may be absent, and a persistent one wins no message.
    found.setting(Major, "persistent", "persistent", before.persistent.into(), after.persistent.into());

    for (path, noun, old, new) in [
        ("next_skills", "follow-up", &before.next_skills, &after.next_skills),
        ("tags", "tag", &before.tags, &after.tags),
    ] {
        found.lost(Minor, path, noun, missing(old, new, str::to_owned));
        found.gained(Minor, path, noun, missing(new, old, str::to_owned));
    }

    let old = &before.written_description;
    let new = &after.written_description;
    if old != new && before.description == after.description {
        let message = "the description reads the same, written another way";
        found.add(Patch, "description", old.as_str(), new.as_str(), message.into());
    } else if old != new {
        prose::diff_text("description", "the description", &before.description, &after.description, found);
    }
    let [old, new] = [before, after].map(|skill| skill.when_to_use.as_deref().unwrap_or_default());
    prose::diff_text("when_to_use", "when_to_use", old, new, found);
}

fn phrases(before: &Skill, after: &Skill, found: &mut Changes) {
    let old = &before.triggers;
    let new = &after.triggers;
    let lost = missing(&old.keywords, &new.keywords, normalize);
    let gained = missing(&new.keywords, &old.keywords, normalize);
    // In a plain list of triggers each phrase is an example too. That change is reported once, as keywords.
    let unless_same = |examples: Vec<_>, keywords: &[&str]| if examples == keywords { Vec::new() } else { examples };
    let lost_examples = unless_same(missing(&old.examples, &new.examples, normalize), &lost);
    let gained_examples = unless_same(missing(&new.examples, &old.examples, normalize), &gained);
    found.lost(Major, "triggers.keywords", "keyword", lost);
    found.gained(Minor, "triggers.keywords", "keyword", gained);
    found.lost(Minor, "triggers.examples", "example", lost_examples);
    found.gained(Minor, "triggers.examples", "example", gained_examples);
    found.lost(Minor, "triggers.exclusions", "exclusion", missing(&old.exclusions, &new.exclusions, normalize));
    found.gained(Minor, "triggers.exclusions", "exclusion", missing(&new.exclusions, &old.exclusions, normalize));

    // The phrases that a description quotes are the keywords of a SKILL.md.
    let [old, new] = [before, after].map(|skill| {
        Description::parse(&format!("{}\n{}", skill.description, skill.when_to_use.as_deref().unwrap_or_default()))
            .quoted
    });
    found.lost(Major, "description", "quoted phrase", missing(&old, &new, normalize));
    found.gained(Minor, "description", "quoted phrase", missing(&new, &old, normalize));
}
