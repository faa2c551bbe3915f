//! What a model makes of a library's texts, kept in the cache so that an edit embeds only what changed.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::Model;
use crate::report::Result;
use crate::search::cache::{Cache, CacheKey};
use crate::search::calibration::{Calibration, NO_MODEL};
use crate::search::dense;
use crate::search::material::Material;
use crate::search::store::{Array, Lists, stored};

/// Their mean similarity is what a model gives to texts with nothing in common: near 0 for some, 0.7 for others.
pub const UNRELATED: [&str; 6] = [
    "What time does the museum close on Sundays?",
    "Converts audio files between formats.",
    "my dog keeps chewing the sofa",
    "Calculate the interest on a ten-year loan",
    "A guide to growing tomatoes indoors",
    "who scored in last night's match",
];

/// How many vectors of texts that are gone stay in the cache, for other views and branches.
const SPARE_VECTORS: usize = 2000;

/// What a model makes of a text. Without a model, every part is empty.
#[derive(Clone, Default)]
pub struct Embedding {
    /// The model's own vector, with a length of 1.
    pub meaning: Arc<[f32]>,
    /// `meaning` with the mean state of an inner layer added, if the calibration names one.
    pub(super) with_inner: Arc<[f32]>,
    /// As [`pack`](crate::search::packed_tokens::pack) gives them.
    pub tokens: Arc<[u64]>,
}

impl Embedding {
    /// What the reranker learns from.
    pub fn detail(&self) -> &[f32] {
        if self.with_inner.is_empty() { &self.meaning } else { &self.with_inner }
    }
}

pub struct Meanings {
    embeddings: HashMap<CacheKey, Embedding>,
    none: Embedding,
    /// The similarity of texts that have nothing in common.
    pub background: f32,
    pub calibration: Calibration,
}

/// A row for each text.
struct StoredEmbeddings {
    texts: Array<CacheKey>,
    meanings: Lists<f32>,
    with_inner: Lists<f32>,
    tokens: Lists<u64>,
}

stored!(StoredEmbeddings { texts, meanings, with_inner, tokens });

impl StoredEmbeddings {
    fn new(rows: &[(CacheKey, Embedding)]) -> Self {
        Self {
            texts: rows.iter().map(|(key, _)| *key).collect::<Vec<_>>().into(),
            meanings: rows.iter().map(|(_, embedding)| &embedding.meaning).collect(),
            with_inner: rows.iter().map(|(_, embedding)| &embedding.with_inner).collect(),
            tokens: rows.iter().map(|(_, embedding)| &embedding.tokens).collect(),
        }
    }

    fn by_text(self) -> HashMap<CacheKey, Embedding> {
        let embedding = |row| Embedding {
            meaning: self.meanings.get(row).into(),
            with_inner: self.with_inner.get(row).into(),
            tokens: self.tokens.get(row).into(),
        };
        self.texts.iter().enumerate().map(|(row, key)| (*key, embedding(row))).collect()
    }
}

impl Meanings {
    /// Only the texts that the cache lacks go through the model.
    pub fn of_skills(skills: &[Material], model: Option<&Model>, cache: &Cache) -> Result<Self> {
        let mut meanings =
            Self { embeddings: HashMap::new(), none: Embedding::default(), background: 0.0, calibration: NO_MODEL };
        let Some(model) = model else { return Ok(meanings) };
        // All are collected first, so that the error is the first skill's whichever thread ends first.
        let readable: Vec<_> = skills.par_iter().map(|skill| model.require_readable(skill)).collect();
        readable.into_iter().collect::<Result<()>>()?;

        meanings.embeddings = embeddings(skills, model, &cache.for_models())?;
        meanings.background = meanings.similarity_of_unrelated();
        meanings.calibration = model.calibration;
        Ok(meanings)
    }

    fn similarity_of_unrelated(&self) -> f32 {
        let unrelated = UNRELATED.map(|text| &*self.of(text).meaning);
        let pairs = (0..unrelated.len()).flat_map(|a| (0..a).map(move |b| (unrelated[a], unrelated[b])));
        let cosines: Vec<f32> = pairs.map(|(a, b)| dense::dot(a, b)).collect();
        (cosines.iter().sum::<f32>() / cosines.len() as f32).clamp(0.0, 0.95)
    }

    pub fn of(&self, text: &str) -> &Embedding {
        if self.embeddings.is_empty() {
            return &self.none;
        }
        self.embeddings.get(&CacheKey::of(&text)).unwrap_or(&self.none)
    }

    pub fn dimensions(&self) -> usize {
        self.embeddings.values().next().map_or(0, |any| any.meaning.len())
    }
}

/// The embedding of each of the skills' texts, by the key of the text. In the cache, a key also covers the prompt.
fn embeddings(skills: &[Material], model: &Model, cache: &Cache) -> Result<HashMap<CacheKey, Embedding>> {
    let name = (model.encoder_key, model.calibration.inner_layer);
    let mut known = cache.read(&name).map(StoredEmbeddings::by_text).unwrap_or_default();
    let mut found = Vec::new();
    let mut missing = Vec::new();
    for (text, prompt) in model.prompts_by_text(skills) {
        match known.remove(&CacheKey::of(&(prompt, text))) {
            Some(embedding) => found.push(((prompt, text), embedding)),
            None => missing.push((prompt, text)),
        }
    }
    if !missing.is_empty() {
        found.extend(missing.iter().copied().zip(model.embed_prompted(missing.iter().copied())?));
        let used = found.iter().map(|(prompted, embedding)| (CacheKey::of(prompted), embedding.clone()));
        let kept: Vec<_> = used.chain(known.into_iter().take(SPARE_VECTORS)).collect();
        cache.write(&name, &StoredEmbeddings::new(&kept));
    }
    Ok(found.into_iter().map(|((_, text), embedding)| (CacheKey::of(&text), embedding)).collect())
}
