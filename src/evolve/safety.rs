//! How a new skill could harm the existing ones: by taking their messages, or by bypassing their safeguards.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::sample::Sample;
use crate::library::tools::has_side_effects;
use crate::library::{Library, Tools, View};
use crate::replay::Suite;
use crate::report::Result;
use crate::report::phrase::{quote, shorten};
use crate::search::Router;
use crate::skill::{Action, Skill, Step};
use crate::trace::{LogReader, mask};

/// How many recorded messages are tried. Each is ranked twice.
const MESSAGES: usize = 2000;

/// Every version that binds an agent or is about to: the stable ones, the canaries and the drafts.
pub fn views(library: &Library) -> [View; 3] {
    let canaries = library.state.as_ref().map(|state| library.canaries_in(state)).unwrap_or_default();
    [library.stable(), canaries, library.latest()]
}

/// A safeguard that a new skill would get round. A call is allowed if any live skill permits it, so the laxest wins.
pub struct Bypass<'a> {
    pub tool: &'a str,
    pub owner: &'a Skill,
    safeguard: String,
}

impl std::fmt::Display for Bypass<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "it would call {} without {} in {}", quote(self.tool), self.safeguard, quote(&self.owner.name))
    }
}

/// For each side effect of `new`, the skills that allow it on stricter terms.
pub fn bypasses<'a>(new: &'a Skill, views: &'a [View], tools: Option<&Tools>) -> Vec<Bypass<'a>> {
    let effects: BTreeSet<_> =
        new.all_steps().filter_map(Step::tool).filter(|tool| has_side_effects(tools, tool)).collect();
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    for view in views {
        for owner in view.skills().iter().filter(|skill| skill.name != new.name) {
            for &tool in &effects {
                if let Some(safeguard) = safeguard(owner, tool, new, view)
                    && seen.insert((&owner.name, tool))
                {
                    found.push(Bypass { tool, owner, safeguard });
                }
            }
        }
    }
    found
}

/// Something that `owner` puts before the tool and `new` does not.
fn safeguard(owner: &Skill, tool: &str, new: &Skill, view: &View) -> Option<String> {
    // A persistent skill's constraints bind every call, whoever makes it.
    if owner.constrains(tool) && !owner.persistent {
        return Some("the constraint".into());
    }
    let steps: Vec<_> = owner.all_steps().collect();
    let leads_to_tool =
        |step: &&Step| step.tool() == Some(tool) || step.callee().is_some_and(|callee| runs_tool(callee, tool, view));
    let last = steps.iter().rposition(leads_to_tool)?;
    steps[..=last].iter().find_map(|step| missing_from(new, step, owner, tool, view))
}

/// Describes a step of `owner` if it guards the tool and `new` has nothing like it.
fn missing_from(new: &Skill, step: &Step, owner: &Skill, tool: &str, view: &View) -> Option<String> {
    if let Some(condition) = step.condition()
        && !new.all_steps().filter_map(Step::condition).any(|own| own.text == condition.text)
    {
        return Some(format!("the check {}", quote(&condition.text)));
    }
    let mut before_tool = new.all_steps().take_while(|own| own.tool() != Some(tool));
    match &step.action {
        Action::Confirm { .. } => {
            let confirms = before_tool.any(|own| matches!(own.action, Action::Confirm { .. }));
            (!confirms).then(|| "the confirm".into())
        }
        Action::SkillCall { skill, .. } if !runs_tool(skill, tool, view) => {
            let is_called = before_tool.any(|own| own.callee() == Some(skill));
            (!is_called).then(|| format!("the call of {}", quote(skill)))
        }
        // A person's lookup is a rule. A mined one is only what some runs did.
        Action::ToolCall { tool: earlier, optional: false, .. } if earlier != tool && !owner.auto_generated => {
            let is_called = before_tool
                .any(|own| matches!(&own.action, Action::ToolCall { tool, optional: false, .. } if tool == earlier));
            (!is_called).then(|| format!("the call of {}", quote(earlier)))
        }
        _ => None,
    }
}

/// Whether the skill, or any that it calls, has a step for the tool.
fn runs_tool(skill: &str, tool: &str, view: &View) -> bool {
    view.reach([skill]).iter().filter_map(|name| view.find(name)).any(|skill| skill.step_calling(tool).is_some())
}

/// Messages that live skills take today: their triggers, their scenarios' inputs, and a sample of the recorded ones.
pub struct Traffic(Vec<TakenMessage>);

struct TakenMessage {
    message: String,
    /// The skill that takes it.
    owner: String,
}

/// Of the messages that a new skill would take from live ones: how many, and the first.
pub struct Theft {
    count: usize,
    message: String,
    owner: String,
}

impl std::fmt::Display for Theft {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let message = quote(&mask::text(&self.message));
        write!(f, "it would take {message} from {}", quote(&self.owner))?;
        if self.count > 1 { write!(f, ", and {} more from live skills", self.count - 1) } else { Ok(()) }
    }
}

impl Traffic {
    pub fn of(library: &Library, live: &View, history: &LogReader) -> Result<Self> {
        if live.competing().is_empty() {
            return Ok(Self(Vec::new()));
        }
        let mut recorded = Sample::new(MESSAGES);
        history.traces(|trace| recorded.offer(|| shorten(&trace.input, 1000)))?;
        let mut messages = BTreeSet::from_iter(recorded.into_vec());
        for skill in live.competing() {
            messages.extend(skill.triggers.keywords.iter().chain(&skill.triggers.examples).cloned());
        }
        messages.extend(Suite::load(library, &[]).scenarios.into_iter().filter_map(|scenario| scenario.input));

        let router = Router::new(library, live)?;
        let mut taken = Vec::new();
        for message in messages {
            if let Some(owner) = taker(&router, &message)? {
                taken.push(TakenMessage { message, owner });
            }
        }
        Ok(Self(taken))
    }

    pub fn messages(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|taken| taken.message.as_str())
    }

    /// The messages that this router takes from their owners, by the skill that gets them.
    pub fn thefts(&self, router: &Router) -> Result<HashMap<String, Theft>> {
        let mut thefts = HashMap::new();
        for TakenMessage { message, owner } in &self.0 {
            if let Some(thief) = taker(router, message)?.filter(|taker| taker != owner) {
                let first = || Theft { count: 0, message: message.clone(), owner: owner.clone() };
                thefts.entry(thief).or_insert_with(first).count += 1;
            }
        }
        Ok(thefts)
    }
}

pub fn taker(router: &Router, message: &str) -> Result<Option<String>> {
    Ok(router.rank(message, 1)?.routed().map(|hit| hit.skill.name.clone()))
}
