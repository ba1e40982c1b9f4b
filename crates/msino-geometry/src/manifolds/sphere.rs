//! Round spheres of any dimension and radius.

use std::f64::consts::PI;

use rand::Rng;
use serde::{Deserialize, Serialize};

use super::parameters::{Dimension, Length, check_point, positive};
use super::vectors::{add_scaled, combine, dot, fill_unit, norm, normalize, scale, unrolled, with_scratch};
use super::{CurvatureBounds, KnownEigenfunction, Manifold, ManifoldError};
use crate::Embedding;

/// Sⁿ with radius r. A point is a **unit** vector x of n + 1 numbers, and φ = r·x.
///
/// The frame is the image of the first n axes under the reflection that takes the last axis to
/// ±x. It is well conditioned everywhere, and jumps where the last coordinate changes sign.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sphere {
    dimension: Dimension,
    radius: Length,
}

impl Sphere {
    /// The sphere of 1 to 1024 dimensions with a positive radius. The globe has dimension 2.
    pub fn new(dimension: usize, radius: f64) -> Result<Self, ManifoldError> {
        Ok(Self { dimension: dimension.try_into()?, radius: Length(positive("radius", radius)?) })
    }

    /// The radius.
    pub fn radius(&self) -> f64 {
        self.radius.0
    }

    /// Writes the frame at `point`: n rows of n + 1 numbers.
    #[inline(always)]
    pub(crate) fn write_frame(point: &[f64], frame: &mut [f64]) {
        frame.fill(0.0);
        for (axis, row) in frame.chunks_exact_mut(point.len()).enumerate() {
            row[axis] = 1.0;
            reflect(point, row);
        }
    }
}

/// The reflection I − wwᵀ/(1 + |xₙ|), with w = x ± eₙ.
///
/// It takes frame components followed by a zero to the ambient vector, and back.
#[inline(always)]
pub(super) fn reflect(point: &[f64], vector: &mut [f64]) {
    let last = point.len() - 1;
    let sign = if point[last] < 0.0 { -1.0 } else { 1.0 };
    let weight = (dot(point, vector) + sign * vector[last]) / (1.0 + point[last].abs());
    add_scaled(vector, -weight, point);
    vector[last] -= weight * sign;
}

/// Writes the ambient form of a vector given in frame components.
fn to_ambient(point: &[f64], components: &[f64], ambient: &mut [f64]) {
    ambient[..components.len()].copy_from_slice(components);
    ambient[components.len()] = 0.0;
    reflect(point, ambient);
}

/// Writes the unit direction from `from` to `to` in frame components, and returns the angle.
///
/// Equal and opposite points take the first frame vector.
fn heading(from: &[f64], to: &[f64], direction: &mut [f64]) -> f64 {
    let cosine = dot(from, to);
    with_scratch(from.len(), |offset| {
        // Removing ±from is exact near 0 and π, and leaves the tangent part alone.
        combine(offset, 1.0, to, -cosine.signum(), from);
        reflect(from, offset);
        direction.copy_from_slice(&offset[..from.len() - 1]);
    });
    let sine = norm(direction);
    if !normalize(direction) {
        direction[0] = 1.0;
    }
    sine.atan2(cosine)
}

impl Embedding for Sphere {
    fn dimension(&self) -> usize {
        self.dimension.0
    }

    fn point_length(&self) -> usize {
        self.dimension.0 + 1
    }

    fn embedding_dimension(&self) -> usize {
        self.dimension.0 + 1
    }

    fn seeds(&self, point: &[f64], seeds: &mut [f64]) {
        unrolled(
            self.point_length(),
            #[inline(always)]
            |length| {
                let (n, radius, point) = (length - 1, self.radius(), &point[..length]);
                let (position, rest) = seeds.split_at_mut(n + 1);
                let (frame, laplacian) = rest.split_at_mut(n * (n + 1));
                Self::write_frame(point, frame);
                for (axis, coordinate) in point.iter().enumerate() {
                    position[axis] = radius * coordinate;
                    laplacian[axis] = -(n as f64) / radius * coordinate;
                }
            },
        );
    }
}

impl Manifold for Sphere {
    fn exp(&self, point: &[f64], tangent: &[f64], reached: &mut [f64]) {
        let length = norm(tangent);
        let (sin, cos) = (length / self.radius()).sin_cos();
        to_ambient(point, tangent, reached);
        scale(reached, if length > 0.0 { sin / length } else { 0.0 });
        add_scaled(reached, cos, point);
        scale(reached, norm(reached).recip());
    }

    fn log(&self, from: &[f64], to: &[f64], tangent: &mut [f64]) {
        let angle = heading(from, to, tangent);
        scale(tangent, self.radius() * angle);
    }

    /// Turns the part along the geodesic with it, and keeps the rest. This holds at antipodes too.
    fn transport(&self, from: &[f64], to: &[f64], vector: &[f64], carried: &mut [f64]) {
        let (sin, cos) = heading(from, to, carried).sin_cos();
        let along = dot(carried, vector);
        scale(carried, along * (cos - 1.0));
        add_scaled(carried, 1.0, vector);
        with_scratch(from.len(), |ambient| {
            to_ambient(from, carried, ambient);
            add_scaled(ambient, -along * sin, from);
            reflect(to, ambient);
            carried.copy_from_slice(&ambient[..vector.len()]);
        });
    }

    fn sample(&self, rng: &mut dyn Rng, point: &mut [f64]) {
        fill_unit(rng, point);
    }

    fn curvature_bounds(&self) -> CurvatureBounds {
        CurvatureBounds::constant(if self.dimension() > 1 { self.radius().powi(-2) } else { 0.0 })
    }

    fn injectivity_radius(&self) -> f64 {
        PI * self.radius()
    }

    /// Scales any vector but zero to unit length.
    fn project(&self, point: &mut [f64]) -> Result<(), ManifoldError> {
        check_point(point, self.point_length())?;
        unrolled(
            point.len(),
            #[inline(always)]
            |length| normalize(&mut point[..length]),
        )
        .then_some(())
        .ok_or(ManifoldError::ZeroVector)
    }

    fn poincare_constant(&self, _diameter: f64) -> f64 {
        self.radius() / (self.dimension() as f64).sqrt()
    }

    /// Harmonic polynomials of degrees 1, 2 and 3.
    fn known_eigenfunctions(&self, point: &[f64]) -> Vec<KnownEigenfunction> {
        let n = self.dimension();
        let (x, y) = (point[0], point[n]);
        let eigenvalue = |degree: usize| (degree * (degree + n - 1)) as f64 / self.radius().powi(2);
        vec![
            KnownEigenfunction::new(y, eigenvalue(1)),
            KnownEigenfunction::new(x * y, eigenvalue(2)),
            KnownEigenfunction::new(x * (x * x - 3.0 * y * y), eigenvalue(3)),
        ]
    }
}
