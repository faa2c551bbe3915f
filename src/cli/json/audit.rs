//! The JSON of `audit`. It is written in pieces, since the violations may be more than fit in memory.

use schemars::JsonSchema;
use serde::Serialize;

use super::cannot_write;
use crate::policy::Verdict;
use crate::report::Result;
use crate::trace::audit;

/// How a pretty-printed `Audit` begins.
const OPENING: &str = "{\n  \"violations\": [";

/// The recorded calls that the skills would have refused.
#[derive(Serialize, JsonSchema)]
pub struct Audit<'a> {
    violations: Vec<Violation<'a>>,
    #[serde(flatten)]
    totals: AuditTotals,
}

#[derive(Serialize, JsonSchema)]
pub struct AuditTotals {
    /// How many traces were judged.
    pub traces: usize,
    /// How many calls were judged.
    pub calls: usize,
    /// How many lines could not be read.
    pub bad_lines: usize,
    /// How many calls were in a form that could not be read.
    pub unread_calls: usize,
}

/// One rule that one call breaks, or may break.
#[derive(Serialize, JsonSchema)]
struct Violation<'a> {
    /// Names the trace.
    trace: &'a str,
    /// The call's place in the trace, counted from 0.
    call: usize,
    tool: &'a str,
    /// The skill that has the rule, if one does.
    skill: Option<&'a str>,
    /// The id of the constraint or step, or its place in the file if it has none.
    rule: &'a str,
    verdict: Verdict,
    message: &'a str,
    /// The file that has the record.
    file: &'a str,
    /// The record's line, counted from 1.
    line: usize,
    /// Present if the call was stopped at the time.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    refused: bool,
}

/// Gives the text of one `Audit`, a violation at a time.
#[derive(Default)]
pub struct AuditStream {
    has_begun: bool,
}

impl AuditStream {
    pub fn violation(&mut self, violation: &audit::AuditViolation) -> Result<String> {
        let line = serde_json::to_string(&Violation::of(violation)).map_err(cannot_write)?;
        let before = if self.has_begun { "," } else { OPENING };
        self.has_begun = true;
        Ok(format!("{before}\n    {line}"))
    }

    pub fn end(self, totals: AuditTotals) -> Result<String> {
        let without_violations = super::pretty(&Audit { violations: Vec::new(), totals })?;
        Ok(if self.has_begun { without_violations.replacen(OPENING, "\n  ", 1) } else { without_violations })
    }
}

impl<'a> Violation<'a> {
    fn of(violation: &'a audit::AuditViolation) -> Self {
        Self {
            trace: &violation.trace,
            call: violation.call,
            tool: &violation.tool,
            skill: violation.skill.as_deref(),
            rule: &violation.rule,
            verdict: violation.verdict,
            message: &violation.message,
            file: &violation.place.file,
            line: violation.place.line,
            refused: violation.refused,
        }
    }
}
