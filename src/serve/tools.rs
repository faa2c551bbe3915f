//! The four tools. The comments on their arguments are what a model reads.

use rmcp::model::{CallToolResult, ContentBlock, JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::gateway::Gateway;
use super::live::LiveLibrary;
use crate::load::{Delivery, LoadOutput, Loader, Request, Size};
use crate::report::phrase::{count, list};
use crate::report::{Error, Result};
use crate::trace::{Log, Timestamp, Trace};

pub struct OwnTool {
    pub name: &'static str,
    description: &'static str,
    reads_only: bool,
    schema: fn(Tool) -> Tool,
    pub call: fn(&ToolContext, JsonObject) -> Result<CallToolResult>,
}

/// What a tool answers from.
pub struct ToolContext<'a> {
    pub live: &'a LiveLibrary,
    /// Behind a gateway, the caller's session.
    pub guarded: Option<(Gateway, String)>,
}

impl ToolContext<'_> {
    /// A gateway's session overrides the model's, so that calls are judged by the versions that the model was given.
    fn session(&self, argument: Option<String>) -> Option<String> {
        match &self.guarded {
            Some((_, session)) => Some(session.clone()),
            None => argument,
        }
    }
}

pub static TOOLS: [OwnTool; 4] = [
    OwnTool {
        name: "find_skills",
        description: "Gives the procedures to follow for a user's request. Call it before you start on a task. \
            It may also name near misses: if one fits, get it with load_skill.",
        reads_only: true,
        schema: Tool::with_input_schema::<Find>,
        call: find,
    },
    OwnTool {
        name: "load_skill",
        description: "Gives one skill by its name, such as one that was mentioned as a near miss or as likely next.",
        reads_only: true,
        schema: Tool::with_input_schema::<Load>,
        call: load,
    },
    OwnTool {
        name: "finish_task",
        description: "Records how a task ended, and unloads its skills from the session.",
        reads_only: false,
        schema: Tool::with_input_schema::<Finish>,
        call: finish,
    },
    OwnTool {
        name: "reload",
        description: "Reads the skill library again now, instead of at the next poll.",
        reads_only: false,
        schema: Tool::with_input_schema::<Reload>,
        call: reload,
    },
];

