use std::fmt;
use std::io;
use std::path::Path;

use super::{Location, display_path};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job could not be done, where, and what to do next.
#[derive(Debug, Clone)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hint: Option<String>,
    pub location: Option<Location>,
}

/// What a caller may act on, so that none has to read the message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// There is no file or folder at the path.
    NotFound,
    Other,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Other, message: message.into(), hint: None, location: None }
    }

    /// A failed file operation; `verb` completes "cannot …".
    pub fn io(verb: &str, path: &Path, cause: &io::Error) -> Self {
        let kind = match cause.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => ErrorKind::NotFound,
            _ => ErrorKind::Other,
        };
        let error = Self { kind, ..Self::new(format!("cannot {verb} {}: {cause}", display_path(path))) };
        match cause.kind() {
            io::ErrorKind::NotFound => error.hint("check the path"),
            io::ErrorKind::StorageFull => error.hint("free some disk space and try again"),
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                error.hint("check the permissions of the file and its folder")
            }
            _ => error,
        }
    }

    pub fn hint(mut self, next_step: impl Into<String>) -> Self {
        self.hint = Some(next_step.into());
        self
    }

    pub fn at(mut self, location: Location) -> Self {
        self.location = Some(location);
        self
    }

    /// One line, for a reader that has no terminal.
    pub fn with_hint(&self) -> String {
        match &self.hint {
            Some(hint) => format!("{self}; {hint}"),
            None => self.to_string(),
        }
    }
}

/// One line, for logs and JSON. `text::error` gives the terminal form.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Some(location) => write!(f, "{location}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}
