//! The trait that every smooth manifold implements.

use std::f64::consts::PI;

use rand::Rng;

use super::ManifoldError;
use super::batch::map_rows;
use super::parameters::check_point;
use super::vectors::{norm, with_scratch};
use crate::Embedding;

/// A Riemannian manifold with its geodesics and its Levi-Civita transport.
///
/// Points have [`point_length`](Embedding::point_length) numbers. Tangent vectors have
/// [`dimension`](Embedding::dimension) components in the orthonormal frame at their point, so the
/// metric is the plain dot product. Methods without a `Result` take those lengths, and valid
/// points, for granted: pass outside data through [`project`](Self::project) first.
///
/// ```
/// use msino_geometry::{Manifold, Sphere};
///
/// let earth = Sphere::new(2, 6371.0)?;
/// let pole = Sphere::point_from_lat_lon(90.0, 0.0)?;
/// let equator = Sphere::point_from_lat_lon(0.0, 30.0)?;
/// let (mut tangent, mut reached) = ([0.0; 2], [0.0; 3]);
/// earth.log(&pole, &equator, &mut tangent);
/// earth.exp(&pole, &tangent, &mut reached);
/// assert!(earth.distance(&reached, &equator) < 1e-9);
/// assert_eq!(earth.distance(&pole, &equator).round(), 10_008.0);
/// # Ok::<(), msino_geometry::ManifoldError>(())
/// ```
pub trait Manifold: Embedding {
    /// Writes the point reached after unit time on the geodesic from `point` with velocity `tangent`.
    fn exp(&self, point: &[f64], tangent: &[f64], reached: &mut [f64]);

    /// Writes the velocity at `from` of a shortest geodesic that reaches `to` after unit time.
    fn log(&self, from: &[f64], to: &[f64], tangent: &mut [f64]);

    /// Carries `vector` from `from` to `to`, parallel along the geodesic that [`log`](Self::log) picks.
    fn transport(&self, from: &[f64], to: &[f64], vector: &[f64], carried: &mut [f64]);

    /// Draws a point: uniformly if the volume is finite, otherwise from around the origin.
    fn sample(&self, rng: &mut dyn Rng, point: &mut [f64]);

    /// Bounds on the sectional curvature.
    fn curvature_bounds(&self) -> CurvatureBounds;

    /// The length up to which every geodesic is the only shortest one. It may be infinite.
    fn injectivity_radius(&self) -> f64;

    /// The length of a shortest geodesic.
    fn distance(&self, from: &[f64], to: &[f64]) -> f64 {
        with_scratch(self.dimension(), |tangent| {
            self.log(from, to, tangent);
            norm(tangent)
        })
    }

    /// Moves a stored point onto the manifold, or refuses it if it is not near one point of it.
    fn project(&self, point: &mut [f64]) -> Result<(), ManifoldError> {
        check_point(point, self.point_length())
    }

    /// The constant C(M, g) ≥ 1, which bounds the derivatives of exp and log on a ball.
    ///
    /// C = max(1, sinh(aρ)/(aρ), bρ/sin(bρ)), where the curvature lies between −a² and b², and
    /// ρ = min(`radius`, half the injectivity radius, π/2b). An infinite `radius` is allowed.
    fn curvature_constant(&self, radius: f64) -> f64 {
        let bounds = self.curvature_bounds();
        let a = (-bounds.min).max(0.0).sqrt();
        let b = bounds.max.max(0.0).sqrt();
        let radius = radius.min(0.5 * self.injectivity_radius().min(PI / b.abs()));
        if a > 0.0 && radius == f64::INFINITY {
            return f64::INFINITY;
        }
        // A flat side gives 0/0, and `max` passes over that NaN.
        let spreading = (a * radius).sinh() / (a * radius);
        let focusing = b * radius / (b * radius).sin();
        1.0_f64.max(spreading).max(focusing)
    }

    /// A constant P with ‖u − mean(u)‖ ≤ P‖∇u‖ in L².
    ///
    /// The built-in closed manifolds return the sharp 1/√λ₁ and ignore `diameter`. Otherwise it
    /// holds on convex regions of that diameter D: P = (D/π)·cosh(aD/2)^((d−1)/2) where the
    /// curvature is at least −a².
    fn poincare_constant(&self, diameter: f64) -> f64 {
        let a = (-self.curvature_bounds().min).max(0.0).sqrt();
        let half_width = if a > 0.0 { 0.5 * a * diameter } else { 0.0 };
        diameter / PI * half_width.cosh().powf(0.5 * (self.dimension() as f64 - 1.0))
    }

    /// Some eigenfunctions of the Laplacian at `point`, always in the same order, for tests.
    fn known_eigenfunctions(&self, _point: &[f64]) -> Vec<KnownEigenfunction> {
        Vec::new()
    }

    /// [`exp`](Self::exp) of each row of `points` and `tangents`, in parallel.
    fn exp_batch(&self, points: &[f64], tangents: &[f64]) -> Result<Vec<f64>, ManifoldError> {
        let (length, dimension) = (self.point_length(), self.dimension());
        let row = |point: &[f64], tangent: &[f64], out: &mut [f64]| self.exp(point, tangent, out);
        map_rows((points, length), (tangents, dimension), length, row)
    }

    /// [`log`](Self::log) of each row of `from` and `to`, in parallel.
    fn log_batch(&self, from: &[f64], to: &[f64]) -> Result<Vec<f64>, ManifoldError> {
        let length = self.point_length();
        let row = |from: &[f64], to: &[f64], out: &mut [f64]| self.log(from, to, out);
        map_rows((from, length), (to, length), self.dimension(), row)
    }
}

/// The least and greatest sectional curvature, per squared unit of length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CurvatureBounds {
    /// The lower bound.
    pub min: f64,
    /// The upper bound.
    pub max: f64,
}

impl CurvatureBounds {
    /// No curvature.
    pub const FLAT: Self = Self::constant(0.0);

    /// The same curvature in every plane.
    pub const fn constant(curvature: f64) -> Self {
        Self { min: curvature, max: curvature }
    }
}

/// One value of a function u with Δu = −λu.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KnownEigenfunction {
    /// The value of u at the point.
    pub value: f64,
    /// The eigenvalue λ.
    pub eigenvalue: f64,
}

impl KnownEigenfunction {
    /// The value and eigenvalue, in that order.
    pub const fn new(value: f64, eigenvalue: f64) -> Self {
        Self { value, eigenvalue }
    }
}
