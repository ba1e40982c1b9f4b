//! The whole network as one op: a tile of samples goes forward and backward through every layer
//! while it sits in cache or shared memory.

pub(crate) mod contract;
pub(crate) mod cpu;
mod derivatives;
#[cfg(feature = "wgpu")]
pub(crate) mod gpu;
mod predict;
mod sharing;

use burn::{
    backend::Dispatch,
    tensor::{DType, Device, Tensor},
};

use serde::{Deserialize, Serialize};

use crate::{
    Architecture, Channels, Jet, LayerRecord, MetricBlock, Passes, TensorPasses, WeightedTargets,
    extension::{KernelOps, Kernels},
};
use contract::{Launch, Pass};
use sharing::Host;
pub use sharing::KeptValues;

/// The arithmetic of the fused kernels' matrix products.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// The accuracy of `f32`.
    #[default]
    F32,
    /// `f16` operands and `f32` sums, on a Vulkan GPU with cooperative matrices (tensor cores), and
    /// `f32` elsewhere. Results are good to about 10⁻³.
    Mixed,
}

/// The most that one launch may take on. A larger batch is split.
#[derive(Clone, Copy, Debug)]
pub struct LaunchLimits {
    /// The bytes of any one buffer.
    pub bytes: usize,
    /// The multiply-adds of its forward pass.
    pub work: usize,
}

impl LaunchLimits {
    const NONE: Self = Self { bytes: usize::MAX, work: usize::MAX };

    #[cfg_attr(not(feature = "wgpu"), allow(unused_variables))]
    fn of(kernels: Kernels) -> Self {
        match kernels {
            // About half a second of an integrated GPU. Windows resets a GPU that is busy for two.
            #[cfg(feature = "wgpu")]
            Kernels::Gpu(device) => Self { bytes: gpu::most_bytes(&device), work: 1 << 34 },
            _ => Self::NONE,
        }
    }

    fn samples(self, launch: Launch) -> usize {
        let (shape, channels) = (launch.architecture, launch.channels.count());
        // A GPU takes moments from a record.
        let pass = if launch.pass == Pass::Moments { Pass::Record } else { launch.pass };
        let widest = shape.inputs.max(shape.outputs).max(pass.row_width(shape));
        ((self.bytes / size_of::<f32>() / widest).min(self.work / shape.parameter_count()) / channels).max(1)
    }
}

/// A network's [`Passes`] on the fused kernels.
///
/// A backend, precision or shape that they cannot take falls back to [`TensorPasses`], with the
/// same results.
#[derive(Clone, Copy, Debug)]
pub struct FusedPasses {
    architecture: Architecture,
    precision: Precision,
    splits: bool,
    limits: Option<LaunchLimits>,
}

impl FusedPasses {
    /// The passes of a network of this shape.
    pub fn new(architecture: Architecture) -> Self {
        Self { architecture, precision: Precision::F32, splits: false, limits: None }
    }

    /// The same passes in another precision.
    pub fn with_precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// Takes parameter gradients in `f32` on a Vulkan GPU's cooperative matrices, if it has them, with each
    /// operand split into two `f16`. `msino bench` shows whether that is faster on a card, and as exact.
    pub fn with_split_operands(self) -> Self {
        Self { splits: true, ..self }
    }

    /// Replaces the limits on a launch, which by default suit the GPU, and are none on the CPU.
    pub fn with_limits(self, limits: LaunchLimits) -> Self {
        Self { limits: Some(limits), ..self }
    }

    /// The precision that jets with these channels get on this device.
    #[cfg_attr(not(feature = "wgpu"), allow(unused_variables))]
    pub fn precision(&self, channels: Channels, device: &Device) -> Precision {
        match Kernels::of(device) {
            #[cfg(feature = "wgpu")]
            Kernels::Gpu(cube)
                if self.is_fused(channels, device)
                    && gpu::uses_matrices(self.describe(Pass::Pull, channels, 0), &cube) =>
            {
                self.precision
            }
            _ => Precision::F32,
        }
    }

