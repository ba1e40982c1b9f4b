//! Named columns of numbers.

mod block;
mod cell;
mod header;
mod parse;
mod records;
mod write;

use std::path::{Path, PathBuf};

use crate::error::quoted;
use crate::{Error, Hemisphere, Place, Result};

pub(crate) use parse::parse;

/// Named columns of equal length. A missing cell is NaN.
///
/// ```
/// use msino_io::Table;
///
/// let table = Table::from_columns([("lat", vec![10.0, 20.0]), ("u", vec![0.5, f64::NAN])])?;
/// let mut text = Vec::new();
/// table.write_csv(&mut text)?;
/// assert_eq!(text, b"lat,u\n10,0.5\n20,NaN\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub(crate) names: Vec<String>,
    pub(crate) columns: Vec<Column>,
    pub(crate) file: Option<PathBuf>,
    /// The line of the file that each row starts on; empty if there are no lines.
    pub(crate) lines: Vec<u32>,
    /// Whether the file claims to hold a row for every vertex of its surface.
    pub(crate) covers_surface: bool,
    pub(crate) hemisphere: Option<Hemisphere>,
    /// What reading the file skipped or assumed.
    pub(crate) notes: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Column {
    /// NaN where the cell is missing or text. A text's NaN holds a hash of it in its spare bits,
    /// which is all that grouping needs.
    pub numbers: Vec<f64>,
    pub has_text: bool,
    /// The first row that cannot be read as a number, and why.
    pub fault: Option<(usize, String)>,
    /// Whether the header left the name out.
    pub unnamed: bool,
    /// Whether this is cortical thickness, where zero marks the medial wall.
    pub thickness: bool,
}

impl From<Vec<f64>> for Column {
    fn from(numbers: Vec<f64>) -> Self {
        Self { numbers, ..Self::default() }
    }
}

impl Table {
    /// Reads a delimited text file or a file of per-vertex values, as [`read_table`](crate::read_table) does.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        crate::read_table(path)
    }

    /// A table of the given columns, which must differ in name and agree in length.
    pub fn from_columns(columns: impl IntoIterator<Item = (impl Into<String>, Vec<f64>)>) -> Result<Self> {
        let mut table = Self::default();
        for (name, numbers) in columns {
            table.push_column(name, numbers)?;
        }
        Ok(table)
    }

    /// Adds a last column, which needs a new name and a number for every row.
    pub fn push_column(&mut self, name: impl Into<String>, numbers: Vec<f64>) -> Result<()> {
        let name = name.into();
        if self.names.contains(&name) {
            return Err(Error::layout(format!("two columns are named {}", quoted(&name))));
        }
        if !self.columns.is_empty() && numbers.len() != self.len() {
            return Err(Error::layout(format!(
                "column {} has {} rows, but the table has {}",
                quoted(&name),
                numbers.len(),
                self.len()
            )));
        }
        self.push(name, numbers.into());
        Ok(())
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.columns.first().map_or(0, |column| column.numbers.len())
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The columns' names, in order, text columns included.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The numbers in the column with exactly this name; `None` if there is none or it holds text.
    pub fn column(&self, name: &str) -> Option<&[f64]> {
        let index = self.names.iter().position(|other| other == name)?;
        self.numbers(index).ok()
    }

    /// What reading the file skipped or assumed, as lines for the user.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub(crate) fn push(&mut self, name: String, column: Column) {
        self.names.push(name);
        self.columns.push(column);
    }

    /// A column's numbers, or an error at its first cell that is not one.
    pub(crate) fn numbers(&self, index: usize) -> Result<&[f64]> {
        let column = &self.columns[index];
        match &column.fault {
            None => Ok(&column.numbers),
            Some((row, fault)) => {
                let message = format!("in column {}, {fault}", quoted(&self.names[index]));
                Err(Error::value(message).at(self.place(*row)))
            }
        }
    }

    pub(crate) fn place(&self, row: usize) -> Place {
        self.lines.get(row).map_or(Place::Row(row), |&line| Place::Line(line as usize))
    }

    /// Names this table's file in an error.
    pub(crate) fn blame(&self, error: Error) -> Error {
        match &self.file {
            Some(file) => error.in_file(file),
            None => error,
        }
    }
}
