//! One random case, and the manifold's methods in a form that returns their results.

use std::f64::consts::PI;

use rand::{Rng, RngExt};

use super::{Property, PropertyViolation};
use crate::Manifold;
use crate::manifolds::vectors::{fill_unit, norm, squared_distance};

/// The relative error allowed where only rounding separates two results.
const ROUNDING_TOLERANCE: f64 = 1e-8;

/// Two points and two unit tangent vectors at the first.
pub(super) struct Trial<'a> {
    pub(super) manifold: &'a dyn Manifold,
    pub(super) point: Vec<f64>,
    pub(super) other: Vec<f64>,
    pub(super) first: Vec<f64>,
    pub(super) second: Vec<f64>,
    /// The length over which the manifold bends or closes up.
    pub(super) length: f64,
    /// A length short of the injectivity radius.
    pub(super) reach: f64,
}

impl<'a> Trial<'a> {
    pub(super) fn draw(manifold: &'a dyn Manifold, rng: &mut dyn Rng) -> Result<Self, PropertyViolation> {
        let (bounds, radius) = (manifold.curvature_bounds(), manifold.injectivity_radius());
        let length = bounds.min.abs().max(bounds.max.abs()).powf(-0.5).min(radius / PI);
        let length = if length.is_finite() { length } else { 1.0 };
        let mut trial = Self {
            manifold,
            point: vec![0.0; manifold.point_length()],
            other: vec![0.0; manifold.point_length()],
            first: vec![0.0; manifold.dimension()],
            second: vec![0.0; manifold.dimension()],
            length,
            reach: (0.99 * radius).min(5.0 * length) * rng.random::<f64>(),
        };
        let sizes = [manifold.dimension(), manifold.embedding_dimension()];
        trial.require(Property::Layout, !sizes.contains(&0) && radius > 0.0)?;
        manifold.sample(rng, &mut trial.point);
        manifold.sample(rng, &mut trial.other);
        fill_unit(rng, &mut trial.first);
        fill_unit(rng, &mut trial.second);
        Ok(trial)
    }

    pub(super) fn exp(&self, point: &[f64], tangent: &[f64]) -> Vec<f64> {
        written(point.len(), |reached| self.manifold.exp(point, tangent, reached))
    }

    /// The point `time` along the geodesic that leaves this trial's point with `velocity`.
    pub(super) fn step(&self, time: f64, velocity: &[f64]) -> Vec<f64> {
        self.exp(&self.point, &scaled(time, velocity))
    }

    pub(super) fn log(&self, from: &[f64], to: &[f64]) -> Vec<f64> {
        written(self.first.len(), |tangent| self.manifold.log(from, to, tangent))
    }

    pub(super) fn transport(&self, from: &[f64], to: &[f64], vector: &[f64]) -> Vec<f64> {
        written(vector.len(), |carried| self.manifold.transport(from, to, vector, carried))
    }

    pub(super) fn seeds(&self, point: &[f64]) -> Vec<f64> {
        let count = (self.first.len() + 2) * self.manifold.embedding_dimension();
        written(count, |seeds| self.manifold.seeds(point, seeds))
    }

    /// φ at `point`.
    pub(super) fn position(&self, point: &[f64]) -> Vec<f64> {
        let mut seeds = self.seeds(point);
        seeds.truncate(self.manifold.embedding_dimension());
        seeds
    }

    /// How far apart φ puts two points, relative to its size. One point may be stored two ways.
    pub(super) fn separation(&self, a: &[f64], b: &[f64]) -> f64 {
        let (a, b) = (self.position(a), self.position(b));
        gap(&a, &b) / (norm(&a) + norm(&self.position(&self.other))).max(f64::MIN_POSITIVE)
    }

    /// Fails if `error` is over `tolerance` or is NaN.
    pub(super) fn within(
        &self,
        property: Property,
        error: f64,
        tolerance: f64,
    ) -> Result<(), PropertyViolation> {
        if error.abs() <= tolerance {
            return Ok(());
        }
        let (error, point) = (error.abs(), self.point.clone());
        Err(PropertyViolation { property, error, tolerance, point })
    }

    /// Fails if `error` is more than rounding.
    pub(super) fn exact(&self, property: Property, error: f64) -> Result<(), PropertyViolation> {
        self.within(property, error, ROUNDING_TOLERANCE)
    }

    pub(super) fn require(&self, property: Property, holds: bool) -> Result<(), PropertyViolation> {
        self.exact(property, if holds { 0.0 } else { f64::INFINITY })
    }
}

/// Starts from NaN, so that an entry which is never written fails its check.
fn written(length: usize, write: impl FnOnce(&mut [f64])) -> Vec<f64> {
    let mut numbers = vec![f64::NAN; length];
    write(&mut numbers);
    numbers
}

pub(super) fn scaled(factor: f64, a: &[f64]) -> Vec<f64> {
    a.iter().map(|a| factor * a).collect()
}

pub(super) fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

pub(super) fn gap(a: &[f64], b: &[f64]) -> f64 {
    squared_distance(a, b).sqrt()
}
