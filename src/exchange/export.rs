//! Writes a view as `DIR/<name>/SKILL.md`. A record in the folder tells our files from everyone else's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

use super::bundle::{self, Bundle};
use super::folder::ExportFolder;
use super::record::{self, ExportRecord, OwnedFiles, WrittenBy};
use crate::library::files::{Files, SkillFile};
use crate::library::{Definition, Library, View, hash, mode};
use crate::report::phrase::{list, quote, shorten};
use crate::report::{Error, Result, display_path};
use crate::skill::{Skill, markdown, sidecar};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExportMode {
    Check,
    Write,
    Force,
}

/// One folder of the export.
#[derive(Debug)]
pub struct Exported {
    pub folder: String,
    /// Missing for a folder whose skill has left the view.
    pub skill: Option<String>,
    pub version: Option<Version>,
    pub status: ExportStatus,
    /// The files that are not ours to replace or remove.
    pub obstacles: Vec<String>,
    /// The library that wrote the folder, if that is another one.
    pub other_library: Option<String>,
    /// Whether it is written from a JSON or YAML skill, so that an edit to it can't be imported.
    pub is_rendered: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ExportStatus {
    Unchanged,
    Added,
    Updated,
    Removed,
    Blocked,
}

/// What one folder of the export should hold. The default is for a folder that is to be removed.
#[derive(Default)]
struct FolderContent<'a> {
    skill: Option<&'a Skill>,
    files: Bundle,
}

pub fn export(
    library: &Library,
    view: &View,
    target: &Path,
    mode: ExportMode,
    warnings: &mut Vec<Error>,
) -> Result<Vec<Exported>> {
    require_outside(library, target)?;
    let stored = ExportRecord::read(target)?;
    let way_to_library = record::way(target, &library.layout.root);
    let mut wanted = bundles(library, view, &stored, warnings)?;
    let writers: BTreeMap<_, _> =
        stored.folders.keys().map(|folder| (folder, stored.writer(folder, target, &way_to_library))).collect();
    let unwanted = writers.iter().filter(|(folder, _)| !wanted.contains_key(**folder));
    let surplus = surplus(library, unwanted.map(|(folder, writer)| (*folder, writer)), mode, warnings);
    wanted.extend(surplus.into_iter().map(|folder| (folder, FolderContent::default())));

    // While files are replaced, the record has their old and new hashes. A killed export then leaves them all ours.
    let mut during = stored.clone();
    let mut after = stored.clone();
    let mut report = Vec::new();
    let mut work = Vec::new();
    for (name, FolderContent { skill, files }) in &wanted {
        let folder = ExportFolder { path: &target.join(name), owned: stored.folders.get(name), files };
        let (exported, stale) = examine(name, &folder, *skill, writers.get(name), mode)?;
        if mode != ExportMode::Check
            && exported.is_rendered
            && matches!(exported.status, ExportStatus::Added | ExportStatus::Updated)
        {
            warnings.extend(skill.and_then(super::sidecar::left_out));
        }
        if exported.status != ExportStatus::Blocked && exported.other_library.is_none() {
            let owned = files_to_own(&folder, &stale, mode);
            during.add_hashes(name, &owned);
            after.folders.insert(name.clone(), owned);
            for record in [&mut during, &mut after] {
                record.libraries.insert(name.clone(), way_to_library.clone());
            }
            work.push((name, files, stale));
        }
        report.push(exported);
    }
    after.folders.retain(|_, owned| !owned.is_empty());
    for record in [&mut during, &mut after] {
        record.libraries.retain(|name, _| record.folders.contains_key(name));
    }

    if mode != ExportMode::Check {
        during.save(target, &stored)?;
        for (name, files, stale) in work {
            ExportFolder { path: &target.join(name), owned: None, files }.update(&stale)?;
        }
        after.save(target, &during)?;
    }
    Ok(report)
}

