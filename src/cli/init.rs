use std::path::Path;

use super::options::{FormatOption, LibraryOption};
use super::{Verdict, json, output};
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
    pub(super) fn run(self, library: &LibraryOption) -> Result<Verdict> {
        let root = library.folder.as_deref().unwrap_or(Path::new("."));
        let enclosing = || Layout::around(root).filter(|layout| library.folder.is_none() && !layout.is_plain());
        let layout = match Layout::versioned_at(root).or_else(enclosing) {
            Some(tree) if self.in_place && tree.is_tree() => {
                let error = Error::new(format!("{} holds a versioned tree already", display_path(&tree.root)));
                return Err(error.hint("leave out --in-place, or run this in the repository of the SKILL.md skills"));
            }
            Some(existing) => existing,
            None if self.in_place => match library.layout() {
                Ok(found) if found.is_in_place() => found,
                Ok(found) if found.is_plain() => Layout::start_in_place(&found.root)?,
                _ => Layout::start_in_place(root)?,
            },
            None => Layout::versioned(root),
        };
        let plain = if layout.is_in_place() || layout.definitions().exists() { None } else { Layout::plain_at(root) };
        let Transaction { library, lock } = Transaction::begin(layout)?;
        library.strays.iter().for_each(output::warn);
        if library.state.is_some() {
            let text = "This is a library already, and nothing was changed. `skillbook list` shows it.\n";
            return self.format.print(&json::Init::default(), || text.into()).map(|()| Verdict::Pass);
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
        stable.iter().flat_map(|definition| definition.files_left_out()).for_each(|warning| output::warn(&warning));
        plain.iter().flat_map(|plain| left_behind(plain, &library.layout)).for_each(|it| output::warn(&it));
        let adopted = adoption.state.skills.iter().flat_map(|(name, it)| it.live().map(move |v| format!("{name}@{v}")));
        let adopted: Vec<_> = adopted.collect();
        self.format.print(&json::Init { adopted: &adopted, drafts: &drafts }, || match library.names().next() {
            None => FIRST_STEPS.into(),
            Some(_) if self.in_place => format!(
                "Made {} stable where they stand. Commit versions.json and registry.json.\n\
                 To release a change: edit a skill, commit it, and `skillbook promote NAME`.\n",
                count(adopted.len(), "skill")
            ),
            Some(_) => format!("Made {} stable. Next: `skillbook check`.\n", count(adopted.len(), "skill")),
        })?;
        Ok(Verdict::Pass)
    }
}

/// What commands read here until now, and the new library does not.
fn left_behind(plain: &Layout, new: &Layout) -> Vec<Error> {
    let shown = |path: &Path| display_path(path.strip_prefix(".").ok().filter(|it| *it != "").unwrap_or(path));
    let skills = plain.skill_folders().iter().map(|folder| shown(folder)).map(|folder| {
        Error::new(format!("commands here now read the new library, not the skills in {folder}")).hint(format!(
            "add them with `skillbook import {folder}`; `init --in-place` would leave them where they are"
        ))
    });
    let places = [Layout::scenarios, Layout::tools_file, Layout::config_file].map(|place| (place(plain), place(new)));
    let moved = places.iter().filter(|(old, _)| old.exists()).map(|(old, new)| (shown(old), shown(new)));
    let others = moved
        .filter(|(old, new)| old != new)
        .map(|(old, new)| Error::new(format!("{old} is no longer read")).hint(format!("move {old} to {new}")));
    skills.chain(others).collect()
}
