//! Ranks inputs with an index alone, so that a search need not read the skills again.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::cache::{Cache, Key};
use super::decide::Candidate;
use super::evidence::{Bodies, Evidence};
use super::index::Index;
use super::model::{Embedding, Model};
use super::retrieve::Source;
use super::vocabulary::Vector;
use super::{MAX_INPUT_BYTES, normalize, terms};
use crate::library::{Config, Layout};
use crate::report::{Error, Result};

/// The `search` section of the settings, checked and with its model loaded.
#[derive(Clone)]
pub(super) struct Settings {
    pub model: Option<Arc<Model>>,
    pub vector_share: f32,
    pub threshold: f64,
}

impl Settings {
    pub fn of(layout: &Layout, config: &Config) -> Result<Self> {
        let at = |pointer: &'static str| config.document.as_ref().map(|file| file.locate(&pointer.into()));
        let search = &config.search;
        let total = search.vector_weight + search.keyword_weight;
        if total <= 0.0 {
            let error = Error::new("both weights are 0, so nothing could match").hint("the defaults are 0.6 and 0.4");
            return Err(Error { location: at("/search/vector_weight"), ..error });
        }
        let load = |name: &String| Model::load(name, &layout.root, &Cache::of(layout), at("/search/model"));
        let model = search.model.as_ref().map(load).transpose()?;
        Ok(Self { model, vector_share: (search.vector_weight / total) as f32, threshold: search.threshold })
    }

    /// All that the index of these skills is made from.
    pub fn index_key(&self, skills: Key) -> Key {
        Key::of(&(skills, self.vector_share, self.model.as_ref().map(|model| model.key)))
    }
}

pub struct Ranker {
    pub(super) index: Index,
    pub(super) settings: Settings,
    pub(super) bodies: Bodies,
    /// Kept out of the index, which versions that route alike share.
    pub(super) versions: Vec<String>,
}

/// What a shortcut holds besides the way to the index.
#[derive(Serialize, Deserialize)]
pub(super) struct Remembered<Note> {
    pub bodies: Option<Key>,
    pub versions: Vec<String>,
    pub note: Note,
}

/// An input that is ready to be ranked.
pub struct Message {
    pub(super) normalized: String,
    pub(super) embedding: Embedding,
}

pub fn check_length(input: &str) -> Result<()> {
    if input.len() > MAX_INPUT_BYTES {
        return Err(Error::new("the input is longer than the limit of 1 MiB").hint("send only the user's message"));
    }
    Ok(())
}

impl Ranker {
    /// The ranker that [`Router::remember`](super::Router::remember) left under this name, if no file has changed since.
    pub fn recall<Note: DeserializeOwned>(
        layout: &Layout,
        config: &Config,
        view: &str,
    ) -> Result<Option<(Self, Note)>> {
        let cache = Cache::of(layout);
        let Some(shortcut) = cache.shortcut(view).filter(|it| layout.is_as_stamped(&it.stamp)) else { return Ok(None) };
        let settings = Settings::of(layout, config)?;
        let Remembered { bodies, versions, note } = shortcut.note;
        let indexes = cache.read(&settings.index_key(shortcut.skills)).zip(Bodies::recall(bodies, &cache));
        Ok(indexes.map(|(index, bodies)| (Self { index, settings, bodies, versions }, note)))
    }

    /// A model reads many inputs at once faster than one by one, with the same result.
    pub fn read(&self, inputs: &[&str]) -> Result<Vec<Message>> {
        inputs.iter().try_for_each(|input| check_length(input))?;
        let embeddings = match &self.settings.model {
            Some(model) => model.embed(inputs)?,
            None => vec![Embedding::default(); inputs.len()],
        };
        Ok(inputs
            .iter()
            .zip(embeddings)
            .map(|(input, embedding)| Message { normalized: normalize(input), embedding })
            .collect())
    }

    /// The best `top_k` skills that match at all, the one that takes the input first.
    pub fn rank(&self, message: &Message, top_k: usize) -> Vec<Candidate<'_>> {
        self.rank_from(Source::Input, Some(self.bodies.evidence()), message, top_k)
    }

    pub(super) fn rank_from(
        &self,
        source: Source,
        evidence: Option<&Evidence>,
        message: &Message,
        top_k: usize,
    ) -> Vec<Candidate<'_>> {
        let support = evidence.map(|evidence| evidence.support(&message.normalized)).unwrap_or_default();
        self.index.rank(&message.normalized, &self.vector(message), &support, source, self.settings.threshold, top_k)
    }

    pub(super) fn vector(&self, message: &Message) -> Vector {
        self.index.vocabulary.vector(&terms::count(&message.normalized), &message.embedding)
    }

    pub fn name(&self, skill: usize) -> &str {
        self.index.names.text(skill)
    }

    pub fn version(&self, skill: usize) -> &str {
        &self.versions[skill]
    }
}
