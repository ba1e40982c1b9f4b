//! The flat torus.

use std::f64::consts::{PI, TAU};

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use super::parameters::{Dimension, check_point, positive};
use super::{CurvatureBounds, KnownEigenfunction, Manifold, ManifoldError};
use crate::Embedding;

/// A product of circles. A point is one angle for each, in radians.
///
/// φ is r·(cos t, sin t) for each circle, and the frame runs along the circles.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "UncheckedTorus")]
pub struct Torus {
    radii: Vec<f64>,
}

#[derive(Deserialize)]
struct UncheckedTorus {
    radii: Vec<f64>,
}

impl TryFrom<UncheckedTorus> for Torus {
    type Error = ManifoldError;

    fn try_from(torus: UncheckedTorus) -> Result<Self, ManifoldError> {
        Self::with_radii(torus.radii)
    }
}

impl Torus {
    /// The product of 1 to 1024 unit circles.
    pub fn new(dimension: usize) -> Result<Self, ManifoldError> {
        Self::with_radii(vec![1.0; Dimension::try_from(dimension)?.0])
    }

    /// The product of circles with these radii.
    pub fn with_radii(radii: Vec<f64>) -> Result<Self, ManifoldError> {
        Dimension::try_from(radii.len())?;
        for &radius in &radii {
            positive("radius", radius)?;
        }
        Ok(Self { radii })
    }

    /// The radius of each circle.
    pub fn radii(&self) -> &[f64] {
        &self.radii
    }
}

/// The same angle in [−π, π). An angle that is already there keeps every digit.
fn wrap(angle: f64) -> f64 {
    let angle = angle % TAU;
    if angle >= PI {
        angle - TAU
    } else if angle < -PI {
        angle + TAU
    } else {
        angle
    }
}

impl Embedding for Torus {
    fn dimension(&self) -> usize {
        self.radii.len()
    }

    fn point_length(&self) -> usize {
        self.radii.len()
    }

    fn embedding_dimension(&self) -> usize {
        2 * self.radii.len()
    }

    fn seeds(&self, point: &[f64], seeds: &mut [f64]) {
        let n = self.radii.len();
        seeds.fill(0.0);
        let (pairs, _) = seeds.as_chunks_mut::<2>();
        for (axis, (angle, radius)) in point.iter().zip(&self.radii).enumerate() {
            let (sin, cos) = angle.sin_cos();
            pairs[axis] = [radius * cos, radius * sin];
            pairs[(axis + 1) * n + axis] = [-sin, cos];
            pairs[(n + 1) * n + axis] = [-cos / radius, -sin / radius];
        }
    }
}

impl Manifold for Torus {
    fn exp(&self, point: &[f64], tangent: &[f64], reached: &mut [f64]) {
        for (axis, radius) in self.radii.iter().enumerate() {
            reached[axis] = wrap(point[axis] + tangent[axis] / radius);
        }
    }

    fn log(&self, from: &[f64], to: &[f64], tangent: &mut [f64]) {
        for (axis, radius) in self.radii.iter().enumerate() {
            tangent[axis] = radius * wrap(to[axis] - from[axis]);
        }
    }

    fn transport(&self, _from: &[f64], _to: &[f64], vector: &[f64], carried: &mut [f64]) {
        carried.copy_from_slice(vector);
    }

    fn sample(&self, rng: &mut dyn Rng, point: &mut [f64]) {
        point.fill_with(|| rng.random_range(-PI..PI));
    }

    fn curvature_bounds(&self) -> CurvatureBounds {
        CurvatureBounds::FLAT
    }

    fn injectivity_radius(&self) -> f64 {
        PI * self.radii.iter().copied().fold(f64::INFINITY, f64::min)
    }

    /// Wraps each angle into [−π, π).
    fn project(&self, point: &mut [f64]) -> Result<(), ManifoldError> {
        check_point(point, self.point_length())?;
        point.iter_mut().for_each(|angle| *angle = wrap(*angle));
        Ok(())
    }

    fn poincare_constant(&self, _diameter: f64) -> f64 {
        self.radii.iter().copied().fold(0.0, f64::max)
    }

    fn known_eigenfunctions(&self, point: &[f64]) -> Vec<KnownEigenfunction> {
        let diagonal = self.radii.iter().map(|radius| radius.powi(-2)).sum();
        vec![
            KnownEigenfunction::new(point.iter().sum::<f64>().cos(), diagonal),
            KnownEigenfunction::new((3.0 * point[0]).sin(), 9.0 / self.radii[0].powi(2)),
        ]
    }
}
