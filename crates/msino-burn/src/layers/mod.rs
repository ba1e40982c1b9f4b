//! burn modules that carry jets.

mod activations;
mod network;
mod norms;

use burn::{module::Param, nn::Linear};
pub use network::JetNetwork;

use crate::{Jet, tape::Tape};

/// A layer that maps the jet of its input to the jet of its output.
///
/// burn's `Linear`, `LayerNorm`, `RmsNorm` and smooth activations implement it. A module of your own
/// composes those and the arithmetic of [`Jet`]:
///
/// ```
/// use burn::{nn::{Linear, LinearConfig}, prelude::*};
/// use msino_burn::{Channels, Jet, JetLayer};
///
/// #[derive(Module, Debug)]
/// struct Residual {
///     linear: Linear,
/// }
///
/// impl JetLayer for Residual {
///     fn forward_jet(&self, input: Jet) -> Jet {
///         input.clone() + self.linear.forward_jet(input).tanh()
///     }
/// }
///
/// let device = Device::flex();
/// let block = Residual { linear: LinearConfig::new(8, 8).init(&device) };
/// let output = block.forward_jet(Jet::new(Tensor::ones([4, 10, 8], &device), Channels::all(2)));
/// assert_eq!(output.laplacian().unwrap().dims(), [10, 8]);
/// ```
pub trait JetLayer {
    /// Applies the layer, and the chain rule to every derivative.
    ///
    /// # Shapes
    ///
    /// - input: `[channels, batch, inputs]`
    /// - output: `[channels, batch, outputs]`
    ///
    /// # Panics
    ///
    /// If the jet carries a Laplacian and the layer has no second derivative, as ReLU has none.
    fn forward_jet(&self, input: Jet) -> Jet;
}

impl JetLayer for Linear {
    fn forward_jet(&self, input: Jet) -> Jet {
        let changes = (Tape::change(&self.weight), self.bias.as_ref().and_then(Tape::change));
        let output = input.clone().affine(self.weight.val(), self.bias.as_ref().map(Param::val), changes);
        Tape::tap(self.weight.id, &input, output)
    }
}

/// The layers, one after another.
impl<L: JetLayer> JetLayer for [L] {
    fn forward_jet(&self, input: Jet) -> Jet {
        self.iter().fold(input, |jet, layer| layer.forward_jet(jet))
    }
}
