//! The fused network op as CubeCL kernels: portable `f32` ones, and ones on cooperative matrices.

mod activate;
mod edges;
mod elementwise;
mod gradient;
mod kernel;
mod layout;
mod matrix;
mod moments;
mod panel;
mod plan;
mod record;
mod tile;

use burn_cubecl::{CubeDevice, tensor::CubeTensor};
use cubecl::{calculate_cube_count_elemwise, prelude::*};

use super::contract::{Inputs, Launch, Pass};
use crate::cube::{QUAD_BYTES, argument, empty_like};
pub(crate) use elementwise::activate;
use panel::Panel;
use plan::Tiling;

/// A network with more parameters than this is left to tensor operations.
const MOST_PARAMETERS: usize = 1 << 21;
/// The workgroups' partial sums of the edges, and of the hidden layers, each hold at most this many quads (32 MiB).
const MOST_PARTIAL_SUMS: usize = 1 << 21;
/// Enough workgroups to fill a large card: of the main kernel, and of the one for recorded layers.
const MOST_GROUPS: usize = 1024;
const RECORD_GROUPS: usize = 256;
const MOST_BYTES: usize = 256 << 20;

/// Whether one sample's tile fits a workgroup of this device.
pub(crate) fn fits(launch: Launch, device: &CubeDevice) -> bool {
    launch.architecture.parameter_count() <= MOST_PARAMETERS
        && Tiling::new(launch, &device.client()).is_some()
}

/// Whether a launch would run on cooperative matrices.
pub(crate) fn uses_matrices(launch: Launch, device: &CubeDevice) -> bool {
    Tiling::new(launch, &device.client()).is_some_and(|tiling| tiling.matrices.is_some())
}

/// The bytes of a buffer that leave this device well within its limits.
pub(crate) fn most_bytes(device: &CubeDevice) -> usize {
    (device.client().properties().memory.max_page_size as usize / 2).min(MOST_BYTES)
}

/// Runs a launch that [`fits`], and returns `sums` and `rows`.
pub(crate) fn run(launch: Launch, inputs: Inputs<CubeTensor>) -> (CubeTensor, CubeTensor) {
    if launch.pass == Pass::Moments {
        let (unused, rows) = run(Launch { pass: Pass::Record, ..launch }, inputs);
        return (moments::from_record(launch, &rows), empty_like(&unused, [1; 3]));
    }
    let (shape, pass, parameters) = (launch.architecture, launch.pass, &inputs.parameters);
    let (client, batch) = (&parameters.client, inputs.seeds.meta.shape()[1]);
    let tiling = Tiling::new(launch, client).expect("the caller checks that the shape fits");
    let (between, all_tiles) = (shape.depth - 1, batch.div_ceil(tiling.samples()));
    let panel = (pass.sums() && tiling.is_recorded && between > 0).then(|| Panel::of_record(tiling, client));

    // A record that would be too large is made and used in turns.
    let most_tiles =
        panel.map_or(all_tiles, |_| launch.most_bytes / (QUAD_BYTES * record::tile_length(tiling)));
    let tiles = all_tiles.div_ceil(all_tiles.div_ceil(most_tiles.max(1)));
    let hidden_length = between * tiling.gradient_length();
    let most_copies = |length: usize| (MOST_PARTIAL_SUMS / length.max(1)).max(1);
    let own_length = tiling.sums_length().max(if panel.is_some() { 0 } else { hidden_length });
    let groups =
        if pass.sums() { tiles.min(MOST_GROUPS).min(most_copies(own_length)) } else { tiles.min(1 << 15) };
    let copies = panel.map_or(groups, |panel| {
        let filling = RECORD_GROUPS.div_ceil(between * panel.across().pow(2));
        (tiles * tiling.rows()).div_ceil(record::SPAN).min(filling).min(most_copies(hidden_length))
    });
    let hidden_start = (groups * tiling.sums_length()).next_multiple_of(8);

    let quads = |count: usize| empty_like(parameters, [4 * count]);
    let sources = 1 + usize::from(pass.pushes());
    let prepared = quads(sources * tiling.prepared_length());
    let partial_sums = quads(if pass.sums() { hidden_start + copies * hidden_length } else { 1 });
    let recorded = quads(panel.map_or(1, |_| tiles * record::tile_length(tiling)));
    let (sums_shape, rows_shape) = launch.output_shapes(batch);
    let (sums, rows) = (empty_like(parameters, sums_shape), empty_like(parameters, rows_shape));

    // SAFETY: `FusedPasses` checked the inputs' shapes against the launch, the outputs are sized
    // from it, and the kernels guard the edges of the batch and of each layer. Checked launches
    // would test every load of the inner loops.
    unsafe {
        layout::prepare::launch_unchecked(
            client,
            CubeCount::new_3d(tiling.lanes as u32, 1 + 2 * between as u32, sources as u32),
            CubeDim::new_1d(layout::PREPARERS as u32),
            argument(parameters),
            argument(if pass.pushes() { &inputs.operand } else { parameters }),
            argument(&prepared),
            tiling,
        );
        for earlier_tiles in (0..all_tiles).step_by(tiles) {
            let tiles = tiles.min(all_tiles - earlier_tiles);
            kernel::network::launch_unchecked(
                client,
                CubeCount::new_1d(groups.min(tiles) as u32),
                CubeDim::new_1d(tiling.threads() as u32),
                argument(&prepared),
                argument(&inputs.seeds),
                argument(&inputs.operand),
                argument(&inputs.weights),
                argument(&partial_sums),
                argument(&recorded),
                argument(&rows),
                batch,
                tiles,
                earlier_tiles,
                hidden_start,
                pass,
                tiling,
            );
            if let Some(panel) = panel {
                record::gradients::launch_unchecked(
                    client,
                    CubeCount::new_3d(panel.across().pow(2) as u32, copies as u32, between as u32),
                    CubeDim::new_1d(panel.threads as u32),
                    argument(&recorded),
                    argument(&partial_sums),
                    hidden_start,
                    tiles,
                    earlier_tiles,
                    panel,
                    tiling,
                );
            }
        }
        if pass.sums() {
            let losses = if pass == Pass::SquaredLoss { launch.channels.count() } else { 0 };
            let dimension = CubeDim::new_1d(layout::ADDERS as u32);
            let threads = (shape.parameter_count() + losses).div_ceil(layout::TOGETHER) * layout::ADDERS;
            layout::add_partial_sums::launch_unchecked(
                client,
                calculate_cube_count_elemwise(client, threads, dimension),
                dimension,
                argument(&partial_sums),
                argument(&sums),
                argument(&rows),
                groups,
                copies,
                hidden_start,
                losses,
                tiling,
            );
        }
    }
    (sums, rows)
}
