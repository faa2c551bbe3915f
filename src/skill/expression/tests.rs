use jiff::Timestamp;
use serde_json::{Map, json};

use super::*;

/// A session at noon on 5 January 2026, in which order A was looked up twice and order B once.
struct Session {
    variables: Value,
    calls: Vec<(Map<String, Value>, Value)>,
    now: Option<Timestamp>,
    effort: Effort,
}

impl Session {
    fn new() -> Self {
        let variables = json!({
            "order": {"status": "paid", "amount": 500, "items": ["a", "b"], "note": null},
            "wanted": "paid", "金额": 12.5, "typed": "100", "context": {}, "for": 1, "if": 2, "else": 3, "len": 4,
            "lines": [{"price": 0.1, "tags": ["x"]}, {"price": 0.2, "tags": ["y", "z"]}],
            "many": (0..3000).collect::<Vec<_>>(), "long": "a".repeat(1 << 20),
        });
        let calls = [("A", "open"), ("B", "lost"), ("A", "paid")]
            .map(|(id, status)| (Map::from_iter([("id".into(), id.into())]), json!({"status": status})));
        Self { variables, calls: calls.into(), now: parse_time("2026-01-05T12:00:00Z"), effort: Effort::default() }
    }
}

impl Scope for Session {
    fn get(&self, name: &str) -> Option<&Value> {
        self.variables.get(name)
    }

    fn calls<'s>(&'s self, tool: &str, args: &Map<String, Value>) -> Box<dyn Iterator<Item = PastCall<'s>> + 's> {
        let mut found = Vec::new();
        for (given, result) in self.calls.iter().rev() {
            if tool == "look_up" && args.iter().all(|(key, value)| given.get(key) == Some(value)) {
                found.push(PastCall { args: given, result });
            }
        }
        Box::new(found.into_iter())
    }

    fn now(&self) -> Option<Timestamp> {
        self.now
    }

    fn effort(&self) -> Option<&Effort> {
        Some(&self.effort)
    }
}

fn parse(text: &str) -> Expression {
    Expression::parse(text, Pointer::root(), &|name| name == "wanted")
}

fn evaluate(text: &str) -> Result<Value, EvalError> {
    parse(text).evaluate(&Session::new())
}

/// Also checks that each expression's canonical text parses to the same tree.
fn assert_values(cases: &[(&str, Value)]) {
    for (text, expected) in cases {
        assert_eq!(evaluate(text).as_ref(), Ok(expected), "{text}");
        assert_eq!(parse(&parse(text).canonical()).tree, parse(text).tree, "{text}");
    }
}

#[test]
fn true_conditions() {
    for text in [
        "order.amount >= 500 and not order.amount > 500.0",
        "order.amount < 1 || order.status != 'open' && !false",
        "order.status == paid and order.status == wanted",
        "order.status in ['paid', \"已发货\"] and 'c' not in order.items",
        "order.items[0] == 'a' and order.items[-1] == 'b' and order['note'] == null",
        "1 + 2 * 3 == 7 and (1 + 2) * 3 == 9 and 7 % 4 == 3 and 1 / 2 == 0.5 and 10 - 2 - 3 == 5",
        "0.1 + 0.2 == 0.3 and -金额 < -12",
        "order.note is defined and order.missing is not defined",
        "not (ghost is defined and ghost > 1)",
        "'ai' in order.status and 'status' in order",
    ] {
        assert_eq!(evaluate(text), Ok(true.into()), "{text}");
    }
}

#[test]
fn mistakes_fail_and_name_their_cause() {
    for (text, cause) in [
        ("ghost > 1", "`ghost` is undefined"),
        ("order.amont", "`order.amont` is undefined"),
        ("typed > 500", "cannot order text (\"100\") against a number (500)"),
        ("order.note < 500", "cannot order null"),
        ("1 / 0", "divide by zero"),
        ("order.status = 'paid'", "use `==`"),
        ("order.amount ＞ 5", "full-width; type `>`"),
        ("order.status == “paid”", "curly quote"),
        ("1 < order.amount < 9", "expected `and`, `or` or the end, found `<`"),
        ("order.amount >", "ends where a value should follow"),
        (&"(".repeat(2000), "64 levels"),
        (&"1+".repeat(2000), "64 levels"),
        (&"x".repeat(5000), "4 KiB"),
    ] {
        let refusal = evaluate(text).unwrap_err().message;
        assert!(refusal.contains(cause), "{text}: {refusal}");
    }
}

#[test]
fn canonical_text_ignores_spelling_and_parses_to_the_same_tree() {
    let written = parse("!(a.b==paid)&&(c[\"d\"]>(1+2)*3||e)");
    assert_eq!(written.bare_words, ["paid"]);
    assert_eq!(written.canonical(), "not (a.b == 'paid') and (c.d > (1 + 2) * 3 or e)");
    assert_eq!(parse(&written.canonical()).tree, written.tree);
}

