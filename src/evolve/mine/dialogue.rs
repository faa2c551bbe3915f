//! What users were asked before a call, as `ask` and `confirm` steps.

use regex::Regex;
use serde_json::{Value, json};

use crate::evolve::arguments::{AGREEMENT, StepWriter, identifier, mentions};
use crate::evolve::sample::lightened;
use crate::report::phrase::shorten;
use crate::run::{Role, Turn, consent, last_match};
use crate::text::normalize;
use crate::trace::Trace;

/// One run's call of a step.
#[derive(Clone, Copy)]
pub struct Occasion<'t> {
    /// The run's position among the writer's runs.
    pub run: usize,
    pub trace: &'t Trace,
    /// The call's position in the trace.
    pub call: usize,
}

/// A value that a run passed, and all that its user had said by then.
struct PassedValue<'t> {
    value: &'t str,
    said: String,
}

/// A longer text is described by the user, and not quoted.
const LONGEST_CODE: usize = 40;
/// A shorter number could be a count, a price or a year.
const FEWEST_DIGITS: usize = 5;

/// Lightens a trace, but keeps the end of each of the agent's messages, which is where it asks.
pub fn with_dialogue(mut trace: Trace) -> Trace {
    const BYTES: usize = 600;
    let mut turns = std::mem::take(&mut trace.turns);
    for turn in &mut turns {
        turn.text = match turn.role {
            Role::User => shorten(&turn.text, BYTES),
            Role::Assistant => {
                let start = turn.text.floor_char_boundary(turn.text.len().saturating_sub(BYTES));
                turn.text[start..].into()
            }
        };
    }
    Trace { turns, ..lightened(trace) }
}

pub fn nearly_all(count: usize, of: usize) -> bool {
    count > 0 && count as f64 >= AGREEMENT * of as f64
}

/// The user's messages before the call, each with what the agent had just said.
fn exchanges(trace: &Trace, call: usize) -> Vec<(&str, &Turn)> {
    let mut exchanges = Vec::new();
    let mut question = "";
    for turn in trace.turns.iter().filter(|turn| turn.after_calls <= call) {
        match turn.role {
            Role::Assistant => question = &turn.text,
            Role::User => exchanges.push((std::mem::take(&mut question), turn)),
        }
    }
    exchanges
}

/// Whether the user's last message before the call agreed to what the agent proposed.
/// A message counts only if at least `since` calls had been made by then.
pub fn was_confirmed(trace: &Trace, call: usize, since: usize) -> bool {
    exchanges(trace, call).last().is_some_and(|(question, answer)| {
        let is_asked = consent::proposes(question) || question.trim_end().ends_with(['?', '？']);
        answer.after_calls >= since && is_asked && consent::agrees(&answer.text, false)
    })
}

/// A `confirm` before the tool, showing these expressions by name.
pub fn confirm(writer: &mut StepWriter, tool: &str, shown: &[(String, String)]) -> Value {
    let details: Vec<_> = shown.iter().map(|(name, value)| format!("{}: {{{{{value}}}}}", spoken(name))).collect();
    let details = if details.is_empty() { String::new() } else { format!(" ({})", details.join(", ")) };
    json!({
        "id": writer.unused(&format!("confirm_{}", identifier(tool))),
        "type": "confirm",
        "message": format!("Next: {}{details}. Shall I go ahead?", spoken(tool)),
        "on_fail": "All right, I have not done that.",
    })
}

/// A judge for a value that the agent put together itself, such as a summary.
pub fn compose(writer: &mut StepWriter, tool: &str, variable: &str) -> Value {
    let prompt = format!("From this conversation, give the {} that {} needs.", spoken(variable), identifier(tool));
    let id = writer.unused(&format!("write_{variable}"));
    json!({"id": id, "type": "llm_judge", "prompt": prompt, "output_key": variable})
}

fn spoken(name: &str) -> String {
    identifier(name).replace('_', " ")
}

