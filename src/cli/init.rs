use std::path::Path;

use serde_json::json;

use super::options::{FormatOption, LibraryOption};
use super::{Verdict, output};
use crate::library::{Layout, Library};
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
        let plain_folders = if layout.definitions().exists() { Vec::new() } else { Layout::host_folders(root) };
        let lock = layout.lock()?;
        let library = Library::open(layout)?;
        library.strays.iter().for_each(output::warn);
        if library.state.is_some() {
            let text = "This is a library already, and nothing was changed. `skillbook list` shows it.\n";
            return self.format.print(&json!({"adopted": [], "drafts": []}), || text.into()).map(|()| Verdict::Pass);
        }
        let adoption = adopt(&library, &release::stamp(Some("adopted".into())))?;
        library.layout.prepare()?;
        library.save(&adoption.state, &lock)?;
        let drafts: Vec<_> = adoption.held_back.iter().map(|definition| definition.label()).collect();
        for label in &drafts {
            let warning = Error::new(format!("{label} has lint errors, so it stays a draft"));
            output::warn(&warning.hint("run `skillbook lint`, fix them, then `skillbook promote` it"));
        }
        for folder in plain_folders.iter().map(|folder| display_path(folder)) {
            let warning = Error::new(format!("commands here now read the new library, not the skills in {folder}"));
            output::warn(&warning.hint(format!("add them with `skillbook import {folder}`")));
        }
        let adopted = adoption.state.skills.iter().flat_map(|(name, it)| it.live().map(move |v| format!("{name}@{v}")));
        let adopted: Vec<_> = adopted.collect();
        self.format.print(&json!({"adopted": adopted, "drafts": drafts}), || match library.names().next() {
            None => FIRST_STEPS.into(),
            Some(_) => format!("Made {} stable. Next: `skillbook check`.\n", count(adopted.len(), "skill")),
        })?;
        Ok(Verdict::Pass)
    }
}
