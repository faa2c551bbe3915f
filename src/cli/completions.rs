use clap::ValueEnum;
use clap_complete::env::{self, EnvCompleter};

use super::{Verdict, complete, output};
use crate::report::{Error, Result};

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(skillbook completions bash)")]
pub struct Args {
    shell: Shell,
}

#[derive(Clone, Copy, ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
    Powershell,
}

impl Args {
    pub(super) fn run(self) -> Result<Verdict> {
        let shell: &dyn EnvCompleter = match self.shell {
            Shell::Bash => &env::Bash,
            Shell::Zsh => &env::Zsh,
            Shell::Fish => &env::Fish,
            Shell::Powershell => &env::Powershell,
        };
        let mut script = Vec::new();
        let written = shell.write_registration(complete::VARIABLE, "skillbook", "skillbook", "skillbook", &mut script);
        written.map_err(|cause| Error::new(format!("cannot write the script: {cause}")))?;
        output::print_raw(&String::from_utf8_lossy(&script))?;
        Ok(Verdict::Pass)
    }
}
