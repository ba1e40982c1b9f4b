//! Seeds and eigenfunctions against finite differences along geodesics.

use super::trial::{Trial, gap, scaled};
use super::{Property, PropertyViolation};
use crate::manifolds::vectors::{add_scaled, norm};

/// The step, relative to the length over which the function changes.
const STEP: f64 = 2e-3;

const TOLERANCE: f64 = 1e-6;

/// Fourth-order central differences: the offset, and its weights in 12h·f′ and 12h²·f″.
const STENCIL: [[f64; 3]; 5] =
    [[-2.0, 1.0, -1.0], [-1.0, -8.0, 16.0], [0.0, 0.0, -30.0], [1.0, 8.0, 16.0], [2.0, -1.0, -1.0]];

/// The derivatives of a function with several values, measured at a trial's point.
struct MeasuredJet {
    value: Vec<f64>,
    /// One row for each frame vector.
    derivatives: Vec<f64>,
    laplacian: Vec<f64>,
    length: f64,
}

impl MeasuredJet {
    fn new(trial: &Trial, length: f64, function: impl Fn(&[f64]) -> Vec<f64>) -> Self {
        let (dimension, step) = (trial.first.len(), STEP * length);
        let value = function(&trial.point);
        let mut derivatives = vec![0.0; dimension * value.len()];
        let mut laplacian = vec![0.0; value.len()];
        for (axis, derivative) in derivatives.chunks_exact_mut(value.len()).enumerate() {
            let mut direction = vec![0.0; dimension];
            direction[axis] = 1.0;
            for [offset, slope, bend] in STENCIL {
                let sample = function(&trial.step(offset * step, &direction));
                add_scaled(derivative, slope / (12.0 * step), &sample);
                add_scaled(&mut laplacian, bend / (12.0 * step * step), &sample);
            }
        }
        Self { value, derivatives, laplacian, length }
    }

    /// What a first derivative's error is measured against.
    fn slope_size(&self) -> f64 {
        (norm(&self.value) / self.length + norm(&self.derivatives)).max(f64::MIN_POSITIVE)
    }

    fn laplacian_error(&self, expected: &[f64]) -> f64 {
        gap(&self.laplacian, expected) / (self.slope_size() / self.length + norm(&self.laplacian))
    }
}

pub(super) fn check_seeds(trial: &Trial) -> Result<(), PropertyViolation> {
    let measured = MeasuredJet::new(trial, trial.length, |point| trial.position(point));
    let seeds = trial.seeds(&trial.point);
    let (derivatives, laplacian) = seeds[measured.value.len()..].split_at(measured.derivatives.len());
    let error = gap(&measured.derivatives, derivatives) / measured.slope_size();
    trial.within(Property::SeedDerivatives, error, TOLERANCE)?;
    trial.within(Property::SeedLaplacian, measured.laplacian_error(laplacian), TOLERANCE)
}

pub(super) fn check_eigenfunctions(trial: &Trial) -> Result<(), PropertyViolation> {
    let known_at = |point: &[f64]| trial.manifold.known_eigenfunctions(point);
    for (index, known) in known_at(&trial.point).into_iter().enumerate() {
        let length = trial.length.min(known.eigenvalue.abs().powf(-0.5));
        let measured = MeasuredJet::new(trial, length, |point| {
            vec![known_at(point).get(index).map_or(f64::NAN, |known| known.value)]
        });
        let error = measured.laplacian_error(&scaled(-known.eigenvalue, &measured.value));
        trial.within(Property::Eigenfunctions, error, TOLERANCE)?;
    }
    Ok(())
}
