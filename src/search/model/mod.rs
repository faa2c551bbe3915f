//! An embedding model, and the vectors that it gives to a library's texts.

#[cfg(feature = "model")]
mod bert;
#[cfg(feature = "model")]
mod download;
#[cfg_attr(not(feature = "model"), path = "absent.rs")]
mod encoder;
#[cfg(feature = "model")]
mod hub;
#[cfg(feature = "model")]
mod recipe;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use super::cache::{Cache, Key};
use super::material::Material;
use super::store::{Array, Lists, stored};
use crate::report::phrase::quote;
use crate::report::{Error, Location, Result};
use encoder::Encoder;

/// A skill with more than this share of unknown tokens is in a language that the model can't read. The count allows
/// for an emoji or two in a short description.
const MOST_UNKNOWN_SHARE: f32 = 0.15;
const MOST_UNKNOWN_TOKENS: usize = 3;

/// Their mean similarity is what a model gives to texts with nothing in common: near 0 for some, 0.7 for others.
const UNRELATED: [&str; 6] = [
    "What time does the museum close on Sundays?",
    "Converts audio files between formats.",
    "my dog keeps chewing the sofa",
    "Calculate the interest on a ten-year loan",
    "A guide to growing tomatoes indoors",
    "who scored in last night's match",
];

/// How many vectors of texts that are gone stay in the cache, for other views and branches.
const SPARE_VECTORS: usize = 2000;

/// What a model was trained to find before each kind of text.
#[derive(Default, PartialEq)]
pub struct Prompts {
    /// For a user's message, and for an example of one.
    message: String,
    /// For all else that a skill says of itself.
    description: String,
}

pub struct Model {
    name: String,
    /// Changes with the model's files.
    pub key: Key,
    encoder: Encoder,
    prompts: Prompts,
    /// Where the settings name it.
    setting: Option<Location>,
}

impl Model {
    /// `name` is a folder, from `root`, or a name on Hugging Face. A process that routes several views loads it once.
    pub fn load(name: &str, root: &Path, setting: Option<Location>) -> Result<Arc<Self>> {
        static LAST: Mutex<Option<Arc<Model>>> = Mutex::new(None);
        let last = || LAST.lock().unwrap_or_else(PoisonError::into_inner);
        let located = |error| Error { location: setting.clone(), ..error };
        let (folder, key) = encoder::find(name, root).map_err(located)?;
        if let Some(model) = last().clone().filter(|model| model.key == key) {
            return Ok(model);
        }
        let (encoder, prompts) = Encoder::load(&folder, name).map_err(located)?;
        Ok(Arc::clone(last().insert(Arc::new(Self { name: name.into(), key, encoder, prompts, setting }))))
    }

    /// A vector of length 1 for each message, which does not depend on the others.
    pub fn embed(&self, messages: &[&str]) -> Result<Vec<Vec<f32>>> {
        self.embed_prompted(messages.iter().map(|message| (&*self.prompts.message, *message)))
    }

    fn embed_prompted<'a>(&self, texts: impl Iterator<Item = (&'a str, &'a str)>) -> Result<Vec<Vec<f32>>> {
        let texts: Vec<String> = texts.map(|(prompt, text)| format!("{prompt}{}", text.trim())).collect();
        self.encoder.embed(&texts.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// Each text that needs a vector, with its prompt. One that is both an example and something else counts as an example.
    fn prompts_by_text<'a>(&'a self, skills: &'a [Material]) -> BTreeMap<&'a str, &'a str> {
        let all = skills.iter().flat_map(|skill| skill.texts.iter().chain([&skill.not_for]));
        let mut prompts: BTreeMap<_, _> = all.map(|text| (text.as_str(), &*self.prompts.description)).collect();
        let examples = skills.iter().flat_map(|skill| &skill.texts[1..=skill.examples]).map(String::as_str);
        prompts.extend(examples.chain(UNRELATED).map(|text| (text, &*self.prompts.message)));
        prompts.remove("");
        prompts
    }

    fn require_readable(&self, skill: &Material) -> Result<()> {
        let (unknown, all) = self.encoder.unknown_tokens(&skill.texts)?;
        if unknown <= MOST_UNKNOWN_TOKENS || unknown as f32 <= MOST_UNKNOWN_SHARE * all as f32 {
            return Ok(());
        }
        let (model, skill) = (quote(&self.name), quote(skill.name));
        let message = format!(
            "the model {model} cannot read the language of {skill}: {unknown} of {all} tokens are unknown to it"
        );
        let hint = "name a multilingual model, such as sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
        Err(Error { location: self.setting.clone(), ..Error::new(message).hint(hint) })
    }
}

/// The vectors of a library's texts. Without a model, all are empty.
#[derive(Default)]
pub struct Meanings {
    vectors: HashMap<Key, Vec<f32>>,
    /// The similarity of texts that have nothing in common.
    pub background: f32,
}

struct StoredVectors {
    texts: Array<Key>,
    vectors: Lists<f32>,
}

stored!(StoredVectors { texts, vectors });

impl Meanings {
    /// Only the texts that the cache lacks go through the model.
    pub fn of_skills(skills: &[Material], model: Option<&Model>, cache: &Cache) -> Result<Self> {
        let Some(model) = model else { return Ok(Self::default()) };
        let readable: Vec<_> = skills.par_iter().map(|skill| model.require_readable(skill)).collect();
        readable.into_iter().collect::<Result<()>>()?;

        let stored: Option<StoredVectors> = cache.read(&model.key);
        let stored = stored.iter().flat_map(|it| it.texts.iter().enumerate().map(|(n, key)| (*key, it.vectors.get(n))));
        let mut known: HashMap<_, _> = stored.collect();
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for (text, prompt) in model.prompts_by_text(skills) {
            match known.remove(&Key::of(&(prompt, text))) {
                Some(vector) => found.push(((prompt, text), vector.to_vec())),
                None => missing.push((prompt, text)),
            }
        }
        if !missing.is_empty() {
            found.extend(missing.iter().copied().zip(model.embed_prompted(missing.iter().copied())?));
            let used = found.iter().map(|(prompted, vector)| (Key::of(prompted), &vector[..]));
            let (keys, lists): (Vec<_>, Vec<_>) = used.chain(known.into_iter().take(SPARE_VECTORS)).unzip();
            cache.write(&model.key, &StoredVectors { texts: keys.into(), vectors: lists.into_iter().collect() });
        }

        let vectors = found.into_iter().map(|((_, text), vector)| (Key::of(&text), vector)).collect();
        let mut meanings = Self { vectors, background: 0.0 };
        let unrelated = UNRELATED.map(|text| meanings.of(text));
        let pairs = (0..unrelated.len()).flat_map(|a| (0..a).map(move |b| (unrelated[a], unrelated[b])));
        let cosines: Vec<f32> = pairs.map(|(a, b)| a.iter().zip(b).map(|(a, b)| a * b).sum()).collect();
        meanings.background = (cosines.iter().sum::<f32>() / cosines.len() as f32).clamp(0.0, 0.95);
        Ok(meanings)
    }

    pub fn of(&self, text: &str) -> &[f32] {
        if self.vectors.is_empty() {
            return &[];
        }
        self.vectors.get(&Key::of(&text)).map_or(&[], Vec::as_slice)
    }

    pub fn dimensions(&self) -> usize {
        self.vectors.values().next().map_or(0, Vec::len)
    }
}
