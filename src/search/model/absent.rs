//! Stands in for the encoder in a build without the `model` feature.

use std::path::{Path, PathBuf};

use super::{Embedding, Prompts};
use crate::report::{Error, Result};
use crate::search::cache::{Cache, CacheKey};

pub enum Encoder {}

fn refusal() -> Error {
    Error::new("this build of skillbook cannot run an embedding model")
        .hint("install it with the `model` feature, or remove `search.model`")
}

pub fn find(_name: &str, _root: &Path) -> Result<(PathBuf, CacheKey)> {
    Err(refusal())
}

impl Encoder {
    pub fn load(_folder: &Path, _name: &str, _whole: bool, _cache: &Cache) -> Result<(Self, Prompts)> {
        Err(refusal())
    }

    pub fn fingerprint(&self) -> u32 {
        match *self {}
    }

    pub fn embed(&self, _texts: &[&str], _inner_layer: usize) -> Result<Vec<Embedding>> {
        match *self {}
    }

    pub fn unknown_tokens(&self, _texts: &[String]) -> Result<(usize, usize)> {
        match *self {}
    }
}
