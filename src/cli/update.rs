use super::options::{FormatOption, LibraryOption};
use super::{Exit, complete, json, output};
use crate::exchange::update::{UpdateStatus, Updated, update};
use crate::report::phrase::count;
use crate::report::text::{DOUBTFUL, GOOD, paint, printable};
use crate::report::{Error, Result};

/// Bring newer versions of imported skills from their repositories, as drafts
#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillbook update --check
  skillbook update release-notes && skillbook diff release-notes")]
pub struct Args {
    /// The skills [default: all that were imported from git]
    #[arg(value_name = "NAME", add = complete::names())]
    skills: Vec<String>,
    /// Write nothing, and exit 1 if there is a newer version
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    format: FormatOption,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        library.layout()?.require_versioned()?;
        let (library, lock) = library.open_to_change(self.check)?;
        let done = update(library, &self.skills, lock.as_ref())?;
        output::warn_all(&done.warnings);
        for error in &done.errors {
            output::error(error);
        }
        let errors: Vec<_> = done.errors.iter().map(Error::to_string).collect();
        let with = |status| done.skills.iter().filter(|skill| skill.status == status).count();
        self.format.print(&json::Update { skills: &done.skills, errors: &errors }, || {
            if done.skills.is_empty() {
                return "No skill here was imported from git.\n".into();
            }
            let mut text: String = done.skills.iter().filter_map(line).collect();
            text += &format!("{} up to date.", count(with(UpdateStatus::Current), "skill"));
            if with(UpdateStatus::Updated) > 0 {
                text += " Read each draft with `skillbook diff NAME`, then `skillbook promote` it.";
            } else if self.check && with(UpdateStatus::Outdated) > 0 {
                text += " `skillbook update` brings the others as drafts.";
            }
            text + "\n"
        })?;
        Ok(Exit::fail_if(with(UpdateStatus::Outdated) > 0 || !errors.is_empty()))
    }
}

fn line(Updated { skill, status, version, url, from, to }: &Updated) -> Option<String> {
    let [from, to] = [from, to].map(|commit| commit.as_deref().unwrap_or("?"));
    let (word, rest) = match (status, version) {
        (UpdateStatus::Current, _) => return None,
        (UpdateStatus::Gone, _) => (paint(DOUBTFUL, "gone    "), format!("{skill} is no longer in {url}")),
        (UpdateStatus::Updated, Some(version)) => {
            (paint(GOOD, "updated "), format!("{skill}@{version}  {from:.12} → {to:.12}"))
        }
        (UpdateStatus::Outdated | UpdateStatus::Updated, _) => {
            (paint(DOUBTFUL, "outdated"), format!("{skill}  {from:.12} → {to:.12}"))
        }
    };
    Some(format!("{word} {}\n", printable(&rest)))
}
