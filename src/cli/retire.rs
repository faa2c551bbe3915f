use super::options::LibraryOption;
use super::promote::{GateOptions, Promote};
use super::{Exit, complete};
use crate::report::Result;

/// Take skills out of service, through the gate; `promote` brings them back
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillbook retire restock_alert --reason \"the shop no longer restocks\"")]
pub struct Args {
    /// The skills to retire. Their files stay
    #[arg(required = true, value_name = "NAME", add = complete::names())]
    skills: Vec<String>,
    #[command(flatten)]
    gate: GateOptions,
}

impl Args {
    pub(super) fn run(self, library: &LibraryOption) -> Result<Exit> {
        self.gate.release(library, Promote::Named(&[]), &self.skills, None)
    }
}
