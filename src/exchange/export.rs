//! Writes a view as `DIR/<name>/SKILL.md`. A manifest in the folder tells our files from everyone else's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path};

use semver::Version;
use serde::{Deserialize, Serialize};

use super::bundle::{self, Bundle, File};
use crate::document::{Document, MIB, Syntax, read_source};
use crate::library::write::replace_file;
use crate::library::{Library, View, hash};
use crate::report::phrase::quote;
use crate::report::{Error, Location, Result, display_path};
use crate::skill::{Skill, markdown, sidecar};

const MANIFEST: &str = ".skillbook-export.json";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Manifest {
    format: u32,
    /// For each folder, each file that we wrote and its hash. While a file is being replaced it has two.
    folders: BTreeMap<String, Owned>,
}

type Owned = BTreeMap<String, BTreeSet<String>>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Check,
    Write,
    Force,
}

/// One folder of the export.
#[derive(Debug, Serialize)]
pub struct Exported {
    pub folder: String,
    /// Missing for a folder whose skill has left the view.
    pub skill: Option<String>,
    pub version: Option<Version>,
    pub status: Status,
    /// The files that are not ours to replace or remove.
    pub obstacles: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Unchanged,
    Added,
    Updated,
    Removed,
    Blocked,
}

pub fn export(
    library: &Library,
    view: &View,
    target: &Path,
    mode: Mode,
    warnings: &mut Vec<Error>,
) -> Result<Vec<Exported>> {
    require_outside(library, target)?;
    let stored = Manifest::read(target)?;
    let mut wanted = bundles(library, view, warnings)?;
    for folder in stored.folders.keys() {
        wanted.entry(folder.clone()).or_default();
    }
    let (mut during, mut after) = (stored.clone(), stored.clone());
    let (mut report, mut work) = (Vec::new(), Vec::new());
    for (name, (skill, files)) in &wanted {
        let folder = Folder { path: &target.join(name), owned: stored.folders.get(name), files };
        let (mut stale, obstacles) = folder.compare()?;
        let rendered = skill.filter(|skill| skill.folder().is_none());
        if mode == Mode::Check && rendered.is_some() && obstacles.is_empty() && folder.predates_sidecars(&stale) {
            stale.clear();
        }
        let status = match (skill, folder.owned) {
            _ if !obstacles.is_empty() && mode != Mode::Force => Status::Blocked,
            (None, _) => Status::Removed,
            _ if stale.is_empty() => Status::Unchanged,
            (Some(_), None) => Status::Added,
            (Some(_), Some(_)) => Status::Updated,
        };
        if mode != Mode::Check && matches!(status, Status::Added | Status::Updated) {
            warnings.extend(rendered.and_then(super::sidecar::left_out));
        }
        if status != Status::Blocked {
            // A file that happens to be the same as ours is still its owner's, unless --force takes it over.
            let is_ours = |path: &String| mode == Mode::Force || stale.contains(path) || folder.hashes(path).is_some();
            let hashes =
                files.iter().map(|(path, file)| (display_path(path), BTreeSet::from([hash::of_file(&file.bytes)])));
            let owned: Owned = hashes.filter(|(path, _)| is_ours(path)).collect();
            for (path, hashes) in &owned {
                during.folders.entry(name.clone()).or_default().entry(path.clone()).or_default().extend(hashes.clone());
            }
            after.folders.insert(name.clone(), owned);
            work.push((name, files, stale));
        }
        let (skill, version) = skill.map(|skill| (skill.name.clone(), skill.version.clone())).unzip();
        report.push(Exported { folder: name.clone(), skill, version, status, obstacles });
    }
    after.folders.retain(|_, owned| !owned.is_empty());
    if mode != Mode::Check {
        during.save(target, &stored)?;
        for (name, files, stale) in work {
            Folder { path: &target.join(name), owned: None, files }.update(&stale)?;
        }
        after.save(target, &during)?;
    }
    Ok(report)
}

fn require_outside(library: &Library, target: &Path) -> Result<()> {
    let real =
        |path: &Path| std::path::absolute(path).ok()?.ancestors().find_map(|existing| existing.canonicalize().ok());
    let definitions = library.layout.definitions();
    let mut sources = library.layout.plain_folders.iter().chain([&definitions]).filter(|folder| folder.exists());
    if sources.any(|source| real(target).zip(real(source)).is_some_and(|(target, source)| target.starts_with(source))) {
        return Err(Error::new(format!("{} is inside the library's own skills", display_path(target)))
            .hint("export to another folder"));
    }
    Ok(())
}

/// Each folder's skill and files.
fn bundles<'a>(
    library: &Library,
    view: &'a View,
    warnings: &mut Vec<Error>,
) -> Result<BTreeMap<String, (Option<&'a Skill>, Bundle)>> {
    let mut bundles = BTreeMap::new();
    let mut claimants = BTreeMap::new();
    for skill in view.skills() {
        let definition = library.require(&skill.name, &skill.version)?;
        library.confirm_unedited(definition)?;
        let (name, files) = match definition.bundle() {
            Some(folder) => {
                let root =
                    library.layout.root.canonicalize().into_iter().chain(folder.canonicalize()).collect::<Vec<_>>();
                let admits = |real: &Path| root.iter().any(|root| real.starts_with(root));
                let files = bundle::read(folder, &admits, warnings)?;
                if let Some(document) = &skill.sidecar
                    && !files.contains_key(Path::new(sidecar::FILE_NAME))
                {
                    return Err(super::sidecar::linked_outside(&document.source.path));
                }
                (super::folder_name(&skill.name), files)
            }
            None => {
                let name = super::slug(&skill.name);
                let file = |text: String| File { bytes: text.into(), runnable: false };
                let mut files =
                    Bundle::from([(markdown::FILE_NAME.into(), file(super::render::skill_md(skill, &name)))]);
                if let Some(text) = super::sidecar::text(skill, library)? {
                    files.insert(sidecar::FILE_NAME.into(), file(text));
                }
                (name, files)
            }
        };
        if let Some(other) = claimants.insert(name.to_lowercase(), &skill.name) {
            let message =
                format!("{} and {} would both be exported as {}", quote(other), quote(&skill.name), quote(&name));
            return Err(Error::new(message).hint("rename one of them"));
        }
        bundles.insert(name, (Some(&**skill), files));
    }
    Ok(bundles)
}

