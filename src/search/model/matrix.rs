//! Multiplies matrices that lie inside larger arrays.

/// The element at a row and a column is `values[row * row_step + column * column_step]`.
pub struct Matrix<'a> {
    values: &'a [f32],
    row_step: usize,
    column_step: usize,
}

impl<'a> Matrix<'a> {
    /// The elements of a row are next to each other, and a new row starts every `step` values.
    pub fn by_rows(values: &'a [f32], step: usize) -> Self {
        Self { values, row_step: step, column_step: 1 }
    }

    /// The transpose of [`by_rows`](Self::by_rows).
    pub fn by_columns(values: &'a [f32], step: usize) -> Self {
        Self { values, row_step: 1, column_step: step }
    }

    fn holds(&self, rows: usize, columns: usize) -> bool {
        (rows - 1) * self.row_step + (columns - 1) * self.column_step < self.values.len()
    }
}

/// Adds the product of `a` (m by k) and `b` (k by n) to `c`, in which a new row starts every `c_step` values.
pub fn add_product([m, k, n]: [usize; 3], a: Matrix, b: Matrix, c: &mut [f32], c_step: usize) {
    if m == 0 {
        return;
    }
    assert!(a.holds(m, k) && b.holds(k, n));
    assert!((m - 1) * c_step + n <= c.len() && n <= c_step);
    // SAFETY: the assertions keep every element inside its slice, and the rows of `c` apart.
    unsafe {
        matrixmultiply::sgemm(
            m,
            k,
            n,
            1.0,
            a.values.as_ptr(),
            a.row_step.cast_signed(),
            a.column_step.cast_signed(),
            b.values.as_ptr(),
            b.row_step.cast_signed(),
            b.column_step.cast_signed(),
            1.0,
            c.as_mut_ptr(),
            c_step.cast_signed(),
            1,
        )
    }
}
