//! Labels from a second file.

use super::{Column, TIMESTAMP, Table};
use crate::columns::{TIME, VERTEX};
use crate::error::quoted;
use crate::{Error, Result};

impl Table {
    /// Adds the columns of `labels`. This table's own columns are then values only by name.
    ///
    /// If this table has a `timestamp` and `labels` has one or a `time`, a row takes the labels that are
    /// nearest in time, provided that it is their nearest row and they are within the shorter of the two
    /// sampling intervals. No label is interpolated or used twice. Otherwise rows match by their order.
    ///
    /// ```
    /// use msino_io::Table;
    ///
    /// let mut poses = Table::from_columns([("timestamp", vec![0.0, 1.0, 2.0])])?;
    /// poses.join(Table::from_columns([("timestamp", vec![0.9, 2.1]), ("u", vec![5.0, 6.0])])?)?;
    /// assert_eq!(poses.column("u").unwrap()[1..], [5.0, 6.0]);
    /// # Ok::<(), msino_io::Error>(())
    /// ```
    pub fn join(&mut self, labels: Self) -> Result<()> {
        self.add_labels(&labels).map_err(|error| labels.blame(error))
    }

    fn add_labels(&mut self, labels: &Self) -> Result<()> {
        self.check_hemisphere(labels)?;
        let clocks =
            self.position(TIMESTAMP).zip(labels.position(TIMESTAMP).or_else(|| labels.position(TIME)));
        let sources = match clocks {
            Some((own, other)) => match_times(self.times(own)?, labels.times(other)?)?,
            None if labels.len() == self.len() => {
                self.check_places(labels).map(|()| (0..self.len()).map(Some).collect())?
            }
            None => {
                let (found, rows) = (labels.len(), self.len());
                return Err(Error::layout(format!(
                    "there are {found} rows of labels for {rows} points; give one for each, or a `{TIMESTAMP}` in both files"
                )));
            }
        };
        let places = self.shared_places(labels);
        let is_key = |index: usize, name: &str| {
            clocks.is_some_and(|(_, clock)| clock == index)
                || name == VERTEX && labels.covers_surface
                || clocks.is_none() && places.iter().any(|&(_, place, _)| place == index)
        };
        let mut added = Vec::new();
        for (index, (name, column)) in labels.names.iter().zip(&labels.columns).enumerate() {
            if is_key(index, name) {
                continue;
            }
            if let Some(own) = self.names.iter().position(|own| own == name) {
                if !column.unnamed {
                    return Err(Error::layout(format!("both files have a column {}", quoted(name))));
                }
                if clocks.is_none() && is_reordering(&self.columns[own].numbers, &column.numbers) {
                    return Err(Error::layout(
                        "the unnamed index columns list the rows in different orders; sort both files alike",
                    ));
                }
                continue;
            }
            // A slip among numbers is reported here, where its line is known.
            if column.numbers.iter().any(|number| !number.is_nan()) {
                labels.numbers(index)?;
            }
            let numbers =
                sources.iter().map(|source| source.map_or(f64::NAN, |row| column.numbers[row])).collect();
            let fault = column.fault.as_ref().map(|(_, why)| (0, why.clone()));
            added.push((name.clone(), Column { numbers, fault, ..*column }));
        }
        self.columns.iter_mut().for_each(|column| column.aside = true);
        added.into_iter().for_each(|(name, column)| self.push(name, column));
        let (matched, key) =
            (sources.iter().flatten().count(), if clocks.is_some() { "time" } else { "order" });
        self.notes.push(format!("matched {matched} of {} rows of labels by their {key}", labels.len()));
        Ok(())
    }

    fn times(&self, column: usize) -> Result<&[f64]> {
        let times = self.numbers(column).map_err(|error| self.blame(error))?;
        let is_amiss = |&row: &usize| !times[row].is_finite() || row > 0 && times[row] < times[row - 1];
        match (0..times.len()).find(is_amiss) {
            Some(row) => {
                Err(self.blame(Error::value("the time is missing or goes backwards").at(self.place(row))))
            }
            None if times.is_empty() => Err(self.blame(Error::value("there are no rows"))),
            None => Ok(times),
        }
    }
}

/// Whether two columns hold the same cells in different orders.
fn is_reordering(own: &[f64], others: &[f64]) -> bool {
    let mut cells =
        [own, others].map(|numbers| numbers.iter().map(|number| number.to_bits()).collect::<Vec<_>>());
    let differ = cells[0] != cells[1];
    cells.iter_mut().for_each(|cells| cells.sort_unstable());
    differ && cells[0] == cells[1]
}

/// For each of `own`, the index of its partner among `others`.
fn match_times(own: &[f64], others: &[f64]) -> Result<Vec<Option<usize>>> {
    if own == others {
        return Ok((0..own.len()).map(Some).collect());
    }
    let reach = median_interval(own).min(median_interval(others));
    let partner = |(row, &time): (usize, &f64)| {
        let other = nearest(others, time);
        (nearest(own, others[other]) == row && (others[other] - time).abs() <= reach).then_some(other)
    };
    let partners: Vec<_> = own.iter().enumerate().map(partner).collect();
    if partners.iter().all(Option::is_none) {
        let [points, labels] =
            [own, others].map(|times| format!("{} to {}", times[0], times[times.len() - 1]));
        return Err(Error::value(format!(
            "no label is near a point in time: the labels run from {labels}, the points from {points}"
        )));
    }
    Ok(partners)
}

fn nearest(times: &[f64], time: f64) -> usize {
    let after = times.partition_point(|&other| other < time).min(times.len() - 1);
    let before = after.saturating_sub(1);
    if time - times[before] <= times[after] - time { before } else { after }
}

fn median_interval(times: &[f64]) -> f64 {
    let mut intervals: Vec<f64> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
    intervals.sort_by(f64::total_cmp);
    intervals.get(intervals.len() / 2).copied().unwrap_or(f64::INFINITY)
}
