//! Flat space.

use rand::Rng;
use serde::{Deserialize, Serialize};

use super::parameters::Dimension;
use super::vectors::{combine, fill_normal};
use super::{CurvatureBounds, KnownEigenfunction, Manifold, ManifoldError};
use crate::Embedding;

/// Rⁿ. A point is its n coordinates, and the frame is the coordinate axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Euclidean {
    dimension: Dimension,
}

impl Euclidean {
    /// The real line.
    pub const LINE: Self = Self { dimension: Dimension::ONE };

    /// Flat space of 1 to 1024 dimensions.
    pub fn new(dimension: usize) -> Result<Self, ManifoldError> {
        Ok(Self { dimension: dimension.try_into()? })
    }
}

/// Seeds where φ is the point itself, the frame is `scale` times the axes and Δφ = `laplacian`·φ.
pub(super) fn conformal_seeds(point: &[f64], scale: f64, laplacian: f64, seeds: &mut [f64]) {
    let n = point.len();
    seeds.fill(0.0);
    for (axis, &coordinate) in point.iter().enumerate() {
        seeds[axis] = coordinate;
        seeds[(axis + 1) * n + axis] = scale;
        seeds[(n + 1) * n + axis] = laplacian * coordinate;
    }
}

impl Embedding for Euclidean {
    fn dimension(&self) -> usize {
        self.dimension.0
    }

    fn point_length(&self) -> usize {
        self.dimension.0
    }

    fn embedding_dimension(&self) -> usize {
        self.dimension.0
    }

    fn seeds(&self, point: &[f64], seeds: &mut [f64]) {
        conformal_seeds(point, 1.0, 0.0, seeds);
    }
}

impl Manifold for Euclidean {
    fn exp(&self, point: &[f64], tangent: &[f64], reached: &mut [f64]) {
        combine(reached, 1.0, point, 1.0, tangent);
    }

    fn log(&self, from: &[f64], to: &[f64], tangent: &mut [f64]) {
        combine(tangent, 1.0, to, -1.0, from);
    }

    fn transport(&self, _from: &[f64], _to: &[f64], vector: &[f64], carried: &mut [f64]) {
        carried.copy_from_slice(vector);
    }

    fn sample(&self, rng: &mut dyn Rng, point: &mut [f64]) {
        fill_normal(rng, point);
    }

    fn curvature_bounds(&self) -> CurvatureBounds {
        CurvatureBounds::FLAT
    }

    fn injectivity_radius(&self) -> f64 {
        f64::INFINITY
    }

    fn known_eigenfunctions(&self, point: &[f64]) -> Vec<KnownEigenfunction> {
        let plane_wave = point.iter().sum::<f64>().cos();
        vec![KnownEigenfunction::new(plane_wave, point.len() as f64)]
    }
}
