//! Codex, through `codex exec --json`, with a process for each of the user's messages.
//!
//! Its stream leaves out which skills were on offer, and any command that the sandbox stopped. Its session file has both.

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde_json::{Value, json};
use walkdir::WalkDir;

use super::mock_tools::SERVER;
use super::{CHARACTERS_QUOTED, HostTask, Observer};
use crate::policy::{Answer, Call};
use crate::report::phrase::shorten;
use crate::report::{Error, Result};
use crate::skill::template::as_text;
use crate::trace::import::skill_use::{only_reads_skills, skills_used_by};

/// Codex's tools get Claude Code's names, so that one scenario serves both.
const SHELL: &str = "Bash";

/// How many days' folders of sessions are searched: a run may begin before midnight.
const DAYS_SEARCHED: usize = 2;

/// How long to wait for the session file to catch up with the stream.
const FILE_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
struct CodexSession {
    id: Option<String>,
    turns_completed: usize,
    stderr: Vec<String>,
}

pub fn run(task: &HostTask, observer: &mut Observer) -> Result<()> {
    let mut session = CodexSession::default();
    let prompt = task.prompt();
    // The host expands `$name` itself, and says nothing of it.
    for name in prompt.split_whitespace().filter_map(|word| word.strip_prefix('$')) {
        if observer.is_ours(name) {
            observer.pick(name);
        }
    }
    let mut message = Some(prompt.as_str());
    while let Some(text) = message {
        session.turn(text, task, observer)?;
        message = if observer.has_seen_enough() { None } else { observer.next_turn() };
    }
    for hosted in task.tested_skills() {
        let is_refusal = |line: &&String| {
            line.contains("failed to load skill") && line.contains(&format!("/{}/SKILL.md", hosted.folder))
        };
        if let Some(words) = session.stderr.iter().find(is_refusal) {
            return Err(
                Error::new(format!("Codex says: {}", shorten(words, CHARACTERS_QUOTED))).hint("run `skillbook lint`")
            );
        }
    }
    match session.file() {
        Some(file) => complete_from(&file, task, observer),
        None => {
            observer.attempt.caveat =
                Some("Codex kept no session file, so a command that its sandbox stopped was not seen");
            Ok(())
        }
    }
}

impl CodexSession {
    fn turn(&mut self, message: &str, task: &HostTask, observer: &mut Observer) -> Result<()> {
        let mut process = task.start(&mut self.command(task)?)?;
        process.send_last(message);
        let mut last_complaint = None;
        let ended = loop {
            let event = match process.receive() {
                Ok(line) => observer.read(line),
                Err(silence) => return Err(task.silenced(silence, process, last_complaint)),
            };
            match event["type"].as_str().unwrap_or_default() {
                "thread.started" => self.id = event["thread_id"].as_str().map(String::from),
                "item.started" => take_item(&event["item"], false, observer),
                "item.completed" => {
                    take_item(&event["item"], true, observer);
                    if event["item"]["type"] != "error" && observer.has_seen_enough() {
                        break Ok(());
                    }
                }
                // Codex may still recover from this.
                "error" => last_complaint = event["message"].as_str().map(String::from),
                "turn.failed" => {
                    let words = as_text(event["error"]["message"].clone());
                    break Err(Error::new(format!("Codex says: {}", shorten(&words, CHARACTERS_QUOTED))));
                }
                "turn.completed" => {
                    // The counts are totals for the session so far.
                    let usage = &mut observer.attempt.usage;
                    usage.input_tokens = event["usage"]["input_tokens"].as_u64().unwrap_or_default();
                    usage.output_tokens = event["usage"]["output_tokens"].as_u64().unwrap_or_default();
                    self.turns_completed += 1;
                    self.wait_for_its_file();
                    // With an MCP server, Codex takes over a second to shut down, and has nothing more to say.
                    self.stderr.extend(process.kill());
                    return Ok(());
                }
                _ => {}
            }
        };
        self.stderr.extend(process.stop());
        ended
    }

