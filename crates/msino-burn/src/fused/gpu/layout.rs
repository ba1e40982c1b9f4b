//! The two small kernels around the main one: from flat parameters to the padded layout, and back.

use cubecl::prelude::*;

use super::{
    matrix::{self, Factor},
    plan::Tiling,
};
use crate::cube::{Quad, gather, splat};

/// Threads in a workgroup of [`prepare`].
pub(super) const PREPARERS: usize = 64;
/// Those in one of [`add_partial_sums`], and the neighbouring numbers that they add up.
pub(super) const ADDERS: usize = 256;
pub(super) const TOGETHER: usize = 16;

/// Where layer `index` starts in the flat parameters, for any but the first.
#[cube]
fn offset(index: usize, #[comptime] tiling: Tiling) -> usize {
    let shape = comptime!(tiling.shape);
    (index - 1) * comptime!((shape.width + 1) * shape.width) + comptime!((shape.inputs + 1) * shape.width)
}

/// Four numbers that are `step` apart, from number `first` of `count` at `start`, and zeros past them.
#[cube]
fn strided(flat: &[f32], start: usize, step: usize, first: usize, count: usize) -> Quad {
    let mut quad = splat(0.0);
    #[unroll]
    for at in 0..4usize {
        if first + at < count {
            quad.insert(at, flat[start + (first + at) * step]);
        }
    }
    quad
}

/// Workgroup (x, y) prepares the columns of lane x: of the edges if y is zero, and else of a hidden
/// layer or its transpose.
#[cube]
fn prepare_source(
    flat: &[f32],
    prepared: &mut [Quad],
    #[comptime] source: usize,
    #[comptime] tiling: Tiling,
) {
    let (shape, quads, each) =
        (comptime!(tiling.shape), comptime!(tiling.quads()), comptime!(tiling.quads_each));
    let (thread, lane, width) = (UNIT_POS as usize, CUBE_POS_X as usize, comptime!(shape.width));
    if CUBE_POS_Y == 0 {
        let (last, biases) = (comptime!(tiling.last().start), comptime!(tiling.biases()));
        let last_offset = comptime!(shape.layer(shape.depth).offset);
        for at in range_stepped(thread, comptime!((biases + shape.depth + 1) * each), PREPARERS) {
            let (row, quad) = (at / each, lane * each + at % each);
            let mut numbers = splat(0.0);
            if row < shape.inputs {
                numbers = gather(flat, row * width, 4 * quad, width);
            } else if row >= last && row < comptime!(last + shape.outputs) {
                numbers = strided(flat, row - last + last_offset, shape.outputs, 4 * quad, width);
            } else if row == comptime!(biases + shape.depth) {
                numbers =
                    gather(flat, comptime!(last_offset + width * shape.outputs), 4 * quad, shape.outputs);
            } else if row >= biases {
                numbers = gather(flat, offset(row - biases + 1, tiling) - width, 4 * quad, width);
            }
            prepared[row * quads + quad + source] = numbers;
        }
    } else {
        let index = CUBE_POS_Y as usize - 1;
        let from = offset(index / 2 + 1, tiling);
        let to = index * comptime!(tiling.matrix_length()) + comptime!(source + tiling.matrices_start());
        let (down, across) = (select(index % 2 == 1, 1, width), select(index % 2 == 1, width, 1));
        if comptime!(tiling.matrices.is_some()) {
            pack(flat, from, (down, across), prepared, to, tiling);
        } else {
            for at in range_stepped(thread, comptime!(4 * quads * each), PREPARERS) {
                let (row, quad) = (at / each, lane * each + at % each);
                let count = select(row < width, width, 0);
                prepared[to + row * quads + quad] = strided(flat, from + row * down, across, 4 * quad, count);
            }
        }
    }
}

