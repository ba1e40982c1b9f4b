//! The sparse-Laplacian regulariser of a mesh or point cloud.

use burn::tensor::{Device, Tensor};
use msino_geometry::{SparseMatrix, Surface};

use crate::{Channels, Jet, Residuals, SparseOperator};

/// β times the mean of (Δu)² over a surface's interior, by area, from any model's values at the vertices.
///
/// ```
/// use burn::tensor::Device;
/// use msino_burn::{Channels, Jet, LaplacianRegularizer};
/// use msino_geometry::{Surface, TriangleMesh};
///
/// let (sphere, device) = (Surface::Mesh(TriangleMesh::icosphere(3)), Device::flex());
/// let regularizer = LaplacianRegularizer::new(&sphere, 1.0, &device);
/// let height = Jet::at_vertices(&sphere, Channels::VALUE, &device).narrow(2, 1);
/// // Δz = −2z, and the mean of z² is a third.
/// assert!((regularizer.forward(height.value()).into_scalar::<f32>() - 4.0 / 3.0).abs() < 0.01);
/// ```
#[derive(Clone, Debug)]
pub struct LaplacianRegularizer {
    operator: SparseOperator,
}

impl LaplacianRegularizer {
    /// The term with the weight `beta`, which is in the surface's units of length to the fourth.
    ///
    /// # Panics
    ///
    /// If `beta` is negative or NaN.
    pub fn new(surface: &Surface, beta: f64, device: &Device) -> Self {
        Self { operator: SparseOperator::new(&Self::matrix(surface, beta), device) }
    }

    /// The matrix from the vertices' values to the residuals, with a row for each interior vertex.
    /// [`SparseOperator::from_rows`] takes minibatches of it.
    pub fn matrix(surface: &Surface, beta: f64) -> SparseMatrix {
        assert!(beta >= 0.0, "beta must not be negative");
        let (areas, laplacian) = (surface.vertex_areas(), surface.laplacian());
        let interior: Vec<usize> =
            (0..areas.len()).filter(|&vertex| areas[vertex] > 0.0 && !surface.is_boundary(vertex)).collect();
        let area: f64 = interior.iter().map(|&vertex| areas[vertex]).sum();
        let entries = (0..).zip(&interior).flat_map(|(row, &vertex)| {
            let factor = (beta * areas[vertex] / area).sqrt();
            laplacian.row(vertex).map(move |(column, value)| (row, column as u32, factor * value))
        });
        SparseMatrix::from_triplets(interior.len(), areas.len(), &entries.collect::<Vec<_>>())
            .expect("the entries lie within the matrix")
    }

    /// The term, for burn's autodiff. `values` is `[vertices, outputs]`.
    pub fn forward(&self, values: Tensor<2>) -> Tensor<1> {
        self.residuals(&Jet::constant(values, Channels::VALUE)).loss()
    }

    /// The term's residuals, from the output at every vertex. Only the values count.
    pub fn residuals(&self, output: &Jet) -> Residuals {
        let apply = |stack: Tensor<3>| self.operator.apply(stack.squeeze_dim(0)).unsqueeze();
        output.value_jet().linear(apply).into()
    }
}
