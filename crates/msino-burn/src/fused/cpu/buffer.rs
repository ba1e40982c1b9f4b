//! Cache-aligned matrices, and a pool that keeps their memory between launches.

use std::{
    cell::RefCell,
    ops::{Deref, DerefMut},
};

use bytemuck::{Pod, Zeroable};

use super::product::{Addend, Matrix, Product};

/// Numbers in a cache line, which is also the widest vector.
const LINE: usize = 16;
/// A thread keeps at most this many spare buffers.
const POOL_LIMIT: usize = 512;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([f32; LINE]);

thread_local! {
    // Fresh memory costs a page fault every 4 KiB, which a small step would notice.
    static POOL: RefCell<Vec<Vec<Line>>> = const { RefCell::new(Vec::new()) };
}

/// A row-major matrix whose rows start on cache lines. It dereferences to all its numbers,
/// padding included.
pub(super) struct Buffer {
    lines: Vec<Line>,
    pub columns: usize,
    pub stride: usize,
}

impl Buffer {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let mut buffer = Self::scratch(rows, columns);
        buffer.fill(0.0);
        buffer
    }

    /// A matrix to be written before it is read. Only its padding is cleared, where a stale subnormal
    /// number would slow the activations down.
    pub fn scratch(rows: usize, columns: usize) -> Self {
        let padded = columns.next_multiple_of(LINE);
        // Rows a large power of two apart would all fall in the same few cache sets.
        let stride = if padded.is_multiple_of(128) { padded + LINE } else { padded };
        let length = rows * stride / LINE;
        let spare = POOL.with_borrow_mut(|pool| {
            let found = pool.iter().rposition(|lines| lines.len() == length)?;
            Some(pool.remove(found))
        });
        let mut lines = spare.unwrap_or_default();
        lines.resize(length, Line::zeroed());
        if stride > columns {
            for row in lines.chunks_exact_mut(stride / LINE) {
                row[columns / LINE..].fill(Line::zeroed());
            }
        }
        Self { lines, columns, stride }
    }

    /// A copy of a dense row-major matrix.
    pub fn from_rows(numbers: &[f32], columns: usize) -> Self {
        let mut buffer = Self::scratch(numbers.len() / columns, columns);
        for (index, row) in numbers.chunks_exact(columns).enumerate() {
            buffer.row_mut(index).copy_from_slice(row);
        }
        buffer
    }

    /// The transpose of the first `rows` rows.
    pub fn transpose(&self, rows: usize) -> Self {
        let mut transposed = Self::scratch(self.columns, rows);
        for column in 0..self.columns {
            let numbers = self[column..].iter().step_by(self.stride);
            transposed.row_mut(column).iter_mut().zip(numbers).for_each(|(to, from)| *to = *from);
        }
        transposed
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> &[f32] {
        &self[index * self.stride..][..self.columns]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, index: usize) -> &mut [f32] {
        let (start, columns) = (index * self.stride, self.columns);
        &mut self[start..][..columns]
    }

    /// All numbers from this row on.
    #[inline(always)]
    pub fn rows_from(&mut self, first: usize) -> &mut [f32] {
        let start = first * self.stride;
        &mut self[start..]
    }

    /// A row's squared length, summed in lanes so that it vectorises.
    #[inline(always)]
    pub fn row_square(&self, index: usize) -> f32 {
        let (mut sums, (lines, rest)) = ([0.0; LINE], self.row(index).as_chunks::<LINE>());
        for line in lines {
            sums.iter_mut().zip(line).for_each(|(sum, number)| *sum += number * number);
        }
        sums.into_iter().chain(rest.iter().map(|number| number * number)).sum()
    }

    /// The first `rows` rows, as the left factor of a product.
    pub fn top(&self, rows: usize) -> Matrix<'_> {
        Matrix { numbers: self, rows, columns: self.columns, row_stride: self.stride, column_stride: 1 }
    }

    /// Sets this matrix to `left·right + addend`.
    pub fn product(&mut self, left: Matrix, right: &Buffer, addend: Addend) {
        debug_assert_eq!(self.columns, right.columns);
        Product { left, right, columns: self.columns, stride: self.stride, result: self, addend }.run();
    }

    /// Sets the rows from `first` on to those of `left·right`.
    pub fn product_from(&mut self, first: usize, left: Matrix, right: &Buffer) {
        let (columns, stride) = (self.columns, self.stride);
        if first < left.rows {
            let (left, result) = (left.rows_from(first), self.rows_from(first));
            Product { left, right, columns, stride, result, addend: Addend::Nothing }.run();
        }
    }
}

impl Deref for Buffer {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        bytemuck::cast_slice(&self.lines)
    }
}

impl DerefMut for Buffer {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self.lines)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        POOL.with_borrow_mut(|pool| {
            if pool.len() == POOL_LIMIT {
                pool.remove(0);
            }
            pool.push(std::mem::take(&mut self.lines));
        });
    }
}
