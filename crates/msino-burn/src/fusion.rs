//! Our ops as opaque steps of burn's fusion queue.
//!
//! Any crate in a build can turn fusion on, so this does not wait for a feature of ours.

use std::fmt;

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

/// Queues an op of two tensors, whose result has the shape of the first.
fn defer<B: FusionBackend>(
    name: &'static str,
    first: FloatTensor<Fusion<B>>,
    second: FloatTensor<Fusion<B>>,
    op: impl Fn(FloatTensor<B>, FloatTensor<B>) -> FloatTensor<B> + Send + Sync + 'static,
) -> FloatTensor<Fusion<B>> {
    let client = first.client.clone();
    let outputs = [TensorIr::uninit(client.create_empty_handle(), first.shape.clone(), DType::F32)];
    let inputs = [first.into_ir(), second.into_ir()];
    let description = OperationIr::Custom(CustomOpIr::new(name, &inputs, &outputs));
    let work = Deferred(move |handles: &mut HandleContainer<B::Handle>| {
        let [first, second] = inputs.each_ref().map(|input| handles.get_float_tensor::<B>(input));
        handles.register_float_tensor::<B>(&outputs[0].id, op(first, second));
    });
    client.register(StreamId::current(), description, work).output()
}

impl<B: FusionBackend + KernelOps> KernelOps for Fusion<B> {
    fn network(
        parameters: FloatTensor<Self>,
        seeds: FloatTensor<Self>,
        operand: FloatTensor<Self>,
        weights: FloatTensor<Self>,
        launch: Launch,
    ) -> (FloatTensor<Self>, FloatTensor<Self>) {
        let client = seeds.client.clone();
        let (sums, rows) = launch.output_shapes(seeds.shape[1]);
        let outputs = [Shape::from(sums), Shape::from(rows)]
            .map(|shape| TensorIr::uninit(client.create_empty_handle(), shape, DType::F32));
        let inputs = [parameters, seeds, operand, weights].map(|tensor| tensor.into_ir());
        let description = OperationIr::Custom(CustomOpIr::new("msino::network", &inputs, &outputs));
        let work = Deferred(move |handles: &mut HandleContainer<B::Handle>| {
            let [parameters, seeds, operand, weights] =
                inputs.each_ref().map(|input| handles.get_float_tensor::<B>(input));
            let (sums, rows) = B::network(parameters, seeds, operand, weights, launch);
            handles.register_float_tensor::<B>(&outputs[0].id, sums);
            handles.register_float_tensor::<B>(&outputs[1].id, rows);
        });
        let [sums, rows] = client.register(StreamId::current(), description, work).outputs();
        (sums, rows)
    }

    fn activation(input: FloatTensor<Self>, operand: FloatTensor<Self>, rule: Rule) -> FloatTensor<Self> {
        defer::<B>("msino::activation", input, operand, move |input, operand| {
            B::activation(input, operand, rule)
        })
    }

    fn kronecker_solve(
        vector: FloatTensor<Self>,
        factors: FloatTensor<Self>,
        blocks: Vec<Block>,
    ) -> FloatTensor<Self> {
        let solve = move |vector, factors| B::kronecker_solve(vector, factors, blocks.clone());
        defer::<B>("msino::kronecker_solve", vector, factors, solve)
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
