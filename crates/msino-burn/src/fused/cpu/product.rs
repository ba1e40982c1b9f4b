//! The one matrix product behind every pass, for operands that already sit in cache.

use pulp::{Simd, WithSimd};

/// Rows of the result that one register block covers.
const BLOCK_ROWS: usize = 6;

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
