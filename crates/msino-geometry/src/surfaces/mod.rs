//! Triangle meshes and point clouds.

mod closest;
mod cloud;
mod components;
mod delaunay;
mod eigenfunctions;
mod element;
mod error;
mod fan;
mod gradient;
mod heat;
mod icosphere;
mod lazy;
mod mesh;
mod operator;
mod point;
mod sites;
mod surface;
mod tangent;
mod topology;

pub use cloud::PointCloud;
pub(crate) use components::Components;
pub use eigenfunctions::Eigenfunctions;
pub use element::Mass;
pub use error::SurfaceError;
pub use heat::{HeatMethod, Triangulation};
pub use mesh::TriangleMesh;
pub use operator::LaplaceOperator;
pub use point::SurfacePoint;
pub use surface::Surface;

type Vector = nalgebra::Vector3<f64>;
