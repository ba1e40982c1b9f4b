//! Values together with their derivatives along an orthonormal frame.

use burn::tensor::{Device, Tensor};
use msino_geometry::Embedding;
use rayon::prelude::*;

use crate::vectors::upload;

/// Which derivatives a jet carries after its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Channels {
    /// The number of frame derivatives: zero, or the manifold's dimension.
    pub tangents: usize,
    /// Whether the last channel is the Laplacian, which needs every frame derivative.
    pub laplacian: bool,
}

impl Channels {
    /// The value alone.
    pub const VALUE: Self = Self::gradient(0);

    /// The value and the gradient on a manifold of this dimension.
    pub const fn gradient(dimension: usize) -> Self {
        Self { tangents: dimension, laplacian: false }
    }

    /// The value, the gradient and the Laplacian on a manifold of this dimension.
    pub const fn all(dimension: usize) -> Self {
        Self { tangents: dimension, laplacian: true }
    }

    /// The number of channels, the value included.
    pub const fn count(self) -> usize {
        1 + self.tangents + self.laplacian as usize
    }
}

/// A batch of values with their frame derivatives and, optionally, their Laplacians.
///
/// The channels are stacked in one `[channels, batch, width]` tensor, so that a linear layer stays
/// one matrix product.
#[derive(Clone, Debug)]
pub struct Jet {
    stack: Tensor<3>,
    channels: Channels,
}

impl Jet {
    /// Wraps a `[channels, batch, width]` tensor.
    ///
    /// # Panics
    ///
    /// If its first dimension is not `channels.count()`.
    pub fn new(stack: Tensor<3>, channels: Channels) -> Self {
        assert_eq!(stack.dims()[0], channels.count(), "wrong number of jet channels");
        Self { stack, channels }
    }

    /// The jet of a space's own embedding at `points`, which are stored one after another.
    ///
    /// # Panics
    ///
    /// If `channels` has derivatives, but not as many as the space has dimensions.
    pub fn seeds(space: &dyn Embedding, points: &[f64], channels: Channels, device: &Device) -> Self {
        let (dimension, width) = (space.dimension(), space.embedding_dimension());
        assert!(
            channels == Channels::VALUE || channels.tangents == dimension,
            "a jet on this space needs {dimension} tangent channels"
        );
        let (kept, batch) = (channels.count() * width, points.len() / space.point_length());
        let mut rows = vec![0.0; batch * kept];
        rows.par_chunks_mut(kept).zip(points.par_chunks(space.point_length())).for_each_init(
            || vec![0.0; (dimension + 2) * width],
            |seeds, (row, point)| {
                space.seeds(point, seeds);
                row.iter_mut().zip(&*seeds).for_each(|(to, &from)| *to = from as f32);
            },
        );
        Self::from_samples(&rows, width, channels, device)
    }

    /// Uploads a row-major `[batch, channels, width]` array: one whole jet after another.
    pub fn from_samples(numbers: &[f32], width: usize, channels: Channels, device: &Device) -> Self {
        let samples = numbers.chunks_exact(channels.count() * width);
        let mut stack = Vec::with_capacity(numbers.len());
        for channel in 0..channels.count() {
            samples.clone().for_each(|sample| stack.extend_from_slice(&sample[channel * width..][..width]));
        }
        Self::new(upload(stack, [channels.count(), samples.len(), width], device), channels)
    }

    /// Which derivatives this jet carries.
    pub fn channels(&self) -> Channels {
        self.channels
    }

    /// All channels, `[channels, batch, width]`.
    pub fn stack(&self) -> Tensor<3> {
        self.stack.clone()
    }

    /// The values, `[batch, width]`.
    pub fn value(&self) -> Tensor<2> {
        self.split().0.squeeze_dim(0)
    }

    /// The covariant gradient in frame components, `[dimension, batch, width]`.
    pub fn gradient(&self) -> Option<Tensor<3>> {
        self.split().1
    }

    /// The Laplace-Beltrami operator applied to the values, `[batch, width]`.
    pub fn laplacian(&self) -> Option<Tensor<2>> {
        self.split().2.map(|laplacian| laplacian.squeeze_dim(0))
    }

    /// The value, tangent and Laplacian channels, each with its leading dimension kept.
    pub(crate) fn split(&self) -> (Tensor<3>, Option<Tensor<3>>, Option<Tensor<3>>) {
        let Channels { tangents, laplacian } = self.channels;
        let part = |start, length| self.stack().narrow(0, start, length);
        (part(0, 1), (tangents > 0).then(|| part(1, tangents)), laplacian.then(|| part(1 + tangents, 1)))
    }

    /// The inverse of [`split`](Self::split).
    pub(crate) fn join(value: Tensor<3>, tangents: Option<Tensor<3>>, laplacian: Option<Tensor<3>>) -> Self {
        let channels = Channels {
            tangents: tangents.as_ref().map_or(0, |tangents| tangents.dims()[0]),
            laplacian: laplacian.is_some(),
        };
        let parts = [Some(value), tangents, laplacian].into_iter().flatten();
        Self::new(Tensor::cat(parts.collect(), 0), channels)
    }

    /// A jet of the same channels, from a function of the stack.
    pub(crate) fn map(self, function: impl FnOnce(Tensor<3>) -> Tensor<3>) -> Self {
        Self::new(function(self.stack), self.channels)
    }

    /// The jet of `x·weight + bias`. Only the value sees the bias.
    pub(crate) fn affine(self, weight: Tensor<2>, bias: Option<Tensor<1>>) -> Self {
        let [channels, batch, inputs] = self.stack.dims();
        let outputs = weight.dims()[1];
        let product = self.map(|stack| {
            let rows = stack.reshape([channels * batch, inputs]);
            rows.matmul(weight).reshape([channels, batch, outputs])
        });
        let Some(bias) = bias else { return product };
        let (value, tangents, laplacian) = product.split();
        Self::join(value + bias.unsqueeze(), tangents, laplacian)
    }
}
