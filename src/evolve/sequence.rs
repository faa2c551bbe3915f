//! The order in which a run used its tools.

use indexmap::IndexSet;

use crate::trace::Trace;

/// Paging and retries repeat a call without being another step.
pub fn collapsed<T: PartialEq>(tools: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut tools: Vec<_> = tools.into_iter().collect();
    tools.dedup();
    tools
}

pub fn tools_of(trace: &Trace) -> Vec<&str> {
    collapsed(trace.calls.iter().map(|call| call.tool.as_str()))
}

/// Tools by number, since a million sequences of names would be too much to hold.
pub type Sequence = Vec<u32>;

#[derive(Default)]
pub struct ToolNames(IndexSet<String>);

impl ToolNames {
    pub fn number(&mut self, tool: &str) -> u32 {
        self.0.get_index_of(tool).unwrap_or_else(|| self.0.insert_full(tool.into()).0) as u32
    }

    pub fn sequence(&mut self, trace: &Trace) -> Sequence {
        tools_of(trace).into_iter().map(|tool| self.number(tool)).collect()
    }

    pub fn name(&self, tool: u32) -> &str {
        &self.0[tool as usize]
    }

    pub fn names(&self, sequence: &[u32]) -> Vec<&str> {
        sequence.iter().map(|&tool| self.name(tool)).collect()
    }
}
