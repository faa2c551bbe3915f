//! The router: which skill takes an input, and why.
//!
//! `indexing` turns each skill's `material` into `terms`, vectors and a `profile`, which make up the `index`.
//! An input is read as a `message`. Its request, and each part of the request, goes through `retrieve`, `rerank`,
//! `calibrate` and `decide`. `combine` merges the results into one ranking.
//! Skills' bodies have an index of their own, which gives `evidence`.

mod cache;
mod calibrate;
mod calibration;
mod combine;
mod decide;
mod dense;
mod description;
mod evidence;
mod explain;
mod index;
mod indexing;
mod likeness;
mod material;
mod message;
mod model;
mod packed_tokens;
mod phrases;
mod profile;
mod ranker;
mod rerank;
mod retrieve;
mod sparse;
pub mod store;
mod terms;
mod tokens;
mod vocabulary;
mod whitening;

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use crate::text::normalize;
pub use decide::{Contestant, order};
pub use description::Description;
pub use explain::{Explanation, HowRead};
pub use material::{RoutingQuestion, body_of, is_specific};
pub use message::AsideReason;
pub use ranker::{BuiltRouter, Message, Ranker, check_length};
pub use store::expect_one_message;

use crate::document::MIB;
use crate::library::{Config, Layout, Library, Stamp, View};
use crate::report::Result;
use crate::skill::Skill;
use cache::{Cache, CacheKey, Shortcut};
use evidence::Bodies;
use index::Index;
use material::Material;
use model::Meanings;
use ranker::{Remembered, SearchSettings};

pub const MAX_INPUT_BYTES: usize = MIB as usize;

/// How many hits are kept for each held-out text.
const HELD_OUT_HITS: usize = 5;

pub struct Router {
    /// The skills that compete for inputs, sorted by name. Persistent skills are left out.
    skills: Vec<Arc<Skill>>,
    skills_key: CacheKey,
    question: RoutingQuestion,
    ranker: Ranker,
    cache: Cache,
    /// Made when first asked for.
    as_host: OnceLock<Box<Router>>,
}

#[derive(Debug, Clone)]
pub struct Ranking {
    pub hits: Vec<Hit>,
}

impl Ranking {
    /// The skill that takes the input, if any does.
    pub fn routed(&self) -> Option<&Hit> {
        self.hits.first().filter(|hit| hit.triggered)
    }
}

#[derive(Debug, Clone)]
pub struct Hit {
    pub skill: Arc<Skill>,
    pub score: f64,
    pub triggered: bool,
    /// A keyword of the skill that occurs in the input.
    pub keyword: Option<String>,
    /// An exclusion of the skill that occurs in the input.
    pub exclusion: Option<String>,
}

/// One of a skill's examples, ranked as if the skill did not have it.
#[derive(Debug, Clone)]
pub struct HeldOut {
    pub skill: Arc<Skill>,
    pub text: String,
    pub hits: Vec<Hit>,
}

impl Router {
    pub fn new(library: &Library, view: &View) -> Result<Self> {
        Self::of(&library.layout, &library.config, view)
    }

    pub fn of(layout: &Layout, config: &Config, view: &View) -> Result<Self> {
        Self::answering(RoutingQuestion::WhatToLoad, layout, config, view)
    }

    pub fn answering(question: RoutingQuestion, layout: &Layout, config: &Config, view: &View) -> Result<Self> {
        let skills = view.competing().into_iter().cloned().collect();
        Self::build(question, skills, SearchSettings::of(layout, config)?, Cache::of(layout))
    }

    /// The router of the same skills that says what a host would pick.
    pub fn as_host(&self) -> Result<&Self> {
        if let Some(router) = self.as_host.get() {
            return Ok(router);
        }
        // Building uses every thread, so it can't be done while others wait for the lock.
        let settings = self.ranker.settings.clone();
        let router = Self::build(RoutingQuestion::WhatAHostPicks, self.skills.clone(), settings, self.cache.clone())?;
        Ok(self.as_host.get_or_init(|| Box::new(router)))
    }

