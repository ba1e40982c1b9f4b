//! The quantities that the paper's theory is stated in.

use burn::tensor::Tensor;
use faer::{Mat, Side};
use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::{
    Architecture, Channels, FusedPasses, Jet, Newton, Objective, Optimizer, Passes, SpectralCap,
    vectors::{dot, download, random_signs, total},
};

/// Lanczos iterations for each Hessian spectrum.
const LANCZOS_ITERATIONS: usize = 24;
/// Conjugate gradients in each Newton step whose contraction is measured.
const NEWTON_ITERATIONS: usize = 8;

/// The paper's constants beside what can be measured, at one set of parameters on one batch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Diagnostics {
    /// S(θ), from [`layerwise_norm`].
    pub layerwise_norm: f64,
    /// The manifold's constant C, as given.
    pub curvature_constant: f64,
    /// The paper's L_sob = C·(1 + λ)·S. It is not a bound.
    pub paper_smoothness: f64,
    /// The paper's constant for Lie groups, (1 + λ) times [`frobenius_norm`]. Nor is this.
    pub frobenius_smoothness: f64,
    /// L, the largest eigenvalue of the Gauss-Newton matrix.
    pub measured_smoothness: f64,
    /// The decrease from a gradient step of 1/L, over the ‖∇‖²/2L that the descent lemma promises.
    /// The lemma holds here if this is at least one.
    pub descent_ratio: f64,
    /// The same for a step of 1/L_sob.
    pub paper_descent_ratio: f64,
    /// μ = ‖∇‖²/(2·loss), the Polyak-Łojasiewicz ratio if the least loss is zero.
    pub pl_ratio: f64,
    /// σ², the mean squared distance of a minibatch's gradient from their mean. `None` with fewer
    /// than two minibatches.
    pub gradient_variance: Option<f64>,
    /// σ²/2μ, the loss at which plain minibatch steps of 1/L stall.
    pub noise_floor: Option<f64>,
    /// The Hessian's extreme eigenvalues.
    pub hessian: HessianRange,
    /// How far the Hessian stays positive along a random line. `None`, which is usual, if there is
    /// no convex neighbourhood.
    pub convexity_radius: Option<f64>,
    /// The loss after two Newton steps δ₁ and δ₂, over the loss after the first.
    pub loss_ratio: f64,
    /// ‖δ₂‖/‖δ₁‖.
    pub step_ratio: f64,
    /// ‖δ₂‖/‖δ₁‖², which stays bounded where convergence is quadratic.
    pub quadratic_step_ratio: f64,
}

/// What [`Diagnostics::measure`] needs beside the objective.
#[derive(Clone, Copy)]
pub struct DiagnosticContext<'a> {
    /// The network's shape.
    pub architecture: Architecture,
    /// The objective's seeds.
    pub seeds: &'a Jet,
    /// Minibatches like those of training; none for a full batch.
    pub minibatches: &'a [&'a dyn Objective],
    /// The weight of the gradient term.
    pub lambda: f64,
    /// The manifold's C, or one on a flat space.
    pub curvature_constant: f64,
}

impl Diagnostics {
    /// Measures everything, for the cost of about 200 gradients.
    pub fn measure(
        objective: &dyn Objective,
        parameters: &Tensor<1>,
        context: DiagnosticContext,
        random: &mut dyn Rng,
    ) -> Self {
        let DiagnosticContext { architecture, seeds, minibatches, lambda, curvature_constant } = context;
        let loss_at = |at: &Tensor<1>| download(objective.terms(at)).iter().sum::<f64>();
        let (loss, gradient) = (loss_at(parameters), objective.gradient(parameters).1);
        let slope = dot(&gradient, &gradient);
        let descent_ratio = |constant: f64| {
            (loss - loss_at(&(parameters.clone() - gradient.clone() / constant))) * 2.0 * constant / slope
        };

        let layerwise_norm = layerwise_norm(architecture, parameters);
        let paper_smoothness = curvature_constant * (1.0 + lambda) * layerwise_norm;
        let measured_smoothness =
            download(SpectralCap::new(objective, parameters, &|vector| vector, random).estimate())[0];
        let (pl_ratio, variance) = (
            slope / (2.0 * loss),
            (minibatches.len() > 1).then(|| gradient_variance(minibatches, parameters)),
        );

        let hessian = hessian_range(objective, parameters, LANCZOS_ITERATIONS, random);
        let line = random_signs(parameters.dims(), random, parameters) / (parameters.dims()[0] as f64).sqrt();
        let convexity_radius = (hessian.least > 0.0).then(|| {
            let is_convex = |radius: &f64| {
                hessian_range(
                    objective,
                    &(parameters.clone() + line.clone() * *radius),
                    LANCZOS_ITERATIONS,
                    random,
                )
                .least
                    > 0.0
            };
            [1e-3, 1e-2, 0.1, 1.0].into_iter().take_while(is_convex).last().unwrap_or(0.0)
        });

        let mut newton = Newton::new(parameters.clone(), NEWTON_ITERATIONS, random.next_u64());
        let [(first_loss, first), (second_loss, second)] = [(); 2].map(|()| {
            let before = newton.parameters();
            newton.step(objective, objective, 1.0);
            let step = newton.parameters() - before;
            (loss_at(&newton.parameters()), dot(&step, &step).sqrt())
        });
        Self {
            layerwise_norm,
            curvature_constant,
            paper_smoothness,
            frobenius_smoothness: (1.0 + lambda)
                * frobenius_norm(&FusedPasses::new(architecture), parameters, seeds),
            measured_smoothness,
            descent_ratio: descent_ratio(measured_smoothness),
            paper_descent_ratio: descent_ratio(paper_smoothness),
            pl_ratio,
            gradient_variance: variance,
            noise_floor: variance.map(|variance| variance / (2.0 * pl_ratio)),
            hessian,
            convexity_radius,
            loss_ratio: second_loss / first_loss,
            step_ratio: second / first,
            quadratic_step_ratio: second / (first * first),
        }
    }
}

