//! Ranks inputs with an index alone, so that a search need not read the skills again.

use std::sync::Arc;

use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::cache::{Cache, CacheKey};
use super::decide::{Basis, Contestant, Matches};
use super::evidence::{Bodies, Support};
use super::index::Index;
use super::message::MessageReading;
use super::model::{Embedding, Model};
use super::phrases::Occurrence;
use super::retrieve::TextOrigin;
use super::vocabulary::TextVector;
use super::{MAX_INPUT_BYTES, Router, normalize, terms};
use crate::library::{Config, Covering, Layout};
use crate::report::{Error, Result};

/// The `search` section of the settings, checked and with its model loaded.
#[derive(Clone)]
pub(super) struct SearchSettings {
    pub model: Option<Arc<Model>>,
    pub vector_share: f32,
    pub threshold: f64,
}

impl SearchSettings {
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
    pub fn index_key(&self, skills: CacheKey) -> CacheKey {
        CacheKey::of(&(skills, self.vector_share, self.model.as_ref().map(|model| model.key)))
    }
}

pub struct Ranker {
    pub(super) index: Index,
    pub(super) settings: SearchSettings,
    pub(super) bodies: Bodies,
    /// Kept out of the index, which versions that route alike share.
    pub(super) versions: Vec<String>,
}

/// What a shortcut holds besides the way to the index.
#[derive(Serialize, Deserialize)]
pub(super) struct Remembered<Note> {
    pub bodies: Option<CacheKey>,
    pub versions: Vec<String>,
    pub note: Note,
}

/// An input that is ready to be ranked.
pub struct Message {
    pub(super) reading: MessageReading,
    /// The exclusions that occur. One inside a refusal is left out, so it rules no skill out.
    pub(super) exclusions: Vec<Occurrence>,
    pub(super) request: Passage,
    /// One for each part of the reading, unless no skill could win one.
    pub(super) parts: Vec<Passage>,
    /// The whole message, with what was set aside. It is ranked only if there is a refusal, or no request.
    pub(super) whole: Option<Passage>,
    pub(super) weighs_bodies: bool,
}

/// Text that is compared with the skills.
pub(super) struct Passage {
    pub normalized: String,
    pub embedding: Embedding,
}

impl Passage {
    fn new(normalized: &str) -> Self {
        Self { normalized: normalized.into(), embedding: Embedding::default() }
    }
}

impl Message {
    /// Whether anything is left once refusals and small talk are set aside.
    pub fn asks_for_something(&self) -> bool {
        !self.request.normalized.is_empty()
    }

    pub(super) fn passage(&self, basis: Basis) -> &Passage {
        match basis {
            Basis::Request => &self.request,
            Basis::Part(at) => &self.parts[at],
            Basis::Whole => self.whole.as_ref().unwrap_or(&self.request),
        }
    }
}

pub fn check_length(input: &str) -> Result<()> {
    if input.len() > MAX_INPUT_BYTES {
        return Err(Error::new("the input is longer than the limit of 1 MiB").hint("send only the user's message"));
    }
    Ok(())
}

/// A router that was made from the skills themselves.
pub struct BuiltRouter<Note> {
    pub router: Router,
    /// Whatever else the caller learned from them, to be kept with it.
    pub note: Note,
    pub may_be_kept: bool,
}

impl Ranker {
    /// What `build` made when it last ran under this name, if no file has changed since. Otherwise runs it.
    pub fn cached<Note: Serialize + DeserializeOwned>(
        layout: &Layout,
        config: &Config,
        name: &str,
        covering: Covering,
        build: impl FnOnce() -> Result<BuiltRouter<Note>>,
    ) -> Result<(Self, Note)> {
        if let Some(recalled) = Self::recall(layout, config, name)? {
            return Ok(recalled);
        }
        // Taken first, so that an edit during the build is noticed next time.
        let stamp = layout.stamp(covering);
        let BuiltRouter { router, note, may_be_kept } = build()?;
        if may_be_kept && let Some(stamp) = stamp {
            router.remember(name, stamp, &note);
        }
        Ok((router.into_ranker(), note))
    }

