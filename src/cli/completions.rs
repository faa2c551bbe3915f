use clap::ValueEnum;
use clap_complete::env::{self, EnvCompleter};

use super::{Exit, complete, output};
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

/// Wraps clap's function, which takes words as bash splits them: at the `@` of `NAME@VERSION` too.
const WHOLE_WORDS: &str = r#"# Bash splits words at @, = and :, and replaces only the last piece. Complete the whole word instead.
_skillbook() {
    local line=${COMP_LINE:0:COMP_POINT} COMP_WORDS COMP_CWORD word
    read -ra COMP_WORDS <<<"$line"
    [[ $line == *[[:space:]] ]] && COMP_WORDS+=("")
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    word=${COMP_WORDS[COMP_CWORD]}
    _clap_complete_skillbook "$1" "$word"
    COMPREPLY=("${COMPREPLY[@]#"${word%"$2"}"}")
}
complete -o nospace -o default -F _skillbook skillbook
"#;

impl Args {
    pub(super) fn run(self) -> Result<Exit> {
        let shell: &dyn EnvCompleter = match self.shell {
            Shell::Bash => &env::Bash,
            Shell::Zsh => &env::Zsh,
            Shell::Fish => &env::Fish,
            Shell::Powershell => &env::Powershell,
        };
        let mut script = Vec::new();
        let written = shell.write_registration(complete::VARIABLE, "skillbook", "skillbook", "skillbook", &mut script);
        written.map_err(|cause| Error::new(format!("cannot write the script: {cause}")))?;
        if matches!(self.shell, Shell::Bash) {
            script.extend(WHOLE_WORDS.bytes());
        }
        output::print_raw(&String::from_utf8_lossy(&script))?;
        Ok(Exit::Pass)
    }
}
