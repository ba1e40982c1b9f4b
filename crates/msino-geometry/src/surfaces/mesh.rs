//! Triangle meshes.

use rayon::prelude::*;

use super::delaunay::IntrinsicMesh;
use super::element::{Element, area_vector, corners};
use super::error::first_where;
use super::lazy::Lazy;
use super::surface::Derived;
use super::topology::Topology;
use super::{LaplaceOperator, Mass, SurfaceError, Vector};

const MAX_TRIANGLES: usize = 1 << 25;

/// Triangles with at most this share of the mean area are left out of every operator.
const NEGLIGIBLE_AREA: f64 = 1e-12;

/// A triangle mesh in space.
///
/// It may have boundaries, several components, non-manifold edges, mixed orientations, unused
/// vertices and triangles without area. Operators and search trees are built on first use.
///
/// ```
/// use msino_geometry::TriangleMesh;
///
/// let vertices = vec![[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [0.0, 3.0, 0.0]];
/// assert_eq!(TriangleMesh::new(vertices, vec![[0, 1, 2]])?.area(), 3.0);
/// # Ok::<(), msino_geometry::SurfaceError>(())
/// ```
#[derive(Clone, Debug)]
pub struct TriangleMesh {
    vertices: Vec<[f64; 3]>,
    triangles: Vec<[u32; 3]>,
    areas: Lazy<Areas>,
    topology: Lazy<Topology>,
    operator: Lazy<LaplaceOperator>,
    pub(super) derived: Derived,
}

#[derive(Clone, Debug)]
struct Areas {
    total: f64,
    negligible: f64,
    /// The triangles that have area, unless all do.
    kept: Option<Vec<[u32; 3]>>,
}

impl Areas {
    fn new(vertices: &[[f64; 3]], triangles: &[[u32; 3]]) -> Self {
        let area_of = |triangle: &[u32; 3]| area_vector(corners(vertices, *triangle)).norm();
        let add = |(sum, least): (f64, f64), (area, smallest): (f64, f64)| (sum + area, least.min(smallest));
        let nothing = (0.0, f64::INFINITY);
        let parts: Vec<_> = triangles
            .par_chunks(4096)
            .map(|chunk| chunk.iter().map(area_of).map(|area| (area, area)).fold(nothing, add))
            .collect();
        let (total, smallest) = parts.into_iter().fold(nothing, add);
        let negligible = NEGLIGIBLE_AREA * total / triangles.len() as f64;
        let kept = (smallest <= negligible).then(|| {
            let has_area = |triangle: &[u32; 3]| area_of(triangle) > negligible;
            triangles.iter().copied().filter(has_area).collect()
        });
        Self { total, negligible, kept }
    }
}

impl TriangleMesh {
    /// Checks the coordinates and indices. At least one triangle must have area.
    pub fn new(vertices: Vec<[f64; 3]>, triangles: Vec<[u32; 3]>) -> Result<Self, SurfaceError> {
        SurfaceError::check_vertices(&vertices)?;
        SurfaceError::check_limit("triangles", triangles.len(), MAX_TRIANGLES)?;
        let indices = triangles.as_flattened();
        let count = vertices.len() as u32;
        if let Some(corner) = first_where(indices, |index| index >= count) {
            return Err(SurfaceError::BadTriangle {
                triangle: corner / 3,
                vertex: indices[corner],
                vertices: vertices.len(),
            });
        }
        if triangles.iter().all(|&triangle| area_vector(corners(&vertices, triangle)).norm() == 0.0) {
            return Err(SurfaceError::NoArea);
        }
        Ok(Self {
            vertices,
            triangles,
            areas: Lazy::default(),
            topology: Lazy::default(),
            operator: Lazy::default(),
            derived: Derived::default(),
        })
    }

    /// The vertex positions, as given.
    pub fn vertices(&self) -> &[[f64; 3]] {
        &self.vertices
    }

    /// The triangles, as given.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// The total area.
    pub fn area(&self) -> f64 {
        self.areas().total
    }

    /// The area of each triangle.
    pub fn face_areas(&self) -> Vec<f64> {
        let area = |&triangle| area_vector(corners(&self.vertices, triangle)).norm();
        self.triangles.par_iter().map(area).collect()
    }

    /// The cotangent operator of the triangles as given: Wᵢⱼ = (cot α + cot β) / 2.
    ///
    /// Weights across obtuse angles may be negative. They are not clamped.
    pub fn cotangent_operator(&self, mass: Mass) -> LaplaceOperator {
        let faces = self.faces();
        let element = |face: usize| Element::from_corners(corners(&self.vertices, faces[face]));
        LaplaceOperator::assemble(self.vertices.len(), faces, mass, element)
    }

    /// The cotangent operator of the intrinsic Delaunay triangulation of the same surface.
    ///
    /// No weight is below −10⁻⁶, however bad the triangles, on boundaries and non-manifold edges
    /// too. It equals [`cotangent_operator`](Self::cotangent_operator) on a Delaunay mesh.
    pub fn delaunay_operator(&self, mass: Mass) -> LaplaceOperator {
        IntrinsicMesh::delaunay(self).operator(mass)
    }

    /// The triangles that have area.
    pub(super) fn faces(&self) -> &[[u32; 3]] {
        self.areas().kept.as_deref().unwrap_or(&self.triangles)
    }

    /// A triangle's normal, as long as its area, unless that is negligible.
    pub(super) fn area_vector(&self, triangle: [u32; 3]) -> Option<Vector> {
        Some(area_vector(corners(&self.vertices, triangle)))
            .filter(|vector| vector.norm() > self.areas().negligible)
    }

    fn areas(&self) -> &Areas {
        self.areas.get(|| Areas::new(&self.vertices, &self.triangles))
    }

    pub(super) fn topology(&self) -> &Topology {
        self.topology.get(|| Topology::new(&self.vertices, self.faces()))
    }

    pub(super) fn operator(&self) -> &LaplaceOperator {
        self.operator.get(|| self.delaunay_operator(Mass::Voronoi))
    }
}
