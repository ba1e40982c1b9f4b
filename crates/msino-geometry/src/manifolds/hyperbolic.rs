//! Hyperbolic space in the Poincaré ball.

use rand::Rng;
use serde::{Deserialize, Serialize};

use super::euclidean::conformal_seeds;
use super::parameters::{Dimension, check_point};
use super::vectors::{add_scaled, combine, dot, fill_normal, norm, scale, squared_distance};
use super::{CurvatureBounds, KnownEigenfunction, Manifold, ManifoldError};
use crate::Embedding;

/// Hⁿ with curvature −1. A point y is its n coordinates in the open unit ball, and φ = y.
///
/// The frame is the coordinate axes times (1 − ‖y‖²)/2. In `f64` the ball ends at a distance of
/// about 37 from the origin, and a digit is lost for every 2.3 units on the way there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hyperbolic {
    dimension: Dimension,
}

impl Hyperbolic {
    /// Hyperbolic space of 1 to 1024 dimensions.
    pub fn new(dimension: usize) -> Result<Self, ManifoldError> {
        Ok(Self { dimension: dimension.try_into()? })
    }

    /// The coordinate length of a unit tangent vector at `point`.
    pub(crate) fn frame_length(point: &[f64]) -> f64 {
        0.5 * margin(point)
    }
}

/// 1 − ‖y‖².
fn margin(point: &[f64]) -> f64 {
    1.0 - dot(point, point)
}

/// The factor that takes a tangent vector at the origin to the point that it reaches.
fn reach_from_origin(tangent: &[f64]) -> f64 {
    let length = norm(tangent);
    if length > 0.0 { (0.5 * length).tanh() / length } else { 0.5 }
}

impl Embedding for Hyperbolic {
    fn dimension(&self) -> usize {
        self.dimension.0
    }

    fn point_length(&self) -> usize {
        self.dimension()
    }

    fn embedding_dimension(&self) -> usize {
        self.dimension()
    }

    fn seeds(&self, point: &[f64], seeds: &mut [f64]) {
        let length = Self::frame_length(point);
        conformal_seeds(point, length, (point.len() as f64 - 2.0) * length, seeds);
    }
}

impl Manifold for Hyperbolic {
    /// The Möbius sum x ⊕ w, with w = tanh(‖v‖/2)·v/‖v‖.
    fn exp(&self, point: &[f64], tangent: &[f64], reached: &mut [f64]) {
        let reach = reach_from_origin(tangent);
        let step_squared = reach * reach * dot(tangent, tangent);
        let denominator = 1.0 + 2.0 * reach * dot(point, tangent) + dot(point, point) * step_squared;
        let weight = margin(point) / denominator;
        combine(reached, 1.0 + weight * step_squared, point, weight * reach, tangent);
    }

    /// The direction of (−x) ⊕ y, written in y − x so that close points do not cancel.
    fn log(&self, from: &[f64], to: &[f64], tangent: &mut [f64]) {
        combine(tangent, 1.0, to, -1.0, from);
        add_scaled(tangent, -dot(tangent, tangent) / margin(from), from);
        let length = norm(tangent);
        if length > 0.0 {
            scale(tangent, self.distance(from, to) / length);
        }
    }

    /// The gyration gyr[y, −x], a rotation in the plane of the two points.
    fn transport(&self, from: &[f64], to: &[f64], vector: &[f64], carried: &mut [f64]) {
        let (along_from, along_to) = (dot(from, vector), dot(to, vector));
        let weight = 2.0 / (squared_distance(from, to) + margin(from) * margin(to));
        let to_part = along_from * (2.0 * dot(from, to) - 1.0) - along_to * dot(from, from);
        let from_part = along_to - along_from * dot(to, to);
        combine(carried, weight * to_part, to, weight * from_part, from);
        add_scaled(carried, 1.0, vector);
    }

    /// A normal tangent vector at the origin, of mean squared length 1, followed to its end.
    fn sample(&self, rng: &mut dyn Rng, point: &mut [f64]) {
        fill_normal(rng, point);
        scale(point, (point.len() as f64).sqrt().recip());
        scale(point, reach_from_origin(point));
    }

    fn curvature_bounds(&self) -> CurvatureBounds {
        CurvatureBounds::constant(if self.dimension() > 1 { -1.0 } else { 0.0 })
    }

    fn injectivity_radius(&self) -> f64 {
        f64::INFINITY
    }

    fn distance(&self, from: &[f64], to: &[f64]) -> f64 {
        2.0 * (squared_distance(from, to) / (margin(from) * margin(to))).sqrt().asinh()
    }

    fn project(&self, point: &mut [f64]) -> Result<(), ManifoldError> {
        check_point(point, self.point_length())?;
        if margin(point) > 0.0 { Ok(()) } else { Err(ManifoldError::OutsideBall { norm: norm(point) }) }
    }

    /// The hyperboloid's height, and the square root of the Poisson kernel at the first axis.
    fn known_eigenfunctions(&self, point: &[f64]) -> Vec<KnownEigenfunction> {
        let (n, margin) = (point.len() as f64, margin(point));
        let poisson = margin / (2.0 - margin - 2.0 * point[0]);
        vec![
            KnownEigenfunction::new(2.0 / margin - 1.0, -n),
            KnownEigenfunction::new(poisson.sqrt(), 0.5 * (n - 1.5)),
        ]
    }
}
