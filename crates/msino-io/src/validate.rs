//! What makes samples valid.

use msino_geometry::{Domain, Embedding, So3, SurfacePoint};

use crate::columns::leading;
use crate::{Error, Place, Result, Samples};

/// How far a point may be from its projection: enough for points made in `f32`.
const ROUNDING: f64 = 1e-4;

impl Samples {
    /// Checks the arrays' lengths, that the points lie in the domain, that no label is infinite,
    /// that Hessians are symmetric, that rotations are rotations,
    /// and that the weights are finite, not negative and not all zero.
    pub fn validate(&self) -> Result<()> {
        self.validate_arrays()?;
        self.check_points(0..self.len())?;
        self.check_hessians()?;
        self.check_rotations()
    }

    pub(crate) fn validate_arrays(&self) -> Result<()> {
        let (count, dimension, outputs) = (self.len(), self.domain.dimension(), self.names.len());
        if self.is_empty() || outputs == 0 {
            return Err(Error::layout("there must be at least one sample and one output"));
        }
        let finite: fn(f64) -> bool = f64::is_finite;
        let label: fn(f64) -> bool = |label| !label.is_infinite();
        let arrays = [
            ("points", Some(&self.points), self.domain.point_length(), finite),
            ("values", Some(&self.values), outputs, label),
            ("gradients", self.gradients.as_ref(), dimension * outputs, label),
            ("Laplacians", self.laplacians.as_ref(), outputs, label),
            ("Hessians", self.hessians.as_ref(), dimension * dimension * outputs, label),
            ("directions", self.directions.as_ref(), dimension * dimension, finite),
            ("weights", self.weights.as_ref(), 1, is_weight),
        ];
        for (name, numbers, width, is_valid) in arrays {
            let Some(numbers) = numbers else { continue };
            check_length(name, numbers.len(), count, width)?;
            if let Some(index) = numbers.iter().position(|&number| !is_valid(number)) {
                let message = format!("the {name} cannot hold {}", numbers[index]);
                return Err(Error::value(message).at(Place::Row(index / width)));
            }
        }
        check_length("groups", self.groups.as_ref().map_or(count, Vec::len), count, 1)?;
        if self.weights.as_ref().is_some_and(|weights| weights.iter().all(|&weight| weight == 0.0)) {
            return Err(Error::value("every weight is zero"));
        }
        Ok(())
    }

    pub(crate) fn validated(self) -> Result<Self> {
        self.validate().map(|()| self)
    }

    pub(crate) fn check_points(&self, rows: impl Iterator<Item = usize>) -> Result<()> {
        let space = self.domain.space();
        let manifold = space.manifold();
        let mut projected = vec![0.0; space.point_length()];
        for row in rows {
            let refuse = |message: String| Error::value(message).at(Place::Row(row));
            let point = &self.points[row * self.domain.point_length()..][..projected.len()];
            let inside = match (space, &manifold) {
                (Domain::Surface(surface), _) => surface.contains(&SurfacePoint::from_slice(point)),
                // Any angles will do, though projecting would wrap them.
                (Domain::Torus(_), _) | (_, None) => true,
                (_, Some(manifold)) => {
                    projected.copy_from_slice(point);
                    manifold.project(&mut projected).map_err(|error| refuse(error.to_string()))?;
                    is_near(point, &projected)
                }
            };
            if !inside {
                return Err(refuse(format!("{point:?} is not a point of the {}", space.name())));
            }
        }
        Ok(())
    }

    fn check_hessians(&self) -> Result<()> {
        let Some(hessians) = &self.hessians else {
            return Ok(());
        };
        if self.domain.surface().is_some() {
            return Err(Error::layout("meshes and clouds have no Hessians"));
        }
        let (dimension, outputs) = (self.domain.dimension(), self.names.len());
        let is_symmetric = |hessian: &[f64]| {
            let largest = hessian.iter().fold(0.0_f64, |largest, entry| largest.max(entry.abs()));
            hessian.iter().enumerate().all(|(slot, entry)| {
                let (row, column) = (slot / outputs / dimension, slot / outputs % dimension);
                let mirror = hessian[(column * dimension + row) * outputs + slot % outputs];
                (entry - mirror).abs() <= ROUNDING * largest || entry.is_nan() && mirror.is_nan()
            })
        };
        let rows = hessians.chunks_exact(dimension * dimension * outputs);
        check_rows(rows, is_symmetric, "the Hessian is not symmetric")
    }

    fn check_rotations(&self) -> Result<()> {
        if self.rotation.is_none() {
            return Ok(());
        }
        if self.names.len() != 9 {
            return Err(Error::layout("a rotation must be the only value, as nine outputs"));
        }
        if self.gradients.is_some() || self.laplacians.is_some() || self.hessians.is_some() {
            return Err(Error::layout("a rotation can have only values as labels"));
        }
        let is_label = |matrix: &[f64]| {
            matrix.iter().all(|entry| entry.is_nan())
                || So3::from_matrix(leading(matrix)).is_ok_and(|near| is_near(matrix, &near))
        };
        let fault = "the value is neither a rotation matrix nor nine NaNs";
        check_rows(self.values.chunks_exact(9), is_label, fault)
    }
}

fn is_near(given: &[f64], projected: &[f64]) -> bool {
    given.iter().zip(projected).all(|(given, near)| (given - near).abs() <= ROUNDING)
}

fn check_rows<'a>(
    mut rows: impl Iterator<Item = &'a [f64]>,
    is_valid: impl Fn(&[f64]) -> bool,
    fault: &str,
) -> Result<()> {
    let invalid = rows.position(|row| !is_valid(row));
    invalid.map_or(Ok(()), |row| Err(Error::value(fault).at(Place::Row(row))))
}

pub(crate) fn is_weight(weight: f64) -> bool {
    weight.is_finite() && weight >= 0.0
}

fn check_length(name: &str, found: usize, count: usize, width: usize) -> Result<()> {
    if found != count * width {
        let message = format!("the {name} hold {found} numbers, not {width} for each of {count} samples");
        return Err(Error::layout(message));
    }
    Ok(())
}
