//! Each case also compares each side with itself, and demands the whole list of changes, to catch false alarms.

use super::changes;
use crate::report::Source;
use crate::skill::{self, Skill, from_yaml};

#[track_caller]
fn compare(before: Skill, after: Skill, expected: &[&str]) {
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

fn markdown(front: &str, body: &str) -> Skill {
    skill::read(Source::new("SKILL.md", format!("---\nname: n\n{front}\n---\n{body}")), None).skill.unwrap()
}

#[track_caller]
fn check_body(before: &str, after: &str, expected: &[&str]) {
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

#[test]
fn constraints() {
    let checked = "{text: Stay small., before: pay, require: args.n < 5}";
    let both = format!("constraints: [{checked}, 退款只能原路退回]");
    check(&both, &format!("constraints: [退款只能原路退回, {checked}]"), &[]);
    check(&both, &format!("constraints: [{checked}]"), &["major: removes the constraint `退款只能原路退回`"]);
    check(&both, &both.replace("只能", "可以"), &["major: weakens or reverses a constraint"]);
    check(&both, &both.replace(checked, "Stay small."), &["major: no longer checks `args.n < 5` before `pay`"]);
    check(&both, &both.replace('5', "9"), &["minor: the constraint on `pay` has another threshold"]);
}

#[test]
fn rules_and_numbers_in_a_body() {
    let body = "# Refunds\n\nGreet the customer warmly. Never refund more\nthan $500 without approval.\n\n\
        1. Look up the order.\n2. Wait 3 days.\n\n## Rules\n- Keep card numbers out of replies\n\n单笔退款不得超过两千元。";
    let edited = |old, new, expected| check_body(body, &body.replace(old, new), expected);
    edited("more\nthan", "more than", &[]);
    edited("$500", "$5,000", &["minor: 500 → 5000 in the rule `Never refund"]);
    edited("3 days", "5 days", &["minor: 3 → 5 in `Wait 5 days.`"]);
    edited("两千", "五千", &["minor: 两千 → 五千 in the rule"]);
    edited("Never refund more\nthan $500 without approval.", "", &["major: removes the rule `Never refund more than"]);
    edited("Never refund", "Refund", &["major: weakens or reverses a rule"]);
    edited("Never", "Do not", &["minor: changes a rule"]);
    edited("Never", "**NEVER**", &["patch: rewords the rule"]);
    edited("- Keep card numbers out of replies", "", &["major: removes the rule `Keep card"]);
    edited("单笔退款不得超过两千元。", "", &["major: removes the rule `单笔"]);
    edited("warmly", "kindly", &["patch: rewords 1 sentence"]);
    edited("1. Look up the order.\n2.", "1. Sit.\n2. Look up the order.\n3.", &["minor: adds the step `Sit.`"]);
    check_body("```sh\ngit push\n```", "```sh\ngit push --force\n```", &["minor: replaces 1 code line"]);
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
