//! Our ops as nodes of burn's autodiff graph.

use burn::backend::{
    Autodiff, AutodiffBackend, TensorMetadata,
    autodiff::{
        checkpoint::{base::Checkpointer, strategy::CheckpointStrategy},
        grads::Gradients,
        ops::{Backward, Ops, OpsKind, unary},
    },
    tensor::{FloatTensor, IntTensor},
};

use crate::{
    extension::KernelOps,
    fused::contract::{Launch, Pass, Rule},
    kronecker::Block,
};

#[derive(Debug)]
struct NetworkBackward;

impl<B: KernelOps> Backward<B, 2> for NetworkBackward {
    type State = (FloatTensor<B>, FloatTensor<B>, Launch);

    fn backward(self, ops: Ops<Self::State, 2>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let (parameters, seeds, launch) = ops.state;
        let [parameters_node, seeds_node] = ops.parents;
        let adjoints = gradients.consume::<B>(&ops.node);
        let pass = if seeds_node.is_some() { Pass::PullToSeeds } else { Pass::Pull };
        let (sums, rows) =
            B::network(parameters, seeds, adjoints.clone(), adjoints, Launch { pass, ..launch });
        if let Some(node) = parameters_node {
            gradients.register::<B>(node.id, sums);
        }
        if let Some(node) = seeds_node {
            gradients.register::<B>(node.id, rows);
        }
    }
}

#[derive(Debug)]
struct ActivationBackward;

impl<B: KernelOps> Backward<B, 1> for ActivationBackward {
    type State = (FloatTensor<B>, Rule);

    fn backward(self, ops: Ops<Self::State, 1>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let (input, rule) = ops.state;
        unary::<B, _>(ops.parents, ops.node, gradients, |adjoints| {
            B::activation(input, adjoints, Rule { pass: Pass::Pull, ..rule })
        });
    }
}

#[derive(Debug)]
struct SparseBackward;

impl<B: KernelOps> Backward<B, 1> for SparseBackward {
    /// The matrix, its transpose, and its number of columns.
    type State = (IntTensor<B>, IntTensor<B>, usize);

    fn backward(self, ops: Ops<Self::State, 1>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let (matrix, transposed, columns) = ops.state;
        unary::<B, _>(ops.parents, ops.node, gradients, |adjoints| {
            B::sparse_product(adjoints, transposed, matrix, columns)
        });
    }
}

impl<B: KernelOps, C: CheckpointStrategy> KernelOps for Autodiff<B, C> {
    /// Only the forward pass is differentiable: the others are derivatives already.
    fn network(
        parameters: FloatTensor<Self>,
        seeds: FloatTensor<Self>,
        operand: FloatTensor<Self>,
        weights: FloatTensor<Self>,
        launch: Launch,
    ) -> (FloatTensor<Self>, FloatTensor<Self>) {
        let parents = [parameters.node(), seeds.node()];
        let [parameters, seeds, operand, weights] = [parameters, seeds, operand, weights].map(Self::inner);
        let (sums, rows) = B::network(parameters.clone(), seeds.clone(), operand, weights, launch);
        if launch.pass != Pass::Forward {
            return (Self::from_inner(sums), Self::from_inner(rows));
        }
        let rows = match NetworkBackward.prepare::<C>(parents).compute_bound().stateful() {
            OpsKind::Tracked(node) => node.finish((parameters, seeds, launch), rows),
            OpsKind::UnTracked(node) => node.finish(rows),
        };
        (Self::from_inner(sums), rows)
    }

    /// Only the forward rule is ever asked of a tensor in the graph.
    fn activation(input: FloatTensor<Self>, operand: FloatTensor<Self>, rule: Rule) -> FloatTensor<Self> {
        let (parent, input) = (input.node(), Self::inner(input));
        let output = B::activation(input.clone(), Self::inner(operand), rule);
        match ActivationBackward.prepare::<C>([parent]).compute_bound().stateful() {
            OpsKind::Tracked(node) => node.finish((input, rule), output),
            OpsKind::UnTracked(node) => node.finish(output),
        }
    }

    /// An optimiser's own work is never differentiated.
    fn kronecker_solve(
        vector: FloatTensor<Self>,
        factors: FloatTensor<Self>,
        blocks: Vec<Block>,
    ) -> FloatTensor<Self> {
        Self::from_inner(B::kronecker_solve(Self::inner(vector), Self::inner(factors), blocks))
    }

    fn sparse_product(
        dense: FloatTensor<Self>,
        matrix: IntTensor<Self>,
        transposed: IntTensor<Self>,
        rows: usize,
    ) -> FloatTensor<Self> {
        let (parent, columns) = (dense.node(), dense.shape()[0]);
        let product = B::sparse_product(Self::inner(dense), matrix.clone(), transposed.clone(), rows);
        match SparseBackward.prepare::<C>([parent]).compute_bound().stateful() {
            OpsKind::Tracked(node) => node.finish((matrix, transposed, columns), product),
            OpsKind::UnTracked(node) => node.finish(product),
        }
    }
}
