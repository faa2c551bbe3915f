//! Reads a model's weights. Most of a multilingual model is its table of words, of which one message needs a few rows.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use memmap2::Mmap;
use serde_json::Value;

use crate::search::store;

pub const WORD_TABLE: &str = "embeddings.word_embeddings.weight";

/// The table of words, left in its file.
pub struct UnreadWords {
    file: Mutex<File>,
    modified: SystemTime,
    bytes: Range<usize>,
}

/// A copy of the file. Unless `whole`, its table of words is left blank in the copy and returned separately.
pub fn load(path: &Path, whole: bool) -> io::Result<(Mmap, Option<UnreadWords>)> {
    let words = if whole { None } else { UnreadWords::find(path) };
    let unneeded = words.as_ref().map_or(0..0, |words| words.bytes.clone());
    Ok((store::load_except(path, unneeded)?, words))
}

impl UnreadWords {
    /// `None` for a damaged file, which is then read whole and refused with the cause.
    fn find(path: &Path) -> Option<Self> {
        let mut file = File::open(path).ok()?;
        let mut length = [0; 8];
        file.read_exact(&mut length).ok()?;
        let header = io::BufReader::new((&file).take(u64::from_le_bytes(length)));
        let tensors: BTreeMap<String, Value> = serde_json::from_reader(header).ok()?;
        let table = tensors.get(WORD_TABLE).or_else(|| tensors.get(&format!("bert.{WORD_TABLE}")))?;
        let data = file.stream_position().ok()?;
        let offset = |end: usize| usize::try_from(table["data_offsets"][end].as_u64()?.checked_add(data)?).ok();
        let modified = file.metadata().ok()?.modified().ok()?;
        Some(Self { bytes: offset(0)?..offset(1)?, modified, file: Mutex::new(file) })
    }

    /// The caller has checked that the table has this row.
    pub fn row(&self, word: usize, width: usize) -> io::Result<Vec<f32>> {
        let mut bytes = vec![0; width * size_of::<f32>()];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start((self.bytes.start + word * bytes.len()) as u64))?;
        let read = file.read_exact(&mut bytes);
        if file.metadata()?.modified()? != self.modified {
            return Err(io::Error::other("its weights changed while they were read"));
        }
        read.map(|()| bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect())
    }
}
