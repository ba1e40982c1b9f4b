//! Rigid poses with a left-invariant metric.

use std::array::from_fn;
use std::f64::consts::PI;

use rand::Rng;
use serde::{Deserialize, Serialize};

use super::parameters::{Length, check_point, positive};
use super::rotation::{IDENTITY, apply, cos_and_sinc, cross, leading, multiply, transpose};
use super::vectors::{combine, dot, fill_normal, scale};
use super::{CurvatureBounds, KnownEigenfunction, Manifold, ManifoldError, So3};
use crate::{Embedding, Factor};

/// SE(3), where a translation by the length scale ℓ is as far as a turn by one radian.
///
/// A point is a row-major rotation R and then a translation p, and φ = (R, p/ℓ). The frame turns
/// about the body's three axes, then moves by ℓ along the **world's** three axes.
///
/// Geodesics turn steadily and move in a straight line. They are not the screw motions of
/// [`group_exp`](Self::group_exp), since SE(3) has no bi-invariant metric.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Se3 {
    length_scale: Length,
}

impl Se3 {
    /// No rotation and no translation.
    pub const IDENTITY: [f64; 12] = pose(IDENTITY, [0.0; 3]);

    /// Poses with a positive length scale, in the units of the translations.
    pub fn new(length_scale: f64) -> Result<Self, ManifoldError> {
        Ok(Self { length_scale: Length(positive("length scale", length_scale)?) })
    }

    /// The length scale ℓ.
    pub fn length_scale(&self) -> f64 {
        self.length_scale.0
    }

    /// The product `first · second` = (R₁R₂, R₁p₂ + p₁).
    pub fn compose(first: &[f64; 12], second: &[f64; 12]) -> [f64; 12] {
        let rotation = leading(first);
        let moved = apply(&rotation, &leading(&second[9..]));
        pose(multiply(&rotation, &leading(second)), from_fn(|i| moved[i] + first[9 + i]))
    }

    /// The opposite motion.
    pub fn inverse(point: &[f64; 12]) -> [f64; 12] {
        let rotation = transpose(&leading(point));
        pose(rotation, apply(&rotation, &from_fn(|i| -point[9 + i])))
    }

    /// The matrix exponential of the twist (ω, v): a screw motion. ℓ plays no part.
    pub fn group_exp(twist: &[f64; 6]) -> [f64; 12] {
        let omega = leading(twist);
        let square = dot(&omega, &omega);
        let ([cos], [sinc]) = cos_and_sinc([0.25 * square]);
        let (a, b) = (0.5 * sinc * sinc, over_square(1.0 - sinc * cos, square));
        pose(So3::group_exp(&omega), quadratic_in_hat(&omega, a, b, &twist[3..]))
    }

    /// The twist (ω, v) with ‖ω‖ ≤ π whose [`group_exp`](Self::group_exp) is `point`.
    pub fn group_log(point: &[f64; 12]) -> [f64; 6] {
        let omega = So3::group_log(&leading(point));
        let square = dot(&omega, &omega);
        let ([cos], [sinc]) = cos_and_sinc([0.25 * square]);
        let v = quadratic_in_hat(&omega, -0.5, over_square(1.0 - cos / sinc, square), &point[9..]);
        [omega[0], omega[1], omega[2], v[0], v[1], v[2]]
    }

    /// The group's Cayley map (I − ξ/2)⁻¹(I + ξ/2) of the twist ξ = (ω, v).
    ///
    /// It agrees with [`group_exp`](Self::group_exp) to second order.
    pub fn cayley(twist: &[f64; 6]) -> [f64; 12] {
        let rotation = So3::cayley(&leading(twist));
        let turned = apply(&rotation, &leading(&twist[3..]));
        pose(rotation, from_fn(|i| 0.5 * (turned[i] + twist[3 + i])))
    }

