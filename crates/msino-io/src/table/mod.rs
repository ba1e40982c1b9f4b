//! Named columns of numbers.

mod block;
mod cell;
mod decimal_mark;
mod header;
mod join;
mod mask;
mod parse;
mod places;
mod records;
mod write;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use msino_geometry::Surface;

use crate::error::quoted;
use crate::grid::Grid;
use crate::{Error, Hemisphere, Place, Result};

pub(crate) use parse::{parse, parse_headless};

/// The column that orders a trajectory. Unlike `time`, it is no coordinate.
pub(crate) const TIMESTAMP: &str = "timestamp";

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
    /// Whether the file is bare numbers, so that its `vertex` column is only one way to read it.
    pub(crate) is_list: bool,
    pub(crate) hemisphere: Option<Hemisphere>,
    /// What reading the file skipped or assumed.
    pub(crate) notes: Vec<String>,
    pub(crate) layout: Layout,
    /// Whether a mask leaves each row out; empty without a mask.
    pub(crate) masked: Vec<bool>,
    /// The length of each mask that claims to cover the surface, which is checked once that is known.
    pub(crate) mask_lengths: Vec<usize>,
}

/// What the rows are, beyond a list.
#[derive(Clone, Debug, Default)]
pub(crate) enum Layout {
    #[default]
    Rows,
    /// The cells that have coordinates. The first columns are `lat`, `lon` and `weight`.
    Grid(Arc<Grid>),
    /// The vertices of the file's own mesh or cloud.
    Surface(Arc<Surface>),
    /// Poses in the order of time.
    Trajectory,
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
    /// Whether this is a value only if the user names it, as with a timestamp or a normal.
    pub aside: bool,
}

impl From<Vec<f64>> for Column {
    fn from(numbers: Vec<f64>) -> Self {
        Self { numbers, ..Self::default() }
    }
}

impl Table {
    /// Whether its file is bare numbers, whose `vertex` column only counts them.
    pub fn is_list(&self) -> bool {
        self.is_list
    }

    /// The half of the brain that its file named.
    pub fn hemisphere(&self) -> Option<Hemisphere> {
        self.hemisphere
    }

    /// Reads any file of values, as [`read_table`](crate::read_table) does.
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

    /// Whether the rows are the poses of a trajectory. Its samples are grouped in contiguous blocks.
    pub fn is_trajectory(&self) -> bool {
        matches!(self.layout, Layout::Trajectory)
    }

    /// Whether the rows are the cells of a grid.
    pub fn is_grid(&self) -> bool {
        matches!(self.layout, Layout::Grid(_))
    }

    /// The index of the column with this name, in any letter case.
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|other| other.eq_ignore_ascii_case(name))
    }

    /// The numbers in the column with this name, in any letter case.
    pub(crate) fn find(&self, name: &str) -> Result<Option<&[f64]>> {
        self.position(name).map(|column| self.numbers(column).map_err(|error| self.blame(error))).transpose()
    }

    /// Gives the first columns these names.
    pub(crate) fn rename(&mut self, names: &[impl AsRef<str>]) -> Result<()> {
        self.names.iter_mut().zip(names).for_each(|(old, new)| *old = new.as_ref().to_owned());
        self.check_names()
    }

    pub(crate) fn check_names(&self) -> Result<()> {
        let mut seen = std::collections::HashSet::new();
        match self.names.iter().find(|name| !seen.insert(*name)) {
            Some(name) => Err(Error::layout(format!("two columns are named {}", quoted(name)))),
            None => Ok(()),
        }
    }

    pub(crate) fn is_masked(&self, row: usize) -> bool {
        self.masked.get(row) == Some(&true)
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
