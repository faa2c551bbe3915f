//! The evidence of a view's bodies, which is made or read when first needed: many commands never ask what to load.

use std::sync::{Arc, OnceLock};

use super::BodyEvidence;
use crate::search::cache::{Cache, CacheKey};
use crate::search::material::{Material, body_of};
use crate::skill::Skill;

#[derive(Clone)]
pub struct Bodies {
    skills: Vec<Arc<Skill>>,
    cache: Cache,
    indexed: Arc<OnceLock<Indexed>>,
}

struct Indexed {
    /// Its name in the cache. `None` if no body is read.
    key: Option<CacheKey>,
    evidence: BodyEvidence,
}

impl Bodies {
    pub fn of(skills: &[Arc<Skill>], cache: &Cache) -> Self {
        Self { skills: skills.to_vec(), cache: cache.clone(), indexed: Arc::default() }
    }

    /// The bodies that had this [`key`](Self::key), if the cache still holds them.
    pub fn recall(key: Option<CacheKey>, cache: &Cache) -> Option<Self> {
        let evidence = match key {
            Some(key) => cache.read(&key)?,
            None => BodyEvidence::none(),
        };
        Some(Self { indexed: Arc::new(Indexed { key, evidence }.into()), ..Self::of(&[], cache) })
    }

    pub fn key(&self) -> Option<CacheKey> {
        self.indexed().key
    }

    pub fn evidence(&self) -> &BodyEvidence {
        &self.indexed().evidence
    }

    /// Indexes the bodies now, so that the skills need not stay in memory.
    pub fn release_skills(&mut self) {
        self.indexed();
        self.skills = Vec::new();
    }

    fn indexed(&self) -> &Indexed {
        if let Some(indexed) = self.indexed.get() {
            return indexed;
        }
        // Reading a large file uses every thread, so it can't be done while others wait for the lock.
        let indexed = self.index();
        self.indexed.get_or_init(|| indexed)
    }

    fn index(&self) -> Indexed {
        let bodies: Vec<_> = self.skills.iter().map(|skill| body_of(skill)).collect();
        if bodies.iter().all(Option::is_none) {
            return Indexed { key: None, evidence: BodyEvidence::none() };
        }
        let materials: Vec<_> = self.skills.iter().map(|skill| Material::of(skill)).collect();
        let key = CacheKey::of(&("evidence", &materials, bodies));
        let evidence = self.cache.read(&key).unwrap_or_else(|| {
            let evidence = BodyEvidence::build(&materials);
            self.cache.write(&key, &evidence);
            evidence
        });
        Indexed { key: Some(key), evidence }
    }
}
