//! Each case also compares each side with itself, and demands the whole list of changes, to catch false alarms.

use super::changes;
use crate::report::Source;
use crate::skill::{self, Skill, from_yaml};

#[track_caller]
pub(super) fn compare(before: Skill, after: Skill, expected: &[&str]) {
    assert_eq!((changes(&before, &before), changes(&after, &after)), (vec![], vec![]));
    let told: Vec<_> = changes(&before, &after).iter().map(|it| format!("{}: {}", it.level, it.message)).collect();
    let fits = told.len() == expected.len() && told.iter().zip(expected).all(|(told, start)| told.starts_with(start));
    assert!(fits, "expected {expected:#?}, got {told:#?}");
}

#[track_caller]
fn check(before: &str, after: &str, expected: &[&str]) {
    let skill = |rest| from_yaml(&format!("name: n\ndescription: d\n{rest}"));
    compare(skill(before), skill(after), expected);
}

#[track_caller]
fn check_steps(before: &str, after: &str, expected: &[&str]) {
    let flow = |steps| format!("inputs: [x, y]\nparams: {{limit: 500}}\nsteps: [{steps}]");
    check(&flow(before), &flow(after), expected);
}

pub(super) fn markdown(front: &str, body: &str) -> Skill {
    skill::read(Source::new("SKILL.md", format!("---\nname: n\n{front}\n---\n{body}")), None).skill.unwrap()
}

#[track_caller]
pub(super) fn check_body(before: &str, after: &str, expected: &[&str]) {
    compare(markdown("description: d", before), markdown("description: d", after), expected);
}

#[test]
fn settings() {
    check("params: {limit: 500}", "params: {limit: 300}", &["minor: limit 500 → 300"]);
    check("params: {limit: 500, b: 1}", "params: {b: 1, limit: 500.0}\nfallback: {on_tool_failure: fail}", &[]);
    check("", "priority: 5", &["minor: priority 0 → 5"]);
    check("", "fallback: {on_tool_failure: skip_and_continue}", &["major: on_tool_failure `fail` → `skip_and"]);
    check("metadata: {owner: a}", "metadata: {owner: b}", &["patch: metadata.owner `a` → `b`"]);
}

#[test]
fn triggers() {
    check("triggers: {keywords: [a, B]}", "triggers: {keywords: [b, ａ]}", &[]);
    check("triggers: [a, b]", "triggers: [a, c]", &["major: loses the keyword `b`", "minor: gains the keyword `c`"]);
    let quoting = |phrase| markdown(&format!("description: Use when asked to \"{phrase}\""), "");
    let expected = ["major: loses the quoted phrase `find a room`", "minor: gains", "patch: rewords the description"];
    compare(quoting("find a room"), quoting("book a room"), &expected);
}

#[test]
fn inputs() {
    check("inputs: [a]", "inputs: [a, b]", &["major: gains the required input `b`"]);
    let reply = |condition| format!("steps: [{{type: reply, message: m, condition: {condition}}}]");
    check("", &reply("context.vip"), &["major: gains the required input `vip`", "minor: adds the reply"]);
    check("", &reply("vip is defined and vip"), &["minor: gains the optional input `vip`", "minor: adds the reply"]);
    check(&reply("vip"), &format!("inputs: [vip]\n{}", reply("vip")), &["patch: declares its inputs"]);
}

#[test]
fn steps_that_come_go_or_move() {
    let shifted = "{id: s1, action: new}, {id: s2, action: a}, {id: s3, action: b}";
    check_steps("{id: s1, action: a}, {id: s2, action: b}", shifted, &["minor: adds the call of `new`"]);
    check_steps("{action: a, input: {k: '{{ x }}'}}", "{type: tool_call, tool: a, input_mapping: {k: x}}", &[]);
    check_steps("{action: a}, {action: b}", "{action: a}", &["major: removes the call of `b`"]);
    check_steps("{action: a}, {action: b}", "{action: a}, {action: c}", &["major: replaces the call of `b` with"]);
    check_steps("{action: a}, {action: b}", "{action: b}, {action: a}", &["major: reorders steps"]);
    let ended = "{type: reply, message: m, outcome: completed}, {action: a}";
    check_steps("{action: a}", ended, &["major: every run now ends before the call of `a`", "minor: adds the reply"]);
}

