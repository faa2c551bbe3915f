use crate::document::Pointer;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::report::phrase::{list, quote};

pub const RULE: Rule = Rule {
    name: "joined-phrases",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: "A keyword or exclusion looks like several, joined by commas.

Only an ASCII comma outside quotes parts a list. `[退款，退钱]` is one keyword, which matches only a message that has all
of it, comma included.",
};

const SEPARATORS: [char; 5] = [',', ';', '，', '、', '；'];

fn check(subject: &Subject, faults: &mut Faults) {
    let triggers = &subject.skill.triggers;
    let lists = [
        ("keyword", "/triggers/keywords", &triggers.keywords),
        ("exclusion", "/triggers/exclusions", &triggers.exclusions),
    ];
    for (kind, at, phrases) in lists {
        for (position, phrase) in phrases.iter().enumerate() {
            let parts: Vec<_> = phrase.split(SEPARATORS).map(str::trim).filter(|part| !part.is_empty()).collect();
            // `1,000 points` is one phrase.
            if parts.len() < 2 || parts[1].starts_with(|c: char| c.is_ascii_digit()) {
                continue;
            }
            faults.add(|| {
                let at = subject.skill.locate(&Pointer::from(at).index(position));
                let hint = format!(
                    "give each its own place in the list: {}",
                    list(parts.iter().take(3).map(|part| quote(part)))
                );
                Fault::new(at, format!("{} is one {kind}, and matches only as a whole", quote(phrase)), hint)
            });
        }
    }
}
