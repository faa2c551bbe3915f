//! The library while it is served. A reload makes a whole new loader and swaps it in, so a request sees one state.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, OnceLock};

use super::ServeOptions;
use super::metrics::Metrics;
use super::mutex::lock;
use super::public_names::PublicNames;
use crate::library::FileState;
use crate::load::{Delivery, Loader, LoaderSettings, Popularity, Strategy};
use crate::report::phrase::count;
use crate::report::{Error, Result};

pub struct LiveLibrary {
    pub options: ServeOptions,
    pub metrics: Metrics,
    current: Mutex<Arc<ServedSnapshot>>,
    /// Held for the length of a reload.
    reloading: Mutex<()>,
    /// Why the store could not be read at the last try.
    outage: Mutex<Option<String>>,
    popularity: Mutex<Popularity>,
    /// What stderr has been told since the last poll.
    reported: Mutex<HashSet<String>>,
}

pub struct ServedSnapshot {
    pub loader: Arc<Loader>,
    public_names: OnceLock<PublicNames>,
    /// Why the loader does not match the files as they are now.
    trouble: Option<String>,
    /// The state of versions.json just before it was read.
    release: Option<FileState>,
    /// Covers all the files, as they were just before they were read.
    fingerprint: u64,
    /// Whether it serves by a versions.json.
    has_state: bool,
}

impl LiveLibrary {
    pub fn start(options: ServeOptions) -> Result<Self> {
        let outage = options.source.sync()?;
        let snapshot = ServedSnapshot::take(&options, None)?;
        let popularity = match options.strategy {
            Strategy::Preload => Popularity::from_log(&snapshot.loader).inspect_err(options.warn).unwrap_or_default(),
            Strategy::Eager | Strategy::Lazy => Popularity::default(),
        };
        options.strategy.prepare(&snapshot.loader, &popularity.most_used(&snapshot.loader));
        let live = Self {
            options,
            metrics: Metrics::default(),
            current: Arc::new(snapshot).into(),
            reloading: Mutex::default(),
            outage: outage.into(),
            popularity: popularity.into(),
            reported: Mutex::default(),
        };
        live.report(&live.problems());
        Ok(live)
    }

    /// The state to answer from. A rollback can't wait for the next poll, so versions.json is looked at every time.
    pub fn snapshot(&self) -> Arc<ServedSnapshot> {
        let is_stale =
            |snapshot: &ServedSnapshot| FileState::of(&self.options.source.layout.state_file()) != snapshot.release;
        if is_stale(&self.latest()) {
            self.reopen_if(is_stale);
        }
        self.latest()
    }

    /// The state as it was last read.
    pub fn latest(&self) -> Arc<ServedSnapshot> {
        Arc::clone(&lock(&self.current))
    }

    pub fn poll(&self) {
        lock(&self.reported).clear();
        self.sync();
        self.reopen_if(|snapshot| {
            snapshot.trouble.is_some() || snapshot.fingerprint != self.options.source.layout.fingerprint()
        });
    }

    /// Says whether what is served is now up to date.
    pub fn reload(&self) -> bool {
        self.sync();
        self.reopen_if(|_| true);
        self.troubles(&self.latest()).is_empty()
    }

    /// Why the snapshot may be out of date.
    pub fn troubles(&self, snapshot: &ServedSnapshot) -> Vec<String> {
        lock(&self.outage).iter().chain(&snapshot.trouble).cloned().collect()
    }

    /// All that is wrong at present.
    pub fn problems(&self) -> Vec<String> {
        let snapshot = self.latest();
        [self.troubles(&snapshot), snapshot.loader.degraded()].concat()
    }

