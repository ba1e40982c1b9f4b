//! Covariant derivatives of any function of tensors, by differences along geodesics.

use burn::tensor::{Device, Tensor};
use msino_geometry::Manifold;
use rayon::prelude::*;

use crate::{Channels, Jet};

/// The steps of the fourth-order stencil, beside its centre.
const MULTIPLES: [f64; 4] = [1.0, -1.0, 2.0, -2.0];

/// The gradient and Laplacian of a model without jet rules, differentiable in its parameters.
///
/// The model is evaluated at 4d + 1 points for each sample. With waves of k radians per unit of
/// length and a step h, the relative errors are about (kh)⁴/30 + 10⁻⁷/(kh) in the gradient and
/// (kh)⁴/90 + 10⁻⁶/(kh)² in the Laplacian. So kh near 0.1 is best, and gives about 10⁻⁵ and 10⁻⁴.
///
/// ```
/// use burn::tensor::Device;
/// use msino_burn::GeodesicDifferences;
/// use msino_geometry::Sphere;
///
/// let sphere = Sphere::new(2, 1.0)?;
/// let differences = GeodesicDifferences::new(&sphere, &[0.0, 0.6, 0.8], 0.1, &Device::flex());
/// let height = differences.jet(|points| points.narrow(1, 2, 1));
/// assert!((height.laplacian().unwrap().into_scalar::<f32>() + 2.0 * 0.8).abs() < 1e-3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct GeodesicDifferences {
    /// The samples, then all of them moved along each axis by each multiple of the step.
    inputs: Tensor<2>,
    dimension: usize,
    step: f64,
}

impl GeodesicDifferences {
    /// The stencils around `points`, which are stored one after another, with a `step` in the
    /// manifold's units of length.
    pub fn new(manifold: &dyn Manifold, points: &[f64], step: f64, device: &Device) -> Self {
        let (dimension, length) = (manifold.dimension(), manifold.point_length());
        let mut moved = points.repeat(1 + MULTIPLES.len() * dimension);
        for (index, copy) in moved.chunks_mut(points.len().max(1)).skip(1).enumerate() {
            let mut tangent = vec![0.0; dimension];
            tangent[index % dimension] = MULTIPLES[index / dimension] * step;
            (copy.par_chunks_mut(length).zip(points.par_chunks(length)))
                .for_each(|(reached, point)| manifold.exp(point, &tangent, reached));
        }
        Self { inputs: Jet::seeds(manifold, &moved, Channels::VALUE, device).value(), dimension, step }
    }

    /// The value, gradient and Laplacian of `model`, which maps embedded points, `[rows, inputs]`, to
    /// `[rows, outputs]` and treats each row alone. The gradient is in the frame of [`Jet::seeds`].
    pub fn jet(&self, model: impl FnOnce(Tensor<2>) -> Tensor<2>) -> Jet {
        let (outputs, dimension) = (model(self.inputs.clone()), self.dimension);
        let (copies, [rows, width]) = (1 + MULTIPLES.len() * dimension, outputs.dims());
        let outputs = outputs.reshape([copies, rows / copies, width]);
        let value = outputs.clone().narrow(0, 0, 1);
        // Taking the centre off first keeps the rounding of the sums small.
        let [ahead, behind, far_ahead, far_behind] = std::array::from_fn(|multiple| {
            outputs.clone().narrow(0, 1 + multiple * dimension, dimension) - value.clone()
        });
        let first = (ahead.clone() - behind.clone()) * 8.0 - (far_ahead.clone() - far_behind.clone());
        let second = ((ahead + behind) * 16.0 - (far_ahead + far_behind)).sum_dim(0);
        Jet::join(value, Some(first / (12.0 * self.step)), Some(second / (12.0 * self.step.powi(2))))
    }
}
