//! A temporary folder in which to run skillbook as a user would.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub use crate::generated::assert_current;

pub const BINARY: &str = env!("CARGO_BIN_EXE_skillbook");

/// A path in this repository.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Sandbox {
    folder: TempDir,
    /// Stands for the user's cache folder.
    pub user_cache: TempDir,
}

impl Sandbox {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), user_cache: TempDir::new().unwrap() }
    }

    /// With a copy of the example library.
    pub fn shipped() -> Self {
        let sandbox = Self::new();
        for path in ["skills/definitions", "skills/scenarios", "skills/tools.json", "versions.json", "registry.json"] {
            sandbox.copy(&project(path), path);
        }
        sandbox
    }

    pub fn copy(&self, from: &Path, to: &str) -> &Self {
        for file in walkdir::WalkDir::new(from).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
            let inside = Path::new(to).join(file.path().strip_prefix(from).unwrap());
            self.write(inside.components().collect::<PathBuf>().to_str().unwrap(), fs::read(file.path()).unwrap());
        }
        self
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
        self
    }

    /// Writes `skills/definitions/NAME/vVERSION.yaml`: a `name` line, then `rest`.
    pub fn skill(&self, label: &str, rest: &str) -> &Self {
        let (name, version) = label.split_once('@').unwrap_or((label, "1.0.0"));
        self.write(&format!("skills/definitions/{name}/v{version}.yaml"), format!("name: {name}\n{}\n", rest.trim()))
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn read_json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// Replaces the first `old` in a file, which must have one.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(old), "{path} has no {old:?}");
        self.write(path, text.replacen(old, new, 1))
    }

    /// A program to run in the sandbox, cut off from the developer's own settings.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).env_remove("SKILLBOOK_LIBRARY").env_remove("CLICOLOR_FORCE");
        command.env("XDG_CACHE_HOME", self.user_cache.path());
        // The tests that download a model share it.
        command.env("HF_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("huggingface"));
        command.env("GIT_CONFIG_GLOBAL", self.path("no-gitconfig")).env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command
    }

    /// skillbook with these arguments, split at spaces outside 'single quotes'.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(split(line));
        command
    }

    pub fn run(&self, line: &str) -> Run {
        self.command(line).output().unwrap().into()
    }

    pub fn run_with_input(&self, line: &str, input: &str) -> Run {
        let piped = Stdio::piped;
        let mut child = self.command(line).stdin(piped()).stdout(piped()).stderr(piped()).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.to_owned());
        std::thread::spawn(move || stdin.write_all(input.as_bytes()));
        child.wait_with_output().unwrap().into()
    }

    pub fn git(&self, line: &str) -> Run {
        self.program("git").args(split(line)).output().unwrap().into()
    }
}

fn split(line: &str) -> Vec<&str> {
    let parts = line.split('\'').enumerate();
    parts.flat_map(|(n, part)| if n % 2 == 1 { vec![part] } else { part.split_whitespace().collect() }).collect()
}

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}{}", self.stdout, self.stderr);
        self
    }

    /// Stdout holds this text.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} on stdout:\n{}{}", self.stdout, self.stderr);
        self
    }

    /// Stderr holds this text.
    #[track_caller]
    pub fn complains(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} on stderr:\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON:\n{}{}", self.stdout, self.stderr))
    }
}
