//! Every use of git. The repository may be a stranger's, so none of its hooks or monitors is run.

mod objects;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub use objects::{Objects, is_object_id};

use crate::report::phrase::shorten;
use crate::report::{Error, Result};

const SETTINGS: [&str; 4] =
    ["core.fsmonitor=", "core.hooksPath=/dev/null", "core.splitIndex=false", "safe.bareRepository=explicit"];

/// git sets these for its hooks. They would lead a command that is run in another folder to the wrong place.
const INHERITED_PLACES: [&str; 3] = ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"];

pub struct Git {
    folder: PathBuf,
    variables: Vec<(&'static str, OsString)>,
}

impl Git {
    pub fn at(folder: &Path) -> Self {
        Self { folder: Path::new(".").join(folder), variables: Vec::new() }
    }

    pub fn with(mut self, variable: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((variable, value.into()));
        self
    }

    /// Gives what git prints, without the last line end.
    pub fn run(&self, arguments: &[&str]) -> Result<String> {
        let output = self.run_with_input(arguments, b"")?;
        Ok(String::from_utf8_lossy(&output).trim_end_matches(['\r', '\n']).into())
    }

    pub fn run_with_input(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut child = self.command(arguments).stderr(Stdio::piped()).spawn().map_err(cannot_run)?;
        let output = std::thread::scope(|scope| {
            // If git stops reading, its exit status says why.
            let stdin = child.stdin.take();
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output().map_err(cannot_run)
        })?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let complaint = String::from_utf8_lossy(&output.stderr);
        Err(Error::new(format!("git failed: {}", shorten(complaint.lines().next().unwrap_or_default(), 300))))
    }

    pub fn is_shallow(&self) -> bool {
        self.run(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
    }

    /// The name that git would put on a commit.
    pub fn author(&self) -> Option<String> {
        let identity = self.run(&["var", "GIT_AUTHOR_IDENT"]).ok()?;
        Some(identity.split_once(" <")?.0.into())
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.folder).stdin(Stdio::piped()).stdout(Stdio::piped());
        for setting in SETTINGS {
            command.args(["-c", setting]);
        }
        for variable in INHERITED_PLACES {
            command.env_remove(variable);
        }
        command.envs(self.variables.iter().cloned()).args(arguments);
        command
    }
}

/// The top of the repository around this folder, as a real path. It starts no process.
pub fn top_of(folder: &Path) -> Option<PathBuf> {
    let real = Path::new(".").join(folder).canonicalize().ok()?;
    real.ancestors().find(|above| above.join(".git").exists()).map(PathBuf::from)
}

fn cannot_run(cause: std::io::Error) -> Error {
    Error::new(format!("cannot run git: {cause}")).hint("install git")
}