/// Writes a lane's eight columns of a hidden layer as `f16`, and their unit. `steps` lead down and across it.
#[cube]
fn pack(
    flat: &[f32],
    from: usize,
    steps: (usize, usize),
    prepared: &mut [Quad],
    to: usize,
    #[comptime] tiling: Tiling,
) {
    let (matrices, factor) =
        (comptime!(tiling.matrices.expect("a tiling for matrices")), comptime!(Factor::weights(tiling)));
    let (thread, lane, width) = (UNIT_POS as usize, CUBE_POS_X as usize, comptime!(tiling.shape.width));
    let column = 8 * lane + thread % 8;
    let (start, count) = (from + column * steps.1, select(column < width, width, 0));

    let mut peaks = Shared::<[f32]>::new_slice(PREPARERS);
    let mut peak = 0.0f32;
    for quad in range_stepped(thread / 8, comptime!(tiling.quads()), PREPARERS / 8) {
        peak = peak.max(matrix::largest(strided(flat, start, steps.0, 4 * quad, count).abs()));
    }
    peaks[thread] = peak;
    sync_cube();
    for other in 0..PREPARERS {
        peak = peak.max(peaks[other]);
    }
    let (unit, inverse) = matrix::unit(peak);
    for octet in range_stepped(thread / 8, tiling.lanes, PREPARERS / 8) {
        let numbers = (
            strided(flat, start, steps.0, 8 * octet, count) * splat(inverse),
            strided(flat, start, steps.0, 8 * octet + 4, count) * splat(inverse),
        );
        let fragment = column / matrices.n * factor.block + octet / factor.stride * factor.step;
        let at = to + fragment + column % matrices.n * factor.stride + octet % factor.stride;
        matrix::split(prepared, at, numbers, factor.part, matrices);
    }
    if thread == 0 {
        prepared[to + comptime!(4 * tiling.quads() * tiling.operand_quads()) + lane] = splat(unit);
    }
}

/// Prepares the parameters where z is zero, and else the direction.
#[cube(launch_unchecked)]
pub(super) fn prepare(
    parameters: &[f32],
    direction: &[f32],
    prepared: &mut [Quad],
    #[comptime] tiling: Tiling,
) {
    if CUBE_POS_Z == 0 {
        prepare_source(parameters, prepared, 0usize, tiling);
    } else {
        prepare_source(direction, prepared, comptime!(tiling.prepared_length()), tiling);
    }
}

/// Adds up the partial sums in a fixed order, as the flat `gradient` and then some `losses`. There are
/// `groups` copies of the edges, and `copies` of the hidden layers from quad `hidden_start`.
#[cube(launch_unchecked)]
#[allow(clippy::too_many_arguments)]
pub(super) fn add_partial_sums(
    partial_sums: &[f32],
    gradient: &mut [f32],
    losses: &mut [f32],
    groups: usize,
    copies: usize,
    hidden_start: usize,
    loss_count: usize,
    #[comptime] tiling: Tiling,
) {
    let (shape, padded) = (comptime!(tiling.shape), comptime!(4 * tiling.quads()));
    let (width, biases, total) =
        (comptime!(shape.width), comptime!(tiling.biases()), comptime!(shape.parameter_count()));
    let (first_end, last_offset) =
        (comptime!((shape.inputs + 1) * width), comptime!(shape.layer(shape.depth).offset));
    let (thread, shares) = (UNIT_POS as usize, comptime!(ADDERS / TOGETHER));
    let index = CUBE_POS * TOGETHER + thread % TOGETHER;

    let mut start = index.max(total) - total + comptime!(4 * tiling.edges_length());
    let mut step = comptime!(4 * tiling.sums_length()).runtime();
    let mut count = groups;
    if index < first_end {
        start = select(index / width < shape.inputs, index / width, biases) * padded + index % width;
    } else if index < last_offset {
        let (layer, at) = (
            (index - first_end) / comptime!((width + 1) * width),
            (index - first_end) % comptime!((width + 1) * width),
        );
        if at < comptime!(width * width) {
            start = 4 * hidden_start + (layer * padded + at / width) * padded + at % width;
            step = comptime!(4 * (shape.depth - 1) * tiling.gradient_length());
            count = copies;
        } else {
            start = (layer + comptime!(biases + 1)) * padded + at % width;
        }
    } else if index < total {
        let (row, output) = ((index - last_offset) / shape.outputs, (index - last_offset) % shape.outputs);
        start = select(
            row < width,
            (output + comptime!(tiling.last().start)) * padded + row,
            output + comptime!((biases + shape.depth) * padded),
        );
    } else {
        count = select(index < total + loss_count, groups, 0);
    }

    // Several sums keep several loads in flight.
    let mut sums = splat(0.0);
    for copy in range_stepped(4 * (thread / TOGETHER), count, comptime!(4 * shares)) {
        sums += strided(partial_sums, start, step, copy, count);
    }
    let mut shared = Shared::<[f32]>::new_slice(ADDERS);
    shared[thread] = sums.dot(splat(1.0));
    sync_cube();
    if thread < TOGETHER {
        let mut sum = 0.0f32;
        #[unroll]
        for share in 0..shares {
            sum += shared[thread + comptime!(share * TOGETHER)];
        }
        if index < total {
            gradient[index] = sum;
        } else if index < total + loss_count {
            losses[index - total] = sum;
        }
    }
}
