//! Which skills a server reads before they are asked for.

use std::cmp::Reverse;
use std::collections::HashMap;

use rayon::prelude::*;

use super::{Loaded, Loader};
use crate::report::Result;
use crate::trace::{Log, Retrieval};

const MOST_USED: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Strategy {
    /// All of them, as far as the memory cache holds them
    Eager,
    /// None: only the index is kept until a skill is needed
    Lazy,
    /// The persistent and the most used, and the `next_skills` of whatever is loaded
    Preload,
}

/// How often each skill was loaded.
#[derive(Default)]
pub struct Popularity(HashMap<String, u64>);

impl Popularity {
    pub fn from_log(loader: &Loader) -> Result<Self> {
        let mut popularity = Self::default();
        Log::of(&loader.layout).read(|retrieval: Retrieval| {
            for loaded in &retrieval.loaded {
                popularity.count(&loaded.skill);
            }
        })?;
        Ok(popularity)
    }

    pub fn count(&mut self, skill: &str) {
        *self.0.entry(skill.into()).or_default() += 1;
    }

    pub fn most_used<'a>(&self, loader: &'a Loader) -> Vec<&'a str> {
        let mut used: Vec<_> = loader.names().filter_map(|name| Some((Reverse(self.0.get(name)?), name))).collect();
        used.sort_unstable();
        used.into_iter().take(MOST_USED).map(|(_, name)| name).collect()
    }
}

impl Strategy {
    pub fn prepare(self, loader: &Loader, most_used: &[&str]) {
        match self {
            Self::Eager => {
                let names: Vec<_> = loader.names().collect();
                names.par_iter().for_each(|name| {
                    loader.preload(name);
                });
            }
            Self::Lazy => {}
            Self::Preload => {
                let names = loader.persistent().iter().map(String::as_str).chain(most_used.iter().copied());
                let skills: Vec<_> = names.filter_map(|name| loader.preload(name)).collect();
                for name in skills.iter().flat_map(|skill| &skill.next_skills) {
                    loader.preload(name);
                }
            }
        }
    }

    /// What to read once these skills have gone out.
    pub fn follow_ups(self, loaded: &[Loaded]) -> Vec<String> {
        if self != Self::Preload {
            return Vec::new();
        }
        loaded.iter().flat_map(|given| given.skill.next_skills.clone()).collect()
    }
}
