//! The chain rule, and the elementary functions of jets.

use std::f64::consts::{FRAC_2_SQRT_PI, FRAC_PI_2};

use burn::tensor::Tensor;

use super::{Jet, arithmetic::multiply};
use crate::{Activation, JetLayer};

impl Jet {
    /// Applies a function f to every number, given f, f′, f″ and f‴ at the values.
    ///
    /// ```
    /// use burn::tensor::{Device, Tensor};
    /// use msino_burn::{Channels, Jet};
    ///
    /// let x = Jet::new(Tensor::from_data([[[0.0]], [[1.0]], [[0.0]]], &Device::flex()), Channels::all(1));
    /// let cosh = x.chain(|z| [z.clone().cosh(), z.clone().sinh(), z.clone().cosh(), z.sinh()]);
    /// assert_eq!(cosh.laplacian().unwrap().into_scalar::<f32>(), 1.0);
    /// ```
    pub fn chain(self, derivatives: impl FnOnce(Tensor<3>) -> [Tensor<3>; 4]) -> Self {
        let [value, first, second, third] = derivatives(self.split().0);
        let change = self.change.clone().map(|change| {
            let slope = self
                .clone()
                .map(Tensor::without_autodiff)
                .compose([first.clone(), second.clone(), third].map(Tensor::without_autodiff));
            multiply(slope.stack, change, self.channels)
        });
        Self { change, ..self.compose([value, first, second]) }
    }

    /// Δf(z) = f′Δz + f″|∇z|².
    fn compose(&self, [value, first, second]: [Tensor<3>; 3]) -> Self {
        let (_, tangents, laplacian) = self.split();
        let laplacian = (laplacian.zip(tangents.clone()))
            .map(|(y, tangents)| first.clone() * y + second * tangents.square().sum_dim(0));
        Self::join(value, tangents.map(|tangents| first * tangents), laplacian)
    }

    /// The sine.
    pub fn sin(self) -> Self {
        Activation::Sine.forward_jet(self)
    }

    /// The cosine.
    pub fn cos(self) -> Self {
        (self + FRAC_PI_2).sin()
    }

    /// The hyperbolic tangent.
    pub fn tanh(self) -> Self {
        Activation::Tanh.forward_jet(self)
    }

    /// The logistic function.
    pub fn sigmoid(self) -> Self {
        ((self * 0.5).tanh() + 1.0) * 0.5
    }

    /// The exponential.
    pub fn exp(self) -> Self {
        self.chain(|z| {
            let power = z.exp();
            std::array::from_fn(|_| power.clone())
        })
    }

    /// The natural logarithm.
    pub fn log(self) -> Self {
        self.chain(|z| {
            let first = z.clone().recip();
            let square = first.clone().square();
            [z.log(), first.clone(), -square.clone(), square * first * 2.0]
        })
    }

    /// The square.
    pub fn square(self) -> Self {
        self.clone() * self
    }

    /// The reciprocal.
    pub fn recip(self) -> Self {
        self.power(-1.0, Tensor::recip)
    }

    /// The square root.
    pub fn sqrt(self) -> Self {
        self.power(0.5, Tensor::sqrt)
    }

    /// A power of positive values.
    pub fn powf(self, exponent: f64) -> Self {
        self.power(exponent, |z| z.powf_scalar(exponent))
    }

    fn power(self, exponent: f64, function: impl FnOnce(Tensor<3>) -> Tensor<3>) -> Self {
        self.chain(|z| {
            let (value, inverse) = (function(z.clone()), z.recip());
            let first = value.clone() * inverse.clone() * exponent;
            let second = first.clone() * inverse.clone() * (exponent - 1.0);
            [value, first, second.clone(), second * inverse * (exponent - 2.0)]
        })
    }

    /// The error function.
    pub fn erf(self) -> Self {
        self.chain(|z| {
            let square = z.clone().square();
            let first = (-square.clone()).exp() * FRAC_2_SQRT_PI;
            [z.clone().erf(), first.clone(), z * first.clone() * -2.0, (square * 4.0 - 2.0) * first]
        })
    }

    /// The inverse tangent.
    pub fn atan(self) -> Self {
        self.chain(|z| {
            let square = z.clone().square();
            let first = (square.clone() + 1.0).recip();
            let bend = first.clone().square();
            [z.clone().atan(), first.clone(), z * bend.clone() * -2.0, (square * 6.0 - 2.0) * bend * first]
        })
    }
}
