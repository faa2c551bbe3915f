use serde_json::json;

use super::*;

fn parse(text: &str) -> Expression {
    Expression::parse(text, Pointer::root(), &|name| name == "wanted")
}

fn evaluate(text: &str) -> Result<Value, String> {
    let scope = json!({
        "order": {"status": "paid", "amount": 500, "items": ["a", "b"], "note": null},
        "wanted": "paid", "金额": 12.5, "typed": "100",
    });
    parse(text).evaluate(scope.as_object().unwrap())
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
        ("len(order.items) > 0", "no functions"),
        ("1 < order.amount < 9", "expected `and`, `or` or the end, found `<`"),
        ("order.amount >", "ends where a value should follow"),
        (&"(".repeat(2000), "64 levels"),
        (&"1+".repeat(2000), "64 levels"),
        (&"x".repeat(5000), "4 KiB"),
    ] {
        let refusal = evaluate(text).unwrap_err();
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
