//! The smooth activations that our kernels know.

use burn::{
    backend::Dispatch,
    tensor::{Tensor, activation::sigmoid},
};
use serde::{Deserialize, Serialize};

use crate::{
    Jet, JetLayer,
    extension::{KernelOps, Kernels},
    fused::contract::{Pass, Rule},
};

/// An activation with three continuous derivatives, which training a Laplacian needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Activation {
    /// sin z.
    #[default]
    Sine,
    /// tanh z.
    Tanh,
    /// z / (1 + e⁻ᶻ).
    Silu,
    /// ln(1 + eᶻ).
    Softplus,
}

impl Activation {
    /// σ, σ′, σ″ and σ‴ at `z`.
    fn derivatives(self, z: Tensor<3>) -> [Tensor<3>; 4] {
        let logistic = |z: Tensor<3>| {
            let s = sigmoid(z);
            let first: Tensor<3> = s.clone() * (1.0 - s.clone());
            let second: Tensor<3> = first.clone() * (1.0 - s.clone() * 2.0);
            [s, first, second]
        };
        match self {
            Self::Sine => {
                let (sine, cosine) = (z.clone().sin(), z.cos());
                [sine.clone(), cosine.clone(), -sine, -cosine]
            }
            Self::Tanh => {
                let t = z.tanh();
                let s: Tensor<3> = 1.0 - t.clone().square();
                let third = s.clone() * (t.clone().square() * 6.0 - 2.0);
                [t.clone(), s.clone(), t * s * -2.0, third]
            }
            Self::Silu => {
                let [s, first, second] = logistic(z.clone());
                let third = first.clone() * (1.0 - first.clone() * 6.0);
                [
                    z.clone() * s.clone(),
                    s + z.clone() * first.clone(),
                    first * 2.0 + z.clone() * second.clone(),
                    second * 3.0 + z * third,
                ]
            }
            Self::Softplus => {
                let [s, first, second] = logistic(z.clone());
                // Subtracting the larger exponent avoids overflow and leaves the slope exact at 0.
                let shift = z.clone().detach().clamp_min(0.0);
                let value = ((z - shift.clone()).exp() + (-shift.clone()).exp()).log() + shift;
                [value, s, first, second]
            }
        }
    }

    /// The rule as tensor operations, which is the fused op's reference.
    pub(crate) fn forward_tensors(self, input: Jet) -> Jet {
        input.chain(|z| self.derivatives(z))
    }
}

impl JetLayer for Activation {
    /// One fused node of the graph, where the backend has our kernels.
    fn forward_jet(&self, input: Jet) -> Jet {
        let (stack, channels) = (input.stack(), input.channels());
        if !Kernels::take(&stack) {
            return self.forward_tensors(input);
        }
        let run = |pass, stack: Tensor<3>, operand: Tensor<3>| {
            let rule = Rule { activation: *self, channels, pass };
            Tensor::from_dispatch(Dispatch::activation(stack.into_dispatch(), operand.into_dispatch(), rule))
        };
        let mut output = Jet::new(run(Pass::Forward, stack.clone(), stack.clone()), channels);
        output.change = input.change.map(|change| run(Pass::Push, stack.without_autodiff(), change));
        output
    }
}
