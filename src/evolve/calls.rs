//! A tool's first call in a trace, which is the one that a step is judged by and written from.

use crate::trace::{Call, Trace};

pub fn position(trace: &Trace, tool: &str) -> Option<usize> {
    trace.calls.iter().position(|call| call.tool == tool)
}

pub fn first_call<'t>(trace: &'t Trace, tool: &str) -> Option<&'t Call> {
    trace.calls.iter().find(|call| call.tool == tool)
}