    fn wait_for_its_file(&self) {
        let deadline = Instant::now() + FILE_PATIENCE;
        while Instant::now() < deadline {
            if self.file().is_some_and(|text| text.matches(r#""type":"task_complete""#).count() >= self.turns_completed)
            {
                return;
            }
            thread::sleep(Duration::from_millis(5));
        }
    }

    fn file(&self) -> Option<String> {
        fs::read_to_string(session_file(self.id.as_deref()?)?).ok()
    }

    fn command(&self, task: &HostTask) -> Result<Command> {
        let settings = task.host.settings;
        let mut command = task.command("codex");
        command.args(["exec", "--json", "--skip-git-repo-check"]);
        if let Some((program, arguments)) = task.mock_server()? {
            set_option(&mut command, &format!("mcp_servers.{SERVER}.command"), json!(program));
            set_option(&mut command, &format!("mcp_servers.{SERVER}.args"), json!(arguments));
            set_option(&mut command, &format!("mcp_servers.{SERVER}.required"), json!(true));
            set_option(&mut command, &format!("mcp_servers.{SERVER}.default_tools_approval_mode"), json!("approve"));
        }
        let briefing = task.briefing();
        if !briefing.is_empty() {
            set_option(&mut command, "developer_instructions", json!(briefing));
        }
        if let Some(model) = &settings.model {
            command.args(["--model", model]);
        }
        if settings.skips_permissions {
            command.arg("--dangerously-bypass-approvals-and-sandbox");
        }
        command.args(&settings.arguments);
        if let Some(id) = &self.id {
            command.args(["resume", id]);
        }
        command.arg("-");
        Ok(command)
    }
}

/// Codex reads the value as TOML, which spells text and lists of text as JSON does.
fn set_option(command: &mut Command, key: &str, value: Value) {
    command.arg("-c").arg(format!("{key}={value}"));
}

fn take_item(item: &Value, is_complete: bool, observer: &mut Observer) {
    match text(item, "type") {
        "agent_message" if is_complete => observer.reply(text(item, "text")),
        "command_execution" => take_command(item, is_complete, observer),
        "mcp_tool_call" => take_mcp_call(item, is_complete, observer),
        "file_change" if is_complete => {
            for change in item["changes"].as_array().into_iter().flatten() {
                let tool = if change["kind"] == "add" { "Write" } else { "Edit" };
                observer.call("", tool, &json!({"file_path": change["path"]}));
            }
        }
        "web_search" if is_complete => observer.call(text(item, "id"), "WebSearch", &json!({"query": item["query"]})),
        _ => {}
    }
}

fn take_command(item: &Value, is_complete: bool, observer: &mut Observer) {
    let command = without_shell(text(item, "command"));
    let only_reads = only_reads_skills(&command);
    let is_failed_read = only_reads && has_failed(item);
    if is_complete && text(item, "status") != "declined" && !is_failed_read {
        for skill in skills_used_by(&command) {
            observer.pick(skill);
        }
    }
    if only_reads {
        return;
    }

    let id = text(item, "id");
    observer.call(id, SHELL, &json!({"command": command}));
    let output = text(item, "aggregated_output");
    let answer = if has_failed(item) { Answer::from_error(output.into()) } else { Answer::Returns(output.into()) };
    observer.answer(id, answer);
}

fn take_mcp_call(item: &Value, is_complete: bool, observer: &mut Observer) {
    let id = text(item, "id");
    observer.call(id, &format!("mcp__{}__{}", text(item, "server"), text(item, "tool")), &item["arguments"]);
    if !is_complete {
        return;
    }
    let answer = if item["error"].is_null() {
        match Answer::from_result(item["result"]["content"].clone()) {
            Answer::Returns(words) if has_failed(item) => Answer::from_error(as_text(words)),
            answer => answer,
        }
    } else {
        Answer::from_error(as_text(item["error"]["message"].clone()))
    };
    observer.answer(id, answer);
}

fn has_failed(item: &Value) -> bool {
    matches!(text(item, "status"), "failed" | "declined")
}

fn text<'a>(item: &'a Value, key: &str) -> &'a str {
    item[key].as_str().unwrap_or_default()
}

