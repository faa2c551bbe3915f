//! Which versions of a skill the report shows.

use crate::library::{Definition, Library, Standing};

/// The version that stands for a skill: the stable one, else the latest that is or may become live.
pub fn main_version<'a>(library: &'a Library, name: &str) -> Option<&'a Definition> {
    let versions = library.versions_of(name);
    let stable = versions.iter().find(|definition| library.standing(definition) == Standing::Stable);
    stable.or_else(|| versions.iter().rfind(|definition| library.standing(definition).is_current()))
}

/// The main version, then the others that are or may become live. A retired skill has its last.
pub fn shown_versions<'a>(library: &'a Library, name: &str) -> Vec<&'a Definition> {
    let versions = library.versions_of(name);
    let Some(main) = main_version(library, name) else { return versions.last().into_iter().collect() };
    let others = versions
        .iter()
        .filter(|definition| !std::ptr::eq(*definition, main) && library.standing(definition).is_current());
    std::iter::once(main).chain(others).collect()
}
