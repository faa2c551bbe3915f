//! The version of a draft in place, which has no file name to take one from.

use rayon::prelude::*;
use semver::Version;

use super::{Level, bumped, changes_with_files, required_bump};
use crate::library::{Definition, Library, Standing};

/// Gives each draft in place the version under which it would be released.
pub fn number_drafts(mut library: Library) -> Library {
    if !library.layout.is_in_place() {
        return library;
    }
    let folders = library.names().filter_map(|name| library.folder_of(name));
    let drafts: Vec<_> = folders.filter(|folder| library.standing(folder) == Standing::Draft).collect();
    let numbers: Vec<_> =
        drafts.par_iter().map(|draft| (draft.name.clone(), number_of_draft(&library, draft))).collect();
    for (name, version) in numbers {
        library.renumber_draft(&name, &version);
    }
    library
}

/// The declared version if that is a new one, or else the lowest that its changes allow.
pub fn number_of_draft(library: &Library, draft: &Definition) -> Version {
    let releases = library.releases(&draft.name);
    let Some((releases, highest)) = releases.and_then(|releases| Some((releases, releases.highest()?))) else {
        return draft.declared_version().cloned().unwrap_or(Version::new(1, 0, 0));
    };
    if let Some(declared) = draft.declared_version().filter(|declared| releases.is_new(declared)) {
        return declared.clone();
    }
    let mut number = bumped(highest, Level::Patch);
    for version in releases.live().chain(releases.retired_version()) {
        // Changes that can't be read may be of any size.
        let level = match library.definition(&draft.name, version).map(|release| changes_with_files(release, draft)) {
            Some(Ok(changes)) => required_bump(&changes).unwrap_or(Level::Patch),
            Some(Err(_)) | None => Level::Major,
        };
        number = number.max(bumped(version, level));
    }
    number
}
