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
mod matrix;
mod meanings;
#[cfg(feature = "model")]
mod pieces;
#[cfg(feature = "model")]
mod recipe;
#[cfg(feature = "model")]
mod tokenizer;
#[cfg(feature = "model")]
mod weights;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::cache::{Cache, CacheKey};
use super::calibration::{self, Calibration};
use super::material::Material;
use crate::library::FileState;
use crate::report::phrase::quote;
use crate::report::{Error, Location, Result};
use encoder::Encoder;
use meanings::UNRELATED;
pub use meanings::{Embedding, Meanings};

/// A skill with more than this share of unknown tokens is in a language that the model can't read. The count allows
/// for an emoji or two in a short description.
const MOST_UNKNOWN_SHARE: f32 = 0.15;
const MOST_UNKNOWN_TOKENS: usize = 3;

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
    pub key: CacheKey,
    /// Like `key`, but it does not change with the calibration's file.
    encoder_key: CacheKey,
    calibration: Calibration,
    encoder: Encoder,
    prompts: Prompts,
    /// Where the settings name it.
    setting: Option<Location>,
}

impl Model {
    /// `name` is a folder, from `root`, or a name on Hugging Face. A process that routes several views loads it once.
    pub fn load(name: &str, root: &Path, cache: &Cache, setting: Option<Location>) -> Result<Arc<Self>> {
        static LAST: Mutex<Option<Arc<Model>>> = Mutex::new(None);
        let last = || LAST.lock().unwrap_or_else(PoisonError::into_inner);
        let located = |error| Error { location: setting.clone(), ..error };
        let (folder, encoder_key) = encoder::find(name, root).map_err(located)?;
        let key = CacheKey::of(&(encoder_key, FileState::of(&folder.join(calibration::FILE))));
        if let Some(model) = last().clone().filter(|model| model.key == key) {
            return Ok(model);
        }
        let whole = !super::store::ends_soon();
        let (encoder, prompts) = Encoder::load(&folder, name, whole, &cache.for_models()).map_err(located)?;
        let calibration = Calibration::of_encoder(encoder.fingerprint(), &folder).map_err(located)?;
        let model = Self { name: name.into(), key, encoder_key, calibration, encoder, prompts, setting };
        Ok(Arc::clone(last().insert(Arc::new(model))))
    }

    /// A message's embedding does not depend on the other messages.
    pub fn embed(&self, messages: &[&str]) -> Result<Vec<Embedding>> {
        self.embed_prompted(messages.iter().map(|message| (&*self.prompts.message, *message)))
    }

    fn embed_prompted<'a>(&self, texts: impl Iterator<Item = (&'a str, &'a str)>) -> Result<Vec<Embedding>> {
        let texts: Vec<String> = texts.map(|(prompt, text)| format!("{prompt}{}", text.trim())).collect();
        self.encoder.embed(&texts.iter().map(String::as_str).collect::<Vec<_>>(), self.calibration.inner_layer)
    }

    /// Each text that needs a vector, with its prompt. One that is both an example and something else counts as an example.
    fn prompts_by_text<'a>(&'a self, skills: &'a [Material]) -> BTreeMap<&'a str, &'a str> {
        let all = skills.iter().flat_map(|skill| skill.texts.iter().chain([&skill.not_for]));
        let mut prompts: BTreeMap<_, _> = all.map(|text| (text.as_str(), &*self.prompts.description)).collect();
        let examples = skills.iter().flat_map(|skill| skill.example_texts()).map(String::as_str);
        prompts.extend(examples.chain(UNRELATED).map(|text| (text, &*self.prompts.message)));
        prompts.remove("");
        prompts
    }

    fn require_readable(&self, skill: &Material) -> Result<()> {
        let (unknown, all) = self.encoder.unknown_tokens(&skill.texts)?;
        if unknown <= MOST_UNKNOWN_TOKENS || unknown as f32 <= MOST_UNKNOWN_SHARE * all as f32 {
            return Ok(());
        }
        let model = quote(&self.name);
        let skill = quote(skill.name);
        let message = format!(
            "the model {model} cannot read the language of {skill}: {unknown} of {all} tokens are unknown to it"
        );
        let hint = "name a multilingual model, such as sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
        Err(Error { location: self.setting.clone(), ..Error::new(message).hint(hint) })
    }
}
