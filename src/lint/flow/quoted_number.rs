use crate::document::Pointer;
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::Severity;
use crate::report::phrase::quote;
use crate::skill::expression::{Comparison, Node};

pub const RULE: Rule = Rule {
    name: "quoted-number",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: r#"A number in quotes is ordered against something, or used in arithmetic.

`'500'` and `limit: "500"` are text. Ordering text against a number fails the run, and two texts are ordered letter by
letter, so that `'90' > '500'`. Remove the quotes."#,
};

fn check(subject: &Subject, faults: &mut Faults) {
    for expression in &subject.expressions {
        for operand in expression.tree.iter().flat_map(Node::descendants).filter_map(numeric_operands).flatten() {
            let (value, param) = match operand {
                Node::Literal(value) => (Some(value), None),
                Node::Variable(variable) if variable.name == "params" && variable.path.len() == 1 => {
                    (variable.field().and_then(|name| subject.skill.params.get(name)), variable.field())
                }
                _ => continue,
            };
            let is_number = |text: &&str| text.trim().parse::<f64>().is_ok_and(f64::is_finite);
            let Some(text) = value.and_then(|value| value.as_str()).filter(is_number) else { continue };
            faults.add(|| {
                let at = match param {
                    Some(name) => subject.skill.locate(&Pointer::from("/params").key(name)),
                    None => subject.word_at(&expression.at, text),
                };
                let message = format!(
                    "{} is in quotes, so it is text, but {} needs a number",
                    quote(text),
                    quote(&expression.text)
                );
                Fault::new(at, message, "remove the quotes")
            });
        }
    }
}

fn numeric_operands(node: &Node) -> Option<[&Node; 2]> {
    use Comparison::{AtLeast, AtMost, Greater, Less};
    match node {
        Node::Compare(left, Less | AtMost | Greater | AtLeast, right) => Some([left, right]),
        // `+` joins texts too.
        Node::Arithmetic(left, operator, right) if *operator != '+' => Some([left, right]),
        _ => None,
    }
}
