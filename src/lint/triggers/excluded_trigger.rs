use crate::document::Pointer;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::report::phrase::quote;
use crate::text::{normalize, occurs};

pub const RULE: Rule = Rule {
    name: "excluded-trigger",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "A keyword or example holds one of the skill's own exclusions.

An exclusion always wins, so such a keyword can never trigger the skill. For an example it is a warning. The other way
round is fine: the exclusion `refund policy` narrows the keyword `refund`.",
};

/// Each phrase is searched for each exclusion, so a list that no person wrote is cut short.
const MOST_EXCLUSIONS: usize = 200;

fn check(subject: &Subject, faults: &mut Faults) {
    let triggers = &subject.skill.triggers;
    let exclusions: Vec<_> = triggers.exclusions.iter().take(MOST_EXCLUSIONS).map(|phrase| normalize(phrase)).collect();
    if exclusions.is_empty() {
        return;
    }
    let lists = [
        ("keyword", "/triggers/keywords", &triggers.keywords, Severity::Error),
        ("example", "/triggers/examples", &triggers.examples, Severity::Warning),
    ];
    for (kind, at, phrases, severity) in lists {
        for (position, phrase) in phrases.iter().enumerate() {
            let folded = normalize(phrase);
            let Some(found) =
                exclusions.iter().position(|excluded| folded.contains(excluded) && occurs(excluded, &folded))
            else {
                continue;
            };
            faults.add(|| {
                let message = format!(
                    "the {kind} {} is ruled out by the exclusion {}",
                    quote(phrase),
                    quote(&triggers.exclusions[found])
                );
                let at = subject.skill.locate(&Pointer::from(at).index(position));
                let exclusion = subject.skill.locate(&Pointer::from("/triggers/exclusions").index(found));
                Fault::new(at, message, "remove one, or narrow the exclusion")
                    .related([exclusion])
                    .doubtful_if(severity == Severity::Warning)
            });
        }
    }
}
