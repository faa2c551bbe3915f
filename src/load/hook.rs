//! Claude Code's `UserPromptSubmit` hook: an event on stdin, and a reply whose `additionalContext` joins the prompt.

use std::io::Read;

use serde::Deserialize;
use serde_json::{Value, json};

use super::render::whole_path;
use super::{Answer, Size};
use crate::document::MIB;
use crate::report::phrase::shorten;
use crate::report::text::printable;
use crate::report::{Error, Result};
use crate::skill::prose;

/// The host replaces a longer context with a preview.
const MAX_CONTEXT_CHARACTERS: usize = 10_000;

/// Leaves room to say where the skills that don't fit are.
pub const BLOCK_CHARACTERS: usize = MAX_CONTEXT_CHARACTERS - 800;

/// Enough for a prompt at its limit with every byte escaped.
const MAX_EVENT_BYTES: u64 = 8 * MIB;

#[derive(Deserialize)]
pub struct Event {
    pub prompt: String,
    pub session_id: Option<String>,
}

impl Event {
    pub fn read(input: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        let read = input.take(MAX_EVENT_BYTES).read_to_end(&mut bytes).map_err(|cause| cause.to_string());
        let event =
            read.and_then(|_| serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|it| it.to_string()));
        event.map_err(|cause| {
            Error::new(format!("stdin does not hold a UserPromptSubmit event of up to 8 MiB: {cause}"))
                .hint(r#"it looks like {"session_id": "abc", "prompt": "where is my parcel"}"#)
        })
    }
}

/// `tokens` is the user's own budget.
pub fn reply(answer: &Answer, tokens: usize) -> Value {
    let mut context = answer.text.clone();
    for loaded in &answer.left_out {
        let (name, file) =
            (prose::code(&loaded.skill.name), prose::code(&whole_path(&loaded.skill.document.source.path)));
        let longer = format!("{context}The skill {name} may apply, but there was no room for it. It is in {file}.\n");
        if Size::of(&longer).fits(Size { tokens, characters: MAX_CONTEXT_CHARACTERS }) {
            context = longer;
        }
    }
    let mut reply = answer.degraded.first().map_or(json!({}), |first| warning(first));
    reply["hookSpecificOutput"] = json!({"hookEventName": "UserPromptSubmit", "additionalContext": context});
    reply
}

/// The host shows this to the user. It hides the stderr of a hook that exits with 0.
pub fn warning(message: &str) -> Value {
    json!({"systemMessage": format!("skillbook: {}", printable(&shorten(message, 500)))})
}
