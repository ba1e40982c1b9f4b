//! One row of a table to its samples.

use std::ops::Range;

use msino_geometry::Embedding;

use super::basis::{LEAST_TANGENT_SHARE, Measurement, resolve};
use super::batch::Batch;
use super::chart::{Chart, Site, length};
use super::labels::{Components, Derivatives, Labels};
use crate::error::quoted;
use crate::{Error, Result, Table};

/// A vector is normal to the domain, up to rounding, if less than this share of it is tangent.
const ROUNDING_SHARE: f64 = 1e-9;

/// A table whose columns all have their roles.
pub(super) struct Converter<'a> {
    pub table: &'a Table,
    pub chart: &'a Chart,
    pub point_columns: &'a [&'a [f64]],
    pub labels: &'a Labels,
    /// The number that marks a missing label.
    pub missing: Option<f64>,
}

#[derive(Default)]
struct Scratch {
    site: Site,
    measured_at: Site,
    /// A row of frame components at `site` for each axis of each family.
    vectors: Vec<f64>,
    derivatives: Vec<f64>,
    gradient: Vec<f64>,
}

impl Converter<'_> {
    pub fn convert(&self, rows: Range<usize>) -> Result<Batch> {
        let mut batch = Batch::new(self.chart.domain.dimension(), self.labels.values.len());
        let mut scratch = Scratch::default();
        for row in rows.filter(|&row| !self.table.is_masked(row)) {
            self.convert_row(row, &mut batch, &mut scratch)
                .map_err(|error| error.at(self.table.place(row)))?;
        }
        Ok(batch)
    }

    /// Whether zeros in this column are the medial wall, to be left out.
    pub fn drops_zeros(&self, column: usize) -> bool {
        self.table.columns[column].thickness
            && self.chart.domain.surface().is_some()
            && !self.missing.is_some_and(f64::is_nan)
    }

    /// NaN where the label is missing.
    pub fn label(&self, column: Option<usize>, row: usize) -> f64 {
        let Some(column) = column else {
            return f64::NAN;
        };
        let number = self.table.columns[column].numbers[row];
        // Binary files hold the marker in single precision.
        let marked =
            self.missing.is_some_and(|marker| number == marker || number == f64::from(marker as f32));
        if marked || number == 0.0 && self.drops_zeros(column) { f64::NAN } else { number }
    }

    /// Whether any of these columns has a label in this row. An infinite one is an error.
    fn any_label(&self, columns: impl Iterator<Item = usize>, row: usize) -> Result<bool> {
        let mut any = false;
        for column in columns {
            let label = self.label(Some(column), row);
            if label.is_infinite() {
                let name = quoted(&self.table.names[column]);
                return Err(Error::value(format!("{name} is infinite; leave a missing label empty")));
            }
            any |= !label.is_nan();
        }
        Ok(any)
    }

    fn convert_row(&self, row: usize, batch: &mut Batch, scratch: &mut Scratch) -> Result<()> {
        let Labels { values, derivatives, directional, laplacians, hessians, .. } = self.labels;
        let matrix = self.rotation_matrix(row)?;
        let has_value =
            matrix.is_some() || self.any_label(values.iter().filter_map(|value| value.column), row)?;
        let columns = derivatives.iter().flat_map(|set| set.components.columns.iter().flatten().copied());
        let has_gradient = self.any_label(columns, row)?;
        let has_directional = self.any_label(directional.iter().map(|&(_, column)| column), row)?;
        let has_laplacian = self.any_label(laplacians.iter().map(|&(_, column)| column), row)?;
        let has_hessian = self.any_label(hessians.entries.iter().map(|entry| entry.column), row)?;
        if !(has_value || has_gradient || has_directional || has_laplacian || has_hessian) {
            return Ok(());
        }
        self.chart.locate(self.point_columns.iter().map(|column| column[row]), &mut scratch.site)?;
        let point = &scratch.site.point;
        match matrix {
            Some(matrix) => batch.push(row, point, matrix.into_iter()),
            None => batch.push(row, point, values.iter().map(|value| self.label(value.column, row))),
        }
        if has_laplacian {
            self.add_laplacians(row, batch);
        }
        // Hessians choose their directions first, since a whole gradient can follow any.
        if has_hessian {
            self.add_hessians(row, &scratch.site, batch)?;
        }
        if has_gradient || has_directional {
            self.find_vectors(row, scratch)?;
            derivatives.iter().for_each(|set| self.add_derivatives(set, row, batch, scratch));
        }
        if has_directional {
            self.add_directional(row, batch, &scratch.vectors)?;
        }
        Ok(())
    }

    /// The value, if it is a rotation and is not missing.
    fn rotation_matrix(&self, row: usize) -> Result<Option<[f64; 9]>> {
        let Some(rotation) = &self.labels.rotation else {
            return Ok(None);
        };
        if !self.any_label(rotation.columns.into_iter(), row)? {
            return Ok(None);
        }
        // A marker that a unit quaternion could hold, such as 0, counts only in all four cells.
        let part = |column: usize| match self.table.columns[column].numbers[row] {
            number @ -1.0..=1.0 => number,
            _ => self.label(Some(column), row),
        };
        rotation.matrix(rotation.columns.map(part)).map(Some)
    }

    /// The axes where the derivatives were measured, carried to the sample.
    fn find_vectors(&self, row: usize, scratch: &mut Scratch) -> Result<()> {
        let (Labels { families, at, .. }, Scratch { site, measured_at, vectors, .. }) =
            (self.labels, scratch);
        let cell = |column: usize| self.table.columns[column].numbers[row];
        if at.iter().flatten().all(|&column| cell(column).is_nan()) {
            self.chart.axis_vectors(families, site, vectors);
            return Ok(());
        }
        let given = at.iter().zip(&site.given).map(|(column, &own)| column.map_or(own, cell));
        let located = self.chart.locate(given, measured_at);
        located.map_err(|error| Error::value(format!("in the `at_` columns, {error}")))?;
        self.chart.axis_vectors(families, measured_at, vectors);
        self.chart.transport(&measured_at.point, &site.point, vectors);
        Ok(())
    }

    /// The rows of `vectors` for one family.
    fn family_vectors<'v>(
        &self,
        components: &Components,
        vectors: &'v [f64],
    ) -> impl Iterator<Item = &'v [f64]> + Clone + use<'v> {
        let earlier = &self.labels.families[..components.family];
        let rows = vectors.chunks_exact(self.chart.domain.dimension());
        rows.skip(earlier.iter().map(|axes| axes.names.len()).sum()).take(components.columns.len())
    }

    fn add_derivatives(&self, set: &Derivatives, row: usize, batch: &mut Batch, scratch: &mut Scratch) {
        let Scratch { vectors, derivatives, gradient, .. } = scratch;
        let span = &self.labels.families[set.components.family].span;
        derivatives.clear();
        derivatives.extend(set.components.columns.iter().map(|&column| set.sign * self.label(column, row)));
        let axes = self.family_vectors(&set.components, vectors).zip(derivatives.iter().copied());

        if derivatives.iter().all(|derivative| !derivative.is_nan()) {
            // Least squares. For a whole family the normal equations are diagonal.
            gradient.clear();
            gradient.extend(span.clone().map(|component| {
                let terms = axes.clone().map(|(vector, derivative)| (vector[component], derivative));
                let moment: f64 = terms.clone().map(|(entry, derivative)| entry * derivative).sum();
                moment / terms.map(|(entry, _)| entry * entry).sum::<f64>()
            }));
            return batch.label_whole(set.output, span, gradient);
        }
        let is_ambient = derivatives.len() > span.len();
        let longest = axes.clone().map(|(vector, _)| length(vector.iter().copied())).fold(0.0, f64::max);
        let floor = if is_ambient { LEAST_TANGENT_SHARE * longest } else { 0.0 };
        let given = axes.filter(|(_, derivative)| !derivative.is_nan());
        let measurements =
            given.map(|(vector, derivative)| Measurement { vector: vector.to_vec(), derivative });
        if let Some(partial) = resolve(measurements.collect(), floor, span) {
            batch.label(set.output, span, partial.directions.as_deref(), &partial.derivatives);
        }
    }

    /// A vector of no length, as where a trajectory rests, says nothing.
    fn add_directional(&self, row: usize, batch: &mut Batch, vectors: &[f64]) -> Result<()> {
        let span = 0..self.chart.domain.dimension();
        let (mut velocity, mut scale) = (vec![0.0; span.len()], 0.0_f64);
        for components in &self.labels.along {
            let axes = || self.family_vectors(components, vectors);
            let longest = axes().map(|vector| length(vector.iter().copied())).fold(0.0, f64::max);
            for (vector, &column) in axes().zip(&components.columns) {
                let Some(column) = column else { continue };
                let speed = self.table.columns[column].numbers[row];
                if !speed.is_finite() {
                    let name = quoted(&self.table.names[column]);
                    return Err(Error::value(format!(
                        "the derivative along a vector needs a number in {name}"
                    )));
                }
                velocity.iter_mut().zip(vector).for_each(|(sum, entry)| *sum += speed * entry);
                scale = scale.max(speed.abs() * longest);
            }
        }
        for &(output, column) in &self.labels.directional {
            let derivative = self.label(Some(column), row);
            let measurement =
                (!derivative.is_nan()).then(|| Measurement { vector: velocity.clone(), derivative });
            if let Some(partial) = resolve(measurement.into_iter().collect(), ROUNDING_SHARE * scale, &span) {
                batch.label(output, &span, partial.directions.as_deref(), &partial.derivatives);
            }
        }
        Ok(())
    }
}
