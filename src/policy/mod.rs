//! Judges a tool call, given what the session has done so far. It does no I/O.

pub mod constraint;
mod history;
mod scope;

pub use history::{Answer, Call, History};
pub use scope::{Situation, Visible};
