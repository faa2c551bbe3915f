use std::collections::{BTreeSet, HashMap};

use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::lint::suggestion;
use crate::report::Severity;
use crate::report::phrase::{list, quote};
use crate::skill::expression::{Comparison, Node};
use crate::skill::flow::variables::item_name;
use crate::skill::{Action, Step};

pub const RULE: Rule = Rule {
    name: "impossible-choice",
    severity: Severity::Error,
    check: Check::Skill(check),
    explanation:
        "A judge's answer is compared with a value that is not among its `choices`, or the `enum` of its `schema`.

The comparison gives the same result in every run, so a branch is never or always taken.",
};

fn check(subject: &Subject, faults: &mut Faults) {
    let answers = possible_answers(subject);
    if answers.is_empty() {
        return;
    }
    for expression in &subject.expressions {
        let nodes = expression.tree.iter().flat_map(Node::descendants);
        for (name, values) in nodes.filter_map(compared) {
            let Some(choices) = answers.get(name) else { continue };
            let texts = values.iter().filter_map(|value| match value {
                Node::Literal(literal) => literal.as_str(),
                _ => None,
            });
            for text in texts.filter(|text| !choices.contains(text)) {
                faults.add(|| {
                    let hint = suggestion(text, choices.iter().copied());
                    let hint = hint.unwrap_or_else(|| format!("its choices are {}", list(choices.iter().take(20))));
                    Fault::new(
                        subject.word_at(&expression.at, text),
                        format!("{} is never {}", quote(name), quote(text)),
                        hint,
                    )
                });
            }
        }
    }
}

/// The values of each variable that only judges with choices set.
fn possible_answers<'a>(subject: &Subject<'a>) -> HashMap<&'a str, BTreeSet<&'a str>> {
    let mut answers = HashMap::<_, BTreeSet<_>>::new();
    let mut unrestricted: Vec<&str> = subject.skill.inputs.iter().flatten().map(String::as_str).collect();
    for step in subject.steps() {
        unrestricted.extend(item_name(step));
        let Some(name) = step.output_key.as_deref() else { continue };
        match choices_of(step) {
            Some(choices) => answers.entry(name).or_default().extend(choices),
            None => unrestricted.push(name),
        }
    }
    for name in unrestricted {
        answers.remove(name);
    }
    answers
}

/// The texts that a judge may answer, if it is held to a list of them.
fn choices_of(step: &Step) -> Option<Vec<&str>> {
    let Action::Judge { choices, schema, .. } = &step.action else { return None };
    if !choices.is_empty() {
        return Some(choices.iter().map(String::as_str).collect());
    }
    let values = schema.as_ref()?.get("enum")?.as_array()?;
    let texts: Vec<_> = values.iter().filter_map(|value| value.as_str()).collect();
    (!texts.is_empty()).then_some(texts)
}

/// The variable that a node tests for equality, and what it is tested against.
fn compared(node: &Node) -> Option<(&str, &[Node])> {
    let Node::Compare(left, comparison, right) = node else { return None };
    let (variable, values) = match (&**left, comparison, &**right) {
        (Node::Variable(variable), Comparison::In | Comparison::NotIn, Node::List(items)) => (variable, &items[..]),
        (Node::Variable(variable), Comparison::Equal | Comparison::NotEqual, other)
        | (other, Comparison::Equal | Comparison::NotEqual, Node::Variable(variable)) => {
            (variable, std::slice::from_ref(other))
        }
        _ => return None,
    };
    variable.path.is_empty().then_some((&variable.name, values))
}
