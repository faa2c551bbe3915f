//! SKILL.md skills: in place, in and out.

use serde_json::json;

use crate::support::Sandbox;

const ROOM: &str = "---\r\nname: book-room\r\ndescription: Books a meeting room. Use when asked to \"find me a room\".\r\nmetadata:\r\n  version: \"1.2\"\r\n---\r\n\r\nNever book more than 4 hours.\r\n";
const NOTES: &str =
    "---\nname: notes\ndescription: Drafts release notes. Use when asked for a changelog.\n---\nBe brief.\n";

fn library_with_source() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("source/office/book-room/SKILL.md", ROOM).write("source/notes/SKILL.md", NOTES);
    sandbox
        .write("source/office/book-room/scripts/book.sh", "#!/bin/sh\n")
        .write("source/notes/logo", [0, 159, 13, 10]);
    sandbox.run("init").exits(0);
    sandbox
}

fn exported() -> Sandbox {
    let sandbox = library_with_source();
    for line in ["import source", "promote book-room notes", "export out"] {
        sandbox.run(line).exits(0);
    }
    sandbox
}

#[test]
fn a_projects_skills_are_found_and_nothing_is_written() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/skills/office/book-room/SKILL.md", ROOM).write(".agents/skills/notes/SKILL.md", NOTES);
    let evals = json!([{"query": "could you find me a room at ten", "should_trigger": true}, {"query": "write the changelog", "should_trigger": false}]);
    sandbox.write(".claude/skills/office/book-room/evals/triggers.json", evals.to_string());
    sandbox.write(".claude/skills/office/book-room/evals/evals.json", r#"{"evals": []}"#);
    let count_files = || walkdir::WalkDir::new(sandbox.path("")).into_iter().count();
    let before = count_files();
    for line in ["lint", "conflicts", "search changelog", "list", "show notes", "check"] {
        sandbox.run(line).exits(0);
    }
    sandbox.run("replay").exits(0).prints("2 scenarios passed");
    for line in ["promote notes", "new other", "import .agents"] {
        sandbox.run(line).exits(2).complains("skillbook init");
    }
    assert_eq!(count_files(), before);
}

#[test]
fn trigger_evals_belong_to_the_skill_that_the_file_is_named_after() {
    let sandbox = Sandbox::new();
    sandbox.write("skills/book-room/SKILL.md", ROOM).write("skills/notes/SKILL.md", NOTES);
    let evals = json!([{"query": "find me a room", "should_trigger": false}]).to_string();
    sandbox.write("book-room-evals.json", &evals).write("notes.json", &evals).write("set.json", &evals);
    sandbox.run("replay --scenarios notes.json").exits(0);
    sandbox.run("replay --scenarios book-room-evals.json").exits(1).prints("must not go to book-room");
    sandbox.run("replay --scenarios set.json").exits(2).complains("which skill");
}

#[test]
fn a_name_that_two_folders_have_lists_both() {
    let sandbox = Sandbox::new();
    sandbox.write("skills/a/SKILL.md", NOTES).write("skills/b/SKILL.md", NOTES);
    sandbox.run("show notes").exits(2).complains("skills/a, skills/b");
    sandbox.run("init -L library").exits(0);
    sandbox.run("import skills -L library").exits(1).complains("several skills");
}

#[cfg(unix)]
#[test]
fn links_give_each_real_skill_once() {
    let sandbox = Sandbox::new();
    sandbox.write("skills/room/SKILL.md", ROOM).write("skills/room/inner/SKILL.md", NOTES);
    for (target, link) in [("..", "room/loop"), ("gone", "dangling"), ("room", "alias")] {
        std::os::unix::fs::symlink(target, sandbox.path(&format!("skills/{link}"))).unwrap();
    }
    let run = sandbox.run("list").exits(0).prints("skills/room/inner").complains("dangling");
    assert_eq!(run.stdout.lines().count(), 3, "{}", run.stdout);
}

#[cfg(unix)]
#[test]
fn an_import_comes_back_byte_for_byte_and_takes_nothing_from_outside() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = library_with_source();
    let script = "book-room/scripts/book.sh";
    std::fs::set_permissions(sandbox.path(&format!("source/office/{script}")), PermissionsExt::from_mode(0o755))
        .unwrap();
    sandbox.write("private/key", "secret").write("private/SKILL.md", NOTES.replace("notes", "private"));
    symlink("../../private/key", sandbox.path("source/notes/key")).unwrap();
    symlink("../private", sandbox.path("source/linked")).unwrap();
    sandbox.run("import source").exits(0).prints("2 added").complains("source/notes/key: the link leads out");
    sandbox.run("export out --latest").exits(0);
    assert_eq!(sandbox.read("out/book-room/SKILL.md"), ROOM);
    assert_eq!(std::fs::read(sandbox.path("out/notes/logo")).unwrap(), [0, 159, 13, 10]);
    assert_ne!(sandbox.path(&format!("out/{script}")).metadata().unwrap().permissions().mode() & 0o100, 0);
    assert!(!sandbox.path("out/notes/key").exists());
}

