//! The lowest eigenpairs of Laplace-Beltrami operators.

mod dense;
mod lanczos;
mod panel;

use faer::Mat;
use rayon::prelude::*;

use crate::buckets::Buckets;
use crate::{LaplaceOperator, SparseMatrix, SurfaceError};

const MAX_EIGENPAIRS: usize = 2048;
const MAX_VECTOR_ENTRIES: usize = 1 << 28;

/// Added to the eigenvalues of a piece scaled to unit area, to make its matrix definite.
/// A sphere's first is 8π on that scale.
const SHIFT: f64 = 0.1;

/// The k lowest solutions of −Wφ = λAφ.
#[derive(Clone, Debug, PartialEq)]
pub struct Eigenpairs {
    /// The eigenvalues λ, ascending, in 1/length². Each component gives one that is exactly zero.
    pub values: Vec<f64>,
    /// V × k, vertex by vertex. The columns are orthonormal under A, and each is zero outside
    /// one component.
    pub vectors: Vec<f64>,
}

impl Eigenpairs {
    /// The k eigenvectors' values at one vertex.
    pub fn at_vertex(&self, vertex: usize) -> &[f64] {
        &self.vectors[vertex * self.values.len()..][..self.values.len()]
    }

    /// One eigenvector's value at every vertex.
    pub fn vector(&self, index: usize) -> Vec<f64> {
        self.vectors.chunks(self.values.len()).map(|row| row[index]).collect()
    }

    /// Refuses a request that is too large, before any work is done for it.
    pub(crate) fn check_size(vertices: usize, count: usize) -> Result<(), SurfaceError> {
        if count > vertices {
            return Err(SurfaceError::TooManyEigenpairs { requested: count, available: vertices });
        }
        SurfaceError::check_limit("eigenpairs", count, MAX_EIGENPAIRS.min(MAX_VECTOR_ENTRIES / vertices))
    }
}

impl LaplaceOperator {
    /// The `count` lowest eigenpairs, repeated eigenvalues included.
    ///
    /// `count` may be at most 2048, 2²⁸ / V, and the number of vertices that have area.
    ///
    /// ```
    /// use msino_geometry::{Mass, TriangleMesh};
    ///
    /// let pairs = TriangleMesh::icosphere(3).cotangent_operator(Mass::Voronoi).eigenpairs(4)?;
    /// assert!(pairs.values[1..].iter().all(|value| (value - 2.0).abs() < 1e-3));
    /// # Ok::<(), msino_geometry::SurfaceError>(())
    /// ```
    pub fn eigenpairs(&self, count: usize) -> Result<Eigenpairs, SurfaceError> {
        let vertices = self.areas().len();
        let available = self.areas().iter().filter(|&&area| area > 0.0).count();
        if count > available {
            return Err(SurfaceError::TooManyEigenpairs { requested: count, available });
        }
        Eigenpairs::check_size(vertices, count)?;
        let components = self.components();
        let members = Buckets::new(components.count + 1, components.labels.iter().copied());
        // Every component's zero comes first, and any one of them may supply all the rest.
        let most = 1 + count.saturating_sub(components.count);
        let pieces: Vec<Eigenpairs> = (0..components.count.min(count))
            .into_par_iter()
            .map(|piece| self.solve_piece(members.get(piece), most))
            .collect::<Result<_, _>>()?;

        let mut chosen: Vec<(f64, usize, usize)> = Vec::new();
        for (piece, pairs) in pieces.iter().enumerate() {
            chosen.extend(pairs.values.iter().enumerate().map(|(index, &value)| (value, piece, index)));
        }
        chosen.sort_by(|a, b| a.0.total_cmp(&b.0));
        chosen.truncate(count);
        let mut vectors = vec![0.0; vertices * count];
        for (piece, pairs) in pieces.iter().enumerate() {
            let columns: Vec<_> = chosen.iter().enumerate().filter(|(_, pair)| pair.1 == piece).collect();
            for (place, &vertex) in members.get(piece).iter().enumerate() {
                let (row, source) = (&mut vectors[vertex as usize * count..], pairs.at_vertex(place));
                for &(column, pair) in &columns {
                    row[column] = source[pair.2];
                }
            }
        }
        Ok(Eigenpairs { values: chosen.iter().map(|pair| pair.0).collect(), vectors })
    }

    /// Up to `most` eigenpairs of one component, whose vertices are `members`, ascending.
    fn solve_piece(&self, members: &[u32], most: usize) -> Result<Eigenpairs, SurfaceError> {
        let (size, count) = (members.len(), most.min(members.len()));
        let areas = members.iter().map(|&vertex| self.areas()[vertex as usize]);
        let area: f64 = areas.clone().sum();
        let constant = area.sqrt().recip();
        if count == 1 {
            return Ok(Eigenpairs { values: vec![0.0], vectors: vec![constant; size] });
        }
        // With S = √(area / A), the matrix −SWS is symmetric and free of units.
        let scales: Vec<f64> = areas.map(|part| (area / part).sqrt()).collect();
        let matrix = SparseMatrix::from_rows(size, size, |row, entries| {
            entries.extend(self.weights().row(members[row] as usize).map(|(vertex, weight)| {
                let column = members.partition_point(|&member| (member as usize) < vertex);
                (column as u32, -weight * (scales[row] * scales[column]))
            }));
            entries.push((row as u32, SHIFT));
        });
        let mut pairs = match lanczos::lowest(&matrix, count)? {
            Some(pairs) => pairs,
            None => lowest_dense(&matrix, count)?,
        };
        pairs.values.iter_mut().for_each(|value| *value = (*value - SHIFT).max(0.0) / area);
        pairs.values[0] = 0.0;
        for (row, scale) in pairs.vectors.chunks_mut(count).zip(scales) {
            row.iter_mut().for_each(|entry| *entry *= scale * constant);
            row[0] = constant;
        }
        Ok(pairs)
    }
}

fn lowest_dense(matrix: &SparseMatrix, count: usize) -> Result<Eigenpairs, SurfaceError> {
    let size = matrix.rows();
    let mut dense = Mat::zeros(size, size);
    for row in 0..size {
        matrix.row(row).for_each(|(column, value)| dense[(row, column)] = value);
    }
    let (mut values, columns) = dense::symmetric_eigen(&dense)?;
    values.truncate(count);
    let vectors = (0..size * count).map(|index| columns[(index / count, index % count)]).collect();
    Ok(Eigenpairs { values, vectors })
}