    /// Whether `f32` jets with these channels run on a fused kernel on this device.
    #[cfg_attr(not(feature = "wgpu"), allow(unused_variables))]
    pub fn is_fused(&self, channels: Channels, device: &Device) -> bool {
        match Kernels::of(device) {
            Kernels::Cpu => true,
            #[cfg(feature = "wgpu")]
            Kernels::Gpu(device) => gpu::fits(self.describe(Pass::Forward, channels, 0), &device),
            Kernels::None => false,
        }
    }

    fn describe(&self, pass: Pass, channels: Channels, most_bytes: usize) -> Launch {
        let Self { architecture, precision, splits, .. } = *self;
        Launch { architecture, channels, pass, precision, splits, most_bytes }
    }

    /// Runs a kernel and returns its `sums` and `rows`, or `None` where there is no kernel.
    fn launch<const D: usize>(
        &self,
        pass: Pass,
        parameters: &Tensor<1>,
        seeds: &Jet,
        operand: &Tensor<D>,
        weights: Option<&Tensor<3>>,
    ) -> Option<(Tensor<1>, Tensor<3>)> {
        let (architecture, channels, seeds) = (self.architecture, seeds.channels(), seeds.stack());
        let [count, batch, inputs] = seeds.dims();
        // The kernels index without bounds checks, so they rely on these.
        let (flat, outputs) = ([architecture.parameter_count()], [count, batch, architecture.outputs]);
        let operand_shape: &[usize] = if pass.pushes() || pass == Pass::Forward { &flat } else { &outputs };
        assert_eq!(parameters.dims(), flat, "wrong number of parameters");
        assert_eq!(inputs, architecture.inputs, "the seeds have the wrong width");
        assert_eq!(operand.dims(), operand_shape, "wrong shape of direction, adjoints or targets");
        assert_eq!(weights.map_or(outputs, Tensor::dims), outputs, "wrong shape of weights");

        let weights = weights.unwrap_or(&seeds).clone();
        let precisions = [parameters.dtype(), seeds.dtype(), operand.dtype(), weights.dtype()];
        if precisions != [DType::F32; 4] || batch == 0 || !self.is_fused(channels, &seeds.device()) {
            return None;
        }
        let limits = self.limits.unwrap_or_else(|| LaunchLimits::of(Kernels::of(&seeds.device())));
        let launch = self.describe(pass, channels, limits.bytes);
        let size = batch.div_ceil(batch.div_ceil(limits.samples(launch)));
        let launches = (0..batch).step_by(size).map(|start| {
            let (sums, rows) = Dispatch::network(
                parameters.clone().into_dispatch(),
                part(&seeds, start, size).into_dispatch(),
                part(operand, start, size).into_dispatch(),
                part(&weights, start, size).into_dispatch(),
                launch,
            );
            (Tensor::from_dispatch(sums), Tensor::from_dispatch(rows))
        });
        let (sums, rows): (Vec<Tensor<1>>, Vec<Tensor<3>>) = launches.unzip();
        let rows = match launch.row_width() {
            1.. if rows.len() > 1 => Tensor::cat(rows, 1),
            _ => rows.into_iter().reduce(Tensor::add)?,
        };
        Some((sums.into_iter().reduce(Tensor::add)?, rows))
    }

    fn fallback(&self) -> TensorPasses {
        TensorPasses::new(self.architecture)
    }
}

/// Up to `size` samples of a `[channels, batch, _]` tensor, or the whole of a flat one.
fn part<const D: usize>(tensor: &Tensor<D>, start: usize, size: usize) -> Tensor<D> {
    match tensor.dims().get(1) {
        Some(&batch) if size < batch => tensor.clone().narrow(1, start, size.min(batch - start)),
        _ => tensor.clone(),
    }
}

impl Passes for FusedPasses {
    fn forward(&self, parameters: &Tensor<1>, seeds: &Jet) -> Jet {
        match self.launch(Pass::Forward, parameters, seeds, parameters, None) {
            Some((_, rows)) => Jet::new(rows, seeds.channels()),
            None => self.fallback().forward(parameters, seeds),
        }
    }

