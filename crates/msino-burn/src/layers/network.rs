//! The fused network as a burn module.

use burn::{
    module::{Module, Param},
    nn::Linear,
    tensor::Tensor,
};

use crate::{Architecture, FusedPasses, Jet, JetLayer, Passes, tape::Tape};

/// A multilayer perceptron on jets, made by [`Architecture::init`]. See the [crate's example](crate).
#[derive(Module, Debug)]
pub struct JetNetwork {
    layers: Vec<Linear>,
    #[module(skip)]
    architecture: Architecture,
}

impl JetNetwork {
    /// The module that holds these flat parameters.
    pub fn from_parameters(architecture: Architecture, parameters: &Tensor<1>) -> Self {
        let layers = architecture.layers().map(|layer| {
            let (weight, bias) = layer.split(parameters);
            Linear {
                weight: Param::from_tensor(weight.detach()),
                bias: Some(Param::from_tensor(bias.detach())),
            }
        });
        Self { layers: layers.collect(), architecture }
    }

    /// The network's shape.
    pub fn architecture(&self) -> Architecture {
        self.architecture
    }

    /// The flat parameters. Their gradient flows back to the module's own.
    pub fn parameters(&self) -> Tensor<1> {
        let parts = self.layers.iter().flat_map(|layer| {
            let weight = layer.weight.val().reshape([-1]);
            [Some(weight), layer.bias.as_ref().map(Param::val)]
        });
        Tensor::cat(parts.flatten().collect(), 0)
    }
}

impl JetLayer for JetNetwork {
    /// One fused node of the graph, differentiable in the parameters and in the input.
    fn forward_jet(&self, input: Jet) -> Jet {
        if !Tape::is_mounted() {
            return FusedPasses::new(self.architecture).forward(&self.parameters(), &input);
        }
        // An optimiser wants to see inside.
        let (first, later) = self.layers.split_first().expect("a network has a layer");
        let activation = self.architecture.activation;
        later
            .iter()
            .fold(first.forward_jet(input), |jet, layer| layer.forward_jet(activation.forward_jet(jet)))
    }
}
