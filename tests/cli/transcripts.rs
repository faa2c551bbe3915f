//! The manual's transcripts are true.
//!
//! A page's `console` blocks run in order, in a copy of the example library, or in an empty folder once the page says
//! `<!-- empty folder -->`. `...` stands for any text. A command must succeed unless its last line is `[exit code N]`.
//! A block after "Save it as `PATH`:" is written to that file.
#![cfg(unix)]

use std::fs;
use std::path::Path;

use regex::Regex;

use crate::support::{BINARY, Sandbox, project};

#[test]
fn the_transcripts_are_true() {
    let mut pages: Vec<_> = fs::read_dir(project("docs")).unwrap().map(|entry| entry.unwrap().path()).collect();
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.push(project("README.md"));
    let results: Vec<_> = pages.iter().flat_map(|page| follow(page)).collect();
    assert!(results.len() > pages.len(), "too few commands were found");
    let untruths: Vec<_> = results.into_iter().filter_map(Result::err).collect();
    assert!(untruths.is_empty(), "{}", untruths.join("\n\n"));
}

/// Gives a result for each command of the page.
fn follow(page: &Path) -> Vec<Result<(), String>> {
    let save_as = Regex::new(r"Save it as `(.+)`:\s*$").unwrap();
    let text = fs::read_to_string(page).unwrap();
    let pieces: Vec<_> = text.split("\n```").collect();
    let mut sandbox = None;
    let mut results = Vec::new();
    for [prose, block] in pieces.as_chunks().0 {
        if prose.contains("<!-- empty folder -->") {
            sandbox = Some(Sandbox::new());
        }
        if let Some(path) = save_as.captures(prose) {
            let (_language, content) = block.split_once('\n').unwrap();
            sandbox.get_or_insert_with(Sandbox::shipped).write(&path[1], format!("{content}\n"));
        } else if block.starts_with("console") {
            for exchange in block.split("\n$ ").skip(1) {
                let result = run(exchange, sandbox.get_or_insert_with(Sandbox::shipped));
                results.push(result.map_err(|untruth| format!("in {}, {untruth}", page.display())));
            }
        }
    }
    results
}

/// `exchange` is a command, and under it what it prints.
fn run(exchange: &str, sandbox: &Sandbox) -> Result<(), String> {
    let (exchange, expected_code) = match exchange.split_once("\n[exit code ") {
        Some((exchange, code)) => (exchange, code.trim_end_matches(']').parse().unwrap()),
        None => (exchange, 0),
    };
    let (command, expected) = exchange.split_once('\n').unwrap_or((exchange, ""));
    let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let script = format!("exec 2>&1; {command}");
    let output = sandbox.program("sh").args(["-c", &script]).env("PATH", path).output().unwrap();
    let actual = String::from_utf8(output.stdout).unwrap();
    if matches(expected, &actual) && output.status.code() == Some(expected_code) {
        return Ok(());
    }
    Err(format!("`{command}` ends with {}, and prints:\n{actual}", output.status))
}

fn matches(expected: &str, actual: &str) -> bool {
    let tidy = |text: &str| text.trim().lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
    let parts: Vec<_> = tidy(expected).split("...").map(|part| regex::escape(part.trim_matches('\n'))).collect();
    Regex::new(&format!("(?s)^{}$", parts.join(".*"))).unwrap().is_match(&tidy(actual))
}
