//! Claude Code, through `claude -p` with JSON lines in and out.

use std::collections::HashMap;
use std::env;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use super::mock_tools::SERVER;
use super::{CHARACTERS_QUOTED, HostTask, Observer};
use crate::exchange::export::HostedSkill;
use crate::policy::Answer;
use crate::replay::agent::TokenUsage;
use crate::replay::process::Process;
use crate::report::phrase::{list, shorten};
use crate::report::{Error, Result, display_path};
use crate::skill::template::as_text;
use crate::skill::{manual, markdown};
use crate::trace::import::skill_use::skill_at;

/// The model calls this to fetch its tools' definitions, which is not part of the task.
const TOOL_SEARCH: &str = "ToolSearch";

/// What is remembered from one event to the next.
#[derive(Default)]
struct Stream {
    has_begun: bool,
    /// The skill that each open `Skill` call names.
    invoking: HashMap<String, String>,
    /// By message, for a run that is stopped before the host gives its own total.
    tokens: HashMap<String, TokenUsage>,
    last_complaint: Option<String>,
}

pub fn run(task: &HostTask, observer: &mut Observer) -> Result<()> {
    require_no_namesake(task)?;
    let mut process = task.start(&mut command(task)?)?;
    let prompt = task.prompt();
    // The host expands `/name` itself, and says nothing of it.
    let typed_command = prompt.split_whitespace().next().and_then(|word| word.strip_prefix('/'));
    if let Some(name) = typed_command.filter(|name| observer.is_ours(name)) {
        observer.pick(name);
    }
    // Closing the host's input after the last message makes it exit by itself.
    let mut messages_left = 1 + task.scenario.turns.len();
    let mut say = |process: &mut Process, text: &str| {
        let message = json!({"type": "user", "message": {"role": "user", "content": text}});
        messages_left -= 1;
        if messages_left == 0 { process.send_last(&format!("{message}\n")) } else { process.send(&message) }
    };
    say(&mut process, &prompt);
    let mut stream = Stream::default();
    let ended = loop {
        let event = match process.receive() {
            Ok(line) => observer.read(line),
            Err(silence) => return Err(task.silenced(silence, process, stream.last_complaint)),
        };
        if let Err(error) = stream.take(&event, observer, task) {
            break Err(error);
        }
        if stream.has_begun && observer.has_seen_enough() {
            break Ok(());
        }
        if event["type"] == "result" {
            let Some(text) = observer.next_turn() else { break Ok(()) };
            say(&mut process, text);
        }
    };
    process.stop();
    for usage in stream.tokens.into_values() {
        observer.attempt.usage += usage;
    }
    ended
}

fn command(task: &HostTask) -> Result<Command> {
    let settings = task.host.settings;
    let mut command = task.command("claude");
    command.args(["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]);
    // The user's own MCP servers are real, and must not be called in a test.
    command.args(["--no-session-persistence", "--strict-mcp-config"]);
    if let Some((program, arguments)) = task.mock_server()? {
        let servers = json!({"mcpServers": {SERVER: {"command": program, "args": arguments}}});
        command.args(["--mcp-config", &servers.to_string(), "--allowedTools", &format!("mcp__{SERVER}")]);
    }
    let briefing = task.briefing();
    if !briefing.is_empty() {
        command.args(["--append-system-prompt", &briefing]);
    }
    if let Some(model) = &settings.model {
        command.args(["--model", model]);
    }
    if settings.skips_permissions {
        command.arg("--dangerously-skip-permissions");
    }
    command.args(&settings.arguments);
    Ok(command)
}

/// A personal skill wins over a project's of the same name, so the run would test that one.
fn require_no_namesake(task: &HostTask) -> Result<()> {
    if task.host.settings.arguments.iter().any(|argument| argument.starts_with("--setting-sources")) {
        return Ok(());
    }
    let own = env::var_os("CLAUDE_CONFIG_DIR").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".claude")));
    let Some(own) = own else { return Ok(()) };
    let mut namesakes = task.tested_skills().into_iter().map(|hosted| own.join("skills").join(&hosted.folder));
    match namesakes.find(|folder| folder.join(markdown::FILE_NAME).is_file()) {
        Some(folder) => {
            Err(Error::new(format!("Claude Code would use {} in place of the skill under test", display_path(&folder)))
                .hint("leave your own skills and settings out with --host-arg=--setting-sources=project"))
        }
        None => Ok(()),
    }
}

