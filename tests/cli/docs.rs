//! The parts of the manual that are generated.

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
        let listed = lines.iter().skip_while(|line| !["Commands:", "Write:"].contains(line));
        let listed = listed.take_while(|line| **line != "Options:");
        let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        let subcommands: Vec<_> = names.filter(|name| !["", "help"].contains(name)).collect();
        pending.extend(subcommands.iter().rev().map(|name| format!("{command} {name}")));
    }
    // A build without some feature has fewer commands than the manual.
    if cfg!(feature = "default") {
        assert_current("docs/commands.md", &page);
    }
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
