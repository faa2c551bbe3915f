//! `lint --fix`. What each rule's edit looks like is in `lint_rules/`.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::support::Sandbox;

const PATH: &str = "skills/definitions/a/v1.0.0.yaml";

#[test]
fn a_release_gets_only_the_edits_that_keep_its_hash() {
    let sandbox = Sandbox::new();
    let step = "steps: [{action: t, condition: context.state == paid, input: {id: {{ context.id }}}}]";
    sandbox.skill("a", &format!("description: d\npriorty: 1\n{step}"));
    let markdown = "---\nname: b\ndescription: d\nlicence: MIT\n---\n";
    sandbox.write("skills/definitions/b/v1/SKILL.md", markdown);
    sandbox.write("versions.json", r#"{"format": 1, "skills": {"a": {"stable": "1"}, "b": {"stable": "1"}}}"#);
    let expected = sandbox.read(PATH).replace("{{ context.id }}", "\"{{context.id}}\"");
    let run =
        sandbox.run("lint --fix").exits(0).complains("Fixed skills/definitions/a/v1.0.0.yaml").prints("bare-word");
    assert!(!run.stdout.contains("--fix"), "{}", run.stdout);
    assert_eq!((sandbox.read(PATH), sandbox.read("skills/definitions/b/v1/SKILL.md")), (expected, markdown.into()));
}

#[test]
fn a_stray_quote_is_part_of_the_key_that_is_corrected() {
    let sandbox = Sandbox::new();
    sandbox.write("skills/a/SKILL.md", "---\nname: a\ndescriptio': Books rooms\n---\n").run("lint --fix").exits(0);
    assert_eq!(sandbox.read("skills/a/SKILL.md"), "---\nname: a\ndescription: Books rooms\n---\n");
}

#[test]
fn the_encoding_and_the_line_ends_stay() {
    let sandbox = Sandbox::new();
    let text = |description: &str| format!("\u{feff}---\r\nname: a\r\ndescription: {description}\r\n---\r\n正文\r\n");
    let utf16 = |text: String| text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for encode in [String::into_bytes, utf16] {
        sandbox
            .write("skills/a/SKILL.md", encode(text("订会议室: 先选楼层")))
            .run("lint")
            .exits(1)
            .prints("SKILL.md:3");
        sandbox.run("lint --fix").exits(0);
        assert_eq!(std::fs::read(sandbox.path("skills/a/SKILL.md")).unwrap(), encode(text("\"订会议室: 先选楼层\"")));
    }
}

#[test]
fn a_file_that_cannot_be_made_to_parse_is_not_touched() {
    let sandbox = Sandbox::new();
    let before = sandbox.skill("a", "description: a: b\nsteps: [").read(PATH);
    sandbox.run("lint --fix").exits(1);
    assert_eq!(sandbox.read(PATH), before);
}

/// Lines of a skill, each as it should be and with a slip. A comment may follow either.
fn lines(text: &str) -> [[String; 2]; 7] {
    let fixed = |clean: &str, slip: &str| [clean.into(), slip.into()];
    [
        [format!("description: {}", Value::from(text)), format!("description: {text}")],
        fixed("version: 1.0.0", "version: 0.9"),
        fixed("triggers: [退款]", "Trigers: [退款]"),
        fixed("steps:", "setps:"),
        fixed("- output_key: out", "- outputKey: out"),
        fixed(
            "  condition: context.a == '已付' or context.b != 'x'",
            "  conditon: context.a == 已付 or context.b != x",
        ),
        fixed("  input: {id: \"{{context.id}}\"}", "  input: {id: {{ context.id }}}"),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn one_pass_turns_any_mix_of_slips_into_the_clean_file(
        text in r#"[A-Za-z订][a-z会 "'\\,{\[]{0,12}[a-z]: [a-z室"\\:]{0,8}[a-z]"#,
        choices in prop::array::uniform7((any::<bool>(), any::<bool>())),
        line_end in prop::sample::select(vec!["\n", "\r\n"]),
    ) {
        let file = |with_slips: bool| {
            let chosen = lines(&text).into_iter().zip(choices).map(|(forms, (slips, has_comment))| {
                forms[usize::from(with_slips && slips)].clone() + if has_comment { " # why: so" } else { "" } + line_end
            });
            format!("# 退款{line_end}name: a{line_end}{}  action: t{line_end}", chosen.collect::<String>())
        };
        let sandbox = Sandbox::new();
        sandbox.write(PATH, file(true)).run("lint --fix").exits(0);
        prop_assert_eq!(sandbox.read(PATH), file(false));
        prop_assert_eq!(sandbox.run("lint --fix").stderr, "");
    }
}