/// The paper's S(θ): the product of the layers' spectral norms, and at least one.
pub fn layerwise_norm(architecture: Architecture, parameters: &Tensor<1>) -> f64 {
    let parameters = download(parameters.clone());
    let norms = architecture.layers().map(|layer| {
        let weights = Mat::from_fn(layer.inputs, layer.outputs, |row, column| {
            parameters[layer.offset + row * layer.outputs + column]
        });
        let values = weights.is_all_finite().then(|| weights.singular_values().ok()).flatten();
        values.map_or(f64::INFINITY, |values| values[0])
    });
    norms.product::<f64>().max(1.0)
}

/// The mean over the seeds of ‖∂u/∂θ‖², the squared Frobenius norm of the values' Jacobian.
pub fn frobenius_norm(passes: &dyn Passes, parameters: &Tensor<1>, seeds: &Jet) -> f64 {
    let seeds = Jet::new(seeds.value().unsqueeze(), Channels::VALUE);
    let zeros = passes.forward(parameters, &seeds).stack().zeros_like();
    let [_, batch, outputs] = zeros.dims();
    // A sample's gradient in a layer is the outer product of its input, with a one, and its adjoint.
    let squares = (0..outputs).flat_map(|output| {
        let adjoints = zeros.clone().slice_fill([0..1, 0..batch, output..output + 1], 1.0);
        let layers = passes.record(parameters, &seeds, adjoints).into_iter();
        layers
            .map(|layer| total((layer.inputs.square().sum_dim(2) + 1.0) * layer.adjoints.square().sum_dim(2)))
    });
    download(Tensor::cat(squares.collect(), 0)).iter().sum::<f64>() / batch as f64
}

/// σ², the mean squared distance of a batch's gradient from the mean over `batches`. It needs two.
fn gradient_variance(batches: &[&dyn Objective], parameters: &Tensor<1>) -> f64 {
    let gradients = Tensor::stack::<2>(batches.iter().map(|batch| batch.gradient(parameters).1).collect(), 0);
    download(total((gradients.clone() - gradients.mean_dim(0)).square()))[0] / (batches.len() - 1) as f64
}

/// The extreme eigenvalues of a Hessian. Both estimates lie inside the true range.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HessianRange {
    /// The least, which is negative where the loss is not convex.
    pub least: f64,
    /// The greatest.
    pub greatest: f64,
}

/// Estimates the Hessian's extreme eigenvalues by this many Lanczos iterations.
pub fn hessian_range(
    objective: &dyn Objective,
    parameters: &Tensor<1>,
    iterations: usize,
    random: &mut dyn Rng,
) -> HessianRange {
    let [length] = parameters.dims();
    let mut basis = vec![random_signs([length], random, parameters) / (length as f64).sqrt()];
    let (mut diagonal, mut beside) = (Vec::new(), Vec::new());
    while let Some(latest) =
        basis.get(diagonal.len()).filter(|_| diagonal.len() < iterations.clamp(1, length))
    {
        let mut image = objective.hessian(parameters, latest);
        diagonal.push(dot(latest, &image));
        let (before, rows) = (dot(&image, &image).sqrt(), Tensor::stack::<2>(basis.clone(), 0));
        // Twice against the whole basis, since rounding soon undoes orthogonality.
        for _ in 0..2 {
            let overlaps = (rows.clone() * image.clone().unsqueeze()).sum_dim(1);
            image = image - (rows.clone() * overlaps).sum_dim(0).reshape([-1]);
        }
        let after = dot(&image, &image).sqrt();
        if after > 1e-5 * before {
            beside.push(after);
            basis.push(image / after);
        }
    }
    let entry = |row: usize, column: usize| match row.checked_sub(column) {
        Some(0) => diagonal[row],
        Some(1) => beside[column],
        _ => 0.0,
    };
    let tridiagonal = Mat::from_fn(diagonal.len(), diagonal.len(), entry);
    let values =
        tridiagonal.is_all_finite().then(|| tridiagonal.self_adjoint_eigenvalues(Side::Lower).ok()).flatten();
    let values = values.unwrap_or(vec![f64::NAN]);
    HessianRange { least: values[0], greatest: values[values.len() - 1] }
}