impl OwnTool {
    pub fn describe(&self) -> Tool {
        let hints = ToolAnnotations::new().read_only(self.reads_only).destructive(false).open_world(false);
        (self.schema)(Tool::new(self.name, self.description, JsonObject::new())).with_annotations(hints)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Find {
    /// The user's message, in their own words.
    input: String,
    /// An id that is the same for the whole conversation and unique to it. Skills then stay through follow-ups.
    session: Option<String>,
    /// The most tokens that the skills may take.
    budget: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Load {
    /// The skill's name.
    name: String,
    /// The conversation's id.
    session: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Finish {
    /// How the task ended.
    #[schemars(extend("enum" = ["success", "failure", "partial", "unknown"]))]
    outcome: String,
    /// The conversation's id.
    session: Option<String>,
    /// The message that began the task. A session knows it already.
    input: Option<String>,
    /// The skill that was followed. By default, the first of the session's.
    skill: Option<String>,
    /// The tool calls made, in order, each as {tool, args, result} or {tool, args, error}.
    #[serde(default)]
    calls: Vec<Map<String, Value>>,
    /// Whether the task was handed to a person.
    #[serde(default)]
    escalated: bool,
    /// The user's rating, if they gave one.
    feedback: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("properties" = {}))]
struct Reload {}

fn find(context: &ToolContext, arguments: JsonObject) -> Result<CallToolResult> {
    let Find { input, session, budget } = parse(arguments)?;
    give(context, session, Some(&input), budget, |loader, request| loader.find(&input, request))
}

fn load(context: &ToolContext, arguments: JsonObject) -> Result<CallToolResult> {
    let Load { name, session } = parse(arguments)?;
    give(context, session, None, None, |loader, request| loader.by_name(&name, request))
}

fn give(
    context: &ToolContext,
    session: Option<String>,
    input: Option<&str>,
    budget: Option<usize>,
    ask: impl Fn(&Loader, Request) -> Result<Delivery>,
) -> Result<CallToolResult> {
    let live = context.live;
    let session = context.session(session);
    let snapshot = live.snapshot();
    let request = Request {
        session: session.as_deref(),
        room: Size::budget(budget),
        is_remembered: false,
        degraded: live.troubles(&snapshot),
    };
    let answer = ask(&snapshot.loader, request)?;
    if let Some((gateway, session)) = &context.guarded {
        gateway.note_given(session, input, &answer.skills)?;
    }
    live.sent(&answer, &snapshot.loader);
    let left_out = list(answer.left_out.iter().map(|loaded| &loaded.skill.name));
    let text = if !left_out.is_empty() {
        format!("{}Left out to keep within the budget: {left_out}", answer.text)
    } else if answer.text.is_empty() {
        "No skill applies.".into()
    } else {
        answer.text.clone()
    };
    // Claude Code shows the model the structure in place of the text, so the structure must say all of it.
    Ok(result(text.clone(), json!(LoadOutput { text: &text, ..LoadOutput::of(&answer) })))
}

fn finish(context: &ToolContext, arguments: JsonObject) -> Result<CallToolResult> {
    let Finish { outcome, session, input, skill, calls, escalated, feedback } = parse(arguments)?;
    // Read before the task is ended, so that a call with a slip in it can be made again.
    let outcome = parse(outcome)?;
    let calls = parse(json!(calls))?;
    let live = context.live;
    let session = context.session(session);
    let loader = &live.snapshot().loader;
    if let Some(name) = &skill {
        refuse_misspelling(name, loader)?;
    }

    let request =
        Request { session: session.as_deref(), room: Size::budget(None), is_remembered: false, degraded: vec![] };
    let (answer, task) = loader.finish(request)?;
    live.report(&answer.degraded);
    let skill = skill.or_else(|| task.skills.first().map(|(name, _)| name.clone()));
    let input = input.or(task.input);
    let has_calls = context.guarded.as_ref().is_some_and(|(gateway, session)| gateway.has_calls_to_write(session));
    if input.is_none() && skill.is_none() && !has_calls {
        return Err(
            Error::new("there is no open task to record").hint("give the `session` that found the skills, or `input`")
        );
    }

    let version = skill.as_ref().and_then(|name| task.given.get(name).cloned().or_else(|| loader.version_of(name)));
    let reason = task.skills.iter().find(|(name, _)| Some(name) == skill.as_ref()).map(|(_, why)| why.word().into());
    let at = Some(Timestamp::now());
    let duration_ms = task.began.and_then(|began| began.elapsed().ok()).map(|took| took.as_millis() as f64);
    let trace = Trace {
        at,
        session,
        input: input.unwrap_or_default(),
        skill,
        version,
        reason,
        calls,
        outcome,
        escalated,
        duration_ms,
        feedback,
        ..Trace::default()
    };

    let recorded = !loader.layout.is_plain();
    let summary = json!({"recorded": recorded, "skill": trace.skill, "version": trace.version});
    if let Some((gateway, session)) = &context.guarded {
        gateway.finish(session, trace)?;
    } else if recorded {
        Log::of(&loader.layout).append(&trace)?;
    }
    let text = if recorded { "The task is recorded." } else { "The task is ended. A plain folder keeps no traces." };
    Ok(result(text.into(), summary))
}

/// An unknown name passes unless it resembles a known one, since its skill may have been retired during the task.
fn refuse_misspelling(name: &str, loader: &Loader) -> Result<()> {
    if loader.knows(name) {
        return Ok(());
    }
    let error = loader.unknown_skill(name);
    if error.hint.is_some() { Err(error) } else { Ok(()) }
}

fn reload(context: &ToolContext, arguments: JsonObject) -> Result<CallToolResult> {
    let Reload {} = parse(arguments)?;
    let live = context.live;
    let reloaded = live.reload();
    let skills = live.latest().loader.names().count();
    let degraded = live.problems();
    let mut lines = vec![format!("Serving {}.", count(skills, "skill"))];
    lines.extend_from_slice(&degraded);
    let mut result = result(lines.join("\n"), json!({"reloaded": reloaded, "skills": skills, "degraded": degraded}));
    result.is_error = Some(!reloaded);
    Ok(result)
}

fn parse<T: DeserializeOwned>(arguments: impl Into<Value>) -> Result<T> {
    serde_json::from_value(arguments.into()).map_err(|cause| Error::new(format!("the arguments are wrong: {cause}")))
}

/// The text is for the model, and the structure for a program.
fn result(text: String, structure: Value) -> CallToolResult {
    let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
    result.structured_content = Some(structure);
    result
}
