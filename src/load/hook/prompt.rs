//! What the user typed. The host sends its own notices through the same event, and no field tells them apart.

use crate::trace::import::typed_prompt;

/// The elements that the host puts in place of a prompt, or around one.
const ENVELOPES: [&str; 4] = ["task-notification", "system-reminder", "ide_opened_file", "ide_selection"];

/// How the lines begin that follow a task's notification.
const POSTSCRIPTS: [&str; 2] = ["Read the output file to retrieve the result", "Full transcript available at"];

/// Nothing if the user typed none of it.
pub fn typed(prompt: &str) -> Option<String> {
    let text = ENVELOPES.iter().fold(prompt.to_string(), |text, tag| without_elements(&text, tag));
    let lines = text.split_inclusive('\n').filter(|line| !POSTSCRIPTS.iter().any(|start| line.starts_with(start)));
    typed_prompt(lines.collect::<String>().trim())
}

/// The `name` of a prompt that is `/name` and perhaps arguments.
pub fn command(typed: &str) -> Option<&str> {
    typed.split_whitespace().next()?.strip_prefix('/')
}

fn without_elements(mut text: &str, tag: &str) -> String {
    let opening = format!("<{tag}");
    let closing = format!("</{tag}>");
    let mut kept = String::new();
    while let Some((before, inside)) = text.split_once(&opening)
        && let Some((_, after)) = inside.split_once(&closing)
    {
        kept.extend([before, "\n"]);
        text = after;
    }
    kept + text
}
