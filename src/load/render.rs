//! The block of text that goes after the user's message.

use std::collections::{HashMap, HashSet};
use std::iter::Sum;
use std::ops::Add;
use std::path::Path;

use indexmap::IndexSet;

use super::choose::with_callees;
use super::{Loaded, Reason};
use crate::library::View;
use crate::report::display_path;
use crate::report::phrase::list;
use crate::skill::prose;

const OPENING: &str = "<skills>\nThese skills were retrieved for the user's message. \
The one that fits it applies, as does any marked always. The others can be ignored.\n";
const CLOSING: &str = "</skills>\n";

#[derive(Debug, Clone, Copy, Default)]
pub struct Size {
    /// An estimate: four ASCII characters to a token, and a token for each other character.
    pub tokens: usize,
    /// In UTF-16 units, as hosts written in JavaScript count.
    pub characters: usize,
}

impl Size {
    pub fn of(text: &str) -> Self {
        let ascii = text.bytes().filter(u8::is_ascii).count();
        Self { tokens: ascii.div_ceil(4) + text.chars().count() - ascii, characters: text.encode_utf16().count() }
    }

    pub fn budget(tokens: Option<usize>) -> Self {
        Self { tokens: tokens.unwrap_or(usize::MAX), characters: usize::MAX }
    }

    pub(super) fn fits(self, room: Self) -> bool {
        self.tokens <= room.tokens && self.characters <= room.characters
    }
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { tokens: self.tokens + other.tokens, characters: self.characters + other.characters }
    }
}

impl Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), Add::add)
    }
}

pub(super) struct Block {
    pub text: String,
    pub skills: Vec<Loaded>,
    pub left_out: Vec<Loaded>,
}

/// Empty when there is no skill. Of their `next_skills`, it mentions those in the view that are not loaded.
pub fn render(view: &View, loaded: &[Loaded]) -> String {
    block(loaded.to_vec(), Size::budget(None), &|_| false, &|name| view.get(name).is_some()).text
}

/// As many whole skills as fit the room. One that the agent already knows is only named.
pub(super) fn block(
    loaded: Vec<Loaded>,
    room: Size,
    is_known: &dyn Fn(&Loaded) -> bool,
    is_served: &dyn Fn(&str) -> bool,
) -> Block {
    let write = |it: &Loaded| match is_known(it) {
        true => format!("\n{}Given earlier, and still in use.</skill>\n", opening_tag(it)),
        false => element(it),
    };
    let elements: HashMap<_, _> = loaded.iter().map(|it| (it.skill.name.clone(), write(it))).collect();
    let kept = fitting(&loaded, room, |name| Size::of(&elements[name]));
    let (skills, left_out): (Vec<_>, _) = loaded.into_iter().partition(|it| kept.contains(&it.skill.name));
    if skills.is_empty() {
        return Block { text: String::new(), skills, left_out };
    }
    let body: String = skills.iter().map(|it| elements[&it.skill.name].as_str()).collect();
    let next = skills.iter().flat_map(|it| &it.skill.next_skills).filter(|it| is_served(it) && !kept.contains(*it));
    let next = list(next.map(|name| prose::code(name)).collect::<IndexSet<_>>());
    let with_next = format!("{OPENING}{body}\nLikely next, not loaded: {}\n{CLOSING}", inert(&next));
    let mentions_next = !next.is_empty() && Size::of(&with_next).fits(room);
    Block { text: if mentions_next { with_next } else { format!("{OPENING}{body}{CLOSING}") }, skills, left_out }
}

/// The names of the skills that fit, taken in order. A skill comes with all that it calls, or not at all.
fn fitting(loaded: &[Loaded], room: Size, size_of: impl Fn(&str) -> Size) -> HashSet<String> {
    let by_name: HashMap<_, _> = loaded.iter().map(|it| (it.skill.name.as_str(), &it.skill)).collect();
    let (mut kept, mut used) = (HashSet::new(), frame());
    for root in loaded.iter().filter(|it| it.reason != Reason::Called) {
        let group = with_callees(vec![root.clone()], |name| by_name.get(name).copied().cloned());
        let names: Vec<_> = group.iter().map(|it| &it.skill.name).filter(|name| !kept.contains(*name)).collect();
        let with_group = used + names.iter().map(|name| size_of(name)).sum();
        if with_group.fits(room) {
            used = with_group;
            kept.extend(names.into_iter().cloned());
        } else if root.reason == Reason::Persistent {
            // It may be the check that the others rely on.
            break;
        }
    }
    kept
}

/// What a block takes apart from its skills.
pub(super) fn frame() -> Size {
    Size::of(OPENING) + Size::of(CLOSING)
}

pub(super) fn element(loaded: &Loaded) -> String {
    let content = format!("{}\n\n{}", prose::escape(&loaded.skill.description), prose::body(&loaded.skill));
    format!("\n{}\n{}\n</skill>\n", opening_tag(loaded), inert(content.trim_end()))
}

fn opening_tag(Loaded { skill, reason }: &Loaded) -> String {
    let role = match reason {
        Reason::Persistent => " use=\"always\"",
        Reason::Called => " use=\"when called\"",
        _ => "",
    };
    // A SKILL.md names its scripts and references by their paths from here.
    let folder =
        skill.folder().map(|folder| format!(" folder=\"{}\"", attribute(&whole_path(folder)))).unwrap_or_default();
    format!("<skill name=\"{}\" version=\"{}\"{role}{folder}>", attribute(&skill.name), skill.version)
}

/// For an agent, whose current folder may not be ours.
pub(super) fn whole_path(path: &Path) -> String {
    display_path(&std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into()))
}

/// A skill's own text can neither end its element nor begin another.
fn inert(text: &str) -> String {
    let mut parts = text.split('<');
    let first = parts.next().unwrap_or_default().to_string();
    parts.fold(first, |inert, part| {
        let mut words = part.trim_start_matches('/').split(|c: char| c.is_whitespace() || c == '>' || c == '/');
        let is_ours = words.next().is_some_and(|tag| ["skill", "skills"].iter().any(|it| tag.eq_ignore_ascii_case(it)));
        inert + if is_ours { "&lt;" } else { "<" } + part
    })
}

fn attribute(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace('\n', "&#10;")
}
