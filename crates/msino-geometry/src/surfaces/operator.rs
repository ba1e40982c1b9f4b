//! The weak form of a Laplacian: symmetric weights and an area for each vertex.

use super::Components;
use super::element::{Element, Mass};
use crate::SparseMatrix;
use crate::buckets::Buckets;

/// A discrete Laplace-Beltrami operator Δ = A⁻¹W, with natural (Neumann) boundaries.
///
/// ```
/// use msino_geometry::{Mass, TriangleMesh};
///
/// let sphere = TriangleMesh::icosphere(4);
/// let height: Vec<f64> = sphere.vertices().iter().map(|vertex| vertex[2]).collect();
/// let laplacian = sphere.cotangent_operator(Mass::Voronoi).laplacian().apply(&height);
/// assert!(laplacian.iter().zip(&height).all(|(l, z)| (l + 2.0 * z).abs() < 0.01));
/// ```
#[derive(Clone, Debug)]
pub struct LaplaceOperator {
    weights: SparseMatrix,
    areas: Vec<f64>,
}

impl LaplaceOperator {
    pub(super) fn new(weights: SparseMatrix, areas: Vec<f64>) -> Self {
        Self { weights, areas }
    }

    /// Sums the elements row by row, so that no two threads write to one entry.
    pub(super) fn assemble(
        vertices: usize,
        faces: &[[u32; 3]],
        mass: Mass,
        element: impl Fn(usize) -> Element + Sync,
    ) -> Self {
        let sum_areas = || {
            let mut areas = vec![0.0; vertices];
            for (index, face) in faces.iter().enumerate() {
                let element = element(index);
                for corner in 0..3 {
                    areas[face[corner] as usize] += element.corner_area(corner, mass);
                }
            }
            areas
        };
        let sum_weights = || {
            let corners = Buckets::new(vertices, faces.as_flattened().iter().copied());
            SparseMatrix::from_rows(vertices, vertices, |vertex, entries| {
                let mut diagonal = 0.0;
                // An intrinsic triangle may have one vertex at several corners.
                for same_face in corners.get(vertex).chunk_by(|a, b| a / 3 == b / 3) {
                    let index = same_face[0] as usize / 3;
                    let ([a, b, c], weights) = (faces[index], element(index).weights);
                    for ((start, end), weight) in [(a, b), (b, c), (c, a)].into_iter().zip(weights) {
                        if (start as usize == vertex) != (end as usize == vertex) {
                            entries.push((if start as usize == vertex { end } else { start }, weight));
                            diagonal -= weight;
                        }
                    }
                }
                if !entries.is_empty() {
                    entries.push((vertex as u32, diagonal));
                }
            })
        };
        let (weights, areas) = rayon::join(sum_weights, sum_areas);
        Self { weights, areas }
    }

    /// W: V × V, symmetric and negative semi-definite, with rows that sum to zero.
    pub fn weights(&self) -> &SparseMatrix {
        &self.weights
    }

    /// The diagonal of A. A vertex that is not in use has no area and an empty row.
    pub fn areas(&self) -> &[f64] {
        &self.areas
    }

    /// A⁻¹W, which takes values at the vertices to their Laplacian there. It is not symmetric.
    pub fn laplacian(&self) -> SparseMatrix {
        self.laplacian_of_rows(|vertex| vertex)
    }

    /// A⁻¹W, where each vertex takes the row of `source(vertex)`.
    pub(super) fn laplacian_of_rows(&self, source: impl Fn(usize) -> usize + Sync) -> SparseMatrix {
        SparseMatrix::from_rows(self.areas.len(), self.areas.len(), |vertex, entries| {
            let (row, area) = (self.weights.row(source(vertex)), self.areas[source(vertex)]);
            entries.extend(row.map(|(column, weight)| (column as u32, weight / area)));
        })
    }

    pub(crate) fn components(&self) -> Components {
        let edges = |vertex| self.weights.row(vertex).map(move |(column, _)| (vertex, column));
        Components::new(self.areas.len(), (0..self.areas.len()).flat_map(edges))
    }
}
