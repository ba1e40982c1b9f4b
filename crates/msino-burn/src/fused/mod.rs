//! The whole network as one op: a tile of samples goes forward and backward through every layer
//! while it sits in cache or shared memory.

pub(crate) mod contract;
pub(crate) mod cpu;
mod derivatives;
#[cfg(feature = "wgpu")]
pub(crate) mod gpu;

use burn::{
    backend::Dispatch,
    tensor::{DType, Device, Tensor},
};

use crate::{
    Architecture, Channels, Jet, LayerRecord, Passes, TensorPasses, WeightedTargets,
    extension::{KernelOps, Kernels},
};
use contract::{Launch, Pass};

/// A network's [`Passes`] on the fused kernels.
///
/// A backend, precision or shape that they cannot take falls back to [`TensorPasses`], with the
/// same results.
#[derive(Clone, Copy, Debug)]
pub struct FusedPasses {
    architecture: Architecture,
}

impl FusedPasses {
    /// The passes of a network of this shape.
    pub fn new(architecture: Architecture) -> Self {
        Self { architecture }
    }

    /// Whether `f32` jets with these channels run on a fused kernel on this device.
    #[cfg_attr(not(feature = "wgpu"), allow(unused_variables))]
    pub fn is_fused(&self, channels: Channels, device: &Device) -> bool {
        match Kernels::of(device) {
            Kernels::Cpu => true,
            #[cfg(feature = "wgpu")]
            Kernels::Gpu(device) => gpu::fits(self.architecture, channels, &device),
            Kernels::None => false,
        }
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
        let (sums, rows) = Dispatch::network(
            parameters.clone().into_dispatch(),
            seeds.into_dispatch(),
            operand.clone().into_dispatch(),
            weights.into_dispatch(),
            Launch { architecture, channels, pass },
        );
        Some((Tensor::from_dispatch(sums), Tensor::from_dispatch(rows)))
    }

    fn gradient(&self, sums: Tensor<1>) -> Tensor<1> {
        sums.narrow(0, 0, self.architecture.parameter_count())
    }

    fn fallback(&self) -> TensorPasses {
        TensorPasses::new(self.architecture)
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
            Some((sums, _)) => self.gradient(sums),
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

    fn squared_loss(
        &self,
        parameters: &Tensor<1>,
        seeds: &Jet,
        labels: &WeightedTargets,
    ) -> (Tensor<1>, Tensor<1>) {
        match self.launch(Pass::SquaredLoss, parameters, seeds, &labels.targets, Some(&labels.weights)) {
            Some((sums, _)) => {
                let start = self.architecture.parameter_count();
                (sums.clone().narrow(0, start, seeds.channels().count()), self.gradient(sums))
            }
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
            Some((sums, _)) => self.gradient(sums),
            None => self.fallback().gauss_newton(parameters, seeds, weights, direction),
        }
    }
}
