//! What users were asked before a call, as `ask` and `confirm` steps.

use regex::Regex;
use serde_json::{Value, json};

use crate::evolve::arguments::{AGREEMENT, StepWriter, identifier, mentions};
use crate::run::{Role, Turn, consent, last_match};
use crate::text::normalize;
use crate::trace::Trace;

/// A run's call of one step: the run's number, its trace, and the call's position there.
pub type Occasion<'t> = (usize, &'t Trace, usize);

/// A longer text is described by the user, and not quoted.
const LONGEST_CODE: usize = 40;

fn nearly_all(count: usize, of: usize) -> bool {
    count > 0 && count as f64 >= AGREEMENT * of as f64
}

/// The user's messages before the call, each with what the agent had just said.
fn exchanges(trace: &Trace, call: usize) -> Vec<(&str, &Turn)> {
    let (mut exchanges, mut question) = (Vec::new(), "");
    for turn in trace.turns.iter().filter(|turn| turn.after_calls <= call) {
        match turn.role {
            Role::Assistant => question = &turn.text,
            Role::User => exchanges.push((std::mem::take(&mut question), turn)),
        }
    }
    exchanges
}

/// Whether the user's last message agreed to what the agent proposed, with no call from `since` on in between.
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
    json!({"id": writer.unused(&format!("write_{variable}")), "type": "llm_judge", "prompt": prompt, "output_key": variable})
}

fn spoken(name: &str) -> String {
    identifier(name).replace('_', " ")
}

/// The steps that get an argument from the user, if nearly all said it and some had to be asked.
/// The variable is then among what the writer's runs know.
pub fn ask(writer: &mut StepWriter, name: &str, occasions: &[Occasion]) -> Vec<Value> {
    let (mut values, mut answers, mut volunteered) = (Vec::new(), Vec::new(), 0);
    for &(run, trace, call) in occasions {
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
    values.iter().for_each(|&(run, value)| _ = writer.runs[run].variables.insert(variable.clone(), value.clone()));
    let (id, message) = (writer.unused(&format!("ask_{variable}")), format!("What is the {}?", spoken(name)));
    let mut ask = json!({"id": id, "type": "ask", "message": message, "output_key": variable});
    if let Some(pattern) = pattern(name, occasions) {
        ask["pattern"] = pattern.into();
    } else if !nearly_all(answers.iter().filter(|(answer, value)| *value == answer).count(), answers.len()) {
        // `ask` takes the whole message, and gives text.
        let answer = writer.unused(&format!("{variable}_answer"));
        let prompt = format!("Give just the {} that the user means: {{{{{answer}}}}}", spoken(name));
        let id = writer.unused(&format!("pick_{variable}"));
        ask["output_key"] = answer.into();
        return vec![ask, json!({"id": id, "type": "llm_judge", "prompt": prompt, "output_key": variable})];
    }
    vec![ask]
}

/// The narrowest form that every value has, if it picks the value out of what nearly every user said.
fn pattern(name: &str, occasions: &[Occasion]) -> Option<String> {
    let mut cases = Vec::new();
    for &(_, trace, call) in occasions {
        let Some(value) = trace.calls[call].args.get(name) else { continue };
        let later = exchanges(trace, call).into_iter().map(|(_, answer)| answer.text.as_str());
        let said: Vec<_> = std::iter::once(trace.input.as_str()).chain(later).collect();
        cases.push((value.as_str().filter(|value| value.len() <= LONGEST_CODE)?, said.join("\n")));
    }
    let first = cases.first()?.0;
    let code =
        cases.iter().all(|(value, _)| value.len() == first.len()).then(|| format!("[A-Z0-9]{{{}}}", first.len()));
    // Letters alone would match any word.
    let shape =
        cases.iter().any(|(value, _)| value.contains(|c: char| !c.is_alphabetic() && c != ' ')).then(|| shape(first));
    // `\b` would not do: it sees no boundary between a Chinese character and a letter.
    let mut forms = shape.into_iter().chain(code).map(|form| format!(r"(?-u:\b){form}(?-u:\b)"));
    forms.find(|form| {
        let Ok(regex) = Regex::new(form) else { return false };
        let picks = |text: &str, value: &str| last_match(&regex, text).as_deref() == Some(value);
        cases.iter().all(|(value, _)| picks(value, value))
            && nearly_all(cases.iter().filter(|(value, said)| picks(said, value)).count(), cases.len())
    })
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
