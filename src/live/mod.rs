//! What stands between a real agent and its tools.

pub mod guard;
pub mod rules;
pub mod session;
#[cfg(feature = "serve")]
pub mod upstream;
