//! Keys for the rows that belong together.

use std::collections::HashMap;

use crate::table::Column;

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
