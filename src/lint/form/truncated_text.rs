use crate::document::{Document, Pointer, Syntax};
use crate::lint::rule::{Check, Fault, Faults, Rule};
use crate::lint::subject::Subject;
use crate::report::phrase::quote;
use crate::report::{Location, Severity};

pub const RULE: Rule = Rule {
    name: "truncated-text",
    severity: Severity::Warning,
    check: Check::Skill(check),
    explanation: r#"A ` #` in unquoted YAML text starts a comment, and the rest of the line is lost.

`description: Post the rota to #front-desk each Monday` reads as "Post the rota to". Put the text in quotes. A `#`
with no space before it, as in `C#`, is safe, and one with a space after it is taken for a comment that was meant,
unless it breaks off a description in mid-sentence."#,
};

fn check(subject: &Subject, faults: &mut Faults) {
    if !subject.skill.documents().any(may_hold_comment) {
        return;
    }
    for pointer in texts(subject).filter(|pointer| subject.has(pointer)) {
        let value = subject.skill.locate(&pointer);
        let rest = value.source.text[value.span.end..].lines().next().unwrap_or_default();
        let tail = rest.trim();
        let is_plain = !value.text().starts_with(['"', '\'']) && !value.text().ends_with('\n');
        if !is_plain || !tail.starts_with('#') {
            continue;
        }
        let breaks_off =
            pointer == "/description".into() && rest.starts_with(" #") && !value.text().ends_with(['.', '。']);
        if breaks_off || !tail.trim_start_matches('#').starts_with(' ') {
            let start = value.span.end + rest.len() - rest.trim_start().len();
            let message = format!(
                "YAML reads {} as a comment, so it is missing from {}",
                quote(tail),
                quote(&pointer.to_string())
            );
            let at = Location::new(&value.source, start..start + tail.len());
            faults.add(|| Fault::new(at, message, "put the whole text in quotes"));
        }
    }
}

fn may_hold_comment(document: &Document) -> bool {
    document.syntax == Syntax::Yaml && document.source.text[document.range.clone()].contains(" #")
}

/// The places where a definition may hold prose.
fn texts(subject: &Subject) -> impl Iterator<Item = Pointer> {
    let triggers = &subject.skill.triggers;
    let lists = [
        ("/triggers", triggers.keywords.len()),
        ("/triggers/keywords", triggers.keywords.len()),
        ("/triggers/examples", triggers.examples.len()),
        ("/triggers/exclusions", triggers.exclusions.len()),
    ];
    let phrases = lists
        .into_iter()
        .flat_map(|(list, length)| (0..length).map(move |position| Pointer::from(list).index(position)));
    let in_steps =
        subject.steps().flat_map(|step| ["prompt", "message", "on_fail", "pattern"].map(|key| step.at.key(key)));
    let constraints =
        subject.skill.constraints.iter().flat_map(|constraint| [constraint.at.clone(), constraint.at.key("text")]);
    let top = ["/description", "/when_to_use", "/instructions"].map(Pointer::from);
    top.into_iter().chain(phrases).chain(in_steps).chain(constraints)
}
