//! JSON and YAML as people write them: typed values, with spans worked out only when a message needs one.

pub mod encoding;
mod json;
mod limits;
mod pointer;
mod problem;
mod shape;
mod tree;
pub mod yaml;

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

pub use json::slip_at;
pub use limits::MAX_NESTING;
pub use pointer::Pointer;
pub use problem::{Problem, ProblemKind};
pub use shape::{Shape, kind_of};

use crate::report::{Error, ErrorKind, Location, Result, Source, display_path};

pub const MIB: u64 = 1 << 20;

/// Reads a text file of at most `limit` bytes: UTF-8, or whatever its byte order mark says.
pub fn read_source(path: &Path, limit: u64) -> Result<Arc<Source>> {
    let failed = |cause| Error::io("read", path, &cause);
    let file = File::open(path).map_err(failed)?;
    let size = file.metadata().map_err(failed)?.len();
    let mut bytes = Vec::with_capacity(size.min(limit) as usize + 1);
    file.take(limit + 1).read_to_end(&mut bytes).map_err(failed)?;
    if bytes.len() as u64 > limit {
        let message = format!("{} is larger than the limit of {} MiB", display_path(path), limit / MIB);
        return Err(Error::new(message).hint("split it, or move bulky material to another file"));
    }
    let Some(text) = encoding::decode(&bytes) else {
        return Err(Error::new(format!("{} is not UTF-8", display_path(path))).hint("save it again as UTF-8"));
    };
    if !text.contains('\n') && text.trim_end().contains('\r') {
        let message = format!("{} has lines that end in CR alone", display_path(path));
        return Err(Error::new(message).hint("save it again with LF or CRLF line ends"));
    }
    Ok(Source::new(path, text.into_owned()))
}

/// For a file that need not exist. One that exists but can't be reached is an error, and is not taken for absent.
pub fn read_optional_source(path: &Path, limit: u64) -> Result<Option<Arc<Source>>> {
    match read_source(path, limit) {
        Ok(source) => Ok(Some(source)),
        Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Json,
    Yaml,
}

impl Syntax {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "json" => Some(Self::Json),
            "yaml" | "yml" => Some(Self::Yaml),
            _ => None,
        }
    }
}

/// Where a value, and the key that names it, stand in a document's text.
#[derive(Debug, Clone)]
struct Spans {
    key: Option<Range<usize>>,
    value: Range<usize>,
}

type SpanIndex = HashMap<Pointer, Spans>;

/// One JSON or YAML value: a whole file, a line of JSON Lines, or the front matter of a SKILL.md.
#[derive(Debug)]
pub struct Document {
    pub source: Arc<Source>,
    pub syntax: Syntax,
    /// The part of the source that holds the value.
    pub range: Range<usize>,
    spans: OnceLock<SpanIndex>,
}

impl Document {
    pub fn new(source: Arc<Source>, syntax: Syntax) -> Self {
        let range = 0..source.text.len();
        Self::within(source, syntax, range)
    }

    pub fn within(source: Arc<Source>, syntax: Syntax, range: Range<usize>) -> Self {
        Self { source, syntax, range, spans: OnceLock::new() }
    }

    fn text(&self) -> &str {
        &self.source.text[self.range.clone()]
    }

    /// The value as written. Slips that still leave a value are added to `problems`.
    pub fn parse(&self, problems: &mut Vec<Problem>) -> Result<Value> {
        let slips = tree::Slips::default();
        let parsed = match self.syntax {
            Syntax::Json => json::parse(self, &slips),
            Syntax::Yaml => yaml::parse(self, &slips),
        };
        let value = parsed.map_err(|error| self.plainer_cause().unwrap_or(error))?;
        problems.extend(slips.into_problems(self));
        Ok(value)
    }

    /// The value as written, for a file that must have no fault.
    pub fn value(&self) -> Result<Value> {
        let mut problems = Vec::new();
        let value = self.parse(&mut problems)?;
        match problems.into_iter().find(Problem::is_fatal) {
            Some(problem) => Err(problem.error),
            None => Ok(value),
        }
    }

    /// The value at `pointer`, or the nearest one around it that the text has.
    pub fn locate(&self, pointer: &Pointer) -> Location {
        self.location(self.spans_near(pointer).map_or(0..0, |spans| spans.value.clone()))
    }

    /// The key that names the value at `pointer`, or else the value.
    pub fn locate_key(&self, pointer: &Pointer) -> Location {
        let spans = self.spans_near(pointer);
        self.location(spans.map_or(0..0, |spans| spans.key.as_ref().unwrap_or(&spans.value).clone()))
    }

    /// Whether the text has a value at exactly this place.
    pub fn has(&self, pointer: &Pointer) -> bool {
        self.span_index().contains_key(pointer)
    }

    fn span_index(&self) -> &SpanIndex {
        self.spans.get_or_init(|| match self.syntax {
            Syntax::Json => json::spans(self.text()),
            Syntax::Yaml => yaml::spans(self.text()),
        })
    }

    fn spans_near(&self, pointer: &Pointer) -> Option<&Spans> {
        let index = self.span_index();
        std::iter::successors(Some(pointer.clone()), Pointer::parent).find_map(|at| index.get(&at))
    }

    fn location(&self, span: Range<usize>) -> Location {
        Location::new(&self.source, self.range.start + span.start..self.range.start + span.end)
    }

    /// What went wrong with the file as a whole, of which the parser's complaint is only a symptom.
    fn plainer_cause(&self) -> Option<Error> {
        let text = self.text();
        let starting_a_line = |marker: &str| {
            let (at, _) = text.match_indices(marker).find(|&(at, _)| at == 0 || text[..at].ends_with('\n'))?;
            Some(self.location(at..at + marker.len()))
        };
        if let Some(marker) = starting_a_line("<<<<<<<") {
            let error = Error::new("this file holds the markers of an unfinished merge");
            return Some(error.hint("resolve the conflict, or run `git merge --abort`").at(marker));
        }
        if !text.trim_start().starts_with("```") {
            return None;
        }
        let fence = starting_a_line("```")?;
        Some(Error::new("this file is wrapped in a Markdown code fence").hint("remove the ``` lines").at(fence))
    }
}

#[cfg(test)]
mod tests;
