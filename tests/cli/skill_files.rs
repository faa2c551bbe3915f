//! Which files belong to a skill, as hashing, import, export, serve and publish see it.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{Sandbox, project};

pub const NOTES: &str =
    "---\nname: notes\ndescription: Drafts release notes. Use when asked for a changelog.\n---\nBe brief.\n";
pub const VERSION: &str = "skills/definitions/notes/v1.0.0";

/// A draft with one file of its own beside the SKILL.md.
pub fn draft() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("init").exits(0);
    sandbox.write(&format!("{VERSION}/SKILL.md"), NOTES).write(&format!("{VERSION}/run.py"), "x = 1");
    sandbox
}

/// Released by the first release of skillbook, which hashed a hidden file, a cache, packages and a link that leads out.
pub fn first_release() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(&project("tests/fixtures/all-files-hashed"), "");
    for path in [".env", ".ruff_cache/a", "node_modules/a/index.js"] {
        sandbox.write(&format!("{VERSION}/{path}"), "private");
    }
    symlink(sandbox.write("outside", "private").path("outside"), sandbox.path(&format!("{VERSION}/link"))).unwrap();
    sandbox
}

fn files_in(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let entries = walkdir::WalkDir::new(sandbox.path(folder)).sort_by_file_name().into_iter().flatten();
    entries.filter(|it| !it.file_type().is_dir()).map(|it| it.relative_path().display().to_string()).collect()
}

fn library_with(sandbox: &Sandbox, library: &str, skill: &str, body: &str) {
    sandbox
        .write(&format!("{library}/skills/definitions/{skill}/v1.0.0/SKILL.md"), NOTES.replace("notes", skill) + body);
    sandbox.run(&format!("init -L {library}")).exits(0);
}

#[test]
fn an_import_takes_only_the_skills_own_files_and_names_the_others() {
    let sandbox = Sandbox::new();
    sandbox.write("source/notes/SKILL.md", NOTES).write("source/notes/.gitignore", "*.log\n!kept.log\nout/\n");
    for path in
        [".env", "a.log", "kept.log", "out/a", "env/pyvenv.cfg", "node_modules/a", ".ruff_cache/a", "../tone.md"]
    {
        sandbox.write(&format!("source/notes/{path}"), "x");
    }
    for (target, link) in [(".env", "settings"), ("a.log", "latest"), ("../tone.md", "tone.md")] {
        symlink(target, sandbox.path(&format!("source/notes/{link}"))).unwrap();
    }
    sandbox.run("init").exits(0);
    let run = sandbox.run("import source").exits(0).complains("notes/.env").complains("notes/out/a: git ignores it");
    assert!(!run.stderr.contains("ruff"), "{}", run.stderr);
    assert_eq!(files_in(&sandbox, VERSION), ["SKILL.md", "kept.log", "tone.md"]);
    sandbox.run("import source").exits(0).prints("0 added");
}

#[test]
fn a_release_is_whole_in_a_clone_whatever_git_ignores() {
    let sandbox = draft();
    sandbox.git("init -q").exits(0);
    sandbox.write(".gitignore", "*.csv\n").write(".git/info/exclude", "scratch/\n");
    ["a.csv", "forced.csv", "scratch/a"].iter().for_each(|path| _ = sandbox.write(&format!("{VERSION}/{path}"), "x"));
    sandbox.git(&format!("add --force {VERSION}/forced.csv")).exits(0);
    sandbox.run("promote notes").exits(0).complains("v1.0.0/a.csv").complains("git ignores it");
    ["add -A", "commit -qm notes", "clone -q . clone"].iter().for_each(|line| _ = sandbox.git(line).exits(0));
    ["lint", "lint -L clone", "export out"].iter().for_each(|line| _ = sandbox.run(line).exits(0));
    assert_eq!(files_in(&sandbox, "out/notes"), ["SKILL.md", "forced.csv", "run.py"]);
    sandbox.write(".gitignore", "*.csv\n*.py\n").run("lint").exits(0);
    sandbox.write(&format!("{VERSION}/forced.csv"), "y").run("lint").exits(1).prints("edited-release");
}

#[test]
fn what_running_a_skill_leaves_behind_is_no_edit() {
    let sandbox = draft();
    sandbox.run("promote notes").exits(0);
    for path in [".pytest_cache/a", "run.pyc", "node_modules/a/b.js", "venv/pyvenv.cfg", "target/CACHEDIR.TAG", ".env"]
    {
        sandbox.write(&format!("{VERSION}/{path}"), "x").run("lint").exits(0);
    }
    sandbox.write(&format!("{VERSION}/other.py"), "x").run("lint").exits(1).prints("edited-release");
}

#[test]
fn a_hash_that_covers_files_which_no_longer_count_stays_valid() {
    let sandbox = first_release();
    let state = sandbox.read("versions.json");
    sandbox.run("lint").exits(0);
    sandbox.run("export out").exits(0).complains(".env");
    assert_eq!(files_in(&sandbox, "out/notes"), ["SKILL.md", "run.py"]);
    sandbox.run("new notes@1.0.1 --from 1.0.0").exits(0);
    ["promote notes --force --reason test", "rollback notes"].iter().for_each(|line| _ = sandbox.run(line).exits(0));
    assert!(
        state.contains(sandbox.read_json("versions.json")["skills"]["notes"]["released"]["1.0.0"].as_str().unwrap())
    );
    sandbox.run("load 'draft release notes for the changelog'").exits(0).prints("Be brief.");
    sandbox.write(&format!("{VERSION}/.env"), "other").run("lint").exits(1).prints("edited-release");
    sandbox.run("load 'draft release notes for the changelog'").exits(0).prints("Be brief.");
}

