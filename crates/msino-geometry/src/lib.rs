//! Manifolds, meshes, point clouds and their differential operators, in `f64`.

mod buckets;
mod cholesky;
mod embedding;
mod sparse;
mod spectrum;
mod surfaces;

pub use embedding::{Embedding, Factor};
pub use sparse::SparseMatrix;
pub use spectrum::Eigenpairs;
pub use surfaces::{
    Eigenfunctions, HeatMethod, LaplaceOperator, Mass, PointCloud, Surface, SurfaceError,
    SurfacePoint, TriangleMesh, Triangulation,
};
