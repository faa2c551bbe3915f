use std::path::Path;

use serde_json::json;

use super::options::{FormatOption, LibraryOption};
use super::{Verdict, output};
use crate::library::{Event, Layout, Library};
use crate::release::{self, adopt::adopt};
use crate::report::phrase::count;
use crate::report::{Error, Result, display_path};

/// Start a library here, or adopt a tree of definitions by making its latest versions stable
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillbook init && skillbook new order_status")]
pub struct Args {
    #[command(flatten)]
    format: FormatOption,
}

const FIRST_STEPS: &str = "Started an empty library. Next:
  skillbook new NAME        write a skill and its first scenario
  skillbook check           lint it, look for conflicts and replay
  skillbook promote NAME    release it
";

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Verdict> {
        let root = library.folder.as_deref().unwrap_or(Path::new("."));
        let enclosing = || Layout::around(root).filter(|layout| library.folder.is_none() && !layout.is_plain());
        let layout = Layout::versioned_at(root).or_else(enclosing).unwrap_or_else(|| Layout::versioned(root));
        let plain = if layout.definitions().exists() { None } else { Layout::plain_at(root) };
        let lock = layout.lock()?;
        let library = Library::open(layout)?;
        library.strays.iter().for_each(output::warn);
        if library.state.is_some() {
            let text = "This is a library already, and nothing was changed. `skillbook list` shows it.\n";
            return self.format.print(&json!({"adopted": [], "drafts": []}), || text.into()).map(|()| Verdict::Pass);
        }
        let adoption = adopt(&library, &release::stamp(Some(Event::ADOPTED.into())))?;
        library.layout.prepare()?;
        library.save(&adoption.state, &lock)?;
        let drafts: Vec<_> = adoption.held_back.iter().map(|definition| definition.label()).collect();
        for label in &drafts {
            let warning = Error::new(format!("{label} has lint errors, so it stays a draft"));
            output::warn(&warning.hint("run `skillbook lint`, fix them, then `skillbook promote` it"));
        }
        let stable = adoption.state.skills.keys().filter_map(|name| library.latest_of(name));
        stable.flat_map(|definition| definition.files_left_out()).for_each(|warning| output::warn(&warning));
        plain.iter().flat_map(|plain| left_behind(plain, &library.layout)).for_each(|it| output::warn(&it));
        let adopted = adoption.state.skills.iter().flat_map(|(name, it)| it.live().map(move |v| format!("{name}@{v}")));
        let adopted: Vec<_> = adopted.collect();
        self.format.print(&json!({"adopted": adopted, "drafts": drafts}), || match library.names().next() {
            None => FIRST_STEPS.into(),
            Some(_) => format!("Made {} stable. Next: `skillbook check`.\n", count(adopted.len(), "skill")),
        })?;
        Ok(Verdict::Pass)
    }
}

/// What commands read here until now, and the new library does not.
fn left_behind(plain: &Layout, new: &Layout) -> Vec<Error> {
    let shown = |path: &Path| display_path(path.strip_prefix(".").ok().filter(|it| *it != "").unwrap_or(path));
    let skills = plain.plain_folders.iter().map(|folder| shown(folder)).map(|folder| {
        Error::new(format!("commands here now read the new library, not the skills in {folder}"))
            .hint(format!("add them with `skillbook import {folder}`"))
    });
    let places = [Layout::scenarios, Layout::tools_file, Layout::config_file].map(|place| (place(plain), place(new)));
    let moved = places.iter().filter(|(old, _)| old.exists()).map(|(old, new)| (shown(old), shown(new)));
    let others = moved
        .filter(|(old, new)| old != new)
        .map(|(old, new)| Error::new(format!("{old} is no longer read")).hint(format!("move {old} to {new}")));
    skills.chain(others).collect()
}
