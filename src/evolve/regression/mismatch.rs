//! Why a recorded task makes no scenario.

#[derive(Debug, Clone)]
pub enum Mismatch {
    /// The agent did otherwise than the flow.
    Disagrees(String),
    /// The record lacks this.
    Lacks(String),
}
