//! The sparse product on the CPU.

use rayon::prelude::*;

/// Rows that are worth a task of their own.
const ROWS_PER_TASK: usize = 4096;
/// Columns that are summed together, in vector registers.
const GROUP: usize = 8;

/// A packed matrix times a row-major matrix of `width` columns.
pub(crate) fn multiply(packed: &[i32], rows: usize, dense: &[f32], width: usize) -> Vec<f32> {
    let (offsets, entries) = bytemuck::cast_slice::<i32, u32>(packed).split_at(rows + 1);
    let entries = entries.as_chunks::<2>().0;
    let mut product = vec![0.0; rows * width];
    product.par_chunks_mut(ROWS_PER_TASK * width).enumerate().for_each(|(task, product)| {
        let ends = offsets[task * ROWS_PER_TASK..].windows(2);
        for (sums, ends) in product.chunks_exact_mut(width).zip(ends) {
            let row = &entries[ends[0] as usize..ends[1] as usize];
            let (groups, singles) = sums.as_chunks_mut::<GROUP>();
            for (index, group) in groups.iter_mut().enumerate() {
                *group = combine(row, &dense[index * GROUP..], width);
            }
            for (index, single) in singles.iter_mut().enumerate() {
                [*single] = combine(row, &dense[groups.len() * GROUP + index..], width);
            }
        }
    });
    product
}

/// One sparse row times the first `N` columns of a matrix whose rows are `width` apart.
#[inline(always)]
fn combine<const N: usize>(row: &[[u32; 2]], dense: &[f32], width: usize) -> [f32; N] {
    row.iter().fold([0.0; N], |sums, &[column, bits]| {
        let numbers = &dense[column as usize * width..][..N];
        std::array::from_fn(|at| sums[at] + f32::from_bits(bits) * numbers[at])
    })
}
