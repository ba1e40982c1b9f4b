//! The optimisers' arithmetic on flat vectors. Each rule is stated here in tensor operations; on a GPU,
//! where a launch costs more than such arithmetic does, it is one kernel.

#[cfg(feature = "wgpu")]
pub(crate) mod gpu;

use burn::tensor::Tensor;

use crate::vectors::total;

/// Keeps a vanishing vector from dividing by zero.
pub(crate) const FLOOR: f32 = 1e-30;

/// A rule from some vectors to others. Names in capitals are vectors of one number.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Update {
    /// Parameters, gradient, mean, mean square → parameters, mean, mean square.
    Adam {
        /// The share of the mean, and of the mean square, that survives a step.
        memories: [f32; 2],
        /// The step size and ε, with the means' early bias taken out.
        size: f32,
        epsilon: f32,
    },
    /// P⁻¹v, v, ESTIMATE → both over v's length in P⁻¹, and the greater of that length and `fall`·ESTIMATE.
    Normalize { fall: f32 },
    /// Parameters, velocity, direction, the loss's terms, CURVATURE, PREVIOUS LOSS → parameters, velocity,
    /// LOSS, STEP SIZE. It is a step with Nesterov momentum.
    Descend {
        /// The step size is `rate`/CURVATURE, unless the step would be longer than `radius`.
        rate: f32,
        radius: f32,
        momentum: f32,
        /// Whether a rise of the loss drops the velocity.
        restarts: bool,
    },
}

impl Update {
    pub fn apply<const INPUTS: usize, const OUTPUTS: usize>(
        self,
        inputs: [&Tensor<1>; INPUTS],
    ) -> [Tensor<1>; OUTPUTS] {
        let inputs = inputs.map(Tensor::clone);
        #[cfg(feature = "wgpu")]
        let outputs = gpu::apply(self, &inputs).unwrap_or_else(|| self.by_tensors(&inputs));
        #[cfg(not(feature = "wgpu"))]
        let outputs = self.by_tensors(&inputs);
        outputs.try_into().expect("the rule gives this many vectors")
    }

    fn by_tensors(self, inputs: &[Tensor<1>]) -> Vec<Tensor<1>> {
        let input = |index: usize| inputs[index].clone();
        match self {
            Self::Adam { memories, size, epsilon } => {
                let mean = input(2) * memories[0] + input(1) * (1.0 - memories[0]);
                let square = input(3) * memories[1] + input(1).square() * (1.0 - memories[1]);
                vec![input(0) - mean.clone() * size / (square.clone().sqrt() + epsilon), mean, square]
            }
            Self::Normalize { fall } => {
                let length = total(input(0) * input(1)).clamp_min(FLOOR).sqrt();
                vec![input(0) / length.clone(), input(1) / length.clone(), length.max_pair(input(2) * fall)]
            }
            Self::Descend { rate, radius, momentum, restarts } => {
                let (loss, length) = (total(input(3)), total(input(2).square()).clamp_min(FLOOR).sqrt());
                let size = (input(4).recip() * rate).min_pair(length.recip() * radius);
                let step = input(2) * size.clone();
                let kept = match restarts {
                    true => {
                        input(1) * (loss.clone().lower_equal(input(5)).float().cast(loss.dtype()) * momentum)
                    }
                    false => input(1) * momentum,
                };
                let velocity = kept + step.clone();
                vec![input(0) - (velocity.clone() * momentum + step), velocity, loss, size]
            }
        }
    }
}

#[cfg(all(test, feature = "wgpu"))]
mod tests {
    use burn::tensor::Device;
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    use super::*;
    use crate::vectors::{download, upload};

    #[test]
    fn the_kernels_follow_the_tensor_operations() {
        let descend = |radius, restarts| Update::Descend { rate: 0.5, radius, momentum: 0.9, restarts };
        // Each vector's length and scale.
        let (long, one) = ((9001, 1.0), |scale| (1, scale));
        let cases: [(Update, &[(usize, f32)]); 6] = [
            (Update::Adam { memories: [0.9, 0.99], size: 0.1, epsilon: 0.01 }, &[long; 4]),
            (Update::Normalize { fall: 0.9 }, &[long, long, one(1.0)]),
            (Update::Normalize { fall: 0.9 }, &[long, long, one(1e4)]),
            (descend(1e3, true), &[long, long, long, (5, 1.0), one(1.0), one(1.0)]),
            (descend(0.1, true), &[long, long, long, (5, 1.0), one(1.0), one(10.0)]),
            (descend(0.1, false), &[long, long, long, (5, 1.0), one(1.0), one(1.0)]),
        ];
        for (adapter, (rule, vectors)) in
            crate::Adapter::all().iter().flat_map(|adapter| cases.map(|case| (adapter, case)))
        {
            let inputs = |device: &Device| {
                let mut random = ChaCha8Rng::seed_from_u64(0);
                Vec::from_iter(vectors.iter().map(|&(length, scale)| {
                    upload(
                        (0..length).map(|_| scale * random.random_range(1.0..2.0)).collect(),
                        [length],
                        device,
                    )
                }))
            };
            let outputs = gpu::apply(rule, &inputs(&adapter.device)).expect("the device has the bindings");
            for (actual, expected) in outputs.into_iter().zip(rule.by_tensors(&inputs(&Device::flex()))) {
                let (actual, expected) = (download(actual), download(expected));
                let largest = expected.iter().fold(0.0, |largest, number| number.abs().max(largest));
                assert_eq!(actual.len(), expected.len());
                assert!(
                    actual.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-5 * largest),
                    "{rule:?}"
                );
            }
        }
    }
}
