//! A loss for outputs that are rotations.

use burn::tensor::Tensor;
use rand::Rng;

use crate::{MetricBlock, Objective, Passes, SobolevObjective, loss::channel_sums};

/// Beyond this squared half-chord (an angle of about 0.81π), the loss goes on along its tangent.
const KNEE: f64 = 0.912;
/// The angle is halved this often, which leaves it small enough for a short series.
const HALVINGS: i32 = 4;

/// The squared angle θ² as a function of x = sin²(θ/2), and its derivative.
///
/// It avoids the arcsine, which is singular at 0 under the root, and off by 10⁻⁴ on GPUs.
fn squared_angle<const D: usize>(x: Tensor<D>) -> (Tensor<D>, Tensor<D>) {
    let within = x.clone().clamp_max(KNEE);
    let (mut small, mut cosines) = (within.clone(), x.ones_like());
    for _ in 0..HALVINGS {
        let cosine = (-small.clone() + 1.0).sqrt();
        (small, cosines) = (small / (cosine.clone() * 2.0 + 2.0), cosines * cosine);
    }
    let series = small.clone() * ((small.clone() * (32.0 / 45.0) + 4.0 / 3.0) * small.clone() + 4.0);
    let slope = ((small.clone() * (32.0 / 15.0) + 8.0 / 3.0) * small + 4.0) / cosines;
    (series * 4f64.powi(HALVINGS) + slope.clone() * (x - within), slope)
}

/// The squared geodesic distance θ² between row-major 3 × 3 matrices.
///
/// It is computed from the chord ‖A − B‖ = 2√2·sin(θ/2), so `predicted` need not be a rotation.
/// Past 0.81π it continues linearly in the squared chord. Both it and its gradient are therefore
/// finite everywhere, at 0 and at π included.
///
/// # Shapes
///
/// - predicted, rotations: `[batch, 9]`
/// - output: `[batch]`
pub fn geodesic_loss(predicted: Tensor<2>, rotations: Tensor<2>) -> Tensor<1> {
    squared_angle((predicted - rotations).square().sum_dim(1) / 8.0).0.reshape([-1])
}

/// A Sobolev objective of nine outputs, with [`geodesic_loss`] as its value term.
///
/// The term is scaled to equal the squared error for small angles. Its curvature is that of the
/// squared error with each sample reweighted to give the same gradient.
#[derive(Clone, Debug)]
pub struct GeodesicObjective<P>(pub SobolevObjective<P>);

impl<P: Passes + Clone> GeodesicObjective<P> {
    /// The squared-error objective whose weights give the same gradient here, and what to add to its
    /// value term.
    fn reweighted(&self, parameters: &Tensor<1>) -> (SobolevObjective<P>, Tensor<1>) {
        let SobolevObjective { passes, seeds, labels, .. } = &self.0;
        let residuals = passes.forward(parameters, seeds).stack() - labels.targets.clone();
        let x = residuals.narrow(0, 0, 1).square().sum_dim(2) / 8.0;
        let (value, slope) = squared_angle(x.clone());
        let weights = labels.weights.clone().narrow(0, 0, 1);
        let excess = channel_sums((value - slope.clone() * x) * weights.clone().mean_dim(2) * 2.0);
        let mut labels = labels.clone();
        labels.weights = labels.weights.slice_assign(0..1, weights * slope / 4.0);
        (SobolevObjective { labels, ..self.0.clone() }, excess)
    }
}

fn add_to_first(terms: Tensor<1>, excess: Tensor<1>) -> Tensor<1> {
    terms.clone().slice_assign(0..1, terms.narrow(0, 0, 1) + excess)
}

impl<P: Passes + Clone> Objective for GeodesicObjective<P> {
    fn terms(&self, parameters: &Tensor<1>) -> Tensor<1> {
        let (objective, excess) = self.reweighted(parameters);
        add_to_first(objective.terms(parameters), excess)
    }

    fn gradient(&self, parameters: &Tensor<1>) -> (Tensor<1>, Tensor<1>) {
        let (objective, excess) = self.reweighted(parameters);
        let (terms, gradient) = objective.gradient(parameters);
        (add_to_first(terms, excess), gradient)
    }

    fn gauss_newton(&self, parameters: &Tensor<1>, direction: &Tensor<1>) -> Tensor<1> {
        self.reweighted(parameters).0.gauss_newton(parameters, direction)
    }

    fn hessian(&self, parameters: &Tensor<1>, direction: &Tensor<1>) -> Tensor<1> {
        self.reweighted(parameters).0.hessian(parameters, direction)
    }

    fn metric_blocks(&self, parameters: &Tensor<1>, random: &mut dyn Rng) -> Vec<MetricBlock> {
        self.0.metric_blocks(parameters, random)
    }
}
