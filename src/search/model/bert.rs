//! BERT's forward pass.
//!
//! The tokens of all texts are stacked without padding, and each row is computed from its own text alone.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::Arc;

use memmap2::Mmap;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use serde_json::Value;

use super::matrix::{Matrix, add_product};
use super::weights::{UnreadWords, WORD_TABLE};
use crate::search::dense;
use crate::search::store::Array;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Other architectures name their sizes otherwise, and are refused for their type.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct BertConfig {
    /// The model that this one was made from.
    #[serde(rename = "_name_or_path")]
    pub origin: Option<String>,
    model_type: String,
    hidden_act: String,
    position_embedding_type: Option<String>,
    vocab_size: usize,
    type_vocab_size: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    layer_norm_eps: f32,
    pub max_position_embeddings: usize,
}

pub struct Bert {
    config: BertConfig,
    words: Array<f32>,
    /// If there is one, `words` is blank.
    unread_words: Option<UnreadWords>,
    positions: Array<f32>,
    token_types: Array<f32>,
    norm: Affine,
    layers: Vec<Layer>,
}

/// The state of every token, one after another.
pub struct States {
    pub last: Vec<f32>,
    /// After the layer that was asked for, or empty if there is no such layer.
    pub inner: Vec<f32>,
}

struct Layer {
    query: Affine,
    key: Affine,
    value: Affine,
    attended: Affine,
    attended_norm: Affine,
    widen: Affine,
    narrow: Affine,
    output_norm: Affine,
}

/// A linear layer, with a row of weights for each output; or a layer norm, with one weight for each.
struct Affine {
    weight: Array<f32>,
    bias: Array<f32>,
}

impl BertConfig {
    pub fn check(&self) -> Result<()> {
        if self.model_type != "bert" {
            return Err(format!("its architecture is `{}`, and skillbook runs only `bert`", self.model_type).into());
        }
        let absolute = self.position_embedding_type.as_deref().is_none_or(|kind| kind == "absolute");
        if self.hidden_act != "gelu"
            || !absolute
            || [self.hidden_size, self.intermediate_size, self.type_vocab_size].contains(&0)
            || !self.hidden_size.is_multiple_of(self.num_attention_heads)
        {
            return Err("it is a variant of BERT that skillbook does not run".into());
        }
        Ok(())
    }
}

/// Refuses weights by the JSON at the start of their file.
pub fn check_header(header: &[u8]) -> Result<()> {
    let tensors: BTreeMap<String, Value> = serde_json::from_slice(header)?;
    let words = tensors.iter().find(|(name, _)| name.ends_with(WORD_TABLE));
    match words.and_then(|(_, tensor)| tensor["dtype"].as_str()) {
        Some("F32") => Ok(()),
        Some(other) => Err(format!("its weights are {other}, and skillbook runs only 32-bit floats").into()),
        None => Err("its tensors are not BERT's".into()),
    }
}

/// The tensors of a safetensors file, by name.
struct Tensors<'a> {
    file: &'a Arc<Mmap>,
    listed: SafeTensors<'a>,
}

impl Tensors<'_> {
    fn array(&self, name: &str, shape: &[usize]) -> Result<Array<f32>> {
        let tensor = self.listed.tensor(name).or_else(|_| self.listed.tensor(&format!("bert.{name}")))?;
        if tensor.dtype() != Dtype::F32 || tensor.shape() != shape {
            return Err(format!("{name} is not {shape:?} of 32-bit floats").into());
        }
        let bytes = tensor.data();
        let start = bytes.as_ptr().addr() - self.file.as_ptr().addr();
        Ok(if start.is_multiple_of(align_of::<f32>()) {
            Array::Loaded(Arc::clone(self.file), start..start + bytes.len())
        } else {
            bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect::<Vec<_>>().into()
        })
    }

    fn affine(&self, name: &str, shape: &[usize]) -> Result<Affine> {
        Ok(Affine {
            weight: self.array(&format!("{name}.weight"), shape)?,
            bias: self.array(&format!("{name}.bias"), &shape[..1])?,
        })
    }

    fn layer(&self, number: usize, config: &BertConfig) -> Result<Layer> {
        let BertConfig { hidden_size: width, intermediate_size: wide, .. } = *config;
        let part = |name: &str, shape: &[usize]| self.affine(&format!("encoder.layer.{number}.{name}"), shape);
        Ok(Layer {
            query: part("attention.self.query", &[width, width])?,
            key: part("attention.self.key", &[width, width])?,
            value: part("attention.self.value", &[width, width])?,
            attended: part("attention.output.dense", &[width, width])?,
            attended_norm: part("attention.output.LayerNorm", &[width])?,
            widen: part("intermediate.dense", &[wide, width])?,
            narrow: part("output.dense", &[width, wide])?,
            output_norm: part("output.LayerNorm", &[width])?,
        })
    }
}

