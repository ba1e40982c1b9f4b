//! The three-term Sobolev loss.

use burn::tensor::Tensor;

use crate::{Channels, Jet, Residuals, vectors::total};

/// The mean over samples of |u − z|² + λ·|∇u − ∇z|² + β·|Δu − Δz|², where Δz is zero
/// unless it is labelled.
///
/// ```
/// use burn::tensor::{Device, Tensor};
/// use msino_burn::{Channels, Jet, SobolevLabels, SobolevLoss};
///
/// let device = Device::flex();
/// let output = Jet::new(Tensor::ones([4, 10, 1], &device), Channels::all(2));
/// let labels = SobolevLabels::new(Tensor::zeros([10, 1], &device))
///     .with_gradients(Tensor::zeros([2, 10, 1], &device));
/// let loss = SobolevLoss { lambda: 0.5, beta: 0.25 }.forward(&output, &labels);
/// assert!((loss.into_scalar::<f32>() - (1.0 + 0.5 * 2.0 + 0.25)).abs() < 1e-6);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SobolevLoss {
    /// The weight λ of the gradient term.
    pub lambda: f64,
    /// The weight β of the Laplacian term.
    pub beta: f64,
}

/// What a batch should give. NaN marks a missing label, which adds nothing to the loss.
#[derive(Clone, Debug)]
pub struct SobolevLabels {
    values: Tensor<2>,
    gradients: Option<Tensor<3>>,
    laplacians: Option<Tensor<2>>,
    weights: Option<Tensor<1>>,
}

impl SobolevLabels {
    /// Value labels, `[batch, outputs]`.
    pub fn new(values: Tensor<2>) -> Self {
        Self { values, gradients: None, laplacians: None, weights: None }
    }

    /// The values and gradients of a known function's jet.
    pub fn from_jet(jet: &Jet) -> Self {
        Self { gradients: jet.gradient(), ..Self::new(jet.value()) }
    }

    /// Adds gradient labels in the seeds' frame, `[dimension, batch, outputs]`.
    pub fn with_gradients(self, gradients: Tensor<3>) -> Self {
        Self { gradients: Some(gradients), ..self }
    }

    /// Adds Laplacian labels, `[batch, outputs]`. Without them the β term pulls Δu to zero.
    pub fn with_laplacians(self, laplacians: Tensor<2>) -> Self {
        Self { laplacians: Some(laplacians), ..self }
    }

    /// Multiplies each sample's terms by its weight, `[batch]`. Weights that average one over the
    /// whole data keep a minibatch's loss unbiased.
    pub fn with_weights(self, weights: Tensor<1>) -> Self {
        Self { weights: Some(weights), ..self }
    }
}

/// A loss of the form Σ `weights`·(output − `targets`)², over `[channels, batch, outputs]`.
#[derive(Clone, Debug)]
pub struct WeightedTargets {
    /// What each channel should be.
    pub targets: Tensor<3>,
    /// The weight of each squared residual.
    pub weights: Tensor<3>,
}

impl WeightedTargets {
    /// Changes the value channel so that at these `values` its gradient grows by `adjoints`, and
    /// returns the loss that it had.
    pub(crate) fn absorb(&mut self, values: Tensor<3>, adjoints: Tensor<3>) -> Tensor<1> {
        let weight = 1.0 / values.dims()[1] as f64;
        let residuals = values.clone() - self.targets.clone().narrow(0, 0, 1);
        let weighted = residuals.clone() * self.weights.clone().narrow(0, 0, 1);
        let targets = values - (weighted.clone() + adjoints / 2.0) / weight;
        self.targets = self.targets.clone().slice_assign(0..1, targets);
        self.weights = self.weights.clone().slice_fill(0..1, weight);
        total(weighted * residuals)
    }

    /// The loss of each channel.
    pub fn channel_losses(&self, output: &Jet) -> Tensor<1> {
        channel_sums((output.stack() - self.targets.clone()).square() * self.weights.clone())
    }
}

pub(crate) fn channel_sums(stack: Tensor<3>) -> Tensor<1> {
    stack.flatten::<2>(1, 2).sum_dim(1).reshape([-1])
}

impl SobolevLoss {
    /// The loss of a network's output, for burn's autodiff.
    ///
    /// A term is left out if the jet lacks its channels.
    pub fn forward(&self, output: &Jet, labels: &SobolevLabels) -> Tensor<1> {
        total(self.targets(labels, output.channels()).channel_losses(output))
    }

    /// The same loss for a [`ModuleOptimizer`](crate::ModuleOptimizer), with a term for each channel.
    pub fn residuals(&self, output: &Jet, labels: &SobolevLabels) -> Residuals {
        let WeightedTargets { targets, weights } = self.targets(labels, output.channels());
        let factors = weights.sqrt();
        (output.clone() - Jet::new(targets, output.channels())).linear(|stack| stack * factors.clone()).into()
    }

    /// The same loss as targets and weights for jets with these channels.
    pub fn targets(&self, labels: &SobolevLabels, channels: Channels) -> WeightedTargets {
        let ([batch, outputs], device) = (labels.values.dims(), labels.values.device());
        let full = |channels, number| {
            Tensor::full([channels, batch, outputs], number, (&device, labels.values.dtype()))
        };
        let mut terms = vec![(labels.values.clone().unsqueeze(), 1.0)];
        if channels.tangents > 0 {
            terms.push(match &labels.gradients {
                Some(gradients) => (gradients.clone(), self.lambda),
                None => (full(channels.tangents, 0.0), 0.0),
            });
        }
        if channels.laplacian {
            terms
                .push((labels.laplacians.clone().map_or_else(|| full(1, 0.0), Tensor::unsqueeze), self.beta));
        }
        let weights = terms.iter().map(|(targets, weight)| full(targets.dims()[0], weight / batch as f64));
        let mut weights = Tensor::cat(weights.collect(), 0);
        if let Some(sample_weights) = &labels.weights {
            weights = weights * sample_weights.clone().reshape([1, batch, 1]);
        }
        let targets = Tensor::cat(terms.into_iter().map(|term| term.0).collect(), 0);
        let missing = targets.clone().is_nan();
        WeightedTargets {
            targets: targets.mask_fill(missing.clone(), 0.0),
            weights: weights.mask_fill(missing, 0.0),
        }
    }
}
