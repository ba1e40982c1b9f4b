//! Your own residual network, trained on values and covariant gradients on SO(3) with no learning rate.

use burn::{
    nn::{LayerNorm, LayerNormConfig, Linear, LinearConfig},
    prelude::*,
};
use msino_burn::{Batching, Channels, Jet, JetLayer, ModuleOptimizer, SobolevLabels, SobolevLoss};
use msino_geometry::{Manifold, So3};
use rand::{SeedableRng, rngs::StdRng};

#[derive(Module, Debug)]
struct Network {
    input: Linear,
    norm: LayerNorm,
    hidden: Linear,
    output: Linear,
}

impl JetLayer for Network {
    fn forward_jet(&self, points: Jet) -> Jet {
        let x = self.input.forward_jet(points).sin();
        let x = x.clone() + self.hidden.forward_jet(self.norm.forward_jet(x)).tanh();
        self.output.forward_jet(x)
    }
}

/// Random rotations, labelled with the values and gradients of R₁₁·R₂₂ + R₃₁.
fn batch(count: usize, random: &mut StdRng, device: &Device) -> (Jet, SobolevLabels) {
    let mut rotations = vec![0.0; count * 9];
    rotations.chunks_mut(9).for_each(|rotation| So3.sample(random, rotation));
    let seeds = Jet::seeds(&So3, &rotations, Channels::gradient(3), device);
    let entry = |index| seeds.clone().narrow(index, 1);
    let labels = SobolevLabels::from_jet(&(entry(0) * entry(4) + entry(6)));
    (seeds, labels)
}

fn main() {
    // Any of burn's devices will do: `Device::default()` takes a GPU when burn's `wgpu` feature is on.
    let on_gpu = std::env::args().any(|argument| argument == "--gpu");
    let device = if on_gpu { Device::default() } else { Device::flex() }.autodiff();
    let mut random = StdRng::seed_from_u64(0);
    device.seed(0);
    let mut network = Network {
        input: LinearConfig::new(9, 32).init(&device),
        norm: LayerNormConfig::new(32).init(&device),
        hidden: LinearConfig::new(32, 32).init(&device),
        output: LinearConfig::new(32, 1).init(&device),
    };

    let (seeds, labels) = batch(256, &mut random, &device);
    let loss = SobolevLoss { lambda: 0.5, beta: 0.0 };
    let mut optimizer = ModuleOptimizer::metric(Batching::Full);
    for _ in 0..100 {
        network =
            optimizer.step(network, |network| loss.residuals(&network.forward_jet(seeds.clone()), &labels));
    }

    let (seeds, labels) = batch(256, &mut random, &device);
    let unseen: f32 = loss.forward(&network.forward_jet(seeds), &labels).into_scalar();
    println!(
        "loss on {device:?}: {:.1e} in training, {unseen:.1e} on new rotations",
        optimizer.progress().loss()
    );
    assert!(unseen < 1e-3);
}