/// `git push` for `/bin/bash -lc 'git push'`.
fn without_shell(command: &str) -> String {
    match shlex::split(command).as_deref() {
        Some([_, flag, script]) if flag == "-lc" || flag == "-c" => script.clone(),
        _ => command.into(),
    }
}

/// `sessions/YEAR/MONTH/DAY/rollout-TIME-ID.jsonl`.
fn session_file(id: &str) -> Option<PathBuf> {
    let home = env::var_os("CODEX_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".codex")))?;
    let folders = WalkDir::new(home.join("sessions")).min_depth(3).max_depth(3);
    let mut days: Vec<_> = folders.into_iter().flatten().map(walkdir::DirEntry::into_path).collect();
    days.sort();
    let entries = days.iter().rev().take(DAYS_SEARCHED).flat_map(fs::read_dir).flatten().flatten();
    entries.map(|entry| entry.path()).find(|file| file.to_string_lossy().ends_with(&format!("{id}.jsonl")))
}

/// Checks the offer, and adds the commands that were attempted and that the stream left out.
fn complete_from(session_file: &str, task: &HostTask, observer: &mut Observer) -> Result<()> {
    let entries = session_file.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let items: Vec<_> =
        entries.filter(|entry| entry["type"] == "response_item").map(|mut entry| entry["payload"].take()).collect();
    let to_the_model = items.iter().filter(|item| item["type"] == "message" && item["role"] != "assistant");
    let instructions: String = to_the_model.map(Value::to_string).collect();
    if !instructions.is_empty() {
        task.require_on_offer(|hosted| instructions.contains(&format!("/{}/SKILL.md", hosted.folder)))?;
    }
    add_missing_commands(&items, task, observer)
}

/// Walks the session file's calls and the observed ones together, so that a missing command goes in at its place.
fn add_missing_commands(items: &[Value], task: &HostTask, observer: &mut Observer) -> Result<()> {
    let mut next = 0;
    for item in items.iter().filter(|item| item["type"] == "function_call") {
        let args: Value = serde_json::from_str(text(item, "arguments")).unwrap_or_default();
        let later_calls = &observer.attempt.run.calls[next..];
        let is_mcp_call = !text(item, "namespace").is_empty();
        let command = if is_mcp_call { None } else { args["cmd"].as_str().or(args["command"].as_str()) };
        let Some(command) = command else {
            let name = format!("{}__{}", text(item, "namespace"), text(item, "name"));
            if let Some(offset) = later_calls.iter().position(|call| call.tool == task.tools.name_of(&name)) {
                next += offset + 1;
            }
            continue;
        };
        if let Some(offset) = later_calls.iter().position(|call| runs_command(call, command)) {
            next += offset + 1;
            continue;
        }

        // With no output, the run was stopped before it came to this command.
        let Some(output) = output_of(item, items) else { continue };
        if !only_reads_skills(command) {
            let args = [("command".to_string(), json!(command))].into_iter().collect();
            observer.insert_call(next, SHELL, args, Answer::Error(output));
            next += 1;
        } else if !observer.has_seen_enough() {
            let mut skills = skills_used_by(command).into_iter();
            if let Some(skill) = skills.find(|skill| observer.is_ours(skill) && !observer.has_picked(skill)) {
                return Err(Error::new(format!(
                    "Codex could not read the skill {skill}: {}",
                    shorten(&output, CHARACTERS_QUOTED)
                )));
            }
        }
    }
    Ok(())
}

fn runs_command(call: &Call, command: &str) -> bool {
    call.tool == SHELL && call.args.get("command").is_some_and(|given| given == command)
}

fn output_of(call: &Value, items: &[Value]) -> Option<String> {
    let output =
        items.iter().find(|item| item["type"] == "function_call_output" && item["call_id"] == call["call_id"])?;
    Some(as_text(output["output"].clone()))
}
