use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;

/// The text of a file, kept so that a finding can quote it.
pub struct Source {
    pub path: PathBuf,
    pub text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(path: impl Into<PathBuf>, text: String) -> Arc<Self> {
        Arc::new(Self { path: path.into(), text, line_starts: OnceLock::new() })
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let later = self.text.match_indices('\n').map(|(at, _)| at + 1);
            std::iter::once(0).chain(later).collect()
        })
    }

    /// The bytes of a line, counted from 1, without its line end.
    pub fn line_span(&self, line: usize) -> Range<usize> {
        let start_of = |index| self.line_starts().get(index).copied().unwrap_or(self.text.len());
        let start = start_of(line.saturating_sub(1));
        start..start + self.text[start..start_of(line).max(start)].trim_end_matches(['\r', '\n']).len()
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

/// A stretch of a source file.
#[derive(Debug, Clone)]
pub struct Location {
    pub source: Arc<Source>,
    pub span: Range<usize>,
}

impl Location {
    /// The span is widened to whole characters, so parsers' offsets can be passed as they come.
    pub fn new(source: &Arc<Source>, span: Range<usize>) -> Self {
        let start = source.text.floor_char_boundary(span.start);
        let end = source.text.ceil_char_boundary(span.end).max(start);
        Self { source: Arc::clone(source), span: start..end }
    }

    /// A whole file, whose text is not at hand.
    pub fn of_file(path: &Path) -> Self {
        Self::new(&Source::new(path, String::new()), 0..0)
    }

    pub fn file(&self) -> String {
        display_path(&self.source.path)
    }

    /// Counted from 1.
    pub fn line(&self) -> usize {
        self.source.line_starts().partition_point(|&start| start <= self.span.start)
    }

    /// In characters, counted from 1.
    pub fn column(&self) -> usize {
        let line_start = self.source.line_span(self.line()).start;
        self.source.text[line_start..self.span.start].chars().count() + 1
    }

    /// The empty stretch just after this one.
    pub fn end(&self) -> Self {
        Self::new(&self.source, self.span.end..self.span.end)
    }

    pub fn text(&self) -> &str {
        &self.source.text[self.span.clone()]
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file(), self.line())
    }
}

/// A place in a file.
#[derive(Serialize, JsonSchema)]
struct Position {
    /// The file's path, with forward slashes.
    file: String,
    /// Counted from 1.
    line: usize,
    /// In characters, counted from 1.
    column: usize,
}

impl Serialize for Location {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Position { file: self.file(), line: self.line(), column: self.column() }.serialize(serializer)
    }
}

impl JsonSchema for Location {
    fn schema_name() -> Cow<'static, str> {
        Position::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Position::json_schema(generator)
    }
}

/// A path as reports and stored files spell it: forward slashes on every system.
pub fn display_path(path: &Path) -> String {
    let text = path.strip_prefix(".").unwrap_or(path).to_string_lossy();
    if text.is_empty() { ".".into() } else { text.replace(MAIN_SEPARATOR, "/") }
}
