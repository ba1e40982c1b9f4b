//! Whether two tables speak of the same places.

use super::Table;
use crate::columns::{LATITUDE, LONGITUDE, VERTEX};
use crate::error::quoted;
use crate::{Error, Hemisphere, Result};

/// Degrees by which two files may round the same place.
const SAME_DEGREES: f64 = 1e-3;
/// The names of each column that gives a place, and its period.
const PLACES: [(&[&str], f64); 3] = [(&LATITUDE, f64::MAX), (&LONGITUDE, 360.0), (&[VERTEX], f64::MAX)];

impl Table {
    pub(super) fn check_hemisphere(&self, other: &Self) -> Result<()> {
        Hemisphere::check_same(("this is", other.hemisphere), ("the data is", self.hemisphere))
    }

    /// For each part of a place that both tables give: this one's column, the other's, and its period.
    pub(super) fn shared_places(&self, other: &Self) -> Vec<(usize, usize, f64)> {
        let shared = |(names, period): (&[&str], f64)| {
            let find = |table: &Self| names.iter().find_map(|name| table.position(name));
            Some((find(self)?, find(other)?, period))
        };
        PLACES.into_iter().filter_map(shared).collect()
    }

    /// Rows that are matched by their order must not name different places.
    pub(super) fn check_places(&self, other: &Self) -> Result<()> {
        for (own, column, period) in self.shared_places(other) {
            let (own, others) =
                (self.numbers(own).map_err(|error| self.blame(error))?, other.numbers(column)?);
            let differ = |(a, b): (&f64, &f64)| ((a - b).abs() + SAME_DEGREES) % period > 2.0 * SAME_DEGREES;
            if let Some(row) = own.iter().zip(others).position(differ) {
                let name = quoted(&other.names[column]);
                let message = format!("{name} is {}, but the data has {} in that row", others[row], own[row]);
                return Err(Error::layout(message).at(other.place(row)));
            }
        }
        Ok(())
    }
}
