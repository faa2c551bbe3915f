//! The append-only files in a library's logs folder.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;
use std::path::PathBuf;

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::lines::{Line, Lines, check_limits};
use super::{Retrieval, Trace, rotation};
use crate::library::Layout;
use crate::library::lock;
use crate::library::write::create_ignored_folder;
use crate::report::{Error, Result, phrase};

/// How many lines are parsed together, across the cores.
const BATCH_LINES: usize = 256;
const FLUSH_BYTES: usize = 1 << 18;

/// What a log holds, one a line.
pub trait Record: Serialize + DeserializeOwned + Send {
    const FILE: &'static str;
}

impl Record for Trace {
    const FILE: &'static str = "traces.jsonl";
}

impl Record for Retrieval {
    const FILE: &'static str = "retrievals.jsonl";
}

#[derive(Debug, Clone)]
pub struct Log<T> {
    folder: PathBuf,
    records: PhantomData<T>,
}

impl<T: Record> Log<T> {
    /// A plain folder has no logs, since nothing is written into it: its log reads as empty and must not be added to.
    pub fn of(layout: &Layout) -> Self {
        Self::in_folder(layout.logs())
    }

    pub fn in_folder(folder: PathBuf) -> Self {
        Self { folder, records: PhantomData }
    }

    /// The files that hold the log, oldest first.
    pub fn files(&self) -> Vec<PathBuf> {
        let current = self.folder.join(T::FILE);
        let older = rotation::parts(&current).into_iter().map(|(_, path)| path);
        older.chain(current.exists().then_some(current)).collect()
    }

    /// Adds one record. Any number of threads and processes may do so at once.
    pub fn append(&self, record: &T) -> Result<()> {
        let mut writer = self.writer()?;
        writer.push(record).map_err(Error::new)?;
        writer.flush()
    }

    /// Waits for other writers, and keeps them waiting until it is dropped. Readers never wait.
    pub fn writer(&self) -> Result<LogWriter<T>> {
        create_ignored_folder(&self.folder)?;
        let path = self.folder.join(T::FILE);
        let open = || -> io::Result<_> {
            // On Windows a lock on the log itself would shut readers out.
            let lock = lock::wait_for(&path.with_extension("lock"))?;
            let mut file = File::options().create(true).read(true).append(true).open(&path)?;
            // A writer that was killed may have left half a line, which must not swallow the next.
            let mut last = [b'\n'];
            if file.metadata()?.len() > 0 {
                file.seek(SeekFrom::End(-1))?;
                file.read_exact(&mut last)?;
            }
            Ok((lock, file, if last == [b'\n'] { Vec::new() } else { vec![b'\n'] }))
        };
        let (lock, file, pending) = open().map_err(|cause| Error::io("write", &path, &cause))?;
        Ok(LogWriter { _lock: lock, file, path, pending, records: PhantomData })
    }

    /// Visits every record, oldest first. The lines that cannot be read are passed over and returned.
    pub fn read(&self, mut visit: impl FnMut(T)) -> Result<BadLines> {
        self.read_batches(|records| {
            for record in records {
                visit(record);
            }
            Ok(())
        })
    }

    /// Like `read`, for work that is shared among the cores.
    pub fn read_batches(&self, mut visit: impl FnMut(Vec<T>) -> Result<()>) -> Result<BadLines> {
        let mut bad = BadLines::default();
        for path in self.files() {
            let mut lines = Lines::open(&path)?;
            loop {
                let batch: Vec<Line> = lines.by_ref().take(BATCH_LINES).collect::<Result<_>>()?;
                if batch.is_empty() {
                    break;
                }
                let mut records = Vec::with_capacity(batch.len());
                for parsed in batch.par_iter().map(Line::parse).collect::<Vec<_>>() {
                    match parsed {
                        Ok(record) => records.push(record),
                        Err(error) => bad.add(error),
                    }
                }
                visit(records)?;
            }
        }
        Ok(bad)
    }

    /// Sets a full log aside. Beyond the newest parts, it deletes those in which every record may expire.
    #[cfg(feature = "serve")]
    pub fn rotate_if_full(&self, may_expire: impl Fn(&T) -> bool) -> Result<()> {
        const FULL_BYTES: u64 = 64 << 20;
        const PARTS_KEPT: usize = 16;

        let path = self.folder.join(T::FILE);
        let is_full = || path.metadata().is_ok_and(|file| file.len() >= FULL_BYTES);
        if !is_full() {
            return Ok(());
        }
        let writer = self.writer()?;
        // Another process may have done it while this one waited for the lock.
        if !is_full() {
            return Ok(());
        }
        let last = rotation::parts(&path).last().map_or(0, |(number, _)| *number);
        let number = last.checked_add(1).ok_or_else(|| Error::new("the log's parts have run out of numbers"))?;
        std::fs::rename(&path, rotation::part(&path, number)).map_err(|cause| Error::io("rename", &path, &cause))?;
        drop(writer);

        for (_, old) in rotation::parts(&path).iter().rev().skip(PARTS_KEPT) {
            let expires =
                |line: Result<Line>| line.is_ok_and(|line| line.parse().is_ok_and(|record| may_expire(&record)));
            if Lines::open(old)?.all(expires) {
                std::fs::remove_file(old).map_err(|cause| Error::io("delete", old, &cause))?;
            }
        }
        Ok(())
    }
}

pub struct LogWriter<T> {
    _lock: File,
    file: File,
    path: PathBuf,
    /// Whole lines only.
    pending: Vec<u8>,
    records: PhantomData<T>,
}

impl<T: Record> LogWriter<T> {
    /// Queues a record, or says which limit it is past.
    pub fn push(&mut self, record: &T) -> Result<(), String> {
        let mut line = serde_json::to_vec(record).map_err(|cause| cause.to_string())?;
        line.push(b'\n');
        check_limits(&line)?;
        self.pending.append(&mut line);
        Ok(())
    }

    pub fn flush_if_full(&mut self) -> Result<()> {
        if self.pending.len() < FLUSH_BYTES { Ok(()) } else { self.flush() }
    }

    pub fn flush(&mut self) -> Result<()> {
        self.file.write_all(&self.pending).map_err(|cause| Error::io("write", &self.path, &cause))?;
        self.pending.clear();
        Ok(())
    }
}

/// The lines that were passed over: all are counted, and the first few named.
#[derive(Debug, Clone, Default)]
pub struct BadLines {
    pub count: usize,
    pub first: Vec<Error>,
}

impl BadLines {
    const NAMED: usize = 20;

    /// The named ones, and one for the rest.
    pub fn warnings(self) -> impl Iterator<Item = Error> {
        let rest = self.count - self.first.len();
        let more = (rest > 0).then(|| Error::new(format!("{} cannot be read", phrase::count(rest, "more line"))));
        self.first.into_iter().chain(more)
    }

    pub fn add(&mut self, error: Error) {
        self.count += 1;
        if self.first.len() < Self::NAMED {
            self.first.push(error);
        }
    }
}
