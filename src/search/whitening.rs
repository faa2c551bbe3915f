//! Plays down the directions in which the examples of one skill differ, such as tone and the form of the question.

use rayon::prelude::*;

use super::dense;
use super::store::{Array, Lists, stored};

/// How much even variation is assumed in every direction, where the examples' own variation has a mean of 1.
/// Fitted on clinc150, banking77 and massive-zh, where anything from 1 to 3 does as well.
const EVEN_VARIATION: f32 = 1.5;

pub struct Whitening {
    mean: Array<f32>,
    /// The rows of the lower triangle whose product with its transpose is the variation: its Cholesky factor.
    factor: Lists<f32>,
}

stored!(Whitening { mean, factor });

impl Whitening {
    /// From the vectors of each skill's texts.
    pub fn fit(skills: &[Vec<&[f32]>]) -> Self {
        let mean = mean_of(&skills.concat());
        let width = mean.len();
        // For each dimension, how far each text is from its skill's mean.
        let mut deviations = vec![Vec::new(); width];
        for texts in skills {
            let centre = mean_of(texts);
            for text in texts {
                for ((column, value), middle) in deviations.iter_mut().zip(*text).zip(&centre) {
                    column.push(value - middle);
                }
            }
        }

        let total: f32 = deviations.iter().map(|column| dense::dot(column, column)).sum();
        // Fewer texts than dimensions say little about most directions.
        let samples = skills.iter().map(|texts| texts.len().saturating_sub(1)).sum::<usize>() as f32;
        let scale = samples / (samples + width as f32) * width as f32 / total.max(1e-6);
        let variation = |row: usize| {
            let with = |column: &Vec<f32>| scale * dense::dot(&deviations[row], column);
            let mut cells: Vec<_> = deviations[..=row].iter().map(with).collect();
            cells[row] += EVEN_VARIATION;
            cells
        };
        let rows: Vec<_> = (0..width).into_par_iter().map(variation).collect();
        Self { mean: mean.into(), factor: cholesky(rows).into_iter().collect() }
    }

    /// With a length of 1. It is empty if there was nothing to fit.
    pub fn apply(&self, vector: &[f32]) -> Vec<f32> {
        let centred: Vec<_> = vector.iter().zip(&*self.mean).map(|(value, mean)| value - mean).collect();
        dense::unit(solve((0..self.factor.len()).map(|row| self.factor.get(row)), &centred))
    }
}

fn mean_of(vectors: &[&[f32]]) -> Vec<f32> {
    dense::sum(vectors.iter().copied()).into_iter().map(|sum| sum / vectors.len() as f32).collect()
}

/// The Cholesky factor of a symmetric matrix. Both are given as the rows of their lower triangles.
fn cholesky(rows: Vec<Vec<f32>>) -> Vec<Vec<f32>> {
    let mut factor: Vec<Vec<f32>> = Vec::with_capacity(rows.len());
    for (row, cells) in rows.into_iter().enumerate() {
        let mut solved = solve(factor.iter().map(Vec::as_slice), &cells);
        solved.push((cells[row] - dense::dot(&solved, &solved)).sqrt());
        factor.push(solved);
    }
    factor
}

/// The vector that a lower triangle maps to `target`.
fn solve<'a>(triangle: impl Iterator<Item = &'a [f32]>, target: &[f32]) -> Vec<f32> {
    let mut solved = Vec::with_capacity(target.len());
    for (row, value) in triangle.zip(target) {
        solved.push((value - dense::dot(row, &solved)) / row[solved.len()]);
    }
    solved
}

#[cfg(test)]
mod tests {
    use super::Whitening;

    #[test]
    fn the_direction_in_which_examples_vary_shrinks() {
        let skills: [Vec<&[f32]>; 2] = [vec![&[2.0, 0.0], &[0.0, -2.0]], vec![&[0.0, 2.0], &[-2.0, 0.0]]];
        // The variation is 1 along the diagonal and 0 across it, and 1.5 is added to both.
        let whitening = Whitening::fit(&skills);
        let (across, mixed) = (whitening.apply(&[1.0, -1.0]), whitening.apply(&[1.0, 0.0]));
        let expected = (2.5_f32 / (2.5 + 1.5)).sqrt();
        assert!((super::dense::dot(&across, &mixed) - expected).abs() < 1e-5);
    }
}
