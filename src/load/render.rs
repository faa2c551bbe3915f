//! The block of text that goes after the user's message.

use std::collections::{HashMap, HashSet};
use std::iter::Sum;
use std::ops::Add;

use indexmap::IndexSet;

use super::candidates::CandidateSkill;
use super::choose::with_callees;
use super::expand::expand;
use super::path::whole_path;
use super::{LoadReason, Loaded};
use crate::library::View;
use crate::report::phrase::list;
use crate::skill::prose;

const OPENING: &str = "<skills>\n";
const SKILLS_HEADING: &str = "These skills were retrieved for the user's message. \
The one that fits it applies, as does any marked always. The others can be ignored.\n";
const CANDIDATES_HEADING: &str = "Near misses, not loaded. If one is what the user needs, load it by name:\n";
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

pub(super) struct SkillsBlock {
    pub text: String,
    pub skills: Vec<Loaded>,
    pub left_out: Vec<Loaded>,
    pub candidates: Vec<CandidateSkill>,
}

/// The agent that a block is for.
pub(super) struct Recipient<'a> {
    pub room: Size,
    pub session: Option<&'a str>,
    /// Whether it has a skill's text already, so that the skill is only named.
    pub knows: &'a dyn Fn(&Loaded) -> bool,
    /// Whether it may be told of a skill that is not loaded.
    pub may_hear_of: &'a dyn Fn(&str) -> bool,
}

impl Recipient<'_> {
    fn element_for(&self, loaded: &Loaded) -> String {
        if (self.knows)(loaded) {
            format!("\n{}Given earlier, and still in use.</skill>\n", opening_tag(loaded))
        } else {
            element(loaded, self.session)
        }
    }
}

/// The block for these skills, or nothing if there are none. It also names their `next_skills` that are in the view
/// but not loaded.
pub fn render(view: &View, loaded: &[Loaded]) -> String {
    let may_hear_of = &|name: &str| view.get(name).is_some_and(|skill| !skill.manual);
    let recipient = Recipient { room: Size::budget(None), session: None, knows: &|_| false, may_hear_of };
    block(loaded.to_vec(), Vec::new(), &recipient).text
}

/// As many whole skills as fit the room, then as many candidates, then what is likely next.
pub(super) fn block(loaded: Vec<Loaded>, mut candidates: Vec<CandidateSkill>, recipient: &Recipient) -> SkillsBlock {
    let elements: HashMap<_, _> =
        loaded.iter().map(|loaded| (loaded.skill.name.clone(), recipient.element_for(loaded))).collect();
    let kept = fitting(&loaded, recipient.room, |name| Size::of(&elements[name]));
    let (skills, left_out): (Vec<_>, Vec<_>) = loaded.into_iter().partition(|loaded| kept.contains(&loaded.skill.name));
    let body: String = skills.iter().map(|loaded| elements[&loaded.skill.name].as_str()).collect();
    let given = if skills.is_empty() { String::new() } else { format!("{SKILLS_HEADING}{body}") };
    let fits = |sections: &[&str]| Size::of(&enclose(sections)).fits(recipient.room);

    // Like the skills that are given, a candidate may rely on the persistent ones.
    if left_out.iter().any(|loaded| loaded.reason == LoadReason::Persistent) {
        candidates.clear();
    }
    while !candidates.is_empty() && !fits(&[&given, &candidate_lines(&candidates)]) {
        candidates.pop();
    }
    let offered = candidate_lines(&candidates);

    let next = skills.iter().flat_map(|loaded| &loaded.skill.next_skills);
    let next = next.filter(|name| (recipient.may_hear_of)(name) && !kept.contains(*name));
    let next = list(next.map(|name| prose::code(name)).collect::<IndexSet<_>>());
    let next_line = format!("Likely next, not loaded: {}\n", inert(&next));
    let text = if !next.is_empty() && fits(&[&given, &offered, &next_line]) {
        enclose(&[&given, &offered, &next_line])
    } else {
        enclose(&[&given, &offered])
    };
    SkillsBlock { text, skills, left_out, candidates }
}

/// Empty if all the sections are.
fn enclose(sections: &[&str]) -> String {
    let filled: Vec<_> = sections.iter().copied().filter(|section| !section.is_empty()).collect();
    if filled.is_empty() { String::new() } else { format!("{OPENING}{}{CLOSING}", filled.join("\n")) }
}

fn candidate_lines(candidates: &[CandidateSkill]) -> String {
    if candidates.is_empty() {
        return String::new();
    }
    let line = |candidate: &CandidateSkill| {
        format!("- {}: {}\n", prose::code(&candidate.skill), prose::escape(&candidate.summary))
    };
    format!("{CANDIDATES_HEADING}{}", inert(&candidates.iter().map(line).collect::<String>()))
}

/// The names of the skills that fit, taken in order. A skill comes with all that it calls, or not at all.
fn fitting(loaded: &[Loaded], room: Size, size_of: impl Fn(&str) -> Size) -> HashSet<String> {
    let by_name: HashMap<_, _> = loaded.iter().map(|member| (member.skill.name.as_str(), &member.skill)).collect();
    let mut kept = HashSet::new();
    let mut used = frame();
    for root in loaded.iter().filter(|member| member.reason != LoadReason::Called) {
        let group = with_callees(vec![root.clone()], |name| by_name.get(name).copied().cloned());
        let names: Vec<_> =
            group.iter().map(|member| &member.skill.name).filter(|name| !kept.contains(*name)).collect();
        let with_group = used + names.iter().map(|name| size_of(name)).sum();
        if with_group.fits(room) {
            used = with_group;
            kept.extend(names.into_iter().cloned());
        } else if root.reason == LoadReason::Persistent {
            // The later skills may rely on this one as a check, so none of them is given.
            break;
        }
    }
    kept
}

/// What a block takes apart from its skills.
pub(super) fn frame() -> Size {
    Size::of(&enclose(&[SKILLS_HEADING]))
}

pub(super) fn element(loaded: &Loaded, session: Option<&str>) -> String {
    let body = expand(prose::body(&loaded.skill), &loaded.skill, session);
    let content = format!("{}\n\n{body}", prose::escape(&loaded.skill.description));
    format!("\n{}\n{}\n</skill>\n", opening_tag(loaded), inert(content.trim_end()))
}

fn opening_tag(Loaded { skill, reason }: &Loaded) -> String {
    let role = match reason {
        LoadReason::Persistent => " use=\"always\"",
        LoadReason::Called => " use=\"when called\"",
        _ if skill.manual => " use=\"only if the user asked for it by name\"",
        _ => "",
    };
    // A SKILL.md names its scripts and references by their paths from here.
    let folder =
        skill.folder().map(|folder| format!(" folder=\"{}\"", attribute(&whole_path(folder)))).unwrap_or_default();
    format!("<skill name=\"{}\" version=\"{}\"{role}{folder}>", attribute(&skill.name), skill.version)
}

/// A skill's own text can neither end its element nor begin another.
fn inert(text: &str) -> String {
    let mut parts = text.split('<');
    let mut escaped = parts.next().unwrap_or_default().to_string();
    for part in parts {
        escaped += if begins_with_our_tag(part) { "&lt;" } else { "<" };
        escaped += part;
    }
    escaped
}

/// `text` is what follows a `<`.
fn begins_with_our_tag(text: &str) -> bool {
    let mut words = text.trim_start_matches('/').split(|c: char| c.is_whitespace() || c == '>' || c == '/');
    words.next().is_some_and(|tag| tag.eq_ignore_ascii_case("skill") || tag.eq_ignore_ascii_case("skills"))
}

fn attribute(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace('\n', "&#10;")
}
