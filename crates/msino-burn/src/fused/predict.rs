//! Output jets from the host's memory to the host's memory, outside the autodiff graph.

use burn::tensor::{Tensor, TensorReadError};

use super::{FusedPasses, contract::Pass};
use crate::{Architecture, Channels, Jet, Passes, vectors::upload};

impl FusedPasses {
    /// The sum of the output jets of `networks`, which hold flat parameters on one device.
    ///
    /// The seeds are `[batch, channels, inputs]`, and the result is `[batch, channels, outputs]`.
    ///
    /// # Panics
    ///
    /// If there is no network.
    pub fn predict(
        &self,
        networks: &[Tensor<1>],
        seeds: &[f32],
        channels: Channels,
    ) -> Result<Vec<f32>, TensorReadError> {
        let networks = Vec::from_iter(networks.iter().cloned().map(Tensor::without_autodiff));
        let (Architecture { inputs, outputs, .. }, count) = (self.architecture, channels.count());
        let (samples, device) = (seeds.chunks_exact(count * inputs), networks[0].device());
        let (batch, size) = (samples.len(), count * outputs);
        let mut jets = vec![0.0; batch * size];

        // Where outputs are few, a reverse pass for each costs less than the tangent channels do.
        let in_reverse = || {
            let mut points = Vec::with_capacity(batch * inputs);
            samples.clone().for_each(|sample| points.extend(sample[..inputs].iter().copied()));
            self.slopes(&networks, &Jet::new(upload(points, [1, batch, inputs], &device), Channels::VALUE))
        };
        if let Some(slopes) = (!channels.laplacian && 2 * outputs < count).then(in_reverse).flatten() {
            for (output, slopes) in slopes.into_iter().enumerate() {
                let slopes: Vec<f32> = slopes.try_into_vec_as()?;
                let rows = samples.clone().zip(slopes.chunks_exact(inputs + outputs));
                for (jet, (sample, row)) in jets.chunks_exact_mut(size).zip(rows) {
                    jet[output] = row[inputs + output];
                    for channel in 1..count {
                        let tangent = sample[channel * inputs..][..inputs].iter();
                        jet[channel * outputs + output] = tangent.zip(row).map(|(a, b)| a * b).sum();
                    }
                }
            }
            return Ok(jets);
        }

        let seeds = Jet::from_samples(seeds, inputs, channels, &device);
        let stacks = networks.iter().map(|network| self.forward(network, &seeds).stack());
        let stack: Vec<f32> = stacks.reduce(Tensor::add).expect("there is a network").try_into_vec_as()?;
        for (channel, rows) in stack.chunks((batch * outputs).max(1)).enumerate() {
            for (jet, row) in jets.chunks_exact_mut(size).zip(rows.chunks_exact(outputs)) {
                jet[channel * outputs..].iter_mut().zip(row).for_each(|(to, from)| *to = *from);
            }
        }
        Ok(jets)
    }

    /// For each output, the networks' summed [`Pass::Slopes`]. `None` where there is no kernel.
    fn slopes(&self, networks: &[Tensor<1>], points: &Jet) -> Option<Vec<Tensor<3>>> {
        let (stack, outputs) = (points.stack(), self.architecture.outputs);
        let batch = stack.dims()[1];
        let of_output = |output: usize| {
            let chosen = Vec::from_iter((0..outputs).map(|index| f32::from(index == output))).repeat(batch);
            let chosen = upload(chosen, [1, batch, outputs], &stack.device());
            let rows = networks
                .iter()
                .map(|network| Some(self.launch(Pass::Slopes, network, points, &chosen, None)?.1));
            rows.reduce(|sum, rows| Some(sum? + rows?))?
        };
        (0..outputs).map(of_output).collect()
    }
}
