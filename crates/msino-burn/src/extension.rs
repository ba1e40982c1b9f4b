//! Our custom ops as a burn backend extension.

// burn has deprecated its ndarray backend, but programs still use it.
#![cfg_attr(feature = "ndarray", allow(deprecated))]

#[cfg(feature = "ndarray")]
use burn::backend::NdArray;
use burn::{
    backend::{
        Backend, DispatchDevice, Flex, TensorMetadata, backend_extension,
        flex::FlexTensor,
        tensor::{FloatTensor, IntTensor},
    },
    tensor::{DType, Device, Tensor, TensorData},
};

use crate::{
    fused::{
        self,
        contract::{Inputs, Launch, Rule},
        cpu::Sharing,
    },
    kronecker::{self, Block},
    sparse,
};

/// Which of our kernels a device runs. Callers use tensor operations where it has none, since the
/// extension would panic on a backend that it does not list.
pub(crate) enum Kernels {
    Cpu,
    #[cfg(feature = "wgpu")]
    Gpu(burn_cubecl::CubeDevice),
    None,
}

impl Kernels {
    /// Whether there are kernels for this tensor's device, precision and size.
    pub fn take<const D: usize>(tensor: &Tensor<D>) -> bool {
        tensor.dtype() == DType::F32
            && !tensor.dims().contains(&0)
            && !matches!(Self::of(&tensor.device()), Self::None)
    }

    pub fn of(device: &Device) -> Self {
        match device.clone().without_autodiff().as_dispatch() {
            DispatchDevice::Flex(_) => Self::Cpu,
            #[cfg(feature = "ndarray")]
            DispatchDevice::NdArray(_) => Self::Cpu,
            #[cfg(feature = "wgpu")]
            DispatchDevice::Cube(device) => Self::Gpu(device.clone()),
            _ => Self::None,
        }
    }
}

#[backend_extension(Flex, NdArray: cfg(feature = "ndarray"), Cube: cfg(feature = "wgpu"), Autodiff)]
pub(crate) trait KernelOps: Backend {
    /// One launch of the fused network, as `fused::contract` describes it.
    fn network(
        parameters: FloatTensor<Self>,
        seeds: FloatTensor<Self>,
        operand: FloatTensor<Self>,
        weights: FloatTensor<Self>,
        launch: Launch,
    ) -> (FloatTensor<Self>, FloatTensor<Self>);

    /// One activation's jet rule.
    fn activation(input: FloatTensor<Self>, operand: FloatTensor<Self>, rule: Rule) -> FloatTensor<Self>;

    /// P⁻¹·`vector`, for the factors of these blocks.
    fn kronecker_solve(
        vector: FloatTensor<Self>,
        factors: FloatTensor<Self>,
        blocks: Vec<Block>,
    ) -> FloatTensor<Self>;

    /// A [packed](sparse::pack) sparse matrix with `rows` rows, times a dense one.
    ///
    /// Only the backward pass reads `transposed`.
    fn sparse_product(
        dense: FloatTensor<Self>,
        matrix: IntTensor<Self>,
        transposed: IntTensor<Self>,
        rows: usize,
    ) -> FloatTensor<Self>;
}

fn numbers(tensor: &FlexTensor) -> &[f32] {
    tensor.as_slice().expect("a contiguous f32 tensor")
}

impl KernelOps for Flex {
    fn network(
        parameters: FlexTensor,
        seeds: FlexTensor,
        operand: FlexTensor,
        weights: FlexTensor,
        launch: Launch,
    ) -> (FlexTensor, FlexTensor) {
        let (sums_shape, rows_shape) = launch.output_shapes(seeds.shape()[1]);
        let inputs = [parameters, seeds, operand, weights].map(|tensor| tensor.to_contiguous());
        let [parameters, seeds, operand, weights] = inputs.each_ref().map(numbers);
        let (sums, rows) = fused::cpu::run(
            launch,
            Inputs { parameters, seeds, operand, weights },
            Sharing::None,
            Vec::new(),
        );
        (
            FlexTensor::from_data(TensorData::new(sums, sums_shape)),
            FlexTensor::from_data(TensorData::new(rows, rows_shape)),
        )
    }

