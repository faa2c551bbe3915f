//! Everything that ranking needs, made once from a view's skills and kept in the cache.

use bytemuck::{Pod, Zeroable};

use super::message::LibraryUsage;
use super::phrases::Phrases;
use super::profile::Norms;
use super::rerank::Corrections;
use super::sparse::Cell;
use super::store::{Array, Lists, stored};
use super::tokens::Tokens;
use super::vocabulary::Vocabulary;

/// The three parts of a similarity, by their positions in [`Index::mix`].
pub const WORDING: usize = 0;
pub const KEYWORDS: usize = 1;
pub const MEANING: usize = 2;

pub struct Index {
    pub names: Lists<u8>,
    pub entries: Array<SkillEntry>,
    pub keywords: Phrases,
    pub exclusions: Phrases,
    pub usage: LibraryUsage,
    pub vocabulary: Vocabulary,
    /// For each skill, its terms.
    pub profiles: Lists<Cell>,
    /// For each term, its skills.
    pub postings: Lists<Cell>,
    /// The model's part of the profiles: a row for each skill.
    pub centroids: Lists<f32>,
    /// For each skill, what its "Not for …" clause adds to its centroid.
    pub disclaimed: Lists<f32>,
    pub corrections: Corrections,
    pub tokens: Tokens,
    /// The weights of wording, keywords and meaning.
    pub mix: Array<f32>,
    /// The similarity that the model's part gives to texts that have nothing in common.
    pub background: f32,
    /// The similarity that scores 0.7.
    pub pivot: f32,
}

stored!(Index {
    names,
    entries,
    keywords,
    exclusions,
    usage,
    vocabulary,
    profiles,
    postings,
    centroids,
    disclaimed,
    corrections,
    tokens,
    mix,
    background,
    pivot
});

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SkillEntry {
    pub priority: i64,
    /// NaN when the skill has none of its own.
    pub own_threshold: f64,
    pub norms: Norms,
    /// What its similarity is multiplied by, to make up for having few examples.
    pub boost: f32,
}

impl SkillEntry {
    pub fn threshold(&self, default: f64) -> f64 {
        if self.own_threshold.is_nan() { default } else { self.own_threshold }
    }
}

impl Index {
    pub fn has_model(&self) -> bool {
        !self.centroids.items.is_empty()
    }
}
