//! Manifolds, meshes, point clouds and their differential operators, in `f64`.

mod embedding;

pub use embedding::{Embedding, Factor};
