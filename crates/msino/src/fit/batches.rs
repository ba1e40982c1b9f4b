//! From rows of labelled samples to objectives on the device.

use std::rc::Rc;

use burn::tensor::{Device, Int, Tensor, TensorData};
use msino_burn::{Channels, FusedPasses, Jet, SobolevLabels, SobolevLoss, SobolevObjective, WeightedTargets};
use rand::{SeedableRng, rngs::ChaCha8Rng, seq::SliceRandom};
use rayon::prelude::*;

use super::labelled::Labelled;
use crate::{
    device::upload,
    inputs::{Basis, Inputs},
};

/// Samples stay on the device if their seeds hold at most this many numbers (32 MiB). More are streamed,
/// a batch at a time.
const MOST_KEPT: usize = 1 << 23;

pub(super) type BatchObjective = SobolevObjective<FusedPasses>;

/// Labelled samples with their seeds.
pub(super) struct Seeded<'a> {
    labelled: &'a Labelled<'a>,
    inputs: Inputs,
    channels: Channels,
    /// All samples, with the loss that they are weighted for.
    kept: Option<(SobolevLoss, (Jet, WeightedTargets))>,
    /// Gradient labels in place of the samples' own.
    pub gradients: Option<Vec<f32>>,
}

/// The given rows of a `[rows, channels, width]` array, as `[channels, rows, width]`.
fn gather(
    numbers: &[f32],
    channels: usize,
    width: usize,
    rows: impl ExactSizeIterator<Item = usize> + Clone,
) -> Vec<f32> {
    let mut gathered = Vec::with_capacity(channels * rows.len() * width);
    for channel in 0..channels {
        rows.clone().for_each(|row| {
            gathered.extend_from_slice(&numbers[(row * channels + channel) * width..][..width])
        });
    }
    gathered
}

impl<'a> Seeded<'a> {
    pub fn new(labelled: &'a Labelled<'a>, inputs: Inputs, channels: Channels) -> Self {
        Self { labelled, inputs, channels, kept: None, gradients: None }
    }

    /// Puts all samples on the device for batches of this loss, unless they are too many.
    pub fn keep(&mut self, loss: SobolevLoss, device: &Device) {
        let (count, width) =
            (self.labelled.len(), self.inputs.width().max(self.labelled.samples.names.len()));
        if count * self.channels.count() * width <= MOST_KEPT
            && self.kept.as_ref().is_none_or(|kept| kept.0 != loss)
        {
            self.kept = Some((loss, self.upload(&Vec::from_iter(0..count), loss, device)));
        }
    }

    /// `[rows, channels, width]`.
    pub fn make_seeds(&self, rows: &[usize]) -> Vec<f32> {
        let size = self.channels.count() * self.inputs.width();
        let mut seeds = vec![0.0; rows.len() * size];
        seeds.par_chunks_mut(size).zip(rows).with_min_len(256).for_each_init(
            || self.inputs.seeder(),
            |seeder, (seeds, &row)| {
                let basis =
                    Basis { vectors: self.labelled.basis(row), lengths: &self.inputs.scaling.lengths };
                seeder.write(self.labelled.point(row), basis, seeds);
            },
        );
        seeds
    }

    /// The pointwise loss on these rows.
    pub fn objective(
        &self,
        rows: &[usize],
        passes: FusedPasses,
        loss: SobolevLoss,
        device: &Device,
    ) -> BatchObjective {
        let (seeds, labels) = match self.kept.as_ref().filter(|kept| kept.0 == loss) {
            None => self.upload(rows, loss, device),
            Some((_, (seeds, labels))) => {
                let indices = TensorData::new(rows.iter().map(|&row| row as i32).collect(), [rows.len()]);
                let indices = Tensor::<1, Int>::from_data(indices, device);
                let pick = |stack: Tensor<3>| stack.select(1, indices.clone());
                let weights = pick(labels.weights.clone()) * (self.labelled.len() as f64 / rows.len() as f64);
                (
                    Jet::new(pick(seeds.stack()), self.channels),
                    WeightedTargets { targets: pick(labels.targets.clone()), weights },
                )
            }
        };
        SobolevObjective { passes, seeds, labels, sparse_terms: Vec::new() }
    }

    fn upload(&self, rows: &[usize], loss: SobolevLoss, device: &Device) -> (Jet, WeightedTargets) {
        let (count, width) = (rows.len(), self.inputs.width());
        let (labelled, picked) = (self.labelled, rows.iter().copied());
        let outputs = labelled.samples.names.len();
        let mut labels = SobolevLabels::new(upload(
            gather(&labelled.values, 1, outputs, picked.clone()),
            [count, outputs],
            device,
        ))
        .with_weights(upload(gather(&labelled.weights, 1, 1, picked.clone()), [count], device));
        if let (Some(gradients), tangents @ 1..) =
            (self.gradients.as_ref().or(labelled.gradients.as_ref()), self.channels.tangents)
        {
            labels = labels.with_gradients(upload(
                gather(gradients, tangents, outputs, picked.clone()),
                [tangents, count, outputs],
                device,
            ));
        }
        if let Some(laplacians) = &labelled.laplacians {
            labels = labels.with_laplacians(upload(
                gather(laplacians, 1, outputs, picked),
                [count, outputs],
                device,
            ));
        }
        (
            Jet::from_samples(&self.make_seeds(rows), width, self.channels, device),
            loss.targets(&labels, self.channels),
        )
    }
}

/// Deals rows in a new random order on each pass through them.
pub(super) struct Dealer {
    /// The order of the first pass, which is random already.
    pub rows: Rc<[usize]>,
    /// That of a later pass.
    shuffled: Vec<usize>,
    seed: u64,
    /// The pass, and the rows of it that are dealt.
    pub place: (u64, usize),
}

impl Dealer {
    pub fn new(rows: Rc<[usize]>, seed: u64) -> Self {
        Self { rows, shuffled: Vec::new(), seed, place: (0, 0) }
    }

    pub fn go_to(&mut self, place: (u64, usize)) {
        self.place = place;
        self.shuffled.clear();
        if place.0 > 0 {
            self.shuffled.extend_from_slice(&self.rows);
            self.shuffled.shuffle(&mut ChaCha8Rng::seed_from_u64(self.seed.wrapping_add(place.0)));
        }
    }

    /// `count` rows, or else all, always in the same order.
    pub fn deal(&mut self, count: usize) -> &[usize] {
        if count >= self.rows.len() {
            return &self.rows;
        }
        if self.place.1 + count > self.rows.len() {
            self.go_to((self.place.0 + 1, 0));
        }
        self.place.1 += count;
        let order = if self.place.0 == 0 { &self.rows[..] } else { &self.shuffled };
        &order[self.place.1 - count..self.place.1]
    }
}
