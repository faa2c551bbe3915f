//! The trigger evals that skill-creator writes: `[{"query": "…", "should_trigger": true}]`, one file a skill.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Route, Scenario};
use crate::document::{Document, MIB, Pointer, Shape, Syntax, read_source};
use crate::library::{Definition, Library, discover};
use crate::report::{Error, Location, Result, display_path};
use crate::skill::version;

#[derive(Deserialize, JsonSchema)]
struct Eval {
    query: String,
    should_trigger: bool,
}

static SHAPE: Shape<Eval> = Shape::new();

pub(super) fn is_eval(item: &Value) -> bool {
    item.get("expect").is_none() && (item.get("should_trigger").is_some() || item.get("query").is_some())
}

/// The eval files in the `evals` folder of each current SKILL.md. Other tools keep other kinds of file there too.
pub(super) fn bundled(library: &Library) -> impl Iterator<Item = PathBuf> {
    let current = library.definitions().filter(|definition| library.standing(definition).is_current());
    let folders = current.filter_map(Definition::bundle).map(|bundle| bundle.join("evals")).filter(|it| it.is_dir());
    let files = folders.flat_map(|folder| discover::visible_entries(&folder).flatten()).map(|entry| entry.into_path());
    files.filter(|file| Syntax::of(file) == Some(Syntax::Json)).filter(|file| {
        let holds_evals = |text: &str| text.trim_start().starts_with('[') && text.contains("\"should_trigger\"");
        read_source(file, 32 * MIB).is_ok_and(|source| holds_evals(&source.text))
    })
}

pub(super) fn read(items: Vec<Value>, document: &Arc<Document>, library: &Library) -> Result<Vec<Result<Scenario>>> {
    let path = &document.source.path;
    let (name, bundled_with) = subject(path, library).ok_or_else(|| {
        Error::new("these trigger evals do not say which skill they are for")
            .hint("put the file in the skill's folder, or name it after the skill")
            .at(Location::of_file(path))
    })?;
    // Evals that come with one version of a skill describe that version.
    let range = bundled_with.and_then(|definition| version::Range::parse(&format!("={}", definition.version)));
    let versions: Vec<_> = range.map(|range| (name.to_string(), Some(range))).into_iter().collect();
    let read = |(position, item)| {
        let at = Pointer::root().index(position);
        let Eval { query, should_trigger } = SHAPE.read_exact(item, document, &at)?;
        let route = if should_trigger { Route::To(name.into()) } else { Route::NotTo(name.into()) };
        let id = format!("{}#{}", display_path(path.strip_prefix(&library.layout.root).unwrap_or(path)), position + 1);
        Scenario { versions: versions.clone(), ..Scenario::of_routing(id, query, route, document, at) }.checked()
    };
    Ok(items.into_iter().enumerate().map(read).collect())
}

/// The skill whose folder holds the file; else the one that the file or its folder is named after; else the only one.
fn subject<'a>(file: &Path, library: &'a Library) -> Option<(&'a str, Option<&'a Definition>)> {
    let real = file.canonicalize().ok()?;
    let holder = real.ancestors().find(|folder| folder.join(crate::skill::markdown::FILE_NAME).is_file());
    let is_holder = |folder: &Path| {
        holder.is_some_and(|holder| {
            (folder.file_name().is_none() || folder.file_name() == holder.file_name())
                && folder.canonicalize().is_ok_and(|it| it == holder)
        })
    };
    if let Some(definition) = library.definitions().find(|definition| definition.bundle().is_some_and(is_holder)) {
        return Some((&definition.name, Some(definition)));
    }
    let named_by = |part: &Path| {
        let part = part.file_name()?.to_str()?;
        let starts_it = |name: &&str| {
            part.strip_prefix(*name).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '-', '_']))
        };
        library.names().filter(starts_it).max_by_key(|name| name.len())
    };
    let only = library.names().next().filter(|_| library.names().count() == 1);
    Some((real.ancestors().take(3).find_map(named_by).or(only)?, None))
}
