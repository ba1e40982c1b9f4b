//! The sum of two objectives with their own points and channels.

use std::rc::Rc;

use burn::tensor::Tensor;
use msino_burn::{MetricBlock, Objective};
use rand::Rng;

use super::batches::BatchObjective;

/// An objective with one more term at its end. Unlike a sparse term, it enters the Kronecker factors.
pub(super) struct Penalised {
    pub objective: Rc<dyn Objective>,
    pub penalty: BatchObjective,
}

fn append(terms: Tensor<1>, penalties: Tensor<1>) -> Tensor<1> {
    Tensor::cat(vec![terms, penalties.sum_dim(0)], 0)
}

fn add_gradients(own: (Tensor<1>, Tensor<1>), penalty: (Tensor<1>, Tensor<1>)) -> (Tensor<1>, Tensor<1>) {
    (append(own.0, penalty.0), own.1 + penalty.1)
}

fn trace(matrix: &Tensor<2>) -> Tensor<2> {
    matrix.clone().triu(0).tril(0).sum().unsqueeze()
}

/// One block with the partial traces of the sum of two, whose input factors have a trace of one.
fn add_blocks(blocks: (MetricBlock, MetricBlock)) -> MetricBlock {
    let (MetricBlock::Kronecker { inputs, outputs }, MetricBlock::Kronecker { inputs: left, outputs: right }) =
        blocks
    else {
        unreachable!("a network's layers have Kronecker blocks")
    };
    let (first, second) = (trace(&outputs), trace(&right));
    let share = second.clone() / (first + second).clamp_min(1e-30);
    MetricBlock::Kronecker {
        inputs: inputs * (-share.clone() + 1.0) + left * share,
        outputs: outputs + right,
    }
}

impl Objective for Penalised {
    fn terms(&self, parameters: &Tensor<1>) -> Tensor<1> {
        append(self.objective.terms(parameters), self.penalty.terms(parameters))
    }

    fn gradient(&self, parameters: &Tensor<1>) -> (Tensor<1>, Tensor<1>) {
        add_gradients(self.objective.gradient(parameters), self.penalty.gradient(parameters))
    }

    fn gauss_newton(&self, parameters: &Tensor<1>, direction: &Tensor<1>) -> Tensor<1> {
        self.objective.gauss_newton(parameters, direction) + self.penalty.gauss_newton(parameters, direction)
    }

    fn gradient_and_gauss_newton(
        &self,
        parameters: &Tensor<1>,
        direction: &Tensor<1>,
    ) -> ((Tensor<1>, Tensor<1>), Tensor<1>) {
        let (own, own_product) = self.objective.gradient_and_gauss_newton(parameters, direction);
        let (penalty, product) = self.penalty.gradient_and_gauss_newton(parameters, direction);
        (add_gradients(own, penalty), own_product + product)
    }

    fn hessian(&self, parameters: &Tensor<1>, direction: &Tensor<1>) -> Tensor<1> {
        self.objective.hessian(parameters, direction) + self.penalty.hessian(parameters, direction)
    }

    fn metric_blocks(&self, parameters: &Tensor<1>, random: &mut dyn Rng) -> Vec<MetricBlock> {
        let own = self.objective.metric_blocks(parameters, random).into_iter();
        own.zip(self.penalty.metric_blocks(parameters, random)).map(add_blocks).collect()
    }
}
