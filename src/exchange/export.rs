//! Writes a view as `DIR/<name>/SKILL.md`. A record in the folder tells our files from everyone else's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

use super::bundle::{self, Bundle};
use super::record::{self, Owned, Record, Writer};
use crate::library::files::{File, Files};
use crate::library::{Definition, Library, View, hash, mode};
use crate::report::phrase::{list, quote, shorten};
use crate::report::{Error, Result, display_path};
use crate::skill::{Skill, markdown, sidecar};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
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
    pub status: Status,
    /// The files that are not ours to replace or remove.
    pub obstacles: Vec<String>,
    /// The library that wrote the folder, if that is another one.
    pub other_library: Option<String>,
    /// Whether it is written from a JSON or YAML skill, so that an edit to it can't be imported.
    pub is_rendered: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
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
    let stored = Record::read(target)?;
    let this = record::way(target, &library.layout.root);
    let mut wanted = bundles(library, view, &stored, warnings)?;
    let writers: BTreeMap<_, _> = stored.folders.keys().map(|it| (it, stored.writer(it, target, &this))).collect();
    let unwanted = writers.iter().filter(|(folder, _)| !wanted.contains_key(**folder));
    let surplus = surplus(library, unwanted.map(|(folder, writer)| (*folder, writer)), mode, warnings);
    wanted.extend(surplus.into_iter().map(|folder| (folder, Default::default())));
    let (mut during, mut after) = (stored.clone(), stored.clone());
    let (mut report, mut work) = (Vec::new(), Vec::new());
    for (name, (skill, files)) in &wanted {
        let folder = Folder { path: &target.join(name), owned: stored.folders.get(name), files };
        let (mut stale, mut obstacles) = folder.compare()?;
        let other_library = match writers.get(name) {
            Some(Writer::Other(root)) if mode != Mode::Force => Some(display_path(root)),
            _ => None,
        };
        if other_library.is_some() {
            obstacles = stale.iter().map(|file| display_path(&folder.path.join(file))).collect();
        }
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
        if status != Status::Blocked && other_library.is_none() {
            // A file that happens to be the same as ours is still its owner's, unless --force takes it over.
            let is_ours = |path: &String| mode == Mode::Force || stale.contains(path) || folder.hashes(path).is_some();
            let hashes =
                files.iter().map(|(path, file)| (display_path(path), BTreeSet::from([hash::of_file(&file.bytes)])));
            let owned: Owned = hashes.filter(|(path, _)| is_ours(path)).collect();
            for (path, hashes) in &owned {
                during.folders.entry(name.clone()).or_default().entry(path.clone()).or_default().extend(hashes.clone());
            }
            after.folders.insert(name.clone(), owned);
            for record in [&mut during, &mut after] {
                record.libraries.insert(name.clone(), this.clone());
            }
            work.push((name, files, stale));
        }
        let (skill, version) = skill.map(|skill| (skill.name.clone(), skill.version.clone())).unzip();
        let is_rendered = rendered.is_some();
        report.push(Exported { folder: name.clone(), skill, version, status, obstacles, other_library, is_rendered });
    }
    after.folders.retain(|_, owned| !owned.is_empty());
    for record in [&mut during, &mut after] {
        record.libraries.retain(|name, _| record.folders.contains_key(name));
    }
    if mode != Mode::Check {
        during.save(target, &stored)?;
        for (name, files, stale) in work {
            Folder { path: &target.join(name), owned: None, files }.update(&stale)?;
        }
        after.save(target, &during)?;
    }
    Ok(report)
}

/// Of the recorded folders that the view lacks, those that are this library's to remove.
fn surplus<'a>(
    library: &Library,
    unwanted: impl Iterator<Item = (&'a String, &'a Writer)>,
    mode: Mode,
    warnings: &mut Vec<Error>,
) -> Vec<String> {
    let released = library.state.iter().flat_map(|state| state.skills.keys().map(String::as_str));
    let names = library.names().chain(released);
    let known: BTreeSet<_> = names.flat_map(|name| [super::slug(name), super::folder_name(name)]).collect();
    let (mut ours, mut doubtful) = (Vec::new(), Vec::new());
    for (folder, writer) in unwanted {
        match (writer, known.contains(folder)) {
            (Writer::This, _) | (Writer::Gone | Writer::Unrecorded, true) => ours.push(folder.clone()),
            (Writer::Unrecorded, false) if mode == Mode::Force => ours.push(folder.clone()),
            (Writer::Unrecorded, false) | (Writer::Other(_), true) => doubtful.push(folder),
            (Writer::Other(_) | Writer::Gone, false) => {}
        }
    }
    if !doubtful.is_empty() {
        let message = format!("kept {}, which another library may have exported", shorten(&list(doubtful), 400));
        warnings.push(Error::new(message).hint("export from that library, or delete what is not wanted"));
    }
    ours
}

fn require_outside(library: &Library, target: &Path) -> Result<()> {
    let real =
        |path: &Path| std::path::absolute(path).ok()?.ancestors().find_map(|existing| existing.canonicalize().ok());
    let is_inside = |folder: &Path| real(target).zip(real(folder)).is_some_and(|(target, it)| target.starts_with(it));
    let definitions = library.layout.definitions();
    let holds_target = |skill: &Definition| {
        let is_beside = || real(&skill.folder.join("..")) == target.canonicalize().ok();
        !skill.is_only_in_git() && (is_inside(&skill.folder) || is_beside())
    };
    if (definitions.exists() && is_inside(&definitions))
        || (!library.layout.is_tree() && library.definitions().any(holds_target))
    {
        return Err(Error::new(format!("{} is inside the library's own skills", display_path(target)))
            .hint("export to another folder"));
    }
    Ok(())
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
    /// What a host tells its model of the skill. That of a JSON or YAML skill has its keywords too.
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
    let bundles = bundles(library, view, &Record::new(), &mut Vec::new())?;
    Ok(bundles
        .into_iter()
        .filter_map(|(folder, (skill, files))| Some(HostedSkill { skill: skill?, folder, files }))
        .collect())
}

/// Each folder's skill and files.
fn bundles<'a>(
    library: &Library,
    view: &'a View,
    stored: &Record,
    warnings: &mut Vec<Error>,
) -> Result<BTreeMap<String, (Option<&'a Skill>, Bundle)>> {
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
                let file = |text: String| File { bytes: text.into(), mode: mode::Mode::PLAIN };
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

/// A host keeps a file that no longer counts as the skill's, if it was exported before and the release's hash covers it.
fn files_of(
    library: &Library,
    definition: &Definition,
    owned: Option<&Owned>,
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
            let found = present.as_ref().map(bundle::digest);
            let wanted = self.files.get(Path::new(&name)).map(bundle::digest);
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
