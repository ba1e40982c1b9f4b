//! Cells on the sphere, as a NetCDF file arranges them.

mod areas;

use std::sync::Arc;

use crate::columns::WEIGHT;
use crate::limits::MAX_ELEMENTS;
use crate::table::Layout;
use crate::{Error, Result, Table};

pub(crate) const GRID_COLUMNS: [&str; 3] = ["lat", "lon", WEIGHT];

#[derive(Debug)]
pub(crate) struct Grid {
    /// The names and sizes of one or two dimensions. The last varies fastest.
    pub dimensions: Vec<(String, usize)>,
    pub latitude: Coordinate,
    pub longitude: Coordinate,
    /// Whether the places are those of stations or tracks, whose neighbours in the file span no area.
    pub is_scattered: bool,
}

#[derive(Debug)]
pub(crate) struct Coordinate {
    pub name: String,
    /// The grid's dimensions that it varies along, in its own order.
    pub axes: Vec<usize>,
    /// NaN where it is missing.
    pub degrees: Vec<f64>,
    /// The two edges of each row or column, if the file gives them.
    pub bounds: Option<Vec<f64>>,
}

impl Grid {
    pub fn cells(&self) -> usize {
        self.dimensions.iter().map(|(_, size)| size).product()
    }

    /// The index of a cell in an array along `axes`.
    pub fn offset(&self, axes: &[usize], cell: usize) -> usize {
        let last = self.dimensions.len() - 1;
        let index =
            |axis| if axis == last { cell % self.dimensions[last].1 } else { cell / self.dimensions[last].1 };
        axes.iter().fold(0, |offset, &axis| offset * self.dimensions[axis].1 + index(axis))
    }

    /// A cell's latitude and longitude, unless either is missing.
    pub fn place(&self, cell: usize) -> Option<[f64; 2]> {
        let place =
            [&self.latitude, &self.longitude].map(|along| along.degrees[self.offset(&along.axes, cell)]);
        place.iter().all(|degrees| !degrees.is_nan()).then_some(place)
    }

    /// A row for each cell that has a place. `areas` and each variable hold a number for every cell.
    pub fn into_table(self, areas: Option<Vec<f64>>, variables: Vec<(String, Vec<f64>)>) -> Result<Table> {
        let mut table = Table::default();
        let areas = areas.or_else(|| areas::estimate(&self));
        table.notes.push(match areas {
            Some(_) => "cells weigh by their area".to_owned(),
            None => "the file gives no cell areas, so its points weigh the same".to_owned(),
        });
        let places = || (0..self.cells()).filter_map(|cell| self.place(cell));
        for (axis, name) in GRID_COLUMNS[..2].iter().enumerate() {
            table.push_column(*name, places().map(|place| place[axis]).collect())?;
        }
        let weights = areas.map_or_else(|| vec![1.0; self.cells()], areas::normalise);
        for (name, mut numbers) in [(WEIGHT.to_owned(), weights)].into_iter().chain(variables) {
            let mut cells = 0..;
            numbers.retain(|_| cells.next().and_then(|cell| self.place(cell)).is_some());
            table.push_column(name, numbers)?;
        }
        if table.is_empty() {
            return Err(Error::value("no cell has both a latitude and a longitude"));
        }
        Ok(Table { layout: Layout::Grid(Arc::new(self)), ..table })
    }
}

impl Table {
    /// The centres of cells of `step` degrees that cover the sphere, from the south pole and 180° west.
    ///
    /// ```
    /// let grid = msino_io::Table::global_grid(90.0)?;
    /// assert_eq!(grid.column("lon").unwrap()[..4], [-135.0, -45.0, 45.0, 135.0]);
    /// # Ok::<(), msino_io::Error>(())
    /// ```
    pub fn global_grid(step: f64) -> Result<Self> {
        let rows = (180.0 / step).round();
        if !(rows >= 1.0 && (rows * step - 180.0).abs() <= 0.01 * step) {
            return Err(Error::value(format!("a grid's step must divide 180 degrees, and {step} does not")));
        }
        if 2.0 * rows * rows > MAX_ELEMENTS as f64 {
            return Err(Error::limit(format!(
                "a grid of {step} degrees is past the limit of {MAX_ELEMENTS} cells"
            )));
        }
        let coordinate = |axis: usize| {
            let count = (axis + 1) * rows as usize;
            let centre = |index| (2.0 * index as f64 + 1.0 - count as f64) * 90.0 / rows;
            let degrees = (0..count).map(centre).collect();
            Coordinate { name: GRID_COLUMNS[axis].to_owned(), axes: vec![axis], degrees, bounds: None }
        };
        let (latitude, longitude) = (coordinate(0), coordinate(1));
        let dimensions =
            [&latitude, &longitude].map(|along| (along.name.clone(), along.degrees.len())).into();
        Grid { dimensions, latitude, longitude, is_scattered: false }.into_table(None, Vec::new())
    }
}
