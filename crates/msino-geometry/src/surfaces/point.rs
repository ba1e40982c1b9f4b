//! Points on a surface.

/// A weighted mean of three vertices: a point of a triangle, or a vertex named three times.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SurfacePoint {
    /// The vertices' indices.
    pub vertices: [u32; 3],
    /// Barycentric coordinates: not negative, and summing to one.
    pub weights: [f64; 3],
}

impl SurfacePoint {
    /// How many numbers store one point.
    pub const LENGTH: usize = 6;

    /// The stored form that [`Embedding`](crate::Embedding) takes: the indices, then the weights.
    pub fn to_array(&self) -> [f64; 6] {
        let ([a, b, c], [u, v, w]) = (self.vertices, self.weights);
        [a.into(), b.into(), c.into(), u, v, w]
    }

    /// Reads the stored form back.
    ///
    /// # Panics
    /// If there are fewer than six numbers.
    pub fn from_slice(numbers: &[f64]) -> Self {
        Self {
            vertices: [numbers[0] as u32, numbers[1] as u32, numbers[2] as u32],
            weights: [numbers[3], numbers[4], numbers[5]],
        }
    }

    pub(super) fn at_vertex(vertex: usize) -> Self {
        Self { vertices: [vertex as u32; 3], weights: [1.0, 0.0, 0.0] }
    }

    /// The vertices that have any weight.
    pub(super) fn terms(&self) -> impl Iterator<Item = (usize, f64)> + use<> {
        let vertices = self.vertices.into_iter().map(|vertex| vertex as usize);
        vertices.zip(self.weights).filter(|term| term.1 != 0.0)
    }

    /// The vertex with the most weight, and that weight.
    pub(super) fn heaviest(&self) -> (usize, f64) {
        let first = (self.vertices[0] as usize, self.weights[0]);
        self.terms().fold(first, |best, term| if term.1 > best.1 { term } else { best })
    }
}
