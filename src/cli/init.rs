use std::path::Path;

use super::options::{FormatOption, LibraryOption};
use super::{Exit, json, output};
use crate::library::{Layout, ReleaseEvent, Transaction};
use crate::release::{self, adopt::adopt};
use crate::report::phrase::count;
use crate::report::{Error, Result, display_path};

/// Start a library here, or adopt existing skills by making their latest versions stable
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillbook init && skillbook new order_status
  skillbook init --in-place")]
pub struct Args {
    /// Release SKILL.md skills where they stand: each folder is a draft, and git keeps the releases
    #[arg(long)]
    in_place: bool,
    #[command(flatten)]
    format: FormatOption,
}

const FIRST_STEPS: &str = "Started an empty library. Next:
  skillbook new NAME        write a skill and its first scenario
  skillbook check           lint it, look for conflicts and replay
  skillbook promote NAME    release it
";

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        let root = library.folder.as_deref().unwrap_or(Path::new("."));
        let layout = self.layout(library, root)?;
        let plain = if layout.is_in_place() || layout.definitions().exists() { None } else { Layout::plain_at(root) };
        let Transaction { library, lock } = Transaction::begin(layout)?;
        output::warn_all(&library.strays);
        if library.state.is_some() {
            let text = "This is a library already, and nothing was changed. `skillbook list` shows it.\n";
            self.format.print(&json::Init::default(), || text.into())?;
            return Ok(Exit::Pass);
        }

        let mut adoption = adopt(&library, &release::stamp(Some(ReleaseEvent::ADOPTED.into())))?;
        let stable: Vec<_> = adoption.state.skills.keys().filter_map(|name| library.latest_of(name)).collect();
        let committed = library.committed(&stable)?;
        committed.record_in(&mut adoption.state);
        committed.keep(&library.layout)?;
        library.layout.prepare()?;
        library.save(&adoption.state, &lock)?;

        let drafts: Vec<_> = adoption.held_back.iter().map(|definition| definition.label()).collect();
        for label in &drafts {
            let warning = Error::new(format!("{label} has lint errors, so it stays a draft"));
            output::warn(&warning.hint("run `skillbook lint`, fix them, then `skillbook promote` it"));
        }
        for definition in &stable {
            output::warn_all(definition.files_left_out());
        }
        if let Some(plain) = &plain {
            output::warn_all(left_behind(plain, &library.layout));
        }

        let mut adopted = Vec::new();
        for (name, releases) in &adoption.state.skills {
            adopted.extend(releases.live().map(|version| format!("{name}@{version}")));
        }
        self.format.print(&json::Init { adopted: &adopted, drafts: &drafts }, || match library.names().next() {
            None => FIRST_STEPS.into(),
            Some(_) if self.in_place => format!(
                "Made {} stable where they stand. Commit versions.json and registry.json.\n\
                 To release a change: edit a skill, commit it, and `skillbook promote NAME`.\n",
                count(adopted.len(), "skill")
            ),
            Some(_) => format!("Made {} stable. Next: `skillbook check`.\n", count(adopted.len(), "skill")),
        })?;
        Ok(Exit::Pass)
    }

    /// The layout of the library that is here already, or else of the one to start.
    fn layout(&self, library: &LibraryOption, root: &Path) -> Result<Layout> {
        let enclosing = || Layout::around(root).filter(|layout| library.folder.is_none() && !layout.is_plain());
        match Layout::versioned_at(root).or_else(enclosing) {
            Some(tree) if self.in_place && tree.is_tree() => {
                let error = Error::new(format!("{} holds a versioned tree already", display_path(&tree.root)));
                Err(error.hint("leave out --in-place, or run this in the repository of the SKILL.md skills"))
            }
            Some(existing) => Ok(existing),
            None if self.in_place => match library.layout() {
                Ok(found) if found.is_in_place() => Ok(found),
                Ok(found) if found.is_plain() => Layout::start_in_place(&found.root),
                _ => Layout::start_in_place(root),
            },
            None => Ok(Layout::versioned(root)),
        }
    }
}

/// A warning for each thing that commands read here until now, and that the new library leaves out.
fn left_behind(plain: &Layout, new: &Layout) -> Vec<Error> {
    let mut warnings = Vec::new();
    for folder in plain.skill_folders() {
        let folder = display_path(folder);
        let message = format!("commands here now read the new library, not the skills in {folder}");
        let hint =
            format!("add them with `skillbook import {folder}`; `init --in-place` would leave them where they are");
        warnings.push(Error::new(message).hint(hint));
    }
    for place in [Layout::scenarios, Layout::tools_file, Layout::config_file] {
        let old_path = place(plain);
        if !old_path.exists() {
            continue;
        }
        let from = display_path(&old_path);
        let to = display_path(&place(new));
        if from != to {
            warnings.push(Error::new(format!("{from} is no longer read")).hint(format!("move {from} to {to}")));
        }
    }
    warnings
}
