//! Values at the vertices of a surface, as a table.

use crate::limits::check_columns;
use crate::table::Column;
use crate::{Error, Result, Table};

/// Whether the name of a file or array says that it holds cortical thickness.
pub(super) fn names_thickness(name: &str) -> bool {
    let last = name.rsplit(['/', '\\']).next().unwrap_or(name);
    last.to_lowercase().contains("thick")
}

pub(super) fn column(numbers: Vec<f64>, thickness: bool) -> Column {
    Column { thickness, ..numbers.into() }
}

/// `vertices` lists the rows' vertices where the file does not cover them all.
pub(super) fn table(vertices: Option<Vec<f64>>, columns: Vec<Column>) -> Result<Table> {
    check_columns(columns.len())?;
    let count = columns.first().map_or(0, |column| column.numbers.len());
    if count == 0 {
        return Err(Error::format("the file holds no values"));
    }
    let mut table = Table { covers_surface: vertices.is_none(), ..Table::default() };
    let vertices = vertices.unwrap_or_else(|| (0..count).map(|vertex| vertex as f64).collect());
    table.push("vertex".to_owned(), vertices.into());
    let several = columns.len() > 1;
    for (number, column) in (1..).zip(columns) {
        if column.numbers.len() != table.len() {
            let (found, expected) = (column.numbers.len(), table.len());
            return Err(Error::layout(format!("array {number} has {found} values, not {expected}")));
        }
        table.push(if several { format!("u{number}") } else { "u".to_owned() }, column);
    }
    Ok(table)
}

/// Bare numbers, as text or npy, which may also stand for the rows of another file.
pub(super) fn list(mut columns: Vec<Column>, file_name: &str) -> Result<Table> {
    let thickness = names_thickness(file_name);
    columns.iter_mut().for_each(|column| column.thickness = thickness);
    Ok(Table { is_list: true, ..table(None, columns)? })
}

/// Columns that a file leaves unnamed, under the names that the user gave.
pub(super) fn name_columns(columns: Vec<Column>, names: &[String], lines: Vec<u32>) -> Result<Table> {
    if names.len() != columns.len() {
        let (given, found) = (names.len(), columns.len());
        return Err(Error::layout(format!("--columns gives {given} names, but there are {found} columns")));
    }
    let table = Table { names: names.to_vec(), columns, lines, ..Table::default() };
    table.check_names().map(|()| table)
}
