//! Poisson's equation on the sphere, Δu = f with u = 1 at the north pole, against its exact solution.

use std::error::Error;

use burn::tensor::Device;
use msino_burn::{Architecture, Batching, Channels, Jet, JetLayer, JetNetwork, ModuleOptimizer, Residuals};
use msino_geometry::{Manifold, Sphere};
use rand::{SeedableRng, rngs::StdRng};

const POINTS: usize = 400;

/// The spherical harmonics z and xyz, whose Laplacians are −2 and −12 times themselves.
fn harmonics(seeds: &Jet) -> (Jet, Jet) {
    let [x, y, z] = [0, 1, 2].map(|axis| seeds.value_jet().narrow(axis, 1));
    (z.clone(), x * y * z)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (sphere, device, mut random) =
        (Sphere::new(2, 1.0)?, Device::flex().autodiff(), StdRng::seed_from_u64(0));
    let mut network = Architecture { width: 32, ..Architecture::new(3, 1) }.init(1.5, &mut random, &device);
    let [seeds, unseen] = [(); 2].map(|()| {
        let mut points = vec![0.0; 3 * POINTS];
        points.chunks_mut(3).for_each(|point| sphere.sample(&mut random, point));
        Jet::seeds(&sphere, &points, Channels::all(2), &device)
    });
    let pole = Jet::seeds(&sphere, &[0.0, 0.0, 1.0], Channels::VALUE, &device);

    let (low, high) = harmonics(&seeds);
    let source = low * -2.0 - high * 24.0;
    let residuals = |network: &JetNetwork| {
        let laplacian =
            network.forward_jet(seeds.clone()).laplacian_jet().expect("the seeds have a Laplacian");
        let equation = (laplacian - source.clone()) / (POINTS as f64).sqrt();
        Residuals::from(equation).and(network.forward_jet(pole.clone()) - 1.0)
    };
    let mut optimizer = ModuleOptimizer::metric(Batching::Full);
    for _ in 0..300 {
        network = optimizer.step(network, residuals);
    }

    let (low, high) = harmonics(&unseen);
    let error: f32 =
        (network.forward_jet(unseen).value() - (low + high * 2.0).value()).abs().max().into_scalar();
    println!("the largest error against u = z + 2xyz is {error:.1e}");
    assert!(error < 2e-3);
    Ok(())
}