impl Stream {
    fn take(&mut self, event: &Value, observer: &mut Observer, task: &HostTask) -> Result<()> {
        let blocks = items(&event["message"]["content"]);
        match (event["type"].as_str(), event["subtype"].as_str()) {
            (Some("system"), Some("init")) => {
                self.has_begun = true;
                check_offer(event, task)?;
            }
            (Some("system"), Some("api_retry")) => {
                let words = format!("{} (status {})", as_text(event["error"].clone()), event["error_status"]);
                // The host would retry for minutes, and retrying does not fix a bad key.
                if matches!(event["error_status"].as_u64(), Some(401 | 403)) {
                    return Err(Error::new(format!("Claude Code says: {words}")).hint("log in to it, or check its key"));
                }
                self.last_complaint = Some(words);
            }
            // The host words its own errors as a reply.
            (Some("assistant"), _) if !event["error"].is_null() => {
                self.last_complaint = blocks.iter().find_map(|block| Some(block["text"].as_str()?.into()));
            }
            (Some("assistant"), _) => {
                self.last_complaint = None;
                self.tokens.insert(event["message"]["id"].to_string(), tokens(&event["message"]["usage"]));
                let is_to_the_user = event["parent_tool_use_id"].is_null();
                for block in blocks {
                    self.take_block(block, is_to_the_user, observer);
                }
            }
            (Some("user"), _) => {
                for block in blocks {
                    self.take_answer(block, observer)?;
                }
            }
            (Some("result"), _) => self.take_result(event, observer)?,
            _ => {}
        }
        Ok(())
    }

    fn take_block(&mut self, block: &Value, is_to_the_user: bool, observer: &mut Observer) {
        let id = block["id"].as_str().unwrap_or_default();
        let input = &block["input"];
        let read_skill = input["file_path"].as_str().and_then(skill_at).filter(|skill| observer.is_ours(skill));
        match (block["type"].as_str(), block["name"].as_str(), read_skill) {
            (Some("text"), ..) if is_to_the_user => observer.reply(block["text"].as_str().unwrap_or_default()),
            (Some("tool_use"), Some("Skill"), _) => {
                let skill = input["skill"].as_str().unwrap_or_default();
                observer.pick(skill);
                self.invoking.insert(id.into(), skill.into());
            }
            (Some("tool_use"), Some("Read"), Some(skill)) => observer.pick(skill),
            (Some("tool_use"), Some(TOOL_SEARCH), _) => {}
            (Some("tool_use" | "server_tool_use"), Some(tool), _) => observer.call(id, tool, input),
            _ => {}
        }
    }

    fn take_answer(&mut self, block: &Value, observer: &mut Observer) -> Result<()> {
        let Some(id) = block["tool_use_id"].as_str() else { return Ok(()) };
        let answer = match Answer::from_result(block["content"].clone()) {
            Answer::Returns(words) if block["is_error"] == true => Answer::from_error(as_text(words)),
            result => result,
        };
        if let (Some(skill), Answer::Error(words)) = (self.invoking.remove(id), &answer)
            && observer.is_ours(&skill)
        {
            return Err(Error::new(format!("Claude Code did not load {skill}: {}", shorten(words, CHARACTERS_QUOTED)))
                .hint("a skill that asks for tools or hooks needs your approval: --host-arg=--allowedTools=Skill"));
        }
        observer.answer(id, answer);
        Ok(())
    }

    /// The end of a turn.
    fn take_result(&mut self, result: &Value, observer: &mut Observer) -> Result<()> {
        self.tokens.clear();
        let usage = &mut observer.attempt.usage;
        *usage += tokens(&result["usage"]);
        // Tokens are counted for each turn, and the cost for the session so far.
        usage.cost_usd = result["total_cost_usd"].as_f64().or(usage.cost_usd);
        let subtype = result["subtype"].as_str();
        if result["is_error"] == true || subtype.is_some_and(|subtype| subtype != "success") {
            let errors = list(items(&result["errors"]).iter().cloned().map(as_text));
            let words = [result["result"].as_str(), Some(&errors), subtype]
                .into_iter()
                .flatten()
                .find(|words| !words.is_empty());
            return Err(Error::new(format!(
                "Claude Code says: {}",
                shorten(words.unwrap_or("an error"), CHARACTERS_QUOTED)
            )));
        }
        if !self.has_begun {
            return Err(Error::new("Claude Code did not say which skills it offered").hint("update it"));
        }
        if observer.attempt.run.replies().next().is_none() {
            observer.reply(result["result"].as_str().unwrap_or_default());
        }
        Ok(())
    }
}

fn check_offer(init: &Value, task: &HostTask) -> Result<()> {
    let mut servers = items(&init["mcp_servers"]).iter();
    if let Some(server) = servers.find(|server| server["name"] == SERVER && server["status"] == "failed") {
        return Err(Error::new(format!("Claude Code could not start the server of the mocks: {server}")));
    }
    let listed = items(&init["skills"]);
    // The list is of what a user can type, so it lacks a skill that is only for the model.
    let is_hidden = |hosted: &HostedSkill| {
        hosted
            .skill
            .front_matter
            .as_ref()
            .is_some_and(|keys| keys.get("user-invocable").and_then(manual::flag) == Some(false))
    };
    task.require_on_offer(|hosted| {
        listed.iter().any(|name| *name == hosted.folder || *name == hosted.skill.name) || is_hidden(hosted)
    })
}

fn tokens(usage: &Value) -> TokenUsage {
    let count = |key: &str| usage[key].as_u64().unwrap_or_default();
    let input_tokens = count("input_tokens") + count("cache_creation_input_tokens") + count("cache_read_input_tokens");
    TokenUsage { input_tokens, output_tokens: count("output_tokens"), cost_usd: None }
}

/// Empty for anything but an array.
fn items(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}
