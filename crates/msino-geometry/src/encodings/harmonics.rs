//! Real spherical harmonics.
//!
//! Each is a polynomial Q(z)·Re or Im (x + iy)ᵐ, so nothing is singular at the poles. Q and its
//! two derivatives follow the normalised Legendre recurrence upwards in degree, which is stable.

use std::f64::consts::PI;

use nalgebra::Complex;

use super::Encoding;
use crate::ManifoldError;
use crate::manifolds::parameters::in_range;
use crate::manifolds::vectors::norm;

const MAX_DEGREE: usize = 256;

/// The real harmonics Yₗₘ up to a degree, orthonormal on the unit sphere.
///
/// Yₗₘ is output l² + l + m. Positive m goes with cos(mφ) and negative m with sin(|m|φ), with no
/// Condon-Shortley sign. The input must lie on a 2-sphere about the origin, of any radius.
///
/// ```
/// use msino_geometry::{Embedding, Encoding, Sphere, SphericalHarmonics};
///
/// let (mut seeds, mut jet) = ([0.0; 4 * 3], [0.0; 4 * 9]);
/// Sphere::new(2, 1.0)?.seeds(&[0.6, 0.0, 0.8], &mut seeds);
/// SphericalHarmonics::new(2)?.encode(2, &seeds, &mut jet);
/// let (value, laplacian) = (jet[6], jet[3 * 9 + 6]);
/// assert!((laplacian + 6.0 * value).abs() < 1e-14);
/// # Ok::<(), msino_geometry::ManifoldError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct SphericalHarmonics {
    orders: Vec<Order>,
}

/// The recurrence for one order m.
#[derive(Clone, Debug, PartialEq)]
struct Order {
    /// The constant Qₘ.
    first: f64,
    /// For l = m, m + 1, ..., the (a, b) of Qₗ₊₁ = a·z·Qₗ − b·Qₗ₋₁.
    steps: Vec<(f64, f64)>,
}

impl Order {
    fn new(order: usize, max_degree: usize) -> Self {
        let m = order as f64;
        let growth: f64 = (1..=order).map(|k| 1.0 + 0.5 / k as f64).product();
        let both_signs = if order == 0 { 1.0 } else { 2.0 };
        let coupling = |l: f64| ((l * l - m * m) / (4.0 * l * l - 1.0)).sqrt();
        let step = |l: f64| (coupling(l + 1.0).recip(), coupling(l) / coupling(l + 1.0));
        Self {
            first: (both_signs * growth / (4.0 * PI)).sqrt(),
            steps: (order..=max_degree).map(|degree| step(degree as f64)).collect(),
        }
    }

    /// Q, Q′ and Q″ at `z`, for each degree from m up.
    fn polynomials(&self, z: f64) -> impl Iterator<Item = [f64; 3]> {
        let (mut previous, mut next) = ([0.0; 3], [self.first, 0.0, 0.0]);
        self.steps.iter().map(move |&(a, b)| {
            let q = next;
            next = [
                a * z * q[0] - b * previous[0],
                a * (z * q[1] + q[0]) - b * previous[1],
                a * (z * q[2] + 2.0 * q[1]) - b * previous[2],
            ];
            previous = q;
            q
        })
    }
}

impl SphericalHarmonics {
    /// All (`max_degree` + 1)² harmonics up to a degree of at most 256.
    pub fn new(max_degree: usize) -> Result<Self, ManifoldError> {
        in_range("degree of the harmonics", max_degree, 0..=MAX_DEGREE)?;
        Ok(Self { orders: (0..=max_degree).map(|order| Order::new(order, max_degree)).collect() })
    }

    /// The highest degree.
    pub fn max_degree(&self) -> usize {
        self.orders.len() - 1
    }
}

impl Encoding for SphericalHarmonics {
    fn input_width(&self) -> usize {
        3
    }

    fn output_width(&self) -> usize {
        self.orders.len().pow(2)
    }

    fn encode(&self, dimension: usize, seeds: &[f64], encoded: &mut [f64]) {
        let width = self.output_width();
        let to_unit = norm(&seeds[..3]).recip();
        // A row of the seeds on the unit sphere, as w = x + iy and z.
        let seed = |row: usize| {
            let planar = Complex::new(seeds[3 * row], seeds[3 * row + 1]);
            (planar * to_unit, seeds[3 * row + 2] * to_unit)
        };
        let ((w, z), (w_bend, z_bend)) = (seed(0), seed(dimension + 1));
        let zero = Complex::new(0.0, 0.0);
        let (ww, wz, zz) = (1..=dimension)
            .map(seed)
            .fold((zero, zero, 0.0), |sums, (dw, dz)| (sums.0 + dw * dw, sums.1 + dw * dz, sums.2 + dz * dz));

        // wᵐ and its first two derivatives in w.
        let (mut power, mut slope, mut curve) = (Complex::new(1.0, 0.0), zero, zero);
        for (m, order) in self.orders.iter().enumerate() {
            // What Q, Q′ and Q″ each contribute to the Laplacian.
            let bends = [slope * w_bend + curve * ww, power * z_bend + slope * wz * 2.0, power * zz];
            for (l, q) in (m..).zip(order.polynomials(z)) {
                let mut write = |row: usize, entry: Complex<f64>| {
                    // At m = 0 the two places coincide, and the real part stays.
                    let centre = row * width + l * l + l;
                    encoded[centre - m] = entry.im;
                    encoded[centre + m] = entry.re;
                };
                write(0, power * q[0]);
                for row in 1..=dimension {
                    let (dw, dz) = seed(row);
                    write(row, slope * dw * q[0] + power * (dz * q[1]));
                }
                write(dimension + 1, bends[0] * q[0] + bends[1] * q[1] + bends[2] * q[2]);
            }
            let next_order = (m + 1) as f64;
            (power, slope, curve) = (power * w, power * next_order, slope * next_order);
        }
    }
}
