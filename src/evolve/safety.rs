//! What a new skill would take from those that are there: their messages, and the hold that they have on a tool.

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

/// A call is allowed if any live skill permits it, so a second skill with a step for the tool would undo this one.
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
        new.all_steps().filter_map(Step::tool).filter(|it| has_side_effects(tools, it)).collect();
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    for view in views {
        for owner in view.skills().iter().filter(|skill| skill.name != new.name) {
            for &tool in &effects {
                let safeguard = safeguard(owner, tool, new, view);
                if let Some(safeguard) = safeguard.filter(|_| seen.insert((&owner.name, tool))) {
                    found.push(Bypass { tool, owner, safeguard });
                }
            }
        }
    }
    found
}

/// Something that `owner` puts before the tool and `new` does not.
fn safeguard(owner: &Skill, tool: &str, new: &Skill, view: &View) -> Option<String> {
    // Those of a persistent skill bind every call, whoever makes it.
    if owner.constrains(tool) && !owner.persistent {
        return Some("the constraint".into());
    }
    let runs_tool =
        |name| view.reach([name]).iter().filter_map(|it| view.find(it)).any(|it| it.step_calling(tool).is_some());
    let steps: Vec<_> = owner.all_steps().collect();
    let last = steps.iter().rposition(|step| step.tool() == Some(tool) || step.callee().is_some_and(runs_tool))?;
    let own = || new.all_steps().take_while(|step| step.tool() != Some(tool));
    let has_condition = |text: &str| new.all_steps().filter_map(Step::condition).any(|it| it.text == text);
    steps[..=last].iter().find_map(|step| match (&step.action, step.condition()) {
        (_, Some(condition)) if !has_condition(&condition.text) => {
            Some(format!("the check {}", quote(&condition.text)))
        }
        (Action::Confirm { .. }, _) if !own().any(|it| matches!(it.action, Action::Confirm { .. })) => {
            Some("the confirm".into())
        }
        (Action::SkillCall { skill, .. }, _) if !runs_tool(skill) && own().all(|it| it.callee() != Some(skill)) => {
            Some(format!("the call of {}", quote(skill)))
        }
        // A person's lookup is a rule. A mined one is only what some runs did.
        (Action::ToolCall { tool: earlier, optional: false, .. }, _) if earlier != tool && !owner.auto_generated => {
            let is_made =
                |it: &Step| matches!(&it.action, Action::ToolCall { tool, optional: false, .. } if tool == earlier);
            (!own().any(is_made)).then(|| format!("the call of {}", quote(earlier)))
        }
        _ => None,
    })
}

/// Messages that live skills take today: their triggers, their scenarios' inputs, and a sample of the recorded ones.
pub struct Traffic(Vec<(String, String)>);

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
        messages.extend(Suite::load(library, &[]).scenarios.into_iter().filter_map(|it| it.input));
        let (router, mut taken) = (Router::new(library, live)?, Vec::new());
        for message in messages {
            taken.extend(taker(&router, &message)?.map(|owner| (message, owner)));
        }
        Ok(Self(taken))
    }

    pub fn messages(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(message, _)| message.as_str())
    }

    /// By the skill that this router gives them to in place of their owner.
    pub fn thefts(&self, router: &Router) -> Result<HashMap<String, Theft>> {
        let mut thefts = HashMap::new();
        for (message, owner) in &self.0 {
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
