//! The Laplacians and Hessians of one row of a table.

use msino_geometry::Embedding;

use super::batch::Batch;
use super::chart::Site;
use super::convert::Converter;
use super::hessian::{AxisSet, Given};
use super::hessian_columns::Entry;
use crate::error::quoted;
use crate::limits::MAX_HESSIAN_NUMBERS;
use crate::{Error, Result};

/// How far the two orders of a pair of axes may differ, as a share of the row's largest entry:
/// enough for numbers made in `f32`.
const ASYMMETRY: f64 = 1e-5;

impl Converter<'_> {
    pub fn add_laplacians(&self, row: usize, batch: &mut Batch) {
        for &(output, column) in &self.labels.laplacians {
            batch.label_laplacian(output, self.label(Some(column), row));
        }
    }

    pub fn add_hessians(&self, row: usize, site: &Site, batch: &mut Batch) -> Result<()> {
        let (families, dimension) = (&self.labels.hessians.families, self.chart.domain.dimension());
        let mut vectors = Vec::new();
        self.chart.axis_vectors(families, site, &mut vectors);
        let axes = AxisSet { families, vectors: &vectors, dimension };
        let mut lost_axis = false;
        let entries = &self.labels.hessians.entries;
        for entries in entries.chunk_by(|a, b| a.output == b.output) {
            let pieces = axes.pieces(&self.given(entries, row, vectors.len() / dimension)?)?;
            self.check_size(pieces.len())?;
            for piece in pieces {
                lost_axis |= piece.lost_axis;
                batch.label_hessian(entries[0].output, &piece);
            }
        }
        batch.lost_axes += usize::from(lost_axis);
        Ok(())
    }

    /// Hessians are stored whole, so a few columns can ask for much memory.
    fn check_size(&self, samples_per_row: usize) -> Result<()> {
        let each = self.chart.domain.dimension().pow(2) * self.labels.values.len();
        let numbers = (self.table.len() * samples_per_row).saturating_mul(each);
        if numbers > MAX_HESSIAN_NUMBERS {
            return Err(Error::limit(format!(
                "the Hessians of rows like this would hold {numbers} numbers; the limit is {MAX_HESSIAN_NUMBERS}"
            )));
        }
        Ok(())
    }

    /// One output's labels, over `size` axes.
    fn given(&self, entries: &[Entry], row: usize, size: usize) -> Result<Given> {
        let labelled = entries
            .iter()
            .map(|entry| (entry, self.label(Some(entry.column), row)))
            .filter(|(_, label)| !label.is_nan());
        let largest = labelled.clone().fold(0.0, |largest, (_, label)| label.abs().max(largest));
        let mut given = Given::new(size);
        for (entry, label) in labelled {
            let earlier = given.get(entry.axes);
            if (earlier - label).abs() > ASYMMETRY * largest {
                return Err(Error::value(format!(
                    "{} is {label}, but the other column for those two axes has {earlier}; \
                     a covariant Hessian is symmetric",
                    quoted(&self.table.names[entry.column])
                )));
            }
            given.set(entry.axes, if earlier.is_nan() { label } else { earlier.midpoint(label) });
        }
        Ok(given)
    }
}
