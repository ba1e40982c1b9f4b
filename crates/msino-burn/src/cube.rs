//! Launch plumbing that our CubeCL kernels share.

use burn_cubecl::{kernel::into_contiguous, ops::numeric::empty_device_contiguous_dtype, tensor::CubeTensor};
use cubecl::{calculate_cube_count_elemwise, client::Client, prelude::*};

/// A tensor as a flat, row-major kernel argument.
pub(crate) fn argument(tensor: &CubeTensor) -> BufferArg {
    into_contiguous(tensor.clone()).into_buffer_arg()
}

/// An uninitialised row-major tensor with the device and precision of `model`.
pub(crate) fn empty_like<const D: usize>(model: &CubeTensor, shape: [usize; D]) -> CubeTensor {
    empty_device_contiguous_dtype(model.client.clone(), model.device.clone(), shape.into(), model.dtype)
}

/// A grid with at least `threads` threads.
pub(crate) fn one_thread_each(client: &Client, threads: usize) -> (CubeCount, CubeDim) {
    let dimension = CubeDim::new_1d(64);
    (calculate_cube_count_elemwise(client, threads, dimension), dimension)
}
