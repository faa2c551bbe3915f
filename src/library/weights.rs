//! Saves the router's weights in the settings, leaving the rest of the file as its author wrote it.

use serde_json::{Value, json};

use super::Library;
use super::write::replace_file;
use crate::document::{Document, Pointer, Syntax};
use crate::report::{Error, Result, Source, display_path};

impl Library {
    pub fn save_weights(&self, vector: f64, keyword: f64) -> Result<()> {
        let path = self.layout.config_file();
        let by_hand = format!(
            "set `vector_weight: {vector}` and `keyword_weight: {keyword}` under `search` in {}",
            display_path(&path)
        );
        self.layout.require_versioned().map_err(|error| error.hint(&by_hand))?;
        let parse = |text: String| Document::new(Source::new(&path, text), Syntax::Yaml);
        let old_text = self.config.document.as_ref().map(|document| document.source.text.clone());
        let mut document = parse(old_text.unwrap_or_default());
        let mut expected = document.value()?;
        for (key, weight) in [("keyword_weight", keyword), ("vector_weight", vector)] {
            document = parse(with_setting(&document, key, &json!(weight))?);
            expected["search"][key] = json!(weight);
        }
        // YAML has more ways to write a map than the edit knows, such as through an alias.
        if document.value().ok() != Some(expected) {
            return Err(Error::new("cannot add the weights to the settings as they are laid out").hint(by_hand));
        }
        replace_file(&path, document.source.text.as_bytes())
    }
}

fn with_setting(document: &Document, key: &str, value: &Value) -> Result<String> {
    let mut text = document.source.text.clone();
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let section = Pointer::root().key("search");
    let settings = document.value()?;
    let first_key = settings["search"].as_object().and_then(|section| section.keys().next());
    if document.has(&section.key(key)) {
        text.replace_range(document.locate(&section.key(key)).span, &value.to_string());
    } else if let Some(first_key) = first_key {
        let start = document.locate_key(&section.key(first_key)).span.start;
        let before = text[..start].rsplit('\n').next().unwrap_or_default();
        let separator = if before.trim().is_empty() { format!("{newline}{before}") } else { ", ".into() };
        text.insert_str(start, &format!("{key}: {value}{separator}"));
    } else if document.has(&section) {
        let name = document.locate_key(&section).span;
        let end = text[name.end..].find(['#', '\r', '\n']).map_or(text.len(), |offset| name.end + offset);
        let end = text[..end].trim_end().len();
        text.replace_range(name.end..end, &format!(":{newline}  {key}: {value}"));
    } else {
        let break_line = if text.is_empty() || text.ends_with('\n') { "" } else { newline };
        text += &format!("{break_line}search:{newline}  {key}: {value}{newline}");
    }
    Ok(text)
}
