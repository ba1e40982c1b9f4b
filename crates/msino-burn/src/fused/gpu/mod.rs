//! The fused network op as CubeCL kernels: portable `f32` ones, and ones on cooperative matrices.

mod activate;
mod elementwise;
mod kernel;
mod matrix;
mod plan;
mod tile;

use burn::tensor::f16;
use burn_cubecl::{CubeDevice, kernel::into_contiguous, tensor::CubeTensor};
use cubecl::prelude::*;

use super::contract::{Inputs, Launch};
use crate::{
    Architecture, Channels, Precision,
    cube::{argument, empty_like, one_thread_each},
};
pub(crate) use elementwise::activate;
use plan::Tiling;

/// Enough workgroups to fill a large card.
const MOST_GROUPS: usize = 512;
/// The workgroups' partial sums together hold at most this many numbers (64 MiB).
const MOST_PARTIAL_SUMS: usize = 1 << 24;
/// A network so large that fewer workgroups would share it is faster as tensor operations.
const FEWEST_GROUPS: usize = 32;

/// Whether one sample's tile fits a workgroup of this device, and enough workgroups can run.
pub(crate) fn fits(shape: Architecture, channels: Channels, device: &CubeDevice) -> bool {
    shape.parameter_count() * FEWEST_GROUPS < MOST_PARTIAL_SUMS
        && Tiling::new(shape, channels, Precision::F32, &device.client()).is_some()
}

/// Whether a mixed launch would run on cooperative matrices.
pub(crate) fn uses_matrices(shape: Architecture, channels: Channels, device: &CubeDevice) -> bool {
    Tiling::new(shape, channels, Precision::Mixed, &device.client())
        .is_some_and(|tiling| tiling.matrix.is_some())
}

/// Runs a launch that [`fits`], and returns `sums` and `rows`.
pub(crate) fn run(launch: Launch, inputs: Inputs<CubeTensor>) -> (CubeTensor, CubeTensor) {
    let (shape, pass) = (launch.architecture, launch.pass);
    let parameters = into_contiguous(inputs.parameters);
    let client = &parameters.client;
    let batch = inputs.seeds.meta.shape()[1];
    let tiling = Tiling::new(shape, launch.channels, launch.precision, client)
        .expect("the caller checks that the shape fits");
    let ([length], rows_shape) = launch.output_shapes(batch);
    let groups = batch.div_ceil(tiling.samples).min(MOST_GROUPS).min((MOST_PARTIAL_SUMS / length).max(1));

    let (packing, sources) = (tiling.packing(), 1 + usize::from(pass.pushes()));
    // The packed weights are `f16`, two to each of these numbers.
    let prepared = empty_like(
        &parameters,
        [tiling.matrix.map_or(shape.parameter_count(), |_| sources * packing.length() / 2)],
    );
    let prepared = || {
        let length = prepared.meta.shape()[0] * if tiling.matrix.is_some() { 2 } else { 1 };
        // SAFETY: that is the buffer's length, in the elements that the kernels take it for.
        unsafe { BufferArg::from_raw_parts(prepared.handle.clone(), length) }
    };
    let partial_sums = empty_like(&parameters, [groups * length]);
    let sums = empty_like(&parameters, [length]);
    let rows = empty_like(&parameters, rows_shape);

    // SAFETY: `FusedPasses` checked the inputs' shapes against the launch, the outputs are sized
    // from it, and the kernels guard the edges of the batch and of each layer. Checked launches
    // would test every load of the inner loops.
    unsafe {
        if tiling.matrix.is_some() {
            matrix::pack::launch_unchecked::<f16>(
                client,
                CubeCount::new_2d(shape.depth as u32 + 1, sources as u32),
                CubeDim::new_1d(matrix::PACKERS as u32),
                argument(&parameters),
                argument(if pass.pushes() { &inputs.operand } else { &parameters }),
                prepared(),
                packing,
            );
        } else if pass.pulls() {
            let largest = shape.layers().map(|layer| layer.inputs * layer.outputs).max();
            let (count, dimension) = one_thread_each(client, largest.unwrap_or(1));
            kernel::transpose_weights::launch_unchecked(
                client,
                count,
                dimension,
                argument(&parameters),
                prepared(),
                shape,
            );
        }
        let network = match tiling.matrix {
            Some(_) => kernel::network::launch_unchecked::<f16>,
            None => kernel::network::launch_unchecked::<f32>,
        };
        network(
            client,
            CubeCount::new_1d(groups as u32),
            CubeDim::new_1d(tiling.threads as u32),
            argument(&parameters),
            prepared(),
            argument(&inputs.seeds),
            argument(&inputs.operand),
            argument(&inputs.weights),
            argument(&partial_sums),
            argument(&rows),
            batch,
            launch,
            tiling,
        );
        if pass.sums() {
            let (count, dimension) = one_thread_each(client, length);
            kernel::add_partial_sums::launch_unchecked(
                client,
                count,
                dimension,
                argument(&partial_sums),
                argument(&sums),
                length,
                groups,
            );
        }
    }
    (sums, rows)
}
