//! Point clouds as text: three coordinates a line, then anything.

use super::Parsed;
use super::geometry::Geometry;
use super::text::{content_lines, position};
use crate::columns::Finder;
use crate::{Error, Result, Table, table};

pub(super) fn parse(text: &str) -> Result<Parsed> {
    let mut lines = content_lines(text).peekable();
    // A header decides which columns are the coordinates.
    if lines.peek().is_some_and(|(_, first)| first.contains(['x', 'X'])) {
        let table = table::parse(text)?;
        return Ok(Parsed::Both(from_table(&table)?, table));
    }
    let mut geometry = Geometry::default();
    // Some scanners put a count above each block of points.
    for (line, content) in lines.filter(|(_, content)| content.parse::<usize>().is_err()) {
        coordinates(content)
            .and_then(|position| geometry.push_vertex(position))
            .map_err(|error| error.at_line(line))?;
    }
    Ok(Parsed::Geometry(geometry))
}

/// Commas separate only where nothing else does, so that decimal commas are never taken apart.
fn coordinates(content: &str) -> Result<[f64; 3]> {
    let words = content.split([' ', '\t', ';']).map(|word| word.trim_end_matches(','));
    let mut words = words.filter(|word| !word.is_empty());
    if words.clone().nth(2).is_some() {
        position(&mut words)
    } else {
        position(&mut content.split(',').map(str::trim))
    }
}

pub(super) fn from_table(table: &Table) -> Result<Geometry> {
    let Some(columns) = Finder::new(table).find_all(&["x", "y", "z"])? else {
        return Err(Error::layout("this is a table without `x`, `y`, `z`, not a mesh or cloud"));
    };
    let [x, y, z] = [0, 1, 2].map(|axis| table.numbers(columns[axis]));
    let mut geometry = Geometry::default();
    for (row, ((&x, &y), &z)) in x?.iter().zip(y?).zip(z?).enumerate() {
        geometry.push_vertex([x, y, z]).map_err(|error| error.at(table.place(row)))?;
    }
    Ok(geometry)
}