/// The steps that get an argument from the user, if nearly all said it and some had to be asked.
/// The new variable is added to the writer's runs, so that later steps can use it.
pub fn ask(writer: &mut StepWriter, name: &str, occasions: &[Occasion]) -> Vec<Value> {
    let mut values = Vec::new();
    let mut answers = Vec::new();
    let mut volunteered = 0;
    for &Occasion { run, trace, call } in occasions {
        let Some(value) = trace.calls[call].args.get(name) else { continue };
        values.push((run, value));
        let says = |text: &str| mentions(&normalize(text), value);
        if says(&trace.input) {
            volunteered += 1;
        } else if let Some((_, answer)) = exchanges(trace, call).into_iter().find(|(_, answer)| says(&answer.text)) {
            answers.push((answer.text.trim(), value));
        }
    }
    let was_asked = nearly_all(volunteered + answers.len(), occasions.len()) && !answers.is_empty();
    if !was_asked || writer.source(name, &values).is_some() {
        return Vec::new();
    }

    let variable = writer.unused(&identifier(name));
    for &(run, value) in &values {
        writer.runs[run].variables.insert(variable.clone(), value.clone());
    }
    let id = writer.unused(&format!("ask_{variable}"));
    let message = format!("What is the {}?", spoken(name));
    let mut ask = json!({"id": id, "type": "ask", "message": message, "output_key": variable});
    if let Some(pattern) = pattern(name, occasions) {
        ask["pattern"] = pattern.into();
        return vec![ask];
    }
    let bare_answers = answers.iter().filter(|(answer, value)| *value == answer).count();
    if nearly_all(bare_answers, answers.len()) {
        return vec![ask];
    }

    // With no pattern, `ask` gives the whole message as text. So a judge picks the value out of it.
    let answer = writer.unused(&format!("{variable}_answer"));
    let prompt = format!("Give just the {} that the user means: {{{{{answer}}}}}", spoken(name));
    let id = writer.unused(&format!("pick_{variable}"));
    ask["output_key"] = answer.into();
    vec![ask, json!({"id": id, "type": "llm_judge", "prompt": prompt, "output_key": variable})]
}

/// The narrowest form that every value has, if it picks the value out of what nearly every user said.
fn pattern(name: &str, occasions: &[Occasion]) -> Option<String> {
    let mut cases = Vec::new();
    for &Occasion { trace, call, .. } in occasions {
        let Some(value) = trace.calls[call].args.get(name) else { continue };
        let value = value.as_str().filter(|value| value.len() <= LONGEST_CODE)?;
        let later = exchanges(trace, call).into_iter().map(|(_, answer)| answer.text.as_str());
        let said: Vec<_> = std::iter::once(trace.input.as_str()).chain(later).collect();
        cases.push(PassedValue { value, said: said.join("\n") });
    }

    let first = cases.first()?.value;
    // `\b` would not do: it sees no boundary between a Chinese character and a letter.
    let mut patterns = forms(first, &cases).into_iter().map(|form| format!(r"(?-u:\b){form}(?-u:\b)"));
    patterns.find(|pattern| picks_the_values(pattern, &cases))
}

/// The forms to try, modelled on the first value.
fn forms(first: &str, cases: &[PassedValue]) -> Vec<String> {
    let mut forms = Vec::new();
    // Only its length tells a number from any other that a user mentions.
    if cases.iter().all(|case| case.value.bytes().all(|byte| byte.is_ascii_digit())) {
        let shortest = cases.iter().map(|case| case.value.len()).min().unwrap_or(0);
        if shortest >= FEWEST_DIGITS {
            forms.push(format!(r"\d{{{shortest},}}"));
        }
        return forms;
    }
    // Letters alone would match any word.
    if cases.iter().any(|case| case.value.contains(|c: char| !c.is_alphabetic() && c != ' ')) {
        forms.push(shape(first));
    }
    if cases.iter().all(|case| case.value.len() == first.len()) {
        forms.push(format!("[A-Z0-9]{{{}}}", first.len()));
    }
    forms
}

fn picks_the_values(pattern: &str, cases: &[PassedValue]) -> bool {
    let Ok(regex) = Regex::new(pattern) else { return false };
    let picks = |text: &str, value: &str| last_match(&regex, text).as_deref() == Some(value);
    cases.iter().all(|case| picks(case.value, case.value))
        && nearly_all(cases.iter().filter(|case| picks(&case.said, case.value)).count(), cases.len())
}

/// `mia_li_36` as `[a-z]+_[a-z]+_\d+`.
fn shape(value: &str) -> String {
    let class = |c: char| match c {
        'a'..='z' => "[a-z]+".into(),
        'A'..='Z' => "[A-Z]+".into(),
        '0'..='9' => r"\d+".into(),
        other => regex::escape(&other.to_string()),
    };
    let mut classes: Vec<String> = value.chars().map(class).collect();
    classes.dedup();
    classes.concat()
}
