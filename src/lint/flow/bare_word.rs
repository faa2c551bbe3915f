use std::collections::HashSet;

use crate::lint::MOST_CANDIDATES;
use crate::lint::rule::{Check, Edit, Fault, Faults, Rule};
use crate::lint::subject::{Subject, part_of};
use crate::report::Severity;
use crate::report::phrase::{is_slip_for, quote};
use crate::skill::flow::variables::declared;
use crate::text::whole_names;

pub const RULE: Rule = Rule {
    name: "bare-word",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation: "A word to the right of `==` or `!=` has no quotes and names no variable.

`order.status == paid` is read as `order.status == 'paid'`. If a variable was meant, list it in `inputs`.

In a step this is a warning, and `--fix` adds the quotes unless the word is close to the name of a param or variable.
In a constraint it is an error with no fix: `args.to != blocked_account` would let every account through.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let checks = subject.skill.constraints.iter().filter_map(|constraint| constraint.check.as_ref());
    let in_constraints: HashSet<_> = checks.map(|check| &check.require.at).collect();
    for expression in &subject.expressions {
        let is_in_step = !in_constraints.contains(&expression.at);
        for word in &expression.bare_words {
            faults.add(|| {
                let value = subject.skill.locate(&expression.at);
                let compared = |span: &std::ops::Range<usize>| {
                    let before = value.text()[..span.start].trim_end();
                    before.ends_with("==") || before.ends_with("!=")
                };
                let places: Vec<_> = whole_names(value.text(), word, "_").filter(compared).collect();
                let at = places.first().map_or_else(|| value.clone(), |span| part_of(&value, span.clone()));
                let message = format!("{} has no quotes, and is read as text", quote(word));
                if let Some(meant) = variable_like(subject, word) {
                    let hint = format!("did you mean {}? If not, write '{word}'", quote(&meant));
                    return Fault::new(at, message, hint).doubtful_if(is_in_step);
                }
                // With more places than uses, one is inside a text of its own.
                let sure = places.len() == expression.bare_words.iter().filter(|other| *other == word).count();
                let mark = if value.text().starts_with('\'') { '"' } else { '\'' };
                let edit = (sure && is_in_step).then(|| Edit::new(at.span.clone(), format!("{mark}{word}{mark}")));
                Fault::new(at, message, format!("write '{word}', or list it in `inputs`"))
                    .fixed_by(edit)
                    .doubtful_if(is_in_step)
            });
        }
    }
}

fn variable_like(subject: &Subject, word: &str) -> Option<String> {
    let is_close = |name: &&str| is_slip_for(word, name);
    let param = subject
        .skill
        .params
        .keys()
        .map(String::as_str)
        .take(MOST_CANDIDATES)
        .find(is_close)
        .map(|name| format!("params.{name}"));
    param.or_else(|| declared(subject.skill).take(MOST_CANDIDATES).find(is_close).map(String::from))
}
