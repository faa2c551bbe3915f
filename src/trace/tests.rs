use std::io::Cursor;
use std::path::Path;
use std::{fs, thread};

use serde_json::json;

use super::*;

fn all<T: Record>(log: &Log<T>) -> (Vec<T>, usize) {
    let mut records = Vec::new();
    let bad = log.read(|record| records.push(record)).unwrap();
    (records, bad.count)
}

fn parse(bytes: impl Into<Vec<u8>>) -> Vec<Result<Trace, String>> {
    let lines = Lines::new(Path::new("t.jsonl"), Cursor::new(bytes.into()));
    lines.map(|line| line.unwrap().parse().map_err(|error| error.message)).collect()
}

const LINE: &str = r#"{"input": "我要退款", "calls": [{"tool": "query_order"}]}"#;

#[test]
fn logs_of_format_1_stay_readable() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1/skills/logs");
    let (traces, bad) = all(&Log::<Trace>::in_folder(folder.clone()));
    assert_eq!((traces.len(), bad), (2, 0));
    assert_eq!((traces[0].outcome, traces[1].outcome), (TraceOutcome::Success, TraceOutcome::Unknown));
    let (retrievals, bad) = all(&Log::<Retrieval>::in_folder(folder.clone()));
    assert_eq!((retrievals.len(), bad), (1, 0));
    for (file, written) in [(Trace::FILE, json!(traces[0])), (Retrieval::FILE, json!(retrievals[0]))] {
        let stored = fs::read_to_string(folder.join(file)).unwrap();
        assert_eq!(written.to_string(), stored.lines().next().unwrap());
    }
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let clean = parse(format!("{LINE}\n{LINE}\n"));
    assert!(clean.iter().all(Result::is_ok) && clean.len() == 2);
    let saved = format!("\u{feff}{LINE}\r\n\r\n \t\r\n{LINE}");
    assert_eq!(parse(saved.as_str()), clean);
    assert_eq!(parse(saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), clean);
    assert_eq!(parse(saved.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>()), clean);
}

#[test]
fn a_bad_line_is_named_and_costs_only_itself() {
    let cases = [
        (encoding_rs::GBK.encode(LINE).0.into_owned(), "not UTF-8"),
        ("[".repeat(100_000).into(), "nesting is deeper than the limit of 64 levels"),
        ("x".repeat(17 << 20).into(), "the line is longer than the limit of 16 MiB"),
        (r#"{"input": "a", "ca"#.into(), "the line is cut short"),
        (r#"{"input": "a"}"#.into(), "missing field `calls`"),
    ];
    for (line, why) in cases {
        let read = parse([b"\n", &line[..], b"\n", LINE.as_bytes()].concat());
        assert_eq!(read[0], Err(format!("t.jsonl:2: {why}")));
        assert!(read.len() == 2 && read[1].is_ok());
    }
}

#[test]
fn writers_lose_nothing_to_each_other_or_to_a_torn_line() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(Trace::FILE), r#"{"input": "torn", "cal"#).unwrap();
    let log = Log::<Trace>::in_folder(folder.path().into());
    let trace = Trace { input: "x".repeat(20_000), ..Trace::default() };
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..25).for_each(|_| log.append(&trace).unwrap()));
        }
    });
    assert_eq!(all(&log), (vec![trace; 100], 1));
}
