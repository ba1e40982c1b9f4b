//! Finds the header row and the delimiter, which are chosen together.

use std::collections::HashSet;

use super::cell::Cell;
use super::records::Records;
use crate::columns::is_point_name;
use crate::limits::MAX_COLUMNS;
use crate::{Error, Result};

/// In order of preference.
const DELIMITERS: [u8; 5] = *b",;\t| ";
/// How far into the file the header is looked for.
const SEARCHED_ROWS: usize = 200;
const SEARCHED_BYTES: usize = 4 << 20;
/// How many of the rows under a header are compared with it.
const COMPARED_ROWS: usize = 5;

pub(super) struct Header {
    pub delimiter: u8,
    /// Empty where a column has no name.
    pub names: Vec<String>,
    pub line: usize,
    /// Whether anything stands above the header.
    pub titled: bool,
    /// The line of a row of units between the header and the data.
    pub units_line: Option<usize>,
    /// The byte offset and line at which the data starts, if there is any.
    pub body: Option<(usize, usize)>,
}

struct Row {
    cells: Vec<String>,
    start: usize,
    line: usize,
    has_numbers: bool,
}

impl Row {
    /// The cells as names: without a comment sign before them, or empty cells after them.
    fn names(&self, delimiter: u8) -> Vec<String> {
        let mut names = self.cells.clone();
        let first = names[0].trim_start_matches(['#', '%', '/']).trim_start().to_owned();
        if first.is_empty() && delimiter == b' ' {
            names.remove(0);
        } else {
            names[0] = first;
        }
        while names.last().is_some_and(String::is_empty) {
            names.pop();
        }
        names
    }

    fn is_data(&self, width: usize) -> bool {
        let beyond = self.cells.get(width..);
        self.has_numbers && beyond.is_some_and(|cells| cells.iter().all(String::is_empty))
    }
}

/// How much a row looks like the header. Fields compare in order.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Likeness {
    names_points_and_fits: bool,
    point_names: usize,
    /// Whether most rows under it are data of its width.
    fits: bool,
    names: usize,
    directly_above_data: bool,
}

pub(super) fn find(text: &str) -> Result<Header> {
    let text = &text[..text.floor_char_boundary(SEARCHED_BYTES)];
    if text.contains('\0') {
        return Err(Error::format("this is not a text table or another known format; save tables as CSV"));
    }
    let mut best: Option<(Likeness, Header, Option<usize>)> = None;
    for delimiter in DELIMITERS {
        let rows = first_rows(text, delimiter);
        for index in 0..rows.len() {
            let Some(likeness) = likeness(&rows, index, delimiter) else {
                continue;
            };
            if best.as_ref().is_none_or(|(best, ..)| likeness > *best) {
                best = Some((
                    likeness,
                    header_at(&rows, index, delimiter),
                    earlier_header(&rows, index, delimiter),
                ));
            }
        }
    }
    match best {
        Some((_, header, None)) => Ok(header),
        Some((_, Header { line, .. }, Some(earlier))) => Err(Error::format(format!(
            "lines {earlier} and {line} are both headers with rows under them; keep one table in a file"
        ))),
        None => {
            Err(Error::format("there is no header row; start the file with column names such as `lat,lon,u`"))
        }
    }
}

/// The line of a header above row `index` that shares its names and has data of its own.
fn earlier_header(rows: &[Row], index: usize, delimiter: u8) -> Option<usize> {
    let later: HashSet<_> = rows[index].names(delimiter).iter().map(|name| name.to_lowercase()).collect();
    let heads_data = |&earlier: &usize| {
        let names = rows[earlier].names(delimiter);
        let shared =
            names.iter().filter(|name| !name.is_empty() && later.contains(&name.to_lowercase())).count();
        let is_data = |row: &&Row| row.is_data(names.len()) && !row.cells[0].starts_with('#');
        match rows[earlier + 1..index].iter().filter(is_data).count() {
            0 => false,
            // One row may only describe the file, as a site's place does.
            1 => shared == names.len() && !names.iter().all(|name| is_point_name(name)),
            _ => shared >= names.len().clamp(1, 2),
        }
    };
    (0..index)
        .filter(|&earlier| !rows[earlier].has_numbers)
        .find(heads_data)
        .map(|earlier| rows[earlier].line)
}

