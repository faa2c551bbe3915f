//! What `search` shows in a terminal.

use crate::cli::json::{Match, Reasons, Search};
use crate::cli::output;
use crate::report::phrase::{list, quote};
use crate::report::text::{DOUBTFUL, FAINT, GOOD, STRONG, paint, printable};
use crate::search::{AsideReason, Contestant, HowRead};

/// A smaller part of a score would print as 0.00.
const SMALLEST_PART_SHOWN: f64 = 0.005;

/// A result, and the ranker's view of it, which has the reasons even without `--explain`.
struct Row<'a> {
    shown: &'a Match<'a>,
    candidate: &'a Contestant<'a>,
}

pub fn answer(Search { results, read, .. }: &Search, ranked: &[Contestant]) -> String {
    let rows: Vec<_> = results.iter().zip(ranked).map(|(shown, candidate)| Row { shown, candidate }).collect();
    read.as_ref().map(how_read).unwrap_or_default() + &ranking(&rows)
}

/// Nothing, if the message was taken as it was written.
fn how_read(read: &HowRead) -> String {
    let corrected =
        read.corrected.iter().map(|word| format!("Read {} as {}.\n", quote(&word.written), quote(&word.read)));
    let set_aside = read.set_aside.iter().map(|part| match part.reason {
        AsideReason::Refused => format!("Set aside {}, which refuses something.\n", quote(part.text)),
        AsideReason::SmallTalk => format!("Set aside {}, which is small talk.\n", quote(part.text)),
    });
    let lines: String = corrected.chain(set_aside).collect();
    if lines.is_empty() { lines } else { lines + "\n" }
}

fn ranking(results: &[Row]) -> String {
    let Some(first) = results.first() else { return paint(DOUBTFUL, "No skill matches.") + "\n" };
    let rows = match first.shown.explain {
        Some(_) => results
            .iter()
            .filter_map(|row| Some(explained(row, row.shown.explain.as_ref()?)))
            .collect::<Vec<_>>()
            .join("\n"),
        None => {
            let cells =
                |row: &Row| [row.shown.skill.into(), row.shown.version.into(), score(row.shown.score), trigger(row)];
            output::table(["skill", "version", "score", "triggered"], results.iter().map(cells))
        }
    };
    format!("{rows}\n{}\n", verdict(first, &results[1..]))
}

/// Rounded down, so that a score below the threshold never looks equal to it.
fn score(score: f64) -> String {
    format!("{:.2}", (score * 100.0 + 1e-6).floor() / 100.0)
}

fn trigger(row: &Row) -> String {
    match (row.candidate.exclusion, row.candidate.keyword) {
        (Some(exclusion), _) => format!("no, excluded by {}", quote(exclusion)),
        (None, _) if row.candidate.is_refused => "no, the message refuses it".into(),
        (None, Some(keyword)) => format!("yes, by the keyword {}", quote(keyword)),
        (None, None) if row.shown.triggered => "yes, by its score".into(),
        (None, None) => format!("no, below {}", row.candidate.threshold),
    }
}

fn verdict(first: &Row, others: &[Row]) -> String {
    if !first.shown.triggered {
        return paint(DOUBTFUL, "No skill triggers.");
    }
    let routed = format!("Routed to {}", paint(GOOD, first.shown.skill));
    match others.iter().find(|other| other.candidate.contends && other.shown.score >= first.shown.score) {
        Some(other) if other.candidate.priority < first.candidate.priority => {
            let high = first.candidate.priority;
            let low = other.candidate.priority;
            let other = printable(other.shown.skill);
            format!("{routed}, whose priority of {high} beats the {low} of {other}.")
        }
        Some(other) => format!("{routed}, which ties with {} and comes first by name.", printable(other.shown.skill)),
        None => format!("{routed}."),
    }
}

fn explained(row: &Row, Reasons { score: why, keyword, exclusion, .. }: &Reasons) -> String {
    let parts = &why.parts;
    let mut sum = format!("{} = vector {:.2} + keyword {:.2}", score(row.shown.score), parts.vector, parts.keyword);
    for (name, part) in [("not for", parts.not_for), ("body", parts.body.unwrap_or_default()), ("rerank", parts.rerank)]
    {
        if part.abs() >= SMALLEST_PART_SHOWN {
            sum += &format!(" {} {name} {:.2}", if part < 0.0 { '-' } else { '+' }, part.abs());
        }
    }
    let overruled = match keyword {
        Some(keyword) if exclusion.is_some() => format!(", despite the keyword {}", quote(keyword)),
        _ => String::new(),
    };
    let contends = if row.candidate.contends { ", and it contends for the input" } else { "" };
    let lines = [
        ("triggered", trigger(row) + &overruled),
        ("score", sum),
        ("for", why.part.map(quote).unwrap_or_default()),
        ("threshold", row.candidate.threshold.to_string()),
        ("priority", format!("{}{contends}", row.candidate.priority)),
        ("terms", list(why.terms.iter().copied().map(quote))),
        ("not for", list(why.not_for_terms.iter().copied().map(quote))),
    ];
    let lines = lines.iter().filter(|(_, text)| !text.is_empty());
    let lines = lines.map(|(label, text)| format!("  {} {}\n", paint(FAINT, format!("{label:10}")), printable(text)));
    format!("{} {}\n{}", paint(STRONG, row.shown.skill), row.shown.version, lines.collect::<String>())
}
