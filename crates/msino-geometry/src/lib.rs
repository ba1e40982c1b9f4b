//! Manifolds, meshes, point clouds and their differential operators, in `f64`.

mod buckets;
mod cholesky;
mod coverage;
mod domain;
mod embedding;
mod encodings;
mod frame;
mod manifolds;
mod memory;
mod neighbours;
mod sparse;
mod spectrum;
mod spline;
mod surfaces;

pub use coverage::{Coverage, CoverageError};
pub use domain::Domain;
pub use embedding::{Embedding, Factor};
pub use encodings::{Encoding, FourierFeatures, SphericalHarmonics};
pub use frame::Frame;
pub use manifolds::{
    CurvatureBounds, Euclidean, Hyperbolic, KnownEigenfunction, Manifold, ManifoldError, Product, Property,
    PropertyViolation, Se3, So3, Sphere, Torus, check_manifold,
};
#[doc(hidden)]
pub use memory::prefer_huge_pages;
pub use neighbours::{NeighbourTree, balance_blocks, distinct_rows, spread_rows};
pub use sparse::SparseMatrix;
pub use spectrum::Eigenpairs;
pub use spline::{Spline, SplineData, SplineShape};
pub use surfaces::{
    Eigenfunctions, HeatMethod, LaplaceOperator, Mass, PointCloud, Surface, SurfaceError, SurfacePoint,
    TriangleMesh, Triangulation,
};
