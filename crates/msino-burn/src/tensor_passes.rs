//! The passes as ordinary tensor operations: the reference for the fused kernels.

use burn::tensor::Tensor;

use crate::{
    Architecture, Jet, LayerRecord, Passes,
    tape::Tap,
    vectors::{leaf, total},
};

/// A network's [`Passes`] by jet rules and burn's autodiff. It runs on every backend and shape.
#[derive(Clone, Copy, Debug)]
pub struct TensorPasses {
    architecture: Architecture,
}

impl TensorPasses {
    /// The passes of a network of this shape.
    pub fn new(architecture: Architecture) -> Self {
        Self { architecture }
    }

    /// The forward pass, where `tap` sees each linear layer's input and may replace its output.
    fn tapped(
        &self,
        parameters: &Tensor<1>,
        direction: Option<&Tensor<1>>,
        seeds: &Jet,
        mut tap: impl FnMut(&Jet, Jet) -> Jet,
    ) -> Jet {
        let mut jet = seeds.clone();
        for (index, layer) in self.architecture.layers().enumerate() {
            if index > 0 {
                jet = self.architecture.activation.forward_tensors(jet);
            }
            let (weight, bias) = layer.split(parameters);
            let changes = direction.map(|direction| layer.split(direction)).unzip();
            jet = tap(&jet, jet.clone().affine(weight, Some(bias), changes));
        }
        jet
    }
}

impl Passes for TensorPasses {
    fn forward(&self, parameters: &Tensor<1>, seeds: &Jet) -> Jet {
        self.tapped(parameters, None, seeds, |_, output| output)
    }

    fn push(&self, parameters: &Tensor<1>, seeds: &Jet, direction: &Tensor<1>) -> Tensor<3> {
        self.tapped(parameters, Some(direction), seeds, |_, output| output).change_or_zero()
    }

    fn pull(&self, parameters: &Tensor<1>, seeds: &Jet, adjoints: Tensor<3>) -> Tensor<1> {
        let parameters = leaf(parameters.clone()).require_grad();
        let output = self.forward(&parameters, &seeds.clone().map(leaf));
        let gradients = total(output.stack() * leaf(adjoints)).backward();
        parameters.grad(&gradients).expect("the output depends on the parameters")
    }

    fn record(&self, parameters: &Tensor<1>, seeds: &Jet, adjoints: Tensor<3>) -> Vec<LayerRecord> {
        let mut taps = Vec::new();
        let output =
            self.tapped(&leaf(parameters.clone()), None, &seeds.clone().map(leaf), |input, output| {
                let (tap, output) = Tap::attach(input, output);
                taps.push(tap);
                output
            });
        let gradients = total(output.stack() * leaf(adjoints)).backward();
        let records = taps.into_iter().map(|Tap { inputs, zero }| LayerRecord {
            inputs,
            adjoints: zero.grad(&gradients).expect("the output depends on every layer"),
        });
        records.collect()
    }
}
