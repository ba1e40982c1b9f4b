//! Values together with their derivatives along an orthonormal frame.

mod arithmetic;
mod functions;

use burn::{
    module::Param,
    tensor::{Device, Tensor},
};
use msino_geometry::{Embedding, Surface};
use rayon::prelude::*;

use crate::{tape::Tape, vectors::upload};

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

    /// A value channel, followed by derivatives of zero.
    fn lift(self, value: Tensor<3>) -> Tensor<3> {
        let [_, batch, width] = value.dims();
        let zeros = || Tensor::zeros([self.count() - 1, batch, width], (&value.device(), value.dtype()));
        if self == Self::VALUE { value } else { Tensor::cat(vec![value.clone(), zeros()], 0) }
    }
}

/// A batch of values with their frame derivatives and, optionally, their Laplacians.
///
/// The channels are stacked in one `[channels, batch, width]` tensor, so that a linear layer stays
/// one matrix product. `+`, `-`, `*`, `/` and the functions here carry every derivative along.
///
/// ```
/// use burn::tensor::Device;
/// use msino_burn::{Channels, Jet};
/// use msino_geometry::Sphere;
///
/// let point = Jet::seeds(&Sphere::new(2, 1.0)?, &[0.0, 0.6, 0.8], Channels::all(2), &Device::flex());
/// // yz is a spherical harmonic of degree two.
/// let harmonic = point.clone().narrow(1, 1) * point.narrow(2, 1);
/// assert!((harmonic.laplacian().unwrap().into_scalar::<f32>() + 6.0 * 0.48).abs() < 1e-5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Jet {
    stack: Tensor<3>,
    channels: Channels,
    /// How the stack changes as the parameters move along an optimiser's direction. It is outside
    /// the autodiff graph.
    pub(crate) change: Option<Tensor<3>>,
}

impl Jet {
    /// Wraps a `[channels, batch, width]` tensor.
    ///
    /// # Panics
    ///
    /// If its first dimension is not `channels.count()`.
    pub fn new(stack: Tensor<3>, channels: Channels) -> Self {
        assert_eq!(stack.dims()[0], channels.count(), "wrong number of jet channels");
        Self { stack, channels, change: None }
    }

    /// Values that do not depend on the point, such as a latent code: `[batch, width]`, or
    /// `[1, width]` for the whole batch.
    pub fn constant(values: Tensor<2>, channels: Channels) -> Self {
        Self::new(channels.lift(values.unsqueeze()), channels)
    }

    /// A module's parameter as a [constant](Self::constant) row, which keeps J·v exact.
    pub fn parameter(parameter: &Param<Tensor<1>>, channels: Channels) -> Self {
        let change = Tape::change(parameter).map(|change| channels.lift(change.unsqueeze()));
        Self { change, ..Self::constant(parameter.val().unsqueeze(), channels) }
    }

    /// The [seeds](Self::seeds) at every vertex of a mesh or cloud.
    pub fn at_vertices(surface: &Surface, channels: Channels, device: &Device) -> Self {
        let points = (0..surface.vertices().len()).flat_map(|vertex| surface.vertex_point(vertex).to_array());
        Self::seeds(surface, &points.collect::<Vec<_>>(), channels, device)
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

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.stack.dims()[2]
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

    /// The values as a jet without derivatives, for [`Residuals`](crate::Residuals).
    pub fn value_jet(&self) -> Self {
        self.channel(0)
    }

    /// The Laplacian as a jet without derivatives, for the [`Residuals`](crate::Residuals) of an equation.
    pub fn laplacian_jet(&self) -> Option<Self> {
        self.channels.laplacian.then(|| self.channel(self.channels.count() - 1))
    }

    fn channel(&self, index: usize) -> Self {
        Self { channels: Channels::VALUE, ..self.clone().linear(|stack| stack.narrow(0, index, 1)) }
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

    /// A linear function of the stack, which the change follows.
    pub(crate) fn linear(self, function: impl Fn(Tensor<3>) -> Tensor<3>) -> Self {
        let change = self.change.map(|change| function(change).without_autodiff());
        Self { stack: function(self.stack), change, ..self }
    }

    pub(crate) fn change_or_zero(&self) -> Tensor<3> {
        self.change.clone().unwrap_or_else(|| self.stack().without_autodiff().zeros_like())
    }
}
