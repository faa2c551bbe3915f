//! What must hold for any file and any expression.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::{Expression, read};
use crate::document::{Document, Pointer, Syntax};
use crate::report::{Severity, Source, text};

const FILES: [(&str, &str); 3] = [
    ("v1.json", r#"{"name": "退款", "description": "d", "steps": [{"action": "pay", "condition": "a.b > 1"}]}"#),
    ("v1.yaml", "name: 退款\ndescription: d\nsteps:\n- action: pay\n  input: {id: {{context.id}} }\n"),
    ("SKILL.md", "---\nname: room\ndescription: >\n  预订 \"rooms\"\nmetadata: {version: 1.10}\n---\n# Body\n"),
];

/// What means something to one of the parsers.
const PIECES: [&str; 22] = [
    "", "\n", "\r\n", "\t", " ", ":", "：", ",", "\"", "'", "\\", "{{", "}}", "[", "]", "#", "&a", "*a", "!", "---",
    "\u{feff}", "😀",
];

fn values() -> impl Strategy<Value = Value> {
    let text = r#"[a退 \n:#'"\\,&*!|>-]{0,5}|null|true|1\.10"#;
    let leaf = prop_oneof![text.prop_map(Value::from), any::<i64>().prop_map(Value::from), Just(Value::Null)];
    leaf.prop_recursive(3, 12, 3, move |inner| {
        let map = prop::collection::vec((text, inner.clone()), 0..3).prop_map(Value::from_iter);
        prop_oneof![map, prop::collection::vec(inner, 0..3).prop_map(Value::from)]
    })
}

fn amount(cents: i64) -> String {
    let sign = if cents < 0 { "-" } else { "" };
    format!("{sign}{}.{:02}", cents.abs() / 100, cents.abs() % 100)
}

/// An expression in amounts of money, fully bracketed, and its value in cents.
fn sums() -> impl Strategy<Value = (String, i64)> {
    // Small amounts make equal sides likely, and large ones are where floats lose cents.
    let cents = prop_oneof![-9..10i64, 99_000..101_000i64];
    let leaf = prop_oneof![cents.prop_map(|cents| (amount(cents), cents)), Just(("金额.n[1]".to_string(), 7))];
    leaf.prop_recursive(3, 8, 2, |inner| {
        (inner.clone(), 0..6usize, inner, -9..10i64).prop_map(|((left, a), form, (right, b), times)| match form {
            0 => (format!("({left} + {right})"), a + b),
            1 => (format!("({left} - {right})"), a - b),
            2 => (format!("({left} * {times})"), a * times),
            3 => (format!("sum(x for x in [{left}, {right}])"), a + b),
            4 => (format!("max({left}, abs({right}))"), a.max(b.abs())),
            _ => (format!("({left} if {times} > 0 else {right})"), if times > 0 { a } else { b }),
        })
    })
}

fn conditions() -> impl Strategy<Value = (String, bool)> {
    let comparison = (sums(), 0..6usize, sums()).prop_map(|((left, a), operator, (right, b))| {
        let symbol = ["==", "!=", "<", "<=", ">", ">="][operator];
        (format!("({left} {symbol} {right})"), [a == b, a != b, a < b, a <= b, a > b, a >= b][operator])
    });
    comparison.prop_recursive(3, 8, 2, |inner| {
        (inner.clone(), 0..4usize, inner).prop_map(|((left, a), operator, (right, b))| {
            let symbol = ["and", "||", "&& !", "or not"][operator];
            (format!("({left} {symbol} {right})"), [a && b, a || b, a && !b, a || !b][operator])
        })
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_damaged_file_gives_a_skill_or_a_problem_that_can_be_shown(
        (path, file) in select(&FILES),
        edits in prop::collection::vec((any::<Index>(), 0..3usize, select(&PIECES)), 1..4),
    ) {
        let mut chars: Vec<char> = file.chars().collect();
        for (at, removed, piece) in edits {
            let at = at.index(chars.len() - removed);
            chars.splice(at..at + removed, piece.chars());
        }
        let reading = read(Source::new(path, chars.iter().collect()), None);
        prop_assert_eq!(reading.skill.is_none(), reading.problems.iter().any(|problem| problem.is_fatal()));
        for problem in &reading.problems {
            prop_assert!(text::error(Severity::Error, &problem.error).contains(path));
        }
    }

    #[test]
    fn json_and_yaml_read_back_any_value(value in values()) {
        let value = json!({"metadata": value});
        let yaml = serde_yaml::to_string(&value).unwrap();
        for (syntax, text) in [(Syntax::Json, format!("{value:#}")), (Syntax::Yaml, yaml)] {
            prop_assert_eq!(&Document::new(Source::new("file", text), syntax).value().unwrap(), &value);
        }
    }

    #[test]
    fn arithmetic_on_money_is_exact_to_the_cent((text, cents) in sums()) {
        let scope = json!({"金额": {"n": [0, 0.07]}});
        let value = Expression::parse(&text, Pointer::root(), &|_| true).evaluate(scope.as_object().unwrap());
        prop_assert_eq!(value.unwrap().as_f64(), amount(cents).parse().ok(), "{}", text);
    }

    #[test]
    fn a_condition_means_what_it_does_in_rust_with_or_without_its_spare_brackets((text, expected) in conditions()) {
        let scope = json!({"金额": {"n": [0, 0.07]}});
        let parse = |text: &str| Expression::parse(text, Pointer::root(), &|_| true);
        for expression in [parse(&text), parse(&parse(&text).canonical())] {
            prop_assert_eq!(expression.holds(scope.as_object().unwrap()), Ok(expected), "{}", expression.text);
        }
    }
}
