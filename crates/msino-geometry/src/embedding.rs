//! What a space must tell a network: the jet of its own embedding.

use std::ops::Range;

/// A map φ from a space into Rᴰ, with its derivatives along an orthonormal frame.
///
/// A point is a slice of [`point_length`](Self::point_length) numbers. A tangent vector is a slice
/// of [`dimension`](Self::dimension) components in the frame at its point.
pub trait Embedding: Send + Sync {
    /// The dimension d of the space.
    fn dimension(&self) -> usize;

    /// How many numbers store one point.
    fn point_length(&self) -> usize;

    /// The dimension D of the embedding, which is the network's input width.
    fn embedding_dimension(&self) -> usize;

    /// Writes the jet seeds at `point`: d + 2 rows of D numbers.
    ///
    /// The rows are φ, its derivative along each frame vector, and its Laplacian Δφ.
    fn seeds(&self, point: &[f64], seeds: &mut [f64]);

    /// The parts of a product space, each with its own unit of length.
    fn factors(&self) -> Vec<Factor> {
        vec![Factor { axes: 0..self.dimension(), coordinates: 0..self.embedding_dimension() }]
    }
}

/// One factor of a product space.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Factor {
    /// The frame vectors that are tangent to this factor.
    pub axes: Range<usize>,
    /// The embedding coordinates that depend on this factor.
    pub coordinates: Range<usize>,
}