/// One skill's folder in the export.
struct Folder<'a> {
    path: &'a Path,
    owned: Option<&'a Owned>,
    files: &'a Bundle,
}

impl Folder<'_> {
    fn hashes(&self, path: &str) -> Option<&BTreeSet<String>> {
        self.owned?.get(path)
    }

    /// The files that are not as they should be, and those among them that someone else wrote or edited.
    fn compare(&self) -> Result<(BTreeSet<String>, Vec<String>)> {
        let owned = self.owned.into_iter().flat_map(|owned| owned.keys().cloned());
        let (mut stale, mut obstacles) = (BTreeSet::new(), Vec::new());
        for name in self.files.keys().map(|path| display_path(path)).chain(owned).collect::<BTreeSet<_>>() {
            let path = self.path.join(&name);
            let in_the_way =
                self.obstruction(&path).or(Some(&*path).filter(|path| path.is_dir() && !self.owns_under(&name)));
            let present = (in_the_way.is_none() && path.is_file()).then(|| File::read(&path)).transpose()?;
            let digest = |file: &File| (hash::of_file(&file.bytes), file.runnable);
            let (found, wanted) = (present.as_ref().map(digest), self.files.get(Path::new(&name)).map(digest));
            if found == wanted && in_the_way.is_none() {
                continue;
            }
            let is_foreign =
                found.is_some_and(|(hash, _)| !self.hashes(&name).is_some_and(|ours| ours.contains(&hash)));
            let is_ours = |other: &&Path| {
                other.strip_prefix(self.path).is_ok_and(|it| self.hashes(&display_path(it)).is_some())
                    && other.is_file()
                    && !other.is_symlink()
            };
            obstacles.extend(in_the_way.filter(|it| !is_ours(it)).or(is_foreign.then_some(&path)).map(display_path));
            stale.insert(name);
        }
        obstacles.dedup();
        Ok((stale, obstacles))
    }

    /// Whether all that it lacks is a sidecar that it never had. Upgrading skillbook must not fail a user's `--check`.
    fn predates_sidecars(&self, stale: &BTreeSet<String>) -> bool {
        self.hashes(sidecar::FILE_NAME).is_none() && stale.iter().all(|name| name == sidecar::FILE_NAME)
    }

    fn owns_under(&self, name: &str) -> bool {
        self.owned.is_some_and(|owned| owned.keys().any(|path| path != name && Path::new(path).starts_with(name)))
    }

    /// A link on the way to the path, which would lead a write elsewhere, or a file where a folder must be.
    fn obstruction<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let on_the_way = path.ancestors().take_while(|part| part.starts_with(self.path));
        on_the_way.filter(|part| part.is_symlink() || (*part != path && part.is_file())).last()
    }

    /// Removes first, so that a file and a folder can trade places.
    fn update(&self, stale: &BTreeSet<String>) -> Result<()> {
        let (written, removed): (Vec<_>, Vec<_>) =
            stale.iter().partition(|name| self.files.contains_key(Path::new(name)));
        for name in removed.into_iter().chain(written) {
            let (path, file) = (self.path.join(name), self.files.get(Path::new(name)));
            if let Some(unwanted) =
                self.obstruction(&path).or(Some(&*path).filter(|path| file.is_none() && path.is_file()))
            {
                fs::remove_file(unwanted).map_err(|cause| Error::io("remove", unwanted, &cause))?;
            }
            match file {
                Some(file) => file.write(&path)?,
                // Only empty folders can be removed this way, so whatever else is there stays.
                None => path
                    .ancestors()
                    .take_while(|part| part.starts_with(self.path))
                    .for_each(|part| _ = fs::remove_dir(part)),
            }
        }
        Ok(())
    }
}

impl Manifest {
    fn read(target: &Path) -> Result<Self> {
        let path = target.join(MANIFEST);
        if !path.exists() {
            return Ok(Self { format: 1, folders: BTreeMap::new() });
        }
        let value = Document::new(read_source(&path, 256 * MIB)?, Syntax::Json).value()?;
        let refuse = |message: &str, hint: &str| Error::new(message).hint(hint).at(Location::of_file(&path));
        if value["format"].as_u64() > Some(1) {
            return Err(refuse("a later release wrote this export", "upgrade skillbook"));
        }
        let stays_inside = |path: &String| {
            !path.is_empty() && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
        };
        let is_sound = |manifest: &Self| {
            manifest
                .folders
                .iter()
                .all(|(name, owned)| super::folder_name(name) == *name && owned.keys().all(stays_inside))
        };
        let manifest = serde_json::from_value(value).ok().filter(is_sound);
        manifest.ok_or_else(|| refuse("the record of the last export is damaged", "delete it, and export with --force"))
    }

    fn save(&self, target: &Path, on_disk: &Self) -> Result<()> {
        if self == on_disk {
            return Ok(());
        }
        replace_file(&target.join(MANIFEST), format!("{:#}\n", serde_json::json!(self)).as_bytes())
    }
}
