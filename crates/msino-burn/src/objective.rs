//! A least-squares loss as the optimisers see it.

use burn::tensor::Tensor;
use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::{
    Jet, KeptValues, Passes, SparseOperator, WeightedTargets, state,
    vectors::{random_signs, total},
};

/// Rows (channels × samples) that the Kronecker factors are estimated from. Steadier factors allow longer
/// steps, so a large batch gives half of its rows, up to the second number.
pub(crate) const FACTOR_ROWS: usize = 4096;
const MOST_FACTOR_ROWS: usize = 8192;

/// The length of the parameter step in a difference, near the cube root of `f32`'s precision.
pub(crate) const DIFFERENCE_STEP: f64 = 4e-3;

/// A sum of squared residuals of flat parameters.
pub trait Objective {
    /// The terms of the loss, which add up to it.
    fn terms(&self, parameters: &Tensor<1>) -> Tensor<1>;

    /// The terms, and the gradient of their sum.
    fn gradient(&self, parameters: &Tensor<1>) -> (Tensor<1>, Tensor<1>);

    /// The Gauss-Newton matrix G times `direction`.
    fn gauss_newton(&self, parameters: &Tensor<1>, direction: &Tensor<1>) -> Tensor<1>;

    /// The [gradient](Self::gradient) and the [product](Self::gauss_newton), which can share a forward pass.
    fn gradient_and_gauss_newton(
        &self,
        parameters: &Tensor<1>,
        direction: &Tensor<1>,
    ) -> ((Tensor<1>, Tensor<1>), Tensor<1>) {
        (self.gradient(parameters), self.gauss_newton(parameters, direction))
    }

    /// The Hessian H times `direction`.
    fn hessian(&self, parameters: &Tensor<1>, direction: &Tensor<1>) -> Tensor<1>;

    /// An estimate of G's diagonal blocks, which cover the parameters in order. They may be on any device.
    fn metric_blocks(&self, parameters: &Tensor<1>, random: &mut dyn Rng) -> Vec<MetricBlock>;
}

/// An approximation of G on a run of the parameters.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(clippy::large_enum_variant)]
pub enum MetricBlock {
    /// V ↦ `inputs`·V·`outputs`, for a row-major parameter matrix V. Both are positive semi-definite.
    Kronecker {
        /// With a row for each row of V.
        #[serde(with = "state::tensors")]
        inputs: Tensor<2>,
        /// With a row for each column of V.
        #[serde(with = "state::tensors")]
        outputs: Tensor<2>,
    },
    /// G's diagonal.
    Diagonal(#[serde(with = "state::tensors")] Tensor<1>),
}

impl MetricBlock {
    /// Moves this estimate a `share` of the way to an earlier one of the same kind and shape.
    pub(crate) fn mix(&mut self, earlier: &Self, share: f64) {
        fn mix<const D: usize>(own: &mut Tensor<D>, earlier: &Tensor<D>, share: f64) {
            if own.dims() == earlier.dims() {
                *own = own.clone() * (1.0 - share) + earlier.clone().to_device(&own.device()) * share;
            }
        }
        match (self, earlier) {
            (Self::Kronecker { inputs, outputs }, Self::Kronecker { inputs: left, outputs: right }) => {
                mix(inputs, left, share);
                mix(outputs, right, share);
            }
            (Self::Diagonal(own), Self::Diagonal(earlier)) => mix(own, earlier, share),
            _ => {}
        }
    }

    /// One Kronecker product for the sum over rows of (a·aᵀ) ⊗ (d·dᵀ), for inputs a and adjoints d.
    ///
    /// Each row enters one factor in proportion to its squared length in the other. That keeps both
    /// partial traces of the sum, however unequal the rows' weights are.
    pub(crate) fn from_rows(inputs: Tensor<2>, adjoints: Tensor<2>) -> Self {
        let [input_squares, adjoint_squares] =
            [&inputs, &adjoints].map(|rows| rows.clone().square().sum_dim(1));

        let second_moments =
            |rows: Tensor<2>, shares: Tensor<2>| (rows.clone() * shares).transpose().matmul(rows);
        Self::from_moments(second_moments(inputs, adjoint_squares), second_moments(adjoints, input_squares))
    }

