use crate::support::Sandbox;

/// "severity kind first second" for each conflict.
#[track_caller]
fn found(sandbox: &Sandbox) -> Vec<String> {
    let report = sandbox.run("conflicts --format json").json();
    let line = |it: &serde_json::Value| {
        [&it["severity"], &it["kind"], &it["skills"][0], &it["skills"][1]].map(|word| word.as_str().unwrap()).join(" ")
    };
    report["conflicts"].as_array().unwrap().iter().map(line).collect()
}

/// Two skills, `alpha` and `beta`, that have nothing in common but what is given.
fn pair(alpha: &str, beta: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.skill("alpha", &format!("description: Waters plants\n{alpha}"));
    sandbox.skill("beta", &format!("description: Tunes pianos\n{beta}"));
    sandbox
}

fn described(skills: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, description) in skills {
        let text = format!("---\nname: {name}\ndescription: >-\n  {description}\n---\nThe steps of {name}.\n");
        sandbox.write(&format!(".claude/skills/{name}/SKILL.md"), text);
    }
    sandbox
}

const NONE: [&str; 0] = [];

#[test]
fn the_example_library_has_no_error_or_warning() {
    Sandbox::shipped().run("conflicts --strict").exits(0);
    Sandbox::shipped().run("conflict-detect --strict --latest").exits(0);
}

#[test]
fn a_shared_keyword_is_an_error_with_both_places_and_a_way_out() {
    let sandbox =
        pair("triggers: {keywords: [Refund]}\nsteps: [{action: a}]", "triggers: [ｒｅｆｕｎｄ]\nsteps: [{action: b}]");
    sandbox
        .run("conflicts")
        .exits(1)
        .prints("alpha/v1.0.0.yaml:3:23")
        .prints("beta/v1.0.0.yaml:3:12")
        .prints("`priority`");
    assert_eq!(sandbox.run("conflicts --format json").json()["conflicts"][0]["evidence"], "Refund");
    sandbox.run("conflicts --format github").exits(1).prints("::error file=skills/definitions/alpha");
}

#[test]
fn priority_an_exclusion_or_being_persistent_settles_an_overlap() {
    let beta = "triggers: {keywords: [refund status]}\nsteps: [{action: b}]";
    for (alpha, expected) in [
        ("triggers: {keywords: [refund status]}", &["error trigger-overlap alpha beta"][..]),
        ("triggers: {keywords: [refund]}", &["warning trigger-overlap alpha beta"]),
        ("triggers: {keywords: [refund status]}\npriority: 1", &[]),
        ("triggers: {keywords: [refund status]}\npersistent: true", &[]),
        ("triggers: {keywords: [refund], exclusions: [status]}", &[]),
        ("triggers: {keywords: [fund]}", &[]),
    ] {
        assert_eq!(found(&pair(&format!("{alpha}\nsteps: [{{action: a}}]"), beta)), expected, "{alpha}");
    }
}

#[test]
fn the_same_flow_in_another_dialect_is_a_duplicate_unless_a_param_differs() {
    let short = "triggers: [退款]\nparams: {limit: 5}\nsteps: [{action: pay, input: {id: '{{order}}'}}]";
    let long = "triggers: [退款]\nparams: {limit: 5}\nsteps: [{id: x, type: tool_call, tool: pay, input_mapping: {id: order}}]";
    assert_eq!(found(&pair(short, long)), ["warning duplicate alpha beta"]);
    pair(short, long).run("conflicts").exits(0).prints("merge");
    assert_eq!(found(&pair(short, &long.replace('5', "6"))), ["error trigger-overlap alpha beta"]);
}

#[test]
fn a_broad_skill_of_higher_priority_shadows_a_narrow_one() {
    let narrow = "triggers: {keywords: [cancel], examples: [cancel my order, cancel this order, cancel it]}";
    let sandbox = pair("priority: 9\ntriggers: {keywords: [order]}\nsteps: [{action: a}]", narrow);
    assert_eq!(found(&sandbox), ["warning shadowed beta alpha"]);
    sandbox.run("conflicts --strict").exits(1).prints("loses 2 of its 3 examples");
}

#[test]
fn twins_with_no_text_in_common_are_found_and_strangers_are_not() {
    let sandbox = Sandbox::shipped();
    let examples = "[Where has my parcel got to?, Can you track my package, Has my parcel shipped yet, \
        When will my package arrive, What is the tracking status of my delivery, 我的包裹到哪里了, 查一下快递物流, 快递什么时候能到]";
    sandbox.skill("whereabouts", &format!("description: Locates things\ntriggers: {{examples: {examples}}}"));
    sandbox.run("conflicts --latest --strict").exits(1).prints("`logistics_tracking` and `whereabouts`");
    let (plants, pianos) = ("[water the fern, how do I feed a cactus]", "[how do I tune my piano, fix my flat key]");
    assert_eq!(
        found(&pair(&format!("triggers: {{examples: {plants}}}"), &format!("triggers: {{examples: {pianos}}}"))),
        NONE
    );
}

