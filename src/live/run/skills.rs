//! Which skill a run follows, and which others bind it.

use std::sync::Arc;

use crate::library::{Layout, Library, State, Tools, View};
use crate::load::{self, LoadReason, Loaded, Loader, RANKED, Request, Size};
use crate::policy::{Policy, SessionFacts};
use crate::report::phrase::quote;
use crate::report::{Error, Result};
use crate::search::Router;
use crate::skill::Skill;

/// The skills that a run may draw on.
pub struct AvailableSkills {
    pub loader: Loader,
    /// Versions to try in place of those that the loader serves.
    pub trial: Option<(&'static Library, View)>,
}

impl AvailableSkills {
    pub(super) fn layout(&self) -> &Layout {
        &self.loader.layout
    }

    /// The skill that is named or that the message triggers, and a view of all that was loaded with it.
    pub(super) fn choose(
        &self,
        message: &str,
        named: Option<&str>,
        session: &str,
        warn: fn(&Error),
    ) -> Result<Option<(Arc<Skill>, View)>> {
        let loaded = match (&self.trial, named) {
            (Some((library, view)), Some(name)) => {
                load::choose_named(view, Some(view.get(name).ok_or_else(|| library.unknown_skill(name))?))
            }
            (Some((library, view)), None) => load::choose(view, &Router::new(library, view)?.rank(message, RANKED)?),
            (None, _) => self.load(message, named, session, warn)?,
        };
        let is_chosen = |loaded: &&Loaded| match named {
            Some(name) => loaded.skill.name == name,
            None => matches!(loaded.reason, LoadReason::Keyword | LoadReason::Score),
        };
        let Some(Loaded { skill, .. }) = loaded.iter().find(is_chosen) else { return Ok(None) };
        if skill.steps.is_empty() {
            let error = Error::new(format!("{} has no steps to run, only instructions for a model", skill.label()));
            return Err(error.hint("give it to an agent with `skillbook load`"));
        }

        let all: View = loaded.iter().map(|loaded| Arc::clone(&loaded.skill)).collect();
        let needed = load::choose_named(&all, Some(skill));
        let view: View = needed.into_iter().map(|loaded| loaded.skill).collect();
        require_callees(skill, &view)?;
        Ok(Some((Arc::clone(skill), view)))
    }

    fn load(&self, message: &str, named: Option<&str>, session: &str, warn: fn(&Error)) -> Result<Vec<Loaded>> {
        let request =
            || Request { session: Some(session), room: Size::budget(None), is_remembered: false, degraded: Vec::new() };
        let answer = match named {
            Some(name) => self.loader.by_name(name, request())?,
            None => self.loader.find(message, request())?,
        };
        for trouble in &answer.degraded {
            warn(&Error::new(trouble));
        }
        // The run keeps its own skills, and an open task would only make the next one harder to trigger. So end the
        // loader's task, unless an agent began it earlier in this session.
        if answer.skills.iter().all(|loaded| loaded.reason != LoadReason::Session) {
            self.loader.finish(request())?;
        }
        Ok(answer.skills)
    }

    /// Adds, as they are now, the skills that bind the run and that the view lacks.
    pub(super) fn add_binding_skills(&self, view: &mut View, session: &SessionFacts) -> Result<()> {
        let persistent: Vec<String> = match &self.trial {
            Some((_, trial)) => trial.persistent().iter().map(|skill| skill.name.clone()).collect(),
            None => self.loader.persistent().to_vec(),
        };
        for name in &persistent {
            if view.get(name).is_none() {
                view.insert(self.current(name).ok_or_else(|| unreadable_persistent_skill(name))?);
            }
        }
        let callees: Vec<String> = view.skills().iter().flat_map(|skill| skill.callees()).map(String::from).collect();
        for name in session.skills_in_use.iter().chain(&callees) {
            if view.get(name).is_none()
                && let Some(skill) = self.current(name)
                && skill.steps.is_empty()
            {
                view.insert(skill);
            }
        }
        Ok(())
    }

    fn current(&self, name: &str) -> Option<Arc<Skill>> {
        match &self.trial {
            Some((_, view)) => view.get(name).cloned(),
            None => self.loader.current(name).0,
        }
    }

    /// The label of a flow that was rolled back or retired. It was taken out of service, so it must not act any more.
    pub(super) fn withdrawn_among(&self, view: &View) -> Result<Option<String>> {
        let file = self.layout().state_file();
        if self.trial.is_some() || self.layout().is_plain() || !file.exists() {
            return Ok(None);
        }
        let state = State::read(&file)?;
        for skill in view.skills().iter().filter(|skill| !skill.steps.is_empty()) {
            if let Some(releases) = state.skills.get(&skill.name)
                && (releases.retired || releases.withdrawn.contains(&skill.version))
            {
                return Ok(Some(skill.label()));
            }
        }
        Ok(None)
    }

    pub(super) fn policy(&self, view: &View) -> Result<Policy> {
        let settings = &self.loader.settings;
        let tools = settings.tools.as_ref().map(Tools::parse).transpose()?;
        Ok(view.policy(tools.as_ref(), settings.config.guard.unlisted))
    }
}

fn unreadable_persistent_skill(name: &str) -> Error {
    Error::new(format!("the persistent skill {} cannot be read, so no call can be checked", quote(name)))
        .hint("run `skillbook lint` and repair what it names")
}

/// A run that would fail halfway for lack of a skill is not begun.
fn require_callees(skill: &Arc<Skill>, view: &View) -> Result<()> {
    let mut reached = vec![skill];
    let mut next = 0;
    while let Some(&caller) = reached.get(next) {
        for name in caller.callees() {
            let Some(callee) = view.get(name) else {
                let error = Error::new(format!("{} runs {}, which is not live", caller.label(), quote(name)));
                return Err(error.hint("release it with `skillbook promote`"));
            };
            if reached.iter().all(|known| known.name != name) {
                reached.push(callee);
            }
        }
        next += 1;
    }
    Ok(())
}
