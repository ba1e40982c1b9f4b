//! A space of your own: the positive numbers, where distance is the logarithm of a ratio.

use std::error::Error;

use burn::tensor::Device;
use msino_burn::{
    Architecture, Batching, Channels, Jet, JetLayer, ModuleOptimizer, SobolevLabels, SobolevLoss,
};
use msino_geometry::{CurvatureBounds, Embedding, Manifold, check_manifold};
use rand::{Rng, RngExt, SeedableRng, rngs::StdRng};

struct Positive;

/// All that a network needs: the embedding ln x, its derivative along the unit vector, and its Laplacian.
impl Embedding for Positive {
    fn dimension(&self) -> usize {
        1
    }
    fn point_length(&self) -> usize {
        1
    }
    fn embedding_dimension(&self) -> usize {
        1
    }
    fn seeds(&self, point: &[f64], seeds: &mut [f64]) {
        seeds.copy_from_slice(&[point[0].ln(), 1.0, 0.0]);
    }
}

/// Geodesics let `check_manifold` test those seeds.
impl Manifold for Positive {
    fn exp(&self, point: &[f64], tangent: &[f64], reached: &mut [f64]) {
        reached[0] = point[0] * tangent[0].exp();
    }
    fn log(&self, from: &[f64], to: &[f64], tangent: &mut [f64]) {
        tangent[0] = (to[0] / from[0]).ln();
    }
    fn transport(&self, _: &[f64], _: &[f64], vector: &[f64], carried: &mut [f64]) {
        carried[0] = vector[0];
    }
    fn sample(&self, random: &mut dyn Rng, point: &mut [f64]) {
        point[0] = random.random_range(0.1..10.0);
    }
    fn curvature_bounds(&self) -> CurvatureBounds {
        CurvatureBounds::FLAT
    }
    fn injectivity_radius(&self) -> f64 {
        f64::INFINITY
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    check_manifold(&Positive, 0)?;

    // Learn x/(1 + x), the logistic function of ln x, from seven values and slopes.
    let device = Device::flex().autodiff();
    let seeds = Jet::seeds(&Positive, &[0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0], Channels::gradient(1), &device);
    let (labels, loss) =
        (SobolevLabels::from_jet(&seeds.clone().sigmoid()), SobolevLoss { lambda: 1.0, beta: 0.0 });
    let mut network = Architecture::new(1, 1).init(0.5, &mut StdRng::seed_from_u64(0), &device);
    let mut optimizer = ModuleOptimizer::metric(Batching::Full);
    for _ in 0..100 {
        network =
            optimizer.step(network, |network| loss.residuals(&network.forward_jet(seeds.clone()), &labels));
    }

    let value: f32 =
        network.forward_jet(Jet::seeds(&Positive, &[3.0], Channels::VALUE, &device)).value().into_scalar();
    println!("at 3: {value:.4}, where the truth is 0.75");
    assert!((value - 0.75).abs() < 2e-3);
    Ok(())
}
