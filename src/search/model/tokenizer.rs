//! From text to a model's tokens, exactly as its `tokenizer.json` says, without parsing that file on every run.

use std::fs;
use std::path::Path;

use serde_json::{Map, Value, json};
use tokenizers::{OffsetType, PreTokenizer, Result, TruncationParams};

use super::pieces::{Pieces, SplitRules};
use crate::library::FileState;
use crate::search::cache::Cache;
use crate::search::store::{Array, stored};

pub struct Tokenizer {
    /// It normalizes, finds the words and adds the markers. If there are no `rules`, it also splits the words.
    frame: tokenizers::Tokenizer,
    rules: Option<SplitRules>,
    pieces: Pieces,
}

/// The parts of a [`Tokenizer`], the first two as JSON.
struct StoredTokenizer {
    frame: Array<u8>,
    rules: Array<u8>,
    pieces: Pieces,
}

stored!(StoredTokenizer { frame, rules, pieces });

impl StoredTokenizer {
    fn of(file: Vec<u8>) -> Result<Self> {
        let mut frame: Map<String, Value> = serde_json::from_slice(&file)?;
        let mut model = frame.remove("model").unwrap_or_default();
        let vocabulary = model.get_mut("vocab").map(Value::take).unwrap_or_default();
        let Some(rules) = SplitRules::of(&model) else {
            return Ok(Self { frame: file.into(), rules: b"null".to_vec().into(), pieces: Pieces::none() });
        };
        let pieces = Pieces::new(&rules, vocabulary)?;
        // The added tokens take their ids from the model, so the frame keeps one that knows just them.
        let with_id = |token: &Value| {
            let text = token["content"].as_str()?;
            Some((text.to_owned(), pieces.id(text).map_or_else(|| token["id"].clone(), Value::from)))
        };
        let added = frame.get("added_tokens").and_then(Value::as_array).into_iter().flatten();
        let added: Map<_, _> = added.filter_map(with_id).collect();
        frame.insert("model".into(), json!({"type": "WordLevel", "vocab": added, "unk_token": ""}));
        Ok(Self { frame: serde_json::to_vec(&frame)?.into(), rules: serde_json::to_vec(&model)?.into(), pieces })
    }
}

impl Tokenizer {
    pub fn load(path: &Path, most_tokens: usize, cache: &Cache) -> Result<Self> {
        let name = ("tokenizer", FileState::of(path));
        if let Some(parts) = cache.read(&name) {
            return Self::new(parts, most_tokens);
        }
        let parts = StoredTokenizer::of(fs::read(path)?)?;
        cache.write(&name, &parts);
        Self::new(parts, most_tokens)
    }

    fn new(parts: StoredTokenizer, most_tokens: usize) -> Result<Self> {
        let mut frame = tokenizers::Tokenizer::from_bytes(&*parts.frame)?;
        let truncation = TruncationParams { max_length: most_tokens.max(2), ..TruncationParams::default() };
        frame.with_padding(None).with_truncation(Some(truncation))?;
        Ok(Self { frame, rules: SplitRules::of(&serde_json::from_slice(&parts.rules)?), pieces: parts.pieces })
    }

    pub fn id(&self, token: &str) -> Option<u32> {
        self.frame.token_to_id(token).or_else(|| self.pieces.id(token))
    }

    pub fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        let Some(rules) = &self.rules else { return Ok(self.frame.encode_fast(text, true)?.get_ids().into()) };
        let mut words = self.frame.get_added_vocabulary().extract_and_normalize(self.frame.get_normalizer(), text);
        if let Some(splitter) = self.frame.get_pre_tokenizer() {
            splitter.pre_tokenize(&mut words)?;
        }
        self.pieces.split(rules, &mut words)?;
        let encoding = words.into_encoding(None, 0, OffsetType::None)?;
        Ok(self.frame.post_process(encoding, None, true)?.get_ids().into())
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use serde_json::{Value, json};

    use super::{StoredTokenizer, Tokenizer, TruncationParams};
    use crate::search::model::encoder::find;
    use crate::search::model::recipe::TOKENIZER;

    fn assert_same_as_whole(file: Vec<u8>, most_tokens: usize, texts: impl IntoIterator<Item = String>) {
        let mut whole = tokenizers::Tokenizer::from_bytes(&file).unwrap();
        let truncation = TruncationParams { max_length: most_tokens, ..TruncationParams::default() };
        whole.with_padding(None).with_truncation(Some(truncation)).unwrap();
        let ours = Tokenizer::new(StoredTokenizer::of(file).unwrap(), most_tokens).unwrap();
        assert!(ours.rules.is_some());
        for text in texts {
            assert_eq!(ours.tokens(&text).unwrap(), whole.encode_fast(&*text, true).unwrap().get_ids(), "{text}");
        }
    }

    /// Every way to put four of the parts in a row.
    fn mixtures(parts: &[&str]) -> Vec<String> {
        let longer = |texts: Vec<String>, _| {
            texts.iter().flat_map(|text| parts.iter().map(move |part| format!("{text}{part}"))).collect()
        };
        (0..4).fold(vec![String::new()], longer)
    }

    #[test]
    fn the_pieces_that_occur_split_a_text_as_all_of_them_would() {
        let unigram = json!({"type": "Unigram", "unk_id": 1, "vocab": [
            ["b", -3.0], ["<unk>", 0.0], ["ab", -5.0], ["a", -2.5], ["语a", -19.0], ["zz", -30.0], ["bab", -1.0], ["<s>", 0.0],
        ]});
        let word_piece = json!({
            "type": "WordPiece", "unk_token": "<unk>", "continuing_subword_prefix": "##", "max_input_chars_per_word": 9,
            "vocab": {"a": 0, "<unk>": 1, "##b": 2, "ab": 3, "##ab": 4, "语": 5, "##a": 6, "<s>": 7},
        });
        for model in [unigram, word_piece] {
            let added = json!({
                "id": 7, "content": "<s>", "special": true, "single_word": false, "lstrip": false, "rstrip": false,
                "normalized": false,
            });
            let file: Value =
                json!({"added_tokens": [added], "pre_tokenizer": {"type": "WhitespaceSplit"}, "model": model});
            assert_same_as_whole(file.to_string().into(), 3, mixtures(&["a", "b", "语", " ", "<s>", "?"]));
        }
    }

    #[test]
    #[ignore = "downloads a model"]
    fn real_vocabularies_split_as_they_do_whole() {
        for name in ["all-MiniLM-L6-v2", "paraphrase-multilingual-MiniLM-L12-v2"] {
            let (folder, _) = find(&format!("sentence-transformers/{name}"), Path::new(".")).unwrap();
            let parts =
                ["Unrefundable café’s", " ", "我要退款，ＯＫ？", "<mask>[SEP]", "🦀𓀀\u{200b}", "возврат\n12.50"];
            assert_same_as_whole(std::fs::read(folder.join(TOKENIZER)).unwrap(), 24, mixtures(&parts));
        }
    }
}
