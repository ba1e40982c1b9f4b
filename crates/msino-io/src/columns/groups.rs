//! Keys for the rows that belong together.

use std::collections::HashMap;

use crate::table::Column;

/// Numbers the distinct cells in order of appearance. Missing cells make one group.
pub(super) fn keys(column: &Column) -> Vec<u64> {
    let mut texts = column.texts.iter().peekable();
    let mut seen = HashMap::new();
    let key = |(row, &number): (usize, &f64)| {
        let text = texts
            .next_if(|text| text.0 as usize == row)
            .map(|text| text.1);
        // Adding zero turns -0 into 0.
        let number = (!number.is_nan()).then(|| (number + 0.0).to_bits());
        let next = seen.len() as u64;
        *seen.entry((text, number)).or_insert(next)
    };
    column.numbers.iter().enumerate().map(key).collect()
}
