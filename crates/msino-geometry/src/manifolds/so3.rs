//! The rotation group with its bi-invariant metric.

use std::array::from_fn;
use std::f64::consts::{FRAC_1_SQRT_2, PI};

use rand::Rng;

use super::batch::map_blocks;
use super::parameters::{check_finite, check_point};
use super::rotation::{
    IDENTITY, apply, cross, exponentiate, leading, matrix_of, multiply, scaled_quaternion_of, transpose,
};
use super::vectors::{dot, fill_unit, normalize};
use super::{CurvatureBounds, KnownEigenfunction, Manifold, ManifoldError};
use crate::Embedding;

/// The largest entry of RᵀR − I that counts as rounding. Two printed decimals stay under it.
const ORTHOGONALITY_LIMIT: f64 = 0.05;

/// Newton-Schulz steps that take a matrix at that limit to full precision.
const POLAR_STEPS: usize = 5;

/// How many rotations of a batch are computed side by side.
const LANES: usize = 8;

/// SO(3), where distance is the angle of the rotation between two orientations.
///
/// A point is a row-major matrix R from body to world coordinates, and φ = R. The frame turns
/// about the body's x, y and z axes.
///
/// ```
/// use msino_geometry::{Manifold, So3};
///
/// let quarter_turn = So3::from_quaternion([1.0, 0.0, 0.0, 1.0])?;
/// let angle = So3.distance(&So3::IDENTITY, &quarter_turn);
/// assert!((angle.to_degrees() - 90.0).abs() < 1e-12);
/// assert!((So3::group_log(&quarter_turn)[2] - angle).abs() < 1e-15);
/// # Ok::<(), msino_geometry::ManifoldError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct So3;

impl So3 {
    /// No rotation.
    pub const IDENTITY: [f64; 9] = IDENTITY;

    /// The rotation of a Hamilton quaternion (w, x, y, z) of any length but zero.
    ///
    /// q and −q give the same bits.
    pub fn from_quaternion(mut quaternion: [f64; 4]) -> Result<[f64; 9], ManifoldError> {
        check_finite(&quaternion)?;
        if !normalize(&mut quaternion) {
            return Err(ManifoldError::ZeroQuaternion);
        }
        // Adding zero turns −0 into 0.
        Ok(matrix_of(quaternion).map(|entry| entry + 0.0))
    }

    /// The unit quaternion (w, x, y, z) of a rotation, with w ≥ 0.
    pub fn to_quaternion(rotation: &[f64; 9]) -> [f64; 4] {
        let mut quaternion = scaled_quaternion_of(rotation);
        normalize(&mut quaternion);
        quaternion
    }

    /// The rotation nearest to a row-major matrix, in the Frobenius norm.
    ///
    /// Refuses a reflection, and a matrix with an entry of RᵀR − I over 0.05.
    pub fn from_matrix(mut matrix: [f64; 9]) -> Result<[f64; 9], ManifoldError> {
        check_finite(&matrix)?;
        for _ in 0..POLAR_STEPS {
            let gram = multiply(&transpose(&matrix), &matrix);
            let defect = (0..9).map(|i| (gram[i] - IDENTITY[i]).abs()).fold(0.0, f64::max);
            if defect > ORTHOGONALITY_LIMIT {
                return Err(ManifoldError::NotOrthogonal { defect, limit: ORTHOGONALITY_LIMIT });
            }
            if defect <= 8.0 * f64::EPSILON {
                break;
            }
            matrix = multiply(&matrix, &from_fn(|i| 1.5 * IDENTITY[i] - 0.5 * gram[i]));
        }
        let (rows, _) = matrix.as_chunks::<3>();
        if dot(&cross(&rows[0], &rows[1]), &rows[2]) < 0.0 {
            return Err(ManifoldError::Reflection);
        }
        Ok(matrix)
    }

    /// The rotation nearest to any row-major matrix, such as a network's output. It is the identity
    /// where the matrix is not finite.
    pub fn nearest(matrix: &[f64; 9]) -> [f64; 9] {
        let factors = check_finite(matrix)
            .ok()
            .and_then(|()| nalgebra::Matrix3::from_row_slice(matrix).try_svd(true, true, f64::EPSILON, 100));
        let Some((Some(mut left), Some(right))) = factors.map(|svd| (svd.u, svd.v_t)) else {
            return IDENTITY;
        };
        if (left * right).determinant() < 0.0 {
            left.column_mut(2).neg_mut();
        }
        let rotation = left * right;
        from_fn(|index| rotation[(index / 3, index % 3)])
    }

    /// The product `first · second`.
    pub fn compose(first: &[f64; 9], second: &[f64; 9]) -> [f64; 9] {
        multiply(first, second)
    }

    /// The opposite rotation.
    pub fn inverse(rotation: &[f64; 9]) -> [f64; 9] {
        transpose(rotation)
    }

    /// The world components of a vector given along the body's axes.
    pub fn body_to_world(rotation: &[f64; 9], vector: &[f64; 3]) -> [f64; 3] {
        apply(rotation, vector)
    }

    /// The body components, which are frame components, of a vector given along the world's axes.
    pub fn world_to_body(rotation: &[f64; 9], vector: &[f64; 3]) -> [f64; 3] {
        apply(&transpose(rotation), vector)
    }

    /// The matrix exponential: the rotation by ‖ω‖ radians about ω.
    #[inline]
    pub fn group_exp(vector: &[f64; 3]) -> [f64; 9] {
        let mut rotation = [[0.0; 9]];
        exponentiate(&[*vector], &mut rotation);
        rotation[0]
    }