#[test]
fn arithmetic_is_exact() {
    assert_values(&[
        ("1000 - 990.10", json!(9.9)),
        ("19.99 * 3", json!(59.97)),
        ("2.5 * 2", json!(5)),
        ("10 / 3 * 3", json!(10)),
        ("[-1 % 7, -1 % -7, 5.5 % 2]", json!([6, 6, 1.5])),
        ("-9007199254740993", json!(-9_007_199_254_740_993_i64)),
        ("-9223372036854775808", json!(i64::MIN)),
        ("18446744073709551614 + 1", json!(u64::MAX)),
        ("9007199254740993 > 9007199254740992.0", json!(true)),
        ("1e18 + 0.01 - 1e18", json!(0.01)),
        ("sum([1e18, 0.01, -1e18])", json!(0.01)),
        ("[0.0000001, 1e30]", json!([1e-7, 1e30])),
        ("[round(2.675, 2), round(-2.5, 0), round(100.01 / 6 * 3, 2)]", json!([2.68, -3, 50.01])),
        ("[abs(-0.5), number(' -12.50 '), number(3)]", json!([0.5, -12.5, 3])),
    ]);
}

#[test]
fn functions_on_lists_text_and_time() {
    assert_values(&[
        ("[len(order.items), len('退款'), len(order)]", json!([2, 2, 4])),
        ("[sum([]), min(3, 1.5, 2), max([1, 2]), max('2026-01-05', '2025-12-31')]", json!([0, 1.5, 2, "2026-01-05"])),
        ("[any([]), all([]), any([0, 'a']), all([1, ''])]", json!([false, true, true, false])),
        ("zip(order.items, [1, 2])", json!([["a", 1], ["b", 2]])),
        ("values(lines[0])[0]", json!(0.1)),
        ("starts_with(lower('GIFT_1'), 'gift')", json!(true)),
        (
            r"[matches('no #W12', '#W\d+'), matches('a1', '^\d'), matches('unpaid', wanted + '$')]",
            json!([true, false, true]),
        ),
        ("today()", json!("2026-01-05")),
        ("[hours_since('2026-01-04'), hours_since('2026-01-05 11:30:00')]", json!([36, 0.5])),
        ("hours_since('2026-01-05T22:00:00+08:00')", json!(-2)),
    ]);
}

#[test]
fn comprehensions_and_conditionals() {
    assert_values(&[
        ("sum(line.price for line in lines)", json!(0.3)),
        ("len(n for n in many if n < 7)", json!(7)),
        ("[tag for line in lines if line.price > 0.1 for tag in line.tags]", json!(["y", "z"])),
        ("[x for x in order.items if 'b' == x]", json!(["b"])),
        ("[[order for order in order.items], order.amount]", json!([["a", "b"], 500])),
        ("[any(1 / n > 0 for n in [1, 0]), all(1 / n < 0 for n in [1, 0])]", json!([true, false])),
        ("[x.price is defined for x in [order, lines[0]]]", json!([false, true])),
        ("ghost if false else 2 if true else ghost", json!(2)),
        ("(1 if true else 2) + 1", json!(2)),
        ("[1 if x else 0 for x in ([0, 5] if true else [])][-1]", json!(1)),
        ("(order).items[0]", json!("a")),
        ("for + if + else + len", json!(10)),
        ("[for for for in [if] if else]", json!([2])),
    ]);
}

#[test]
fn earlier_calls() {
    assert_values(&[
        ("result('look_up', id='A').status", json!("paid")),
        ("[call.result.status for call in calls('look_up', 'id'='A')]", json!(["open", "paid"])),
        ("calls('look_up')[1]", json!({"args": {"id": "B"}, "result": {"status": "lost"}})),
        ("calls('pay')", json!([])),
        ("[result('pay') is defined, result('look_up').total is defined]", json!([false, false])),
        ("result('look_up').status is defined", json!(true)),
    ]);
}

#[test]
fn an_expression_lists_what_it_reads() {
    let expression = parse("any(matches(x.id, '(') and x == y for x in calls('a', id=key)) or result('b')[n]");
    assert_eq!(expression.variables().map(|variable| &variable.name).collect::<Vec<_>>(), ["key", "n"]);
    assert_eq!(expression.bare_words, ["y"]);
    assert_eq!(expression.tools_read().collect::<Vec<_>>(), ["a", "b"]);
    let problems: Vec<_> = expression.patterns().map(|pattern| pattern.regex().unwrap_err()).collect();
    assert_eq!(problems, ["unclosed group"]);
}

