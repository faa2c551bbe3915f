//! Reads any number of trees through one git process, exactly as they were committed: no filter is run.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::{fs, str};

use super::{Git, cannot_run};
use crate::library::limits::{MAX_BYTES, MAX_FILES};
use crate::library::mode::Mode;
use crate::report::Result;

const FOLDER_MODE: &str = "40000";
const RUNNABLE_MODE: &str = "100755";
const LINK_MODE: &str = "120000";
const SUBMODULE_MODE: &str = "160000";

pub struct Objects {
    process: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

struct Object {
    id: String,
    is_tree: bool,
    bytes: Vec<u8>,
}

struct TreeEntry {
    mode: String,
    name: String,
    id: String,
}

pub fn is_object_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl Git {
    pub fn objects(&self) -> Result<Objects> {
        let mut process = self.command(&["cat-file", "--batch"]).stderr(Stdio::null()).spawn().map_err(cannot_run)?;
        let pipes = process.stdin.take().zip(process.stdout.take());
        let (requests, answers) = pipes.ok_or_else(|| cannot_run(io::ErrorKind::BrokenPipe.into()))?;
        Ok(Objects { process, requests, answers: BufReader::new(answers) })
    }
}

impl Objects {
    /// The id of the tree that has this name, such as `HEAD:skills/deploy`.
    pub fn tree_id(&mut self, name: &str) -> Option<String> {
        let object = self.read(name).ok()?;
        object.is_tree.then_some(object.id)
    }

    /// Writes the tree as a new folder. The error is `NotFound` if the repository lacks any of it.
    pub fn write_tree(&mut self, id: &str, folder: &Path) -> io::Result<()> {
        let mut waiting = vec![(id.to_string(), folder.to_owned())];
        let mut links: Vec<(PathBuf, Vec<u8>)> = Vec::new();
        let mut entries = 0;
        let mut bytes = 0;
        while let Some((id, folder)) = waiting.pop() {
            let tree = self.read(&id)?;
            fs::create_dir(&folder)?;
            for entry in tree.entries().ok_or_else(|| io::Error::other("git has a damaged tree"))? {
                entries += 1;
                if entries > MAX_FILES || bytes > MAX_BYTES {
                    return Err(too_large());
                }
                let path = folder.join(&entry.name);
                match entry.mode.as_str() {
                    FOLDER_MODE => waiting.push((entry.id, path)),
                    SUBMODULE_MODE => {}
                    LINK_MODE => links.push((path, self.read(&entry.id)?.bytes)),
                    mode => {
                        let content = self.read(&entry.id)?.bytes;
                        bytes += content.len() as u64;
                        let mode = if mode == RUNNABLE_MODE { Mode::RUNNABLE } else { Mode::PLAIN };
                        mode.create(&path)?.write_all(&content)?;
                    }
                }
            }
        }
        // Links come last, so that nothing is written through one.
        for (path, target) in &links {
            write_link(path, target)?;
        }
        Ok(())
    }

    fn read(&mut self, name: &str) -> io::Result<Object> {
        let missing = || io::Error::from(io::ErrorKind::NotFound);
        if name.contains('\n') {
            return Err(missing());
        }
        // Outside a repository git has already ended.
        self.requests.write_all(format!("{name}\n").as_bytes()).map_err(|_| missing())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let [id, kind, size] = header.split_whitespace().collect::<Vec<_>>()[..] else { return Err(missing()) };
        let size: u64 = size.parse().map_err(|_| missing())?;
        let mut content = self.answers.by_ref().take(size + "\n".len() as u64);
        if size > MAX_BYTES {
            io::copy(&mut content, &mut io::sink())?;
            return Err(too_large());
        }
        let mut bytes = Vec::new();
        content.read_to_end(&mut bytes)?;
        bytes.pop();
        Ok(Object { id: id.into(), is_tree: kind == "tree", bytes })
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

impl Object {
    /// Each is stored as its mode, a space, its name, a zero byte and its id in binary.
    fn entries(&self) -> Option<Vec<TreeEntry>> {
        if !self.is_tree {
            return None;
        }
        let mut entries = Vec::new();
        let mut rest = &self.bytes[..];
        while !rest.is_empty() {
            let (label, after_label) = rest.split_at(rest.iter().position(|&byte| byte == 0)?);
            let (id, after_id) = after_label[1..].split_at_checked(self.id.len() / 2)?;
            let (mode, name) = str::from_utf8(label).ok()?.split_once(' ')?;
            let is_one_name = Path::new(name).components().eq([Component::Normal(name.as_ref())]);
            if !is_one_name || name.eq_ignore_ascii_case(".git") {
                return None;
            }
            let id = id.iter().map(|byte| format!("{byte:02x}")).collect();
            entries.push(TreeEntry { mode: mode.into(), name: name.into(), id });
            rest = after_id;
        }
        Some(entries)
    }
}

fn too_large() -> io::Error {
    io::Error::other("it holds more than the limit of 256 MiB or 20,000 files")
}

#[cfg(unix)]
fn write_link(path: &Path, target: &[u8]) -> io::Result<()> {
    std::os::unix::fs::symlink(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(target), path)
}

/// As git itself does where there are no links.
#[cfg(not(unix))]
fn write_link(path: &Path, target: &[u8]) -> io::Result<()> {
    Mode::PLAIN.create(path)?.write_all(target)
}