    /// The rotation vector, of length at most π. At exactly π either sign may come back.
    #[inline]
    pub fn group_log(rotation: &[f64; 9]) -> [f64; 3] {
        let [w, x, y, z] = scaled_quaternion_of(rotation);
        let sine = (x * x + y * y + z * z).sqrt();
        let weight = if sine > 0.0 { 2.0 * (sine / w).atan() / sine } else { 2.0 / w };
        [weight * x, weight * y, weight * z]
    }

    /// [`group_exp`](Self::group_exp) of each vector, in parallel.
    pub fn group_exp_batch(vectors: &[[f64; 3]]) -> Vec<[f64; 9]> {
        map_blocks(vectors, |vectors, rotations| {
            let (vectors, last_vectors) = vectors.as_chunks::<LANES>();
            let (rotations, last_rotations) = rotations.as_chunks_mut::<LANES>();
            for (vectors, rotations) in vectors.iter().zip(rotations) {
                exponentiate(vectors, rotations);
            }
            for (vector, rotation) in last_vectors.iter().zip(last_rotations) {
                *rotation = Self::group_exp(vector);
            }
        })
    }

    /// [`group_log`](Self::group_log) of each rotation, in parallel.
    pub fn group_log_batch(rotations: &[[f64; 9]]) -> Vec<[f64; 3]> {
        map_blocks(rotations, |rotations, vectors| {
            for (rotation, vector) in rotations.iter().zip(vectors) {
                *vector = Self::group_log(rotation);
            }
        })
    }

    /// The Cayley map (I − ω̂/2)⁻¹(I + ω̂/2): the rotation by 2·atan(‖ω‖/2) about ω.
    pub fn cayley(&[x, y, z]: &[f64; 3]) -> [f64; 9] {
        let mut quaternion = [2.0, x, y, z];
        normalize(&mut quaternion);
        matrix_of(quaternion)
    }

    /// R·cayley(ω), which agrees with [`Manifold::exp`] to second order.
    pub fn cayley_retraction(&self, point: &[f64; 9], tangent: &[f64; 3]) -> [f64; 9] {
        multiply(point, &Self::cayley(tangent))
    }

    /// Writes φ, its three derivatives and its Laplacian into the first nine columns of `seeds`.
    pub(super) fn write_seeds(point: &[f64], seeds: &mut [f64], width: usize) {
        let laplacian = seeds.len() - width;
        for (row, &[x, y, z]) in point[..9].as_chunks::<3>().0.iter().enumerate() {
            let mut write = |start: usize, entries: [f64; 3]| {
                seeds[start + 3 * row..][..3].copy_from_slice(&entries);
            };
            write(0, [x, y, z]);
            write(width, [0.0, z, -y]);
            write(2 * width, [-z, 0.0, x]);
            write(3 * width, [y, -x, 0.0]);
            write(laplacian, [-2.0 * x, -2.0 * y, -2.0 * z]);
        }
    }
}

/// log(R₁ᵀR₂).
fn relative_vector(from: &[f64], to: &[f64]) -> [f64; 3] {
    So3::group_log(&multiply(&transpose(&leading(from)), &leading(to)))
}

impl Embedding for So3 {
    fn dimension(&self) -> usize {
        3
    }

    fn point_length(&self) -> usize {
        9
    }

    fn embedding_dimension(&self) -> usize {
        9
    }

    fn seeds(&self, point: &[f64], seeds: &mut [f64]) {
        Self::write_seeds(point, seeds, 9);
    }
}

impl Manifold for So3 {
    fn exp(&self, point: &[f64], tangent: &[f64], reached: &mut [f64]) {
        reached.copy_from_slice(&multiply(&leading(point), &Self::group_exp(&leading(tangent))));
    }

    fn log(&self, from: &[f64], to: &[f64], tangent: &mut [f64]) {
        tangent.copy_from_slice(&relative_vector(from, to));
    }

    /// Body components turn back by half of the rotation between the points.
    fn transport(&self, from: &[f64], to: &[f64], vector: &[f64], carried: &mut [f64]) {
        let half_back = Self::group_exp(&relative_vector(from, to).map(|angle| -0.5 * angle));
        carried.copy_from_slice(&apply(&half_back, &leading(vector)));
    }

    fn sample(&self, rng: &mut dyn Rng, point: &mut [f64]) {
        let mut quaternion = [0.0; 4];
        fill_unit(rng, &mut quaternion);
        point.copy_from_slice(&matrix_of(quaternion));
    }

    fn curvature_bounds(&self) -> CurvatureBounds {
        CurvatureBounds::constant(0.25)
    }

    fn injectivity_radius(&self) -> f64 {
        PI
    }

    /// The same as [`So3::from_matrix`].
    fn project(&self, point: &mut [f64]) -> Result<(), ManifoldError> {
        check_point(point, 9)?;
        point.copy_from_slice(&Self::from_matrix(leading(point))?);
        Ok(())
    }

    fn poincare_constant(&self, _diameter: f64) -> f64 {
        FRAC_1_SQRT_2
    }

    /// A matrix entry, and the character of degree 2.
    fn known_eigenfunctions(&self, point: &[f64]) -> Vec<KnownEigenfunction> {
        let trace = point[0] + point[4] + point[8];
        vec![
            KnownEigenfunction::new(point[1], 2.0),
            KnownEigenfunction::new(trace * trace - trace - 1.0, 6.0),
        ]
    }
}
