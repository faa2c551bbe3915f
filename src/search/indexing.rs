//! Builds the index of a view's skills, and trains it on their own examples.

use rayon::prelude::*;

use super::calibration::Calibration;
use super::index::{Index, MEANING, SkillEntry};
use super::material::Material;
use super::message::LibraryUsage;
use super::model::Meanings;
use super::phrases::Phrases;
use super::profile::{self, SkillVectors};
use super::retrieve::TextOrigin;
use super::sparse::{Cell, transpose};
use super::store::Lists;
use super::tokens::Tokens;
use super::vocabulary::{Counts, TextVector, Vocabulary};
use super::{calibrate, normalize, rerank, terms};

/// An input is less like one description than like the mean of many examples. This much makes up for it.
const DESCRIPTION_BOOST: f32 = 0.25;

impl Index {
    /// `vector_share` is the weight of vector similarity; keyword relevance has the rest.
    pub fn build(skills: &[Material], vector_share: f32, meanings: &Meanings) -> Self {
        let count = |text: &String| terms::count(&normalize(text));
        let (counts, not_for): (Vec<Vec<_>>, Vec<_>) =
            skills.par_iter().map(|skill| (skill.texts.iter().map(count).collect(), count(&skill.not_for))).unzip();
        let mean = |total: f32| total / skills.len().max(1) as f32;
        let richness = mean(skills.iter().map(Material::richness).sum());
        let vocabulary = Vocabulary::new(&counts, not_for.iter(), richness);

        let texts: Vec<Vec<TextVector>> = counts
            .into_par_iter()
            .zip(skills)
            .map(|(counts, skill)| vectors(skill, &counts, &vocabulary, meanings))
            .collect();

        let mean_length = mean(texts.iter().map(|texts| profile::word_count(texts)).sum()).max(1.0);
        let (profiles, entries): (Vec<_>, Vec<_>) = skills
            .par_iter()
            .zip(&texts)
            .zip(not_for)
            .map(|((skill, texts), not_for)| {
                let not_for = vocabulary.vector(&not_for, meanings.of(&skill.not_for));
                let profile = profile::build(texts, &not_for, profile::word_count(texts) / mean_length, &vocabulary);
                let entry = entry(skill, &profile);
                (profile, entry)
            })
            .unzip();
        let centroids = profiles.iter().map(|profile| &profile.centroid).collect();
        let disclaimed = profiles.iter().map(|profile| &profile.disclaimed).collect();
        let profiles: Lists<Cell> = profiles.into_iter().map(|profile| profile.cells).collect();

        let mix = mix(vector_share, richness, meanings);
        let mut index = Self {
            names: skills.iter().map(|skill| skill.name).collect(),
            entries: entries.into(),
            keywords: Phrases::new(skills.iter().map(|skill| &*skill.keywords)),
            exclusions: Phrases::new(skills.iter().map(|skill| skill.exclusions)),
            usage: LibraryUsage::of(skills),
            postings: transpose(&profiles, vocabulary.len()),
            profiles,
            vocabulary,
            centroids,
            disclaimed,
            tokens: Tokens::new(skills, meanings),
            mix: mix.to_vec().into(),
            background: mix[MEANING] * meanings.background,
            // `learn` sets these two, and needs the rest of the index to do so.
            corrections: rerank::train(&[], 0, 0, &meanings.calibration),
            pivot: 0.0,
        };
        index.learn(skills, &texts, richness, &meanings.calibration);
        index
    }

    /// Routes the library's own examples, each left out in turn, and learns from where they go.
    fn learn(&mut self, skills: &[Material], texts: &[Vec<TextVector>], richness: f32, calibration: &Calibration) {
        let learnt = skills.iter().enumerate().filter(|(_, skill)| skill.can_be_learnt());
        let rows: Vec<_> = learnt.flat_map(|(id, skill)| (0..skill.texts.len()).map(move |text| (id, text))).collect();
        let rivals = rerank::rivals_per_lesson(rows.len());
        let route = |&(skill, text): &(usize, usize)| {
            let vector = &texts[skill][text];
            let mut found = self.retrieve(vector, TextOrigin::Skill(skill as u32), rivals, &[]).shortlist;
            let best = skills[skill].is_sample(text).then(|| found.first().map_or(0.0, |best| best.weight));
            found.retain(|cell| skills[cell.id as usize].can_be_learnt());
            (rerank::Lesson { vector, skill: skill as u32, candidates: found }, best)
        };
        let (lessons, samples): (Vec<_>, Vec<_>) = rows.par_iter().map(route).unzip();
        self.pivot = calibrate::pivot(samples.into_iter().flatten().collect(), richness, calibration);
        self.corrections = rerank::train(&lessons, skills.len(), self.postings.len(), calibration);
    }
}

/// One for each of the skill's texts.
fn vectors(skill: &Material, counts: &[Counts], vocabulary: &Vocabulary, meanings: &Meanings) -> Vec<TextVector> {
    counts.iter().zip(&skill.texts).map(|(counts, text)| vocabulary.vector(counts, meanings.of(text))).collect()
}

fn entry(skill: &Material, profile: &SkillVectors) -> SkillEntry {
    SkillEntry {
        priority: skill.priority,
        own_threshold: skill.threshold.unwrap_or(f64::NAN),
        norms: profile.norms,
        boost: 1.0 + DESCRIPTION_BOOST * (1.0 - skill.richness()),
    }
}

/// The weights of wording, keywords and meaning.
fn mix(vector_share: f32, richness: f32, meanings: &Meanings) -> [f32; 3] {
    let rest = 1.0 - vector_share;
    if meanings.dimensions() == 0 {
        return [vector_share, rest, 0.0];
    }
    // A model's vectors take the place of the built-in ones, which then count with the keywords.
    let trusted = vector_share * (1.0 + (meanings.calibration.trust - 1.0) * richness);
    [rest / 2.0, rest / 2.0, trusted / (1.0 - meanings.background)].map(|weight| weight / (trusted + rest))
}
