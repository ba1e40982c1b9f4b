//! The kernels: every pass of the network on a tile, and the two small launches around it.

use cubecl::prelude::*;

use super::{
    activate::{self, Hidden},
    matrix,
    plan::{SLOTS, Tiling},
    tile::{self, read, sample, write, zeros},
};
use crate::{
    Architecture,
    fused::contract::{Launch, Pass},
};

fn hidden(launch: Launch, index: usize) -> Hidden {
    Hidden {
        activation: launch.architecture.activation,
        channels: launch.channels,
        start: index * launch.channels.count() * SLOTS,
    }
}

#[cube]
fn copy(to: &mut Array<f32>, from: &Array<f32>, #[comptime] start: usize, #[comptime] length: usize) {
    #[unroll]
    for index in 0..length {
        to[start + index] = from[index];
    }
}

/// Puts a jet in a shared tile, and returns the unit that the tile is in.
#[cube]
fn share<E: Float>(
    tile: &mut Shared<[E]>,
    scratch: &mut Shared<[f32]>,
    jet: &Array<f32>,
    #[comptime] tiling: Tiling,
) -> f32 {
    let mut unit = 1.0f32;
    if comptime!(tiling.matrix.is_some()) {
        unit = matrix::share::<E>(tile, scratch, jet, tiling);
    } else {
        tile::share::<E>(tile, jet, 1.0f32, tiling);
    }
    unit
}

/// The matrix of a layer that a tile is multiplied by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Factor {
    Weights,
    Direction,
    Transposed,
}

/// Adds `tile` times a factor of layer `index` to `jet`. `flat` is the parameters or the direction.
#[cube]
#[allow(clippy::too_many_arguments)]
fn multiply<E: Float>(
    jet: &mut Array<f32>,
    tile: &Shared<[E]>,
    unit: f32,
    scratch: &mut Shared<[f32]>,
    flat: &[f32],
    prepared: &[E],
    #[comptime] factor: Factor,
    #[comptime] index: usize,
    #[comptime] tiling: Tiling,
) {
    let (layer, is_transposed) =
        (comptime!(tiling.shape.layer(index)), comptime!(factor == Factor::Transposed));
    if comptime!(tiling.matrix.is_none() && is_transposed) {
        tile::multiply::<E, E>(jet, tile, prepared, comptime!(layer.transposed()), tiling);
    } else if comptime!(tiling.matrix.is_none()) {
        tile::multiply::<E, f32>(jet, tile, flat, layer, tiling);
    } else if comptime!(index == 0 && !is_transposed) {
        tile::multiply::<f32, f32>(jet, &*scratch, flat, layer, tiling);
    } else {
        let source = comptime!(usize::from(factor == Factor::Direction));
        matrix::multiply::<E>(jet, tile, unit, scratch, prepared, source, index, is_transposed, tiling);
    }
}

