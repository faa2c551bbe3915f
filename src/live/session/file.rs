//! A session's file: a header, then an event a line. It is only ever added to, and only under its lock.

use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::event::SessionEvent;
use super::replica::Replica;
use super::snapshot;
use crate::library::lock;
use crate::policy::Answer;
use crate::report::{Error, Result, display_path};

const FORMAT: u32 = 1;
pub(super) const EXTENSION: &str = "jsonl";

/// How long a session lasts after its last line.
const LIFETIME: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// A process that has to read more lines than this leaves a snapshot for the next.
const LINES_BETWEEN_SNAPSHOTS: usize = 64;

#[derive(Deserialize)]
struct Header {
    format: u32,
}

pub(super) struct LockedFile {
    file: File,
    path: PathBuf,
}

impl LockedFile {
    /// Waits for every other holder, in this process or another.
    pub fn open(path: PathBuf) -> Result<Self> {
        match lock::wait_for_private(&path) {
            Ok(file) => Ok(Self { file, path }),
            Err(cause) => Err(Error::io("open the session", &path, &cause)),
        }
    }

    /// Reads the lines that the replica lacks. A new or expired session begins here.
    pub fn catch_up(&self, id: &str, replica: &mut Replica) -> Result<()> {
        let unreadable = |cause| Error::io("read the session", &self.path, &cause);
        let metadata = self.file.metadata().map_err(unreadable)?;
        let mut header = Vec::new();
        BufReader::with_capacity(256, &self.file).read_until(b'\n', &mut header).map_err(unreadable)?;
        if !header.ends_with(b"\n") || has_expired(&metadata) {
            return self.begin(id, replica);
        }
        let is_of_this_file = |replica: &Replica| replica.header == header && replica.bytes <= metadata.len();
        if is_of_this_file(replica) {
            return if replica.bytes < metadata.len() { self.read_tail(replica) } else { Ok(()) };
        }

        self.check_format(&header)?;
        let snapshot_path = self.path.with_extension(snapshot::EXTENSION);
        *replica = match Replica::from_snapshot(&snapshot_path) {
            Some(restored) if is_of_this_file(&restored) => restored,
            // After a power cut the snapshot may be ahead of the file. It would seem to fit again once the file grew.
            Some(_) => {
                fs::remove_file(&snapshot_path).map_err(|cause| Error::io("delete", &snapshot_path, &cause))?;
                Replica::empty(header)
            }
            None => Replica::empty(header),
        };
        let lines_known = replica.lines;
        self.read_tail(replica)?;
        if replica.lines - lines_known > LINES_BETWEEN_SNAPSHOTS {
            replica.write_snapshot(&snapshot_path).ok();
        }
        Ok(())
    }

    fn read_tail(&self, replica: &mut Replica) -> Result<()> {
        let unreadable = |cause| Error::io("read the session", &self.path, &cause);
        let mut reader = BufReader::with_capacity(1 << 16, &self.file);
        reader.seek(SeekFrom::Start(replica.bytes)).map_err(unreadable)?;
        let mut line = Vec::new();
        while reader.read_until(b'\n', &mut line).map_err(unreadable)? > 0 {
            if !line.ends_with(b"\n") {
                // Half a line: its writer was killed, and so never acted on it.
                return self.file.set_len(replica.bytes).map_err(|cause| self.unwritable(&cause));
            }
            let event = serde_json::from_slice(&line).map_err(|cause| cause.to_string());
            event.and_then(|event| replica.state.apply(event)).map_err(|why| self.damaged(replica.lines + 1, &why))?;
            replica.bytes += line.len() as u64;
            replica.lines += 1;
            line.clear();
        }
        Ok(())
    }

    /// After a failure, the next `catch_up` removes whatever part of the line was written.
    pub fn append(&self, event: SessionEvent, replica: &mut Replica) -> Result<()> {
        let mut line = serde_json::to_vec(&event).map_err(|cause| Error::new(cause.to_string()))?;
        // A line that could not be read again would end the session.
        if let Err(why) = crate::trace::check_limits(&line) {
            return match event {
                SessionEvent::Settled(number, _) => {
                    self.append(SessionEvent::Settled(number, Answer::Unrecorded), replica)
                }
                _ => Err(Error::new(format!("cannot record this: {why}"))),
            };
        }
        line.push(b'\n');
        replica.state.apply(event).map_err(Error::new)?;
        if let Err(cause) = self.write_at(replica.bytes, &line) {
            // The replica has an event that the file lacks. With no header, the next `catch_up` rebuilds it.
            replica.header.clear();
            return Err(self.unwritable(&cause));
        }
        replica.bytes += line.len() as u64;
        replica.lines += 1;
        Ok(())
    }

    #[cfg(feature = "serve")]
    pub fn sync(&self) -> Result<()> {
        self.file.sync_data().map_err(|cause| self.unwritable(&cause))?;
        // Makes a new file's name durable where a folder can be opened, which is not everywhere.
        if let Some(folder) = self.path.parent().and_then(|folder| File::open(folder).ok()) {
            folder.sync_all().ok();
        }
        Ok(())
    }

    fn begin(&self, id: &str, replica: &mut Replica) -> Result<()> {
        let header = json!({"format": FORMAT, "session": id, "began": Timestamp::now().to_string()});
        let header = format!("{header}\n").into_bytes();
        self.file.set_len(0).and_then(|()| self.write_at(0, &header)).map_err(|cause| self.unwritable(&cause))?;
        fs::remove_file(self.path.with_extension(snapshot::EXTENSION)).ok();
        *replica = Replica::empty(header);
        Ok(())
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let mut file = &self.file;
        file.seek(SeekFrom::Start(offset))?;
        file.write_all(bytes)
    }

    fn check_format(&self, header: &[u8]) -> Result<()> {
        let header: Header = serde_json::from_slice(header).map_err(|cause| self.damaged(1, &cause.to_string()))?;
        if header.format > FORMAT {
            let message = format!("{} was written by a later skillbook", display_path(&self.path));
            return Err(Error::new(message).hint("upgrade skillbook"));
        }
        Ok(())
    }

    /// Passing over the line could forget a payment, so the session is not used at all.
    fn damaged(&self, line: usize, why: &str) -> Error {
        Error::new(format!("{}:{line}: the session is damaged: {why}", display_path(&self.path)))
            .hint("delete the file to start the session afresh")
    }

    fn unwritable(&self, cause: &io::Error) -> Error {
        Error::io("write the session", &self.path, cause)
    }
}

pub fn has_expired(file: &Metadata) -> bool {
    file.modified().is_ok_and(|at| at.elapsed().is_ok_and(|idle| idle > LIFETIME))
}

/// Deletes the file if its session has expired and nobody holds it.
pub(super) fn delete_if_expired(path: &Path) -> io::Result<()> {
    if let Some(file) = lock::try_for_existing(path)?
        && has_expired(&file.metadata()?)
    {
        fs::remove_file(path.with_extension(snapshot::EXTENSION)).ok();
        fs::remove_file(path)?;
    }
    Ok(())
}
