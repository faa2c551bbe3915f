//! The skills that a source has to offer, read into memory. It reads nothing outside the source.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::bundle::{self, Bundle};
use super::source::ImportSource;
use crate::library::files::Files;
use crate::library::{Definition, Library, discover, plugins};
use crate::report::phrase::{self, did_you_mean, quote};
use crate::report::{Error, Result, Source, display_path};
use crate::skill::{self, markdown, sidecar};

/// Which part of a source is wanted. The default is all of it.
#[derive(Default)]
pub struct SourceSelection<'a> {
    pub path: Option<&'a Path>,
    pub skills: &'a [String],
}

pub struct Offers<'a> {
    source: &'a ImportSource,
    /// The real path of the source.
    root: PathBuf,
    /// The real paths of the library's own folders, which are not read as part of the source.
    own: Vec<PathBuf>,
    /// Each with the name that it is to have. Where two plugins use one name, the plugin's name is put in front.
    pub skills: Vec<(String, Definition)>,
    /// Those that share a name, and can be told apart only by their paths.
    namesakes: Vec<Definition>,
    /// Why some skills are not offered.
    pub errors: Vec<Error>,
    pub warnings: Vec<Error>,
}

/// A skill as it would be written into the library.
pub struct Incoming {
    pub definition: Definition,
    pub files: Bundle,
    /// Its folder's path in the source.
    pub path: String,
}

impl<'a> Offers<'a> {
    pub fn of(source: &'a ImportSource, part: &SourceSelection, library: &Library) -> Result<Self> {
        let root = source.folder.canonicalize().map_err(|cause| Error::io("read", &source.folder, &cause))?;
        let own = [library.layout.definitions(), library.layout.cache()].map(|folder| folder.canonicalize().ok());
        let own = own.into_iter().flatten().filter(|own| !root.starts_with(own)).collect();
        let mut offers = Self {
            source,
            root,
            own,
            skills: Vec::new(),
            namesakes: Vec::new(),
            errors: Vec::new(),
            warnings: Vec::new(),
        };

        let folder = match part.path {
            Some(path) => source.folder.join(path),
            None => source.folder.clone(),
        };
        if let Some(path) = part.path
            && !folder.canonicalize().is_ok_and(|real| real.starts_with(&offers.root))
        {
            let message = format!("{} has no folder {}", quote(&source.label()), quote(&display_path(path)));
            return Err(Error::new(message).hint("give --path from the top of the source"));
        }
        let found = discover::in_source(&folder, &offers.root);
        let mut files = found.files;
        files.retain(|(file, _)| file.canonicalize().is_ok_and(|real| offers.admits(&real)));
        files.retain(|(file, _)| source.only.as_ref().is_none_or(|only| only.components().eq(file.components())));
        if files.is_empty() {
            let error = Error::new(format!("there is no {} in {}", markdown::FILE_NAME, quote(&source.label())));
            return Err(error.hint("name a skill's folder, a folder of such folders, or a git repository"));
        }
        files.retain(|(file, _)| {
            let sidecar = file.with_file_name(sidecar::FILE_NAME);
            let leads_out = sidecar.canonicalize().is_ok_and(|real| !offers.admits(&real));
            if leads_out {
                offers.errors.push(super::sidecar::linked_outside(&sidecar));
            }
            !leads_out
        });
        let mut definitions = Definition::read_all(files);
        if part.skills.is_empty() {
            offers.warnings = found.strays;
        } else {
            offers.choose(&mut definitions, part.skills)?;
        }
        offers.assign_names(definitions);
        Ok(offers)
    }

    /// A skill may be named by its own name, its folder, or as `plugin:name`.
    fn choose(&self, definitions: &mut Vec<Definition>, wanted: &[String]) -> Result<()> {
        let is_meant = |definition: &Definition, typed: &str| match typed.split_once(':') {
            Some((plugin, name)) => definition.name == name && self.plugin_of(definition).as_deref() == Some(plugin),
            None => definition.name == typed || definition.folder_name() == typed,
        };
        if let Some(unknown) =
            wanted.iter().find(|typed| !definitions.iter().any(|definition| is_meant(definition, typed)))
        {
            let names = || definitions.iter().map(|definition| definition.name.as_str());
            let hint = did_you_mean(unknown, names());
            let hint = hint.unwrap_or_else(|| format!("it has {}", phrase::shorten(&phrase::list(names()), 400)));
            return Err(
                Error::new(format!("{} has no skill named {}", quote(&self.source.label()), quote(unknown))).hint(hint)
            );
        }
        definitions.retain(|definition| wanted.iter().any(|typed| is_meant(definition, typed)));
        Ok(())
    }

