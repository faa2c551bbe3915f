//! The manual is tested: its transcripts run, and its command reference is generated.

use crate::support::{Sandbox, assert_current};

#[test]
fn the_command_reference_is_current_and_each_command_has_an_example() {
    let sandbox = Sandbox::new();
    let mut page = "# Commands\n\nThe output of each `--help`.\n".to_string();
    let mut pending = vec![String::new()];
    while let Some(command) = pending.pop() {
        let output = sandbox.command(&format!("{command} --help")).env("COLUMNS", "110").output().unwrap();
        let help = String::from_utf8(output.stdout).unwrap().replace("skillbook.exe", "skillbook");
        assert!(help.contains("\nExample"), "`skillbook{command} --help` has no example");
        let lines: Vec<_> = help.lines().map(str::trim_end).collect();
        page += &format!("\n## skillbook{command}\n\n```text\n{}\n```\n", lines.join("\n"));
        let listed = lines.iter().skip_while(|line| **line != "Commands:").skip(1).take_while(|line| !line.is_empty());
        let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        let subcommands: Vec<_> = names.filter(|name| !["", "help"].contains(name)).collect();
        pending.extend(subcommands.iter().rev().map(|name| format!("{command} {name}")));
    }
    // A build without some feature has fewer commands than the manual.
    if cfg!(feature = "default") {
        assert_current("docs/commands.md", &page);
    }
}

/// Each page's `console` blocks run in order, in a fresh copy of the example library. `...` stands for any text.
#[cfg(unix)]
#[test]
fn the_transcripts_are_true() {
    use std::{fs, path::Path};

    use crate::support::{BINARY, project};

    let pages = fs::read_dir(project("docs")).unwrap().map(|entry| entry.unwrap().path());
    let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut commands_run = 0;
    for page in pages.chain([project("README.md")]).filter(|page| page.extension().is_some_and(|it| it == "md")) {
        let sandbox = std::cell::LazyCell::new(Sandbox::shipped);
        let text = fs::read_to_string(&page).unwrap();
        let blocks = text.split("```console").skip(1).map(|rest| rest.split("\n```").next().unwrap());
        for exchange in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
            let (command, expected) = exchange.split_once('\n').unwrap_or((exchange, ""));
            let script = format!("exec 2>&1; {command}");
            let output = sandbox.program("sh").args(["-c", &script]).env("PATH", &path).output().unwrap();
            let actual = String::from_utf8(output.stdout).unwrap();
            assert!(matches(expected, &actual), "in {}, `{command}` prints:\n{actual}", page.display());
            commands_run += 1;
        }
    }
    assert!(commands_run > 0);
}

#[cfg(unix)]
fn matches(expected: &str, actual: &str) -> bool {
    let tidy = |text: &str| text.trim().lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
    let parts: Vec<_> = tidy(expected).split("...").map(|part| regex::escape(part.trim_matches('\n'))).collect();
    regex::Regex::new(&format!("(?s)^{}$", parts.join(".*"))).unwrap().is_match(&tidy(actual))
}

#[test]
fn the_picture_in_the_readme_is_real_output() {
    let sandbox = Sandbox::shipped();
    sandbox.run("new refund_processing --from").exits(0);
    sandbox.edit("skills/definitions/refunds/v2.1.0.json", "> params.review_threshold", ">= params.review_threshold");
    sandbox.edit("skills/definitions/refunds/v2.1.0.json", "\"next_skills\"", "\"next_skils\"");
    let output = sandbox.command("check").env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1").output().unwrap();
    let screen = format!("$ skillbook check\n{}", String::from_utf8(output.stdout).unwrap());
    assert_current("docs/check.svg", &anstyle_svg::Term::new().render_svg(&screen));
}