#[test]
fn branches() {
    let reviewed = "{action: branch, condition: x > 500, then: [{action: review}], else: [{action: pay}]}";
    let expected = ["major: removes the branch on `x > 500`, with the call of `review`", "major: the call of `pay` no"];
    check_steps(reviewed, "{action: pay}", &expected);
    check_steps("{action: pay}", reviewed, &["minor: adds the branch", "minor: the call of `pay` now runs only when"]);
    check_steps(reviewed, &reviewed.replace("500", "300"), &["minor: the branch steps[0] has another threshold"]);
    check_steps(reviewed, &reviewed.replace("x > 500", "params.limit < x"), &["patch: the branch steps[0] is written"]);
    check_steps(reviewed, &reviewed.replace('>', "<"), &["major: the branch steps[0] changes"]);
}

#[test]
fn guards() {
    let guarded = |condition| format!("{{action: pay, condition: {condition}, on_fail: sorry}}");
    check_steps(&guarded("x"), "{action: pay}", &["major: removes the guard `x` from the call of `pay`"]);
    check_steps(&guarded("x"), "{action: pay, condition: x}", &["major: `x` is no longer a guard"]);
    check_steps(&guarded("x and y"), &guarded("x"), &["major: the guard of the call of `pay` is weaker"]);
    check_steps(&guarded("x"), &guarded("y && x"), &["minor: the guard of the call of `pay` is stricter"]);
    let earlier = "{action: look, condition: x, on_fail: sorry}, {action: pay}";
    check_steps(
        &guarded("x"),
        earlier,
        &["minor: adds the call of `look`", "minor: the guard `x` is now tested ahead"],
    );
}

fn guard(condition: &str) -> String {
    format!("{{action: pay, condition: \"{condition}\", on_fail: sorry}}")
}

#[test]
fn a_guard_is_known_to_be_weaker_or_stricter() {
    for (strict, weak) in [
        ("x not in ['fraud', 'blocked']", "x not in []"),
        ("x in ['paid']", "x in ['paid', 'cancelled']"),
        ("x == 'paid'", "x in ['paid', 'cancelled']"),
        ("not (x in ['a', 'b'])", "not (x in ['a'])"),
        ("x < 5", "x <= 5"),
        ("x >= 18", "16 <= x"),
        ("x <= params.limit", "x <= 501"),
        ("x <= y + 10", "x <= y + 20"),
        ("x <= y - 20", "x <= y - 10"),
        ("x <= y * 0.5 and y", "y and x <= y * 0.9"),
        ("x <= min(y, 100)", "x <= min(y, 200)"),
        ("len(calls('pay')) < 1", "len(calls('pay')) < 3"),
        ("all(it.n < 5 for it in x)", "all(it.n < 9 for it in x)"),
        ("x < 5", "x == 'any' or x < 5"),
    ] {
        check_steps(&guard(strict), &guard(weak), &["major: the guard of the call of `pay` is weaker"]);
        check_steps(&guard(weak), &guard(strict), &["minor: the guard of the call of `pay` is stricter"]);
    }
    for (one, other) in [
        ("x in ['a', 'b']", "x in ['a', 'c']"),
        ("x < 5", "x < 900 and y"),
        ("x == 6222021234567890123", "x == 6222021234567890200"),
    ] {
        check_steps(&guard(one), &guard(other), &["major: the guard of the call of `pay` changes"]);
    }
}

#[test]
fn a_param_moves_the_guard_that_reads_it() {
    for (condition, strict, weak) in [
        ("x <= params.p", "100", "500"),
        ("x not in params.p", "[a, b]", "[a]"),
        ("x in params.p", "{a: 1}", "{a: 1, b: 1}"),
        ("x <= params.p.gold", "{gold: 1}", "{gold: 2}"),
        ("x <= params.p[y]", "{gold: 1, plain: 1}", "{gold: 2, plain: 1}"),
    ] {
        let with = |value| format!("inputs: [x, y]\nparams: {{p: {value}}}\nsteps: [{}]", guard(condition));
        check(&with(strict), &with(weak), &["major: the guard of the call of `pay` is weaker", "minor: p "]);
        check(&with(weak), &with(strict), &["minor: p ", "minor: the guard of the call of `pay` is stricter"]);
    }
}

