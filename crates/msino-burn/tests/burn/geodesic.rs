//! The loss for outputs that are rotations.

use std::f64::consts::PI;

use burn::tensor::{Device, Tensor};
use msino_burn::{
    Architecture, Channels, FusedPasses, GeodesicObjective, Jet, Objective, Passes, SobolevLabels,
    SobolevLoss, SobolevObjective, geodesic_loss,
};
use msino_geometry::So3;

use crate::{jets::sample, optimizers::points, support::*};

#[test]
fn it_is_the_squared_angle_with_a_finite_gradient_at_both_ends() {
    let angles = [0.0, 1e-9, 0.01, 0.19, 0.21, 1.0, 2.5, PI - 1e-7, PI];
    let turned: Vec<f64> =
        angles.iter().flat_map(|angle| So3::group_exp(&[0.6 * angle, 0.0, 0.8 * angle])).collect();
    for device in devices().into_iter().map(Device::autodiff) {
        let predicted = tensor(&turned, [9, 9], &device).require_grad();
        let losses =
            geodesic_loss(predicted.clone(), tensor(&So3::group_exp(&[0.0; 3]).repeat(9), [9, 9], &device));
        let gradient = numbers(predicted.grad(&losses.clone().sum().backward()).unwrap());
        let losses = numbers(losses);
        assert!(gradient.iter().all(|number| number.is_finite()) && losses.is_sorted());
        assert!(dot(&gradient[72..], &gradient[72..]) > 1.0, "a half turn must still pull");
        for (loss, angle) in losses.iter().zip(angles).take(7) {
            assert!((loss - angle * angle).abs() <= 2e-5 * angle * angle + 1e-12, "{loss} at {angle}");
        }
    }
}

#[test]
fn the_objective_has_the_gradient_that_autodiff_gives() {
    let (device, shape) = (Device::flex(), Architecture { width: 8, ..Architecture::new(3, 9) });
    let (passes, seeds) =
        (FusedPasses::new(shape), Jet::new(tensor(&points(40), [1, 40, 3], &device), Channels::VALUE));
    let rotations = tensor(&sample(&So3, 40), [40, 9], &device);
    let labels = SobolevLoss { lambda: 0.0, beta: 0.0 }
        .targets(&SobolevLabels::new(rotations.clone()), Channels::VALUE);
    let parameters = shape.initial_parameters(2.0, &mut generator(0), &device);
    let (terms, gradient) = GeodesicObjective(SobolevObjective {
        passes,
        seeds: seeds.clone(),
        labels,
        sparse_terms: Vec::new(),
    })
    .gradient(&parameters);

    let tracked: Tensor<1> = parameters.autodiff().require_grad();
    let loss = geodesic_loss(passes.forward(&tracked, &seeds).value(), rotations).mean() * 2.0;
    assert_close(&numbers(gradient), &numbers(tracked.grad(&loss.backward()).unwrap()), 1e-5, "gradient");
    assert_close(&numbers(terms), &numbers(loss), 1e-5, "loss");
}
