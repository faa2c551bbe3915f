//! What a model's small files say about running it. Whatever would change its vectors is honoured or refused.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Prompts, bert};
use crate::report::phrase::{list, quote};
use crate::report::{Error, Result, display_path};

pub const CONFIG: &str = "config.json";
pub const MODULES: &str = "modules.json";
pub const PROMPTS: &str = "config_sentence_transformers.json";
pub const POOLING: &str = "1_Pooling/config.json";
pub const LIMITS: &str = "sentence_bert_config.json";
pub const TOKENIZER: &str = "tokenizer.json";
pub const WEIGHTS: &str = "model.safetensors";

pub struct Recipe {
    pub config: bert::BertConfig,
    pub prompts: Prompts,
    pub most_tokens: usize,
    pub lowercase: bool,
    /// Otherwise the tokens' mean stands for the text.
    pub pools_by_first_token: bool,
}

#[derive(Deserialize)]
struct Module {
    #[serde(rename = "type")]
    class: String,
    path: String,
}

#[derive(Default, Deserialize)]
struct DeclaredPrompts {
    prompts: Option<BTreeMap<String, Option<String>>>,
    default_prompt_name: Option<String>,
}

#[derive(Deserialize)]
struct Limits {
    max_seq_length: Option<usize>,
    #[serde(default)]
    do_lower_case: bool,
}

impl Recipe {
    /// `name` is what the settings call the model.
    pub fn read(folder: &Path, name: &str) -> Result<Self> {
        let config = read_config(folder)?;
        check_modules(folder)?;
        let prompts = match read_prompts(folder)? {
            Some(prompts) => prompts,
            // E5 models need these, and say so only in their cards.
            None if is_e5(name) || config.origin.as_deref().is_some_and(is_e5) => {
                Prompts { message: "query: ".into(), description: "passage: ".into() }
            }
            None => Prompts::default(),
        };
        let pools_by_first_token = pools_by_first_token(folder, &prompts)?;
        let limits: Limits = read_json(&folder.join(LIMITS))?;
        let most_tokens = limits.max_seq_length.unwrap_or(usize::MAX).min(config.max_position_embeddings);
        Ok(Self { config, prompts, most_tokens, lowercase: limits.do_lower_case, pools_by_first_token })
    }
}

pub fn read_config(folder: &Path) -> Result<bert::BertConfig> {
    let path = folder.join(CONFIG);
    let config: bert::BertConfig = read_json(&path)?;
    config.check().map_err(|cause| unusable(&path, cause))?;
    Ok(config)
}

fn check_modules(folder: &Path) -> Result<()> {
    let path = folder.join(MODULES);
    let Some(modules) = read_optional::<Vec<Module>>(&path)? else { return Ok(()) };
    // The classes have moved between releases of sentence-transformers, and kept their names.
    let kinds: Vec<&str> = modules
        .iter()
        .map(|module| match module.class.strip_prefix("sentence_transformers.") {
            Some(class) => class.rsplit('.').next().unwrap_or(class),
            None => &module.class,
        })
        .collect();
    if !matches!(kinds[..], ["Transformer", "Pooling"] | ["Transformer", "Pooling", "Normalize"]) {
        let cause =
            format!("its modules are {}, and skillbook runs only Transformer, Pooling, Normalize", kinds.join(", "));
        return Err(unusable(&path, cause));
    }
    if !modules[0].path.is_empty() || modules[1].path != "1_Pooling" {
        return Err(unusable(&path, "the transformer must be at the top of the folder, and the pooling in 1_Pooling"));
    }
    Ok(())
}

/// `None` if the model declares none that has any text.
fn read_prompts(folder: &Path) -> Result<Option<Prompts>> {
    let path = folder.join(PROMPTS);
    let declared: DeclaredPrompts = read_optional(&path)?.unwrap_or_default();
    let prompts = declared.prompts.unwrap_or_default();
    let named = |name: &str| prompts.get(name).map(|prompt| prompt.as_deref().unwrap_or_default());
    let has_text = |name: &&str| named(name).is_some_and(|prompt| !prompt.is_empty());
    let default = match &declared.default_prompt_name {
        Some(name) => {
            Some(named(name).ok_or_else(|| unusable(&path, format!("it has no prompt named {}", quote(name))))?)
        }
        None => None,
    };
    let document = ["document", "passage", "corpus"].into_iter().find(has_text);
    let (message, description) = if has_text(&"query") || document.is_some() {
        (named("query").or(default), named(document.unwrap_or("document")).or(default))
    } else if default.is_some() {
        (default, default)
    } else {
        let others: Vec<_> = prompts.keys().map(String::as_str).filter(has_text).collect();
        if others.is_empty() {
            return Ok(None);
        }
        let error = unusable(&path, format!("it does not say which of its prompts to use: {}", list(others)));
        return Err(
            error.hint("in a copy of the model, set `default_prompt_name`, or name them `query` and `document`")
        );
    };
    Ok(Some(Prompts {
        message: message.unwrap_or_default().into(),
        description: description.unwrap_or_default().into(),
    }))
}

fn is_e5(name: &str) -> bool {
    let model = name.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or_default();
    model.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| word.eq_ignore_ascii_case("e5"))
}

fn pools_by_first_token(folder: &Path, prompts: &Prompts) -> Result<bool> {
    let path = folder.join(POOLING);
    let pooling: Map<String, Value> = read_json(&path)?;
    if pooling.get("include_prompt") == Some(&Value::Bool(false)) && *prompts != Prompts::default() {
        return Err(unusable(&path, "it leaves its prompt out of the pooling, which skillbook does not do"));
    }
    // Earlier releases of sentence-transformers write a flag for each mode, and later ones name the modes.
    let modes: Vec<&str> = match pooling.get("pooling_mode") {
        Some(Value::String(mode)) => vec![mode],
        Some(Value::Array(modes)) => modes.iter().filter_map(Value::as_str).collect(),
        _ => pooling
            .iter()
            .filter(|(_, on)| **on == true)
            .filter_map(|(key, _)| key.strip_prefix("pooling_mode_"))
            .collect(),
    };
    match modes[..] {
        ["cls" | "cls_token"] => Ok(true),
        ["mean" | "mean_tokens"] => Ok(false),
        [] => Err(unusable(&path, "it names no way of pooling")),
        _ => {
            let cause =
                format!("it pools by {}, and skillbook only by the mean or the first token", modes.join(" and "));
            Err(unusable(&path, cause))
        }
    }
}

fn read_optional<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    path.exists().then(|| read_json(path)).transpose()
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).map_err(|cause| unusable(path, cause))?;
    serde_json::from_slice(&bytes).map_err(|cause| unusable(path, cause))
}

pub fn unusable(file: &Path, cause: impl Display) -> Error {
    Error::new(format!("cannot use the model's {}: {cause}", display_path(file)))
        .hint("name a BERT model saved by sentence-transformers, such as sentence-transformers/all-MiniLM-L6-v2")
}
