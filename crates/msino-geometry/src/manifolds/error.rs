//! Why a manifold, an encoding or a point was refused.

/// Why a manifold, an encoding or a point was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ManifoldError {
    /// A dimension, degree or count is outside its limits.
    #[error("the {name} must be between {min} and {max}, but it is {found}")]
    OutOfRange {
        /// What was being set.
        name: &'static str,
        /// The smallest value allowed.
        min: usize,
        /// The largest value allowed.
        max: usize,
        /// The value given.
        found: usize,
    },
    /// A radius, length scale or frequency is zero, negative or not finite.
    #[error("the {name} must be a positive, finite number, but it is {found}")]
    NotPositive {
        /// What was being set.
        name: &'static str,
        /// The value given.
        found: f64,
    },
    /// A slice has the wrong number of entries.
    #[error("expected {expected} numbers for the {name}, but found {found}")]
    WrongLength {
        /// What the slice holds.
        name: &'static str,
        /// The length needed.
        expected: usize,
        /// The length given.
        found: usize,
    },
    /// A coordinate is NaN or infinite.
    #[error("a coordinate is missing or not finite")]
    NotFinite,
    /// The zero vector was given as a point of a sphere.
    #[error("the point is the zero vector, which has no direction on the sphere")]
    ZeroVector,
    /// The zero quaternion was given as a rotation.
    #[error("the quaternion is zero, which is not a rotation")]
    ZeroQuaternion,
    /// An orthogonal matrix has determinant −1.
    #[error("the matrix is a reflection (its determinant is negative), not a rotation")]
    Reflection,
    /// A matrix is too far from orthogonal to be a rounded rotation.
    #[error("the matrix is not a rotation: an entry of RᵀR − I is {defect:.3}, over {limit}")]
    NotOrthogonal {
        /// The largest magnitude in RᵀR − I.
        defect: f64,
        /// The largest magnitude that is put down to rounding.
        limit: f64,
    },
    /// A point is on or outside the boundary of the Poincaré ball.
    #[error("the point has norm {norm}, but points of the Poincaré ball have norm below 1")]
    OutsideBall {
        /// The point's Euclidean norm.
        norm: f64,
    },
    /// A latitude is beyond a pole.
    #[error("the latitude {0} is outside -90 to 90 degrees")]
    Latitude(f64),
}
