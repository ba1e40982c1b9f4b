//! What one triangle adds to a Laplacian. Side k runs from corner k to corner k + 1.

use super::Vector;

/// How a triangle's area is shared among its corners.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mass {
    /// Each corner gets its Voronoi cell. An obtuse triangle gives half to the obtuse corner and
    /// a quarter to each other. This is the more accurate choice for values at single vertices.
    Voronoi,
    /// Each corner gets a third.
    Barycentric,
}

#[derive(Clone, Copy)]
pub(super) struct Element {
    /// For each side, half the cotangent of the opposite angle.
    pub weights: [f64; 3],
    squared_lengths: [f64; 3],
    pub area: f64,
}

impl Element {
    #[inline]
    fn new(squared_lengths: [f64; 3], area: f64) -> Self {
        let [a, b, c] = squared_lengths;
        let scale = 0.125 / area;
        let weights = [(b + c - a) * scale, (c + a - b) * scale, (a + b - c) * scale];
        Self { weights, squared_lengths, area }
    }

    #[inline]
    pub fn from_corners(corners: [Vector; 3]) -> Self {
        let [a, b, c] = corners;
        let squared_lengths = [(b - a).norm_squared(), (c - b).norm_squared(), (a - c).norm_squared()];
        Self::new(squared_lengths, area_vector(corners).norm())
    }

    #[inline]
    pub fn from_lengths(lengths: [f64; 3]) -> Self {
        // Heron's formula, bracketed by size so that needles keep their digits.
        let [x, y, z] = lengths;
        let (a, b, c) = (x.max(y).max(z), x.min(y).max(x.max(y).min(z)), x.min(y).min(z));
        let product = (a + (b + c)) * (c - (a - b)) * (c + (a - b)) * (a + (b - c));
        Self::new([x * x, y * y, z * z], 0.25 * product.sqrt())
    }

    /// The signed area between a corner, the midpoints of its sides and the circumcentre.
    #[inline]
    pub fn cell_area(&self, corner: usize) -> f64 {
        let part = |side: usize| self.weights[side] * self.squared_lengths[side];
        (part(corner) + part((corner + 2) % 3)) / 4.0
    }

    #[inline]
    pub fn corner_area(&self, corner: usize, mass: Mass) -> f64 {
        match mass {
            Mass::Barycentric => self.area / 3.0,
            Mass::Voronoi if self.weights[(corner + 1) % 3] < 0.0 => self.area / 2.0,
            Mass::Voronoi if self.weights.iter().any(|&weight| weight < 0.0) => self.area / 4.0,
            Mass::Voronoi => self.cell_area(corner),
        }
    }
}

#[inline]
pub(super) fn corners(vertices: &[[f64; 3]], [a, b, c]: [u32; 3]) -> [Vector; 3] {
    [vertices[a as usize].into(), vertices[b as usize].into(), vertices[c as usize].into()]
}

/// The normal whose length is the triangle's area.
#[inline]
pub(super) fn area_vector([a, b, c]: [Vector; 3]) -> Vector {
    (b - a).cross(&(c - a)) * 0.5
}
