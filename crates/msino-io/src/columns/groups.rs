//! Keys for the rows that belong together.

use std::collections::HashMap;

use crate::table::Column;

/// Enough that a fold holds parts of a few places, and few enough that most rows are far from a cut.
const TRAJECTORY_BLOCKS: usize = 32;

/// Cuts a trajectory's samples, given by their rows, into contiguous blocks.
pub(super) fn blocks(rows: &[usize]) -> Vec<u64> {
    let first_sample = |row: &usize| rows.partition_point(|other| other < row);
    rows.iter().map(|row| (first_sample(row) * TRAJECTORY_BLOCKS / rows.len()) as u64).collect()
}

/// Numbers the distinct cells in order of appearance. Missing cells make one group.
pub(super) fn keys(column: &Column) -> Vec<u64> {
    let mut seen = HashMap::new();
    let key = |&number: &f64| {
        let bits = if number == 0.0 { 0 } else { number.to_bits() };
        let next = seen.len() as u64;
        *seen.entry(bits).or_insert(next)
    };
    column.numbers.iter().map(key).collect()
}
