//! The parts beneath `msino::fit`: seeds, a Sobolev objective and the capped optimiser, on SO(3).

use burn::tensor::Device;
use msino_burn::{
    Architecture, Batching, Channels, FusedPasses, Jet, MetricDescent, Optimizer, SobolevLabels, SobolevLoss,
    SobolevObjective,
};
use msino_geometry::{Manifold, So3};
use rand::{SeedableRng, rngs::ChaCha8Rng};

fn main() {
    let (device, mut random) = (Device::flex(), ChaCha8Rng::seed_from_u64(0));
    let mut rotations = vec![0.0; 512 * 9];
    rotations.chunks_mut(9).for_each(|rotation| So3.sample(&mut random, rotation));
    let seeds = Jet::seeds(&So3, &rotations, Channels::gradient(3), &device);

    // The labels are the squared first entry of each matrix, and its gradient.
    let (entry, slopes) = (seeds.value().narrow(1, 0, 1), seeds.stack().slice([1..4, 0..512, 0..1]));
    let labels = SobolevLabels::new(entry.clone().square()).with_gradients(entry.unsqueeze() * slopes * 2.0);

    let architecture = Architecture::new(9, 1);
    let objective = SobolevObjective {
        passes: FusedPasses::new(architecture),
        labels: SobolevLoss { lambda: 1.0, beta: 0.0 }.targets(&labels, seeds.channels()),
        seeds,
        sparse_terms: Vec::new(),
    };
    let parameters = architecture.initial_parameters(1.0, &mut random, &device);
    let mut optimizer = MetricDescent::new(parameters, Batching::Full, 0);
    for step in 1..=200 {
        optimizer.step(&objective, &objective, 1.0);
        if step % 50 == 0 {
            println!("step {step}: loss {:.2e}", optimizer.progress().terms.iter().sum::<f64>());
        }
    }
}
