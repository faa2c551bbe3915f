//! Lint of the files beside a SKILL.md.

use crate::lint::findings;
use crate::support::Sandbox;

const SKILL: &str = "---\nname: a\ndescription: d\n---\n";

/// Put together here, so that no scanner finds one in this file.
fn token() -> String {
    ["ghp", "R8kT2mQ9xW4vB7nL3pZ6cY1dF5gH0jS8aE2u"].join("_")
}

#[test]
fn secrets_are_found_in_scripts_and_hidden_files_and_never_printed() {
    let sandbox = Sandbox::new();
    sandbox.write("skills/a/SKILL.md", SKILL);
    for file in [".config/key", ".env", "scripts/run.py", "node_modules/x/index.js", ".cache/key"] {
        sandbox.write(&format!("skills/a/{file}"), format!("KEY={}\n", token()));
    }
    sandbox.write("skills/a/latin1.txt", [&b"caf\xe9 "[..], token().as_bytes()].concat());
    sandbox.write("skills/a/image.png", format!("\0 {}", token()));
    sandbox.write("skills/a/image.svg", format!("{}/AIza{}", "Qk9+".repeat(60), &token()[4..]));
    let expected = [".config/key", ".env", "latin1.txt", "scripts/run.py"];
    assert_eq!(findings(&sandbox, ""), expected.map(|file| format!("error secret skills/a/{file}")));
    assert!(!sandbox.run("lint").exits(1).stdout.contains(&token()));
}

#[test]
fn what_git_ignores_or_the_settings_exclude_is_not_reported() {
    let sandbox = Sandbox::new();
    sandbox.write("skills/a/SKILL.md", SKILL).write("skills/a/.env", token()).write("skills/a/tests/key", token());
    sandbox.write(".gitignore", ".env\n").write("skillbook.yaml", "exclude: [tests/]\n");
    sandbox.git("init");
    assert_eq!(findings(&sandbox, ""), Vec::<String>::new());
    sandbox.git("add --force skills/a/.env");
    assert_eq!(findings(&sandbox, ""), ["error secret skills/a/.env"]);
}

#[test]
fn a_skill_md_stands_for_its_folder_and_a_bundled_file_for_itself() {
    let sandbox = Sandbox::new();
    sandbox.write("skillbook.yaml", "").write("skills/a/SKILL.md", SKILL);
    sandbox.write("skills/a/one.sh", token()).write("skills/a/two.sh", token());
    assert_eq!(findings(&sandbox, "skills/a/SKILL.md").len(), 2);
    assert_eq!(findings(&sandbox, "skills/a/two.sh"), ["error secret skills/a/two.sh"]);
}

#[test]
fn hidden_text_in_a_reference_is_an_error_and_pasted_spaces_are_one_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("skills/a/SKILL.md", SKILL).write("skills/a/escapes.js", r#"const zero = "\u200b";"#);
    sandbox.write("skills/a/guide.md", "\u{feff}a\u{200b}b\u{200b}c\nBe kind.\u{e0041}\u{e0042}\n");
    let expected = ["warning", "error"].map(|severity| format!("{severity} invisible-character skills/a/guide.md"));
    assert_eq!(findings(&sandbox, ""), expected);
}

#[test]
fn a_versioned_skill_is_checked_whole_and_may_link_to_another() {
    let sandbox = Sandbox::new();
    sandbox.write("skills/definitions/a/v1.0.0/SKILL.md", format!("{SKILL}[b](../b/SKILL.md)\n"));
    sandbox.write("skills/definitions/b/v1.0.0/SKILL.md", SKILL.replace("name: a", "name: b"));
    sandbox.write("skills/definitions/a/v1.0.0/run.sh", token());
    assert_eq!(findings(&sandbox, ""), ["error secret skills/definitions/a/v1.0.0/run.sh"]);
}

#[cfg(unix)]
#[test]
fn a_linked_skill_md_is_reported_and_a_link_out_of_the_skill_is_not_followed() {
    let sandbox = Sandbox::new();
    sandbox.write("source.txt", SKILL).write("private/key", token()).write("skills/a/empty", "");
    for (link, target) in [("SKILL.md", "../../source.txt"), ("private", "../../private")] {
        std::os::unix::fs::symlink(target, sandbox.path("skills/a").join(link)).unwrap();
    }
    assert_eq!(findings(&sandbox, ""), ["warning skipped-file skills/a/SKILL.md"]);
}
