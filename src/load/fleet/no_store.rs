//! Stands in for the store in a build without the `s3` feature.

use super::Fetched;
use crate::report::{Error, Result};

pub enum Store {}

impl Store {
    pub fn for_publishing(url: &str) -> Result<Self> {
        Self::for_reading(url)
    }

    pub fn for_reading(_url: &str) -> Result<Self> {
        Err(Error::new("this build of skillbook has no object storage").hint("build it with the `s3` feature"))
    }

    pub fn address(&self) -> &str {
        match *self {}
    }

    pub fn get(&self, _key: &str, _known_tag: Option<&str>) -> Result<Fetched> {
        match *self {}
    }

    pub fn put(&self, _key: &str, _bytes: Vec<u8>) -> Result<()> {
        match *self {}
    }

    pub fn swap(&self, _key: &str, _bytes: Vec<u8>, _replaced: &Fetched) -> Result<bool> {
        match *self {}
    }
}
