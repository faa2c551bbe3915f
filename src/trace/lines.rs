//! JSON Lines, a line at a time: memory stays flat, and a bad line costs only itself.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::error::Category;

use crate::document::encoding::decode_stream;
use crate::document::{MAX_NESTING, MIB, slip_at};
use crate::report::phrase::shorten;
use crate::report::{Error, Result, display_path};

/// Room for a long conversation with an image in it.
const MAX_LINE_BYTES: u64 = 16 * MIB;

/// The lines of a file that are not blank. An `Err` item is a failed read, and is the last.
pub struct Lines {
    reader: Option<BufReader<Box<dyn Read>>>,
    path: Arc<Path>,
    number: usize,
}

pub struct Line {
    /// Counted from 1.
    pub number: usize,
    path: Arc<Path>,
    /// A line that is past the limit is cut just after it.
    pub bytes: Vec<u8>,
}

impl Lines {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self::new(path, File::open(path).map_err(|cause| Error::io("read", path, &cause))?))
    }

    /// Reads UTF-8, or whatever a byte order mark says. `path` is for messages.
    pub fn new(path: &Path, bytes: impl Read + 'static) -> Self {
        Self { reader: Some(BufReader::with_capacity(1 << 16, decode_stream(bytes))), path: path.into(), number: 0 }
    }

    /// If the first line is only `{` or `[`, the file is one pretty-printed value. The rest is then joined to that line.
    pub fn join_rest(&mut self, mut first: Line) -> Result<Line> {
        if let (b"{" | b"[", Some(reader)) = (first.bytes.trim_ascii(), &mut self.reader) {
            let read = reader.take(MAX_LINE_BYTES).read_to_end(&mut first.bytes);
            read.map_err(|cause| Error::io("read", &self.path, &cause))?;
            self.reader = None;
        }
        Ok(first)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether a whole line has already arrived, so that `next` will not wait.
    pub fn has_line_waiting(&self) -> bool {
        self.reader.as_ref().is_some_and(|reader| reader.buffer().trim_ascii_start().contains(&b'\n'))
    }

    fn read_line(&mut self) -> io::Result<Option<Line>> {
        let Some(reader) = &mut self.reader else { return Ok(None) };
        loop {
            let mut bytes = Vec::new();
            if reader.take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut bytes)? == 0 {
                return Ok(None);
            }
            self.number += 1;
            let is_cut = bytes.len() as u64 > MAX_LINE_BYTES;
            if is_cut && !bytes.ends_with(b"\n") {
                reader.skip_until(b'\n')?;
            }
            if is_cut || !bytes.trim_ascii().is_empty() {
                return Ok(Some(Line { number: self.number, path: Arc::clone(&self.path), bytes }));
            }
        }
    }
}

impl Iterator for Lines {
    type Item = Result<Line>;

    fn next(&mut self) -> Option<Self::Item> {
        let read = self.read_line().map_err(|cause| Error::io("read", &self.path, &cause));
        if read.is_err() {
            self.reader = None;
        }
        read.transpose()
    }
}

impl Line {
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        check_limits(&self.bytes).map_err(|why| self.error(&why))?;
        let text = str::from_utf8(&self.bytes).map_err(|cause| match cause.error_len() {
            Some(_) => self.error("not UTF-8").hint("save the file again as UTF-8"),
            None => self.error("the line is cut short"),
        })?;
        // Files joined with `cat` keep their byte order marks.
        let text = text.trim_start_matches('\u{feff}').trim_end();
        let parsed = serde_json::from_str(text).or_else(|cause| match without_lone_surrogates(text) {
            Some(mended) => serde_json::from_str(&mended),
            None => Err(cause),
        });
        parsed.map_err(|cause| self.explain(&cause, text))
    }

    fn explain(&self, cause: &serde_json::Error, text: &str) -> Error {
        let message = cause.to_string();
        let why = shorten(message.rsplit_once(" at line ").map_or(&message, |(why, _)| why), 200);
        match cause.classify() {
            Category::Eof => self.error("the line is cut short").hint("write one object a line"),
            Category::Data => self.error(&why),
            Category::Io | Category::Syntax => {
                let not_json = |why: &str| self.error(&format!("not JSON: {why} at byte {}", cause.column()));
                // The column is an offset into the text only on its first line.
                if cause.line() == 1
                    && let Some((slip, hint)) = slip_at(text, cause.column().saturating_sub(1))
                {
                    not_json(&slip).hint(hint)
                } else {
                    not_json(&why)
                }
            }
        }
    }

    /// What is wrong with this line.
    pub fn error(&self, why: &str) -> Error {
        Error::new(format!("{}: {why}", self.place()))
    }

    pub fn place(&self) -> LinePlace {
        LinePlace { file: display_path(&self.path), line: self.number }
    }
}

/// JavaScript writes half an emoji where it cuts a text short. JSON allows that and UTF-8 does not, so it becomes U+FFFD.
pub fn without_lone_surrogates(json: &str) -> Option<String> {
    const ESCAPE_BYTES: usize = r"\u0000".len();
    let unit_at = |at: usize| u16::from_str_radix(json.get(at..at + ESCAPE_BYTES)?.strip_prefix(r"\u")?, 16).ok();
    let mut mended: Option<String> = None;
    let mut at = 0;
    while let Some(offset) = json.as_bytes().get(at..).and_then(|rest| rest.iter().position(|&byte| byte == b'\\')) {
        at += offset;
        match (unit_at(at), unit_at(at + ESCAPE_BYTES)) {
            // A whole surrogate pair.
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => at += 2 * ESCAPE_BYTES,
            (Some(0xD800..=0xDFFF), _) => {
                mended.get_or_insert_with(|| json.into()).replace_range(at..at + ESCAPE_BYTES, r"\ufffd");
                at += ESCAPE_BYTES;
            }
            // Step over the escaped character too, which may be another backslash.
            _ => at += 2,
        }
    }
    mended
}

#[derive(Debug, Clone, Default)]
pub struct LinePlace {
    pub file: String,
    /// Counted from 1.
    pub line: usize,
}

impl fmt::Display for LinePlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// Writers check this too, so that nothing is stored that could not be read back.
pub fn check_limits(json: &[u8]) -> Result<(), String> {
    if json.len() as u64 > MAX_LINE_BYTES {
        return Err(format!("the line is longer than the limit of {} MiB", MAX_LINE_BYTES / MIB));
    }
    let mut depth = 0_usize;
    let mut in_text = false;
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => {
                bytes.next();
            }
            b'"' => in_text = !in_text,
            b'[' | b'{' if !in_text && depth == MAX_NESTING => {
                return Err(format!("nesting is deeper than the limit of {MAX_NESTING} levels"));
            }
            b'[' | b'{' if !in_text => depth += 1,
            b']' | b'}' if !in_text => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}
