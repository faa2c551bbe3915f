//! Arithmetic on a model's vectors. An empty vector counts as zeros.

const LANES: usize = 8;

pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let length = a.len().min(b.len());
    let (a, a_rest) = a[..length].as_chunks::<LANES>();
    let (b, b_rest) = b[..length].as_chunks::<LANES>();
    // Separate sums can be worked on at once, and still give the same result on every machine.
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

pub fn add(sum: &mut Vec<f32>, vector: &[f32], factor: f32) {
    sum.resize(sum.len().max(vector.len()), 0.0);
    for (sum, value) in sum.iter_mut().zip(vector) {
        *sum += factor * value;
    }
}

pub fn sum<'a>(vectors: impl IntoIterator<Item = &'a [f32]>) -> Vec<f32> {
    let mut sum = Vec::new();
    for vector in vectors {
        add(&mut sum, vector, 1.0);
    }
    sum
}

pub fn length(vector: &[f32]) -> f32 {
    dot(vector, vector).sqrt()
}

/// With a length of 1, unless it is all zeros.
pub fn unit(mut vector: Vec<f32>) -> Vec<f32> {
    let length = length(&vector).max(f32::MIN_POSITIVE);
    for value in &mut vector {
        *value /= length;
    }
    vector
}
