//! Delimited text to columns, a block of lines to each thread.

use std::hash::{DefaultHasher, Hash, Hasher};

use rayon::prelude::*;

use super::cell::{Cell, Mark};
use super::header::{self, Header};
use super::records::{Dialect, Records};
use super::{Column, Table};
use crate::error::quoted;
use crate::limits::check_columns;
use crate::{Error, Result};

const BLOCK_BYTES: usize = 1 << 20;
/// Blocks are parsed this many at a time, which bounds the memory held twice.
const BLOCKS_PER_ROUND: usize = 64;

/// A column as read so far.
#[derive(Clone, Default)]
struct Draft {
    column: Column,
    point: Mark,
    comma: Mark,
}

struct Block {
    drafts: Vec<Draft>,
    lines: Vec<u32>,
}

pub(crate) fn parse(text: &str) -> Result<Table> {
    let header = header::find(text)?;
    let (dialect, width) = (header.dialect, header.names.len());
    check_columns(width)?;
    let no_rows = || Error::format("there are no rows under the header").at_line(header.line);
    let (start, first_line) = header.body.ok_or_else(no_rows)?;

    let mut whole = Block::new(width);
    for round in split(&text[start..], dialect, first_line).chunks(BLOCKS_PER_ROUND) {
        let parse = |&(text, line): &(&str, usize)| Block::parse(text, line, dialect, width);
        for block in round.par_iter().map(parse).collect::<Vec<_>>() {
            whole.append(block?);
        }
    }
    if whole.lines.is_empty() {
        return Err(no_rows());
    }
    assemble(header, whole)
}

/// Blocks of whole lines, each with the number of its first.
fn split(mut text: &str, dialect: Dialect, mut line: usize) -> Vec<(&str, usize)> {
    // A line break between quotes does not end a row.
    if text.contains('"') {
        return vec![(text, line)];
    }
    let mut blocks = Vec::new();
    while !text.is_empty() {
        let least = text.floor_char_boundary(BLOCK_BYTES);
        let line_end = text[least..].find(char::from(dialect.newline));
        let (block, rest) = text.split_at(line_end.map_or(text.len(), |end| least + end + 1));
        blocks.push((block, line));
        line += dialect.count_lines(block.as_bytes());
        text = rest;
    }
    blocks
}

impl Block {
    fn new(width: usize) -> Self {
        Self {
            drafts: vec![Draft::default(); width],
            lines: Vec::new(),
        }
    }

    fn parse(text: &str, first_line: usize, dialect: Dialect, width: usize) -> Result<Self> {
        let mut block = Self::new(width);
        let mut records = Records::new(text, dialect, first_line);
        while records.advance()? {
            if records.runs_to_the_end() {
                return Err(Error::format("a quote is never closed").at_line(records.line));
            }
            let marked = text.as_bytes()[records.start] == b'#';
            if marked && (records.cells().count() < width || !records.cells().any(Cell::is_number))
            {
                continue;
            }
            let mut cells = records.cells();
            let mut filled = 0;
            for (draft, cell) in block.drafts.iter_mut().zip(&mut cells) {
                draft.push(cell);
                filled += 1;
            }
            if filled < width || cells.any(|cell| !cell.is_empty()) {
                return Err(ragged(records.cells().count(), width, dialect).at_line(records.line));
            }
            block.lines.push(records.line as u32);
        }
        Ok(block)
    }

    fn append(&mut self, later: Self) {
        if self.lines.is_empty() {
            *self = later;
            return;
        }
        self.lines.extend(later.lines);
        for (draft, later) in self.drafts.iter_mut().zip(later.drafts) {
            draft.append(later);
        }
    }
}

fn ragged(cells: usize, width: usize, dialect: Dialect) -> Error {
    let hint = if cells > width && dialect.delimiter == b',' {
        "; a cell with a comma in it needs quotes"
    } else {
        ""
    };
    Error::format(format!(
        "the header has {width} columns, but this row has {cells}{hint}"
    ))
}

impl Draft {
    #[inline]
    fn push(&mut self, text: &str) {
        let row = self.column.numbers.len();
        let number = match Cell::read(text) {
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
                let mut hasher = DefaultHasher::new();
                text.hash(&mut hasher);
                self.column.texts.push((row as u32, hasher.finish()));
                let fault = || (row, format!("{} is not a plain number", quoted(text)));
                self.column.fault.get_or_insert_with(fault);
                f64::NAN
            }
        };
        self.column.numbers.push(number);
    }

    fn append(&mut self, later: Self) {
        let Column {
            numbers,
            texts,
            fault,
            ..
        } = later.column;
        let column = &mut self.column;
        let offset = column.numbers.len();
        column.numbers.extend(numbers);
        column.texts.extend(
            texts
                .into_iter()
                .map(|(row, hash)| (row + offset as u32, hash)),
        );
        column.fault = column
            .fault
            .take()
            .or(fault.map(|(row, why)| (row + offset, why)));
        self.point.merge(later.point, offset);
        self.comma.merge(later.comma, offset);
    }

    /// Why the column's numbers cannot be trusted, given the file's decimal mark.
    fn doubt(&self, decimal_commas: bool) -> Option<(usize, String)> {
        if let (Some(point), Some(comma)) = (&self.point.first, &self.comma.first) {
            let (both, row) = ([quoted(&point.1), quoted(&comma.1)], point.0.max(comma.0));
            return Some((row, format!("{} mix points and commas", both.join(" and "))));
        }
        if decimal_commas {
            self.point.doubt()
        } else {
            self.comma.doubt()
        }
    }
}

fn assemble(header: Header, block: Block) -> Result<Table> {
    let mut table = Table {
        lines: block.lines,
        ..Table::default()
    };
    if header.titled {
        table.notes.push(format!(
            "skipped the lines above the header on line {}",
            header.line
        ));
    }
    if let Some(line) = header.units_line {
        table
            .notes
            .push(format!("skipped line {line}, which holds no numbers"));
    }
    let numeric = || {
        block
            .drafts
            .iter()
            .filter(|draft| draft.column.texts.is_empty())
    };
    let decimal_commas = numeric().any(|draft| draft.comma.certain);
    if decimal_commas {
        table
            .notes
            .push("read commas in numbers as decimal marks".to_owned());
    }
    for (index, (name, draft)) in header.names.into_iter().zip(block.drafts).enumerate() {
        let doubt = draft.doubt(decimal_commas);
        let mut column = draft.column;
        column.fault = column.fault.or(doubt);
        column.unnamed = name.is_empty() || name.starts_with("Unnamed: ");
        let name = if name.is_empty() {
            format!("column {}", index + 1)
        } else {
            name
        };
        if table.names.contains(&name) {
            let message = format!("two columns are named {}", quoted(&name));
            return Err(Error::layout(message).at_line(header.line));
        }
        table.push(name, column);
    }
    Ok(table)
}
