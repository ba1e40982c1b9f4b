//! Parallel maps over many rows.

use rayon::prelude::*;

use super::ManifoldError;
use super::parameters::check_length;
use crate::prefer_huge_pages;

/// The fewest rows that are worth a task of their own.
const ROWS_PER_TASK: usize = 1024;

/// Maps the rows of two tables, each given with its width, to rows of `width` numbers.
pub(super) fn map_rows(
    (first, first_width): (&[f64], usize),
    (second, second_width): (&[f64], usize),
    width: usize,
    row: impl Fn(&[f64], &[f64], &mut [f64]) + Sync,
) -> Result<Vec<f64>, ManifoldError> {
    let rows = first.len().div_ceil(first_width);
    check_length("first batch", first, rows * first_width)?;
    check_length("second batch", second, rows * second_width)?;
    let mut results = vec![0.0; rows * width];
    prefer_huge_pages(&mut results);
    results
        .par_chunks_exact_mut(width)
        .zip(first.par_chunks_exact(first_width))
        .zip(second.par_chunks_exact(second_width))
        .with_min_len(ROWS_PER_TASK)
        .for_each(|((result, first), second)| row(first, second, result));
    Ok(results)
}

/// Has `block` write the results for each run of `rows`.
pub(super) fn map_blocks<T: Sync, const WIDTH: usize>(
    rows: &[T],
    block: impl Fn(&[T], &mut [[f64; WIDTH]]) + Sync,
) -> Vec<[f64; WIDTH]> {
    let mut results = vec![[0.0; WIDTH]; rows.len()];
    prefer_huge_pages(&mut results);
    rows.par_chunks(ROWS_PER_TASK)
        .zip(results.par_chunks_mut(ROWS_PER_TASK))
        .for_each(|(rows, results)| block(rows, results));
    results
}
