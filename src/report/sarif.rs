//! SARIF 2.1.0, which code scanning services read.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Finding, Location};

pub fn log(findings: &[Finding]) -> Value {
    let rules: Vec<_> = findings.iter().map(|finding| finding.rule).collect::<BTreeSet<_>>().into_iter().collect();
    let results = findings.iter().map(|finding| {
        let related = finding.related.iter().zip(1..).map(|(at, id)| json!({"id": id, "physicalLocation": place(at)}));
        json!({
            "ruleId": finding.rule,
            "ruleIndex": rules.partition_point(|rule| *rule < finding.rule),
            "level": finding.severity,
            "message": {"text": plain_text(finding)},
            "locations": [{"physicalLocation": place(&finding.location)}],
            "relatedLocations": related.collect::<Value>(),
        })
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": env!("CARGO_PKG_NAME"),
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.iter().map(|rule| json!({"id": rule})).collect::<Value>(),
            }},
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Value>(),
        }],
    })
}

/// In a SARIF message `{0}` is a placeholder and `[text](target)` a link, so a user's are escaped.
fn plain_text(finding: &Finding) -> String {
    let text = match &finding.hint {
        Some(hint) => format!("{}\nhelp: {hint}", finding.message),
        None => finding.message.clone(),
    };
    let text = text.replace('{', "{{").replace('}', "}}");
    if text.contains("](") { text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]") } else { text }
}

fn place(location: &Location) -> Value {
    let end = location.end();
    json!({
        "artifactLocation": {"uri": uri(location)},
        "region": {
            "startLine": location.line(),
            "startColumn": location.column(),
            "endLine": end.line(),
            "endColumn": end.column(),
        },
    })
}

fn uri(location: &Location) -> String {
    let absolute = location.source.path.is_absolute();
    let encode = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte) => char::from(byte).to_string(),
        b':' if absolute => ":".into(),
        _ => format!("%{byte:02X}"),
    };
    let path: String = location.file().bytes().map(encode).collect();
    if absolute { format!("file:///{}", path.trim_start_matches('/')) } else { path }
}
