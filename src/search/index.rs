//! Everything that ranking needs, made once from a view's skills and kept in the cache.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::material::Material;
use super::model::Meanings;
use super::phrases::Phrases;
use super::profile::{self, Norms};
use super::retrieve::Source;
use super::sparse::{Cell, transpose};
use super::store::{Array, Lists, stored};
use super::vocabulary::{Vector, Vocabulary};
use super::{calibrate, normalize, rerank, terms};

/// An input is less like one description than like the mean of many examples. This much makes up for it.
const DESCRIPTION_BOOST: f32 = 0.25;

pub struct Index {
    pub names: Lists<u8>,
    pub entries: Array<Entry>,
    pub keywords: Phrases,
    pub exclusions: Phrases,
    pub vocabulary: Vocabulary,
    /// For each skill, its terms.
    pub profiles: Lists<Cell>,
    /// For each term, its skills.
    pub postings: Lists<Cell>,
    /// For each skill, what the reranker has learnt.
    pub corrections: Lists<Cell>,
    /// The weight of each part of a [`Vector`].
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
    vocabulary,
    profiles,
    postings,
    corrections,
    mix,
    background,
    pivot
});

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Entry {
    pub priority: i64,
    /// NaN when the skill has none of its own.
    threshold: f64,
    pub norms: Norms,
    pub boost: f32,
}

impl Entry {
    pub fn threshold(&self, default: f64) -> f64 {
        if self.threshold.is_nan() { default } else { self.threshold }
    }
}

impl Index {
    /// `vector_share` is the weight of vector similarity; keyword relevance has the rest.
    pub fn build(skills: &[Material], vector_share: f32, meanings: &Meanings) -> Self {
        let count = |text: &String| terms::count(&normalize(text));
        let (counts, not_for): (Vec<Vec<_>>, Vec<_>) =
            skills.par_iter().map(|skill| (skill.texts.iter().map(count).collect(), count(&skill.not_for))).unzip();
        let mean = |total: f32| total / skills.len().max(1) as f32;
        let richness = mean(skills.iter().map(Material::richness).sum());
        let vocabulary = Vocabulary::new(&counts, not_for.iter(), richness);
        let vectors = |(counts, skill): (Vec<_>, &Material)| {
            counts.iter().zip(&skill.texts).map(|(counts, text)| vocabulary.vector(counts, meanings.of(text))).collect()
        };
        let texts: Vec<Vec<Vector>> = counts.into_par_iter().zip(skills).map(vectors).collect();

        let mean_length = mean(texts.iter().map(|texts| profile::word_count(texts)).sum()).max(1.0);
        let describe = |((skill, texts), not_for): ((&Material, &Vec<_>), _)| {
            let not_for = vocabulary.vector(&not_for, meanings.of(&skill.not_for));
            let (cells, norms) = profile::build(texts, &not_for, profile::word_count(texts) / mean_length, &vocabulary);
            let boost = 1.0 + DESCRIPTION_BOOST * (1.0 - skill.richness());
            (cells, Entry { priority: skill.priority, threshold: skill.threshold.unwrap_or(f64::NAN), norms, boost })
        };
        let (profiles, entries): (Vec<_>, Vec<_>) = skills.par_iter().zip(&texts).zip(not_for).map(describe).unzip();
        let profiles: Lists<Cell> = profiles.into_iter().collect();

        let rest = 1.0 - vector_share;
        // A model's vectors take the place of the built-in ones, which then count with the keywords.
        let mix = match meanings.dimensions() {
            0 => [vector_share, rest, 0.0],
            _ => [rest / 2.0, rest / 2.0, vector_share / (1.0 - meanings.background)],
        };
        let mut index = Self {
            names: skills.iter().map(|skill| skill.name).collect(),
            entries: entries.into(),
            keywords: Phrases::new(skills.iter().map(|skill| &*skill.keywords)),
            exclusions: Phrases::new(skills.iter().map(|skill| skill.exclusions)),
            postings: transpose(&profiles, vocabulary.len() + meanings.dimensions()),
            profiles,
            vocabulary,
            corrections: Lists::from_iter([[]]),
            mix: mix.to_vec().into(),
            background: mix[2] * meanings.background,
            pivot: 0.0,
        };
        index.learn(skills, &texts, richness);
        index
    }

    /// Routes the library's own examples, each left out in turn, and learns from where they go.
    fn learn(&mut self, skills: &[Material], texts: &[Vec<Vector>], richness: f32) {
        let learnt = skills.iter().enumerate().filter(|(_, skill)| skill.can_be_learnt());
        let rows: Vec<_> = learnt.flat_map(|(n, skill)| (0..skill.texts.len()).map(move |text| (n, text))).collect();
        let rivals = rerank::rivals_per_lesson(rows.len());
        let route = |&(skill, text): &(usize, usize)| {
            let vector = &texts[skill][text];
            let mut found = self.retrieve(vector, Source::Skill(skill as u32), rivals, &[]).shortlist;
            let best = skills[skill].is_sample(text).then(|| found.first().map_or(0.0, |best| best.weight));
            found.retain(|cell| skills[cell.id as usize].can_be_learnt());
            (rerank::Lesson { vector, skill: skill as u32, candidates: found }, best)
        };
        let (lessons, samples): (Vec<_>, Vec<_>) = rows.par_iter().map(route).unzip();
        self.pivot = calibrate::pivot(samples.into_iter().flatten().collect(), richness, self.has_model());
        self.corrections = rerank::train(&lessons, skills.len(), self.postings.len());
    }

    pub fn has_model(&self) -> bool {
        self.postings.len() > self.vocabulary.len()
    }
}
