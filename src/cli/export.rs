use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::ValueHint;

use super::options::{FormatOption, LibraryOption, ViewOptions, require_whole};
use super::{Exit, json, output};
use crate::exchange::export::{ExportMode, ExportStatus, Exported, export};
use crate::exchange::plugin::Plugin;
use crate::report::phrase::{self, count};
use crate::report::text::{BAD, DOUBTFUL, GOOD, paint, printable};
use crate::report::{Error, Result, display_path};

/// Write the skills as DIR/<name>/SKILL.md, for Claude Code, Codex and other hosts
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillbook export .claude/skills
  skillbook export marketplace --plugin=support")]
pub struct Args {
    /// The folder to write to
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    target: PathBuf,
    #[command(flatten)]
    view: ViewOptions,
    /// Write a Claude Code marketplace with one plugin [default NAME: that of the library's folder]
    #[arg(long, value_name = "NAME", num_args = 0..=1, require_equals = true)]
    plugin: Option<Option<String>>,
    /// Write nothing, and exit 1 if the folder differs from what would be written
    #[arg(long)]
    check: bool,
    /// Also replace files that export did not write, or that were edited since
    #[arg(long, conflicts_with = "check")]
    force: bool,
    #[command(flatten)]
    format: FormatOption,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        let library = library.open()?;
        let view = self.view.view(library)?;
        // A skill that cannot be read would otherwise be taken for one that has left, and be removed.
        require_whole(&view)?;
        let mode = self.mode();
        let mut warnings = Vec::new();
        let plan = |name: &Option<String>| Plugin::plan(library, &view, &self.target, name.as_deref(), mode);
        let plugin = self.plugin.as_ref().map(plan).transpose()?;
        let skills_folder = plugin.as_ref().map_or_else(|| self.target.clone(), Plugin::skills_folder);
        let folders = export(library, &view, &skills_folder, mode, &mut warnings)?;
        let drafts = library.names().filter(|name| view.get(name).is_none() && library.waiting(name).next().is_some());
        let drafts = drafts.count();
        if drafts > 0 {
            let message = format!("left out {} with no stable version", count(drafts, "skill"));
            warnings.push(Error::new(message).hint("promote them, or export with --latest"));
        }
        output::warn_all(&warnings);

        let blocked = folders.iter().any(|folder| folder.status == ExportStatus::Blocked);
        // With a skill blocked, the plugin is not what its new version would claim.
        let plugin_to_write = if self.check || blocked { None } else { plugin.as_ref() };
        if let Some(plugin) = plugin_to_write {
            plugin.write()?;
        }

        let differing = folders.iter().filter(|folder| folder.status != ExportStatus::Unchanged).count();
        let has_drifted = differing > 0 || plugin.as_ref().is_some_and(Plugin::is_stale);
        self.format.print(&json::Export::of(&folders, plugin.as_ref()), || {
            let target = printable(&display_path(&self.target)).into_owned();
            let mut conclusion = if !has_drifted {
                format!("{target} is up to date, with {}.", count(folders.len(), "skill"))
            } else if blocked {
                advice(&folders)
            } else if self.check {
                let flag = if plugin.is_some() { " --plugin" } else { "" };
                format!("{target} has drifted; run `skillbook export {target}{flag}`.")
            } else {
                format!("Changed {} in {target}.", count(differing, "skill"))
            };
            if let Some(Plugin { name, version, .. }) = plugin_to_write {
                conclusion += &format!(" The plugin is {name} {version}.");
            }
            folders.iter().filter_map(|folder| self.line(folder)).collect::<String>() + &conclusion + "\n"
        })?;
        Ok(Exit::fail_if(blocked || (self.check && has_drifted)))
    }

    fn mode(&self) -> ExportMode {
        if self.check {
            ExportMode::Check
        } else if self.force {
            ExportMode::Force
        } else {
            ExportMode::Write
        }
    }

    fn line(&self, Exported { folder, version, status, obstacles, other_library, .. }: &Exported) -> Option<String> {
        let word = match status {
            ExportStatus::Unchanged => return None,
            ExportStatus::Blocked => {
                let files = phrase::shorten(&phrase::list(obstacles), 400);
                let why = match other_library {
                    Some(root) => format!("exported by the library at {root}"),
                    None => format!("not written by export, or edited since: {files}"),
                };
                return Some(format!("{} {folder}: {}\n", paint(BAD, "blocked"), printable(&why)));
            }
            ExportStatus::Added if self.check => paint(DOUBTFUL, "missing"),
            ExportStatus::Updated if self.check => paint(DOUBTFUL, "differs"),
            ExportStatus::Removed if self.check => paint(DOUBTFUL, "surplus"),
            ExportStatus::Added => paint(GOOD, "added  "),
            ExportStatus::Updated => paint(GOOD, "updated"),
            ExportStatus::Removed => paint(GOOD, "removed"),
        };
        Some(format!("{}\n", format!("{word} {folder} {}", phrase::list(version)).trim_end()))
    }
}

/// A line for each way in which folders are blocked.
fn advice(folders: &[Exported]) -> String {
    let blocked = folders.iter().filter(|folder| folder.status == ExportStatus::Blocked);
    let lines = blocked.map(|folder| match folder {
        Exported { other_library: Some(_), .. } => {
            "Rename the skill in one of the libraries, or take its folder over with --force."
        }
        Exported { is_rendered: true, .. } => {
            "Make edits to a JSON or YAML skill in a new version (`skillbook new NAME --from VERSION`), then use --force."
        }
        _ => "Move those files away, bring their changes in with `skillbook import`, or use --force.",
    });
    Vec::from_iter(lines.collect::<BTreeSet<_>>()).join("\n")
}
