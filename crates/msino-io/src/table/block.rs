//! The columns of some consecutive lines.

use std::hash::{DefaultHasher, Hash as _, Hasher};

use super::Column;
use super::cell::{Cell, Mark};
use super::records::Records;
use crate::error::quoted;
use crate::memory;

pub(super) struct Block {
    pub drafts: Vec<Draft>,
    /// The line that each row starts on.
    pub lines: Vec<u32>,
    /// The line after the block.
    pub next_line: usize,
    /// How many rows of data were skipped for starting with `#`.
    pub commented: usize,
}

/// What a row of data that starts with `#` is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hash {
    Comment,
    /// The first cell is an id or a colour.
    Data,
}

/// A column as read so far.
#[derive(Clone, Default)]
pub(super) struct Draft {
    pub column: Column,
    pub point: Mark,
    pub comma: Mark,
}

/// A row that cannot be read.
pub(super) struct Stop {
    pub line: usize,
    pub why: String,
    /// Whether the text ended between quotes.
    pub unclosed: bool,
}

/// The NaN that stands for a text.
pub(super) fn text_code(text: &str) -> f64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    f64::from_bits(f64::NAN.to_bits() | hasher.finish() >> 1)
}

impl Block {
    pub fn new(width: usize, next_line: usize) -> Self {
        Self { drafts: vec![Draft::default(); width], lines: Vec::new(), next_line, commented: 0 }
    }

    /// Lines count from 0.
    pub fn parse(text: &str, delimiter: u8, width: usize, hash: Hash) -> Result<Self, Stop> {
        let mut block = Self::new(width, 0);
        let mut records = Records::new(text, delimiter);
        while records.advance() {
            let Records { ref cells, line, unclosed, .. } = records;
            if unclosed {
                return Err(Stop { line, why: "a quote is never closed".to_owned(), unclosed });
            }
            let fits =
                cells.get(width..).is_some_and(|beyond| beyond.iter().all(|(_, text)| text.is_empty()));
            if cells[0].1.starts_with('#') {
                if !(fits && records.has_numbers()) {
                    continue;
                }
                if hash == Hash::Comment && records.is_comment() {
                    block.commented += 1;
                    continue;
                }
            }
            if !fits {
                return Err(Stop { line, why: ragged(cells.len(), width, delimiter), unclosed });
            }
            for (draft, &(cell, text)) in block.drafts.iter_mut().zip(cells) {
                draft.push(cell, text);
            }
            block.lines.push(line as u32);
        }
        block.next_line = records.breaks;
        Ok(block)
    }

    /// A guess that cannot be met is no error: the columns grow as needed.
    pub fn expect_rows(&mut self, rows: usize) {
        memory::reserve(&mut self.lines, rows).ok();
        for draft in &mut self.drafts {
            memory::reserve(&mut draft.column.numbers, rows).ok();
        }
    }

    pub fn append(&mut self, later: Self) {
        self.lines.extend(later.lines.iter().map(|line| line + self.next_line as u32));
        self.next_line += later.next_line;
        self.commented += later.commented;
        for (draft, later) in self.drafts.iter_mut().zip(later.drafts) {
            draft.append(later);
        }
    }
}

fn ragged(cells: usize, width: usize, delimiter: u8) -> String {
    let needs_quotes = cells > width && delimiter == b',';
    let hint = if needs_quotes { "; a cell with a comma in it needs quotes" } else { "" };
    format!("the header has {width} columns, but this row has {cells}{hint}")
}

impl Draft {
    #[inline]
    fn push(&mut self, cell: Cell, text: &str) {
        let row = self.column.numbers.len();
        let number = match cell {
            Cell::Number(number) => {
                self.point.observe('.', row, text);
                number
            }
            Cell::DecimalComma(number) => {
                self.comma.observe(',', row, text);
                number
            }
            Cell::Missing => f64::NAN,
            Cell::Text => {
                self.column.has_text = true;
                let fault = || (row, format!("{} is not a plain number", quoted(text)));
                self.column.fault.get_or_insert_with(fault);
                text_code(text)
            }
        };
        self.column.numbers.push(number);
    }

    fn append(&mut self, later: Self) {
        let Column { numbers, has_text, fault, .. } = later.column;
        let column = &mut self.column;
        let offset = column.numbers.len();
        column.numbers.extend(numbers);
        column.has_text |= has_text;
        column.fault = column.fault.take().or(fault.map(|(row, why)| (row + offset, why)));
        self.point.merge(later.point, offset);
        self.comma.merge(later.comma, offset);
    }
}
