//! A least-squares loss, before its squares are summed.

use burn::tensor::{DType, Tensor};

use crate::{Channels, Jet, loss::channel_sums, vectors::total};

/// Numbers whose squares add up to a loss, which a [`ModuleOptimizer`](crate::ModuleOptimizer) lowers.
///
/// [`SobolevLoss::residuals`](crate::SobolevLoss::residuals) makes them, and so does `into` on any
/// [`Jet`] or tensor.
///
/// ```
/// use burn::tensor::{Device, Tensor};
/// use msino_burn::Residuals;
///
/// let errors = Tensor::<1>::from_data([1.0, 2.0], &Device::flex());
/// let residuals = Residuals::from(errors.clone()).and(errors * 2.0);
/// assert_eq!(residuals.loss().into_scalar::<f32>(), 25.0);
/// ```
#[derive(Clone, Debug)]
pub struct Residuals(Vec<Jet>);

impl Residuals {
    /// These and some more.
    pub fn and(mut self, more: impl Into<Self>) -> Self {
        self.0.extend(more.into().0);
        self
    }

    /// The sum of their squares, for burn's autodiff.
    pub fn loss(&self) -> Tensor<1> {
        total(self.terms())
    }

    /// The loss of each channel of each part, in order.
    pub fn terms(&self) -> Tensor<1> {
        Tensor::cat(
            self.0.iter().map(|part| channel_sums(part.stack().cast(DType::F32).square())).collect(),
            0,
        )
    }

    /// All of them in one vector.
    pub(crate) fn flat(&self) -> Tensor<1> {
        self.flatten(Jet::stack)
    }

    /// J·v in the same order, as far as the jet rules carried it.
    pub(crate) fn flat_change(&self) -> Tensor<1> {
        self.flatten(Jet::change_or_zero)
    }

    fn flatten(&self, stack: fn(&Jet) -> Tensor<3>) -> Tensor<1> {
        Tensor::cat(self.0.iter().map(|part| stack(part).cast(DType::F32).reshape([-1])).collect(), 0)
    }
}

impl From<Jet> for Residuals {
    fn from(jet: Jet) -> Self {
        Self(vec![jet])
    }
}

impl<const D: usize> From<Tensor<D>> for Residuals {
    fn from(tensor: Tensor<D>) -> Self {
        Jet::new(tensor.reshape([1, -1, 1]), Channels::VALUE).into()
    }
}