impl Bert {
    /// `config` has been checked, and `file` is in the safetensors format.
    pub fn new(file: Mmap, unread_words: Option<UnreadWords>, config: BertConfig) -> Result<Self> {
        let width = config.hidden_size;
        let file = Arc::new(file);
        let tensors = Tensors { file: &file, listed: SafeTensors::deserialize(&file)? };
        let table =
            |name: &str, rows: usize| tensors.array(&format!("embeddings.{name}_embeddings.weight"), &[rows, width]);
        Ok(Self {
            words: table("word", config.vocab_size)?,
            unread_words,
            positions: table("position", config.max_position_embeddings)?,
            token_types: table("token_type", config.type_vocab_size)?,
            norm: tensors.affine("embeddings.LayerNorm", &[width])?,
            layers: (0..config.num_hidden_layers)
                .map(|number| tensors.layer(number, &config))
                .collect::<Result<_>>()?,
            config,
        })
    }

    pub fn width(&self) -> usize {
        self.config.hidden_size
    }

    /// Tells one training of a model from another.
    pub fn fingerprint(&self) -> u32 {
        crc32fast::hash(bytemuck::cast_slice(&self.norm.bias))
    }

    /// Layers count from 1.
    pub fn run(&self, texts: &[Vec<u32>], inner_layer: usize) -> Result<States> {
        let width = self.width();
        let epsilon = self.config.layer_norm_eps;
        let mut states = Vec::new();
        for (position, token) in texts.iter().flat_map(|text| text.iter().enumerate()) {
            let word = self.words.chunks(width).nth(*token as usize).ok_or("its tokenizer is another model's")?;
            let read = self.unread_words.as_ref().map(|table| table.row(*token as usize, width)).transpose()?;
            let word = read.as_deref().unwrap_or(word);
            let position = self.positions.chunks(width).nth(position).ok_or("it has too few positions")?;
            states.extend(word.iter().zip(position).zip(&*self.token_types).map(|((a, b), c)| a + b + c));
        }
        self.norm.normalize(&mut states, epsilon);

        let mut inner = Vec::new();
        for (number, layer) in (1..).zip(&self.layers) {
            let attended = layer.attended.apply(&self.attend(layer, &states, texts));
            dense::add(&mut states, &attended, 1.0);
            layer.attended_norm.normalize(&mut states, epsilon);
            let mut wide = layer.widen.apply(&states);
            gelu(&mut wide);
            dense::add(&mut states, &layer.narrow.apply(&wide), 1.0);
            layer.output_norm.normalize(&mut states, epsilon);
            if number == inner_layer {
                inner.clone_from(&states);
            }
        }
        Ok(States { last: states, inner })
    }

    fn attend(&self, layer: &Layer, states: &[f32], texts: &[Vec<u32>]) -> Vec<f32> {
        let width = self.width();
        let head_size = width / self.config.num_attention_heads;
        let [queries, keys, values] = [&layer.query, &layer.key, &layer.value].map(|part| part.apply(states));
        let scale = (head_size as f32).sqrt().recip();
        let mut attended = vec![0.0; states.len()];
        let mut start = 0;
        for tokens in texts.iter().map(Vec::len).filter(|tokens| *tokens > 0) {
            for head in (start..start + width).step_by(head_size) {
                let queries = Matrix::by_rows(&queries[head..], width);
                let keys = Matrix::by_columns(&keys[head..], width);
                let mut shares = vec![0.0; tokens * tokens];
                add_product([tokens, head_size, tokens], queries, keys, &mut shares, tokens);
                for row in shares.chunks_mut(tokens) {
                    softmax(row, scale);
                }

                let shares = Matrix::by_rows(&shares, tokens);
                let values = Matrix::by_rows(&values[head..], width);
                add_product([tokens, tokens, head_size], shares, values, &mut attended[head..], width);
            }
            start += tokens * width;
        }
        attended
    }
}

fn gelu(values: &mut [f32]) {
    for x in values {
        *x *= 0.5 * (1.0 + libm::erff(*x * std::f32::consts::FRAC_1_SQRT_2));
    }
}

fn softmax(row: &mut [f32], scale: f32) {
    let highest = row.iter().copied().fold(f32::MIN, f32::max);
    for share in &mut *row {
        *share = ((*share - highest) * scale).exp();
    }
    let total: f32 = row.iter().sum();
    for share in row {
        *share /= total;
    }
}

impl Affine {
    fn apply(&self, rows: &[f32]) -> Vec<f32> {
        let outputs = self.bias.len();
        let inputs = self.weight.len() / outputs;
        let count = rows.len() / inputs;
        let mut result = self.bias.repeat(count);
        let weight = Matrix::by_columns(&self.weight, inputs);
        add_product([count, inputs, outputs], Matrix::by_rows(rows, inputs), weight, &mut result, outputs);
        result
    }

    fn normalize(&self, rows: &mut [f32], epsilon: f32) {
        let width = self.bias.len();
        for row in rows.chunks_mut(width) {
            let mean = row.iter().sum::<f32>() / width as f32;
            let variance = row.iter().map(|x| (x - mean) * (x - mean)).sum::<f32>() / width as f32;
            let scale = (variance + epsilon).sqrt().recip();
            for ((x, weight), bias) in row.iter_mut().zip(&*self.weight).zip(&*self.bias) {
                *x = (*x - mean) * scale * weight + bias;
            }
        }
    }
}
