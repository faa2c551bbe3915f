//! How deep and how large a document may be.

use crate::report::Error;

pub const MAX_NESTING: usize = 64;

/// Two bytes of text can make a value, which takes a hundred times that in memory.
pub const MAX_VALUES: usize = 2_000_000;

pub fn too_deep() -> Error {
    Error::new(format!("nesting is deeper than the limit of {MAX_NESTING} levels")).hint("flatten the structure")
}

pub fn too_many_values() -> Error {
    Error::new("this file has more values than the limit of 2,000,000").hint("split it, or drop what is not needed")
}
