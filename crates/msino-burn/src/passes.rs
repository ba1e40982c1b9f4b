//! What an optimiser may ask of a network.

use burn::tensor::Tensor;

use crate::{Jet, KeptValues, MetricBlock, WeightedTargets, loss::channel_sums, objective::with_bias_column};

/// What one linear layer saw during a pull.
#[derive(Clone, Debug)]
pub struct LayerRecord {
    /// The layer's input jets, `[channels, batch, inputs]`.
    pub inputs: Tensor<3>,
    /// The adjoints of its output jets, `[channels, batch, outputs]`.
    pub adjoints: Tensor<3>,
}

impl LayerRecord {
    pub(crate) fn into_block(self) -> MetricBlock {
        MetricBlock::from_rows(with_bias_column(self.inputs).flatten(0, 1), self.adjoints.flatten(0, 1))
    }
}

/// A network's outputs on a batch of seeds, and their Jacobian J in the flat parameters.
///
/// Outputs, adjoints and weights are all `[channels, batch, outputs]`.
pub trait Passes {
    /// The output jet.
    fn forward(&self, parameters: &Tensor<1>, seeds: &Jet) -> Jet;

    /// J·`direction`.
    fn push(&self, parameters: &Tensor<1>, seeds: &Jet, direction: &Tensor<1>) -> Tensor<3>;

    /// Jᵀ·`adjoints`.
    fn pull(&self, parameters: &Tensor<1>, seeds: &Jet, adjoints: Tensor<3>) -> Tensor<1>;

    /// Each layer's inputs and adjoints during a pull.
    fn record(&self, parameters: &Tensor<1>, seeds: &Jet, adjoints: Tensor<3>) -> Vec<LayerRecord>;

    /// The Kronecker product that each layer's [record](Self::record) gives.
    fn kronecker_blocks(&self, parameters: &Tensor<1>, seeds: &Jet, adjoints: Tensor<3>) -> Vec<MetricBlock> {
        self.record(parameters, seeds, adjoints).into_iter().map(LayerRecord::into_block).collect()
    }

    /// The weighted squared error of each channel, and the gradient of their sum.
    fn squared_loss(
        &self,
        parameters: &Tensor<1>,
        seeds: &Jet,
        labels: &WeightedTargets,
    ) -> (Tensor<1>, Tensor<1>) {
        let residuals = self.forward(parameters, seeds).stack() - labels.targets.clone();
        let weighted = labels.weights.clone() * residuals.clone();
        let gradient = self.pull(parameters, seeds, weighted.clone() * 2.0);
        (channel_sums(weighted * residuals), gradient)
    }

    /// The Gauss-Newton matrix of that loss times `direction`: 2·Jᵀ·`weights`·J·`direction`.
    fn gauss_newton(
        &self,
        parameters: &Tensor<1>,
        seeds: &Jet,
        weights: &Tensor<3>,
        direction: &Tensor<1>,
    ) -> Tensor<1> {
        let pushed = self.push(parameters, seeds, direction);
        self.pull(parameters, seeds, pushed * weights.clone() * 2.0)
    }

    /// The [squared loss](Self::squared_loss) and its [Gauss-Newton product](Self::gauss_newton), which can
    /// share a forward pass.
    fn squared_loss_and_gauss_newton(
        &self,
        parameters: &Tensor<1>,
        seeds: &Jet,
        labels: &WeightedTargets,
        direction: &Tensor<1>,
    ) -> ((Tensor<1>, Tensor<1>), Tensor<1>) {
        (
            self.squared_loss(parameters, seeds, labels),
            self.gauss_newton(parameters, seeds, &labels.weights, direction),
        )
    }

    /// The [squared loss](Self::squared_loss), with labels that are made from the outputs at `points`.
    ///
    /// The points have values alone, and begin with the samples of `seeds`, which can so reuse their forward pass.
    fn squared_loss_after(
        &self,
        parameters: &Tensor<1>,
        seeds: &Jet,
        points: &Jet,
        _room: &KeptValues,
        labels: &mut dyn FnMut(Tensor<3>) -> WeightedTargets,
    ) -> (Tensor<1>, Tensor<1>) {
        self.squared_loss(parameters, seeds, &labels(self.forward(parameters, points).stack()))
    }
}
