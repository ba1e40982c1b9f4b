//! Our ops as opaque steps of burn's fusion queue.
//!
//! Any crate in a build can turn fusion on, so this does not wait for a feature of ours.

use std::{array, fmt};

use burn::{
    backend::tensor::{FloatTensor, IntTensor},
    tensor::{DType, Shape},
};
use burn_fusion::{
    ExecutionError, Fusion, FusionBackend, FusionRuntime,
    custom::{Operation, StreamId},
};
use burn_ir::{CustomOpIr, HandleContainer, OperationIr, OperationOutput, TensorIr};

use crate::{
    extension::KernelOps,
    fused::contract::{Launch, Rule},
    kronecker::Block,
    update::{
        Update,
        gpu::{UpdateOps, output_lengths},
    },
};

/// Work that runs when the queue reaches it.
struct Deferred<F>(F);

impl<F> fmt::Debug for Deferred<F> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("msino op")
    }
}

impl<R, F> Operation<R> for Deferred<F>
where
    R: FusionRuntime,
    F: Fn(&mut HandleContainer<R::FusionHandle>) + Send + Sync,
{
    fn execute(&self, handles: &mut HandleContainer<R::FusionHandle>) -> Result<(), ExecutionError> {
        self.0(handles);
        Ok(())
    }
}

/// Queues an op from some tensors to others of these shapes.
fn defer<B: FusionBackend>(
    name: &'static str,
    inputs: Vec<FloatTensor<Fusion<B>>>,
    shapes: impl IntoIterator<Item = Shape>,
    op: impl Fn(Vec<FloatTensor<B>>) -> Vec<FloatTensor<B>> + Send + Sync + 'static,
) -> Vec<FloatTensor<Fusion<B>>> {
    let client = inputs[0].client.clone();
    let outputs =
        shapes.into_iter().map(|shape| TensorIr::uninit(client.create_empty_handle(), shape, DType::F32));
    let (inputs, outputs) =
        (Vec::from_iter(inputs.into_iter().map(|input| input.into_ir())), Vec::from_iter(outputs));
    let description = OperationIr::Custom(CustomOpIr::new(name, &inputs, &outputs));
    let work = Deferred(move |handles: &mut HandleContainer<B::Handle>| {
        let results = op(inputs.iter().map(|input| handles.get_float_tensor::<B>(input)).collect());
        for (output, result) in outputs.iter().zip(results) {
            handles.register_float_tensor::<B>(&output.id, result);
        }
    });
    client.register(StreamId::current(), description, work)
}

/// The same for an op of two tensors, whose result has the shape of the first.
fn defer_pair<B: FusionBackend>(
    name: &'static str,
    first: FloatTensor<Fusion<B>>,
    second: FloatTensor<Fusion<B>>,
    op: impl Fn(FloatTensor<B>, FloatTensor<B>) -> FloatTensor<B> + Send + Sync + 'static,
) -> FloatTensor<Fusion<B>> {
    let shape = first.shape.clone();
    defer::<B>(name, vec![first, second], [shape], move |pair| vec![op(pair[0].clone(), pair[1].clone())])
        .output()
}

impl<B: FusionBackend + KernelOps> KernelOps for Fusion<B> {
    fn network(
        parameters: FloatTensor<Self>,
        seeds: FloatTensor<Self>,
        operand: FloatTensor<Self>,
        weights: FloatTensor<Self>,
        launch: Launch,
    ) -> (FloatTensor<Self>, FloatTensor<Self>) {
        let (sums, rows) = launch.output_shapes(seeds.shape[1]);
        let run = move |inputs: Vec<FloatTensor<B>>| {
            let [parameters, seeds, operand, weights] = array::from_fn(|index| inputs[index].clone());
            <[_; 2]>::from(B::network(parameters, seeds, operand, weights, launch)).into()
        };
        let inputs = vec![parameters, seeds, operand, weights];
        let [sums, rows] = defer::<B>("msino::network", inputs, [sums.into(), rows.into()], run).outputs();
        (sums, rows)
    }

    fn activation(input: FloatTensor<Self>, operand: FloatTensor<Self>, rule: Rule) -> FloatTensor<Self> {
        defer_pair::<B>("msino::activation", input, operand, move |input, operand| {
            B::activation(input, operand, rule)
        })
    }

    fn kronecker_solve(
        vector: FloatTensor<Self>,
        factors: FloatTensor<Self>,
        blocks: Vec<Block>,
    ) -> FloatTensor<Self> {
        let solve = move |vector, factors| B::kronecker_solve(vector, factors, blocks.clone());
        defer_pair::<B>("msino::kronecker_solve", vector, factors, solve)
    }

    fn sparse_product(
        dense: FloatTensor<Self>,
        matrix: IntTensor<Self>,
        _: IntTensor<Self>,
        rows: usize,
    ) -> FloatTensor<Self> {
        let client = dense.client.clone();
        let outputs =
            [TensorIr::uninit(client.create_empty_handle(), Shape::from([rows, dense.shape[1]]), DType::F32)];
        let inputs = [dense.into_ir(), matrix.into_ir()];
        let description = OperationIr::Custom(CustomOpIr::new("msino::sparse_product", &inputs, &outputs));
        let work = Deferred(move |handles: &mut HandleContainer<B::Handle>| {
            let dense = handles.get_float_tensor::<B>(&inputs[0]);
            let matrix = handles.get_int_tensor::<B>(&inputs[1]);
            let product = B::sparse_product(dense, matrix.clone(), matrix, rows);
            handles.register_float_tensor::<B>(&outputs[0].id, product);
        });
        client.register(StreamId::current(), description, work).output()
    }
}

impl<B: FusionBackend + UpdateOps> UpdateOps for Fusion<B> {
    fn update(
        a: FloatTensor<Self>,
        b: FloatTensor<Self>,
        c: FloatTensor<Self>,
        d: FloatTensor<Self>,
        e: FloatTensor<Self>,
        f: FloatTensor<Self>,
        rule: Update,
    ) -> Vec<FloatTensor<Self>> {
        let shapes = output_lengths(rule, a.shape[0]).into_iter().map(|length| Shape::from([length]));
        defer::<B>("msino::update", vec![a, b, c, d, e, f], shapes, move |inputs| {
            let [a, b, c, d, e, f] = array::from_fn(|index| inputs[index].clone());
            B::update(a, b, c, d, e, f, rule)
        })
    }
}
