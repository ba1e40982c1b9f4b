//! One interface to meshes and point clouds.

use rayon::prelude::*;

use super::closest::SearchTree;
use super::error::is_in_range;
use super::lazy::Lazy;
use super::{LaplaceOperator, PointCloud, SurfaceError, SurfacePoint, TriangleMesh, Vector};
use crate::{Embedding, SparseMatrix};

/// A two-dimensional surface in space.
///
/// Methods that take a vertex or a point panic if an index is out of range; see
/// [`contains`](Self::contains).
///
/// ```
/// use msino_geometry::{Surface, TriangleMesh};
///
/// let sphere = Surface::Mesh(TriangleMesh::icosphere(3));
/// let (point, distance) = sphere.closest_point([0.0, 0.0, 3.0]);
/// assert_eq!((sphere.position(&point), distance), ([0.0, 0.0, 1.0], 2.0));
/// ```
#[derive(Clone, Debug)]
pub enum Surface {
    /// Vertices joined by triangles.
    Mesh(TriangleMesh),
    /// Points alone.
    Cloud(PointCloud),
}

/// What [`Surface`] builds in the same way for both kinds.
#[derive(Clone, Debug, Default)]
pub(super) struct Derived {
    laplacian: Lazy<SparseMatrix>,
    curvature: Lazy<Vec<Vector>>,
    search_tree: Lazy<SearchTree>,
}

impl Surface {
    /// A mesh, or a point cloud if there are no triangles.
    pub fn new(vertices: Vec<[f64; 3]>, triangles: Vec<[u32; 3]>) -> Result<Self, SurfaceError> {
        if triangles.is_empty() {
            PointCloud::new(vertices).map(Self::Cloud)
        } else {
            TriangleMesh::new(vertices, triangles).map(Self::Mesh)
        }
    }

    /// The vertex positions, as given.
    pub fn vertices(&self) -> &[[f64; 3]] {
        match self {
            Self::Mesh(mesh) => mesh.vertices(),
            Self::Cloud(cloud) => cloud.points(),
        }
    }

    /// The triangles, as given. A cloud has none.
    pub fn triangles(&self) -> &[[u32; 3]] {
        match self {
            Self::Mesh(mesh) => mesh.triangles(),
            Self::Cloud(_) => &[],
        }
    }

    /// The number of connected pieces that have area.
    pub fn components(&self) -> usize {
        match self {
            Self::Mesh(mesh) => mesh.topology().components,
            Self::Cloud(cloud) => cloud.operator().components().count,
        }
    }

    /// The total area, which on a cloud is an estimate.
    pub fn area(&self) -> f64 {
        match self {
            Self::Mesh(mesh) => mesh.area(),
            Self::Cloud(_) => self.vertex_areas().iter().sum(),
        }
    }

    /// The mean distance between neighbouring vertices, or zero if none has a neighbour.
    pub fn mean_edge_length(&self) -> f64 {
        match self {
            Self::Mesh(mesh) => mesh.topology().mean_edge_length,
            Self::Cloud(cloud) => cloud.mean_edge_length(),
        }
    }

    /// Whether the surface ends at this vertex.
    pub fn is_boundary(&self, vertex: usize) -> bool {
        match self {
            Self::Mesh(mesh) => mesh.topology().stars[vertex].is_boundary,
            Self::Cloud(cloud) => cloud.fan(vertex).is_boundary,
        }
    }

    /// The weights and Voronoi areas behind [`laplacian`](Self::laplacian).
    ///
    /// On a mesh this is [`TriangleMesh::delaunay_operator`] with mixed Voronoi areas.
    pub fn operator(&self) -> &LaplaceOperator {
        match self {
            Self::Mesh(mesh) => mesh.operator(),
            Self::Cloud(cloud) => cloud.operator(),
        }
    }

    /// The area around each vertex. Unused vertices and the repeats of a cloud's point have none.
    pub fn vertex_areas(&self) -> &[f64] {
        self.operator().areas()
    }

