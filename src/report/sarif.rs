//! SARIF 2.1.0, which code scanning services read.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use super::repository::RepositoryPaths;
use super::{Finding, Location, display_path, fingerprint};

/// GitHub's limit for a rule's description.
const MAX_DESCRIPTION_CHARACTERS: usize = 1024;

/// `explain` gives a rule's explanation in Markdown, whose first paragraph sums it up.
pub fn log(findings: &[Finding], explain: impl Fn(&str) -> &'static str) -> Value {
    let rules: Vec<_> = findings.iter().map(|finding| finding.rule).collect::<BTreeSet<_>>().into_iter().collect();
    let mut paths = RepositoryPaths::default();
    let mut fingerprints = HashMap::new();
    let results = findings.iter().map(|finding| {
        let related = finding.related.iter().zip(1..);
        let related: Value =
            related.map(|(at, id)| json!({"id": id, "physicalLocation": place(at, &mut paths)})).collect();
        let source = &finding.location.source;
        let lines = fingerprints.entry(Arc::as_ptr(source)).or_insert_with(|| fingerprint::of_lines(&source.text));
        json!({
            "ruleId": finding.rule,
            "ruleIndex": rules.partition_point(|rule| *rule < finding.rule),
            "level": finding.severity,
            "message": {"text": plain_text(finding)},
            "locations": [{"physicalLocation": place(&finding.location, &mut paths)}],
            "relatedLocations": related,
            "partialFingerprints": {"primaryLocationLineHash": lines[finding.location.line() - 1]},
        })
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": env!("CARGO_PKG_NAME"),
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.iter().map(|rule| describe(rule, explain(rule))).collect::<Value>(),
            }},
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Value>(),
        }],
    })
}

fn describe(rule: &str, explanation: &str) -> Value {
    let text = double_braces(explanation);
    let on_one_line = |text: &str| {
        let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
        super::phrase::shorten(&line, MAX_DESCRIPTION_CHARACTERS - 1)
    };
    json!({
        "id": rule,
        "shortDescription": {"text": on_one_line(text.split("\n\n").next().unwrap_or_default())},
        "fullDescription": {"text": on_one_line(&text)},
        "help": {"text": text, "markdown": text},
    })
}

fn double_braces(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

/// In a SARIF message `{0}` is a placeholder and `[text](target)` a link, so a user's are escaped.
fn plain_text(finding: &Finding) -> String {
    let text = match &finding.hint {
        Some(hint) => format!("{}\nhelp: {hint}", finding.message),
        None => finding.message.clone(),
    };
    let text = double_braces(&text);
    if text.contains("](") { text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]") } else { text }
}

fn place(location: &Location, paths: &mut RepositoryPaths) -> Value {
    let end = location.end();
    json!({
        "artifactLocation": {"uri": uri(paths.of(&location.source.path))},
        "region": {
            "startLine": location.line(),
            "startColumn": location.column(),
            "endLine": end.line(),
            "endColumn": end.column(),
        },
    })
}

fn uri(path: &Path) -> String {
    let absolute = path.is_absolute();
    let encode = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte) => char::from(byte).to_string(),
        b':' if absolute => ":".into(),
        _ => format!("%{byte:02X}"),
    };
    let path: String = display_path(path).bytes().map(encode).collect();
    if absolute { format!("file:///{}", path.trim_start_matches('/')) } else { path }
}
