//! The non-blank records of delimited text, with their line numbers.

use csv::{ReaderBuilder, StringRecord};

use crate::{Error, Result};

/// How a file separates its cells and lines.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    /// A space stands for any run of spaces.
    pub delimiter: u8,
    /// The byte that lines are counted by.
    pub newline: u8,
}

impl Dialect {
    pub fn count_lines(self, bytes: &[u8]) -> usize {
        bytes.iter().filter(|&&byte| byte == self.newline).count()
    }
}

pub(super) struct Records<'a> {
    text: &'a str,
    dialect: Dialect,
    reader: csv::Reader<&'a [u8]>,
    record: StringRecord,
    /// The byte offset at which the current record starts.
    pub start: usize,
    /// The line on which the current record starts.
    pub line: usize,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, dialect: Dialect, first_line: usize) -> Self {
        let reader = ReaderBuilder::new()
            .delimiter(dialect.delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let record = StringRecord::new();
        Self {
            text,
            dialect,
            reader,
            record,
            start: 0,
            line: first_line,
        }
    }

    /// Moves to the next record that holds anything; false at the end.
    pub fn advance(&mut self) -> Result<bool> {
        let bytes = self.text.as_bytes();
        loop {
            let after_last = self.reader.position().byte() as usize;
            let found = self.reader.read_record(&mut self.record);
            if !found.map_err(|error| Error::format(error.to_string()).at_line(self.line))? {
                return Ok(false);
            }
            let breaks = bytes[after_last..]
                .iter()
                .take_while(|byte| b"\r\n".contains(byte));
            let start = after_last + breaks.count();
            self.line += self.dialect.count_lines(&bytes[self.start..start]);
            self.start = start;
            if self.cells().any(|cell| !cell.is_empty()) {
                return Ok(true);
            }
        }
    }

    /// Whether a quote that is never closed has taken the rest of the text into the current record.
    pub fn runs_to_the_end(&self) -> bool {
        self.reader.position().byte() as usize == self.text.len()
            && self.record.as_slice().trim_end().contains(['\r', '\n'])
            && self.text[self.start..].matches('"').count() % 2 == 1
    }

    /// The current record's cells, without the spaces around them.
    #[inline]
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        let aligned = self.dialect.delimiter == b' ';
        self.record
            .iter()
            .filter(move |cell| !(aligned && cell.is_empty()))
            .map(tidy)
    }
}

#[inline]
fn tidy(cell: &str) -> &str {
    if cell.as_bytes().last().is_some_and(u8::is_ascii_digit)
        && cell.as_bytes()[0].is_ascii_graphic()
    {
        return cell;
    }
    // Quotes that follow a space are still there.
    let cell = cell.trim();
    let inside = cell
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    inside.map_or(cell, str::trim)
}
