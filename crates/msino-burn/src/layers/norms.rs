//! Jet rules of burn's normalising layers.

use burn::{
    module::Param,
    nn::{LayerNorm, RmsNorm},
    tensor::{Device, Tensor},
};

use crate::{Jet, JetLayer, vectors::download};

/// Divides each row by its root mean square, and multiplies it by `gain`.
fn normalize(input: Jet, epsilon: f64, gain: &Param<Tensor<1>>) -> Jet {
    let gain = Jet::parameter(gain, input.channels());
    input.clone() * (input.square().mean() + epsilon).sqrt().recip() * gain
}

/// burn keeps ε private, but the layer maps (t, −t) to ±t/√(t² + ε).
fn epsilon(norm: &LayerNorm) -> f64 {
    const PROBE: f32 = 1e-9;
    let (mut probe, host) = (norm.clone(), Device::flex());
    (probe.gamma, probe.beta) = (Param::from_tensor(Tensor::ones([2], &host)), None);
    let image = download(probe.forward(Tensor::<2>::from_data([[PROBE, -PROBE]], &host)))[0];
    f64::from(PROBE).powi(2) * (image.powi(-2) - 1.0)
}

impl JetLayer for LayerNorm {
    fn forward_jet(&self, input: Jet) -> Jet {
        let channels = input.channels();
        let scaled = normalize(input.clone() - input.mean(), epsilon(self), &self.gamma);
        self.beta.iter().fold(scaled, |scaled, shift| scaled + Jet::parameter(shift, channels))
    }
}

impl JetLayer for RmsNorm {
    fn forward_jet(&self, input: Jet) -> Jet {
        normalize(input, self.epsilon, &self.gamma)
    }
}
