//! The Laplacian regulariser alone: a plain burn model and burn's Adam fill a mesh in from a few vertices.

use burn::{
    module::Param,
    optim::{AdamConfig, GradientsParams},
    prelude::*,
};
use msino_burn::{Channels, Jet, LaplacianRegularizer};
use msino_geometry::{Surface, TriangleMesh};

fn main() {
    let (surface, device) = (Surface::Mesh(TriangleMesh::icosphere(2)), Device::flex().autodiff());
    let height = Jet::at_vertices(&surface, Channels::VALUE, &device).value().narrow(1, 2, 1);
    let regularizer = LaplacianRegularizer::new(&surface, 1e-3, &device);

    // The model is a free number at each of the 162 vertices, and only the first 42 have labels.
    let mut values = Param::from_tensor(height.zeros_like());
    let mut adam = AdamConfig::new().init();
    for _ in 0..500 {
        let misfit = (values.val() - height.clone()).narrow(0, 0, 42).square().mean();
        let loss = misfit + regularizer.forward(values.val());
        let gradients = GradientsParams::from_grads(loss.backward(), &values);
        values = adam.step(0.02, values, gradients);
    }

    let error: f32 = (values.val() - height).abs().max().into_scalar();
    println!("the largest error, over all vertices, is {error:.4}");
    assert!(error < 0.02);
}
