//! Manifolds, meshes, point clouds and their differential operators, in `f64`.

mod buckets;
mod embedding;
mod sparse;
mod surfaces;

pub use embedding::{Embedding, Factor};
pub use sparse::SparseMatrix;
pub use surfaces::{
    LaplaceOperator, Mass, PointCloud, Surface, SurfaceError, SurfacePoint, TriangleMesh,
};