    fn activation(input: FlexTensor, operand: FlexTensor, rule: Rule) -> FlexTensor {
        let result =
            fused::cpu::activate(rule, numbers(&input.to_contiguous()), numbers(&operand.to_contiguous()));
        FlexTensor::from_data(TensorData::new(result, input.shape()))
    }

    fn kronecker_solve(vector: FlexTensor, factors: FlexTensor, blocks: Vec<Block>) -> FlexTensor {
        let solution = kronecker::cpu::solve(
            &blocks,
            numbers(&vector.to_contiguous()),
            numbers(&factors.to_contiguous()),
        );
        FlexTensor::from_data(TensorData::new(solution, vector.shape()))
    }

    fn sparse_product(dense: FlexTensor, matrix: FlexTensor, _: FlexTensor, rows: usize) -> FlexTensor {
        let width = dense.shape()[1];
        let matrix = matrix.as_slice().expect("a contiguous i32 tensor");
        let product = sparse::cpu::multiply(matrix, rows, numbers(&dense.to_contiguous()), width);
        FlexTensor::from_data(TensorData::new(product, [rows, width]))
    }
}

/// ndarray's tensors pass through flex's kernels.
#[cfg(feature = "ndarray")]
fn to_flex(tensor: FloatTensor<NdArray>) -> FlexTensor {
    let data =
        burn::backend::read_sync(<NdArray as burn::backend::ops::FloatTensorOps<_>>::float_into_data(tensor));
    FlexTensor::from_data(data.expect("host memory can be read"))
}

#[cfg(feature = "ndarray")]
impl KernelOps for NdArray {
    fn network(
        parameters: FloatTensor<Self>,
        seeds: FloatTensor<Self>,
        operand: FloatTensor<Self>,
        weights: FloatTensor<Self>,
        launch: Launch,
    ) -> (FloatTensor<Self>, FloatTensor<Self>) {
        let [parameters, seeds, operand, weights] = [parameters, seeds, operand, weights].map(to_flex);
        let (sums, rows) = Flex::network(parameters, seeds, operand, weights, launch);
        let back = |tensor: FlexTensor| FloatTensor::<Self>::from_data(tensor.into_data());
        (back(sums), back(rows))
    }

    fn activation(input: FloatTensor<Self>, operand: FloatTensor<Self>, rule: Rule) -> FloatTensor<Self> {
        FloatTensor::<Self>::from_data(Flex::activation(to_flex(input), to_flex(operand), rule).into_data())
    }

    fn kronecker_solve(
        vector: FloatTensor<Self>,
        factors: FloatTensor<Self>,
        blocks: Vec<Block>,
    ) -> FloatTensor<Self> {
        FloatTensor::<Self>::from_data(
            Flex::kronecker_solve(to_flex(vector), to_flex(factors), blocks).into_data(),
        )
    }

    fn sparse_product(
        dense: FloatTensor<Self>,
        matrix: IntTensor<Self>,
        _: IntTensor<Self>,
        rows: usize,
    ) -> FloatTensor<Self> {
        let [dense, matrix] = [dense, matrix].map(to_flex);
        FloatTensor::<Self>::from_data(Flex::sparse_product(dense, matrix.clone(), matrix, rows).into_data())
    }
}

#[cfg(feature = "wgpu")]
impl KernelOps for burn_cubecl::CubeBackend {
    fn network(
        parameters: FloatTensor<Self>,
        seeds: FloatTensor<Self>,
        operand: FloatTensor<Self>,
        weights: FloatTensor<Self>,
        launch: Launch,
    ) -> (FloatTensor<Self>, FloatTensor<Self>) {
        fused::gpu::run(launch, Inputs { parameters, seeds, operand, weights })
    }

    fn activation(input: FloatTensor<Self>, operand: FloatTensor<Self>, rule: Rule) -> FloatTensor<Self> {
        fused::gpu::activate(rule, &input, &operand)
    }

    fn kronecker_solve(
        vector: FloatTensor<Self>,
        factors: FloatTensor<Self>,
        blocks: Vec<Block>,
    ) -> FloatTensor<Self> {
        kronecker::gpu::solve(&blocks, vector, &factors)
    }

    fn sparse_product(
        dense: FloatTensor<Self>,
        matrix: IntTensor<Self>,
        _: IntTensor<Self>,
        rows: usize,
    ) -> FloatTensor<Self> {
        sparse::gpu::multiply(&matrix, rows, &dense)
    }
}
