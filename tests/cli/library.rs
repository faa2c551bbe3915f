//! Finding a library and reading its tree.

use serde_json::json;

use crate::support::{Run, Sandbox};

#[test]
fn versions_sort_as_semver_and_short_names_are_padded() {
    let sandbox = Sandbox::new();
    for version in ["1", "1.2", "1.10.0"] {
        sandbox.skill(&format!("refund@{version}"), "description: d");
    }
    let skill = &sandbox.run("list --format json").exits(0).json()["skills"][0];
    assert_eq!(skill["versions"], json!(["1.0.0", "1.2.0", "1.10.0"]));
    assert_eq!(skill["stable"], "1.10.0");
}

#[test]
fn the_library_is_found_from_below_by_flag_and_by_variable() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/skills/definitions/a/b/v1.json", r#"{"name": "refund", "description": "d"}"#);
    sandbox.run("list").exits(2).complains("skillbook init");
    sandbox.run("list -L shop").exits(0).prints("refund");
    sandbox.run("-L shop/skills list").exits(0).prints("refund");
    Run::from(sandbox.command("list").env("SKILLBOOK_LIBRARY", "shop").output().unwrap()).prints("refund");
    let below = sandbox.path("shop/skills/definitions/a");
    Run::from(sandbox.command("list").current_dir(below).output().unwrap()).prints("refund");
}

#[test]
fn files_that_are_not_read_are_named_and_litter_is_not() {
    let sandbox = Sandbox::new();
    sandbox.skill("refund", "description: d").write("skills/definitions/refund/v2.json", "{\n\"name\": }");
    for litter in [".DS_Store", "v1.0.0.yaml~", ".v1.0.0.yaml.swp", "README.md"] {
        sandbox.write(&format!("skills/definitions/refund/{litter}"), "x");
    }
    sandbox.write("skills/definitions/refund/v3 copy.json", "{}");
    let run = sandbox.run("list").exits(0).complains("refund/v2.json:2").complains("v3 copy.json");
    assert_eq!(run.stderr.matches("warning").count(), 2, "{}", run.stderr);
}

#[test]
fn a_state_from_a_later_release_or_a_broken_one_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.skill("refund", "description: d");
    sandbox.write("versions.json", r#"{"format": 2}"#).run("list").exits(2).complains("upgrade skillbook");
    sandbox.write("versions.json", "{\"format\": 1, \"skills\": {\n\"refund\": {\"stabel\": \"1.0.0\"}}}");
    sandbox.run("list").exits(2).complains("versions.json:2").complains("`stable` is missing");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::from(Sandbox::shipped().command("list").stdout(writer).output().unwrap()).exits(0);
    assert_eq!(run.stderr, "");
}
