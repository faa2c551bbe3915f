//! From text to a vector, with a model in the layout of sentence-transformers.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokenizers::{Tokenizer, TruncationParams};

use super::bert::{self, Bert};
use super::hub;
use crate::library::FileState;
use crate::report::{Error, Result, display_path};
use crate::search::cache::Key;

const CONFIG: &str = "config.json";
const POOLING: &str = "1_Pooling/config.json";
const LIMITS: &str = "sentence_bert_config.json";
const TOKENIZER: &str = "tokenizer.json";
const WEIGHTS: &str = "model.safetensors";
const FILES: [&str; 5] = [CONFIG, POOLING, LIMITS, TOKENIZER, WEIGHTS];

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

#[derive(Deserialize)]
struct Pooling {
    #[serde(default)]
    pooling_mode_cls_token: bool,
    #[serde(default)]
    pooling_mode_mean_tokens: bool,
    /// Later releases of sentence-transformers write this instead.
    pooling_mode: Option<String>,
}

#[derive(Deserialize)]
struct Limits {
    max_seq_length: Option<usize>,
    #[serde(default)]
    do_lower_case: bool,
}

/// The model's folder, downloaded if need be, and a key that changes with its files.
pub fn find(name: &str, root: &Path) -> Result<(PathBuf, Key)> {
    let folder = root.join(name);
    let folder = if folder.is_dir() { folder } else { hub::fetch(name, &FILES)? };
    let key = Key::of(&FILES.map(|file| FileState::of(&folder.join(file))));
    Ok((folder, key))
}

impl Encoder {
    pub fn load(folder: &Path) -> Result<Self> {
        let config: bert::Config = read_json(&folder.join(CONFIG))?;
        let pooling: Pooling = read_json(&folder.join(POOLING))?;
        let limits: Limits = read_json(&folder.join(LIMITS))?;
        let pools_by_first_token =
            match (pooling.pooling_mode.as_deref(), pooling.pooling_mode_cls_token, pooling.pooling_mode_mean_tokens) {
                (Some("cls"), ..) | (None, true, false) => true,
                (Some("mean"), ..) | (None, false, true) => false,
                _ => return Err(unusable(&folder.join(POOLING), "it pools neither by mean nor by the first token")),
            };
        let most_tokens = limits.max_seq_length.unwrap_or(usize::MAX).min(config.max_position_embeddings);
        let weights = folder.join(WEIGHTS);
        let bert = Bert::load(&weights, config).map_err(|cause| unusable(&weights, cause))?;

        let path = folder.join(TOKENIZER);
        let mut tokenizer = Tokenizer::from_file(&path).map_err(|cause| unusable(&path, cause))?;
        let truncation = TruncationParams { max_length: most_tokens.max(2), ..TruncationParams::default() };
        tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(|cause| unusable(&path, cause))?;
        let unknown = ["[UNK]", "<unk>"].into_iter().find_map(|token| tokenizer.token_to_id(token));
        Ok(Self { tokenizer, unknown, most_tokens, lowercase: limits.do_lower_case, bert, pools_by_first_token })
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

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).map_err(|cause| unusable(path, cause))?;
    serde_json::from_slice(&bytes).map_err(|cause| unusable(path, cause))
}

fn unusable(file: &Path, cause: impl Display) -> Error {
    Error::new(format!("cannot use the model's {}: {cause}", display_path(file)))
        .hint("name a BERT model saved by sentence-transformers, such as sentence-transformers/all-MiniLM-L6-v2")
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
        let encoder = Encoder::load(&folder).unwrap();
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
