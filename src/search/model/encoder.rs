//! From text to a vector, with a model in the layout of sentence-transformers.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tokenizers::{Tokenizer, TruncationParams};

use super::bert::Bert;
use super::recipe::{CONFIG, LIMITS, MODULES, POOLING, PROMPTS, Recipe, unusable};
use super::{Prompts, download};
use crate::library::FileState;
use crate::report::{Error, Result};
use crate::search::cache::Key;
use crate::search::store;

pub const TOKENIZER: &str = "tokenizer.json";
pub const WEIGHTS: &str = "model.safetensors";
const FILES: [&str; 7] = [CONFIG, MODULES, PROMPTS, POOLING, LIMITS, TOKENIZER, WEIGHTS];

/// Enough texts to share the cost of fetching the weights from memory.
const BATCH: usize = 16;

/// The model reads only the start of a long text, and no token is longer than this on average.
const MOST_BYTES_PER_TOKEN: usize = 32;

pub struct Encoder {
    tokenizer: Tokenizer,
    unknown: Option<u32>,
    most_tokens: usize,
    lowercase: bool,
    bert: Bert,
    /// Otherwise the tokens' mean stands for the text.
    pools_by_first_token: bool,
}

/// The model's folder, downloaded if need be, and a key that changes with its files.
pub fn find(name: &str, root: &Path) -> Result<(PathBuf, Key)> {
    let folder = root.join(name);
    let folder = if folder.is_dir() { folder } else { download::fetch(name)? };
    // The name may decide the prompts.
    let key = Key::of(&(name, FILES.map(|file| FileState::of(&folder.join(file)))));
    Ok((folder, key))
}

impl Encoder {
    pub fn load(folder: &Path, name: &str) -> Result<(Self, Prompts)> {
        let Recipe { config, prompts, most_tokens, lowercase, pools_by_first_token } = Recipe::read(folder, name)?;
        let (weights, path) = (folder.join(WEIGHTS), folder.join(TOKENIZER));
        let state = || Key::of(&FileState::of(&weights));
        let before = state();
        let (tokenizer, file) = rayon::join(|| Tokenizer::from_file(&path), || store::load(&weights));
        if state() != before {
            return Err(unusable(&weights, "it changed while it was read").hint("try again"));
        }
        let file = file.map_err(|cause| unusable(&weights, cause))?;
        let bert = Bert::new(file, config).map_err(|cause| unusable(&weights, cause))?;

        let mut tokenizer = tokenizer.map_err(|cause| unusable(&path, cause))?;
        let truncation = TruncationParams { max_length: most_tokens.max(2), ..TruncationParams::default() };
        tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(|cause| unusable(&path, cause))?;
        let unknown = ["[UNK]", "<unk>"].into_iter().find_map(|token| tokenizer.token_to_id(token));
        Ok((Self { tokenizer, unknown, most_tokens, lowercase, bert, pools_by_first_token }, prompts))
    }

    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let embed_batch = |texts: &[&str]| {
            let tokens = texts.iter().map(|text| self.tokens(text)).collect::<Result<Vec<_>>>()?;
            let states = self.bert.run(&tokens).map_err(|cause| Error::new(format!("the model failed: {cause}")))?;
            let mut states = states.chunks(self.bert.width());
            Ok(tokens.iter().map(|text| self.pool(&states.by_ref().take(text.len()).collect::<Vec<_>>())).collect())
        };
        let batches: Vec<Vec<_>> = texts.par_chunks(BATCH).map(embed_batch).collect::<Result<_>>()?;
        Ok(batches.into_iter().flatten().collect())
    }

    /// How many of the texts' tokens the model does not know, and how many there are.
    pub fn unknown_tokens(&self, texts: &[String]) -> Result<(usize, usize)> {
        let tokens = texts.iter().map(|text| self.tokens(text)).collect::<Result<Vec<_>>>()?.concat();
        let markers = 2 * texts.len();
        Ok((tokens.iter().filter(|token| Some(**token) == self.unknown).count(), tokens.len().saturating_sub(markers)))
    }

    fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        let text = text.trim();
        let text = &text[..text.floor_char_boundary(self.most_tokens.saturating_mul(MOST_BYTES_PER_TOKEN))];
        let encoding = self.tokenizer.encode_fast(if self.lowercase { text.to_lowercase() } else { text.into() }, true);
        Ok(encoding.map_err(|cause| Error::new(format!("the model's tokenizer failed: {cause}")))?.get_ids().into())
    }

    fn pool(&self, states: &[&[f32]]) -> Vec<f32> {
        let mut sum = vec![0.0; self.bert.width()];
        for state in states.iter().take(if self.pools_by_first_token { 1 } else { usize::MAX }) {
            sum.iter_mut().zip(*state).for_each(|(sum, value)| *sum += value);
        }
        let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        sum.into_iter().map(|value| value / length).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::{Encoder, find};

    /// The expected numbers are the first of what sentence-transformers gives for the same text.
    #[test]
    #[ignore = "downloads a model"]
    fn model_vectors_match_the_reference_alone_and_in_a_batch() {
        let (folder, _) = find("sentence-transformers/all-MiniLM-L6-v2", Path::new(".")).unwrap();
        let (encoder, _) = Encoder::load(&folder, "all-MiniLM-L6-v2").unwrap();
        let long = "Where is my café order? ".repeat(100);
        let texts = ["I would like a refund, please!", "hi", &long];
        let together = encoder.embed(&texts).unwrap();
        let expected: [[f32; 4]; 3] = [
            [-0.099532, -0.004981, 0.054203, 0.034211],
            [-0.090476, 0.04044, 0.023906, 0.058948],
            [0.139568, -0.083117, 0.0649, 0.030482],
        ];
        for ((text, vector), expected) in texts.into_iter().zip(together).zip(expected) {
            assert!(
                vector.iter().zip(expected).all(|(ours, theirs)| (ours - theirs).abs() < 1e-5),
                "{:?}",
                &vector[..4]
            );
            assert_eq!(encoder.embed(&[text]).unwrap(), [vector]);
        }
    }
}
