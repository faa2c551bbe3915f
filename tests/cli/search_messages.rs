//! How the router reads a message: refusals, small talk, typos, Chinese scripts, stories and keywords.

use serde_json::{Value, json};

use crate::support::Sandbox;

/// A library from another trade than the example library's.
fn clinic() -> Sandbox {
    let sandbox = Sandbox::new();
    let skill = |name, description, keywords, examples| {
        sandbox.skill(
            name,
            &format!("description: {description}\ntriggers: {{keywords: [{keywords}], examples: [{examples}]}}"),
        );
    };
    skill(
        "cancel",
        "Cancels an appointment.",
        "cancel, 取消",
        "cancel my appointment, call off the visit on Monday, drop my booking, 取消预约, 明天的号退掉",
    );
    skill(
        "prescription",
        "Renews a prescription.",
        "prescription, 处方",
        "renew my prescription, my tablets have run out, order more of my tablets, 续开处方, 药吃完了",
    );
    skill(
        "directions",
        "Gives the way to the clinic.",
        "parking, 停车",
        "where is the entrance, which bus stops nearby, is there any parking, 门诊在哪里, 坐几路公交",
    );
    skill(
        "doctor",
        "Asks a physician to ring back.",
        "doctor, 医生",
        "have a doctor ring me, can a physician phone me back, put me through to a physician, 请医生回电",
    );
    sandbox.edit("skills/definitions/doctor/v1.0.0.yaml", "triggers:", "priority: 9\ntriggers:");
    sandbox
}

fn answer(sandbox: &Sandbox, input: &str) -> Value {
    sandbox.run_with_input("search --latest --batch - --explain", &json!({"input": input}).to_string()).exits(0).json()
}

fn triggered(sandbox: &Sandbox, input: &str) -> Vec<String> {
    let answer = answer(sandbox, input);
    let results = answer["results"].as_array().unwrap().iter().filter(|result| result["triggered"] == true);
    results.map(|result| result["skill"].as_str().unwrap().into()).collect()
}

#[track_caller]
fn assert_routed(sandbox: &Sandbox, skill: Option<&str>, inputs: &[&str]) {
    for input in inputs {
        assert_eq!(triggered(sandbox, input).first().map(String::as_str), skill, "{}", answer(sandbox, input));
    }
}

#[test]
fn a_refused_request_is_no_request() {
    let sandbox = clinic();
    let with_another = [
        "Don't cancel my appointment, just renew the prescription",
        "i dont want to cancel i need my prescription",
        "A prescription, not a doctor",
        "Instead of a doctor, could I have more of my tablets?",
        "不用取消预约，帮我续开处方",
        "医生就不用了，我要处方",
        "不是要取消，是药吃完了",
    ];
    for input in with_another {
        assert_eq!(triggered(&sandbox, input), ["prescription"], "{}", answer(&sandbox, input));
    }
    assert_routed(&sandbox, None, &["Please do not cancel", "no need for a doctor, thanks", "别取消", "处方不用开了"]);
}

#[test]
fn a_complaint_or_a_question_with_a_not_is_a_request() {
    let inputs = [
        "I haven't got my prescription",
        "they don't want to renew my prescription",
        "I don't know how to get a prescription",
        "no prescription yet, please check",
        "don't forget my prescription",
        "处方还没开",
        "为什么不用处方",
        "要不要处方",
    ];
    assert_routed(&clinic(), Some("prescription"), &inputs);
}

#[test]
fn small_talk_and_refusals_go_only_to_skills_that_are_for_them() {
    let sandbox = clinic();
    assert_routed(&sandbox, None, &["is there anybody?", "Thanks, have a nice day", "yes", "好的，谢谢", "在吗"]);
    sandbox.skill("welcome", "description: Opens a chat.\ntriggers: {examples: [hello there, good morning, hi]}");
    sandbox.skill("mute", "description: Mutes a patient.\ntriggers: {examples: [I do not want reminders]}");
    sandbox.skill("quiet", "description: Holds calls.\ntriggers: {keywords: [do not disturb]}");
    sandbox.skill("time", "description: Tells the time.");
    assert_routed(&sandbox, Some("welcome"), &["Good morning!"]);
    assert_routed(&sandbox, Some("mute"), &["I don't want any reminders"]);
    assert_routed(&sandbox, Some("quiet"), &["Do not disturb me today"]);
    assert_routed(&sandbox, Some("time"), &["what time is it"]);
}

#[test]
fn typos_reach_keywords_and_real_words_do_not() {
    let sandbox = clinic();
    for (input, keyword) in [("plz cancle", "cancel"), ("my perscripton", "prescription"), ("我要取肖", "取消")] {
        assert_eq!(answer(&sandbox, input)["results"][0]["explain"]["keyword"], keyword, "{input}");
    }
    for input in ["cancer screening", "the dog is barking", "src/cancl.rs", "他一生都住在这里"] {
        assert_eq!(answer(&sandbox, input)["read"]["corrected"], json!([]), "{input}");
    }
}

#[test]
fn either_chinese_script_finds_skills_in_the_other() {
    let sandbox = clinic();
    sandbox.skill("bill", "description: 開立收據。\ntriggers: {keywords: [收據]}");
    assert_routed(&sandbox, Some("prescription"), &["請幫我開處方"]);
    assert_routed(&sandbox, Some("bill"), &["请给我收据"]);
    assert_eq!(answer(&sandbox, "坐幾路公車")["read"]["request"], "坐几路公交");
}

#[test]
fn the_request_is_found_in_a_story_and_both_of_two_trigger() {
    let sandbox = clinic();
    let story = "We were away in Wales for most of August. My niece, who is training as a doctor in Cardiff, got married \
        on a farm. It rained all week and the car broke down twice. Could you order more of my tablets? Best wishes.";
    assert_eq!(triggered(&sandbox, story), ["prescription"]);
    assert_eq!(answer(&sandbox, story)["results"][0]["explain"]["part"], "could you order more of my tablets");
    let mut both =
        triggered(&sandbox, "My tablets have run out since the long weekend away. Also, which bus stops nearby?");
    both.sort();
    assert_eq!(both, ["directions", "prescription"]);
}

#[test]
fn a_keyword_counts_only_as_a_word_of_the_request() {
    let sandbox = clinic();
    for input in ["my doctor said to get a prescription", "send the prescription to doctor@example.com"] {
        assert_routed(&sandbox, Some("prescription"), &[input]);
    }
    let across_words = answer(&sandbox, "这样相处方式不好");
    assert!(across_words["results"].as_array().unwrap().iter().all(|it| it["explain"]["keyword"].is_null()));
}

#[test]
fn explain_says_what_was_set_aside() {
    let sandbox = clinic();
    let run = sandbox.run("search --latest 'Hi, do not cancel. Renew my prescripton' --explain").exits(0);
    run.prints("Read `prescripton` as `prescription`.")
        .prints("Set aside `hi`, which is small talk.")
        .prints("Set aside `do not cancel`, which refuses something.")
        .prints("no, the message refuses it");
}
