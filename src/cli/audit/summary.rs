//! An audit for people: each rule once, with a count and an example.

use std::cmp::Reverse;

use indexmap::IndexMap;

use crate::policy::Verdict;
use crate::report::phrase::{count, list, shorten};
use crate::report::text::{BAD, DOUBTFUL, FAINT, GOOD, STRONG, paint, printable};
use crate::trace::audit::{AuditCounts, AuditViolation};

/// The limit is generous, because the advice in a message comes at its end.
const MESSAGE_CHARS: usize = 2000;
const NAME_CHARS: usize = 80;

#[derive(Default)]
pub struct AuditSummary {
    denied: Groups,
    unknown: Groups,
}

/// What could not be judged.
#[derive(Clone, Copy)]
pub struct PassedOver {
    pub bad_lines: usize,
    pub unread_calls: usize,
}

impl PassedOver {
    pub fn is_any(self) -> bool {
        self.bad_lines > 0 || self.unread_calls > 0
    }
}

/// By skill and rule.
type Groups = IndexMap<(Option<String>, String), RuleViolations>;

struct RuleViolations {
    calls: usize,
    example: AuditViolation,
}

impl AuditSummary {
    pub fn add(&mut self, violation: AuditViolation) {
        let groups = if violation.verdict == Verdict::Deny { &mut self.denied } else { &mut self.unknown };
        let rule = (violation.skill.clone(), violation.rule.clone());
        groups.entry(rule).or_insert(RuleViolations { calls: 0, example: violation }).calls += 1;
    }

    pub fn text(self, counts: AuditCounts, passed_over: PassedOver) -> String {
        let mut text = section(self.denied, &paint(BAD, "deny"));
        if !self.unknown.is_empty() {
            text += "The record lacks what these rules need, so they may have been broken:\n\n";
            text += &section(self.unknown, &paint(DOUBTFUL, "unknown"));
        }
        text + &totals(counts, passed_over) + "\n"
    }
}

fn section(groups: Groups, label: &str) -> String {
    let mut groups: Vec<RuleViolations> = groups.into_values().collect();
    groups.sort_by_key(|group| Reverse(group.calls));
    let mut text = String::new();
    for RuleViolations { calls, example } in groups {
        let rule = example.label();
        text += &format!("{label} {}  {}", paint(STRONG, rule), count(calls, "call"));
        if let Some(location) = &example.rule_location {
            text += &format!("  {}", paint(FAINT, location));
        }
        let trace = shorten(&example.trace, NAME_CHARS);
        let tool = shorten(&example.tool, NAME_CHARS);
        let call = format!("{}, trace {trace}, call {}: {tool}", example.place, example.call);
        let message = shorten(&example.message, MESSAGE_CHARS);
        text += &format!("\n  {}\n  {}\n\n", printable(&call), printable(&message));
    }
    text
}

fn totals(counts: AuditCounts, passed_over: PassedOver) -> String {
    let mut parts = Vec::new();
    if counts.denied_calls > 0 {
        parts.push(format!("{} denied in {}", counts.denied_calls, count(counts.traces_with_denials, "trace")));
    } else {
        parts.push("none denied".into());
    }
    if counts.unknown_calls > 0 {
        parts.push(format!("{} unknown", counts.unknown_calls));
    }
    if passed_over.bad_lines > 0 {
        parts.push(format!("{} passed over", count(passed_over.bad_lines, "bad line")));
    }
    if passed_over.unread_calls > 0 {
        parts.push(format!("{} not read", count(passed_over.unread_calls, "call")));
    }
    let style = if counts.denied_calls > 0 {
        BAD
    } else if counts.unknown_calls > 0 || passed_over.is_any() || counts.calls == 0 {
        DOUBTFUL
    } else {
        GOOD
    };
    paint(style, format!("{} in {}: {}", count(counts.calls, "call"), count(counts.traces, "trace"), list(parts)))
}
