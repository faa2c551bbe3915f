//! The policy that binds a session: that of the selected skills, in the versions which `load` gave the session.

mod index;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::session::LockedSession;
use crate::library::{Edition, Layout, View};
use crate::load::{Given, Lineup};
use crate::policy::Policy;
use crate::report::{Error, Result};
use crate::skill::Skill;
use index::ToolIndex;

/// How long a process goes on without looking for changes to the library.
const REFRESH_INTERVAL: Duration = Duration::from_secs(1);
const BINDINGS_KEPT: usize = 256;

/// Which skills bind. The default is the stable version of each.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub latest: bool,
    pub with: Vec<String>,
    pub profile: Option<String>,
}

/// The skills that bind a session, and their policy.
pub struct SessionBinding {
    pub view: View,
    pub policy: Policy,
    /// What is wrong with the library, if these are from its last good state. Tell the user.
    pub fault: Option<Error>,
}

impl SessionBinding {
    /// Whether any skill names the tool that this binding was made for.
    pub fn names_the_tool(&self) -> bool {
        !self.view.skills().is_empty()
    }
}

pub struct SessionRules {
    layout: Layout,
    selection: Selection,
    cache: Mutex<RulesCache>,
}

#[derive(Default)]
struct RulesCache {
    index: Option<ToolIndex>,
    /// Why the index is out of date, or missing.
    fault: Option<Error>,
    checked: Option<Instant>,
    /// By label.
    skills: HashMap<String, Arc<Skill>>,
    bindings: HashMap<BindingKey, Arc<SessionBinding>>,
}

#[derive(PartialEq, Eq, Hash)]
struct BindingKey {
    /// The session's versions that differ from the current ones.
    own_versions: Lineup,
    tool: Option<String>,
}

impl SessionRules {
    /// Reads nothing yet.
    pub fn new(layout: &Layout, selection: Selection) -> Self {
        Self { layout: layout.clone(), selection, cache: Mutex::default() }
    }

    /// What binds the session now. Given a tool, by either form of its name, the binding is good for that tool alone,
    /// and only the skills that bear on it are read.
    ///
    /// The skills that `load` gave the session are recorded as in use. It fails if the library can't be read and
    /// there is no last good state: the caller must then refuse.
    pub fn binding(&self, locked: &mut LockedSession, tool: Option<&str>) -> Result<Arc<SessionBinding>> {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        self.refresh(&mut cache);
        let RulesCache { index, fault, skills, bindings, .. } = &mut *cache;
        let Some(index) = index else {
            return Err(fault.clone().unwrap_or_else(|| Error::new("the library cannot be read")));
        };

        // The loader's sessions are only a cache, so the stored session keeps its own record.
        if let Some(given) = Given::read(&self.layout, self.selection.profile.as_deref(), locked.id()) {
            locked.set_given(Given { versions: index.differing(given.versions), ..given })?;
        }
        for name in index.meant_by(&locked.session().skills_in_use) {
            locked.use_skill(name)?;
        }

        let key =
            BindingKey { own_versions: index.differing(locked.given().versions.clone()), tool: tool.map(String::from) };
        if let Some(binding) = bindings.get(&key) {
            return Ok(Arc::clone(binding));
        }

        let mut entries = index.live(&key.own_versions);
        if let Some(tool) = tool {
            entries = index::bearing_on(entries, tool);
        }
        let mut view = View::default();
        for entry in entries {
            let label = entry.edition.label();
            if !skills.contains_key(&label) {
                let edition = entry.edition.rerooted(&index.root, &self.layout.root);
                skills.insert(label.clone(), self.read(&edition, fault.as_ref())?);
            }
            view.insert(Arc::clone(&skills[&label]));
        }
        let policy = Policy::new(view.skills().iter().cloned(), index.read_only.clone(), index.unlisted);
        let binding = Arc::new(SessionBinding { view, policy, fault: fault.clone() });
        if bindings.len() >= BINDINGS_KEPT {
            bindings.clear();
        }
        bindings.insert(key, Arc::clone(&binding));
        Ok(binding)
    }

    fn refresh(&self, cache: &mut RulesCache) {
        if cache.index.is_some() && cache.checked.is_some_and(|at| at.elapsed() < REFRESH_INTERVAL) {
            return;
        }
        if cache.index.is_none() {
            cache.index = ToolIndex::stored(&self.layout, &self.selection);
        }
        if cache.fault.is_some() || !cache.index.as_ref().is_some_and(|index| index.is_current(&self.layout)) {
            cache.bindings.clear();
            match ToolIndex::build(&self.layout, &self.selection) {
                Ok(index) => *cache = RulesCache { index: Some(index), ..RulesCache::default() },
                Err(fault) => cache.fault = Some(fault),
            }
        }
        cache.checked = Some(Instant::now());
    }

    fn read(&self, edition: &Edition, fault: Option<&Error>) -> Result<Arc<Skill>> {
        let layout = &self.layout;
        match fault {
            // The file may have changed since the last good state, and its copy has not.
            Some(fault) => edition.read_copy(layout).or_else(|_| edition.read(layout)).map_err(|_| fault.clone()),
            None => edition
                .read(layout)
                .or_else(|cause| edition.read_copy(layout).map_err(|_| index::unreadable(&edition.name, cause))),
        }
    }
}
