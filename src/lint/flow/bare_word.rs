use std::collections::HashSet;
use std::ops::Range;

use crate::lint::MOST_CANDIDATES;
use crate::lint::rule::{Check, Edit, Fault, Faults, Rule};
use crate::lint::subject::{Subject, part_of};
use crate::report::Severity;
use crate::report::phrase::{is_slip_for, quote};
use crate::skill::Expression;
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
            faults.add(|| fault(subject, expression, word, is_in_step).doubtful_if(is_in_step));
        }
    }
}

fn fault(subject: &Subject, expression: &Expression, word: &str, is_in_step: bool) -> Fault {
    let value = subject.skill.locate(&expression.at);
    let places: Vec<_> = whole_names(value.text(), word, "_").filter(|span| is_compared(value.text(), span)).collect();
    let at = match places.first() {
        Some(span) => part_of(&value, span.clone()),
        None => value.clone(),
    };
    let message = format!("{} has no quotes, and is read as text", quote(word));
    if let Some(meant) = variable_like(subject, word) {
        return Fault::new(at, message, format!("did you mean {}? If not, write '{word}'", quote(&meant)));
    }

    // With more places than uses, one of the places is inside a quoted text, and must not be edited.
    let uses = expression.bare_words.iter().filter(|other| *other == word).count();
    let mark = if value.text().starts_with('\'') { '"' } else { '\'' };
    let edit = (is_in_step && places.len() == uses).then(|| Edit::new(at.span.clone(), format!("{mark}{word}{mark}")));
    Fault::new(at, message, format!("write '{word}', or list it in `inputs`")).fixed_by(edit)
}

fn is_compared(text: &str, word: &Range<usize>) -> bool {
    let before = text[..word.start].trim_end();
    before.ends_with("==") || before.ends_with("!=")
}

fn variable_like(subject: &Subject, word: &str) -> Option<String> {
    let is_close = |name: &&str| is_slip_for(word, name);
    let params = subject.skill.params.keys().map(String::as_str);
    match params.take(MOST_CANDIDATES).find(is_close) {
        Some(param) => Some(format!("params.{param}")),
        None => declared(subject.skill).take(MOST_CANDIDATES).find(is_close).map(String::from),
    }
}
