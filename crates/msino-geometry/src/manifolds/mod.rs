//! Smooth manifolds with closed-form geodesics.

mod batch;
mod check;
mod error;
mod euclidean;
mod geographic;
mod hyperbolic;
mod manifold;
pub(crate) mod parameters;
pub(crate) mod product;
mod rotation;
mod se3;
mod so3;
mod sphere;
mod torus;
pub(crate) mod vectors;

pub use check::{Property, PropertyViolation, check_manifold};
pub use error::ManifoldError;
pub use euclidean::Euclidean;
pub use hyperbolic::Hyperbolic;
pub use manifold::{CurvatureBounds, KnownEigenfunction, Manifold};
pub use product::Product;
pub use se3::Se3;
pub use so3::So3;
pub use sphere::Sphere;
pub use torus::Torus;
