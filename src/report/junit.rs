//! Test results as JUnit XML, which CI services show test by test.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::text::printable;
use super::{Error, Location, Result};

pub struct JunitCase<'a> {
    pub name: &'a str,
    pub class: &'a str,
    pub location: Location,
    /// Why it did not run.
    pub skipped: Option<&'a str>,
    /// Why it could not be run.
    pub error: Option<&'a str>,
    /// The lines that say what went wrong, if anything did.
    pub failure: Vec<&'a str>,
}

pub fn render<'a>(cases: impl Iterator<Item = JunitCase<'a>>) -> Result<String> {
    let mut suite = TestSuite::new("replay");
    for JunitCase { name, class, location, skipped, error, failure } in cases {
        let mut status = if error.is_some() {
            TestCaseStatus::non_success(NonSuccessKind::Error)
        } else if skipped.is_some() {
            TestCaseStatus::skipped()
        } else if failure.is_empty() {
            TestCaseStatus::success()
        } else {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        };
        if let Some(message) = error.or(skipped).or(failure.first().copied()) {
            status.set_message(xml_text(message));
        }
        if !failure.is_empty() {
            status.set_description(failure.into_iter().map(xml_text).collect::<Vec<_>>().join("\n"));
        }
        let mut case = TestCase::new(xml_text(name), status);
        case.set_classname(xml_text(class));
        case.extra.insert("file".into(), xml_text(&location.file()).into());
        case.extra.insert("line".into(), location.line().to_string().into());
        suite.add_test_case(case);
    }
    let mut report = Report::new("skillbook");
    report.add_test_suite(suite);
    report.to_string().map_err(|cause| Error::new(format!("cannot write JUnit XML: {cause}")))
}

/// XML has no way to write control characters, U+FFFE or U+FFFF.
fn xml_text(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
