//! The sessions of a log. All are kept, since a later trace may continue any of them.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use indexmap::IndexMap;

use super::recording::{Packed, Recording};
use crate::trace::digest;

/// Older ones wait in a temporary file. Forgetting them would blame an agent for lookups that it did make.
const KEPT_IN_MEMORY: usize = 64;

#[derive(Default)]
pub(super) struct SessionRecordings {
    /// Least recently used first.
    recent: IndexMap<String, Recording>,
    file: Option<File>,
    /// Where each older session is in the file, by the hash of its id.
    shelved: HashMap<u128, Extent>,
}

struct Extent {
    offset: u64,
    length: usize,
}

impl SessionRecordings {
    /// The session as it was put back, or a new one.
    pub fn take(&mut self, id: &str) -> io::Result<Recording> {
        if let Some(recording) = self.recent.shift_remove(id) {
            return Ok(recording);
        }
        let (Some(file), Some(Extent { offset, length })) = (&mut self.file, self.shelved.remove(&digest(&id))) else {
            return Ok(Recording::default());
        };
        let mut bytes = vec![0; length];
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut bytes)?;
        Ok(serde_json::from_slice::<Packed>(&bytes)?.into())
    }

    pub fn put_back(&mut self, id: String, recording: Recording) -> io::Result<()> {
        self.recent.insert(id, recording);
        if self.recent.len() > KEPT_IN_MEMORY
            && let Some((id, oldest)) = self.recent.shift_remove_index(0)
        {
            let file = match &mut self.file {
                Some(file) => file,
                None => self.file.insert(tempfile::tempfile()?),
            };
            let bytes = serde_json::to_vec(&Packed::from(oldest))?;
            let offset = file.seek(SeekFrom::End(0))?;
            file.write_all(&bytes)?;
            self.shelved.insert(digest(&id), Extent { offset, length: bytes.len() });
        }
        Ok(())
    }
}