    /// The same from the two partial traces.
    pub(crate) fn from_moments(inputs: Tensor<2>, outputs: Tensor<2>) -> Self {
        let trace = total(outputs.clone().triu(0).tril(0)).clamp_min(1e-30);
        Self::Kronecker { inputs: inputs / trace.unsqueeze(), outputs }
    }
}

/// A layer's input jets with one more column, the constant that its bias multiplies.
pub(crate) fn with_bias_column(inputs: Tensor<3>) -> Tensor<3> {
    let [channels, batch, _] = inputs.dims();
    let constant =
        Tensor::<3>::zeros([channels, batch, 1], (&inputs.device(), inputs.dtype())).slice_fill(0..1, 1.0);
    Tensor::cat(vec![inputs, constant], 2)
}

/// The derivative of `function` along `direction`, by a central difference over steps of this `length`.
pub(crate) fn difference(
    parameters: &Tensor<1>,
    direction: &Tensor<1>,
    length: f64,
    function: impl Fn(&Tensor<1>) -> Tensor<1>,
) -> Tensor<1> {
    let distance = total(direction.clone().square()).sqrt().clamp_min(1e-30).recip() * length;
    let shift = direction.clone() * distance.clone();
    (function(&(parameters.clone() + shift.clone())) - function(&(parameters.clone() - shift)))
        / (distance * 2.0)
}

/// A term that mixes samples: Σ `weights`·(`operator`·u − `targets`)², where u is the last channel of
/// the network's output.
///
/// With value-only seeds at vertices and rows of a mesh Laplacian, it is the β term on a mesh.
#[derive(Clone, Debug)]
pub struct SparseTerm {
    /// One sample for each column of the operator.
    pub seeds: Jet,
    /// The combinations of samples.
    pub operator: SparseOperator,
    /// `[rows, outputs]`.
    pub targets: Tensor<2>,
    /// `[rows, outputs]`.
    pub weights: Tensor<2>,
    /// Given if the seeds have values alone, and begin with the samples of the objective's own batch.
    /// Those then go through the network once, for both terms.
    pub shared: Option<KeptValues>,
}

impl SparseTerm {
    fn combine(&self, output: Tensor<3>) -> Tensor<2> {
        let last = self.seeds.channels().count() - 1;
        self.operator.apply(output.narrow(0, last, 1).squeeze_dim(0))
    }

    /// The output's adjoints for Σ `weights`·`residuals`².
    fn adjoints(&self, residuals: Tensor<2>) -> Tensor<3> {
        let last = self.operator.transpose().apply(residuals * self.weights.clone() * 2.0).unsqueeze::<3>();
        let ([_, samples, outputs], channels) = (last.dims(), self.seeds.channels().count());
        let zeros = Tensor::zeros([channels, samples, outputs], (&last.device(), last.dtype()));
        zeros.slice_assign(channels - 1..channels, last)
    }

    fn residuals(&self, passes: &dyn Passes, parameters: &Tensor<1>) -> Tensor<2> {
        self.combine(passes.forward(parameters, &self.seeds).stack()) - self.targets.clone()
    }

    fn loss(&self, residuals: Tensor<2>) -> Tensor<1> {
        total(residuals.square() * self.weights.clone())
    }
}

/// The Sobolev loss of a network on one batch.
///
/// Its terms are the loss of each jet channel, and then each sparse term.
#[derive(Clone, Debug)]
pub struct SobolevObjective<P> {
    /// The network.
    pub passes: P,
    /// The batch's seeds. In a large batch they should be in random order, since the Kronecker
    /// factors look only at the first few thousand.
    pub seeds: Jet,
    /// The pointwise terms, from [`SobolevLoss::targets`](crate::SobolevLoss::targets).
    pub labels: WeightedTargets,
    /// Further terms, such as a mesh Laplacian.
    pub sparse_terms: Vec<SparseTerm>,
}

impl<P: Passes> Objective for SobolevObjective<P> {
    fn terms(&self, parameters: &Tensor<1>) -> Tensor<1> {
        let mut terms = vec![self.labels.channel_losses(&self.passes.forward(parameters, &self.seeds))];
        terms
            .extend(self.sparse_terms.iter().map(|term| term.loss(term.residuals(&self.passes, parameters))));
        Tensor::cat(terms, 0)
    }

