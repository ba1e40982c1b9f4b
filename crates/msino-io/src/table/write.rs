//! Tables as CSV.

use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;

use super::Table;

const BLOCK_ROWS: usize = 4096;
const BLOCKS_PER_ROUND: usize = 32;

impl Table {
    /// Writes the table as CSV, each number with the fewest digits that read back exactly.
    ///
    /// Missing cells are written as `NaN`. So are text cells, whose text is not kept.
    pub fn write_csv(&self, mut out: impl Write) -> io::Result<()> {
        let mut header = csv::Writer::from_writer(Vec::new());
        header.write_record(&self.names)?;
        out.write_all(&header.into_inner().map_err(|error| error.into_error())?)?;
        let starts: Vec<_> = (0..self.len()).step_by(BLOCK_ROWS).collect();
        for round in starts.chunks(BLOCKS_PER_ROUND) {
            let format = |&start: &usize| self.format(start..self.len().min(start + BLOCK_ROWS));
            for block in round.par_iter().map(format).collect::<Vec<_>>() {
                out.write_all(block.as_bytes())?;
            }
        }
        out.flush()
    }

    fn format(&self, rows: Range<usize>) -> String {
        let mut text = String::new();
        let mut digits = ryu::Buffer::new();
        for row in rows {
            for column in &self.columns {
                let number = digits.format(column.numbers[row]);
                text.push_str(number.strip_suffix(".0").unwrap_or(number));
                text.push(',');
            }
            text.pop();
            text.push('\n');
        }
        text
    }
}
