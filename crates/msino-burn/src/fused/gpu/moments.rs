//! Each layer's two moments, from the rows of a [record](crate::fused::contract::Pass::Record).

use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use crate::{
    Architecture,
    cube::{Quad, argument, empty_like, gather, one_thread_each, scatter, splat, zeros},
    fused::contract::{Launch, Pass},
};

/// The rows are shared out in this many parts at most, and while the parts' sums have at most 2²³ numbers.
const MOST_SHARES: usize = 64;

/// A layer's inputs or adjoints within a row, and their moment.
#[derive(Clone, Copy)]
struct Side {
    start: usize,
    width: usize,
    /// With the bias's constant, for inputs.
    size: usize,
}

fn sides(shape: Architecture) -> Vec<Side> {
    let pairs = shape.layers().map(|layer| {
        let (start, inputs, outputs) = (layer.record_offset, layer.inputs, layer.outputs);
        [
            Side { start, width: inputs, size: inputs + 1 },
            Side { start: start + inputs, width: outputs, size: outputs },
        ]
    });
    pairs.flatten().collect()
}

fn blocks(sides: &[Side]) -> usize {
    sides.iter().map(|side| side.size.div_ceil(4).pow(2)).sum()
}

fn entries(sides: &[Side]) -> usize {
    sides.iter().map(|side| side.size.pow(2)).sum()
}

/// Four numbers of a side, followed by the `constant`.
#[cube]
fn with_constant(rows: &[f32], start: usize, column: usize, width: usize, constant: f32) -> Quad {
    let mut quad = gather(rows, start, column, width);
    #[unroll]
    for at in 0..4usize {
        quad.insert(at, select(column + at == width, constant, quad.extract(at)));
    }
    quad
}

/// The squared length of every side of every row. The first `batch` rows are values, and have the constant.
#[cube(launch)]
fn squared_lengths(rows: &[f32], lengths: &mut [f32], batch: usize, #[comptime] shape: Architecture) {
    let count = comptime!(sides(shape).len());
    if ABSOLUTE_POS < lengths.len() {
        let (row, index) = (ABSOLUTE_POS / count, ABSOLUTE_POS % count);
        let mut start = 0usize;
        let mut width = 0usize;
        #[unroll]
        for other in 0..count {
            start = select(index == other, comptime!(sides(shape)[other].start), start);
            width = select(index == other, comptime!(sides(shape)[other].width), width);
        }
        let mut squares = splat(0.0);
        for column in range_stepped(0usize, width, 4usize) {
            let quad = gather(rows, row * comptime!(Pass::Record.row_width(shape)) + start, column, width);
            squares += quad * quad;
        }
        lengths[ABSOLUTE_POS] =
            squares.dot(splat(1.0)) + select(row < batch && index % 2 == 0, 1.0f32, 0.0f32);
    }
}

/// Each thread sums a 4 × 4 block of one moment, over every `shares`th row.
#[cube(launch_unchecked)]
fn partial_moments(
    rows: &[f32],
    lengths: &[f32],
    partial_sums: &mut [f32],
    batch: usize,
    shares: usize,
    #[comptime] shape: Architecture,
) {
    let (count, all_blocks) = (comptime!(sides(shape).len()), comptime!(blocks(&sides(shape))));
    let (share, own) = (ABSOLUTE_POS / all_blocks, ABSOLUTE_POS % all_blocks);
    let mut index = 0usize;
    let mut block = 0usize;
    let mut start = 0usize;
    let mut width = 0usize;
    let mut offset = 0usize;
    #[unroll]
    for other in 0..count {
        let first = comptime!(blocks(&sides(shape)[..other]));
        if own >= first {
            index = other;
            block = own - first;
            start = comptime!(sides(shape)[other].start);
            width = comptime!(sides(shape)[other].width);
            offset = comptime!(entries(&sides(shape)[..other]));
        }
    }
    let size = width + 1 - index % 2;
    let (down, across) = (block / size.div_ceil(4) * 4, block % size.div_ceil(4) * 4);
    if share < shares {
        let mut sums = zeros(4usize);
        for row in range_stepped(share, lengths.len() / count, shares) {
            let (first, constant) =
                (row * comptime!(Pass::Record.row_width(shape)) + start, select(row < batch, 1.0f32, 0.0f32));
            let left =
                with_constant(rows, first, down, width, constant) * splat(lengths[row * count + (index ^ 1)]);
            let right = with_constant(rows, first, across, width, constant);
            #[unroll]
            for at in 0..4usize {
                sums[at] += splat(left.extract(at)) * right;
            }
        }
        #[unroll]
        for at in 0..4usize {
            if down + at < size {
                let row = share * comptime!(entries(&sides(shape))) + offset + (down + at) * size;
                scatter(partial_sums, row, across, size, sums[at]);
            }
        }
    }
}

#[cube(launch)]
fn add_shares(partial_sums: &[f32], sums: &mut [f32], shares: usize) {
    if ABSOLUTE_POS < sums.len() {
        let mut sum = 0.0f32;
        for share in 0..shares {
            sum += partial_sums[share * sums.len() + ABSOLUTE_POS];
        }
        sums[ABSOLUTE_POS] = sum;
    }
}

/// The `sums` of a launch of [`Pass::Moments`].
pub(super) fn from_record(launch: Launch, rows: &CubeTensor) -> CubeTensor {
    let (client, shape) = (&rows.client, launch.architecture);
    let ([channels, batch, _], sides) = (rows.meta.shape().dims(), sides(shape));
    let shares = ((1 << 23) / entries(&sides)).clamp(1, MOST_SHARES);
    let sizes = [channels * batch * sides.len(), shares * entries(&sides), entries(&sides)];
    let [lengths, partial_sums, sums] = sizes.map(|size| empty_like(rows, [size]));

    let (count, dimension) = one_thread_each(client, sizes[0]);
    squared_lengths::launch(client, count, dimension, argument(rows), argument(&lengths), batch, shape);
    let (count, dimension) = one_thread_each(client, shares * blocks(&sides));
    // SAFETY: the buffers were sized just above, and the kernel guards the edges of each moment.
    unsafe {
        let (rows, lengths, partial_sums) = (argument(rows), argument(&lengths), argument(&partial_sums));
        partial_moments::launch_unchecked(
            client,
            count,
            dimension,
            rows,
            lengths,
            partial_sums,
            batch,
            shares,
            shape,
        );
    }
    let (count, dimension) = one_thread_each(client, sizes[2]);
    add_shares::launch(client, count, dimension, argument(&partial_sums), argument(&sums), shares);
    sums
}