#[test]
fn opposite_orders_weigh_by_side_effects_and_by_whether_the_skills_meet() {
    let (forward, backward) = ("steps: [{action: a}, {action: b}]", "steps: [{action: b}, {action: a}]");
    let sandbox = pair(forward, backward);
    assert_eq!(found(&sandbox), ["warning flow-order alpha beta"]);
    let read_only = r#""annotations": {"readOnlyHint": true}"#;
    sandbox.write("skills/tools.json", format!(r#"[{{"name": "a", {read_only}}}, {{"name": "b", {read_only}}}]"#));
    assert_eq!(found(&sandbox), ["note flow-order alpha beta"]);
    for meeting in
        [format!("{forward}\nnext_skills: [beta]"), forward.replace(']', ", {type: skill_call, skill: beta}]")]
    {
        assert_eq!(found(&pair(&meeting, backward)), ["error flow-order alpha beta"]);
    }
}

#[test]
fn an_order_counts_only_on_a_real_path_and_through_called_skills() {
    let backward = "steps: [{action: b}, {action: a}]";
    for steps in [
        "[{action: branch, condition: x, then: [{action: a}], else: [{action: b}]}]",
        "[{action: a, condition: x == 1}, {action: b, condition: x == 2}]",
        "[{action: b}, {action: a}, {action: b}]",
    ] {
        assert_eq!(found(&pair(&format!("steps: {steps}"), backward)), NONE, "{steps}");
    }
    let sandbox = pair("steps: [{type: skill_call, skill: gamma}, {action: b}]", backward);
    sandbox.skill("gamma", "description: Folds maps\nsteps: [{action: a}]");
    assert_eq!(found(&sandbox), ["warning flow-order alpha beta"]);
}

#[test]
fn sixty_branches_in_a_row_and_a_cycle_of_calls_end() {
    let branches: String = (0..60)
        .map(|n| format!("- {{action: branch, condition: v{n}, then: [{{action: t{n}}}], else: [{{action: u{n}}}]}}\n"))
        .collect();
    let call = |name| format!("- {{type: skill_call, skill: {name}}}\n");
    let sandbox = pair(
        &format!("steps:\n{branches}{}", call("beta")),
        &format!("steps:\n- action: t59\n- action: u0\n{}", call("alpha")),
    );
    assert_eq!(found(&sandbox), ["error flow-order beta alpha"]);
}

#[test]
fn a_bare_call_bypasses_a_guard_a_threshold_or_a_constraint() {
    for guarded in [
        "steps: [{action: look, condition: ok, on_fail: sorry}, {action: pay}]",
        "steps: [{action: branch, condition: amount > 500, then: [{action: review}], else: [{action: pay}]}]",
        "steps: [{type: reply, condition: risky, message: m, outcome: escalated}, {action: pay}]",
        "steps: [{action: pay}]\nconstraints: [{before: pay, require: args.amount < 5}]",
    ] {
        let sandbox = pair(guarded, "steps: [{action: pay}]");
        assert_eq!(found(&sandbox), ["warning guard-bypass beta alpha"], "{guarded}");
        sandbox.write("skills/tools.json", r#"[{"name": "pay", "annotations": {"readOnlyHint": true}}]"#);
        assert_eq!(found(&sandbox), NONE);
    }
}

#[test]
fn a_confirm_is_a_check_if_every_path_to_the_call_has_it() {
    let (confirm, bare) = ("{type: confirm, message: Pay?}", "steps: [{action: pay}]");
    let confirmed = format!("steps: [{confirm}, {{action: pay}}]");
    pair(&confirmed, bare).run("conflicts --strict").exits(1).prints("`alpha` calls it only after the user confirms");
    let too_late = format!("steps: [{{type: for_each, items: bills, as: bill, steps: [{{action: pay}}, {confirm}]}}]");
    assert_eq!(found(&pair(&confirmed, &too_late)), ["warning guard-bypass beta alpha"]);
    let sometimes = "steps: [{type: confirm, message: Pay?, condition: careful}, {action: pay}]";
    assert_eq!(found(&pair(sometimes, bare)), NONE);

    let sandbox = pair(&confirmed, "steps: [{type: skill_call, skill: vet}, {action: pay}]");
    assert_eq!(found(sandbox.skill("vet", &format!("description: Checks papers\nsteps: [{confirm}]"))), NONE);
}

#[test]
fn no_call_is_bare_under_a_persistent_constraint() {
    let sandbox = pair("steps: [{action: pay, condition: ok, on_fail: sorry}]", "steps: [{action: pay}]");
    let rules = "description: Sets limits\nconstraints: [{before: [refund, pay], require: args.amount < 5}]";
    assert_eq!(found(sandbox.skill("rules", rules)), ["warning guard-bypass beta alpha"]);
    assert_eq!(found(sandbox.skill("rules", &format!("{rules}\npersistent: true"))), NONE);
}

#[test]
fn the_order_of_a_loop_is_that_of_one_round() {
    let each = "steps: [{type: for_each, items: lines, as: line, steps: [{action: a}, {action: b}]}]";
    assert_eq!(found(&pair(each, "steps: [{action: b}, {action: a}]")), ["warning flow-order alpha beta"]);
    assert_eq!(found(&pair(each, "steps: [{action: a}, {action: b}]")), NONE);
}

#[test]
fn a_guard_in_a_called_skill_counts() {
    let guarded = "steps: [{action: pay, condition: ok, on_fail: sorry}]";
    assert_eq!(found(&pair(guarded, "steps: [{type: skill_call, skill: alpha}]")), NONE);
    let sandbox = pair(guarded, "steps: [{type: skill_call, skill: vet}, {action: pay}]");
    sandbox.skill("vet", "description: Checks papers\nsteps: [{action: look, condition: known, on_fail: sorry}]");
    assert_eq!(found(&sandbox), NONE);
    sandbox.edit("skills/definitions/vet/v1.0.0.yaml", ", condition: known, on_fail: sorry", "");
    assert_eq!(found(&sandbox), ["warning guard-bypass beta alpha"]);
}

#[test]
fn a_pair_is_accepted_with_a_reason_for_one_kind_or_all() {
    let sandbox = pair(
        "triggers: [pay]\nsteps: [{action: p, condition: x, on_fail: m}]",
        "triggers: [pay]\nsteps: [{action: p}]",
    );
    let accept = |entry: &str| sandbox.write("skills/config.yaml", format!("conflicts:\n  accept:\n  - {entry}\n"));
    assert_eq!(
        found(accept("{skills: [beta, alpha], kind: trigger-overlap, reason: r}")),
        ["warning guard-bypass beta alpha"]
    );
    assert_eq!(found(accept("{skills: [beta, alpha], reason: r}")), NONE);
    accept("{skills: [beta, alpha], reason: ' '}").run("conflicts").exits(2).complains("no reason");
    accept("{skills: [beta, alhpa], reason: r}").run("conflicts").exits(1).complains("did you mean `alpha`");
}

#[test]
fn an_unreadable_skill_leaves_no_verdict() {
    pair("", "steps: [").run("conflicts").exits(2).complains("no verdict");
}

#[test]
fn a_phrase_that_many_share_is_reported_in_proportion() {
    let sandbox = Sandbox::new();
    for n in 0..40 {
        sandbox.skill(
            &format!("s{n}"),
            &format!("description: d{n}\ntriggers: {{keywords: [help]}}\nsteps: [{{action: t{n}}}]"),
        );
    }
    assert!((39..160).contains(&found(&sandbox).len()));
}

#[test]
fn a_quoted_phrase_conflicts_until_a_description_draws_the_line() {
    let room = r#"Books a meeting room. Use when asked to "find me a space"."#;
    let desk = ("book-desk", r#"Reserves a hot desk. Use when asked to "find me a space"."#);
    described(&[("book-room", room), desk]).run("conflicts").exits(1).prints("both claim `find me a space`");
    for line in ["Not for desks; use book-desk.", "Not for desks.", "For a workstation, see book-desk."] {
        let sandbox = described(&[("book-room", &format!("{room} {line}")), desk]);
        assert_eq!(found(&sandbox), ["note trigger-overlap book-desk book-room"], "{line}");
    }
    described(&[("book-room", &format!("{room} Not for parking.")), desk]).run("conflicts").exits(1);
}

#[test]
fn descriptions_conflict_when_identical_or_paraphrased() {
    let weather = ("weather", "Tells the forecast for a city. Use when the user asks about rain.");
    for (a, b, expected) in [
        ("预订会议室并通知参会人", "预订会议室并通知参会人", &["error trigger-overlap a b"][..]),
        ("预订会议室并通知参会人", "帮用户预定一间会议室，然后通知所有参会人员", &["warning trigger-overlap a b"]),
        ("预订会议室并通知参会人", "预订出差的机票和酒店", &[]),
        (
            "Drafts release notes from merged pull requests. Use when asked for a changelog.",
            "Writes a changelog or release notes by summarising the pull requests that were merged.",
            &["warning trigger-overlap a b"],
        ),
        ("Reviews pull requests for security flaws.", "Drafts release notes from merged pull requests.", &[]),
    ] {
        assert_eq!(found(&described(&[("a", a), ("b", b), weather])), expected, "{b}");
    }
}

#[test]
fn variants_for_two_products_and_a_hub_with_its_part_are_only_noted() {
    let audit = |cloud| format!("Audits the cost of {cloud} resources and files an issue for each saving.");
    let sandbox = described(&[("aws-audit", &audit("AWS")), ("azure-audit", &audit("Azure"))]);
    assert_eq!(found(&sandbox), ["note trigger-overlap aws-audit azure-audit"]);
    let sandbox = described(&[("hub", r#"Guides scaling. Use when asked "add more nodes"."#)]);
    let part = "---\nname: part\ndescription: Sizes shards. Use when asked \"add more nodes\".\n---\n";
    assert_eq!(found(sandbox.write(".claude/skills/hub/part/SKILL.md", part)), ["note trigger-overlap hub part"]);
}
