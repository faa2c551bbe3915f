//! A new user's first commands, help and completion.

use serde_json::json;

use crate::support::{BINARY, Run, Sandbox, assert_current, project};

#[test]
fn an_empty_folder_becomes_a_library_with_released_skills() {
    let sandbox = Sandbox::new();
    sandbox.run("init").exits(0).prints("skillbook new NAME");
    sandbox.run("check").exits(0).complains("no scenarios yet");
    for name in ["order_status", "退款", "gift-wrap"] {
        sandbox.run(&format!("new {name}")).exits(0);
        sandbox.run("check").exits(0);
        sandbox.run(&format!("promote {name}")).exits(0);
    }
    sandbox.run("new order_status").exits(2).complains("--from");
}

#[test]
fn init_keeps_a_broken_skill_and_its_callers_as_drafts() {
    let sandbox = Sandbox::new();
    sandbox
        .skill("good", "description: d")
        .skill("good@2", "description: d")
        .skill("bad", "description: d\nversion: 7");
    sandbox.skill("caller", "description: d\nsteps: [{type: skill_call, skill: bad}]");
    sandbox.run("promote good@2").exits(2).complains("skillbook init");
    let adopted = sandbox.run("init --format json").exits(0).json();
    assert_eq!(adopted, json!({"adopted": ["good@2.0.0"], "drafts": ["bad@1.0.0", "caller@1.0.0"]}));
}

#[test]
fn the_next_version_keeps_comments_and_layout() {
    let sandbox = Sandbox::new();
    sandbox.skill("a@1.9", "version: 1.9   # keep in step\ndescription:   d");
    sandbox.run("new a --from").exits(0);
    assert_eq!(
        sandbox.read("skills/definitions/a/v1.10.0.yaml"),
        "name: a\nversion: \"1.10.0\"   # keep in step\ndescription:   d\n"
    );
    sandbox.run("new a@1.9.0 --from 1.10").exits(2).complains("exists already");
}

#[test]
fn a_name_never_becomes_a_path() {
    let sandbox = Sandbox::new();
    sandbox.run("init").exits(0);
    for name in ["../out", "/tmp/out", "a/b", "a\\b", "..", "NUL"] {
        sandbox.run(&format!("new {name}")).exits(2).complains("cannot be a skill's name");
    }
}

#[test]
fn show_draws_the_flow_and_keeps_text_from_steering_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.skill(
        "refund",
        r#"description: "Refunds \e[2J"
params: {limit: 5}
steps:
  - {action: look, input: {id: '{{id}}'}, output_key: order}
  - {action: note, condition: order.paid, on_fail: Not paid}
  - {id: big, action: branch, condition: order.sum > params.limit, then: [{action: ask}], else: [{type: skill_call, skill: pay}]}"#,
    );
    insta::assert_snapshot!(sandbox.run("show refund").exits(0).stdout, @r#"
    refund@1.0.0  skills/definitions/refund/v1.0.0.yaml
    Refunds \u{1b}[2J

    params     limit = 5

    Flow
    ├─ look(id) → order
    ├─ guard order.paid, else stop with "Not paid"
    │  └─ note()
    └─ if order.sum > params.limit  #big
       ├─ ask()
       └─ else
          └─ run pay()
    "#);
}

#[test]
fn colour_is_for_terminals_and_yields_to_no_color() {
    let sandbox = Sandbox::shipped();
    let is_coloured = |variables: &[&str]| {
        let mut command = sandbox.command("show refunds");
        command.env_remove("NO_COLOR").envs(variables.iter().map(|name| (name, "1")));
        Run::from(command.output().unwrap()).exits(0).stdout.contains('\x1b')
    };
    assert!(!is_coloured(&[]) && is_coloured(&["CLICOLOR_FORCE"]) && !is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn the_completion_scripts_are_current() {
    let files = [
        ("bash", "skillbook.bash"),
        ("zsh", "_skillbook"),
        ("fish", "skillbook.fish"),
        ("powershell", "skillbook.ps1"),
    ];
    for (shell, file) in files {
        assert_current(
            &format!("completions/{file}"),
            &Sandbox::new().run(&format!("completions {shell}")).exits(0).stdout,
        );
    }
}

#[cfg(unix)]
#[test]
fn bash_completes_names_and_versions() {
    use std::{fs::File, path::Path};
    let sandbox = Sandbox::shipped();
    // Types the line and a Tab into an interactive bash, then goes to the start of the line to have it echoed.
    let complete = |line: &str| {
        let (script, folder) = (project("completions/skillbook.bash"), Path::new(BINARY).parent().unwrap());
        let keys =
            format!("source '{}'; PATH='{}':$PATH\nskillbook {line}\t\x01echo \n", script.display(), folder.display());
        sandbox.write("keys", keys);
        let mut bash = sandbox.program("bash");
        bash.args(["--norc", "-i"])
            .env("HISTFILE", "")
            .env("TERM", "dumb")
            .stdin(File::open(sandbox.path("keys")).unwrap());
        Run::from(bash.output().unwrap()).stdout.trim().replace("skillbook ", "")
    };
    assert_eq!(complete("rollb"), "rollback");
    assert_eq!(complete("show refu"), "show refund_processing");
    assert_eq!(complete("promote refund_processing@1.2"), "promote refund_processing@1.2.0");
    assert_eq!(complete("replay --with=refunds@1.2"), "replay --with=refunds@1.2.0");
    assert_eq!(complete("rollback refund_processing --to 1.0"), "rollback refund_processing --to 1.0.0");
}

#[test]
fn init_names_what_a_plain_folder_leaves_behind() {
    let skill = "---\nname: rota\ndescription: Posts the rota\n---\n";
    let sandbox = Sandbox::new();
    sandbox.write(".claude/skills/rota/SKILL.md", skill).write(".claude/skills/scenarios/all.yaml", "[]");
    let run = sandbox.write("skillbook.yaml", "{}").run("init").exits(0);
    run.complains("move .claude/skills/scenarios to skills/scenarios")
        .complains("skillbook.yaml to skills/config.yaml");
    Sandbox::new().write("rota/SKILL.md", skill).run("init").exits(0).complains("skillbook import .");
}
