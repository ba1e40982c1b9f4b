//! Jet rules of burn's activations.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use burn::{
    nn::activation::{
        Activation as AnyActivation, Elu, Gelu, LeakyRelu, LogSigmoid, Mish, Relu, SiLU, Sigmoid, Softplus,
        SwiGlu, Tanh, Tanhshrink,
    },
    tensor::Tensor,
};

use crate::{Activation, Jet, JetLayer};

/// Implements [`JetLayer`] for each layer by an expression.
macro_rules! rules {
    ($($layer:ty: |$this:pat_param, $input:ident| $output:expr,)*) => {$(
        impl JetLayer for $layer {
            fn forward_jet(&self, $input: Jet) -> Jet {
                let $this = self;
                $output
            }
        }
    )*};
}

rules! {
    Tanh: |_, x| x.tanh(),
    Sigmoid: |_, x| x.sigmoid(),
    SiLU: |_, x| Activation::Silu.forward_jet(x),
    Softplus: |layer, x| softplus(x * layer.beta) / layer.beta,
    LogSigmoid: |_, x| -softplus(-x),
    Mish: |_, x| x.clone() * softplus(x).tanh(),
    Tanhshrink: |_, x| x.clone() - x.tanh(),
    Gelu: |layer, x| (gelu_gate(x.clone(), layer.approximate) + 1.0) * x * 0.5,
    SwiGlu: |layer, x| {
        SiLU.forward_jet(layer.linear_inner.forward_jet(x.clone())) * layer.linear_outer.forward_jet(x)
    },
    Relu: |layer, x| kinked("ReLU", x, |z| [layer.forward(z.clone()), z.zeros_like(), z.zeros_like()]),
    LeakyRelu: |layer, x| kinked("leaky ReLU", x, |z| {
        [layer.forward(z.clone()), z.full_like(layer.negative_slope), z.zeros_like()]
    }),
    Elu: |layer, x| kinked("ELU", x, |z| {
        let slope = z.clone().clamp_max(0.0).exp() * layer.alpha;
        [layer.forward(z), slope.clone(), slope]
    }),
    AnyActivation: |any, x| match any {
        AnyActivation::Identity(_) => x,
        AnyActivation::Tanh(layer) => layer.forward_jet(x),
        AnyActivation::Sigmoid(layer) => layer.forward_jet(x),
        AnyActivation::Softplus(layer) => layer.forward_jet(x),
        AnyActivation::Gelu(layer) => layer.forward_jet(x),
        AnyActivation::SwiGlu(layer) => layer.forward_jet(x),
        AnyActivation::Relu(layer) => layer.forward_jet(x),
        AnyActivation::LeakyRelu(layer) => layer.forward_jet(x),
        AnyActivation::Elu(layer) => layer.forward_jet(x),
        other => panic!("{other:?} is not smooth and has no jet rule; use tanh, SiLU, GELU or softplus"),
    },
}

fn softplus(input: Jet) -> Jet {
    Activation::Softplus.forward_jet(input)
}

/// erf(x/√2), or the tanh of a cubic that stands in for it.
fn gelu_gate(input: Jet, is_approximate: bool) -> Jet {
    if is_approximate {
        (input.clone() * (input.square() * 0.044_715 + 1.0) * (FRAC_2_SQRT_PI * FRAC_1_SQRT_2)).tanh()
    } else {
        (input * FRAC_1_SQRT_2).erf()
    }
}

/// An activation that is the identity above zero. `rule` gives its values, and its first two
/// derivatives below zero.
fn kinked(name: &str, input: Jet, rule: impl FnOnce(Tensor<3>) -> [Tensor<3>; 3]) -> Jet {
    assert!(
        !input.channels().laplacian,
        "{name} has no second derivative, which the Laplacian needs; use tanh, SiLU, GELU or softplus"
    );
    input.chain(|z| {
        let (above, [value, first, second]) = (z.clone().greater_scalar(0.0), rule(z));
        let second = second.mask_fill(above.clone(), 0.0);
        [value, first.mask_fill(above, 1.0), second.clone(), second]
    })
}
