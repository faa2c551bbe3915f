//! How large one skill's folder may be.

use crate::document::MIB;

pub const MAX_BYTES: u64 = 256 * MIB;
pub const MAX_FILES: usize = 20_000;
