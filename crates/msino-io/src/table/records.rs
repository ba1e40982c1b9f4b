//! The non-blank records of delimited text.
//!
//! Quoting follows RFC 4180. Cells are found and their numbers read in one pass over the bytes,
//! which is what makes reading fast.

use super::cell::{Cell, short_number};

const SPREADSHEET_ERRORS: [&str; 7] = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"];

pub(super) struct Records<'a> {
    text: &'a str,
    /// A space stands for any run of spaces.
    delimiter: u8,
    position: usize,
    /// The line breaks before `position`.
    pub breaks: usize,
    /// The current record's cells, and their text without the spaces and quotes around it.
    pub cells: Vec<(Cell, &'a str)>,
    /// The byte offset at which the current record starts.
    pub start: usize,
    /// The line on which the current record starts, from 0.
    pub line: usize,
    /// Whether a quote in the current record is never closed.
    pub unclosed: bool,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, delimiter: u8) -> Self {
        Self {
            text,
            delimiter,
            position: 0,
            breaks: 0,
            cells: Vec::new(),
            start: 0,
            line: 0,
            unclosed: false,
        }
    }

    /// Moves to the next record that holds anything; false at the end.
    pub fn advance(&mut self) -> bool {
        while self.position < self.text.len() {
            (self.start, self.line) = (self.position, self.breaks);
            self.read_record();
            if self.cells.iter().any(|(_, text)| !text.is_empty()) {
                return true;
            }
        }
        false
    }

    pub fn has_numbers(&self) -> bool {
        self.cells.iter().any(|(cell, _)| matches!(cell, Cell::Number(_) | Cell::DecimalComma(_)))
    }

    /// Whether the record starts with a `#` that is neither quoted nor part of a spreadsheet's error.
    pub fn is_comment(&self) -> bool {
        let first = self.cells[0].1;
        self.text[self.start..].trim_start().starts_with('#')
            && !SPREADSHEET_ERRORS.iter().any(|error| first.eq_ignore_ascii_case(error))
    }

    fn read_record(&mut self) {
        self.cells.clear();
        loop {
            self.skip_spaces();
            if self.delimiter != b' ' || !self.ends_cell(self.position) {
                let cell = self.read_cell();
                self.cells.push(cell);
            }
            let end = self.byte(self.position);
            self.position += 1;
            if end != self.delimiter {
                self.position += usize::from(end == b'\r' && self.byte(self.position) == b'\n');
                self.breaks += 1;
                return;
            }
        }
    }

    /// The text ends as if with a line break.
    #[inline]
    fn byte(&self, position: usize) -> u8 {
        self.text.as_bytes().get(position).copied().unwrap_or(b'\n')
    }

    #[inline]
    fn ends_cell(&self, position: usize) -> bool {
        let byte = self.byte(position);
        byte == self.delimiter || byte == b'\n' || byte == b'\r'
    }

    #[inline]
    fn skip_spaces(&mut self) {
        while self.byte(self.position) == b' ' {
            self.position += 1;
        }
    }

    /// Stops at the delimiter or line break after the cell.
    #[inline]
    fn read_cell(&mut self) -> (Cell, &'a str) {
        let start = self.position;
        let (cell, length) = short_number(&self.text.as_bytes()[start..], self.delimiter != b',');
        self.position += length;
        match cell {
            Some(cell) if self.ends_cell(self.position) => (cell, &self.text[start..self.position]),
            _ => {
                let text = self.read_text(start);
                (Cell::read(text), text)
            }
        }
    }

    fn read_text(&mut self, start: usize) -> &'a str {
        let quoted = self.byte(start) == b'"';
        if quoted {
            self.skip_quoted();
        }
        while !self.ends_cell(self.position) {
            self.position += 1;
        }
        let text = self.text[start..self.position].trim();
        let inside = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        inside.map_or(text, str::trim)
    }

    /// A doubled quote closes one quoted run and opens the next.
    fn skip_quoted(&mut self) {
        while self.byte(self.position) == b'"' {
            let inside = &self.text.as_bytes()[self.position + 1..];
            let Some(length) = inside.iter().position(|&byte| byte == b'"') else {
                (self.unclosed, self.position) = (true, self.text.len());
                return;
            };
            self.breaks += inside[..length].iter().filter(|&&byte| byte == b'\n').count();
            self.position += length + 2;
        }
    }
}