    fn build(
        question: RoutingQuestion,
        skills: Vec<Arc<Skill>>,
        settings: SearchSettings,
        cache: Cache,
    ) -> Result<Self> {
        let materials = materials(&skills, question);
        let skills_key = CacheKey::of(&materials);
        let key = settings.index_key(skills_key);
        let index = match cache.read(&key) {
            Some(index) => index,
            None => {
                let meanings = Meanings::of_skills(&materials, settings.model.as_deref(), &cache)?;
                let index = Index::build(&materials, settings.vector_share, &meanings);
                cache.write(&key, &index);
                index
            }
        };
        drop(materials);
        let bodies = match question {
            RoutingQuestion::WhatToLoad => Bodies::of(&skills, &cache),
            RoutingQuestion::WhatAHostPicks => Bodies::of(&[], &cache),
        };
        let versions = skills.iter().map(|skill| skill.version.to_string()).collect();
        let ranker = Ranker { index, settings, bodies, versions };
        Ok(Self { skills, skills_key, question, ranker, cache, as_host: OnceLock::new() })
    }

    /// The best `top_k` skills that match at all, the one that takes the input first.
    pub fn rank(&self, input: &str, top_k: usize) -> Result<Ranking> {
        let messages = self.ranker.read(&[input])?;
        Ok(Ranking { hits: self.hits(&self.ranker.rank(&messages[0], top_k)) })
    }

    /// Like `rank`, but by descriptions and triggers alone, which are what skills claim.
    pub fn rank_without_bodies(&self, input: &str, top_k: usize) -> Result<Ranking> {
        let message = Message { weighs_bodies: false, ..self.ranker.read(&[input])?.remove(0) };
        Ok(Ranking { hits: self.hits(&self.ranker.rank(&message, top_k)) })
    }

    /// Every example, ranked with itself left out.
    pub fn held_out(&self) -> Result<Vec<HeldOut>> {
        let materials = materials(&self.skills, self.question);
        let meanings = Meanings::of_skills(&materials, self.ranker.settings.model.as_deref(), &self.cache)?;
        let texts = materials
            .iter()
            .enumerate()
            .flat_map(|(skill, material)| material.example_texts().iter().map(move |text| (skill, text)));
        let rank = |(skill, text): (usize, &String)| {
            let hits = self.hits(&self.ranker.rank_example(skill, text, meanings.of(text), HELD_OUT_HITS));
            HeldOut { skill: Arc::clone(&self.skills[skill]), text: text.clone(), hits }
        };
        Ok(texts.collect::<Vec<_>>().into_par_iter().map(rank).collect())
    }

    /// A ranker of the same skills for each weight of vector similarity.
    pub fn reweighted(&self, vector_shares: &[f32]) -> Result<Vec<Ranker>> {
        let materials = materials(&self.skills, self.question);
        let settings = &self.ranker.settings;
        let meanings = Meanings::of_skills(&materials, settings.model.as_deref(), &self.cache)?;
        let ranker = |&vector_share: &f32| Ranker {
            index: Index::build(&materials, vector_share, &meanings),
            settings: SearchSettings { vector_share, ..settings.clone() },
            bodies: self.ranker.bodies.clone(),
            versions: self.ranker.versions.clone(),
        };
        Ok(vector_shares.iter().map(ranker).collect())
    }

    /// Lets [`Ranker::cached`] find this router by the name of its view, for as long as the stamp holds.
    fn remember(&self, view: &str, stamp: Stamp, note: impl serde::Serialize) {
        let note = Remembered { bodies: self.ranker.bodies.key(), versions: self.ranker.versions.clone(), note };
        self.cache.leave_shortcut(view, &Shortcut { stamp, skills: self.skills_key, note });
    }

    /// The skills that compete. A [`Contestant`] names its skill by its position here.
    pub fn skills(&self) -> &[Arc<Skill>] {
        &self.skills
    }

    pub fn into_ranker(mut self) -> Ranker {
        self.ranker.bodies.release_skills();
        self.ranker
    }

    fn hits(&self, candidates: &[Contestant]) -> Vec<Hit> {
        let hit = |candidate: &Contestant| Hit {
            skill: Arc::clone(&self.skills[candidate.skill]),
            score: candidate.score,
            triggered: candidate.triggered,
            keyword: candidate.keyword.map(String::from),
            exclusion: candidate.exclusion.map(String::from),
        };
        candidates.iter().map(hit).collect()
    }
}

fn materials(skills: &[Arc<Skill>], question: RoutingQuestion) -> Vec<Material<'_>> {
    let read = match question {
        RoutingQuestion::WhatToLoad => Material::of,
        RoutingQuestion::WhatAHostPicks => Material::listed,
    };
    skills.par_iter().map(|skill| read(skill)).collect()
}
