//! The block of text that goes after the user's message.

use std::borrow::Cow;
use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;

use super::{Loaded, Reason};
use crate::library::View;
use crate::report::phrase::list;
use crate::skill::prose;

const OPENING: &str = "<skills>\nThese skills were retrieved for the user's message. \
Follow the one that fits it, and any marked always. Ignore the rest.\n";

/// Empty when there is no skill. Of their `next_skills`, it mentions those in the view that are not loaded.
pub fn render(view: &View, loaded: &[Loaded]) -> String {
    if loaded.is_empty() {
        return String::new();
    }
    let next = loaded.iter().flat_map(|it| &it.skill.next_skills);
    let next = next.filter(|name| view.get(name).is_some() && !loaded.iter().any(|it| it.skill.name == **name));
    let next = list(next.map(|name| prose::code(name)).collect::<IndexSet<_>>());
    let next = if next.is_empty() { next } else { format!("\nLikely next, not loaded: {}\n", inert(&next)) };
    format!("{OPENING}{}{next}</skills>\n", loaded.iter().map(element).collect::<String>())
}

fn element(Loaded { skill, reason }: &Loaded) -> String {
    let role = match reason {
        Reason::Persistent => " use=\"always\"",
        Reason::Called => " use=\"when called\"",
        _ => "",
    };
    let content = format!("{}\n\n{}", prose::escape(&skill.description), prose::body(skill));
    let (name, version) = (attribute(&skill.name), &skill.version);
    format!("\n<skill name=\"{name}\" version=\"{version}\"{role}>\n{}\n</skill>\n", inert(content.trim_end()))
}

/// A skill's own text can neither end its element nor begin another.
fn inert(text: &str) -> Cow<'_, str> {
    static TAG: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(?i-u)<(/?skills?(?:[\s>/]|$))").ok());
    TAG.as_ref().map_or(text.into(), |tag| tag.replace_all(text, "&lt;$1"))
}

fn attribute(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace('\n', "&#10;")
}
