//! Conversions between frame components and a domain's own axes.

use crate::manifolds::vectors::{add_scaled, dot};

/// The orthonormal frame at one point, written along the axes that data is given in.
///
/// | Domain | Axes |
/// |---|---|
/// | sphere, surface | the ambient ones, in units of length |
/// | rotations | radians about the body's axes |
/// | poses | those, then units of length along the world's axes |
/// | torus, hyperbolic, Euclidean, time | the point's coordinates |
///
/// A *gradient* along the axes is a list of partial derivatives, and a *vector* is a velocity.
/// They convert differently wherever a frame vector's length along the axes is not 1.
/// An ambient gradient or vector loses its normal part.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// One row for each frame vector. The rows are orthogonal.
    pub(crate) rows: Vec<f64>,
    pub(crate) axis_count: usize,
}

impl Frame {
    /// Each frame vector along the axes.
    pub fn vectors(&self) -> impl Iterator<Item = &[f64]> {
        self.rows.chunks_exact(self.axis_count)
    }

    /// Writes the frame components of a gradient given by its partial derivatives.
    pub fn gradient_to_frame(&self, partials: &[f64], components: &mut [f64]) {
        for (component, row) in components.iter_mut().zip(self.vectors()) {
            *component = dot(row, partials);
        }
    }

    /// Writes the partial derivatives of a gradient given by its frame components.
    pub fn gradient_from_frame(&self, components: &[f64], partials: &mut [f64]) {
        partials.fill(0.0);
        for (component, row) in components.iter().zip(self.vectors()) {
            add_scaled(partials, component / dot(row, row), row);
        }
    }

    /// Writes the frame components of a velocity given along the axes.
    pub fn vector_to_frame(&self, velocity: &[f64], components: &mut [f64]) {
        for (component, row) in components.iter_mut().zip(self.vectors()) {
            *component = dot(row, velocity) / dot(row, row);
        }
    }

    /// Writes a velocity along the axes, given its frame components.
    pub fn vector_from_frame(&self, components: &[f64], velocity: &mut [f64]) {
        velocity.fill(0.0);
        for (&component, row) in components.iter().zip(self.vectors()) {
            add_scaled(velocity, component, row);
        }
    }
}
