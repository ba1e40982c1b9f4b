//! Pairs of passes that share forward work, which the CPU kernel can hand from one to the other.

use std::{
    fmt,
    sync::{Mutex, PoisonError},
};

use burn::tensor::{DType, Device, Tensor};

use super::{
    FusedPasses,
    contract::{Inputs, Launch, Pass},
    cpu::{self, Sharing, kept_width},
};
use crate::{Channels, Jet, WeightedTargets, extension::Kernels, vectors::upload};

/// The most numbers (512 MiB) that are kept from one pass for the next. More are made again.
const MOST_KEPT: usize = 1 << 27;

/// Room for the values that one pass keeps for the next. It holds its memory from step to step, since
/// fresh pages would cost about half of what keeping saves. A clone starts empty.
#[derive(Default)]
pub struct KeptValues(Mutex<Vec<f32>>);

impl KeptValues {
    fn swap(&self, numbers: Vec<f32>) -> Vec<f32> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), numbers)
    }
}

impl Clone for KeptValues {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl fmt::Debug for KeptValues {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("KeptValues")
    }
}

/// A network and a batch, as the CPU kernel reads them.
pub(super) struct Host {
    launch: Launch,
    parameters: Vec<f32>,
    seeds: Vec<f32>,
    batch: usize,
    device: Device,
}

fn read<const D: usize>(tensor: &Tensor<D>, shape: [usize; D]) -> Vec<f32> {
    assert_eq!(tensor.dims(), shape, "a tensor does not fit the network and its batch");
    tensor.clone().try_into_vec_as().expect("host memory can be read")
}

impl FusedPasses {
    /// `None` unless one launch of the CPU kernel takes the batch.
    pub(super) fn on_host(&self, parameters: &Tensor<1>, seeds: &Jet) -> Option<Host> {
        let (shape, channels, seeds) = (self.architecture, seeds.channels(), seeds.stack());
        let (batch, device) = (seeds.dims()[1], parameters.device());
        let is_taken = Kernels::take(&seeds) && parameters.dtype() == DType::F32 && self.limits.is_none();
        (is_taken && matches!(Kernels::of(&device), Kernels::Cpu)).then(|| Host {
            launch: self.describe(Pass::SquaredLoss, channels, usize::MAX),
            parameters: read(parameters, [shape.parameter_count()]),
            seeds: read(&seeds, [channels.count(), batch, shape.inputs]),
            batch,
            device,
        })
    }
}

impl Host {
    pub fn can_keep(&self) -> bool {
        self.launch.channels == Channels::VALUE
            && self.batch * kept_width(self.launch.architecture) <= MOST_KEPT
    }

    pub fn squared_loss_and_gauss_newton(
        &self,
        labels: &WeightedTargets,
        direction: &Tensor<1>,
    ) -> ((Tensor<1>, Tensor<1>), Tensor<1>) {
        let count = self.parameters.len();
        let (losses, mut sums) = self.squared_loss(labels, Sharing::GaussNewton(&read(direction, [count])));
        let product = self.flat(sums.split_off(count));
        ((losses, self.flat(sums)), product)
    }

    pub fn squared_loss_after(
        &self,
        points: &Self,
        room: &KeptValues,
        labels: &mut dyn FnMut(Tensor<3>) -> WeightedTargets,
    ) -> (Tensor<1>, Tensor<1>) {
        assert!(points.batch >= self.batch, "the points must begin with the batch");
        let (shape, launch) = (self.launch.architecture, Launch { pass: Pass::Forward, ..points.launch });
        let kept = cpu::run(launch, points.inputs(&[], &[]), Sharing::Keep, room.swap(Vec::new())).1;
        let outputs = kept.chunks(kept_width(shape)).flat_map(|row| &row[..shape.outputs]);
        let outputs = upload(outputs.copied().collect(), [1, points.batch, shape.outputs], &self.device);
        let (losses, sums) = self.squared_loss(&labels(outputs), Sharing::Reuse(&kept));
        room.swap(kept);
        (losses, self.flat(sums))
    }

    fn squared_loss(&self, labels: &WeightedTargets, sharing: Sharing) -> (Tensor<1>, Vec<f32>) {
        let shape = [self.launch.channels.count(), self.batch, self.launch.architecture.outputs];
        let [targets, weights] = [&labels.targets, &labels.weights].map(|tensor| read(tensor, shape));
        let (sums, losses) = cpu::run(self.launch, self.inputs(&targets, &weights), sharing, Vec::new());
        (self.flat(losses), sums)
    }

    fn inputs<'a>(&'a self, operand: &'a [f32], weights: &'a [f32]) -> Inputs<&'a [f32]> {
        Inputs { parameters: &self.parameters, seeds: &self.seeds, operand, weights }
    }

    fn flat(&self, numbers: Vec<f32>) -> Tensor<1> {
        let shape = [numbers.len()];
        upload(numbers, shape, &self.device)
    }
}
