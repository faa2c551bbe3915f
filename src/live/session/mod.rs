//! Stored sessions, which any number of processes and threads can carry on.
//!
//! Take a [`LockedSession`], judge, record, and drop it. Never hold the lock during a live call: record the call as
//! pending, and lock the session again to settle it.

mod event;
mod file;
mod replica;
mod snapshot;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use event::SessionEvent;
pub use event::Ticket;
use file::LockedFile;
#[cfg(feature = "serve")]
pub(super) use file::has_expired;
use replica::Replica;

use crate::library::{Layout, hash};
use crate::load::{Given, check_session_id};
use crate::policy::{Answer, Call, SessionFacts};
use crate::report::Result;

const SESSIONS_IN_MEMORY: usize = 256;
const SWEEP_INTERVAL: Duration = Duration::from_secs(60 * 60);

pub struct StoredSessions {
    layout: Layout,
    /// The sessions that are not locked now, the most recently used last.
    replicas: Mutex<IndexMap<String, Replica>>,
}

/// One session, up to date and locked.
pub struct LockedSession<'a> {
    sessions: &'a StoredSessions,
    id: String,
    replica: Replica,
    file: LockedFile,
}

impl StoredSessions {
    pub fn new(layout: &Layout) -> Self {
        Self { layout: layout.clone(), replicas: Mutex::default() }
    }

    /// Waits for the session's lock, and reads what others have added. A new or expired session begins empty.
    pub fn lock(&self, id: &str) -> Result<LockedSession<'_>> {
        check_session_id(id)?;
        let folder = self.layout.private_folder("sessions")?;
        let file = LockedFile::open(folder.join(hash::file_name(id)).with_extension(file::EXTENSION))?;
        let known = self.replicas().shift_remove(id);
        if known.is_none() {
            sweep(&folder, &[file::EXTENSION]);
        }
        let mut replica = known.unwrap_or_default();
        file.catch_up(id, &mut replica)?;
        Ok(LockedSession { sessions: self, id: id.into(), replica, file })
    }

    fn replicas(&self) -> MutexGuard<'_, IndexMap<String, Replica>> {
        self.replicas.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Deletes expired files, unless some process has done so lately. What it can't delete waits for the next sweep.
pub(super) fn sweep(folder: &Path, extensions: &[&str]) {
    let marker = folder.join("swept");
    let last_sweep = fs::metadata(&marker).and_then(|marker| marker.modified());
    if last_sweep.is_ok_and(|at| at.elapsed().is_ok_and(|since| since < SWEEP_INTERVAL)) {
        return;
    }
    fs::write(marker, "\n").ok();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        if extensions.iter().any(|extension| path.extension() == Some(extension.as_ref())) {
            file::delete_if_expired(&path).ok();
        }
    }
}

impl LockedSession<'_> {
    pub fn id(&self) -> &str {
        &self.id
    }

    /// What a policy judges by.
    pub fn session(&self) -> &SessionFacts {
        &self.replica.state.session
    }

    /// What `load` was last seen to have given the session.
    pub fn given(&self) -> &Given {
        &self.replica.state.given
    }

    /// The reserved calls that are not settled, by their numbers.
    pub fn tickets(&self) -> &BTreeMap<usize, Ticket> {
        &self.replica.state.tickets
    }

    /// Sets these keys of the context, and leaves the others as they are.
    pub fn set_context(&mut self, mut keys: Map<String, Value>) -> Result<()> {
        keys.retain(|key, value| self.session().context.get(key) != Some(value));
        if keys.is_empty() {
            return Ok(());
        }
        self.append(SessionEvent::Context(keys))
    }

    #[cfg(feature = "serve")]
    pub fn set_input(&mut self, input: &str) -> Result<()> {
        self.append(SessionEvent::Input(input.into()))
    }

    /// The skill is in use for the rest of the session.
    pub fn use_skill(&mut self, name: &str) -> Result<()> {
        if self.replica.state.invoked.contains(name) {
            return Ok(());
        }
        self.append(SessionEvent::Skill(name.into()))
    }

    pub fn set_given(&mut self, given: Given) -> Result<()> {
        if given == *self.given() {
            return Ok(());
        }
        self.append(SessionEvent::Loaded(given))
    }

    /// Records a call, and gives its number. One that is about to be sent has `Answer::Pending`.
    pub fn push(&mut self, mut call: Call) -> Result<usize> {
        let number = self.session().history.calls().len();
        let answer = std::mem::replace(&mut call.answer, Answer::Pending);
        self.append(SessionEvent::Call(call))?;
        if answer != Answer::Pending {
            self.settle(number, answer)?;
        }
        Ok(number)
    }

    /// Records a pending call that another process may have to find and settle.
    pub fn reserve(&mut self, call: Call, ticket: Ticket) -> Result<()> {
        self.append(SessionEvent::Reserved(call, ticket))
    }

    /// Records how a pending call ended. A result past the limits of a line is not kept, but the call still is.
    pub fn settle(&mut self, number: usize, answer: Answer) -> Result<()> {
        self.append(SessionEvent::Settled(number, answer))
    }

    /// Waits until what was recorded would survive a power cut. A killed process loses nothing even without this.
    #[cfg(feature = "serve")]
    pub fn sync(&self) -> Result<()> {
        self.file.sync()
    }

    fn append(&mut self, event: SessionEvent) -> Result<()> {
        self.file.append(event, &mut self.replica)
    }
}

/// This runs before the file is closed, so the next holder of the lock finds the replica.
impl Drop for LockedSession<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        let mut replicas = self.sessions.replicas();
        if replicas.len() >= SESSIONS_IN_MEMORY {
            replicas.shift_remove_index(0);
        }
        replicas.insert(std::mem::take(&mut self.id), std::mem::take(&mut self.replica));
    }
}
