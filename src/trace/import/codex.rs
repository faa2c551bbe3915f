//! Codex's session files, which it calls rollouts: a `{type, payload}` a line.
//! A run is one prompt and all that follows, up to the next.

use serde_json::Value;

use super::calls::MessageCalls;
use super::loads::{self, SkillLoad};
use super::message::blocks;
use super::skill_use::{only_reads_skills, skill_at, skills_used_by};
use super::{ImportedRun, Invocation, unread};
use crate::skill::template::as_text;
use crate::trace::{Call, Line, LinePlace, Timestamp, Trace, digest, time};

const ITEM: &str = "response_item";
const SESSION: &str = "session_meta";
/// These repeat the items, or give settings.
const OTHER_LINES: [&str; 3] = ["event_msg", "turn_context", "compacted"];

/// The names that Codex has had for its shell.
const SHELLS: [&str; 4] = ["exec_command", "shell", "shell_command", "local_shell"];
/// How they tell a command's exit code, in the lines before its output.
const EXIT_CODE_LINES: [&str; 2] = ["Process exited with code ", "Exit code: "];

#[derive(Default)]
pub(super) struct Rollout {
    session: Option<String>,
    /// The session is a subagent's, so an agent wrote the prompts.
    is_subagent: bool,
    /// How many runs the session has had. A resumed session goes on in the same file, so a run keeps its number.
    runs: usize,
    open: Option<CodexRun>,
}

struct CodexRun {
    trace: Trace,
    place: LinePlace,
    calls: MessageCalls,
    /// The skills that the user named with `$name`.
    invocations: Vec<Invocation>,
    last_item_at: Option<Timestamp>,
}

impl Rollout {
    /// Whether the line is Codex's. Once a session has begun, a line of an unknown type counts too.
    pub fn has_line(&self, line: &Value) -> bool {
        let Some(kind) = line["type"].as_str() else { return false };
        let is_known = kind == ITEM || kind == SESSION || OTHER_LINES.contains(&kind);
        line.get("payload").is_some() && (is_known || self.session.is_some())
    }

    /// Gives the run that this line ends.
    pub fn add(&mut self, entry: &Value, line: &Line) -> Result<Option<ImportedRun>, String> {
        let payload = &entry["payload"];
        let at = time::parse(&entry["timestamp"]);
        match entry["type"].as_str().unwrap_or_default() {
            ITEM | SESSION if !payload.is_object() => Err("the `payload` of this Codex line is no object".into()),
            SESSION => Ok(self.enter_session(payload)),
            ITEM if payload["role"] == "user" => Ok(self.add_user_message(payload, at, line)),
            ITEM if payload["role"] == "developer" || payload["role"] == "system" => Ok(None),
            ITEM => {
                self.run(at, line).add(payload, at);
                Ok(None)
            }
            kind if OTHER_LINES.contains(&kind) => Ok(None),
            _ => {
                unread::find(payload, &mut |kind, _| self.run(at, line).calls.unread.push(kind));
                Ok(None)
            }
        }
    }

    /// The run that the end of a file ends.
    pub fn finish(&mut self) -> Option<ImportedRun> {
        let run = self.end_run();
        *self = Self::default();
        run
    }

    fn enter_session(&mut self, meta: &Value) -> Option<ImportedRun> {
        let session = meta["id"].as_str().map(String::from);
        if session == self.session {
            return None;
        }
        let ended = self.finish();
        self.session = session;
        self.is_subagent = meta["source"].get("subagent").is_some();
        ended
    }

    /// Codex also writes user messages itself, to give the model its environment, AGENTS.md or a skill.
    fn add_user_message(&mut self, message: &Value, at: Option<Timestamp>, line: &Line) -> Option<ImportedRun> {
        let texts = blocks(message).map(|block| &block["text"]).chain([&message["content"]]);
        let (context, typed): (Vec<_>, Vec<_>) = texts.filter_map(Value::as_str).partition(|text| is_context(text));
        let prompt = typed.join("\n");
        let mut ended = None;
        if !prompt.trim().is_empty() {
            ended = self.end_run();
            self.run(at, line).trace.input = prompt;
        }
        if let Some(run) = &mut self.open {
            let after_calls = run.calls.list.len();
            let skills = context.into_iter().filter_map(skill_handed_over);
            run.invocations.extend(skills.map(|skill| Invocation { skill: skill.into(), after_calls }));
        }
        ended
    }