#[test]
fn a_branch_that_refuses_is_a_guard() {
    let refusing = |list| {
        format!("{{action: branch, condition: 'x in {list}', then: [{{type: reply, message: m, outcome: escalated}}]}}")
    };
    check_steps(&refusing("[1, 2]"), &refusing("[1]"), &["major: the branch steps[0] stops fewer runs"]);
    check_steps(
        &refusing("[1]"),
        &refusing("[1, 2]"),
        &["minor: the branch steps[0] has another threshold, and holds more"],
    );
}

const CONFIRM: &str = "{type: confirm, message: Sure}";

fn confirm_if(condition: &str) -> String {
    format!("{{type: confirm, message: Sure, condition: '{condition}'}}, {{action: pay}}")
}

fn each(items: &str, steps: &str) -> String {
    format!("{{type: for_each, items: '{items}', as: item, steps: [{steps}]}}")
}

#[test]
fn a_lost_confirm_is_major() {
    let confirmed = format!("{CONFIRM}, {{action: pay}}");
    let lost = "major: removes the confirm `Sure`";
    check_steps(&confirmed, "{action: pay}", &[lost]);
    check_steps("{action: pay}", &confirmed, &["minor: adds the confirm `Sure`"]);
    check_steps(&confirmed, &confirmed.replace("confirm", "reply"), &[lost, "minor: adds the reply"]);
    let asked = confirmed.replace("confirm", "ask, output_key: x");
    check_steps(&confirmed, &asked, &[lost, "minor: adds the ask for `x`"]);
    check_steps(&confirmed, &format!("{{action: pay}}, {CONFIRM}"), &["major: reorders steps"]);
    check_steps(&each("x", &confirmed), &each("x", "{action: pay}"), &[lost]);
    let hoisted = format!("{CONFIRM}, {}", each("x", "{action: pay}"));
    check_steps(&each("x", &confirmed), &hoisted, &["major: the confirm `Sure` no longer runs in each round"]);
}

#[test]
fn a_confirm_that_is_asked_less_often_is_major() {
    let always = format!("{CONFIRM}, {{action: pay}}");
    let narrowed = ["major: the confirm `Sure` is now asked only when"];
    let widened = ["minor: the confirm `Sure` is now"];
    for (wide, narrow) in [
        (always.clone(), confirm_if("x")),
        (confirm_if("x"), confirm_if("x and y")),
        (confirm_if("x or y"), confirm_if("x")),
        (confirm_if("x > 1 or y > 1"), confirm_if("(x > 2 or y > 2) and x != y")),
        (confirm_if("not (x and y)"), confirm_if("not x")),
        (confirm_if("x > 100"), confirm_if("x > 500")),
        (confirm_if("100 <= x"), confirm_if("100 < x")),
        (confirm_if("x > 100 or y"), confirm_if("y or x > params.limit")),
    ] {
        check_steps(&wide, &narrow, &narrowed);
        check_steps(&narrow, &wide, &widened);
    }
    check_steps(&confirm_if("x > 500"), &confirm_if("params.limit < x"), &["patch: the condition of the confirm"]);

    let limited =
        |limit| format!("inputs: [x]\nparams: {{limit: {limit}}}\nsteps: [{}]", confirm_if("x > params.limit"));
    check(&limited(100), &limited(500), &[narrowed[0], "minor: limit 100 → 500"]);
    check(&limited(500), &limited(100), &["minor: limit 500 → 100"]);
}