/// What is to happen to one folder, and which of its files are stale.
fn examine(
    name: &str,
    folder: &ExportFolder,
    skill: Option<&Skill>,
    writer: Option<&WrittenBy>,
    mode: ExportMode,
) -> Result<(Exported, BTreeSet<String>)> {
    let (mut stale, mut obstacles) = folder.compare()?;
    let other_library = match writer {
        Some(WrittenBy::Other(root)) if mode != ExportMode::Force => Some(display_path(root)),
        _ => None,
    };
    if other_library.is_some() {
        obstacles = stale.iter().map(|file| display_path(&folder.path.join(file))).collect();
    }
    let is_rendered = skill.is_some_and(|skill| skill.folder().is_none());
    if mode == ExportMode::Check && is_rendered && obstacles.is_empty() && folder.predates_sidecars(&stale) {
        stale.clear();
    }

    let status = if !obstacles.is_empty() && mode != ExportMode::Force {
        ExportStatus::Blocked
    } else if skill.is_none() {
        ExportStatus::Removed
    } else if stale.is_empty() {
        ExportStatus::Unchanged
    } else if folder.owned.is_none() {
        ExportStatus::Added
    } else {
        ExportStatus::Updated
    };
    let exported = Exported {
        folder: name.into(),
        skill: skill.map(|skill| skill.name.clone()),
        version: skill.map(|skill| skill.version.clone()),
        status,
        obstacles,
        other_library,
        is_rendered,
    };
    Ok((exported, stale))
}

/// The files that the record will list as ours, each with its new hash.
fn files_to_own(folder: &ExportFolder, stale: &BTreeSet<String>, mode: ExportMode) -> OwnedFiles {
    let mut owned = OwnedFiles::new();
    for (path, file) in folder.files {
        let name = display_path(path);
        // A file that happens to be the same as ours is still its owner's, unless --force takes it over.
        if mode == ExportMode::Force || stale.contains(&name) || folder.owns(&name) {
            owned.insert(name, BTreeSet::from([hash::of_file(&file.bytes)]));
        }
    }
    owned
}

/// Of the recorded folders that the view lacks, those that are this library's to remove.
fn surplus<'a>(
    library: &Library,
    unwanted: impl Iterator<Item = (&'a String, &'a WrittenBy)>,
    mode: ExportMode,
    warnings: &mut Vec<Error>,
) -> Vec<String> {
    let released = library.state.iter().flat_map(|state| state.skills.keys().map(String::as_str));
    let names = library.names().chain(released);
    let known: BTreeSet<_> = names.flat_map(|name| [super::slug(name), super::folder_name(name)]).collect();
    let mut ours = Vec::new();
    let mut doubtful = Vec::new();
    for (folder, writer) in unwanted {
        let is_known = known.contains(folder);
        match writer {
            WrittenBy::This => ours.push(folder.clone()),
            WrittenBy::Gone if is_known => ours.push(folder.clone()),
            WrittenBy::Unrecorded if is_known || mode == ExportMode::Force => ours.push(folder.clone()),
            WrittenBy::Unrecorded => doubtful.push(folder),
            WrittenBy::Other(_) if is_known => doubtful.push(folder),
            WrittenBy::Other(_) | WrittenBy::Gone => {}
        }
    }
    if !doubtful.is_empty() {
        let message = format!("kept {}, which another library may have exported", shorten(&list(doubtful), 400));
        warnings.push(Error::new(message).hint("export from that library, or delete what is not wanted"));
    }
    ours
}

fn require_outside(library: &Library, target: &Path) -> Result<()> {
    let holds_target = |skill: &Definition| {
        let is_beside = || nearest_existing(&skill.folder.join("..")) == target.canonicalize().ok();
        !skill.is_only_in_git() && (is_inside(target, &skill.folder) || is_beside())
    };
    let definitions = library.layout.definitions();
    if (definitions.exists() && is_inside(target, &definitions))
        || (!library.layout.is_tree() && library.definitions().any(holds_target))
    {
        return Err(Error::new(format!("{} is inside the library's own skills", display_path(target)))
            .hint("export to another folder"));
    }
    Ok(())
}

fn is_inside(path: &Path, folder: &Path) -> bool {
    match (nearest_existing(path), nearest_existing(folder)) {
        (Some(path), Some(folder)) => path.starts_with(folder),
        _ => false,
    }
}

/// The path, or else the nearest folder above it that exists, with links resolved.
fn nearest_existing(path: &Path) -> Option<PathBuf> {
    std::path::absolute(path).ok()?.ancestors().find_map(|ancestor| ancestor.canonicalize().ok())
}

