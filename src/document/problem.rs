use crate::report::Error;

/// A fault met while reading a file.
#[derive(Debug, Clone)]
pub struct Problem {
    pub kind: ProblemKind,
    pub error: Error,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ProblemKind {
    /// No value could be had: bad encoding or syntax, or past a limit.
    Unreadable,
    DuplicateKey,
    /// A value is missing, or is of the wrong type.
    Schema,
    /// A key that nothing reads, and the known key that it resembles.
    UnknownKey {
        meant: Option<String>,
    },
    /// `{{x}}` without quotes in YAML, read as the template that was meant.
    BareTemplate,
}

impl Problem {
    pub fn new(kind: ProblemKind, error: Error) -> Self {
        Self { kind, error }
    }

    /// Whether the file's meaning is in doubt, so that it must not be used.
    pub fn is_fatal(&self) -> bool {
        !matches!(self.kind, ProblemKind::UnknownKey { .. } | ProblemKind::BareTemplate)
    }
}