#[test]
fn a_wrong_call_does_not_parse() {
    for (text, cause) in [
        ("startswith(a, b)", "did you mean `starts_with`?"),
        ("frobnicate(a)", "the functions are len, sum"),
        ("round(a)", "`round(number, places)` takes 2 arguments, not 1"),
        ("min()", "a list, or several arguments"),
        ("round(a, places=2)", "no `key=value`"),
        ("calls(tool)", "name in quotes"),
        ("calls('a', 1)", "only `key=value`"),
        ("result('a', id=1, id=2)", "`id` twice"),
        ("a.lower()", "no methods"),
        ("abs(x for x in xs)", "a comprehension is written"),
        ("[1 for true in xs]", "a name after `for`"),
        ("len(a) is defined", "before `is defined`"),
        ("a if b", "`else` should follow"),
        (&"abs(".repeat(1000), "64 levels"),
        (&"a if b else ".repeat(300), "64 levels"),
        (&format!("[a {}]", "for a in b ".repeat(300)), "64 levels"),
    ] {
        let refusal = parse(text).tree.unwrap_err();
        assert!(refusal.contains(cause), "{text}: {refusal}");
    }
}

#[test]
fn a_wrong_value_fails_and_names_the_expression() {
    for (text, cause) in [
        ("1e18 + 0.01", "overflow"),
        ("1e20 * 1e20", "overflow"),
        ("1e300 + 1", "overflow"),
        ("1e27 + 0.001 - 1e27", "overflow"),
        ("1 % 0", "divide by zero"),
        ("sum(order.items)", "`sum` needs a number, not text (\"a\")"),
        ("len(5)", "a list, text or a map"),
        ("min([])", "at least one item"),
        ("max(1, 'a')", "cannot order"),
        ("zip([1], [])", "same length"),
        ("round(1, 0.5)", "0 to 15 places"),
        ("round(1, -1)", "0 to 15 places"),
        ("number('12 euros')", "text such as"),
        ("number('')", "text such as"),
        ("hours_since('yesterday')", "a time such as"),
        ("matches('a', '(' + '')", "not a regular expression: unclosed group"),
        ("matches('a', '(a{1000}){1000}')", "limit of 4 MiB"),
        ("[x for x in order]", "`for` needs a list"),
    ] {
        let error = evaluate(text).unwrap_err();
        assert_eq!(error.kind, EvalErrorKind::Invalid, "{text}");
        assert!(error.message.starts_with(&format!("in `{text}`, ")) && error.message.contains(cause), "{error}");
    }
}

#[test]
fn an_error_says_what_is_missing() {
    let args = Map::from_iter([("id".into(), "C".into())]);
    for (text, kind) in [
        ("ghost.a", EvalErrorKind::Undefined { name: "ghost".into() }),
        ("context.user.id", EvalErrorKind::Undefined { name: "user".into() }),
        ("order.total", EvalErrorKind::MissingKey),
        ("result('look_up').total", EvalErrorKind::MissingKey),
        ("result('look_up', id='C').status", EvalErrorKind::NoSuchCall { tool: "look_up".into(), args }),
        ("hours_since('2026-01-05')", EvalErrorKind::NoClock),
        ("order[today()] is defined", EvalErrorKind::NoClock),
    ] {
        let session = Session { now: None, ..Session::new() };
        assert_eq!(parse(text).evaluate(&session).unwrap_err().kind, kind, "{text}");
    }
}

#[test]
fn work_on_large_values_reaches_a_limit() {
    for text in [
        "[long for a in many]",
        "len(1 for a in many if 'b' in long)",
        "len(1 for a in many if -1 in many)",
        "len(long + long for a in many)",
        "len(lower(long) for a in many)",
        "matches(long, '[ab]*a[ab]{500}c')",
        "order[len(len(long) for a in many)] is defined",
    ] {
        assert_eq!(evaluate(text).unwrap_err().kind, EvalErrorKind::Limit, "{text}");
    }
}

#[test]
fn effort_adds_up_over_a_run_and_looking_up_a_large_value_is_cheap() {
    let session = Session::new();
    session.effort.spend(4_950_000).unwrap();
    assert_eq!(parse("all(long != '' and many[n] == n for n in many)").holds(&session), Ok(true));
    let nested = parse("any(false for a in many for b in many for c in many)");
    assert_eq!(nested.holds(&session).unwrap_err().kind, EvalErrorKind::Limit);
    assert_eq!(parse("1").holds(&session).unwrap_err().kind, EvalErrorKind::Limit);
}

#[test]
fn the_deepest_expression_evaluates() {
    let text = format!("{}1{}", "sum(".repeat(62), " for x in [1])".repeat(62));
    assert_values(&[(&text, json!(1))]);
}
