//! What `replay` prints.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use crate::cli::json::{self, AgentTotals};
use crate::replay::agent::{Rates, Repeats, TokenUsage, TrialComparison, TrialDifference};
use crate::replay::coverage::{Blind, Coverage};
use crate::replay::mutate::Mutation;
use crate::replay::{self, ReplayReport, ScenarioStatus};
use crate::report::junit::JunitCase;
use crate::report::phrase::{count, list};
use crate::report::text::{BAD, DOUBTFUL, FAINT, GOOD, STRONG, paint, printable};
use crate::trace::Tally;

/// When more scenarios than this share a reason, they are counted and not named.
const MOST_NAMED: usize = 20;

pub struct Results<'a> {
    pub report: &'a ReplayReport<'a>,
    pub agent: Option<AgentTotals>,
    pub comparison: Option<TrialComparison>,
    pub coverage: Option<Coverage>,
    pub mutation: Option<Mutation>,
}

/// Nothing, unless a real agent ran.
pub fn agent_totals(report: &ReplayReport) -> Option<AgentTotals> {
    repeats(report).next()?;
    let mut tally = Tally::default();
    let mut usage = TokenUsage::default();
    for repeats in repeats(report) {
        tally += repeats.tally();
        usage += repeats.usage;
    }
    Some(AgentTotals { runs: tally.judged(), passes: tally.successes, interval: tally.interval(), usage })
}

fn repeats<'a>(report: &'a ReplayReport) -> impl Iterator<Item = &'a Repeats> {
    report.scenarios.iter().filter_map(|verdict| verdict.repeats.as_ref())
}

impl Results<'_> {
    /// How many runs ended in an error.
    pub fn errors(&self) -> usize {
        let of_scenario = |verdict: &replay::ScenarioResult| match &verdict.repeats {
            Some(repeats) => repeats.errors,
            None => usize::from(verdict.status == ScenarioStatus::Error),
        };
        self.report.scenarios.iter().map(of_scenario).sum::<usize>()
            + self.comparison.as_ref().map_or(0, |comparison| comparison.errors)
    }

    /// What the verdicts do not cover.
    pub fn caveats(&self) -> BTreeSet<String> {
        let mut caveats: BTreeSet<_> = repeats(self.report).filter_map(|runs| runs.caveat).map(String::from).collect();
        let unchecked = repeats(self.report).filter(|runs| runs.outcome_unchecked).count();
        if unchecked > 0 {
            caveats.insert(format!(
                "a host reports no `outcome`, so that was not checked in {}",
                count(unchecked, "scenario")
            ));
        }
        caveats
    }

    pub fn json(&self) -> json::Replay<'_> {
        json::Replay {
            scenarios: json::Scenarios::of(self.report),
            agent: self.agent.as_ref(),
            comparison: self.comparison.as_ref(),
            coverage: self.coverage.as_ref(),
            mutation: self.mutation.as_ref(),
        }
    }

    pub fn text(&self) -> String {
        let mut text = failures(self.report);
        let has_transcript =
            |verdict: &&replay::ScenarioResult| verdict.repeats.as_ref().is_some_and(|runs| runs.transcript.is_some());
        let (begun, not_begun): (Vec<_>, Vec<_>) =
            self.report.with_status(ScenarioStatus::Error).partition(has_transcript);
        text.extend(begun.into_iter().map(describe));
        text += &reasons(not_begun, &paint(BAD, "ERROR"));
        text += &reasons(self.report.with_status(ScenarioStatus::Skipped), &paint(DOUBTFUL, "skipped"));
        if let Some(Coverage { total, covered, uncovered }) = &self.coverage {
            text += &blind_spots(uncovered, "unreached");
            text += &format!("coverage: {} steps, branches, guards and fallbacks reached\n", share(*covered, *total));
        }
        if let Some(Mutation { total, caught, missed }) = &self.mutation {
            text += &blind_spots(missed, "unnoticed");
            text += &format!("mutation: {} breaking edits caught\n", share(*caught, *total));
        }
        if let Some(AgentTotals { runs, passes, interval, usage }) = &self.agent {
            if let Some(interval) = interval {
                text +=
                    &format!("agent: {} runs passed; {}\n", share(*passes as usize, *runs as usize), spread(*interval));
            }
            let mut usage = *usage;
            if let Some(comparison) = &self.comparison {
                usage += comparison.usage;
            }
            if usage != TokenUsage::default() {
                let cost = usage.cost_usd.map(|cost| format!(", ${cost:.4}")).unwrap_or_default();
                text += &format!("used: {} tokens in, {} out{cost}\n", usage.input_tokens, usage.output_tokens);
            }
        }
        if let Some(TrialComparison { against, overall, scenarios, .. }) = &self.comparison {
            text += &format!("against {}: {}\n", printable(&list(against)), rates(overall));
            text.extend(
                scenarios.iter().map(|scenario| format!("  {}: {}\n", printable(&scenario.id), rates(&scenario.rates))),
            );
        }
        text += &summary(self.report.passed, self.report.failed, self.report.skipped);
        if self.report.errors > 0 {
            text += &paint(BAD, format!(", {} with an error", self.report.errors));
        }
        text + "\n"
    }
}

