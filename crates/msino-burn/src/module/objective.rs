//! A module and a closure of it, as an [`Objective`].

use burn::{
    module::Module,
    tensor::{DType, Gradients, Slice, Tensor},
};
use rand::Rng;

use super::layout::Layout;
use crate::{
    MetricBlock, Objective, Residuals,
    objective::{DIFFERENCE_STEP, FACTOR_ROWS, difference, with_bias_column},
    tape::{Tap, Tape},
    vectors::{dot, random_signs, total},
};

/// The length of the parameter step that gives an opaque module's J·v. It is long, since the
/// residuals may be differences themselves.
const PUSH_STEP: f64 = 0.02;
/// Random probes of G's diagonal, and the share of a tensor's mean that steadies their estimate.
const PROBES: usize = 4;
const STEADYING: f64 = 0.2;
/// The jets' J·v is taken as whole if it agrees with Jᵀ to this share of its length.
const AGREEMENT: f64 = 1e-3;

pub(super) struct ModuleObjective<'a, M> {
    pub module: &'a M,
    pub layout: &'a Layout,
    pub residuals: &'a dyn Fn(&M) -> Residuals,
    /// Whether the jets carry all of J·v.
    pub is_exact: bool,
}

/// The graph of one evaluation.
struct Evaluation<M> {
    module: M,
    residuals: Residuals,
}

fn backward(loss: Tensor<1>) -> Gradients {
    assert!(loss.is_tracked(), "the residuals do not depend on the module that the closure is given");
    loss.backward()
}

impl<M: Module> ModuleObjective<'_, M> {
    fn evaluate(&self, parameters: &Tensor<1>) -> Evaluation<M> {
        let module = self.layout.replace(self.module.clone(), parameters);
        Evaluation { residuals: (self.residuals)(&module), module }
    }

    fn values(&self, parameters: &Tensor<1>) -> Tensor<1> {
        self.evaluate(parameters).residuals.flat().without_autodiff()
    }

    /// Jᵀ·`adjoints`, and everything else that the backward pass found.
    fn pull(&self, evaluation: &Evaluation<M>, adjoints: Tensor<1>) -> (Tensor<1>, Gradients) {
        let gradients = backward(total(evaluation.residuals.flat() * adjoints));
        (self.layout.gradient(&evaluation.module, &gradients), gradients)
    }

    fn push(&self, parameters: &Tensor<1>, direction: &Tensor<1>) -> (Evaluation<M>, Tensor<1>) {
        if !self.is_exact {
            let pushed = difference(parameters, direction, PUSH_STEP, |moved| self.values(moved));
            return (self.evaluate(parameters), pushed);
        }
        let (evaluation, _) =
            Tape::Direction(self.layout.split(direction)).during(|| self.evaluate(parameters));
        let pushed = evaluation.residuals.flat_change();
        (evaluation, pushed)
    }

    /// Whether u·Jv = Jᵀu·v for random u and v. It fails where some of J·v passed through plain tensors.
    pub fn is_consistent(&self, parameters: &Tensor<1>, random: &mut dyn Rng) -> bool {
        let direction = random_signs(parameters.dims(), random, parameters);
        let (evaluation, pushed) = self.push(parameters, &direction);
        let adjoints = random_signs(pushed.dims(), random, parameters);
        let pulled = self.pull(&evaluation, adjoints.clone()).0;
        (dot(&adjoints, &pushed) - dot(&pulled, &direction)).abs() <= AGREEMENT * dot(&pushed, &pushed).sqrt()
    }

    /// Jᵀ times random signs, whose second moments are those of G.
    fn probe(&self, evaluation: &Evaluation<M>, random: &mut dyn Rng) -> (Tensor<1>, Gradients) {
        let residuals = evaluation.residuals.flat().without_autodiff();
        self.pull(evaluation, random_signs(residuals.dims(), random, &residuals) * 2f64.sqrt())
    }
}

