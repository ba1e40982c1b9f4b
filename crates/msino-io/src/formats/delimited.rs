//! Delimited text, with its column names from a header, from the user or from a known layout.

use super::per_vertex;
use super::trajectory::{self, TrajectoryFormat};
use crate::{Error, FileOptions, Result, Table, table};

pub(super) fn parse(text: &str, file_name: &str, extension: &str, options: &FileOptions) -> Result<Table> {
    let format = options.trajectory.or_else(|| extension.parse().ok().filter(|_| options.columns.is_empty()));
    let is_stated = format.is_some() || !options.columns.is_empty();
    let table = match (table::parse(text), is_stated) {
        (Ok(_), _) if !options.columns.is_empty() => {
            return Err(Error::layout("--columns is for files with no header, and this one has one"));
        }
        (Ok(table), _) => table,
        (Err(error), true) => {
            let table = table::parse_headless(text).ok_or(error)??;
            if options.columns.is_empty() {
                table
            } else {
                Table {
                    notes: table.notes,
                    ..per_vertex::name_columns(table.columns, &options.columns, table.lines)?
                }
            }
        }
        (Err(error), false) => {
            let Some(Ok(table)) = table::parse_headless(text) else { return Err(error) };
            if table.columns.len() == 1 {
                table.numbers(0)?;
                return per_vertex::list(table.columns, file_name);
            }
            return TrajectoryFormat::proven_by(&table)?.ok_or(error)?.apply(table);
        }
    };
    match format {
        Some(format) => format.apply(table),
        None => trajectory::recognise(table),
    }
}