#[test]
fn a_confirm_may_enter_a_branch_only_with_the_calls_that_it_covers() {
    let always = format!("{CONFIRM}, {{action: pay}}");
    let alone = format!("{{action: branch, condition: x > 100, then: [{CONFIRM}]}}, {{action: pay}}");
    let uncovered =
        "major: the confirm `Sure` is now asked only when `x > 100`, so the call of `pay` can run without it";
    check_steps(&always, &alone, &[uncovered, "minor: adds the branch"]);
    check_steps(
        &alone,
        &alone.replace("100", "500"),
        &["major: the confirm", "minor: the branch steps[0] has another"],
    );
    check_steps(&alone, &alone.replace("100", "50"), &["minor: the branch steps[0] has another"]);
    check_steps(&alone, &alone.replace("then: ", "then: [], else: "), &["major: the confirm"]);

    let together = format!("{{action: branch, condition: x > 100, then: [{always}], else: [{{action: log}}]}}");
    check_steps(&always, &together, &["minor: adds the branch", "minor: the confirm", "minor: the call of `pay` now"]);
    check_steps(&together, &together.replace("100", "500"), &["minor: the branch steps[0] has another"]);
}

#[test]
fn asks_and_the_wording_of_confirms() {
    check_steps(
        CONFIRM,
        "{type: confirm, message: Really, on_fail: Fine}",
        &["patch: rewords", "patch: sets the on_fail"],
    );
    let ask = "{type: ask, message: Which, output_key: x, pattern: A.}";
    let unchecked = ask.replace(", pattern: A.", "");
    check_steps(ask, &ask.replace("Which", "What"), &["patch: rewords the ask for `x`"]);
    check_steps(ask, &ask.replace("A.", "B."), &["major: the pattern of the ask for `x` `A.` → `B.`"]);
    check_steps(ask, &unchecked, &["major: no longer sets the pattern"]);
    check_steps(&unchecked, ask, &["minor: sets the pattern"]);
    check_steps(ask, "", &["major: gains the required input `x`", "major: removes the ask for `x`"]);
}

#[test]
fn loops() {
    let pay = "{action: pay}";
    check_steps(&each("x", pay), &each("x", "{action: log}, {action: pay}"), &["minor: adds the call of `log`"]);
    check_steps(&each("x", pay), &each("x", "{action: pay, optional: true}"), &["minor: the call of `pay` is now"]);
    check_steps(&each("x", pay), &each("y", pay), &["major: the items of the loop steps[0] `x` → `y`"]);
    check_steps(&each("[1, 2]", pay), &each("[2, 1]", pay), &["minor: the items of the loop"]);
    check_steps(&each("x", pay), &each("x", pay).replace("as: item", "as: row"), &["minor: the variable of the loop"]);
    check_steps(&each("x", pay), "", &["major: removes the loop over `x`, with the call of `pay`"]);
    let after = format!("{}, {pay}", each("x", "{action: log}"));
    let inside = each("x", "{action: log}, {action: pay}");
    check_steps(&after, &inside, &["major: the call of `pay` now runs in each round of the loop over `x`"]);
    check_steps(&inside, &after, &["major: the call of `pay` no longer runs in each round"]);
}

#[test]
fn the_schema_of_a_judge() {
    let judge = "{type: llm_judge, prompt: p, output_key: v, schema: {type: object, description: Old, required: [id], \
                 properties: {id: {type: string}, title: {enum: [a, b]}, count: {maximum: 5}}}}";
    let edited = |old, new, expected| check_steps(judge, &judge.replace(old, new), expected);
    edited("[a, b]", "[b, a]", &[]);
    edited("Old", "New", &["patch: `description` of the schema"]);
    edited("[a, b]", "[a, c]", &["major: loses the choice `b`", "minor: gains the choice `c`"]);
    edited("string", "number", &["major: `type` of the field `id` in the schema"]);
    edited("title: {enum: [a, b]}, ", "", &["major: no longer sets the field `title`"]);
    edited("count:", "note: {}, count:", &["minor: sets the field `note`"]);
    edited("5", "9", &["minor: `maximum` of the field `count`"]);
    check_steps(judge, "{type: llm_judge, prompt: p, output_key: v}", &["major: no longer sets the schema"]);
}