    fn assign_names(&mut self, definitions: Vec<Definition>) {
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for definition in definitions {
            by_name.entry(definition.name.clone()).or_default().push(definition);
        }
        let mut by_new_name = BTreeMap::<_, Vec<_>>::new();
        for (name, namesakes) in by_name {
            let is_shared = namesakes.len() > 1;
            for definition in namesakes {
                let new_name = match self.plugin_of(&definition) {
                    Some(plugin) if is_shared => super::slug(&format!("{plugin}-{name}")),
                    _ => name.clone(),
                };
                by_new_name.entry(new_name).or_default().push(definition);
            }
        }
        for (name, mut definitions) in by_new_name {
            if definitions.len() == 1 {
                self.skills.extend(definitions.pop().map(|definition| (name, definition)));
                continue;
            }
            let paths = phrase::list(definitions.iter().map(|definition| self.shown(&definition.path)));
            let error = Error::new(format!("{} is the name of several skills: {paths}", quote(&name)));
            self.errors.push(error.hint("import the folder of the one that you want, as with --path"));
            self.namesakes.append(&mut definitions);
        }
    }

    /// Reads a skill's files, and writes `name` into its SKILL.md if that has another.
    pub fn read(&self, name: &str, definition: &Definition, warnings: &mut Vec<Error>) -> Result<Incoming> {
        let skill = definition.usable()?;
        let listed = Files::in_source(&definition.path, &|real| self.admits(real))?;
        warnings.extend(listed.warnings());
        let mut files = bundle::read(&listed)?;
        let mut incoming = definition.clone();
        if let Some(mut file) = definition.path.file_name().and_then(|name| files.remove(Path::new(name))) {
            if skill.name != name {
                let text = with_name(skill, name);
                file.bytes = text.clone().into();
                let sidecar = skill.sidecar.as_ref().map(|sidecar| sidecar.source.clone());
                incoming.skill =
                    skill::read_with_sidecar(Source::new(&definition.path, text), sidecar, None).skill.map(Into::into);
                incoming.name = name.into();
            }
            files.insert(markdown::FILE_NAME.into(), file);
        }
        Ok(Incoming { definition: incoming, files, path: self.path_of(definition) })
    }

    /// The skill at this path, or else the one with this name, since a source may move its skills.
    pub fn find(&self, name: &str, path: Option<&str>) -> Option<&Definition> {
        let mut all = self.skills.iter().map(|(_, definition)| definition).chain(&self.namesakes);
        let by_name = || self.skills.iter().find(|(offered, _)| offered == name).map(|(_, definition)| definition);
        all.find(|definition| Some(self.path_of(definition).as_str()) == path).or_else(by_name)
    }

    pub fn path_of(&self, definition: &Definition) -> String {
        display_path(definition.folder.strip_prefix(&self.source.folder).unwrap_or(Path::new("")))
    }

    /// A clone's own place means nothing to the user.
    fn shown(&self, path: &Path) -> String {
        match path.strip_prefix(&self.source.folder) {
            Ok(in_clone) if self.source.repository.is_some() => display_path(in_clone),
            _ => display_path(path),
        }
    }

    fn plugin_of(&self, definition: &Definition) -> Option<String> {
        plugins::plugin_of(&definition.folder, &self.source.folder)
    }

    fn admits(&self, real: &Path) -> bool {
        real.starts_with(&self.root) && !self.own.iter().any(|own| real.starts_with(own))
    }
}

fn with_name(skill: &skill::Skill, name: &str) -> String {
    let document = &skill.document;
    let name = serde_json::json!(name);
    let mut text = document.source.text.clone();
    if document.has(&"/name".into()) {
        text.replace_range(document.locate(&"/name".into()).span, &name.to_string());
    } else {
        text.insert_str(document.range.start, &format!("name: {name}\n"));
    }
    text
}
