//! From text to a vector, with a model in the layout of sentence-transformers.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::bert::Bert;
use super::recipe::{CONFIG, LIMITS, MODULES, POOLING, PROMPTS, Recipe, TOKENIZER, WEIGHTS, unusable};
use super::tokenizer::Tokenizer;
use super::{Embedding, Prompts, download, weights};
use crate::library::FileState;
use crate::report::{Error, Result};
use crate::search::cache::{Cache, CacheKey};
use crate::search::{dense, packed_tokens};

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
pub fn find(name: &str, root: &Path) -> Result<(PathBuf, CacheKey)> {
    let folder = root.join(name);
    let folder = if folder.is_dir() { folder } else { download::fetch(name)? };
    // The name may decide the prompts.
    let key = CacheKey::of(&(name, FILES.map(|file| FileState::of(&folder.join(file)))));
    Ok((folder, key))
}

impl Encoder {
    /// Unless `whole`, the weights of each word are read from the file when a text needs them.
    pub fn load(folder: &Path, name: &str, whole: bool, cache: &Cache) -> Result<(Self, Prompts)> {
        let Recipe { config, prompts, most_tokens, lowercase, pools_by_first_token } = Recipe::read(folder, name)?;
        let weights = folder.join(WEIGHTS);
        let tokenizer_path = folder.join(TOKENIZER);
        let state = || CacheKey::of(&FileState::of(&weights));
        let before = state();
        let (tokenizer, file) =
            rayon::join(|| Tokenizer::load(&tokenizer_path, most_tokens, cache), || weights::load(&weights, whole));
        if state() != before {
            return Err(unusable(&weights, "it changed while it was read").hint("try again"));
        }
        let (file, unread) = file.map_err(|cause| unusable(&weights, cause))?;
        let bert = Bert::new(file, unread, config).map_err(|cause| unusable(&weights, cause))?;

        let tokenizer = tokenizer.map_err(|cause| unusable(&tokenizer_path, cause))?;
        let unknown = ["[UNK]", "<unk>"].into_iter().find_map(|token| tokenizer.id(token));
        Ok((Self { tokenizer, unknown, most_tokens, lowercase, bert, pools_by_first_token }, prompts))
    }

    pub fn fingerprint(&self) -> u32 {
        self.bert.fingerprint()
    }

    pub fn embed(&self, texts: &[&str], inner_layer: usize) -> Result<Vec<Embedding>> {
        let batches: Vec<Vec<_>> =
            texts.par_chunks(BATCH).map(|batch| self.embed_batch(batch, inner_layer)).collect::<Result<_>>()?;
        Ok(batches.into_iter().flatten().collect())
    }

    fn embed_batch(&self, texts: &[&str], inner_layer: usize) -> Result<Vec<Embedding>> {
        let tokens = texts.iter().map(|text| self.tokens(text)).collect::<Result<Vec<_>>>()?;
        let states = self.bert.run(&tokens, inner_layer);
        let states = states.map_err(|cause| Error::new(format!("the model failed: {cause}")))?;

        let mut last_rows = states.last.chunks(self.bert.width());
        let mut inner_rows = states.inner.chunks(self.bert.width());
        let mut embeddings = Vec::with_capacity(tokens.len());
        for ids in &tokens {
            let last: Vec<_> = last_rows.by_ref().take(ids.len()).collect();
            let inner: Vec<_> = inner_rows.by_ref().take(ids.len()).collect();
            embeddings.push(self.pool(ids, &last, &inner));
        }
        Ok(embeddings)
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
        let tokens = self.tokenizer.tokens(&if self.lowercase { text.to_lowercase() } else { text.into() });
        tokens.map_err(|cause| Error::new(format!("the model's tokenizer failed: {cause}")))
    }

    fn pool(&self, ids: &[u32], last: &[&[f32]], inner: &[&[f32]]) -> Embedding {
        let pooled = last.iter().take(if self.pools_by_first_token { 1 } else { usize::MAX });
        let mut meaning = dense::unit(dense::sum(pooled.copied()));
        meaning.resize(self.bert.width(), 0.0);
        // Inside the model, the markers at both ends say nothing of the text yet.
        let words = inner.get(1..inner.len().saturating_sub(1)).unwrap_or_default();
        let mut with_inner = dense::unit(dense::sum(words.iter().copied()));
        if !with_inner.is_empty() {
            dense::add(&mut with_inner, &meaning, 1.0);
        }
        let tokens = ids.iter().zip(last).flat_map(|(id, state)| packed_tokens::pack(*id, state)).collect();
        Embedding { meaning: meaning.into(), with_inner: with_inner.into(), tokens }
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::{Cache, Encoder, find};

    /// The expected numbers are the first of what sentence-transformers gives for the same text.
    #[test]
    #[ignore = "downloads a model"]
    fn model_vectors_match_the_reference_alone_and_in_a_batch() {
        let (folder, _) = find("sentence-transformers/all-MiniLM-L6-v2", Path::new(".")).unwrap();
        let (encoder, _) = Encoder::load(&folder, "all-MiniLM-L6-v2", false, &Cache::at(None)).unwrap();
        let embed = |texts: &[&str]| {
            Vec::from_iter(encoder.embed(texts, 0).unwrap().into_iter().map(|embedding| embedding.meaning))
        };
        let long = "Where is my café order? ".repeat(100);
        let texts = ["I would like a refund, please!", "hi", &long];
        let together = embed(&texts);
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
            assert_eq!(embed(&[text]), [vector]);
        }
    }
}
