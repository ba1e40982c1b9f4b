//! The kernels: every pass of the network on a tile, and the two small launches around it.

use cubecl::prelude::*;

use super::{
    activate::{self, Hidden},
    plan::{SLOTS, Tiling},
    tile::{add_gradient, multiply, read, sample, share, write, zeros},
};
use crate::{
    Architecture,
    architecture::Layer,
    fused::contract::{Launch, Pass},
};

fn hidden(launch: Launch, index: usize) -> Hidden {
    Hidden {
        activation: launch.architecture.activation,
        channels: launch.channels,
        start: index * launch.channels.count() * SLOTS,
    }
}

fn transposed_layer(layer: Layer) -> Layer {
    Layer { inputs: layer.outputs, outputs: layer.inputs, ..layer }
}

#[cube]
fn copy(to: &mut Array<f32>, from: &Array<f32>, #[comptime] start: usize, #[comptime] length: usize) {
    #[unroll]
    for index in 0..length {
        to[start + index] = from[index];
    }
}

/// Each workgroup takes every `CUBE_COUNT`th tile, and keeps its own row of `partial_sums`.
#[cube(launch_unchecked)]
#[allow(clippy::too_many_arguments)]
pub(super) fn network(
    parameters: &[f32],
    transposed: &[f32],
    seeds: &[f32],
    operand: &[f32],
    weights: &[f32],
    partial_sums: &mut [f32],
    rows: &mut [f32],
    batch: usize,
    #[comptime] launch: Launch,
    #[comptime] tiling: Tiling,
) {
    let shape = comptime!(launch.architecture);
    let pass = comptime!(launch.pass);
    let channels = comptime!(launch.channels.count());
    let registers = comptime!(tiling.registers());
    let threads = comptime!(tiling.threads());
    let row_width = comptime!(launch.row_width());
    let parameter_count = comptime!(shape.parameter_count());
    let sums_start = CUBE_POS * comptime!(parameter_count + channels);

    // A layer's input, and beside it that input's change or the layer's adjoint.
    let mut inputs = Shared::<[f32]>::new_slice(comptime!(tiling.rows() * tiling.stride));
    let mut carried = Shared::<[f32]>::new_slice(comptime!(tiling.rows() * tiling.stride));
    let mut linear = Array::<f32>::new(comptime!(shape.depth.max(1) * registers));
    let mut losses = zeros(channels);

    if comptime!(pass.sums()) {
        for index in range_stepped(UNIT_POS as usize, parameter_count, threads) {
            partial_sums[sums_start + index] = 0.0;
        }
        sync_storage();
    }

    for first in range_stepped(CUBE_POS * tiling.samples, batch, CUBE_COUNT * tiling.samples) {
        let row = first + sample(tiling);
        let mut adjoint = zeros(registers);
        share(&mut inputs, &read(seeds, row, batch, shape.inputs, tiling), tiling);

        #[unroll]
        for index in 0..comptime!(shape.depth + 1) {
            let layer = comptime!(shape.layer(index));
            let mut output = zeros(registers);
            let mut change = zeros(registers);
            sync_cube();
            multiply(&mut output, &inputs, parameters, layer, true, tiling);
            if comptime!(pass.pushes()) {
                multiply(&mut change, &inputs, operand, layer, true, tiling);
                if comptime!(index > 0) {
                    multiply(&mut change, &carried, parameters, layer, false, tiling);
                }
            }
            sync_cube();

            if comptime!(index < shape.depth) {
                let this = comptime!(hidden(launch, index));
                copy(&mut linear, &output, this.start, registers);
                share(&mut inputs, &activate::forward(&linear, this), tiling);
                if comptime!(pass.pushes()) {
                    activate::push(&mut change, &linear, this);
                    share(&mut carried, &change, tiling);
                }
            } else if comptime!(pass == Pass::Forward) {
                write(rows, &output, row, batch, 0usize, row_width, row_width, tiling);
            } else if comptime!(pass == Pass::Push) {
                write(rows, &change, row, batch, 0usize, row_width, row_width, tiling);
            } else if comptime!(pass == Pass::SquaredLoss) {
                let weights = read(weights, row, batch, shape.outputs, tiling);
                let targets = read(operand, row, batch, shape.outputs, tiling);
                #[unroll]
                for at in 0..registers {
                    let residual = output[at] - targets[at];
                    losses[comptime!(at / SLOTS)] += weights[at] * residual * residual;
                    adjoint[at] = 2.0 * weights[at] * residual;
                }
            } else if comptime!(pass == Pass::GaussNewton) {
                let weights = read(weights, row, batch, shape.outputs, tiling);
                #[unroll]
                for at in 0..registers {
                    adjoint[at] = 2.0 * weights[at] * change[at];
                }
            } else {
                copy(&mut adjoint, &read(operand, row, batch, shape.outputs, tiling), 0usize, registers);
            }
        }

        if comptime!(pass.pulls()) {
            #[unroll]
            for step in 0..comptime!(shape.depth + 1) {
                let index = comptime!(shape.depth - step);
                let layer = comptime!(shape.layer(index));
                // Recomputing the input costs one activation, and saves keeping it.
                let input = if comptime!(index == 0) {
                    read(seeds, row, batch, shape.inputs, tiling)
                } else {
                    activate::forward(&linear, comptime!(hidden(launch, index - 1)))
                };
                share(&mut inputs, &input, tiling);
                share(&mut carried, &adjoint, tiling);
                sync_cube();

                if comptime!(pass == Pass::Record) {
                    let middle = comptime!(layer.record_offset + layer.inputs);
                    write(rows, &input, row, batch, layer.record_offset, layer.inputs, row_width, tiling);
                    write(rows, &adjoint, row, batch, middle, layer.outputs, row_width, tiling);
                } else {
                    add_gradient(partial_sums, sums_start, &inputs, &carried, layer, tiling);
                }
                if comptime!(index > 0 || pass == Pass::PullToSeeds) {
                    let mut before = zeros(registers);
                    multiply(
                        &mut before,
                        &carried,
                        transposed,
                        comptime!(transposed_layer(layer)),
                        false,
                        tiling,
                    );
                    if comptime!(index > 0) {
                        activate::pull(&mut before, &linear, comptime!(hidden(launch, index - 1)));
                        copy(&mut adjoint, &before, 0usize, registers);
                    } else {
                        write(rows, &before, row, batch, 0usize, row_width, row_width, tiling);
                    }
                }
                sync_cube();
            }
        }
    }

    if comptime!(pass.sums()) {
        #[unroll]
        for channel in 0..channels {
            inputs[channel * threads + UNIT_POS as usize] = losses[channel];
        }
        sync_cube();
        for channel in range_stepped(UNIT_POS as usize, channels, threads) {
            let mut loss = 0.0f32;
            for thread in 0..threads {
                loss += inputs[channel * threads + thread];
            }
            partial_sums[sums_start + parameter_count + channel] = loss;
        }
    }
}

/// Transposes every layer's weights, so that the reverse pass also reads them in order.
#[cube(launch_unchecked)]
pub(super) fn transpose_weights(parameters: &[f32], transposed: &mut [f32], #[comptime] shape: Architecture) {
    #[unroll]
    for index in 0..comptime!(shape.depth + 1) {
        let layer = comptime!(shape.layer(index));
        if ABSOLUTE_POS < comptime!(layer.inputs * layer.outputs) {
            let output = ABSOLUTE_POS / layer.inputs;
            let input = ABSOLUTE_POS % layer.inputs;
            transposed[ABSOLUTE_POS + layer.offset] =
                parameters[input * layer.outputs + output + layer.offset];
        }
    }
}

/// Adds the workgroups' sums, in order.
#[cube(launch_unchecked)]
pub(super) fn add_partial_sums(partial_sums: &[f32], sums: &mut [f32], length: usize, groups: usize) {
    if ABSOLUTE_POS < length {
        let mut sum = 0.0f32;
        for group in 0..groups {
            sum += partial_sums[group * length + ABSOLUTE_POS];
        }
        sums[ABSOLUTE_POS] = sum;
    }
}
