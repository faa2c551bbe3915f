//! The first release state of a tree that had none.

use crate::library::{Definition, Library, ReleaseEvent, Releases, State, View};
use crate::lint;
use crate::report::{Result, Severity};

pub struct Adoption<'a> {
    pub state: State,
    /// Latest versions that stay drafts because of lint errors.
    pub held_back: Vec<&'a Definition>,
}

/// Makes each skill's latest version stable, unless it has a lint error.
pub fn adopt<'a>(library: &'a Library, stamp: &ReleaseEvent) -> Result<Adoption<'a>> {
    let mut view = library.latest();
    let mut sound: Vec<_> = library.names().filter_map(|name| library.latest_of(name)).collect();
    let mut held_back = Vec::new();
    // Holding one skill back can break those that call it, so go on until nothing changes.
    loop {
        let unsound: Vec<_> = sound.extract_if(.., |definition| has_error(library, definition, &view)).collect();
        if unsound.is_empty() {
            break;
        }
        for definition in &unsound {
            view.remove(&definition.name);
        }
        held_back.extend(unsound);
    }

    let mut state = State::new(&library.layout);
    for definition in sound {
        let version = &definition.version;
        let releases: &mut Releases = state.skills.entry(definition.name.clone()).or_default();
        releases.stable = Some(version.clone());
        releases.released.insert(version.clone(), definition.hash()?);
        releases.history.push(ReleaseEvent {
            action: ReleaseEvent::PROMOTE.into(),
            version: Some(version.clone()),
            ..stamp.clone()
        });
    }
    Ok(Adoption { state, held_back })
}

fn has_error(library: &Library, definition: &Definition, view: &View) -> bool {
    definition.skill.is_none()
        || lint::definition(library, definition, view).iter().any(|finding| finding.severity == Severity::Error)
}
