//! The one matrix product behind every pass, for operands that already sit in cache.

use pulp::{Simd, WithSimd};

/// Rows of the result that one register block covers.
const BLOCK_ROWS: usize = 6;
/// A result of up to this many columns would waste most of a vector, and is made of dot products instead.
const NARROW: usize = 3;
/// The most inputs of such a result, and the rows of it that are summed side by side.
const LONGEST_DOT: usize = 256;
const DOT_ROWS: usize = 8;

/// A read-only matrix with any strides.
#[derive(Clone, Copy)]
pub(super) struct Matrix<'a> {
    pub numbers: &'a [f32],
    pub rows: usize,
    pub columns: usize,
    pub row_stride: usize,
    pub column_stride: usize,
}

impl Matrix<'_> {
    pub fn rows_from(self, first: usize) -> Self {
        Self { numbers: &self.numbers[first * self.row_stride..], rows: self.rows - first, ..self }
    }

    pub fn transposed(self) -> Self {
        Self {
            rows: self.columns,
            columns: self.rows,
            row_stride: self.column_stride,
            column_stride: self.row_stride,
            ..self
        }
    }
}

/// What a product is added to.
#[derive(Clone, Copy)]
pub(super) enum Addend {
    Nothing,
    /// What the result held before.
    Result,
    /// In this many rows, the row of `right` after those that are multiplied.
    Bias(usize),
}

/// `result = left·right + addend`.
///
/// `right` and `result` are row-major, with rows `stride` apart. Their first `columns` columns take
/// part, rounded up to whole vectors.
pub(super) struct Product<'a> {
    pub left: Matrix<'a>,
    pub right: &'a [f32],
    pub result: &'a mut [f32],
    pub columns: usize,
    pub stride: usize,
    pub addend: Addend,
}

impl Product<'_> {
    /// Kept out of line, so that the many callers share one copy of the unrolled blocks.
    #[inline(never)]
    pub fn run(self) {
        pulp::Arch::new().dispatch(self);
    }

    /// One column of the result, for rows of `left` that are contiguous and whole vectors.
    #[inline(always)]
    fn dots<S: Simd>(&mut self, simd: S, column: usize) {
        let Matrix { numbers, rows, columns: length, row_stride, .. } = self.left;
        let mut gathered = [0.0; LONGEST_DOT];
        let right = self.right[column..].iter().step_by(self.stride);
        gathered[..length].iter_mut().zip(right).for_each(|(to, from)| *to = *from);
        let factors = S::as_simd_f32s(&gathered[..length]).0;
        for first in (0..rows).step_by(DOT_ROWS) {
            let (mut lefts, mut sums) = ([factors; DOT_ROWS], [simd.splat_f32s(0.0); DOT_ROWS]);
            for (index, left) in lefts.iter_mut().enumerate() {
                let row = &numbers[(first + index).min(rows - 1) * row_stride..][..length];
                *left = S::as_simd_f32s(row).0;
            }
            for (at, &factor) in factors.iter().enumerate() {
                for (sum, left) in sums.iter_mut().zip(lefts) {
                    *sum = simd.mul_add_e_f32s(left[at], factor, *sum);
                }
            }
            for (row, sum) in (first..rows).zip(sums) {
                let result = &mut self.result[row * self.stride + column];
                *result = simd.reduce_sum_f32s(sum)
                    + match self.addend {
                        Addend::Result => *result,
                        Addend::Bias(rows) if row < rows => self.right[length * self.stride + column],
                        _ => 0.0,
                    };
            }
        }
    }

    #[inline(always)]
    fn panel<S: Simd, const VECTORS: usize>(&mut self, simd: S, column: usize) {
        let mut row = 0;
        while row < self.left.rows {
            // SAFETY: `with_simd` checked the extents, and each block stays within `left.rows`.
            row += unsafe {
                match self.left.rows - row {
                    BLOCK_ROWS.. => self.block::<S, BLOCK_ROWS, VECTORS>(simd, row, column),
                    4 | 5 => self.block::<S, 4, VECTORS>(simd, row, column),
                    3 => self.block::<S, 3, VECTORS>(simd, row, column),
                    2 => self.block::<S, 2, VECTORS>(simd, row, column),
                    _ => self.block::<S, 1, VECTORS>(simd, row, column),
                }
            };
        }
    }

    /// Computes `ROWS` rows by `VECTORS` vectors in registers, and returns `ROWS`.
    ///
    /// # Safety
    ///
    /// The block must lie within the extents that `with_simd` checks. Bounds checks in the inner
    /// loop would cost about as much as the arithmetic.
    #[inline(always)]
    unsafe fn block<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        row: usize,
        column: usize,
    ) -> usize {
        let Matrix { row_stride, column_stride, .. } = self.left;
        let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
        // SAFETY: every offset is within the extents that the caller vouches for.
        unsafe {
            let mut left = self.left.numbers.as_ptr().add(row * row_stride);
            let mut right = self.right.as_ptr().add(column);
            for _ in 0..self.left.columns {
                let vectors = right.cast::<[S::f32s; VECTORS]>().read_unaligned();
                for (index, sums) in sums.iter_mut().enumerate() {
                    let factor = simd.splat_f32s(*left.add(index * row_stride));
                    for (sum, vector) in sums.iter_mut().zip(vectors) {
                        *sum = simd.mul_add_e_f32s(factor, vector, *sum);
                    }
                }
                left = left.wrapping_add(column_stride);
                right = right.wrapping_add(self.stride);
            }
            for (index, mut sums) in sums.into_iter().enumerate() {
                let result = self.result.as_mut_ptr().add((row + index) * self.stride + column);
                let addend = match self.addend {
                    Addend::Result => Some(result.cast_const()),
                    Addend::Bias(rows) if row + index < rows => Some(right),
                    _ => None,
                };
                if let Some(addend) = addend {
                    let terms = addend.cast::<[S::f32s; VECTORS]>().read_unaligned();
                    for (sum, term) in sums.iter_mut().zip(terms) {
                        *sum = simd.add_f32s(*sum, term);
                    }
                }
                result.cast::<[S::f32s; VECTORS]>().write_unaligned(sums);
            }
        }
        ROWS
    }
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let (left, lanes) = (self.left, S::F32_LANES);
        let columns = self.columns.next_multiple_of(lanes);
        assert!(left.rows > 0 && left.columns > 0);
        assert!(
            (left.rows - 1) * left.row_stride + (left.columns - 1) * left.column_stride < left.numbers.len()
        );
        let right_rows = left.columns + usize::from(matches!(self.addend, Addend::Bias(_)));
        assert!((right_rows - 1) * self.stride + columns <= self.right.len());
        assert!((left.rows - 1) * self.stride + columns <= self.result.len());

        let has_dots = left.column_stride == 1 && left.columns <= LONGEST_DOT && left.columns % lanes == 0;
        if self.columns <= NARROW && has_dots {
            for column in 0..self.columns {
                self.dots(simd, column);
            }
            return;
        }
        let mut column = 0;
        while column < columns {
            let vectors = (columns - column) / lanes;
            if S::REGISTER_COUNT >= 32 && vectors >= 4 {
                self.panel::<S, 4>(simd, column);
                column += 4 * lanes;
            } else if vectors >= 2 {
                self.panel::<S, 2>(simd, column);
                column += 2 * lanes;
            } else {
                self.panel::<S, 1>(simd, column);
                column += lanes;
            }
        }
    }
}
