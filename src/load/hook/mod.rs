//! Claude Code's hook: an event on stdin, and a reply whose `additionalContext` joins the conversation.

mod prompt;

use std::io::Read;

use serde::Deserialize;
use serde_json::{Value, json};

use super::path::whole_path;
use super::{Delivery, Loader, Request, Size};
use crate::document::MIB;
use crate::document::encoding::decode_lossy;
use crate::report::phrase::{quote, shorten};
use crate::report::text::printable;
use crate::report::{Error, Result};
use crate::skill::prose;

/// The host replaces a longer context with a preview.
const MAX_CONTEXT_CHARACTERS: usize = 10_000;

/// Leaves room to say where the skills that don't fit are, and how to load a candidate.
pub const BLOCK_CHARACTERS: usize = MAX_CONTEXT_CHARACTERS - 800;

/// Enough for a prompt at its limit with every byte escaped.
const MAX_EVENT_BYTES: u64 = 8 * MIB;

const PROMPT_EVENT: &str = "UserPromptSubmit";
const START_EVENT: &str = "SessionStart";

/// An event that calls for an answer.
pub struct LoadHookEvent {
    pub session: Option<String>,
    occasion: HookOccasion,
}

enum HookOccasion {
    /// What the user typed.
    Prompt(String),
    /// The host has replaced the conversation with a summary.
    Compacted,
    Cleared,
}

#[derive(Deserialize)]
struct Written {
    hook_event_name: Option<String>,
    session_id: Option<String>,
    prompt: Option<String>,
    source: Option<String>,
}

impl LoadHookEvent {
    /// Gives `None` for a prompt that nobody typed, and for a start that left the conversation as it was.
    pub fn read(input: impl Read) -> Result<Option<Self>> {
        let unreadable = |cause: String| {
            Error::new(format!("stdin does not hold a {PROMPT_EVENT} event of up to 8 MiB: {cause}"))
                .hint(r#"it looks like {"session_id": "abc", "prompt": "where is my parcel"}"#)
        };
        let mut bytes = Vec::new();
        input.take(MAX_EVENT_BYTES).read_to_end(&mut bytes).map_err(|cause| unreadable(cause.to_string()))?;
        let written: Written =
            serde_json::from_str(&decode_lossy(&bytes)).map_err(|cause| unreadable(cause.to_string()))?;
        let occasion = match (written.hook_event_name.as_deref().unwrap_or(PROMPT_EVENT), written.source.as_deref()) {
            (PROMPT_EVENT, _) => {
                let text = written.prompt.ok_or_else(|| unreadable("missing field `prompt`".into()))?;
                prompt::typed(&text).map(HookOccasion::Prompt)
            }
            (START_EVENT, Some("compact")) => Some(HookOccasion::Compacted),
            (START_EVENT, Some("clear")) => Some(HookOccasion::Cleared),
            (START_EVENT, _) => None,
            (other, _) => {
                let message = format!("`load --hook` is for {PROMPT_EVENT} and {START_EVENT}, not {}", quote(other));
                return Err(Error::new(message).hint("correct `hooks` in the host's settings"));
            }
        };
        let session = written.session_id.filter(|id| !id.is_empty());
        Ok(occasion.map(|occasion| Self { session, occasion }))
    }

    /// What the user typed, if the event is a prompt.
    pub fn prompt(&self) -> Option<&str> {
        match &self.occasion {
            HookOccasion::Prompt(text) => Some(text),
            HookOccasion::Compacted | HookOccasion::Cleared => None,
        }
    }

    pub fn ask(&self, loader: &Loader, request: Request) -> Result<Delivery> {
        match &self.occasion {
            HookOccasion::Prompt(text) => match prompt::command(text).and_then(|name| loader.known_to_hosts_as(name)) {
                Some(skill) => loader.note_invoked(skill, request),
                None => loader.find(text, request),
            },
            HookOccasion::Compacted => loader.restore(request),
            HookOccasion::Cleared => Ok(loader.finish(request)?.0),
        }
    }

    /// `tokens` is the user's own budget. `load_command`, followed by a skill's name, loads that skill into this session.
    pub fn reply(&self, answer: &Delivery, tokens: usize, load_command: &str) -> Value {
        let mut notes = Vec::new();
        for loaded in &answer.left_out {
            let name = prose::code(&loaded.skill.name);
            let file = prose::code(&whole_path(&loaded.skill.document.source.path));
            notes.push(format!("The skill {name} may apply, but there was no room for it. It is in {file}.\n"));
        }
        if !answer.candidates.is_empty() {
            notes.push(format!("To load a skill, run {}.\n", prose::code(&format!("{load_command} NAME"))));
        }
        let mut context = answer.text.clone();
        for note in notes {
            if (Size::of(&context) + Size::of(&note)).fits(Size { tokens, characters: MAX_CONTEXT_CHARACTERS }) {
                context += &note;
            }
        }
        let event = if matches!(self.occasion, HookOccasion::Prompt(_)) { PROMPT_EVENT } else { START_EVENT };
        let mut reply = match answer.degraded.first() {
            Some(first) => warning(first),
            None => json!({}),
        };
        reply["hookSpecificOutput"] = json!({"hookEventName": event, "additionalContext": context});
        reply
    }
}

/// The host shows this to the user. It hides the stderr of a hook that exits with 0.
pub fn warning(message: &str) -> Value {
    json!({"systemMessage": format!("skillbook: {}", printable(&shorten(message, 500)))})
}