    fn push(&self, parameters: &Tensor<1>, seeds: &Jet, direction: &Tensor<1>) -> Tensor<3> {
        match self.launch(Pass::Push, parameters, seeds, direction, None) {
            Some((_, rows)) => rows,
            None => self.fallback().push(parameters, seeds, direction),
        }
    }

    fn pull(&self, parameters: &Tensor<1>, seeds: &Jet, adjoints: Tensor<3>) -> Tensor<1> {
        match self.launch(Pass::Pull, parameters, seeds, &adjoints, None) {
            Some((sums, _)) => sums,
            None => self.fallback().pull(parameters, seeds, adjoints),
        }
    }

    fn record(&self, parameters: &Tensor<1>, seeds: &Jet, adjoints: Tensor<3>) -> Vec<LayerRecord> {
        let Some((_, rows)) = self.launch(Pass::Record, parameters, seeds, &adjoints, None) else {
            return self.fallback().record(parameters, seeds, adjoints);
        };
        let records = self.architecture.layers().map(|layer| LayerRecord {
            inputs: rows.clone().narrow(2, layer.record_offset, layer.inputs),
            adjoints: rows.clone().narrow(2, layer.record_offset + layer.inputs, layer.outputs),
        });
        records.collect()
    }

    fn kronecker_blocks(&self, parameters: &Tensor<1>, seeds: &Jet, adjoints: Tensor<3>) -> Vec<MetricBlock> {
        let Some((sums, _)) = self.launch(Pass::Moments, parameters, seeds, &adjoints, None) else {
            return self.fallback().kronecker_blocks(parameters, seeds, adjoints);
        };
        // They are small, and the host will factor them.
        let sums = Tensor::<1>::from_data(sums.into_data(), &Device::flex());
        let mut start = 0;
        let mut square = |size: usize| {
            start += size * size;
            sums.clone().narrow(0, start - size * size, size * size).reshape([size, size])
        };
        let layers = self.architecture.layers();
        layers
            .map(|layer| MetricBlock::from_moments(square(layer.inputs + 1), square(layer.outputs)))
            .collect()
    }

    fn squared_loss(
        &self,
        parameters: &Tensor<1>,
        seeds: &Jet,
        labels: &WeightedTargets,
    ) -> (Tensor<1>, Tensor<1>) {
        match self.launch(Pass::SquaredLoss, parameters, seeds, &labels.targets, Some(&labels.weights)) {
            Some((gradient, losses)) => (losses.reshape([-1]), gradient),
            None => self.fallback().squared_loss(parameters, seeds, labels),
        }
    }

    fn gauss_newton(
        &self,
        parameters: &Tensor<1>,
        seeds: &Jet,
        weights: &Tensor<3>,
        direction: &Tensor<1>,
    ) -> Tensor<1> {
        match self.launch(Pass::GaussNewton, parameters, seeds, direction, Some(weights)) {
            Some((sums, _)) => sums,
            None => self.fallback().gauss_newton(parameters, seeds, weights, direction),
        }
    }

    fn squared_loss_and_gauss_newton(
        &self,
        parameters: &Tensor<1>,
        seeds: &Jet,
        labels: &WeightedTargets,
        direction: &Tensor<1>,
    ) -> ((Tensor<1>, Tensor<1>), Tensor<1>) {
        match self.on_host(parameters, seeds) {
            Some(host) => host.squared_loss_and_gauss_newton(labels, direction),
            None => (
                self.squared_loss(parameters, seeds, labels),
                self.gauss_newton(parameters, seeds, &labels.weights, direction),
            ),
        }
    }

    fn squared_loss_after(
        &self,
        parameters: &Tensor<1>,
        seeds: &Jet,
        points: &Jet,
        room: &KeptValues,
        labels: &mut dyn FnMut(Tensor<3>) -> WeightedTargets,
    ) -> (Tensor<1>, Tensor<1>) {
        match self.on_host(parameters, seeds).zip(self.on_host(parameters, points).filter(Host::can_keep)) {
            Some((batch, points)) => batch.squared_loss_after(&points, room, labels),
            None => self.squared_loss(parameters, seeds, &labels(self.forward(parameters, points).stack())),
        }
    }
}
