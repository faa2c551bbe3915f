//! What stands between a real agent and its tools.

#[cfg(feature = "serve")]
pub mod upstream;
