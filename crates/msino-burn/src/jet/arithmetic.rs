//! Sums, products and rearrangements of jets. A batch or width of one broadcasts.

use std::ops::{Add, Div, Mul, Neg, Sub};

use burn::tensor::Tensor;

use super::{Channels, Jet};

impl Jet {
    /// Joins jets side by side.
    ///
    /// # Panics
    ///
    /// If there are none, or their channels differ.
    pub fn cat(jets: Vec<Self>) -> Self {
        let channels = jets[0].channels;
        jets.iter().for_each(|jet| jet.expect_channels(channels));
        let batch = jets.iter().map(|jet| jet.stack.dims()[1]).max().unwrap_or(1);
        let join = |part: &dyn Fn(&Self) -> Tensor<3>| {
            let parts = jets.iter().map(|jet| part(jet).expand([channels.count(), batch, jet.width()]));
            Tensor::cat(parts.collect(), 2)
        };
        let moves = jets.iter().any(|jet| jet.change.is_some());
        Self { stack: join(&Self::stack), channels, change: moves.then(|| join(&Self::change_or_zero)) }
    }

    /// `length` of the columns, from `start`.
    pub fn narrow(self, start: usize, length: usize) -> Self {
        self.linear(|stack| stack.narrow(2, start, length))
    }

    /// The sum of the columns, with a width of one.
    pub fn sum(self) -> Self {
        self.linear(|stack| stack.sum_dim(2))
    }

    /// The mean of the columns, with a width of one.
    pub fn mean(self) -> Self {
        let width = self.width() as f64;
        self.sum() / width
    }

    /// The jet of `x·weight + bias`, where `changes` move those two.
    pub(crate) fn affine(
        self,
        weight: Tensor<2>,
        bias: Option<Tensor<1>>,
        changes: (Option<Tensor<2>>, Option<Tensor<1>>),
    ) -> Self {
        let ([channels, batch, inputs], outputs) = (self.stack.dims(), weight.dims()[1]);
        let product = |stack: Tensor<3>, weight: Tensor<2>| {
            stack.reshape([channels * batch, inputs]).matmul(weight).reshape([channels, batch, outputs])
        };
        let offset = |bias: Tensor<1>| self.channels.lift(bias.unsqueeze());
        let changes = [
            self.change.clone().map(|change| product(change, weight.clone().without_autodiff())),
            changes.0.map(|change| product(self.stack().without_autodiff(), change)),
            changes.1.map(|change| offset(change).expand([channels, batch, outputs])),
        ];
        Self {
            stack: bias.map(offset).into_iter().fold(product(self.stack(), weight), Tensor::add),
            change: changes.into_iter().flatten().reduce(Tensor::add),
            ..self
        }
    }

    fn expect_channels(&self, channels: Channels) {
        assert_eq!(self.channels, channels, "the jets carry different derivatives");
    }
}

/// The product rule: Δ(ab) = aΔb + bΔa + 2∇a·∇b.
pub(super) fn multiply(left: Tensor<3>, right: Tensor<3>, channels: Channels) -> Tensor<3> {
    let ((a, a_tangents, a_laplacian), (b, b_tangents, b_laplacian)) =
        (Jet::new(left, channels).split(), Jet::new(right, channels).split());
    let leibniz = |(of_a, of_b): (Tensor<3>, Tensor<3>)| of_a * b.clone() + of_b * a.clone();
    let tangents = a_tangents.zip(b_tangents);
    let laplacian = (a_laplacian.zip(b_laplacian).zip(tangents.clone()))
        .map(|(laplacians, (of_a, of_b))| leibniz(laplacians) + (of_a * of_b).sum_dim(0) * 2.0);
    Jet::join(a.clone() * b.clone(), tangents.map(leibniz), laplacian).stack
}

impl Add for Jet {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        other.expect_channels(self.channels);
        let stack = self.stack + other.stack;
        let change = self.change.into_iter().chain(other.change).reduce(Tensor::add);
        Self { change: change.map(|change| change.expand(stack.dims())), stack, channels: self.channels }
    }
}

impl Mul for Jet {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let channels = self.channels;
        other.expect_channels(channels);
        let changes = [(self.change, &other.stack), (other.change, &self.stack)].into_iter().filter_map(
            |(change, factor)| Some(multiply(change?, factor.clone().without_autodiff(), channels)),
        );
        let change = changes.reduce(Tensor::add);
        Self { stack: multiply(self.stack, other.stack, channels), channels, change }
    }
}

impl Neg for Jet {
    type Output = Self;

    fn neg(self) -> Self {
        self.linear(Tensor::neg)
    }
}

impl Sub for Jet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Div for Jet {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        self.mul(other.recip())
    }
}

impl Add<f64> for Jet {
    type Output = Self;

    fn add(self, number: f64) -> Self {
        let offset = Tensor::full([1, 1, 1], number, (&self.stack.device(), self.stack.dtype()));
        Self { stack: self.stack + self.channels.lift(offset), ..self }
    }
}

impl Sub<f64> for Jet {
    type Output = Self;

    fn sub(self, number: f64) -> Self {
        self + -number
    }
}

impl Mul<f64> for Jet {
    type Output = Self;

    fn mul(self, number: f64) -> Self {
        self.linear(|stack| stack * number)
    }
}

impl Div<f64> for Jet {
    type Output = Self;

    fn div(self, number: f64) -> Self {
        self.linear(|stack| stack / number)
    }
}