/// For verdicts that have only a reason to show.
fn reasons<'a>(verdicts: impl IntoIterator<Item = &'a replay::ScenarioResult<'a>>, label: &str) -> String {
    let mut by_reason = IndexMap::<_, Vec<_>>::new();
    for verdict in verdicts {
        by_reason.entry(verdict.reason.as_deref().unwrap_or_default()).or_default().push(verdict.id);
    }
    let mut text = String::new();
    for (reason, ids) in by_reason {
        if ids.len() > MOST_NAMED {
            text += &format!("{label} {}, each because {}\n", count(ids.len(), "scenario"), printable(reason));
        } else {
            text.extend(ids.iter().map(|id| format!("{label} {}: {}\n", printable(id), printable(reason))));
        }
    }
    text
}

fn spread([low, high]: [f64; 2]) -> String {
    format!("95% interval {:.0}% to {:.0}%", 100.0 * low, 100.0 * high)
}

fn rates(Rates { passes, runs, other_passes, other_runs, p_value, difference }: &Rates) -> String {
    let conclusion = match difference {
        TrialDifference::None if *runs == 0 => return "no scenario ran on both".into(),
        TrialDifference::None => "no difference".into(),
        TrialDifference::Chance => format!("this may be chance (p = {p_value:.2}); more --runs would tell"),
        TrialDifference::Better => paint(GOOD, format!("better (p = {p_value:.3})")),
        TrialDifference::Worse => paint(BAD, format!("worse (p = {p_value:.3})")),
    };
    format!("{passes} of {runs} runs pass here, and {other_passes} of {other_runs} there: {conclusion}")
}

pub fn failures(report: &ReplayReport) -> String {
    report.with_status(ScenarioStatus::Failed).map(describe).collect()
}

fn describe(verdict: &replay::ScenarioResult) -> String {
    let label = if verdict.status == ScenarioStatus::Error { "ERROR" } else { "FAILED" };
    let place = paint(FAINT, verdict.scenario.location());
    let mut text = format!("{} {}  {place}\n", paint(BAD, label), paint(STRONG, verdict.id));
    if let Some(Repeats { runs: runs @ 2.., passes, interval: Some(interval), .. }) = &verdict.repeats {
        text += &format!("  {passes} of {runs} runs passed; {}\n", spread(*interval));
    }
    if let Some(reason) = &verdict.reason {
        text += &format!("  {}\n", printable(reason));
    }
    for failure in &verdict.failures {
        text += &format!("  {}\n", printable(&failure.message));
        text.extend(failure.notes.iter().map(|note| format!("    {}\n", printable(note))));
    }
    if let Some(Repeats { calls, transcript, .. }) = &verdict.repeats {
        for (number, call) in (1..).zip(calls) {
            text += &format!("  {} {}\n", paint(FAINT, format!("call {number}:")), printable(call));
        }
        if let Some(file) = transcript {
            text += &format!("  {} {}\n", paint(FAINT, "transcript:"), printable(file));
        }
    }
    text + "\n"
}

/// "238 passed, 1 failed, 1 skipped".
pub fn summary(passed: usize, failed: usize, skipped: usize) -> String {
    let mut parts = vec![format!("{} passed", count(passed, "scenario"))];
    if failed > 0 {
        parts.push(format!("{failed} failed"));
    }
    if skipped > 0 {
        parts.push(format!("{skipped} skipped"));
    }
    paint(if failed > 0 { BAD } else { GOOD }, parts.join(", "))
}

fn blind_spots(spots: &[Blind], label: &str) -> String {
    let line = |spot: &Blind| {
        format!("{} {}  {}\n", paint(DOUBTFUL, label), paint(FAINT, &spot.location), printable(&spot.message))
    };
    spots.iter().map(line).collect()
}

/// Rounded down, so that 100% means all.
fn share(part: usize, whole: usize) -> String {
    let percent = (part * 100).checked_div(whole).map(|percent| format!(" ({percent}%)"));
    format!("{part} of {whole}{}", percent.unwrap_or_default())
}

pub fn case<'a>(verdict: &'a replay::ScenarioResult) -> JunitCase<'a> {
    let lines = verdict.failures.iter().flat_map(|failure| std::iter::once(&failure.message).chain(&failure.notes));
    JunitCase {
        name: verdict.id,
        class: verdict.scenario.skill().unwrap_or("routing"),
        location: verdict.scenario.location(),
        skipped: if verdict.status == ScenarioStatus::Skipped { verdict.reason.as_deref() } else { None },
        error: if verdict.status == ScenarioStatus::Error { verdict.reason.as_deref() } else { None },
        failure: lines.map(String::as_str).collect(),
    }
}
