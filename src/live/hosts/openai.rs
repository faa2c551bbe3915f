//! A small agent of our own, on any endpoint that speaks OpenAI's chat completions. It can't write or run anything.

use std::time::Instant;

use serde_json::{Map, Value, json};

use super::mock_tools::{SERVER, words_of};
use super::{HostTask, Observer};
use crate::document::{MIB, read_source};
use crate::live::model::ChatModel;
use crate::policy::Answer;
use crate::replay::agent::TokenUsage;
use crate::report::phrase::quote;
use crate::report::{Error, Result};
use crate::skill::markdown;

const MAX_REQUESTS: usize = 100;

/// Named as in Claude Code, so that one scenario serves both.
const SKILL: &str = "Skill";
const READ: &str = "Read";

pub fn run(model: &ChatModel, task: &HostTask, observer: &mut Observer) -> Result<()> {
    let mut messages = vec![
        json!({"role": "system", "content": instructions(task)}),
        json!({"role": "user", "content": task.prompt()}),
    ];
    observer.attempt.transcript.extend(messages.iter().map(Value::to_string));
    let mut respond = task.tools.mocks.responder();
    let tools = tools(task);
    for _ in 0..MAX_REQUESTS {
        let time_left = task.deadline.checked_duration_since(Instant::now()).ok_or_else(|| task.timed_out())?;
        let reply = model.chat_within(json!({"messages": messages, "tools": tools}), time_left);
        let reply = reply.map_err(|error| if Instant::now() >= task.deadline { task.timed_out() } else { error })?;
        observer.attempt.usage += usage(&reply.usage);
        observer.reply(reply.message["content"].as_str().unwrap_or_default());
        observer.attempt.transcript.push(reply.message.to_string());
        if let Some(reason @ ("length" | "content_filter")) = reply.finish_reason.as_deref() {
            return Err(Error::new(format!("the model's answer was cut short: {reason}")));
        }

        let mut answers = Vec::new();
        for call in reply.message["tool_calls"].as_array().into_iter().flatten() {
            let words = carry_out(&call["function"], task, observer, &mut respond)
                .unwrap_or_else(|error| format!("Error: {error}"));
            answers.push(json!({"role": "tool", "tool_call_id": call["id"], "content": words}));
        }
        if answers.is_empty()
            && let Some(text) = observer.next_turn()
        {
            answers.push(json!({"role": "user", "content": text}));
        }
        if answers.is_empty() || observer.has_seen_enough() {
            return Ok(());
        }
        observer.attempt.transcript.extend(answers.iter().map(Value::to_string));
        messages.push(reply.message);
        messages.extend(answers);
    }
    Err(Error::new(format!("the model was still calling tools after the limit of {MAX_REQUESTS} requests")))
}

fn usage(reported: &Value) -> TokenUsage {
    TokenUsage {
        input_tokens: reported["prompt_tokens"].as_u64().unwrap_or_default(),
        output_tokens: reported["completion_tokens"].as_u64().unwrap_or_default(),
        cost_usd: reported["cost"].as_f64(),
    }
}

fn instructions(task: &HostTask) -> String {
    let mut text = format!(
        "You are an assistant with tools. If one of these skills fits the user's request, first load it with the tool \
         {SKILL}, and then follow it.\n"
    );
    for hosted in task.host.skills.iter().filter(|hosted| !hosted.skill.manual && !hosted.skill.persistent) {
        text += &format!("\n- {}: {}", hosted.folder, hosted.listing());
    }
    format!("{text}\n\n{}", task.briefing())
}

fn tools(task: &HostTask) -> Vec<Value> {
    let built_in = [
        (SKILL, "Loads a skill by its name.", "skill"),
        (READ, "Reads a text file of the working folder.", "file_path"),
    ];
    let mut tools = Vec::new();
    for (name, description, argument) in built_in {
        if !task.tools.offered.contains_key(name) {
            let parameters =
                json!({"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]});
            tools.push(tool_definition(name, description, parameters));
        }
    }
    for (name, tool) in &task.tools.offered {
        let mut parameters = tool.schema.clone();
        // OpenAI refuses an object with no `properties`.
        parameters.entry("properties").or_insert(json!({}));
        tools.push(tool_definition(name, &tool.description, parameters.into()));
    }
    tools
}

fn tool_definition(name: &str, description: &str, parameters: Value) -> Value {
    json!({"type": "function", "function": {"name": name, "description": description, "parameters": parameters}})
}

/// Gives what the model is told.
fn carry_out(
    function: &Value,
    task: &HostTask,
    observer: &mut Observer,
    respond: &mut impl FnMut(&str, &Map<String, Value>) -> Answer,
) -> Result<String, String> {
    let name = function["name"].as_str().unwrap_or_default();
    // Some servers give the arguments as an object, and some give no text for none.
    let args = match &function["arguments"] {
        Value::String(text) if text.trim().is_empty() => json!({}),
        Value::String(text) => serde_json::from_str(text).unwrap_or_default(),
        args => args.clone(),
    };
    let mocked = task.tools.offered.get(name);
    if name == SKILL && mocked.is_none() {
        return load_skill(args["skill"].as_str().unwrap_or_default(), task, observer);
    }
    let answer = match (args.as_object(), mocked) {
        (None, _) => Answer::Error("the arguments are not a JSON object".into()),
        (Some(args), Some(tool)) => respond(&tool.name, args),
        (Some(_), None) if name == READ => match read(args["file_path"].as_str().unwrap_or_default(), task) {
            Ok(text) => Answer::Returns(text.into()),
            Err(why) => Answer::Error(why),
        },
        (Some(_), None) => Answer::Error(format!("there is no tool named {}", quote(name))),
    };
    let called = if mocked.is_some() { format!("mcp__{SERVER}__{name}") } else { name.into() };
    observer.call("", &called, &args);
    observer.answer("", answer.clone());
    words_of(answer)
}

fn load_skill(name: &str, task: &HostTask, observer: &mut Observer) -> Result<String, String> {
    let hosted = task.host.skills.iter().find(|hosted| hosted.folder == name || hosted.skill.name == name);
    let hosted = hosted.ok_or_else(|| format!("there is no skill named {}", quote(name)))?;
    observer.pick(&hosted.folder);
    let folder = format!("{}/{}", task.host.settings.kind.skills_folder(), hosted.folder);
    let text = read(&format!("{folder}/{}", markdown::FILE_NAME), task)?;
    Ok(format!("Its files are in {folder}.\n\n{text}"))
}

fn read(path: &str, task: &HostTask) -> Result<String, String> {
    let folder = task.workspace.folder();
    let real = folder.join(path).canonicalize().ok().filter(|real| real.starts_with(folder));
    let real = real.ok_or_else(|| format!("the working folder has no file {}", quote(path)))?;
    read_source(&real, 4 * MIB).map(|source| source.text.clone()).map_err(|error| error.message)
}
