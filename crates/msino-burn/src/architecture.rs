//! The shape of a multilayer perceptron and the layout of its parameters.

use std::f64::consts::PI;

use burn::tensor::{Device, Tensor};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use crate::{Activation, JetNetwork, vectors::upload};

/// The shape of a multilayer perceptron.
///
/// Its parameters are one flat vector. Each layer in turn holds a row-major
/// `[inputs + 1, outputs]` matrix whose last row is the bias.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Architecture {
    /// The width of the seeds.
    pub inputs: usize,
    /// The units in each hidden layer.
    pub width: usize,
    /// The number of hidden layers.
    pub depth: usize,
    /// The number of outputs.
    pub outputs: usize,
    /// The activation after each hidden layer.
    pub activation: Activation,
}

/// One layer's matrix within the flat parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Layer {
    pub inputs: usize,
    pub outputs: usize,
    pub offset: usize,
    /// Where the layer's inputs, then its adjoints, start in a row of recorded layers.
    pub record_offset: usize,
}

impl Layer {
    /// This layer's weight and bias.
    pub fn split(self, parameters: &Tensor<1>) -> (Tensor<2>, Tensor<1>) {
        let weights = self.inputs * self.outputs;
        let weight = parameters.clone().narrow(0, self.offset, weights);
        let bias = parameters.clone().narrow(0, self.offset + weights, self.outputs);
        (weight.reshape([self.inputs, self.outputs]), bias)
    }
}

impl Architecture {
    /// A sine network with three hidden layers of 64 units.
    pub fn new(inputs: usize, outputs: usize) -> Self {
        Self { inputs, width: 64, depth: 3, outputs, activation: Activation::Sine }
    }

    /// The length of the flat parameter vector.
    pub fn parameter_count(&self) -> usize {
        self.layers().map(|layer| (layer.inputs + 1) * layer.outputs).sum()
    }

    /// Random flat parameters.
    ///
    /// For inputs of unit length, the first layer's waves have about `frequency` radians per unit.
    pub fn initial_parameters(&self, frequency: f64, random: &mut dyn Rng, device: &Device) -> Tensor<1> {
        let mut parameters = Vec::with_capacity(self.parameter_count());
        for (index, layer) in self.layers().enumerate() {
            let (gain, bias_bound) = if index == 0 { (frequency, PI) } else { (1.0, 0.1) };
            let weight_bound = gain * (3.0 / layer.inputs as f64).sqrt();
            for (count, bound) in [(layer.inputs * layer.outputs, weight_bound), (layer.outputs, bias_bound)]
            {
                parameters.extend((0..count).map(|_| (bound * random.random_range(-1.0..1.0)) as f32));
            }
        }
        upload(parameters, [self.parameter_count()], device)
    }

    /// A burn module with [random parameters](Self::initial_parameters).
    pub fn init(&self, frequency: f64, random: &mut dyn Rng, device: &Device) -> JetNetwork {
        JetNetwork::from_parameters(*self, &self.initial_parameters(frequency, random, device))
    }

    /// Layer `index`, where layer `depth` gives the outputs.
    pub(crate) fn layer(&self, index: usize) -> Layer {
        self.layers().nth(index).expect("a network has depth + 1 layers")
    }

    pub(crate) fn layers(&self) -> impl Iterator<Item = Layer> + use<> {
        let shape = *self;
        (0..=shape.depth).scan((0, 0), move |(offset, record_offset), index| {
            let layer = Layer {
                inputs: if index == 0 { shape.inputs } else { shape.width },
                outputs: if index == shape.depth { shape.outputs } else { shape.width },
                offset: *offset,
                record_offset: *record_offset,
            };
            *offset += (layer.inputs + 1) * layer.outputs;
            *record_offset += layer.inputs + layer.outputs;
            Some(layer)
        })
    }
}