    fn recall<Note: DeserializeOwned>(layout: &Layout, config: &Config, view: &str) -> Result<Option<(Self, Note)>> {
        let cache = Cache::of(layout);
        let Some(shortcut) = cache.shortcut(view) else { return Ok(None) };
        if !layout.is_as_stamped(&shortcut.stamp) {
            return Ok(None);
        }
        let settings = SearchSettings::of(layout, config)?;
        let Remembered { bodies, versions, note } = shortcut.note;
        let indexes = cache.read(&settings.index_key(shortcut.skills)).zip(Bodies::recall(bodies, &cache));
        Ok(indexes.map(|(index, bodies)| (Self { index, settings, bodies, versions }, note)))
    }

    /// A model reads many inputs at once faster than one by one, with the same result.
    pub fn read(&self, inputs: &[&str]) -> Result<Vec<Message>> {
        for input in inputs {
            check_length(input)?;
        }
        let is_in_a_body = |word: &str| self.bodies.evidence().has_word(word);
        let read = |input: &&str| {
            self.message(MessageReading::of(input, &self.index.keywords, &self.index.usage, is_in_a_body))
        };
        // One input is not worth starting threads for.
        let mut messages: Vec<_> = match inputs {
            [input] => vec![read(input)],
            _ => inputs.par_iter().map(read).collect(),
        };
        if let Some(model) = &self.settings.model {
            embed_passages(model, inputs, &mut messages)?;
        }
        Ok(messages)
    }

    fn message(&self, reading: MessageReading) -> Message {
        let parts = if self.index.usage.any_has_examples() { reading.parts.as_slice() } else { &[] };
        let needs_whole = reading.request.is_empty() || reading.refusals().next().is_some();
        Message {
            exclusions: reading.unrefused(&self.index.exclusions),
            request: Passage::new(&reading.request),
            parts: parts.iter().map(|part| Passage::new(&reading.text[part.span.clone()])).collect(),
            whole: needs_whole.then(|| Passage::new(&reading.text)),
            weighs_bodies: true,
            reading,
        }
    }

    /// Ranks one of a skill's own examples, as it stands and as if the skill did not have it.
    pub(super) fn rank_example(
        &self,
        skill: usize,
        text: &str,
        embedding: &Embedding,
        top_k: usize,
    ) -> Vec<Contestant<'_>> {
        let mut message = self.message(MessageReading::literal(normalize(text), &self.index.keywords));
        message.request.embedding = embedding.clone();
        message.weighs_bodies = false;
        self.rank_passage(&message, &message.request, &message.reading.keywords, TextOrigin::Skill(skill as u32), top_k)
    }

    pub(super) fn rank_passage(
        &self,
        message: &Message,
        passage: &Passage,
        keywords: &[Occurrence],
        source: TextOrigin,
        top_k: usize,
    ) -> Vec<Contestant<'_>> {
        if passage.normalized.is_empty() {
            return Vec::new();
        }
        let index = &self.index;
        let matches = Matches {
            keywords: index.keywords.among(keywords),
            exclusions: index.exclusions.among(&message.exclusions),
        };
        let support = if message.weighs_bodies {
            self.bodies.evidence().support(&passage.normalized)
        } else {
            Support::default()
        };
        index.rank(&matches, &self.vector(passage), &support, source, self.settings.threshold, top_k)
    }

    pub(super) fn vector(&self, passage: &Passage) -> TextVector {
        self.index.vocabulary.vector(&terms::count(&passage.normalized), &passage.embedding)
    }

    pub fn name(&self, skill: usize) -> &str {
        self.index.names.text(skill)
    }

    pub fn version(&self, skill: usize) -> &str {
        &self.versions[skill]
    }
}

/// Gives every passage of the messages its embedding, in one run of the model.
fn embed_passages(model: &Model, inputs: &[&str], messages: &mut [Message]) -> Result<()> {
    let mut texts = Vec::new();
    let mut passages = Vec::new();
    for (input, Message { reading, request, parts, whole, .. }) in inputs.iter().zip(messages) {
        for passage in parts.iter_mut().chain(whole).chain([request]) {
            if passage.normalized.is_empty() {
                continue;
            }
            // A model may know capitals, so it gets the input itself where reading changed nothing.
            let is_unchanged = reading.corrections.is_empty() && passage.normalized == reading.text;
            texts.push(if is_unchanged { input.to_string() } else { passage.normalized.clone() });
            passages.push(passage);
        }
    }
    let embeddings = model.embed(&texts.iter().map(String::as_str).collect::<Vec<_>>())?;
    for (passage, embedding) in passages.into_iter().zip(embeddings) {
        passage.embedding = embedding;
    }
    Ok(())
}
