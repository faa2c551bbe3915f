use super::{successes, with_history};
use crate::cli::options::LibraryOption;
use crate::cli::promote::{GateOptions, Promote};
use crate::cli::{Exit, output};
use crate::evolve::prune::{self, PruneReport};
use crate::report::Result;
use crate::report::phrase::count;

/// Propose the least valuable skills for retirement, when the library is over its cap
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillbook evolve prune --apply --reason \"spring cleaning\"")]
pub struct Args {
    /// Retire them, through the gate; `promote` brings one back
    #[arg(long)]
    apply: bool,
    #[command(flatten)]
    gate: GateOptions,
}

impl Args {
    pub(super) fn run(self, option: &LibraryOption) -> Result<Exit> {
        let library = option.open()?;
        let report = with_history(library, |history| prune::propose(library, history))?;
        if self.apply && !report.retire.is_empty() {
            let names: Vec<_> = report.retire.into_iter().map(|proposed| proposed.skill).collect();
            return self.gate.release(option, Promote::Named(&[]), &names, None);
        }
        self.gate.format.print(&report, || text(&report))?;
        Ok(Exit::Pass)
    }
}

fn text(PruneReport { live, cap, retire }: &PruneReport) -> String {
    if live <= cap {
        return format!("{}, within the cap of {cap}\n", count(*live, "live skill"));
    }
    let mut text = format!("{}, {} over the cap of {cap}\n", count(*live, "live skill"), live - cap);
    if !retire.is_empty() {
        let rows = retire.iter().map(|proposed| {
            let idle = proposed.days_idle.map_or("never".into(), |days| format!("{} ago", count(days as usize, "day")));
            [proposed.skill.clone(), proposed.uses.to_string(), successes(proposed.runs), idle]
        });
        text +=
            &format!("\n{}\n--apply retires these\n", output::table(["skill", "uses", "succeeded", "last used"], rows));
    }
    if retire.len() < live - cap {
        text += "the rest are persistent, called by another skill, or too new to judge\n";
    }
    text
}
