use semver::Version;

use super::options::{FormatOption, LibraryOption};
use super::{Exit, complete, json, output};
use crate::library::parse_version;
use crate::report::text::{GOOD, paint, printable};
use crate::report::{Result, display_path};

/// Scaffold a skill with a scenario, or its next version
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillbook new gift_wrapping
  skillbook new refund_processing --from 1.1.0
  skillbook new refund_processing@3.0.0 --from")]
pub struct Args {
    /// The skill, and the version to create [default: 1.0.0, or with --from the next minor]
    #[arg(value_name = "NAME[@VERSION]", add = complete::names())]
    skill: String,
    /// Copy this version of an existing skill, or its latest if none is given
    #[arg(long, value_name = "VERSION", add = complete::versions_of_named_skill())]
    from: Option<Option<String>>,
    #[command(flatten)]
    format: FormatOption,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        let library = library.open()?;
        let (name, version) = match self.skill.rsplit_once('@') {
            Some((name, version)) => (name, Some(parse_version(version)?)),
            None => (self.skill.as_str(), None),
        };
        let (name, version, files) = match &self.from {
            None => {
                let version = version.unwrap_or(Version::new(1, 0, 0));
                let files = library.scaffold(name, &version)?;
                (name, version, files)
            }
            Some(from) => {
                let name = library.name_of(name)?;
                let source = match from.as_deref().map(|typed| typed.rsplit('@').next().unwrap_or(typed)) {
                    Some(typed) => library.require(name, &parse_version(typed)?)?,
                    None => library.select(name)?,
                };
                if let Some(warning) = library.edit_of(source) {
                    output::warn(&warning);
                }
                let version = version.unwrap_or_else(|| library.next_version(name));
                let file = library.copy_version(source, &version)?;
                (name, version, vec![file])
            }
        };
        let files: Vec<_> = files.iter().map(|path| display_path(path)).collect();
        self.format.print(&json::New { skill: name, version: version.to_string(), files: &files }, || {
            let created: String =
                files.iter().map(|file| format!("{} {}\n", paint(GOOD, "created"), printable(file))).collect();
            format!(
                "{created}Edit the draft, then run `skillbook check` and `skillbook promote {}`.\n",
                printable(name)
            )
        })?;
        Ok(Exit::Pass)
    }
}
