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

/// Sixteen bytes, which a GPU moves in one instruction.
pub(crate) type Quad = Vector<f32, Const<4>>;
pub(crate) const QUAD_BYTES: usize = 16;
/// WebGPU's default limit on a workgroup.
pub(crate) const MOST_THREADS: usize = 256;

#[cube]
pub(crate) fn splat(number: f32) -> Quad {
    Quad::new(number)
}

#[cube]
pub(crate) fn zeros(#[comptime] length: usize) -> Array<Quad> {
    let mut quads = Array::<Quad>::new(length);
    #[unroll]
    for index in 0..length {
        quads[index] = splat(0.0);
    }
    quads
}

/// Four numbers from `column` of the row at `start`, with zeros past its `width`.
#[cube]
pub(crate) fn gather(buffer: &[f32], start: usize, column: usize, width: usize) -> Quad {
    let mut quad = splat(0.0);
    #[unroll]
    for at in 0..4usize {
        if column + at < width {
            quad.insert(at, buffer[start + column + at]);
        }
    }
    quad
}

/// Writes what [`gather`] reads.
#[cube]
pub(crate) fn scatter(buffer: &mut [f32], start: usize, column: usize, width: usize, quad: Quad) {
    #[unroll]
    for at in 0..4usize {
        if column + at < width {
            buffer[start + column + at] = quad.extract(at);
        }
    }
}

/// The sum of a quad from each of the workgroup's `threads`, in a fixed order, by way of as many in `shared`.
#[cube]
pub(crate) fn workgroup_sum(quad: Quad, shared: &mut Shared<[Quad]>, #[comptime] threads: usize) -> Quad {
    let (thread, adders) = (UNIT_POS as usize, comptime!(threads.isqrt()));
    sync_cube();
    shared[thread] = quad;
    sync_cube();
    if thread < adders {
        let mut sum = quad;
        for other in range_stepped(thread + adders, threads, adders) {
            sum += shared[other];
        }
        shared[thread] = sum;
    }
    sync_cube();
    let mut sum = splat(0.0);
    #[unroll]
    for adder in 0..adders {
        sum += shared[adder];
    }
    sum
}
