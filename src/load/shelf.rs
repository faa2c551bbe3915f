//! Skills in memory: bounded, read once however many ask, and never waited for past a timeout.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::catalog::Offer;
use crate::document::MIB;
use crate::library::config::LoadConfig;
use crate::library::{Edition, Layout};
use crate::report::{Error, Result};
use crate::skill::Skill;

#[derive(Clone)]
pub struct Shelf(Arc<SharedShelf>);

struct SharedShelf {
    layout: Layout,
    /// In bytes of definition text.
    capacity: usize,
    timeout: Duration,
    contents: Mutex<ShelfContents>,
    arrival: Condvar,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct ShelfKey {
    label: String,
    /// Whether the version's last good copy is read, and not its file.
    from_copy: bool,
}

struct ShelvedSkill {
    skill: Arc<Skill>,
    last_used: Instant,
}

#[derive(Default)]
struct ShelfContents {
    ready: HashMap<ShelfKey, ShelvedSkill>,
    reading: HashMap<ShelfKey, Arc<PendingRead>>,
    bytes: usize,
    reads: u64,
}

struct PendingRead {
    began: Instant,
    result: OnceLock<Result<Arc<Skill>>>,
}

impl Shelf {
    pub fn new(layout: &Layout, config: &LoadConfig) -> Self {
        Self(Arc::new(SharedShelf {
            layout: layout.clone(),
            capacity: (config.cache_mib * MIB as f64) as usize,
            timeout: Duration::from_millis(config.timeout_ms),
            contents: Mutex::default(),
            arrival: Condvar::new(),
        }))
    }

    pub(super) fn get(&self, edition: &Edition, from_copy: bool) -> Result<Arc<Skill>> {
        let key = ShelfKey { label: edition.label(), from_copy };
        let mut contents = self.contents();
        if let Some(shelved) = contents.ready.get_mut(&key) {
            shelved.last_used = Instant::now();
            return Ok(Arc::clone(&shelved.skill));
        }
        let reading = match contents.reading.get(&key) {
            Some(reading) => Arc::clone(reading),
            None => {
                // A read from a hung disk can't be interrupted, only left behind on a thread of its own.
                let shelf = self.clone();
                let edition = edition.clone();
                let reader_key = key.clone();
                let reader = thread::Builder::new().stack_size(8 * MIB as usize);
                let spawned = reader.spawn(move || shelf.read(&edition, reader_key));
                spawned.map_err(|cause| Error::new(format!("cannot start a thread to read it: {cause}")))?;
                contents.begin(key)
            }
        };
        let patience = self.0.timeout.saturating_sub(reading.began.elapsed());
        drop(self.0.arrival.wait_timeout_while(contents, patience, |_| reading.result.get().is_none()));
        let too_slow = || Err(Error::new(format!("reading it takes longer than {} ms", self.0.timeout.as_millis())));
        reading.result.get().cloned().unwrap_or_else(too_slow)
    }

    /// Reads the skill on this thread. It reads nothing if the shelf is full, or if another thread is reading that skill.
    pub(super) fn stock(&self, offer: &Offer) -> Option<Arc<Skill>> {
        let key = ShelfKey { label: offer.edition.label(), from_copy: offer.from_copy };
        let mut contents = self.contents();
        if contents.ready.contains_key(&key) || contents.reading.contains_key(&key) || contents.bytes >= self.0.capacity
        {
            return contents.ready.get(&key).map(|shelved| Arc::clone(&shelved.skill));
        }
        contents.begin(key.clone());
        drop(contents);
        self.read(&offer.edition, key)
    }

    /// How many skills it holds, their bytes, and how many reads it has made.
    pub fn usage(&self) -> (usize, usize, u64) {
        let contents = self.contents();
        (contents.ready.len(), contents.bytes, contents.reads)
    }

    fn read(&self, edition: &Edition, key: ShelfKey) -> Option<Arc<Skill>> {
        let result = if key.from_copy { edition.read_copy(&self.0.layout) } else { edition.read(&self.0.layout) };
        let skill = result.as_ref().ok().cloned();
        let mut contents = self.contents();
        contents.reading.remove(&key)?.result.set(result).ok();
        self.0.arrival.notify_all();
        contents.add(key, Arc::clone(skill.as_ref()?), self.0.capacity);
        skill
    }

    fn contents(&self) -> MutexGuard<'_, ShelfContents> {
        self.0.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ShelfContents {
    fn begin(&mut self, key: ShelfKey) -> Arc<PendingRead> {
        let reading = Arc::new(PendingRead { began: Instant::now(), result: OnceLock::new() });
        self.reads += 1;
        self.reading.insert(key, Arc::clone(&reading));
        reading
    }

    /// The least recently used make room.
    fn add(&mut self, key: ShelfKey, skill: Arc<Skill>, capacity: usize) {
        let weight = |skill: &Skill| skill.documents().map(|document| document.source.text.len()).sum::<usize>();
        self.bytes += weight(&skill);
        self.ready.insert(key, ShelvedSkill { skill, last_used: Instant::now() });
        while self.bytes > capacity
            && let Some(oldest) = self.least_recently_used()
        {
            if let Some(removed) = self.ready.remove(&oldest) {
                self.bytes -= weight(&removed.skill);
            }
        }
    }

    fn least_recently_used(&self) -> Option<ShelfKey> {
        self.ready.iter().min_by_key(|(_, shelved)| shelved.last_used).map(|(key, _)| key.clone())
    }
}
