//! The file that holds a session's run. It is a stored format: a field may be added, but none changes its meaning.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use jiff::Timestamp;
use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::library::write::replace_file;
use crate::library::{Layout, View, hash, lock};
use crate::live::session::{has_expired, sweep};
use crate::load::check_session_id;
use crate::report::{Error, Result, Source, display_path};
use crate::run::Machine;
use crate::skill;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct StoredRun {
    format: u32,
    #[serde(with = "crate::trace::time")]
    pub began: Timestamp,
    skills: Vec<KeptSkill>,
    pub machine: Machine,
    /// The message that is being worked on, until the user has been shown what came of it.
    pub message: Option<String>,
    /// The call with side effects that the machine is waiting for, from just before it is sent.
    pub sending: Option<Sending>,
    /// The numbers that the run's calls have in the session.
    pub own_calls: BTreeSet<usize>,
    pub turns_shown: usize,
    pub calls_shown: usize,
    /// Those that the user has not been shown.
    pub unknown: Vec<UnknownCall>,
}

/// A definition as it was when the run began, which no later edit or release can change.
#[derive(Serialize, Deserialize)]
struct KeptSkill {
    path: String,
    version: Version,
    text: String,
}

#[derive(Serialize, Deserialize)]
pub struct Sending {
    /// In the session, where its result is recorded.
    pub number: usize,
    pub tool: String,
    pub args: Map<String, Value>,
}

/// A call with side effects that may or may not have taken effect.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct UnknownCall {
    pub tool: String,
    pub args: Map<String, Value>,
    pub why: String,
}

#[derive(Deserialize)]
struct Header {
    format: u32,
}

impl StoredRun {
    pub fn new(machine: Machine, view: &View, message: &str) -> Self {
        let mut skills = Vec::new();
        // A SKILL.md is a whole folder, and has no steps to come back to.
        for skill in view.skills().iter().filter(|skill| skill.folder().is_none()) {
            let source = &skill.document.source;
            skills.push(KeptSkill {
                path: display_path(&source.path),
                version: skill.version.clone(),
                text: source.text.clone(),
            });
        }
        Self {
            format: FORMAT,
            began: Timestamp::now(),
            skills,
            machine,
            message: Some(message.into()),
            sending: None,
            own_calls: BTreeSet::new(),
            turns_shown: 0,
            calls_shown: 0,
            unknown: Vec::new(),
        }
    }

    /// The skills that it began with.
    pub fn view(&self) -> Result<View> {
        let mut view = View::default();
        for kept in &self.skills {
            let reading = skill::read(Source::new(&kept.path, kept.text.clone()), Some(kept.version.clone()));
            let Some(skill) = reading.skill else {
                let error = Error::new(format!("the run's copy of {} can no longer be read", kept.path));
                return Err(error.hint("finish the run with the skillbook that began it, or use another session"));
            };
            view.insert(Arc::new(skill));
        }
        Ok(view)
    }

    pub fn begin_sending(&mut self, number: usize, tool: &str, args: &Map<String, Value>) {
        self.sending = Some(Sending { number, tool: tool.into(), args: args.clone() });
    }

    /// The run once the user has seen all that it has said and done.
    pub fn shown(self) -> Self {
        let turns_shown = self.machine.run().turns.len();
        let calls_shown = self.machine.run().calls.len();
        Self { message: None, turns_shown, calls_shown, unknown: Vec::new(), ..self }
    }
}

/// The file of a session's run, locked. The system frees the lock when the process ends, however it ends.
pub struct RunFile {
    path: PathBuf,
    _lock: File,
}

impl RunFile {
    /// Never waits. If another process is at work, this message was sent before its next question, and can't answer it.
    pub fn claim(layout: &Layout, session: &str) -> Result<Self> {
        check_session_id(session)?;
        let path = layout.private_folder("runs")?.join(hash::file_name(session)).with_extension("json");
        let lock_path = path.with_extension("lock");
        match try_lock(&lock_path) {
            Ok(Some(lock)) => Ok(Self { path, _lock: lock }),
            Ok(None) => Err(Error::new("another `skillbook run` is at work in this session")
                .hint("wait for its answer; this message was not used")),
            Err(cause) => Err(Error::io("lock", &lock_path, &cause)),
        }
    }

    pub fn read(&self, warn: fn(&Error)) -> Result<Option<StoredRun>> {
        if fs::metadata(&self.path).is_ok_and(|file| has_expired(&file)) {
            let warning = Error::new("this session's run has expired, after 7 days without a message");
            warn(&warning.hint("if its last message got no answer, find out which of its calls took effect"));
            self.clear()?;
        }
        if let Some(folder) = self.path.parent() {
            sweep(folder, &["json", "lock"]);
        }
        let bytes = match fs::read(&self.path) {
            Ok(bytes) => bytes,
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            Err(cause) => return Err(Error::io("read", &self.path, &cause)),
        };
        let damaged = |cause: serde_json::Error| {
            Error::new(format!("{}:{}: the run is damaged: {cause}", display_path(&self.path), cause.line()))
                .hint("find out which of its calls took effect, then delete the file")
        };
        if serde_json::from_slice::<Header>(&bytes).map_err(damaged)?.format > FORMAT {
            let error = Error::new(format!("{} was written by a later skillbook", display_path(&self.path)));
            return Err(error.hint("upgrade skillbook"));
        }
        serde_json::from_slice(&bytes).map(Some).map_err(damaged)
    }

    /// Returns once the run is on the disk.
    pub fn write(&self, run: &StoredRun) -> Result<()> {
        let bytes = serde_json::to_vec(run).map_err(|cause| Error::new(format!("cannot store the run: {cause}")))?;
        replace_file(&self.path, &bytes)
    }

    pub fn clear(&self) -> Result<()> {
        fs::remove_file(&self.path).map_err(|cause| Error::io("delete", &self.path, &cause))
    }
}

/// Nothing if another process holds the lock.
fn try_lock(path: &Path) -> io::Result<Option<File>> {
    let Some(file) = lock::try_for(path)? else { return Ok(None) };
    // A sweep goes by this time.
    file.set_modified(SystemTime::now())?;
    Ok(Some(file))
}