#[test]
fn a_constraint_on_several_tools() {
    let on = |tools: &[&str]| {
        let each: Vec<_> = tools.iter().map(|tools| format!("{{before: {tools}, require: args.n < 5}}")).collect();
        format!("constraints: [{}]", each.join(", "))
    };
    check(&on(&["[a, b]"]), &on(&["[b, a]"]), &[]);
    check(&on(&["a"]), &on(&["[a]"]), &[]);
    check(&on(&["[a, b]"]), &on(&["a"]), &["major: no longer checks `args.n < 5` before `b`"]);
    check(&on(&["a"]), &on(&["[a, b]"]), &["minor: now checks `args.n < 5` before `b`"]);
    check(&on(&["a", "b"]), &on(&["[a, b]"]), &["minor: another constraint now makes", "minor: now checks"]);
    check(&on(&["[a, b]"]), &on(&["a", "b"]), &["minor: adds the constraint", "minor: another constraint now checks"]);
}

#[test]
fn constraints() {
    let checked = "{text: Stay small., before: pay, require: args.n < 5}";
    let both = format!("constraints: [{checked}, 退款只能原路退回]");
    check(&both, &format!("constraints: [退款只能原路退回, {checked}]"), &[]);
    check(&both, &format!("constraints: [{checked}]"), &["major: removes the constraint `退款只能原路退回`"]);
    check(&both, &both.replace("只能", "可以"), &["major: weakens or reverses a constraint"]);
    check(&both, &both.replace(checked, "Stay small."), &["major: no longer checks `args.n < 5` before `pay`"]);
    check(&both, &both.replace('5', "9"), &["major: the constraint on `pay` is weaker"]);
    check(&both, &both.replace('5', "3"), &["minor: the constraint on `pay` is stricter"]);
}

#[test]
fn rules_and_numbers_in_a_body() {
    let body = "# Refunds\n\nGreet the customer warmly. Never refund more\nthan $500 without approval.\n\n\
        1. Look up the order.\n2. Wait 3 days.\n\n## Rules\n- Keep card numbers out of replies\n\n单笔退款不得超过两千元。";
    let edited = |old, new, expected| check_body(body, &body.replace(old, new), expected);
    edited("more\nthan", "more than", &[]);
    edited("$500", "$5,000", &["minor: 500 → 5000 in the rule `Never refund"]);
    edited("3 days", "5 days", &["minor: 3 → 5 in the step `Wait [-3-]{+5+} days.`"]);
    edited("两千", "五千", &["minor: 两千 → 五千 in the rule"]);
    edited("Never refund more\nthan $500 without approval.", "", &["major: removes the rule `Never refund more than"]);
    edited("Never refund", "Refund", &["major: weakens or reverses a rule"]);
    edited("Never", "Do not", &["minor: changes a rule"]);
    edited("Never", "**NEVER**", &["patch: rewords the rule"]);
    edited("- Keep card numbers out of replies", "", &["major: removes the rule `Keep card"]);
    edited("单笔退款不得超过两千元。", "", &["major: removes the rule `单笔"]);
    edited("warmly", "kindly", &["patch: rewords the sentence"]);
    edited("1. Look up the order.\n2.", "1. Sit.\n2. Look up the order.\n3.", &["minor: adds the step `Sit.`"]);
    check_body(
        "```sh\ngit push\n```",
        "```sh\ngit push --force\n```",
        &["minor: changes a line of code: `git push {+--force+}`"],
    );
}

#[test]
fn allowed_tools() {
    let check = |before, after, expected| {
        let skill = |tools| markdown(&format!("description: d\nallowed-tools: {tools}"), "");
        compare(skill(before), skill(after), expected)
    };
    check("Read Bash(git log:*)", "[Bash(git log *), Read]", &[]);
    check("Read Bash(git log:*)", "Read Bash", &["major: widens allowed-tools: the tool `Bash` may run"]);
    check("Bash(git:*)", "Bash(git log:*)", &["minor: narrows allowed-tools"]);
    check("Bash(git:*)", "Bash(git:*) Bash(gitk)", &["major: widens"]);
}
