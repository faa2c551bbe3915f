//! Turns similarities, whose range differs from library to library, into scores that one threshold suits.

use super::calibration::Calibration;

/// The score of an input that is just similar enough.
const PIVOT_SCORE: f64 = 0.7;

/// How many examples it takes to outweigh the pivot that is assumed without any.
const ASSUMED_SAMPLES: f32 = 20.0;

/// Messages are nearer to examples than to a description, so the assumed pivot rises by up to this much with them.
/// The `routing` benchmark shows what a change does.
const PIVOT_GAIN_OF_EXAMPLES: f32 = 0.05;

/// The similarity that about nine in ten valid inputs reach. `samples` are those of the examples, each left out in turn.
pub fn pivot(mut samples: Vec<f32>, richness: f32, calibration: &Calibration) -> f32 {
    let assumed = (calibration.lowest_pivot + PIVOT_GAIN_OF_EXAMPLES * richness).min(calibration.highest_pivot);
    samples.sort_unstable_by(f32::total_cmp);
    let count = samples.len() as f32;
    let Some(measured) = samples.get((count * calibration.refused_share) as usize) else { return assumed };
    // Without the clamp, unrelated examples would let any input through, and examples from one template would let none.
    ((measured * count + assumed * ASSUMED_SAMPLES) / (count + ASSUMED_SAMPLES))
        .clamp(assumed, calibration.highest_pivot)
}

/// From 0 to 1, to four places. It keeps rising fast past the pivot, so that a skill that barely triggers does not
/// contend with a clear match.
pub fn score(similarity: f32, pivot: f32) -> f64 {
    let similarity = f64::from(similarity).clamp(0.0, 1.0);
    let pivot = f64::from(pivot);
    let score = if similarity < pivot {
        PIVOT_SCORE * similarity / pivot
    } else {
        PIVOT_SCORE + (1.0 - PIVOT_SCORE) * (1.0 - pivot / similarity) / (1.0 - pivot)
    };
    (score * 1e4).round() / 1e4
}

/// A quick test of whether a similarity could reach the score. False is certain; true may be wrong.
pub fn may_reach(similarity: f32, pivot: f32, score: f64) -> bool {
    PIVOT_SCORE * f64::from(similarity) >= (score.min(PIVOT_SCORE) - 1e-4) * f64::from(pivot)
}
