use super::options::{FormatOption, LibraryOption, take_over};
use super::{Exit, json};
use crate::library::Transaction;
use crate::report::text::printable;
use crate::report::{Result, display_path};

/// Rebuild registry.json, and finish a git merge of versions.json
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git merge main; skillbook index && git add versions.json registry.json")]
pub struct Args {
    #[command(flatten)]
    format: FormatOption,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        let layout = library.layout()?;
        let (transaction, merged) = Transaction::begin_after_merge(layout.clone())?;
        let (library, lock) = take_over(transaction);
        let changed = library.save_registry(library.require_state()?, &lock)?;
        self.format.print(&json::Index { merged, changed }, || {
            let [state, registry] =
                [layout.state_file(), layout.registry_file()].map(|file| printable(&display_path(&file)).into_owned());
            if merged {
                format!("merged {state} and rebuilt {registry}; `git add` both\n")
            } else if changed {
                format!("rebuilt {registry}\n")
            } else {
                format!("{registry} is up to date\n")
            }
        })?;
        Ok(Exit::Pass)
    }
}
