use serde_json::json;

use super::limits::MAX_VALUES;
use super::*;

fn document(syntax: Syntax, text: &str) -> Document {
    Document::new(Source::new("file", text.into()), syntax)
}

fn refusal(syntax: Syntax, text: &str) -> String {
    let error = document(syntax, text).value().unwrap_err();
    format!("{error} ({})", error.hint.as_deref().unwrap_or_default())
}

#[test]
fn spans_point_at_values_and_keys_after_wide_characters() {
    let yaml = document(Syntax::Yaml, "名字: 退款\nsteps:\n  - {tool: \"查询\", input: {id: {{context.id}} }}\n");
    assert_eq!(yaml.locate(&"/steps/0/tool".into()).text(), "\"查询\"");
    assert_eq!(yaml.locate(&"/steps/0/input/id".into()).text(), "{{context.id}}");
    assert_eq!(yaml.locate_key(&"/steps".into()).text(), "steps");
    let json = document(Syntax::Json, "{\"名字\": 1,\n \"a\": [0, {\"b\": true}]}");
    let missing = json.locate(&"/a/1/absent".into());
    assert_eq!((missing.text(), missing.line(), missing.column()), ("{\"b\": true}", 2, 11));
}

#[test]
fn yaml_reads_bare_templates_and_merge_keys_as_meant() {
    let text = "base: &base {a: 1, b: 2}\nuse: {<<: *base, b: {{ context.id }} }\n";
    let value = document(Syntax::Yaml, text).value().unwrap();
    assert_eq!(value["use"], json!({"a": 1, "b": "{{context.id}}"}));
}

#[test]
fn refusals_name_the_line_and_the_cause() {
    for (syntax, text, expected) in [
        (Syntax::Json, "{\n\"a\": 1,\n}", "file:3: invalid JSON: trailing comma"),
        (Syntax::Json, "{\n// why\n}", "file:2: invalid JSON: comments"),
        (Syntax::Json, "{\"名\"：1}", "file:1: invalid JSON: full-width `：`"),
        (Syntax::Json, "{\"a\": 1,\n\"a\": 2}", "file:2: the key `a` is given twice"),
        (Syntax::Json, "{\n<<<<<<< ours\n}", "file:2: this file holds the markers of an unfinished merge"),
        (Syntax::Yaml, "a: 1\nb: 2\na: 3\n", "file:3: the key `a` is given twice"),
        (Syntax::Yaml, "a: 1\nb: Book a room: pick one\n", "put the value in quotes"),
        (Syntax::Yaml, "a: 1\nb: !paid\n", "file:2"),
        (Syntax::Yaml, "a: &a [*a]\n", "aliases expand past the limit"),
    ] {
        let refusal = refusal(syntax, text);
        assert!(refusal.contains(expected), "{text}: {refusal}");
    }
}

#[test]
fn deep_nesting_and_alias_bombs_are_refused_by_name() {
    for syntax in [Syntax::Json, Syntax::Yaml] {
        assert!(refusal(syntax, &"[".repeat(100_000)).contains("64 levels"));
    }
    assert!(refusal(Syntax::Yaml, &"- ".repeat(100_000)).contains("64 levels"));
    let flat = format!("a: &a [{}]\nb: [{}]\n", "1,".repeat(10_000), "*a,".repeat(10_000));
    assert!(refusal(Syntax::Yaml, &flat).contains("aliases expand past the limit"));
}

#[test]
fn millions_of_tiny_values_are_refused_by_name() {
    for syntax in [Syntax::Json, Syntax::Yaml] {
        assert!(refusal(syntax, &format!("[{}]", "1,".repeat(MAX_VALUES + 1))).contains("limit of 2,000,000"));
    }
}