#[test]
fn importing_again_adds_only_what_changed_with_a_number_that_passes_the_gate() {
    let sandbox = exported();
    sandbox.run("import source").exits(0).prints("0 added, 2 unchanged");
    sandbox.edit("source/office/book-room/SKILL.md", "Never book more than 4 hours.", "Book it.");
    sandbox.edit("source/notes/SKILL.md", "Drafts", "Writes");
    sandbox.run("import source").exits(0).prints("book-room@2.0.0").prints("notes@1.0.1");
    sandbox.run("promote book-room notes").exits(0);
}

#[test]
fn a_source_that_follows_a_rollback_adds_nothing() {
    let sandbox = exported();
    sandbox.edit("source/notes/SKILL.md", "Drafts", "Writes").run("import source").exits(0);
    ["promote notes", "rollback notes"].iter().for_each(|line| _ = sandbox.run(line).exits(0));
    sandbox.edit("source/notes/SKILL.md", "Writes", "Drafts").run("import source").exits(0).prints("0 added");
}

#[test]
fn an_import_from_git_records_the_commit() {
    let sandbox = library_with_source();
    ["init -q", "add -A", "commit -qm skills"]
        .iter()
        .for_each(|line| _ = sandbox.git(&format!("-C source {line}")).exits(0));
    sandbox.run(&format!("import 'file://{}'", sandbox.path("source").display())).exits(0);
    let record = sandbox.read_json("skills/definitions/book-room/imports.jsonl");
    assert_eq!(
        [&record["commit"], &record["path"]],
        [sandbox.git("-C source rev-parse HEAD").stdout.trim(), "office/book-room"]
    );
}

#[test]
fn a_hostile_name_stays_inside_the_library_and_the_export() {
    let sandbox = library_with_source();
    sandbox.write("bad/SKILL.md", NOTES.replace("name: notes", "name: ../../up")).run("import bad").exits(0);
    sandbox.run("export out --latest").exits(0);
    assert!(sandbox.path("skills/definitions/up/v1.0.0/SKILL.md").exists() && sandbox.path("out/up/SKILL.md").exists());
    sandbox.edit("out/.skillbook-export.json", "\"SKILL.md\"", "\"../../versions.json\"");
    sandbox.run("export out --force").exits(2).complains("damaged");
}

#[test]
fn releases_and_rollbacks_reach_the_export() {
    let sandbox = exported();
    sandbox.edit("source/notes/SKILL.md", "brief", "short").write("source/notes/more/extra.md", "x");
    ["import source", "promote notes"].iter().for_each(|line| _ = sandbox.run(line).exits(0));
    sandbox.run("export out --check").exits(1).prints("differs notes");
    assert_eq!(sandbox.read("out/notes/SKILL.md"), NOTES);
    sandbox.run("export out").exits(0);
    assert_eq!(sandbox.read("out/notes/more/extra.md"), "x");
    ["rollback notes", "retire book-room", "export out", "export out --check"]
        .iter()
        .for_each(|line| _ = sandbox.run(line).exits(0));
    assert_eq!(sandbox.read("out/notes/SKILL.md"), NOTES);
    assert!(!sandbox.path("out/notes/more").exists() && !sandbox.path("out/book-room").exists());
}

#[test]
fn export_leaves_alone_what_it_did_not_write() {
    let sandbox = exported();
    sandbox
        .write("out/notes/mine.txt", "mine")
        .write("out/book-room/SKILL.md", "edited")
        .write("other/notes/SKILL.md", "theirs");
    sandbox.run("export other").exits(1).prints("blocked notes").prints("added   book-room");
    assert_eq!(sandbox.read("other/notes/SKILL.md"), "theirs");
    sandbox.run("retire notes book-room").exits(0);
    sandbox.run("export out").exits(1).prints("out/book-room/SKILL.md");
    assert_eq!(sandbox.read("out/book-room/SKILL.md"), "edited");
    sandbox.run("export out --force").exits(0);
    assert!(sandbox.path("out/notes/mine.txt").exists() && !sandbox.path("out/book-room").exists());
}

