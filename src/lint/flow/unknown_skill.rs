use crate::document::Pointer;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::report::phrase::{did_you_mean, quote};
use crate::skill::Step;

pub const RULE: Rule = Rule {
    name: "unknown-skill",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "A `skill_call` or `next_skills` names a skill that is not there.

A stable version can call only stable skills; a canary, other canaries too; a draft, the latest version of any skill.
A follow-up in `next_skills` that exists but is unreleased or retired is only a warning: it is just not fetched.",
};

/// In a library of more than twice this, a slip is looked for only among the names that sort near it.
const NEIGHBOURS: usize = 64;

#[derive(Clone, Copy)]
enum Mention<'a> {
    Call(&'a Step),
    /// By its position in `next_skills`.
    FollowUp(usize),
}

fn check(subject: &Subject, faults: &mut Faults) {
    let calls = subject.steps().filter_map(|step| Some((step.callee()?, Mention::Call(step))));
    let follow_ups = subject
        .skill
        .next_skills
        .iter()
        .enumerate()
        .map(|(position, name)| (name.as_str(), Mention::FollowUp(position)));
    for (name, place) in calls.chain(follow_ups).filter(|(name, _)| subject.resolve(name).is_none()) {
        let has_file = !subject.library.versions_of(name).is_empty();
        // A skill that is in the view but cannot be read has a finding of its own.
        if subject.view.gaps.iter().any(|gap| gap.name == name) {
            continue;
        }
        faults.add(|| {
            let at = match place {
                Mention::Call(step) => step.at.key("skill"),
                Mention::FollowUp(position) => Pointer::from("/next_skills").index(position),
            };
            let at = subject.skill.locate(&at);
            let releases = subject.library.releases(name);
            if !has_file && releases.is_none() {
                return Fault::new(at, format!("there is no skill named {}", quote(name)), suggestion(subject, name));
            }
            let message = format!("{} is not released", quote(name));
            Fault::new(at, message, "promote it, or remove the reference")
                .doubtful_if(matches!(place, Mention::FollowUp(_)))
        });
    }
}

fn suggestion(subject: &Subject, typed: &str) -> String {
    let skills = subject.view.skills();
    let position = skills.partition_point(|skill| skill.name.as_str() < typed);
    let start = position.saturating_sub(NEIGHBOURS).min(skills.len().saturating_sub(2 * NEIGHBOURS));
    let names = skills[start..].iter().take(2 * NEIGHBOURS).map(|skill| skill.name.as_str());
    did_you_mean(typed, names).unwrap_or_else(|| "use a skill's `name`, as `skillbook list` shows it".into())
}
