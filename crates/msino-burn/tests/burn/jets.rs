//! Layers and the loss on real manifolds.

use burn::{
    module::Module,
    nn::LinearConfig,
    optim::{AdamConfig, GradientsParams},
    tensor::Device,
};
use msino_burn::{Activation, Architecture, Channels, Jet, JetLayer, SobolevLabels, SobolevLoss};
use msino_geometry::{Hyperbolic, Manifold, Se3, So3, Sphere};

use crate::{oracle, support::*};

pub fn sample(manifold: &dyn Manifold, count: usize) -> Vec<f64> {
    let (mut points, random) = (vec![0.0; count * manifold.point_length()], &mut generator(7));
    points.chunks_mut(manifold.point_length()).for_each(|point| manifold.sample(random, point));
    points
}

#[test]
fn a_network_gives_the_derivatives_along_geodesics() {
    let manifolds: [&dyn Manifold; 4] =
        [&Sphere::new(2, 1.5).unwrap(), &So3, &Se3::new(2.0).unwrap(), &Hyperbolic::new(3).unwrap()];
    for manifold in manifolds {
        let (dimension, inputs, point) =
            (manifold.dimension(), manifold.embedding_dimension(), sample(manifold, 1));
        let shape = Architecture::new(inputs, 2);
        let network = shape.init(2.0, &mut generator(0), &Device::flex());
        let output =
            network.forward_jet(Jet::seeds(manifold, &point, Channels::all(dimension), &Device::flex()));

        let parameters = numbers(network.parameters());
        let (mut gradient, mut laplacian) = (Vec::new(), vec![0.0; 2]);
        for axis in 0..dimension {
            let (first, second) = oracle::differences(1e-3, |t| {
                let tangent: Vec<f64> =
                    (0..dimension).map(|other| if other == axis { t } else { 0.0 }).collect();
                let (mut reached, mut seeds) = (point.clone(), vec![0.0; (dimension + 2) * inputs]);
                manifold.exp(&point, &tangent, &mut reached);
                manifold.seeds(&reached, &mut seeds);
                oracle::evaluate(shape, &parameters, &seeds[..inputs])
            });
            gradient.extend(first);
            laplacian = oracle::moved(&laplacian, &second, 1.0);
        }
        assert_close(&numbers(output.gradient().unwrap()), &gradient, 1e-5, "gradient");
        assert_close(&numbers(output.laplacian().unwrap()), &laplacian, 1e-5, "laplacian");
    }
}

#[test]
fn a_linear_function_is_a_harmonic_of_degree_one() {
    let sphere = Sphere::new(2, 1.0).unwrap();
    for device in devices() {
        let layer = LinearConfig::new(3, 4).with_bias(false).init(&device);
        let output = layer.forward_jet(Jet::seeds(&sphere, &sample(&sphere, 20), Channels::all(2), &device));
        assert_close(
            &numbers(output.laplacian().unwrap()),
            &numbers(output.value() * -2.0),
            1e-6,
            "laplacian",
        );
    }
}

#[test]
fn activations_are_accurate_far_from_zero() {
    let inputs: Vec<f64> = (-400..=400).map(|step| f64::from(step) * 0.75).collect();
    for activation in [Activation::Sine, Activation::Tanh, Activation::Silu, Activation::Softplus] {
        let shape = Architecture { inputs: 1, width: 1, depth: 1, outputs: 1, activation };
        let (parameters, seeds) =
            ([1.0, 0.0, 1.0, 0.0], [inputs.clone(), vec![1.0; 801], vec![0.0; 801]].concat());
        let expected = oracle::jets(shape, Channels::all(1), &parameters, &seeds);
        for device in devices() {
            let jet = Jet::new(tensor(&seeds, [3, 801, 1], &device), Channels::all(1));
            let network = msino_burn::JetNetwork::from_parameters(shape, &tensor(&parameters, [4], &device));
            for (actual, expected) in numbers(network.forward_jet(jet).stack()).iter().zip(&expected) {
                assert!(
                    (actual - expected).abs() < 5e-7 * expected.abs().max(1.0),
                    "{activation:?}: {actual} for {expected}"
                );
            }
        }
    }
}

#[test]
fn missing_labels_and_weights_enter_the_loss() {
    for device in devices() {
        let output = Jet::new(tensor(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [3, 2, 1], &device), Channels::all(1));
        let labels = SobolevLabels::new(tensor(&[f64::NAN, 0.0], [2, 1], &device))
            .with_gradients(tensor(&[1.0, f64::NAN], [1, 2, 1], &device))
            .with_weights(tensor(&[0.5, 1.5], [2], &device));
        let loss = SobolevLoss { lambda: 3.0, beta: 0.1 }.forward(&output, &labels);
        let expected = (0.5 * (3.0 * 4.0 + 0.1 * 25.0) + 1.5 * (4.0 + 0.1 * 36.0)) / 2.0;
        assert_close(&numbers(loss), &[expected], 1e-6, "loss");
    }
}

#[test]
fn the_module_trains_under_a_burn_optimizer() {
    let (sphere, device) = (Sphere::new(2, 1.0).unwrap(), Device::flex().autodiff());
    let seeds = Jet::seeds(&sphere, &sample(&sphere, 64), Channels::gradient(2), &device);
    let height = Jet::new(seeds.stack().narrow(2, 2, 1), seeds.channels());
    let labels = SobolevLabels::new(height.value()).with_gradients(height.gradient().unwrap());
    let mut network = Architecture::new(3, 1).init(1.0, &mut generator(0), &device);
    assert_eq!(network.num_params(), network.architecture().parameter_count());
    let (mut optimizer, mut losses) = (AdamConfig::new().init(), Vec::new());
    for _ in 0..100 {
        let loss =
            SobolevLoss { lambda: 1.0, beta: 0.0 }.forward(&network.forward_jet(seeds.clone()), &labels);
        losses.extend(numbers(loss.clone()));
        let gradients = GradientsParams::from_grads(loss.backward(), &network);
        network = optimizer.step(3e-3, network, gradients);
    }
    assert!(losses[99] < 0.01 * losses[0], "{losses:?}");
}