/// The block of a linear layer, from evenly spaced samples of each of its uses.
fn kronecker_block(taps: &[&Tap], gradients: &Gradients, has_bias: bool) -> Option<MetricBlock> {
    let rows = taps.iter().filter_map(|tap| {
        let [channels, batch, _] = tap.inputs.dims();
        let stride = (channels * batch).div_ceil(FACTOR_ROWS).max(1);
        let thin =
            |stack: Tensor<3>| stack.slice_dim(1, Slice::new(0, None, stride as isize)).cast(DType::F32);
        let (inputs, adjoints) = (thin(tap.inputs.clone()), thin(tap.zero.grad(gradients)?));
        let gain = (batch as f64 / inputs.dims()[1] as f64).sqrt();
        let inputs = if has_bias { with_bias_column(inputs) } else { inputs };
        Some((inputs.flatten::<2>(0, 1), adjoints.flatten::<2>(0, 1) * gain))
    });
    let (inputs, adjoints): (Vec<_>, Vec<_>) = rows.unzip();
    (!inputs.is_empty()).then(|| MetricBlock::from_rows(Tensor::cat(inputs, 0), Tensor::cat(adjoints, 0)))
}

impl<M: Module> Objective for ModuleObjective<'_, M> {
    fn terms(&self, parameters: &Tensor<1>) -> Tensor<1> {
        self.evaluate(parameters).residuals.terms().without_autodiff()
    }

    fn gradient(&self, parameters: &Tensor<1>) -> (Tensor<1>, Tensor<1>) {
        let Evaluation { module, residuals } = self.evaluate(parameters);
        let terms = residuals.terms();
        (terms.clone().without_autodiff(), self.layout.gradient(&module, &backward(total(terms))))
    }

    fn gauss_newton(&self, parameters: &Tensor<1>, direction: &Tensor<1>) -> Tensor<1> {
        let (evaluation, pushed) = self.push(parameters, direction);
        self.pull(&evaluation, pushed * 2.0).0
    }

    fn hessian(&self, parameters: &Tensor<1>, direction: &Tensor<1>) -> Tensor<1> {
        let adjoints = self.values(parameters) * 2.0;
        let pull = |moved: &Tensor<1>| self.pull(&self.evaluate(moved), adjoints.clone()).0;
        self.gauss_newton(parameters, direction) + difference(parameters, direction, DIFFERENCE_STEP, pull)
    }

    fn metric_blocks(&self, parameters: &Tensor<1>, random: &mut dyn Rng) -> Vec<MetricBlock> {
        let (evaluation, taps) = Tape::Taps(Vec::new()).during(|| self.evaluate(parameters));
        let (first_probe, gradients) = self.probe(&evaluation, random);
        let mut diagonal = None;
        let mut diagonal_block = |id| {
            let parts = diagonal.get_or_insert_with(|| {
                let later = (1..PROBES).map(|_| self.probe(&self.evaluate(parameters), random).0.square());
                self.layout.split(&(later.fold(first_probe.clone().square(), Tensor::add) / PROBES as f64))
            });
            let part: &Tensor<1> = &parts[&id];
            let mean = total(part.clone()) / part.dims()[0] as f64;
            MetricBlock::Diagonal(part.clone() * (1.0 - STEADYING) + mean * STEADYING)
        };

        let (mut blocks, mut entries) = (Vec::new(), self.layout.entries.iter().peekable());
        while let Some(entry) = entries.next() {
            let bias = entries.next_if(|next| next.follows_weights);
            let uses: Vec<&Tap> =
                taps.iter().filter(|(weight, _)| *weight == entry.id).map(|(_, tap)| tap).collect();
            match kronecker_block(&uses, &gradients, bias.is_some()) {
                Some(block) => blocks.push(block),
                None => blocks.extend([entry].into_iter().chain(bias).map(|entry| diagonal_block(entry.id))),
            }
        }
        blocks
    }
}
