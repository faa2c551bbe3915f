use crate::document::{Document, ProblemKind, Syntax};
use crate::library::{Definition, Library};
use crate::lint::rule::{Check, Edit, Faults, Rule};
use crate::report::Severity;

pub const RULE: Rule = Rule {
    name: "unquoted-template",
    severity: Severity::Warning,
    check: Check::Definition(check),
    explanation: r#"A `{{ }}` template in YAML has no quotes.

skillbook reads `id: {{context.order_id}}` as the template that was meant, but other YAML readers see a map inside a
map, or refuse the file. Write `id: "{{context.order_id}}"`.

`--fix` adds the quotes, in a released version too: its hash stays the same."#,
};

fn check(_: &Library, definition: &Definition, faults: &mut Faults) {
    faults.add_problems(
        definition,
        |kind| *kind == ProblemKind::BareTemplate,
        |_, at| {
            let read = Document::within(at.source.clone(), Syntax::Yaml, at.span.clone()).value().ok()?;
            read.is_string().then(|| Edit { keeps_value: true, ..Edit::new(at.span.clone(), read.to_string()) })
        },
    );
}
