//! What stands between a real agent and its tools.

pub mod guard;
#[cfg(feature = "serve")]
pub mod hosts;
#[cfg(feature = "serve")]
pub mod masked_log;
#[cfg(feature = "serve")]
pub mod model;
pub mod rules;
#[cfg(feature = "serve")]
pub mod run;
pub mod session;
#[cfg(feature = "serve")]
pub mod upstream;