    /// A⁻¹W: V × V, with eigenvalues at most zero, and empty rows for unused vertices.
    ///
    /// A repeated point of a cloud has the row of its first copy.
    pub fn laplacian(&self) -> &SparseMatrix {
        self.derived()
            .laplacian
            .get(|| self.operator().laplacian_of_rows(|vertex| self.representative(vertex)))
    }

    /// The point at a vertex.
    pub fn vertex_point(&self, vertex: usize) -> SurfacePoint {
        SurfacePoint::at_vertex(vertex)
    }

    /// Whether a point names vertices of this surface, with weights that make a mean.
    pub fn contains(&self, point: &SurfacePoint) -> bool {
        point.vertices.iter().all(|&vertex| (vertex as usize) < self.vertices().len())
            && point.weights.iter().all(|&weight| weight >= 0.0)
            && (point.weights.iter().sum::<f64>() - 1.0).abs() < 1e-6
    }

    /// The closest point of the surface, and how far it is.
    ///
    /// A cloud is filled in with the triangles between neighbouring points. A position with a
    /// coordinate that is NaN or beyond ±10⁶⁰ gives the first vertex, at infinite distance.
    pub fn closest_point(&self, position: [f64; 3]) -> (SurfacePoint, f64) {
        let tree = self.derived().search_tree.get(|| match self {
            Self::Mesh(mesh) => SearchTree::new(mesh.vertices(), mesh.faces()),
            Self::Cloud(cloud) => SearchTree::new(cloud.points(), &cloud.faces()),
        });
        let found = is_in_range(&position).then(|| tree.closest(position));
        found.flatten().unwrap_or((SurfacePoint::at_vertex(0), f64::INFINITY))
    }

    /// Where a point lies in space.
    pub fn position(&self, point: &SurfacePoint) -> [f64; 3] {
        let terms = point.terms().map(|(vertex, weight)| self.vertex(vertex) * weight);
        terms.sum::<Vector>().into()
    }

    pub(super) fn vertex(&self, vertex: usize) -> Vector {
        self.vertices()[vertex].into()
    }

    /// The vertex that stands for this one in the operators.
    pub(super) fn representative(&self, vertex: usize) -> usize {
        match self {
            Self::Mesh(_) => vertex,
            Self::Cloud(cloud) => cloud.representative(vertex),
        }
    }

    fn derived(&self) -> &Derived {
        match self {
            Self::Mesh(mesh) => &mesh.derived,
            Self::Cloud(cloud) => &cloud.derived,
        }
    }

    /// The Laplacian of the position at a vertex: the mean curvature vector.
    fn curvature(&self, vertex: usize) -> Vector {
        // Differences, since the coordinates may be far larger than the edges.
        let row = self.laplacian().row(vertex);
        let sum: Vector =
            row.map(|(other, weight)| (self.vertex(other) - self.vertex(vertex)) * weight).sum();
        if matches!(self, Self::Mesh(_)) && !self.is_boundary(vertex) {
            return sum;
        }
        // Here the tangential part is the flux through the boundary, or sampling noise.
        let normal = self.normal_at_vertex(vertex);
        normal * normal.dot(&sum)
    }
}

/// A point is [`SurfacePoint::to_array`], and φ is its position.
impl Embedding for Surface {
    fn dimension(&self) -> usize {
        2
    }

    fn point_length(&self) -> usize {
        SurfacePoint::LENGTH
    }

    fn embedding_dimension(&self) -> usize {
        3
    }

    fn seeds(&self, point: &[f64], seeds: &mut [f64]) {
        let point = SurfacePoint::from_slice(point);
        let curvature = self.derived().curvature.get(|| {
            let vertices = (0..self.vertices().len()).into_par_iter();
            vertices.map(|vertex| self.curvature(vertex)).collect()
        });
        let laplacian: Vector = point.terms().map(|(vertex, weight)| curvature[vertex] * weight).sum();
        let [first, second] = self.frame(&point);
        seeds.copy_from_slice([self.position(&point), first, second, laplacian.into()].as_flattened());
    }
}