/// A header for a text whose first row, after any comments, holds only numbers.
pub(super) fn invent(text: &str) -> Option<Header> {
    let head = &text[..text.floor_char_boundary(SEARCHED_BYTES)];
    let under = |delimiter| {
        let mut records = Records::new(head, delimiter);
        while records.advance() && records.cells[0].1.starts_with('#') {}
        let width = records.cells.iter().rposition(|(_, text)| !text.is_empty())? + 1;
        records.cells.iter().all(|(cell, _)| !matches!(cell, Cell::Text)).then(|| Header {
            delimiter,
            names: (1..=width.min(MAX_COLUMNS + 1)).map(|number| format!("u{number}")).collect(),
            line: records.line + 1,
            titled: false,
            units_line: None,
            body: Some((records.start, records.line + 1)),
        })
    };
    DELIMITERS.into_iter().filter_map(under).max_by_key(|header| header.names.len())
}

fn first_rows(text: &str, delimiter: u8) -> Vec<Row> {
    let mut records = Records::new(text, delimiter);
    let mut rows = Vec::new();
    while rows.len() < SEARCHED_ROWS && records.advance() {
        rows.push(Row {
            cells: records
                .cells
                .iter()
                .take(MAX_COLUMNS + 1)
                .map(|(_, text)| text.replace("\"\"", "\""))
                .collect(),
            start: records.start,
            line: records.line + 1,
            has_numbers: records.has_numbers(),
        });
    }
    rows
}

/// `None` if the row cannot be the header.
fn likeness(rows: &[Row], index: usize, delimiter: u8) -> Option<Likeness> {
    let names = rows[index].names(delimiter);
    let point_names = names.iter().filter(|name| is_point_name(name)).count();
    let below = &rows[index + 1..rows.len().min(index + 1 + COMPARED_ROWS)];
    let fitting = below.iter().filter(|row| row.is_data(names.len())).count();
    let fits = fitting > 0 && 2 * fitting >= below.len();
    let has_delimiter = |name: &String| name.contains([',', ';', '\t', '|']);
    let split_wrongly = (delimiter == b' ' || names.len() == 1) && names.iter().any(has_delimiter);
    // Without a known name, only a row of text above all the data can be trusted.
    let above_data = (below.is_empty() || below.iter().any(|row| row.has_numbers))
        && !rows[..index].iter().any(|row| row.is_data(names.len()));
    let plausible =
        point_names > 0 || !rows[index].has_numbers && above_data && (index == 0 || !below.is_empty());
    (plausible && !split_wrongly && !names.is_empty()).then(|| Likeness {
        names_points_and_fits: point_names > 0 && fits,
        point_names,
        fits,
        names: names.iter().filter(|name| !name.is_empty()).count(),
        directly_above_data: below.first().is_some_and(|row| row.has_numbers),
    })
}

fn header_at(rows: &[Row], index: usize, delimiter: u8) -> Header {
    let (units, body) = match &rows[index + 1..] {
        [units, data, ..] if data.has_numbers && is_units(units) => (Some(units), Some(data)),
        rest => (None, rest.first()),
    };
    Header {
        delimiter,
        names: rows[index].names(delimiter),
        line: rows[index].line,
        titled: index > 0,
        units_line: units.map(|row| row.line),
        body: body.map(|row| (row.start, row.line)),
    }
}

/// Units such as `m/s2` start with no digit, unlike mistyped data such as `12N`.
fn is_units(row: &Row) -> bool {
    let starts_with_digit = |cell: &String| cell.starts_with(|c: char| c.is_ascii_digit());
    !row.has_numbers && !row.cells.iter().any(starts_with_digit)
}
