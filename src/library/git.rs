//! A library as it was at a git revision. git does the work, and nothing in the repository is written.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::{Config, Library};
use crate::report::phrase::quote;
use crate::report::{Error, Result, display_path};

const LINK_MODE: &[u8] = b"120000";

/// The files last as long as this does.
pub struct Snapshot {
    pub library: Library,
    _folder: TempDir,
}

impl Library {
    /// The library of that revision, empty if it had none. Where its settings cannot be read, it has today's.
    pub fn at_revision(&self, revision: &str) -> Result<Snapshot> {
        let scratch = TempDir::new().map_err(|cause| Error::io("create a folder in", &std::env::temp_dir(), &cause))?;
        let (index, tree) = (scratch.path().join("index"), scratch.path().join("tree"));
        let root = &self.layout.root;
        let places = git(root, &index, &["rev-parse", "--show-cdup", "--show-prefix"], b"").map_err(|error| {
            error.hint(format!("--git needs git, and {} to be inside a repository", display_path(root)))
        })?;
        let places = String::from_utf8_lossy(&places);
        let mut places = places.lines();
        let (top, prefix) =
            (root.join(places.next().unwrap_or_default()), Path::new(places.next().unwrap_or_default()));
        let git = |arguments: &[&str], input: &[u8]| git(&top, &index, arguments, input);

        let id = git(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{tree}}")], b"");
        let id = id.map_err(|_| {
            Error::new(format!("git knows no revision {}", quote(revision)))
                .hint("name a branch, tag or commit; in a shallow clone, fetch it first")
        })?;
        git(&["read-tree", String::from_utf8_lossy(&id).trim()], b"")?;

        let layout = self.layout.moved(prefix);
        let mut wanted = layout.plain_folders.clone();
        wanted.extend([layout.scenarios(), layout.tools_file()]);
        wanted.extend(["yaml", "yml"].map(|extension| layout.config_file().with_extension(extension)));
        if !layout.is_plain() {
            let home = layout.definitions().with_file_name("");
            wanted.push(layout.definitions());
            wanted.extend([prefix, &home].map(|folder| folder.join(super::layout::STATE_FILE)));
        }
        let paths = select(&git(&["ls-files", "--stage", "-z"], b"")?, &wanted);
        git(&["checkout-index", "-z", "--stdin", &format!("--prefix={}/", tree.display())], &paths)?;

        let mut layout = self.layout.moved(&tree.join(prefix));
        layout.plain_folders.retain(|folder| folder.is_dir());
        let config = Config::read(&layout.config_file()).unwrap_or_else(|_| self.config.clone());
        let library = Self::open_with(layout, config).map_err(|error| {
            Error::new(format!("cannot read the library at {}: {}", quote(revision), error.message))
        })?;
        Ok(Snapshot { library, _folder: scratch })
    }
}

/// From `git ls-files --stage -z`, the paths to check out. A link among them may lead anywhere, so it brings all.
fn select(listing: &[u8], wanted: &[PathBuf]) -> Vec<u8> {
    let entries = listing.split_inclusive(|&byte| byte == 0).filter_map(|entry| {
        let tab = entry.iter().position(|&byte| byte == b'\t')?;
        let path = &entry[tab + 1..];
        let spelt = PathBuf::from(String::from_utf8_lossy(path).trim_end_matches('\0'));
        let is_wanted = wanted.iter().any(|place| spelt.starts_with(place) || place.starts_with(&spelt));
        Some((path, is_wanted, entry.starts_with(LINK_MODE)))
    });
    let entries: Vec<_> = entries.collect();
    let has_link = entries.iter().any(|&(_, is_wanted, is_link)| is_wanted && is_link);
    entries.iter().filter(|(_, is_wanted, _)| has_link || *is_wanted).flat_map(|(path, ..)| *path).copied().collect()
}

fn git(folder: &Path, index: &Path, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
    let failed = |cause| Error::new(format!("cannot run git: {cause}"));
    let mut command = Command::new("git");
    command.current_dir(Path::new(".").join(folder)).args(["-c", "core.splitIndex=false"]).args(arguments);
    command.env("GIT_INDEX_FILE", index).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(failed)?;
    let output = std::thread::scope(|scope| {
        // If git stops reading, its exit status says why.
        let stdin = child.stdin.take();
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output().map_err(failed)
    })?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(Error::new(format!("git failed: {}", String::from_utf8_lossy(&output.stderr).trim()))),
    }
}
