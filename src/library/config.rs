//! config.yaml. The comments here are the help that editors show.

use std::path::Path;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::document::{Document, MIB, Pointer, Shape, Syntax, read_source};
use crate::report::Result;

pub static SHAPE: Shape<Config> = Shape::new();

/// The settings of a library.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields, title = "skillbook settings")]
pub struct Config {
    /// How inputs are routed to skills.
    pub search: SearchConfig,
    /// The file, for messages that point at a setting.
    #[serde(skip)]
    pub document: Option<Arc<Document>>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct SearchConfig {
    /// An embedding model: its name on Hugging Face, or a folder.
    pub model: Option<String>,
    /// The weight of vector similarity.
    #[schemars(range(min = 0, max = 1))]
    pub vector_weight: f64,
    /// The weight of keyword relevance.
    #[schemars(range(min = 0, max = 1))]
    pub keyword_weight: f64,
    /// The score at which a skill triggers without a keyword, unless it sets its own.
    #[schemars(range(min = 0, max = 1))]
    pub threshold: f64,
}

impl Default for SearchConfig {
    fn default() -> Self {
        Self { model: None, vector_weight: 0.6, keyword_weight: 0.4, threshold: 0.7 }
    }
}

impl Config {
    pub(super) fn read(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(Self::default());
        }
        let document = Document::new(read_source(path, 4 * MIB)?, Syntax::Yaml);
        let config = match document.value()? {
            serde_json::Value::Null => Self::default(),
            value => SHAPE.read_exact(value, &document, &Pointer::root())?,
        };
        Ok(Self { document: Some(Arc::new(document)), ..config })
    }
}
