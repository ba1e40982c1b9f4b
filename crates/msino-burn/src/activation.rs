//! Smooth activations and their jet rules, as tensor operations.

use burn::tensor::{Tensor, activation::sigmoid};
use serde::{Deserialize, Serialize};

use crate::{Jet, JetLayer};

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

    /// How the output jet changes when the input jet moves along `change`.
    pub(crate) fn push(self, input: &Jet, change: &Jet) -> Jet {
        let (z, tangents, laplacian) = input.split();
        let (dz, tangent_changes, laplacian_change) = change.split();
        let [_, first, second, third] = self.derivatives(z);
        let value = first.clone() * dz.clone();
        let Some((tangents, changes)) = tangents.zip(tangent_changes) else {
            return Jet::join(value, None, None);
        };
        let laplacian = laplacian.zip(laplacian_change).map(|(y, dy)| {
            let energy = tangents.clone().square().sum_dim(0);
            let cross = (tangents.clone() * changes.clone()).sum_dim(0);
            first.clone() * dy
                + (second.clone() * y + third * energy) * dz.clone()
                + second.clone() * cross * 2.0
        });
        Jet::join(value, Some(first * changes + second * dz * tangents), laplacian)
    }
}

impl JetLayer for Activation {
    fn forward_jet(&self, input: Jet) -> Jet {
        let (z, tangents, laplacian) = input.split();
        let [value, first, second, _] = self.derivatives(z);
        let laplacian = laplacian
            .zip(tangents.clone())
            .map(|(y, tangents)| first.clone() * y + second * tangents.square().sum_dim(0));
        Jet::join(value, tangents.map(|tangents| first * tangents), laplacian)
    }
}