/// The shared tiles hold `E`. So does `prepared`: the transposed weights, or else the packed ones.
///
/// Each workgroup takes every `CUBE_COUNT`th tile, and keeps its own row of `partial_sums`.
#[cube(launch_unchecked)]
#[allow(clippy::too_many_arguments)]
pub(super) fn network<E: Float>(
    parameters: &[f32],
    prepared: &[E],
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
    let threads = comptime!(tiling.threads);
    let row_width = comptime!(launch.row_width());
    let parameter_count = comptime!(shape.parameter_count());
    let sums_start = CUBE_POS * comptime!(parameter_count + channels);

    // A layer's input, and beside it that input's change or the layer's adjoint.
    let (length, has_matrices) = (comptime!(tiling.length()), comptime!(tiling.matrix.is_some()));
    let alignment = comptime!(if has_matrices { 16usize } else { 4 });
    let mut inputs = Shared::<[E]>::new_aligned_slice(length, alignment);
    let mut carried = Shared::<[E]>::new_aligned_slice(length, alignment);
    let mut scratch =
        Shared::<[f32]>::new_aligned_slice(comptime!(if has_matrices { length } else { 1usize }), alignment);
    let mut inputs_unit = 1.0f32;
    let mut carried_unit = 1.0f32;
    if has_matrices {
        for index in range_stepped(UNIT_POS as usize, length, threads) {
            inputs[index] = E::cast_from(0.0f32);
            carried[index] = E::cast_from(0.0f32);
        }
    }
    let mut linear = Array::<f32>::new(comptime!(shape.depth.max(1) * registers));
    let mut losses = zeros(channels);

    if comptime!(pass.sums()) {
        for index in range_stepped(UNIT_POS as usize, parameter_count, threads) {
            partial_sums[sums_start + index] = 0.0;
        }
        sync_storage();
    }

    for first in range_stepped(CUBE_POS * tiling.samples, batch, CUBE_COUNT * tiling.samples) {
        let row = select(sample(tiling) < tiling.samples, first + sample(tiling), batch);
        let mut adjoint = zeros(registers);
        let seed = read(seeds, row, batch, shape.inputs, tiling);
        // The first layer stays in f32, since rounding the coordinates would move the points.
        if has_matrices {
            tile::share::<f32>(&mut scratch, &seed, 1.0f32, tiling);
        } else {
            tile::share::<E>(&mut inputs, &seed, 1.0f32, tiling);
        }

        #[unroll]
        for index in 0..comptime!(shape.depth + 1) {
            let layer = comptime!(shape.layer(index));
            let mut output = zeros(registers);
            let mut change = zeros(registers);
            sync_cube();
            multiply::<E>(
                &mut output,
                &inputs,
                inputs_unit,
                &mut scratch,
                parameters,
                prepared,
                Factor::Weights,
                index,
                tiling,
            );
            tile::add_bias(&mut output, parameters, layer, tiling);
            if comptime!(pass.pushes()) {
                multiply::<E>(
                    &mut change,
                    &inputs,
                    inputs_unit,
                    &mut scratch,
                    operand,
                    prepared,
                    Factor::Direction,
                    index,
                    tiling,
                );
                tile::add_bias(&mut change, operand, layer, tiling);
                if comptime!(index > 0) {
                    multiply::<E>(
                        &mut change,
                        &carried,
                        carried_unit,
                        &mut scratch,
                        parameters,
                        prepared,
                        Factor::Weights,
                        index,
                        tiling,
                    );
                }
            }
            sync_cube();

            if comptime!(index < shape.depth) {
                let this = comptime!(hidden(launch, index));
                copy(&mut linear, &output, this.start, registers);
                inputs_unit =
                    share::<E>(&mut inputs, &mut scratch, &activate::forward(&linear, this), tiling);
                if comptime!(pass.pushes()) {
                    activate::push(&mut change, &linear, this);
                    carried_unit = share::<E>(&mut carried, &mut scratch, &change, tiling);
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
                if comptime!(pass == Pass::Slopes) {
                    write(rows, &output, row, batch, shape.inputs, shape.outputs, row_width, tiling);
                }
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
                inputs_unit = share::<E>(&mut inputs, &mut scratch, &input, tiling);
                carried_unit = share::<E>(&mut carried, &mut scratch, &adjoint, tiling);
                sync_cube();

                if comptime!(pass == Pass::Record) {
                    let middle = comptime!(layer.record_offset + layer.inputs);
                    write(rows, &input, row, batch, layer.record_offset, layer.inputs, row_width, tiling);
                    write(rows, &adjoint, row, batch, middle, layer.outputs, row_width, tiling);
                } else if comptime!(pass.sums()) {
                    tile::add_bias_gradient::<E>(
                        partial_sums,
                        sums_start,
                        &carried,
                        carried_unit,
                        layer,
                        tiling,
                    );
                    if has_matrices {
                        let units = (inputs_unit, carried_unit);
                        matrix::add_gradient::<E>(
                            partial_sums,
                            sums_start,
                            &inputs,
                            &carried,
                            units,
                            &mut scratch,
                            layer,
                            tiling,
                        );
                    } else {
                        tile::add_gradient::<E>(partial_sums, sums_start, &inputs, &carried, layer, tiling);
                    }
                }
                if comptime!(index > 0 || pass.reaches_seeds()) {
                    let mut before = zeros(registers);
                    multiply::<E>(
                        &mut before,
                        &carried,
                        carried_unit,
                        &mut scratch,
                        parameters,
                        prepared,
                        Factor::Transposed,
                        index,
                        tiling,
                    );
                    if comptime!(index > 0) {
                        activate::pull(&mut before, &linear, comptime!(hidden(launch, index - 1)));
                        copy(&mut adjoint, &before, 0usize, registers);
                    } else {
                        write(rows, &before, row, batch, 0usize, shape.inputs, row_width, tiling);
                    }
                }
                sync_cube();
            }
        }
    }

    if comptime!(pass.sums() && has_matrices) {
        add_losses::<f32>(partial_sums, sums_start + parameter_count, &losses, &mut scratch, tiling);
    } else if comptime!(pass.sums()) {
        add_losses::<E>(partial_sums, sums_start + parameter_count, &losses, &mut inputs, tiling);
    }
}

/// Writes each channel's sum of the threads' losses, by way of an `f32` tile.
#[cube]
fn add_losses<F: Float>(
    sums: &mut [f32],
    start: usize,
    losses: &Array<f32>,
    tile: &mut Shared<[F]>,
    #[comptime] tiling: Tiling,
) {
    let (channels, busy) = (comptime!(tiling.channels.count()), comptime!(tiling.samples * tiling.lanes));
    if (UNIT_POS as usize) < busy {
        #[unroll]
        for channel in 0..channels {
            tile[channel * busy + UNIT_POS as usize] = F::cast_from(losses[channel]);
        }
    }
    sync_cube();
    for channel in range_stepped(UNIT_POS as usize, channels, tiling.threads) {
        let mut loss = 0.0f32;
        for thread in 0..busy {
            loss += f32::cast_from(tile[channel * busy + thread]);
        }
        sums[start + channel] = loss;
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
