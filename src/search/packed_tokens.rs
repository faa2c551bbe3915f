//! A model's token as it is kept: its id, and then the signs of its state, a bit each.
//!
//! The signs rank as well as the state itself, at a 32nd of the size.

use std::slice::Chunks;

const BITS: usize = u64::BITS as usize;

#[cfg(any(test, feature = "model"))]
pub fn pack(id: u32, state: &[f32]) -> impl Iterator<Item = u64> {
    let signs = |values: &[f32]| values.iter().fold(0, |bits, value| bits << 1 | u64::from(*value > 0.0));
    [u64::from(id)].into_iter().chain(state.chunks(BITS).map(signs))
}

/// Splits a text into its tokens. `width` is the number of values in a state.
pub fn unpack(tokens: &[u64], width: usize) -> Chunks<'_, u64> {
    tokens.chunks(1 + width.div_ceil(BITS))
}

pub fn id_of(token: &[u64]) -> u32 {
    token[0] as u32
}

#[inline]
pub fn differing_signs(token: &[u64], other: &[u64]) -> u32 {
    token.iter().zip(other).skip(1).map(|(a, b)| (a ^ b).count_ones()).sum()
}
