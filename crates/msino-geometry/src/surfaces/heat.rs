//! Geodesic distance by the heat method of Crane, Weischedel and Wardetzky.

use super::delaunay::IntrinsicMesh;
use super::{Components, LaplaceOperator, Mass, SurfaceError, TriangleMesh};
use crate::SparseMatrix;
use crate::cholesky::Cholesky;

/// Heat falls by about a factor e at each edge, so it starts high in the floating-point range.
const SOURCE_HEAT: f64 = 1e250;

/// Below this, differences of heat lose their digits to underflow.
const LEAST_HEAT: f64 = 1e-280;

/// Which triangles a computation runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Triangulation {
    /// The mesh's own.
    Given,
    /// The intrinsic Delaunay triangles of the same surface, which cope with slivers.
    Delaunay,
}

/// Approximate distances along a mesh. Setting up factors two matrices; each query reuses them.
///
/// ```
/// use msino_geometry::{HeatMethod, TriangleMesh, Triangulation};
///
/// let sphere = TriangleMesh::icosphere(3);
/// let distances = HeatMethod::new(&sphere, Triangulation::Delaunay)?.distances(&[0])?;
/// let farthest = distances.into_iter().fold(0.0, f64::max);
/// assert!((farthest - std::f64::consts::PI).abs() < 0.1);
/// # Ok::<(), msino_geometry::SurfaceError>(())
/// ```
#[derive(Debug)]
pub struct HeatMethod {
    mesh: IntrinsicMesh,
    operator: LaplaceOperator,
    components: Components,
    time: f64,
    diffusion: Cholesky,
    poisson: Cholesky,
}

impl HeatMethod {
    /// Heat flows for a time of one squared mean edge length.
    pub fn new(mesh: &TriangleMesh, triangulation: Triangulation) -> Result<Self, SurfaceError> {
        let mesh = match triangulation {
            Triangulation::Given => IntrinsicMesh::new(mesh),
            Triangulation::Delaunay => IntrinsicMesh::delaunay(mesh),
        };
        let lengths = mesh.lengths.as_flattened();
        let time = (lengths.iter().sum::<f64>() / lengths.len() as f64).powi(2);
        let operator = mesh.operator(Mass::Barycentric);
        let components = operator.components();
        // Tying down one vertex of each component fixes the constant that W leaves free.
        let mut is_tied = vec![false; components.count + 1];
        let tie = |&label: &u32| f64::from(!std::mem::replace(&mut is_tied[label as usize], true));
        let ties: Vec<f64> = components.labels.iter().map(tie).collect();
        Ok(Self {
            diffusion: factor_diffusion(&operator, time)?,
            poisson: factor(&operator, |vertex| ties[vertex])?,
            mesh,
            operator,
            components,
            time,
        })
    }

    /// The distance from each vertex to the nearest source, or infinity where none is connected.
    pub fn distances(&self, sources: &[usize]) -> Result<Vec<f64>, SurfaceError> {
        let Components { labels, count } = &self.components;
        let vertices = labels.len();
        if let Some(&vertex) = sources.iter().find(|&&source| source >= vertices) {
            return Err(SurfaceError::NoSuchVertex { vertex, vertices });
        }
        let mut source_counts = vec![0.0; count + 1];
        sources.iter().for_each(|&source| source_counts[labels[source] as usize] += 1.0);
        source_counts[*count] = 0.0;
        let is_reached = |vertex: usize| source_counts[labels[vertex] as usize] > 0.0;

        let mut distances = self.divergence_of_directions(&self.diffuse(sources, is_reached)?);
        self.poisson.solve(&mut distances);
        let mut source_sums = vec![0.0; count + 1];
        sources.iter().for_each(|&source| source_sums[labels[source] as usize] += distances[source]);
        for (vertex, distance) in distances.iter_mut().enumerate() {
            let label = labels[vertex] as usize;
            *distance = if is_reached(vertex) {
                (*distance - source_sums[label] / source_counts[label]).max(0.0)
            } else {
                f64::INFINITY
            };
        }
        sources.iter().for_each(|&source| distances[source] = 0.0);
        Ok(distances)
    }

    /// On a mesh thousands of edges across, the time is lengthened until heat arrives everywhere.
    fn diffuse(
        &self,
        sources: &[usize],
        is_reached: impl Fn(usize) -> bool,
    ) -> Result<Vec<f64>, SurfaceError> {
        let mut longer = None;
        for attempt in 1..=10 {
            let mut heat = vec![0.0; self.components.labels.len()];
            sources.iter().for_each(|&source| heat[source] = SOURCE_HEAT);
            longer.as_ref().unwrap_or(&self.diffusion).solve(&mut heat);
            if (0..heat.len()).all(|vertex| !is_reached(vertex) || heat[vertex].abs() > LEAST_HEAT) {
                return Ok(heat);
            }
            longer = Some(factor_diffusion(&self.operator, self.time * 16f64.powi(attempt))?);
        }
        Err(SurfaceError::Numerical("the heat flow"))
    }

    /// Minus the integrated divergence, at each vertex, of the unit field that points down the heat.
    fn divergence_of_directions(&self, heat: &[f64]) -> Vec<f64> {
        let mut divergence = vec![0.0; heat.len()];
        for (index, face) in self.mesh.faces.iter().enumerate() {
            let element = self.mesh.element(index);
            let ends = [0, 1, 2].map(|side| (face[side] as usize, face[(side + 1) % 3] as usize));
            let drops = ends.map(|(start, end)| heat[start] - heat[end]);
            let largest = drops.iter().fold(f64::MIN_POSITIVE, |largest, drop| drop.abs().max(largest));
            let drops = drops.map(|drop| drop / largest);
            // Σ w·drop² is the area times the squared gradient.
            let energy: f64 = (0..3).map(|side| element.weights[side] * drops[side].powi(2)).sum();
            if energy > 0.0 {
                for (side, (start, end)) in ends.into_iter().enumerate() {
                    let flux = element.weights[side] * drops[side] * (element.area / energy).sqrt();
                    divergence[start] -= flux;
                    divergence[end] += flux;
                }
            }
        }
        divergence
    }
}

fn factor_diffusion(operator: &LaplaceOperator, time: f64) -> Result<Cholesky, SurfaceError> {
    factor(operator, |vertex| operator.areas()[vertex] / time)
}

/// Factors a diagonal matrix minus W. Unused vertices get a row of the identity.
fn factor(
    operator: &LaplaceOperator,
    diagonal: impl Fn(usize) -> f64 + Sync,
) -> Result<Cholesky, SurfaceError> {
    let size = operator.areas().len();
    Cholesky::new(&SparseMatrix::from_rows(size, size, |vertex, entries| {
        entries.extend(operator.weights().row(vertex).map(|(other, weight)| (other as u32, -weight)));
        entries.push((vertex as u32, if entries.is_empty() { 1.0 } else { diagonal(vertex) }));
    }))
}
