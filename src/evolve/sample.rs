//! Bounded samples of logs of any length.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::report::phrase::shorten;
use crate::run::Role;
use crate::trace::Trace;

/// A uniform sample, the same for the same log: the items whose scrambled positions are lowest.
pub struct Sample<T> {
    size: usize,
    seen: u64,
    kept: BTreeMap<u64, T>,
}

impl<T> Sample<T> {
    pub fn new(size: usize) -> Self {
        Self { size, seen: 0, kept: BTreeMap::new() }
    }

    /// The item is made only if it is kept.
    pub fn offer(&mut self, item: impl FnOnce() -> T) {
        self.seen += 1;
        let rank = scramble(self.seen);
        if self.kept.len() < self.size || self.kept.last_key_value().is_some_and(|(&last, _)| rank < last) {
            self.kept.insert(rank, item());
        }
        if self.kept.len() > self.size {
            self.kept.pop_last();
        }
    }

    pub fn into_vec(self) -> Vec<T> {
        self.kept.into_values().collect()
    }
}

/// The SplitMix64 generator's output for this step.
pub fn scramble(number: u64) -> u64 {
    let mut bits = number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// The trace without the bulk that a sample has no room for.
pub fn lightened(mut trace: Trace) -> Trace {
    const CHARS: usize = 2000;
    const ITEMS: usize = 20;
    trace.input = shorten(&trace.input, CHARS);
    // Only the user's turns are ever played back.
    trace.turns.retain(|turn| turn.role == Role::User);
    for turn in &mut trace.turns {
        turn.text = shorten(&turn.text, CHARS);
    }
    for call in &mut trace.calls {
        for value in call.args.values_mut() {
            clip(value, CHARS, ITEMS);
        }
        clip(&mut call.result, CHARS, ITEMS);
    }
    trace
}

/// Cuts each text to so many characters, and each list to so many items.
pub fn clip(value: &mut Value, chars: usize, items: usize) {
    match value {
        Value::String(text) if text.len() > chars => *text = shorten(text, chars),
        Value::Array(list) => {
            list.truncate(items);
            for item in list {
                clip(item, chars, items);
            }
        }
        Value::Object(members) => {
            for member in members.values_mut() {
                clip(member, chars, items);
            }
        }
        _ => {}
    }
}
