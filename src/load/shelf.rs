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
pub struct Shelf(Arc<Shared>);

struct Shared {
    layout: Layout,
    /// In bytes of definition text.
    capacity: usize,
    timeout: Duration,
    contents: Mutex<Contents>,
    arrival: Condvar,
}

/// A version's label, and whether it is the copy that is read.
type Key = (String, bool);

#[derive(Default)]
struct Contents {
    /// Each with the time of its last use.
    ready: HashMap<Key, (Arc<Skill>, Instant)>,
    reading: HashMap<Key, Arc<Reading>>,
    bytes: usize,
    reads: u64,
}

struct Reading {
    began: Instant,
    result: OnceLock<Result<Arc<Skill>>>,
}

impl Shelf {
    pub fn new(layout: &Layout, config: &LoadConfig) -> Self {
        Self(Arc::new(Shared {
            layout: layout.clone(),
            capacity: (config.cache_mib * MIB as f64) as usize,
            timeout: Duration::from_millis(config.timeout_ms),
            contents: Mutex::default(),
            arrival: Condvar::new(),
        }))
    }

    pub(super) fn get(&self, edition: &Edition, from_copy: bool) -> Result<Arc<Skill>> {
        let key = (edition.label(), from_copy);
        let mut contents = self.contents();
        if let Some((skill, used)) = contents.ready.get_mut(&key) {
            *used = Instant::now();
            return Ok(Arc::clone(skill));
        }
        let reading = match contents.reading.get(&key) {
            Some(reading) => Arc::clone(reading),
            None => {
                // A read from a hung disk can't be interrupted, only left behind on a thread of its own.
                let (shelf, edition, reader_key) = (self.clone(), edition.clone(), key.clone());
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

    /// Reads on this thread, and not at all once the shelf is full or while another thread does.
    pub(super) fn stock(&self, offer: &Offer) -> Option<Arc<Skill>> {
        let key = (offer.edition.label(), offer.from_copy);
        let mut contents = self.contents();
        if contents.ready.contains_key(&key) || contents.reading.contains_key(&key) || contents.bytes >= self.0.capacity
        {
            return contents.ready.get(&key).map(|(skill, _)| Arc::clone(skill));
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

    fn read(&self, edition: &Edition, key: Key) -> Option<Arc<Skill>> {
        let (_, from_copy) = key;
        let result = if from_copy { edition.read_copy(&self.0.layout) } else { edition.read(&self.0.layout) };
        let skill = result.as_ref().ok().cloned();
        let mut contents = self.contents();
        contents.reading.remove(&key)?.result.set(result).ok();
        self.0.arrival.notify_all();
        contents.add(key, Arc::clone(skill.as_ref()?), self.0.capacity);
        skill
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Contents {
    fn begin(&mut self, key: Key) -> Arc<Reading> {
        let reading = Arc::new(Reading { began: Instant::now(), result: OnceLock::new() });
        self.reads += 1;
        self.reading.insert(key, Arc::clone(&reading));
        reading
    }

    /// The least recently used make room.
    fn add(&mut self, key: Key, skill: Arc<Skill>, capacity: usize) {
        let weight = |skill: &Skill| skill.documents().map(|document| document.source.text.len()).sum::<usize>();
        self.bytes += weight(&skill);
        self.ready.insert(key, (skill, Instant::now()));
        while self.bytes > capacity
            && let Some(oldest) = self.ready.iter().min_by_key(|(_, (_, used))| used).map(|(key, _)| key.clone())
        {
            self.bytes -= self.ready.remove(&oldest).map_or(0, |(skill, _)| weight(&skill));
        }
    }
}
