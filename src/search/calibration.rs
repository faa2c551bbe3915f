//! The constants that depend on the encoder. `benches/fit_calibration.py` fits them again.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::report::{Error, Result, display_path};

/// In a model's folder, it overrides any of the fields.
pub const FILE: &str = "skillbook-calibration.json";

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    /// The similarity that triggers a skill in a library without examples.
    pub lowest_pivot: f32,
    /// Examples made from one template would raise the pivot until nothing else got through.
    pub highest_pivot: f32,
    /// The share of the library's own examples that stay below the pivot, when each is left out.
    pub refused_share: f32,
    /// What the vector weight is multiplied by in a library with plenty of examples.
    pub trust: f32,
    /// The reranker's logits per unit of similarity.
    pub sharpness: f32,
    /// How much of the reranker's learning goes to the wording. The model's vector gets the rest.
    pub wording_share: f32,
    /// How far the reranker also decides whether an input is taken at all.
    pub conviction: f32,
    /// The reranker also sees the states after this many layers, or none if it is 0.
    pub inner_layer: usize,
    /// For skills with few examples, how much of the similarity is replaced by matching tokens.
    pub token_share: f32,
}

/// For the built-in vectors. Fitted on the four public routing sets.
pub const NO_MODEL: Calibration = Calibration {
    lowest_pivot: 0.15,
    highest_pivot: 0.4,
    refused_share: 0.1,
    trust: 1.0,
    sharpness: 12.0,
    wording_share: 1.0,
    conviction: 0.0,
    inner_layer: 0,
    token_share: 0.0,
};

/// It relies on nothing but the vector that the model was trained to give.
const UNKNOWN_ENCODER: Calibration = Calibration {
    lowest_pivot: 0.27,
    highest_pivot: 0.55,
    refused_share: 0.06,
    trust: 1.0,
    sharpness: 15.0,
    wording_share: 0.3,
    conviction: 0.0,
    inner_layer: 0,
    token_share: 0.0,
};

/// Fitted on clinc150, banking77 and toole.
const ALL_MINILM_L6_V2: Calibration = Calibration {
    highest_pivot: 0.58,
    refused_share: 0.08,
    trust: 1.55,
    conviction: 1.0,
    token_share: 0.85,
    ..UNKNOWN_ENCODER
};

/// Fitted on massive-zh. Its last layer keeps the gist of a text and drops details that tell close skills apart.
const PARAPHRASE_MULTILINGUAL_MINILM_L12_V2: Calibration =
    Calibration { sharpness: 10.0, inner_layer: 6, token_share: 0.85, ..UNKNOWN_ENCODER };

impl Calibration {
    /// `fingerprint` comes from the weights, so a copy of a model under any name is known, and a retrained one is not.
    pub fn of_encoder(fingerprint: u32, folder: &Path) -> Result<Self> {
        let named = match fingerprint {
            0x7e64_4b27 => ALL_MINILM_L6_V2,
            0xf3f0_ee16 => PARAPHRASE_MULTILINGUAL_MINILM_L12_V2,
            _ => UNKNOWN_ENCODER,
        };
        let path = folder.join(FILE);
        if !path.exists() {
            return Ok(named);
        }
        named.overridden_by(&path).map_err(|cause| {
            Error::new(format!("cannot use the calibration in {}: {cause}", display_path(&path)))
                .hint("correct the file, or remove it to use the built-in calibration")
        })
    }

    fn overridden_by(self, path: &Path) -> Result<Self, Box<dyn std::error::Error>> {
        let changes: Map<String, Value> =
            serde_json::from_str(fs::read_to_string(path)?.trim_start_matches('\u{feff}'))?;
        let mut fields = serde_json::to_value(self)?;
        for (name, value) in changes {
            fields[name] = value;
        }
        let changed: Self = serde_json::from_value(fields)?;
        for (name, value, least, most) in [
            ("lowest_pivot", changed.lowest_pivot, 0.01, 0.9),
            ("highest_pivot", changed.highest_pivot, changed.lowest_pivot, 0.95),
            ("refused_share", changed.refused_share, 0.0, 0.9),
            ("trust", changed.trust, 0.1, 10.0),
            ("sharpness", changed.sharpness, 1.0, 40.0),
            ("wording_share", changed.wording_share, 0.0, 1.0),
            ("conviction", changed.conviction, 0.0, 1.0),
            ("token_share", changed.token_share, 0.0, 1.0),
        ] {
            if !(least..=most).contains(&value) {
                return Err(format!("`{name}` must be from {least} to {most}").into());
            }
        }
        Ok(changed)
    }
}
