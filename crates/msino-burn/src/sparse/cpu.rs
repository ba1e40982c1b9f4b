//! The sparse product on the CPU.

use rayon::prelude::*;

/// Rows that are worth a task of their own.
const ROWS_PER_TASK: usize = 4096;

/// A packed matrix times a row-major matrix of `width` columns.
pub(crate) fn multiply(packed: &[i32], rows: usize, dense: &[f32], width: usize) -> Vec<f32> {
    let (offsets, entries) = bytemuck::cast_slice::<i32, u32>(packed).split_at(rows + 1);
    let entries = entries.as_chunks::<2>().0;
    let mut product = vec![0.0; rows * width];
    product.par_chunks_mut(ROWS_PER_TASK * width).enumerate().for_each(|(task, product)| {
        let ends = offsets[task * ROWS_PER_TASK..].windows(2);
        for (sums, ends) in product.chunks_exact_mut(width).zip(ends) {
            let row = &entries[ends[0] as usize..ends[1] as usize];
            for (channel, sum) in sums.iter_mut().enumerate() {
                let term = |&[column, bits]: &[u32; 2]| {
                    f32::from_bits(bits) * dense[column as usize * width + channel]
                };
                *sum = row.iter().map(term).sum();
            }
        }
    });
    product
}