    /// The open run, or a new one: a file may begin after the prompt.
    fn run(&mut self, at: Option<Timestamp>, line: &Line) -> &mut CodexRun {
        self.open.get_or_insert_with(|| {
            self.runs += 1;
            let id = self.session.as_ref().map(|session| format!("{session}-{}", self.runs));
            CodexRun {
                trace: Trace { id, session: self.session.clone(), at, ..Trace::default() },
                place: line.place(),
                calls: MessageCalls::default(),
                invocations: Vec::new(),
                last_item_at: None,
            }
        })
    }

    /// Nothing for a prompt that the agent never took up.
    fn end_run(&mut self) -> Option<ImportedRun> {
        let CodexRun { mut trace, place, calls, invocations, last_item_at } = self.open.take()?;
        if calls.list.is_empty() && calls.turns.is_empty() && calls.unread.is_empty() {
            return None;
        }
        let period = trace.at.zip(last_item_at);
        trace.duration_ms = period.map(|(start, end)| (end.as_millisecond() - start.as_millisecond()) as f64);
        trace.calls = calls.list;
        trace.turns = calls.turns;
        trace.unread = calls.unread;
        for call in trace.calls.iter_mut().filter(|call| has_failed(call)) {
            call.error = Some(as_text(call.result.take()));
        }
        let invocations = loads::take(&mut trace, invocations, load_in);
        trace.skill = invocations.first().map(|invocation| invocation.skill.clone());
        let content = trace.id.is_none().then(|| digest(&trace));
        let has_messages = !trace.input.is_empty() && !self.is_subagent;
        Some(ImportedRun { trace, place, has_messages, content, invocations })
    }
}

impl CodexRun {
    fn add(&mut self, item: &Value, at: Option<Timestamp>) {
        let earlier = self.calls.list.len();
        self.calls.add_turn(item);
        self.calls.add(item, at);
        self.last_item_at = at.or(self.last_item_at);
        // An MCP tool gets the name that hooks and other hosts know it by.
        if let Some(server) = item["namespace"].as_str().filter(|namespace| namespace.starts_with("mcp__")) {
            for call in &mut self.calls.list[earlier..] {
                call.tool = format!("{}__{}", server.trim_end_matches('_'), call.tool);
            }
        }
    }
}

/// Whether Codex wrote this text. Each release adds tags, but nearly all have an underscore, which no HTML tag has.
fn is_context(text: &str) -> bool {
    let text = text.trim();
    let tag = text.strip_prefix('<').and_then(|rest| rest.split(['>', ' ']).next()).unwrap_or_default();
    let is_codex_tag = tag.contains('_') || ["skill", "plugins", "subagents"].contains(&tag);
    is_codex_tag && text.ends_with(&format!("</{tag}>")) || text.starts_with("# AGENTS.md instructions")
}

fn skill_handed_over(context: &str) -> Option<&str> {
    let element = context.trim_start().strip_prefix("<skill>")?;
    Some(element.split_once("<name>")?.1.split_once("</name>")?.0.trim())
}

fn has_failed(call: &Call) -> bool {
    if !SHELLS.contains(&call.tool.as_str()) && call.tool != "apply_patch" {
        return false;
    }
    let Some(text) = call.result.as_str() else {
        return call.result["metadata"]["exit_code"].as_i64().is_some_and(|code| code != 0);
    };
    let mut header = text.lines().take_while(|line| *line != "Output:");
    let code = header.find_map(|line| EXIT_CODE_LINES.iter().find_map(|start| line.strip_prefix(start)));
    code.is_some_and(|code| code.trim() != "0")
}

fn load_in(call: &Call) -> SkillLoad {
    if call.error.is_some() {
        return SkillLoad::default();
    }
    let Some(command) = command_of(call) else { return SkillLoad::from_server(call) };
    // A command that names any other file stays a call, for an audit to see.
    let is_line_range = |word: &str| word.chars().all(|letter| letter.is_ascii_digit() || "-,np".contains(letter));
    let mut arguments = command.split_whitespace().skip(1).map(|word| word.trim_matches(['"', '\'']));
    let only_loads =
        only_reads_skills(&command) && arguments.all(|word| skill_at(word).is_some() || is_line_range(word));
    SkillLoad { skills: skills_used_by(&command).into_iter().map(String::from).collect(), only_loads }
}

/// A command is a text, or a list of words such as `["bash", "-lc", TEXT]`.
fn command_of(call: &Call) -> Option<String> {
    if !SHELLS.contains(&call.tool.as_str()) {
        return None;
    }
    match call.args.get("cmd").or(call.args.get("command"))? {
        Value::Array(words) => match words.iter().filter_map(Value::as_str).collect::<Vec<_>>()[..] {
            [_, "-c" | "-lc", script] => Some(script.into()),
            ref words => Some(words.join(" ")),
        },
        other => other.as_str().map(String::from),
    }
}
