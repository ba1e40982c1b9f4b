//! Moving jets between registers, shared tiles and buffers, and the products on them.

use cubecl::prelude::*;

use super::plan::{SLOTS, Tiling};
use crate::architecture::Layer;

/// A thread's column in this slot.
#[cube]
pub(super) fn column(slot: usize, #[comptime] tiling: Tiling) -> usize {
    UNIT_POS as usize % tiling.lanes + slot * tiling.lanes
}

/// A thread's sample within the tile.
#[cube]
pub(super) fn sample(#[comptime] tiling: Tiling) -> usize {
    UNIT_POS as usize / tiling.lanes
}

#[cube]
pub(super) fn zeros(#[comptime] length: usize) -> Array<f32> {
    let mut numbers = Array::<f32>::new(length);
    #[unroll]
    for index in 0..length {
        numbers[index] = 0.0;
    }
    numbers
}

/// Reads a thread's part of a `[channels, batch, width]` buffer, and zeros beyond its edges.
#[cube]
pub(super) fn read(
    buffer: &[f32],
    row: usize,
    batch: usize,
    #[comptime] width: usize,
    #[comptime] tiling: Tiling,
) -> Array<f32> {
    let mut jet = zeros(comptime!(tiling.registers()));
    #[unroll]
    for slot in 0..comptime!(width.div_ceil(tiling.lanes)) {
        let column = column(slot, tiling);
        if row < batch && column < width {
            #[unroll]
            for channel in 0..comptime!(tiling.channels.count()) {
                jet[channel * SLOTS + slot] = buffer[(channel * batch + row) * width + column];
            }
        }
    }
    jet
}

/// Writes a jet to columns `start..start + width` of a `[channels, batch, row_width]` buffer.
#[cube]
#[allow(clippy::too_many_arguments)]
pub(super) fn write(
    buffer: &mut [f32],
    jet: &Array<f32>,
    row: usize,
    batch: usize,
    #[comptime] start: usize,
    #[comptime] width: usize,
    #[comptime] row_width: usize,
    #[comptime] tiling: Tiling,
) {
    #[unroll]
    for slot in 0..comptime!(width.div_ceil(tiling.lanes)) {
        let column = column(slot, tiling);
        if row < batch && column < width {
            #[unroll]
            for channel in 0..comptime!(tiling.channels.count()) {
                buffer[(channel * batch + row) * row_width + start + column] = jet[channel * SLOTS + slot];
            }
        }
    }
}

/// Puts a thread's part of a jet, times `factor`, in a shared tile.
#[cube]
pub(super) fn share<E: Float>(
    tile: &mut Shared<[E]>,
    jet: &Array<f32>,
    factor: f32,
    #[comptime] tiling: Tiling,
) {
    if sample(tiling) < tiling.samples {
        #[unroll]
        for channel in 0..comptime!(tiling.channels.count()) {
            let start = (channel * tiling.samples + sample(tiling)) * tiling.stride;
            #[unroll]
            for slot in 0..SLOTS {
                tile[start + column(slot, tiling)] = E::cast_from(jet[channel * SLOTS + slot] * factor);
            }
        }
    }
}

/// Where a thread's columns start in a layer's matrix. Slots past its edge repeat its last column.
#[cube]
fn column_starts(#[comptime] layer: Layer, #[comptime] tiling: Tiling) -> Array<usize> {
    let slots = comptime!(layer.outputs.div_ceil(tiling.lanes));
    let mut starts = Array::<usize>::new(slots);
    #[unroll]
    for slot in 0..slots {
        starts[slot] = column(slot, tiling).min(comptime!(layer.outputs - 1)) + layer.offset;
    }
    starts
}

#[cube]
pub(super) fn add_bias(
    jet: &mut Array<f32>,
    matrices: &[f32],
    #[comptime] layer: Layer,
    #[comptime] tiling: Tiling,
) {
    let starts = column_starts(layer, tiling);
    #[unroll]
    for slot in 0..comptime!(layer.outputs.div_ceil(tiling.lanes)) {
        jet[slot] += matrices[starts[slot] + layer.inputs * layer.outputs];
    }
}