#[test]
fn an_edited_release_is_not_exported() {
    let sandbox = exported();
    sandbox
        .edit("skills/definitions/notes/v1.0.0/SKILL.md", "brief", "rude")
        .run("export out")
        .exits(2)
        .complains("edited");
}

const AWKWARD: &str = r#"description: "Says: \"a\" --- #b\n---\nname: other \u0085 \u2028 end""#;

#[test]
fn a_flow_becomes_a_skill_md_that_reads_back_the_same() {
    let sandbox = Sandbox::shipped();
    sandbox.skill("Odd_Name", AWKWARD).run("export out --latest --with refunds@1.1.0").exits(0);
    let text = sandbox.read("out/refund-processing/SKILL.md");
    assert!(
        ["issue_refund", "500", "Never refund more than was paid"].iter().all(|part| text.contains(part)),
        "{text}"
    );
    sandbox.run("lint -L out").exits(0);
    let description = |line| sandbox.run(line).exits(0).json()["description"].take();
    assert_eq!(description("show odd-name -L out --format json"), description("show Odd_Name --format json"));
}

#[test]
#[ignore = "needs `agentskills`, from the PyPI package skills-ref"]
fn the_reference_validator_accepts_every_export() {
    let sandbox = Sandbox::shipped();
    sandbox.skill("Odd_Name", AWKWARD).skill("退款", &format!("description: {}", "长".repeat(2000)));
    sandbox.run("export out --latest").exits(0);
    let folders: Vec<_> =
        std::fs::read_dir(sandbox.path("out")).unwrap().map(|it| it.unwrap().path()).filter(|it| it.is_dir()).collect();
    assert!(folders.len() > 20);
    for folder in folders {
        crate::support::Run::from(sandbox.program("agentskills").arg("validate").arg(folder).output().unwrap())
            .exits(0);
    }
}

#[test]
fn a_revert_in_the_source_is_a_change() {
    let sandbox = exported();
    sandbox.edit("source/notes/SKILL.md", "brief", "short").run("import source").exits(0).prints("1 added");
    sandbox.write("source/notes/SKILL.md", NOTES).run("import source").exits(0).prints("1 added");
    // A draft made here since is not undone by a source that stood still.
    sandbox.run("new notes@3.0.0 --from 1.0.1").exits(0);
    sandbox.run("import source").exits(0).prints("0 added");
}

#[test]
fn importing_our_own_export_adds_nothing() {
    let sandbox = Sandbox::shipped();
    sandbox.run("export out").exits(0);
    sandbox.run("import out").exits(0).prints("0 added");
}

#[test]
fn files_that_only_look_like_backups_belong_to_the_skill() {
    let sandbox = library_with_source();
    let names = ["#general.md", "letter.tmp", "before.orig"];
    names.iter().for_each(|name| _ = sandbox.write(&format!("source/notes/{name}"), "x"));
    sandbox.write("source/notes/.DS_Store", "x");
    ["import source", "promote notes", "export out"].iter().for_each(|line| _ = sandbox.run(line).exits(0));
    assert!(names.iter().all(|name| sandbox.path(&format!("out/notes/{name}")).exists()));
    assert!(!sandbox.path("out/notes/.DS_Store").exists());
    let release = "skills/definitions/notes/v1.0.0";
    sandbox.write(&format!("{release}/SKILL.md.orig"), "old").run("lint").exits(0);
    sandbox.write(&format!("{release}/letter.tmp"), "y").run("lint").exits(1).prints("edited-release");
}

#[cfg(unix)]
#[test]
fn a_release_covers_the_folders_that_it_links_to() {
    let sandbox = library_with_source();
    sandbox.write("skills/shared/tone.md", "kind").run("import source").exits(0);
    for (target, link) in [("../../../shared", "shared"), (".", "loop"), ("gone", "dangling")] {
        std::os::unix::fs::symlink(target, sandbox.path(&format!("skills/definitions/notes/v1.0.0/{link}"))).unwrap();
    }
    sandbox.run("promote notes").exits(0);
    sandbox.write("skills/shared/tone.md", "rude").run("lint").exits(1).prints("edited-release");
}

#[test]
fn init_points_to_the_skills_that_are_there_and_starts_no_library_inside_one() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/skills/notes/SKILL.md", NOTES).run("init").exits(0).complains("import .claude/skills");
    let inside = sandbox.command("init").current_dir(sandbox.path("skills/definitions")).output().unwrap();
    crate::support::Run::from(inside).exits(0).prints("a library already");
}