#[test]
fn a_host_keeps_the_hidden_file_of_a_release_that_was_exported_with_it() {
    let sandbox = first_release();
    sandbox.run("export out").exits(0);
    let mut record = sandbox.read_json("out/.skillbook-export.json");
    record["folders"]["notes"][".env"] = serde_json::json!(["sha256:0"]);
    sandbox.write("out/.skillbook-export.json", record.to_string()).write("out/notes/.env", "private");
    sandbox.run("export out --check").exits(0);
}

#[test]
fn a_copy_is_never_open_to_more_people_than_its_original() {
    let sandbox = Sandbox::new();
    sandbox.write("source/SKILL.md", NOTES).run("init").exits(0);
    let modes = [("key", 0o600), ("tool", 0o700)];
    for (name, mode) in modes {
        let path = format!("source/{name}");
        fs::set_permissions(sandbox.write(&path, "x").path(&path), PermissionsExt::from_mode(mode)).unwrap();
    }
    ["import source", "export out --latest"].iter().for_each(|line| _ = sandbox.run(line).exits(0));
    for folder in [VERSION, "out/notes"] {
        for (name, mode) in modes {
            assert_eq!(
                sandbox.path(&format!("{folder}/{name}")).metadata().unwrap().permissions().mode() & 0o777,
                mode
            );
        }
    }
}

#[test]
fn two_libraries_share_a_folder_and_neither_touches_the_others_skills() {
    let sandbox = Sandbox::new();
    for (library, skill, body) in [("team", "a", ""), ("mine", "b", ""), ("rival", "a", "Differs.")] {
        library_with(&sandbox, library, skill, body);
    }
    for line in ["export out -L team", "export out -L mine --force", "export out -L team --check"] {
        sandbox.run(line).exits(0);
    }
    sandbox.run("export out -L rival").exits(1).prints("exported by the library at").prints("Rename the skill");
    fs::rename(sandbox.path("mine"), sandbox.path("moved")).unwrap();
    for line in ["export out -L team", "retire b -L moved"] {
        sandbox.run(line).exits(0);
    }
    sandbox.run("export out -L moved").exits(0).prints("removed b");
    assert_eq!(files_in(&sandbox, "out"), [".skillbook-export.json", "a/SKILL.md"]);
    assert!(!sandbox.read("out/a/SKILL.md").contains("Differs."));
}

#[test]
fn a_record_that_names_no_library_loses_no_other_librarys_skill() {
    let sandbox = Sandbox::new();
    [("team", "a"), ("mine", "b")].iter().for_each(|(library, skill)| library_with(&sandbox, library, skill, ""));
    sandbox.run("export out -L team").exits(0);
    sandbox.edit("out/.skillbook-export.json", "libraries", "unknown");
    sandbox.run("export out -L mine").exits(0).complains("kept a");
    sandbox.run("retire a -L team").exits(0);
    sandbox.run("export out -L team").exits(0).prints("removed a");
}

#[test]
fn an_edited_export_of_a_flow_is_not_imported_as_another_skill() {
    for (name, folder) in [("pay_bill", "pay-bill"), ("pay", "pay")] {
        let sandbox = Sandbox::new();
        sandbox.skill(name, "description: Pays a bill.\ninstructions: It takes 7 days.").run("init").exits(0);
        sandbox.run("export out").exits(0);
        sandbox.edit(&format!("out/{folder}/SKILL.md"), "7 days", "5 days");
        assert!(!sandbox.run("export out").exits(1).prints("skillbook new").stdout.contains("import"));
        sandbox.run("import out").exits(1).complains(&format!("skillbook new {name} --from 1.0.0"));
        assert_eq!(files_in(&sandbox, "skills/definitions"), [format!("{name}/v1.0.0.yaml")]);
    }
}

#[test]
fn an_amount_is_not_exported_as_an_argument() {
    let sandbox = Sandbox::new();
    sandbox.skill("fee", "description: Fees.\ninstructions: It is $1.00, or \\$2, by `cut $3`.").run("init").exits(0);
    sandbox.run("export out").exits(0);
    assert!(sandbox.read("out/fee/SKILL.md").contains("It is \\$1.00, or \\$2, by `cut $3`."));
}

#[cfg(feature = "serve")]
#[test]
fn a_skill_that_is_served_under_another_name_keeps_its_front_matter() {
    use serde_json::{Value, json};
    let sandbox = Sandbox::new();
    let keys = "description: Deploys.\ndisable-model-invocation: true\nlicense: MIT\n---\nGo.\n";
    sandbox.write("skills/a/SKILL.md", format!("---\nname: deploy_prod\n{keys}"));
    sandbox.write("skills/nameless/SKILL.md", format!("---\n{keys}")).write("skills/a/logo.png", [0x89, 0xff]);
    (0..512).for_each(|number| _ = sandbox.write(&format!("skills/nameless/{number}.txt"), "x"));
    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let lines = [
        json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 1, "method": "skills/list", "params": {}}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "resources/read", "params": {"uri": "skill://deploy-prod/logo.png"}}),
    ];
    let run = sandbox.run_with_input("serve", &lines.map(|line| format!("{line}\n")).concat()).complains("512 files");
    let mut replies: Vec<Value> = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    replies.sort_by_key(|reply| reply["id"].as_u64());
    for (number, name) in ["deploy-prod", "nameless"].into_iter().enumerate() {
        let expected =
            json!({"name": name, "description": "Deploys.", "disable-model-invocation": true, "license": "MIT"});
        assert_eq!(replies[1]["result"]["skills"][number]["frontmatter"], expected);
    }
    assert_eq!(replies[2]["result"]["contents"][0]["mimeType"], "image/png");
}