/// Adds `tile` times a layer's weights to `jet`. Nothing reads the slots past the layer's edge.
#[cube]
pub(super) fn multiply<E: Float, W: Float>(
    jet: &mut Array<f32>,
    tile: &Shared<[E]>,
    matrices: &[W],
    #[comptime] layer: Layer,
    #[comptime] tiling: Tiling,
) {
    let slots = comptime!(layer.outputs.div_ceil(tiling.lanes));
    let starts = column_starts(layer, tiling);
    let first_row = sample(tiling).min(comptime!(tiling.samples - 1)) * tiling.stride;
    for input in 0..layer.inputs {
        let mut weights = Array::<f32>::new(slots);
        #[unroll]
        for slot in 0..slots {
            weights[slot] = f32::cast_from(matrices[starts[slot] + input * layer.outputs]);
        }
        #[unroll]
        for channel in 0..comptime!(tiling.channels.count()) {
            let factor = f32::cast_from(tile[first_row + input + channel * tiling.samples * tiling.stride]);
            #[unroll]
            for slot in 0..slots {
                jet[channel * SLOTS + slot] += factor * weights[slot];
            }
        }
    }
}

/// Adds `inputs`ᵀ·`adjoints` to the workgroup's sums, which start at `start`.
///
/// A thread takes `SLOTS` × `SLOTS` entries, the same ones for every tile, so none is shared.
#[cube]
pub(super) fn add_gradient<E: Float>(
    sums: &mut [f32],
    start: usize,
    inputs: &Shared<[E]>,
    adjoints: &Shared<[E]>,
    #[comptime] layer: Layer,
    #[comptime] tiling: Tiling,
) {
    let across = comptime!(layer.outputs.div_ceil(SLOTS));
    let down = comptime!(layer.inputs.div_ceil(SLOTS));
    let threads = comptime!(tiling.threads);
    for block in range_stepped(UNIT_POS as usize, comptime!(across * down), threads) {
        let first_input = block / across * SLOTS;
        let first_output = block % across;
        let mut products = zeros(comptime!(SLOTS * SLOTS));
        for row in 0..comptime!(tiling.rows()) {
            let mut right = Array::<f32>::new(SLOTS);
            #[unroll]
            for j in 0..SLOTS {
                right[j] = f32::cast_from(adjoints[row * tiling.stride + first_output + j * across]);
            }
            #[unroll]
            for i in 0..SLOTS {
                let left = f32::cast_from(inputs[row * tiling.stride + first_input + i]);
                #[unroll]
                for j in 0..SLOTS {
                    products[i * SLOTS + j] += left * right[j];
                }
            }
        }
        #[unroll]
        for i in 0..SLOTS {
            #[unroll]
            for j in 0..SLOTS {
                let input = first_input + i;
                let output = first_output + j * across;
                if input < layer.inputs && output < layer.outputs {
                    sums[start + layer.offset + input * layer.outputs + output] += products[i * SLOTS + j];
                }
            }
        }
    }
}

/// Adds the value channel of `adjoints`, which is in this `unit`, to the bias's sums.
#[cube]
pub(super) fn add_bias_gradient<E: Float>(
    sums: &mut [f32],
    start: usize,
    adjoints: &Shared<[E]>,
    unit: f32,
    #[comptime] layer: Layer,
    #[comptime] tiling: Tiling,
) {
    for output in range_stepped(UNIT_POS as usize, layer.outputs, tiling.threads) {
        let mut bias = 0.0f32;
        for sample in 0..tiling.samples {
            bias += f32::cast_from(adjoints[sample * tiling.stride + output]);
        }
        sums[start + layer.offset + layer.inputs * layer.outputs + output] += bias * unit;
    }
}