    /// Takes note of an answer that is going out.
    pub fn sent(&self, answer: &Delivery, loader: &Arc<Loader>) {
        self.report(&answer.degraded);
        self.metrics.count_answer(answer);
        let mut popularity = lock(&self.popularity);
        for loaded in &answer.skills {
            popularity.count(&loaded.skill.name);
        }
        let follow_ups = self.options.strategy.follow_ups(&answer.skills);
        if !follow_ups.is_empty() {
            let loader = Arc::clone(loader);
            // Not on a shared pool, which a hung disk would use up.
            std::thread::spawn(move || {
                for name in &follow_ups {
                    loader.preload(name);
                }
            });
        }
    }

    /// Each problem goes to stderr once a poll, for as long as it lasts.
    pub fn report(&self, problems: &[String]) {
        for problem in problems {
            let is_new = lock(&self.reported).insert(problem.clone());
            if is_new {
                (self.options.warn)(&Error::new(problem));
            }
        }
    }

    fn sync(&self) {
        let outage = self.options.source.sync().unwrap_or_else(|error| Some(error.to_string()));
        if outage.is_some() {
            self.metrics.count_failure("store");
        }
        *lock(&self.outage) = outage;
    }

    fn reopen_if(&self, is_due: impl Fn(&ServedSnapshot) -> bool) {
        let reloading = lock(&self.reloading);
        let old = self.latest();
        if is_due(&old) {
            // Malloc keeps what a thread has freed, so reloading on each request's own thread would make the server grow.
            let new = rayon::scope(|_| ServedSnapshot::take(&self.options, Some(&old)));
            let new = new.unwrap_or_else(|error| old.troubled(&error, old.release.clone(), old.fingerprint));
            if new.trouble.is_some() {
                self.metrics.count_failure("reload");
            }
            if !Arc::ptr_eq(&new.loader, &old.loader) {
                let most_used = lock(&self.popularity).most_used(&new.loader);
                self.options.strategy.prepare(&new.loader, &most_used);
                self.metrics.count_reload();
                (self.options.inform)(&format!("Reloaded {}.", count(new.loader.names().count(), "skill")));
            }
            *lock(&self.current) = Arc::new(new);
        }
        drop(reloading);
        self.report(&self.problems());
    }
}

impl ServedSnapshot {
    /// What can't be read is made good from the old snapshot, if there is one.
    fn take(options: &ServeOptions, old: Option<&Self>) -> Result<Self> {
        let _held = options.source.hold()?;
        let layout = &options.source.layout;
        let release = FileState::of(&layout.state_file());
        let fingerprint = layout.fingerprint();
        let has_state = release.is_some() && !layout.is_plain();
        let open = |settings, trouble| {
            // Without its state a library serves its latest versions, drafts and withdrawn ones among them.
            if !has_state && old.is_some_and(|old| old.has_state) {
                return Err(Error::new("versions.json is gone"));
            }
            let loader = Loader::open(layout, settings, options.profile.as_deref())?.into();
            Ok(Self {
                loader,
                public_names: OnceLock::new(),
                trouble,
                release: release.clone(),
                fingerprint,
                has_state,
            })
        };

        let error = match LoaderSettings::read(layout).and_then(|settings| open(settings, None)) {
            Ok(snapshot) => return Ok(snapshot),
            Err(error) => error,
        };
        let Some(old) = old else { return Err(error) };
        // A slip in the settings must not hold up a rollback.
        let trouble = format!("the last good settings are in use: {error}");
        let with_old_settings = open(old.loader.settings.clone(), Some(trouble));
        Ok(with_old_settings.unwrap_or_else(|error| old.troubled(&error, release.clone(), fingerprint)))
    }

    fn troubled(&self, error: &Error, release: Option<FileState>, fingerprint: u64) -> Self {
        Self {
            loader: Arc::clone(&self.loader),
            public_names: OnceLock::new(),
            trouble: Some(format!("the last good library is served: {error}")),
            release,
            fingerprint,
            has_state: self.has_state,
        }
    }

    pub fn public_names(&self) -> &PublicNames {
        self.public_names.get_or_init(|| PublicNames::of(&self.loader))
    }
}
