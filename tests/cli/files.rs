//! Files as people really save them, and files past the limits.

use crate::support::Sandbox;

const JSON: &str = "skills/definitions/a/v1.json";
const YAML: &str = "skills/definitions/b/v1.yml";

const CLEAN: [(&str, &str); 7] = [
    (
        JSON,
        "{\n\"name\": \"a\", \"description\": \"办理退款\",\n\"triggers\": [\"退款\"], \"steps\": [{\"action\": \"付\"}]}\n",
    ),
    (YAML, "name: b\ndescription: 查询物流\ntriggers: [快递]\n"),
    ("skills/definitions/c/v1/SKILL.md", "---\nname: c\ndescription: 预订会议室 --- 并通知\n---\n正文\n\n---\n"),
    ("skills/scenarios/a.yaml", "- id: 一\n  input: 我要退款\n  expect: {skill: a, tools: [付]}\n"),
    ("skills/scenarios/b.jsonl", "{\"id\": \"二\", \"input\": \"快递呢\", \"expect\": {\"skill\": \"b\"}}\n"),
    ("skills/tools.json", "[{\"name\": \"付\"}]\n"),
    // That rule is about how hosts read the file, which a byte order mark does change.
    ("skills/config.yaml", "# 设置\nsearch:\n  threshold: 0.8\nlint:\n  rules: {hidden-front-matter: off}\n"),
];

fn released() -> Sandbox {
    let sandbox = Sandbox::new();
    CLEAN.iter().for_each(|(path, text)| _ = sandbox.write(path, text));
    sandbox.run("init").exits(0);
    sandbox
}

#[test]
fn byte_order_marks_and_line_ends_change_nothing_not_even_a_hash() {
    let sandbox = released();
    let clean = sandbox.run("check --format json").exits(0).stdout;
    let savings: [fn(&str) -> Vec<u8>; 3] = [
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for save in savings {
        CLEAN.iter().for_each(|(path, text)| _ = sandbox.write(path, save(text)));
        assert_eq!(sandbox.run("check --format json").stdout, clean);
    }
}

#[test]
fn a_whole_number_saved_with_a_point_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write(YAML, "name: b\ndescription: In {{params.days}} days\nparams: {days: 7}\n").run("init").exits(0);
    sandbox.edit(YAML, "7", "7.0").run("lint").exits(0);
}

#[test]
fn a_legacy_encoding_is_named_and_never_garbled() {
    for (path, text) in CLEAN {
        let run = released().write(path, encoding_rs::GBK.encode(text).0).run("check");
        assert_ne!(run.code, Some(0));
        assert!((run.stdout + &run.stderr).contains(&format!("{path} is not UTF-8")), "{path}");
    }
}

#[track_caller]
fn lint_says(path: &str, text: &str, cause: &str) {
    let sandbox = Sandbox::new();
    sandbox.run("init").exits(0);
    let run = sandbox.write(path, text).run("lint").exits(1).prints(cause).prints(path);
    assert!(run.stdout.len() < 4000, "the refusal is {} bytes long", run.stdout.len());
}

#[test]
fn a_slip_gets_a_message_that_names_it() {
    let condition = |text: &str| format!("name: b\ndescription: d\nsteps:\n- action: t\n  condition: {text}\n");
    lint_says(JSON, r#"{"name": "a", "description": "d",}"#, "trailing comma");
    lint_says(JSON, "{\n// mine\n}", "comments are not allowed");
    lint_says(JSON, r#"{"name"："a"}"#, "full-width");
    lint_says(JSON, r#"{"name": "a", "persistent": True}"#, "write true, false");
    lint_says(JSON, "```json\n{}\n```", "code fence");
    lint_says(JSON, r#"{"name": "a", "description": "d", "priority": "5"}"#, "remove the quotes");
    lint_says(YAML, "name:\u{a0}b\ndescription: d", "no-break");
    lint_says(YAML, "name: b\ntriggers:\n\t- x", "not tabs");
    lint_says(YAML, "name: b\rdescription: d\r", "CR alone");
    lint_says(YAML, &condition("input = 1"), "==");
}

#[test]
fn a_file_past_a_limit_gets_a_short_refusal() {
    let start = "name: b\ndescription: d\n";
    lint_says(JSON, &"x".repeat(5 << 20), "4 MiB");
    lint_says(JSON, &"[".repeat(100_000), "64 levels");
    lint_says("skills/scenarios/a.jsonl", &"1\n".repeat(200_001), "200,000");
    lint_says(YAML, &format!("{start}metadata: {}", "[".repeat(100_000)), "64 levels");
    lint_says(YAML, &format!("{start}metadata:\n  {}x", "- ".repeat(100_000)), "64 levels");
    let nested: String = (1..30).map(|n| format!("  k{n}: &k{n} [*k{0}, *k{0}, *k{0}]\n", n - 1)).collect();
    lint_says(YAML, &format!("{start}metadata:\n  k0: &k0 x\n{nested}"), "aliases");
    let flat = format!("{start}metadata: [&a [{}], {}]", ["x"; 10_000].join(","), ["*a"; 10_000].join(","));
    lint_says(YAML, &flat, "aliases");
    lint_says(YAML, &format!("{start}steps: [{{action: t, condition: '{}1'}}]", "1 + ".repeat(100_000)), "4 KiB");
    lint_says(YAML, &format!("{start}steps: [{{action: t, condition: '{}'}}]", "(".repeat(4000)), "64 levels");
}