    fn gradient(&self, parameters: &Tensor<1>) -> (Tensor<1>, Tensor<1>) {
        let (mut losses, mut pulled, mut value_loss) = (Vec::new(), Vec::new(), None);
        // Takes the sparse terms, given the outputs of the first that shares the batch, and returns the labels.
        let mut take_sparse_terms = |mut shared: Option<Tensor<3>>| {
            let mut labels = self.labels.clone();
            for term in &self.sparse_terms {
                let output = (shared.take_if(|_| term.shared.is_some()))
                    .unwrap_or_else(|| self.passes.forward(parameters, &term.seeds).stack());
                let residuals = term.combine(output.clone()) - term.targets.clone();
                let (mut seeds, mut adjoints) = (term.seeds.clone(), term.adjoints(residuals.clone()));
                losses.push(term.loss(residuals));
                if term.shared.is_some() {
                    let (batch, samples) = (labels.targets.dims()[1], adjoints.dims()[1]);
                    let loss =
                        labels.absorb(output.narrow(1, 0, batch), adjoints.clone().narrow(1, 0, batch));
                    value_loss.get_or_insert(loss);
                    if batch == samples {
                        continue;
                    }
                    let others = |stack: Tensor<3>| stack.narrow(1, batch, samples - batch);
                    (seeds, adjoints) = (seeds.map(others), others(adjoints));
                }
                pulled.push(self.passes.pull(parameters, &seeds, adjoints));
            }
            labels
        };
        let (terms, gradient) =
            match self.sparse_terms.iter().find_map(|term| Some((term, term.shared.as_ref()?))) {
                Some((term, room)) => self.passes.squared_loss_after(
                    parameters,
                    &self.seeds,
                    &term.seeds,
                    room,
                    &mut |output| take_sparse_terms(Some(output)),
                ),
                None => self.passes.squared_loss(parameters, &self.seeds, &take_sparse_terms(None)),
            };
        let terms = value_loss.into_iter().fold(terms, |terms, loss| terms.slice_assign(0..1, loss));
        let terms = losses.into_iter().fold(terms, |terms, loss| Tensor::cat(vec![terms, loss], 0));
        (terms, pulled.into_iter().fold(gradient, Tensor::add))
    }

    fn gauss_newton(&self, parameters: &Tensor<1>, direction: &Tensor<1>) -> Tensor<1> {
        let pointwise = self.passes.gauss_newton(parameters, &self.seeds, &self.labels.weights, direction);
        self.sparse_terms.iter().fold(pointwise, |product, term| {
            let pushed = term.combine(self.passes.push(parameters, &term.seeds, direction));
            product + self.passes.pull(parameters, &term.seeds, term.adjoints(pushed))
        })
    }

    fn gradient_and_gauss_newton(
        &self,
        parameters: &Tensor<1>,
        direction: &Tensor<1>,
    ) -> ((Tensor<1>, Tensor<1>), Tensor<1>) {
        match self.sparse_terms.is_empty() {
            true => {
                self.passes.squared_loss_and_gauss_newton(parameters, &self.seeds, &self.labels, direction)
            }
            false => (self.gradient(parameters), self.gauss_newton(parameters, direction)),
        }
    }

    /// H·v is G·v plus the change of Jᵀ along v, applied to the loss's adjoints. That change is a
    /// central difference, whose error scales with the residuals and vanishes with them.
    fn hessian(&self, parameters: &Tensor<1>, direction: &Tensor<1>) -> Tensor<1> {
        let change = |seeds: &Jet, adjoints: Tensor<3>| {
            difference(parameters, direction, DIFFERENCE_STEP, |moved| {
                self.passes.pull(moved, seeds, adjoints.clone())
            })
        };
        let residuals = self.passes.forward(parameters, &self.seeds).stack() - self.labels.targets.clone();
        let pointwise = change(&self.seeds, residuals * self.labels.weights.clone() * 2.0);
        self.sparse_terms.iter().fold(
            self.gauss_newton(parameters, direction) + pointwise,
            |product, term| {
                product + change(&term.seeds, term.adjoints(term.residuals(&self.passes, parameters)))
            },
        )
    }

    /// The factors leave the sparse terms out. The step cap, which uses G itself, does not.
    fn metric_blocks(&self, parameters: &Tensor<1>, random: &mut dyn Rng) -> Vec<MetricBlock> {
        let [channels, batch, outputs] = self.labels.weights.dims();
        let count = batch.min((channels * batch / 2).clamp(FACTOR_ROWS, MOST_FACTOR_ROWS).div_ceil(channels));
        let seeds = self.seeds.clone().map(|stack| stack.narrow(1, 0, count));
        let weights = self.labels.weights.clone().narrow(1, 0, count) * (2.0 * batch as f64 / count as f64);

        // With random signs, the pulled adjoints' second moments are those of the weighted Jacobian.
        let signed = weights.sqrt() * random_signs([channels, count, outputs], random, parameters);
        self.passes.kronecker_blocks(parameters, &seeds, signed)
    }
}