/// A skill as a host finds it.
#[cfg(feature = "serve")]
pub struct HostedSkill<'a> {
    pub skill: &'a Skill,
    pub folder: String,
    pub files: Bundle,
}

#[cfg(feature = "serve")]
impl HostedSkill<'_> {
    /// What a host tells its model of the skill. For a JSON or YAML skill, this includes its keywords.
    pub fn listing(&self) -> String {
        let text = self.files.get(Path::new(markdown::FILE_NAME)).map(|file| String::from_utf8_lossy(&file.bytes));
        let source = text.map(|text| crate::report::Source::new(markdown::FILE_NAME, text.into()));
        let exported = source.and_then(|source| crate::skill::read(source, None).skill);
        let skill = exported.as_ref().unwrap_or(self.skill);
        format!("{} {}", skill.description, skill.when_to_use.as_deref().unwrap_or_default()).trim().into()
    }
}

/// What an export of the view would hold.
#[cfg(feature = "serve")]
pub fn for_a_host<'a>(library: &Library, view: &'a View) -> Result<Vec<HostedSkill<'a>>> {
    let bundles = bundles(library, view, &ExportRecord::new(), &mut Vec::new())?;
    Ok(bundles
        .into_iter()
        .filter_map(|(folder, FolderContent { skill, files })| Some(HostedSkill { skill: skill?, folder, files }))
        .collect())
}

/// Each folder's skill and files.
fn bundles<'a>(
    library: &Library,
    view: &'a View,
    stored: &ExportRecord,
    warnings: &mut Vec<Error>,
) -> Result<BTreeMap<String, FolderContent<'a>>> {
    let mut bundles = BTreeMap::new();
    let mut claimants = BTreeMap::new();
    for skill in view.skills() {
        let definition = library.require(&skill.name, &skill.version)?;
        library.confirm_unedited(definition)?;
        let (name, files) = match definition.bundle() {
            Some(_) => {
                let name = super::folder_name(&skill.name);
                let files = files_of(library, definition, stored.folders.get(&name), warnings)?;
                (name, files)
            }
            None => {
                let name = super::slug(&skill.name);
                let files = rendered_files(library, skill, &name)?;
                (name, files)
            }
        };
        if let Some(other) = claimants.insert(name.to_lowercase(), &skill.name) {
            let message =
                format!("{} and {} would both be exported as {}", quote(other), quote(&skill.name), quote(&name));
            return Err(Error::new(message).hint("rename one of them"));
        }
        bundles.insert(name, FolderContent { skill: Some(skill), files });
    }
    Ok(bundles)
}

/// The SKILL.md of a JSON or YAML skill, and its sidecar if it needs one.
fn rendered_files(library: &Library, skill: &Skill, name: &str) -> Result<Bundle> {
    let file = |text: String| SkillFile { bytes: text.into(), mode: mode::Mode::PLAIN };
    let mut files = Bundle::from([(markdown::FILE_NAME.into(), file(super::render::skill_md(skill, name)))]);
    if let Some(text) = super::sidecar::text(skill, library)? {
        files.insert(sidecar::FILE_NAME.into(), file(text));
    }
    Ok(files)
}

/// The files of a SKILL.md skill. A file that no longer counts as the skill's is still included if it was exported
/// before and the release's hash covers it.
fn files_of(
    library: &Library,
    definition: &Definition,
    owned: Option<&OwnedFiles>,
    warnings: &mut Vec<Error>,
) -> Result<Bundle> {
    let listed = Files::of(&definition.path)?;
    warnings.extend(listed.warnings());
    let mut files = bundle::read(&listed)?;
    let Some(owned) = owned.filter(|owned| owned.keys().any(|path| !files.contains_key(Path::new(path)))) else {
        return Ok(files);
    };
    if let Some(recorded) = library.edition(&definition.name, &definition.version).hash {
        for path in hash::covered_by(&recorded, &definition.path)?.unwrap_or_default() {
            if owned.contains_key(&display_path(&path)) && !files.contains_key(&path) {
                files.insert(path.clone(), listed.read(&path)?);
            }
        }
    }
    Ok(files)
}
