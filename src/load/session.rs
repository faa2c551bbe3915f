//! What a conversation keeps between messages. Each session is a file in the cache, so any process can carry it on.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::catalog::{Catalog, Lineup};
use super::degradation::Degradation;
use super::task::Task;
use crate::library::config::LoadConfig;
use crate::library::lock;
use crate::library::write::replace_derived_file;
use crate::library::{Layout, hash};
use crate::report::{Error, Result};

const SWEEP_INTERVAL: Duration = Duration::from_secs(60);
const MAX_ID_BYTES: usize = 1024;

#[derive(Default, Serialize, Deserialize)]
pub struct LoaderSession {
    /// Names the versions that were current when it began. Sessions share that list, which may be long.
    lineup_id: String,
    /// Its side of each canary, and the versions that replaced those it lost.
    own: Lineup,
    pub task: Task,
    #[serde(skip)]
    is_stored: bool,
    #[serde(skip)]
    _turn: Option<File>,
}

impl LoaderSession {
    fn begin(id: &str, catalog: &Catalog) -> Self {
        let canaries = catalog.canaries.iter().filter(|canary| canary.includes(id));
        let own = canaries.map(|canary| (canary.skill.clone(), canary.version.clone())).collect();
        Self { lineup_id: catalog.lineup_id.clone(), own, ..Self::default() }
    }
}

/// What a session has been given, for those who judge its calls.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Given {
    /// The skills of its task.
    pub skills: BTreeSet<String>,
    pub versions: Lineup,
}

impl Given {
    /// Nothing if `load` has no such session. It changes nothing, and needs no readable library.
    pub fn read(layout: &Layout, profile: Option<&str>, id: &str) -> Option<Self> {
        let sessions = SessionFiles::new(layout, &LoadConfig::default(), profile);
        let session: LoaderSession = read(&sessions.file(id).ok()?)?;
        let mut versions: Lineup = read(&sessions.folder("lineups").ok()?.join(&session.lineup_id)).unwrap_or_default();
        versions.extend(session.own);
        let mut skills: BTreeSet<_> = session.task.given.into_keys().collect();
        skills.extend(session.task.skills.into_iter().map(|(name, _)| name));
        Some(Self { skills, versions })
    }
}

pub fn check_session_id(id: &str) -> Result<()> {
    if id.is_empty() || id.len() > MAX_ID_BYTES {
        return Err(Error::new("a session id has from 1 to 1,024 bytes").hint("use the id of the conversation"));
    }
    Ok(())
}

pub struct SessionFiles {
    layout: Layout,
    profile: Option<String>,
    idle: Duration,
    limit: usize,
}

impl SessionFiles {
    pub fn new(layout: &Layout, config: &LoadConfig, profile: Option<&str>) -> Self {
        let idle = Duration::from_secs(config.session_idle_seconds);
        Self { layout: layout.clone(), profile: profile.map(String::from), idle, limit: config.max_sessions }
    }

    /// Carries on the session, or begins it. Also gives the versions that it has in place of the current ones.
    pub fn resume(&self, id: &str, catalog: &Catalog, degraded: &mut Vec<Degradation>) -> (LoaderSession, Lineup) {
        let turn = self.wait_for_turn(id);
        let (mut session, mut versions) =
            self.stored(id, catalog).unwrap_or_else(|| (LoaderSession::begin(id, catalog), Lineup::new()));
        versions.extend(session.own.clone());
        versions.retain(|name, version| {
            let Some(listing) = catalog.skills.get(name) else { return false };
            // A rollback is no fault, and nor is an edit in a plain folder, which has one file for all versions.
            if listing.withdrawn.contains(version) || (self.layout.is_plain() && listing.offer(version).is_none()) {
                if let Some(current) = &listing.current {
                    session.own.insert(name.clone(), current.clone());
                }
                return false;
            }
            // A substitute is not kept, so that the session has its own version again once that is repaired.
            let served = listing.chain(version).next().map(|offer| &offer.edition.version).or(listing.current.as_ref());
            let Some(served) = served.cloned() else { return false };
            if served != *version && !degraded.iter().any(|known| known.is_about(name, version)) {
                degraded.push(Degradation::Unreadable {
                    skill: name.clone(),
                    wanted: version.clone(),
                    fault: "it cannot be served now".into(),
                    served: Some(served.clone()),
                });
            }
            *version = served;
            listing.current.as_ref() != Some(version)
        });
        (LoaderSession { _turn: turn, ..session }, versions)
    }

    /// Messages of one session take turns, or the last to be saved would undo the others.
    /// Sessions share a few lock files, which then never need sweeping.
    fn wait_for_turn(&self, id: &str) -> Option<File> {
        let folder = self.folder("turns").ok()?;
        fs::create_dir_all(&folder).ok()?;
        lock::wait_for(&folder.join(&hash::file_name(id)[..2])).ok()
    }

    /// The stored session, and the versions that it began with. Those are left empty if they are still current.
    fn stored(&self, id: &str, catalog: &Catalog) -> Option<(LoaderSession, Lineup)> {
        let file = self.file(id).ok().filter(|file| !is_older(file, self.idle))?;
        let session = LoaderSession { is_stored: true, ..read(&file)? };
        let began_with = if session.lineup_id == catalog.lineup_id {
            Lineup::new()
        } else {
            read(&self.folder("lineups").ok()?.join(&session.lineup_id))?
        };
        Some((session, began_with))
    }

    pub fn save(&self, id: &str, session: &LoaderSession, catalog: &Catalog) -> Result<()> {
        let file = self.file(id)?;
        if !session.is_stored && !file.exists() {
            self.make_room()?;
        }
        write(&file, session)?;
        // A lineup lasts for as long as some session keeps touching it.
        let lineup = self.folder("lineups")?.join(&session.lineup_id);
        let touched = File::options().write(true).open(&lineup).and_then(|file| file.set_modified(SystemTime::now()));
        if touched.is_err() && session.lineup_id == catalog.lineup_id {
            write(&lineup, &catalog.lineup())
        } else {
            Ok(())
        }
    }

    fn make_room(&self) -> Result<()> {
        let sessions = self.folder("sessions")?;
        let marker = self.folder("swept")?;
        let files = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
        let is_full = || files(&sessions).count() >= self.limit;
        if marker.exists() && !is_older(&marker, SWEEP_INTERVAL.min(self.idle)) && !is_full() {
            return Ok(());
        }
        write(&marker, &())?;
        let all = files(&sessions).chain(files(&self.folder("lineups")?)).map(|entry| entry.path());
        for file in all.filter(|file| is_older(file, self.idle)) {
            fs::remove_file(file).ok();
        }
        if is_full() {
            Err(Error::new(format!("the limit of {} open sessions (`load.max_sessions`) is reached", self.limit)))
        } else {
            Ok(())
        }
    }

    fn file(&self, id: &str) -> Result<PathBuf> {
        Ok(self.folder("sessions")?.join(hash::file_name(&format!("{:?} {id}", self.profile))))
    }

    fn folder(&self, name: &str) -> Result<PathBuf> {
        Ok(self.layout.loader_cache()?.join(name))
    }
}

fn is_older(file: &Path, age: Duration) -> bool {
    let modified = fs::metadata(file).and_then(|file| file.modified());
    modified.is_ok_and(|at| at.elapsed().is_ok_and(|elapsed| elapsed > age))
}

fn read<T: DeserializeOwned>(file: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

fn write(file: &Path, value: &impl Serialize) -> Result<()> {
    replace_derived_file(file, &serde_json::to_vec(value).map_err(|cause| Error::new(cause.to_string()))?)
}