    /// (R·cayley(ω), p + ℓv), which agrees with [`Manifold::exp`] to second order.
    pub fn cayley_retraction(&self, point: &[f64; 12], tangent: &[f64; 6]) -> [f64; 12] {
        pose(
            So3.cayley_retraction(&leading(point), &leading(tangent)),
            from_fn(|i| point[9 + i] + self.length_scale() * tangent[3 + i]),
        )
    }
}

const fn pose(r: [f64; 9], p: [f64; 3]) -> [f64; 12] {
    [r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7], r[8], p[0], p[1], p[2]]
}

/// A coefficient of ω̂². Its numerator cancels at small angles, but ω̂² scales that error away.
fn over_square(numerator: f64, square: f64) -> f64 {
    if square > 0.0 { numerator / square } else { 0.0 }
}

/// (I + aω̂ + bω̂²)v.
fn quadratic_in_hat(omega: &[f64; 3], a: f64, b: f64, v: &[f64]) -> [f64; 3] {
    let once = cross(omega, &leading(v));
    let twice = cross(omega, &once);
    from_fn(|i| v[i] + a * once[i] + b * twice[i])
}

impl Embedding for Se3 {
    fn dimension(&self) -> usize {
        6
    }

    fn point_length(&self) -> usize {
        12
    }

    fn embedding_dimension(&self) -> usize {
        12
    }

    fn seeds(&self, point: &[f64], seeds: &mut [f64]) {
        seeds.fill(0.0);
        So3::write_seeds(point, seeds, 12);
        for axis in 0..3 {
            seeds[9 + axis] = point[9 + axis] / self.length_scale();
            seeds[(4 + axis) * 12 + 9 + axis] = 1.0;
        }
    }

    fn factors(&self) -> Vec<Factor> {
        vec![Factor { axes: 0..3, coordinates: 0..9 }, Factor { axes: 3..6, coordinates: 9..12 }]
    }
}

impl Manifold for Se3 {
    fn exp(&self, point: &[f64], tangent: &[f64], reached: &mut [f64]) {
        So3.exp(&point[..9], &tangent[..3], &mut reached[..9]);
        combine(&mut reached[9..], 1.0, &point[9..], self.length_scale(), &tangent[3..]);
    }

    fn log(&self, from: &[f64], to: &[f64], tangent: &mut [f64]) {
        So3.log(&from[..9], &to[..9], &mut tangent[..3]);
        combine(&mut tangent[3..], 1.0, &to[9..], -1.0, &from[9..]);
        scale(&mut tangent[3..], self.length_scale().recip());
    }

    fn transport(&self, from: &[f64], to: &[f64], vector: &[f64], carried: &mut [f64]) {
        So3.transport(&from[..9], &to[..9], &vector[..3], &mut carried[..3]);
        carried[3..].copy_from_slice(&vector[3..]);
    }

    fn sample(&self, rng: &mut dyn Rng, point: &mut [f64]) {
        So3.sample(rng, &mut point[..9]);
        fill_normal(rng, &mut point[9..]);
        scale(&mut point[9..], self.length_scale());
    }

    fn curvature_bounds(&self) -> CurvatureBounds {
        CurvatureBounds { min: 0.0, ..So3.curvature_bounds() }
    }

    fn injectivity_radius(&self) -> f64 {
        So3.injectivity_radius()
    }

    fn project(&self, point: &mut [f64]) -> Result<(), ManifoldError> {
        check_point(point, 12)?;
        So3.project(&mut point[..9])
    }

    /// On all rotations times a convex set of translations, with `diameter` in units of ℓ.
    fn poincare_constant(&self, diameter: f64) -> f64 {
        So3.poincare_constant(diameter).max(diameter / PI)
    }

    /// Those of the rotation, times a plane wave in the translation.
    fn known_eigenfunctions(&self, point: &[f64]) -> Vec<KnownEigenfunction> {
        let wave = (point[9..].iter().sum::<f64>() / self.length_scale()).cos();
        let times_wave =
            |known: KnownEigenfunction| KnownEigenfunction::new(known.value * wave, known.eigenvalue + 3.0);
        So3.known_eigenfunctions(&point[..9]).into_iter().map(times_wave).collect()
    }
}
