//! What skillbook has to say: errors, findings with source spans, and their renderings.

mod error;
mod finding;
mod fingerprint;
pub mod github;
pub mod junit;
pub mod markdown;
pub mod phrase;
mod repository;
pub mod sarif;
mod source;
pub mod text;

pub use error::{Error, ErrorKind, Result};
pub use finding::{Finding, Severity};
pub use source::{Location, Source, display_path};
