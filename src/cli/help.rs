//! The list of commands in `--help`, grouped by task. clap has headings for options only.

use clap::Command;

/// Each heading with its commands, in the order in which a user meets them.
const TASKS: [(&str, &[&str]); 5] = [
    ("Write", &["init", "new", "import", "update", "list", "show", "completions"]),
    ("Test", &["check", "lint", "conflicts", "replay", "search", "diff"]),
    ("Release", &["promote", "rollback", "retire", "export", "publish", "index"]),
    ("Run", &["load", "serve", "guard", "run"]),
    ("Learn", &["audit", "evolve", "tune", "report"]),
];

/// The length of the longest name.
const NAME_WIDTH: usize = "completions".len();

pub fn grouped_by_task(root: Command) -> Command {
    let (heading, literal) = (root.get_styles().get_header(), root.get_styles().get_literal());
    let mut groups = String::new();
    for (task, names) in TASKS {
        groups += &format!("{heading}{task}:{heading:#}\n");
        for command in names.iter().filter_map(|name| root.find_subcommand(name)) {
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            groups += &format!("  {literal}{:NAME_WIDTH$}{literal:#}  {about}\n", command.get_name());
        }
        groups.push('\n');
    }
    let options = format!("{heading}Options:{heading:#}\n{{options}}");
    root.help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{groups}{options}{{after-help}}"
    ))
}

#[cfg(test)]
#[test]
fn each_command_is_under_one_heading_and_fits_on_a_line() {
    for command in <super::Cli as clap::CommandFactory>::command().get_subcommands() {
        let name = command.get_name();
        assert_eq!(TASKS.iter().filter(|(_, names)| names.contains(&name)).count(), 1, "{name}");
        assert!(command.get_about().unwrap().to_string().len() + NAME_WIDTH + 4 <= 100, "{name}");
    }
}
