//! The first and last layers, which are narrow on one side. They stay in `f32`, since rounding the
//! coordinates would move the points. Their narrow side lies in the second tile.

use cubecl::prelude::*;

use super::{
    gradient::add_to,
    plan::{Edge, Held, Tiling},
    tile::{self, Rows, Window, column, divisor, team},
};
use crate::cube::{Quad, gather, splat, zeros};

/// Where a quad of the narrow tile lies.
#[cube]
pub(super) fn narrow(row: usize, quad: usize, #[comptime] tiling: Tiling) -> usize {
    row * comptime!(tiling.narrow_stride()) + quad + comptime!(tiling.second())
}

/// Puts a chunk of the seeds in the narrow tile, for all threads.
#[cube]
pub(super) fn share_seeds(
    shared: &mut Shared<[Quad]>,
    seeds: &[f32],
    window: Window,
    chunk: usize,
    #[comptime] tiling: Tiling,
) {
    let edge = comptime!(tiling.first());
    for at in
        range_stepped(UNIT_POS as usize, comptime!(tiling.rows() * edge.quads), comptime!(tiling.threads()))
    {
        let (row, quad) = (at / edge.quads, at % edge.quads);
        let mut numbers = splat(0.0);
        if window.holds(row, tiling) {
            let first = 4 * (chunk * edge.quads + quad);
            numbers = gather(seeds, window.start(row, edge.size, tiling), first, edge.size);
        }
        shared[narrow(row, quad, tiling)] = numbers;
    }
    sync_cube();
}

/// Adds the narrow tile's first `columns` times the prepared rows from `start` to a jet.
#[cube]
pub(super) fn widen(
    jet: &mut Array<Quad>,
    shared: &Shared<[Quad]>,
    #[comptime] columns: usize,
    prepared: &[Quad],
    start: usize,
    #[comptime] tiling: Tiling,
) {
    let rows = comptime!(Rows { start: tiling.second(), stride: tiling.narrow_stride(), columns });
    tile::multiply(jet, shared, rows, prepared, start, tiling);
}

/// A row of the tile, dotted with each of the edge's rows in this `quad`. `source` is where the
/// prepared parameters or direction start.
#[cube]
pub(super) fn dots(
    shared: &Shared<[Quad]>,
    row: usize,
    quad: usize,
    prepared: &[Quad],
    #[comptime] source: usize,
    #[comptime] edge: Edge,
    #[comptime] tiling: Tiling,
) -> Quad {
    let (quads, used) = (comptime!(tiling.quads()), comptime!(edge.used()));
    let (together, first) = (comptime!(divisor(quads, 8)), (4 * quad + edge.start) * quads + source);
    let mut products = zeros(used);
    for outer in 0..comptime!(quads / together) {
        #[unroll]
        for index in 0..together {
            let at = outer * together + index;
            let numbers = shared[row * comptime!(tiling.stride()) + at];
            #[unroll]
            for number in 0..used {
                products[number] += numbers * prepared[first + at + comptime!(number * quads)];
            }
        }
    }
    let mut sums = splat(0.0);
    #[unroll]
    for number in 0..used {
        sums.insert(number, products[number].dot(splat(1.0)));
    }
    sums
}

/// Adds narrowᵀ·tile, from `first_quad` of the narrow tile, to a chunk of an edge's gradient. Each team takes
/// one narrow quad, on a share of the rows.
#[cube]
pub(super) fn add_gradient(
    gradient: &mut Array<Quad>,
    chunk: usize,
    shared: &Shared<[Quad]>,
    first_quad: usize,
    #[comptime] edge: Edge,
    #[comptime] tiling: Tiling,
) {
    let (each, shares) = (comptime!(tiling.quads_each), comptime!(tiling.teams / edge.quads));
    let length = comptime!(edge.used() * each);
    let mut sums = zeros(length);
    for outer in 0..edge.quads {
        #[unroll]
        for index in 0..comptime!(tiling.rows_each()) {
            let row = (outer * comptime!(tiling.rows_each()) + index) * shares + team(tiling) / edge.quads;
            let factors = shared[narrow(row, first_quad + team(tiling) % edge.quads, tiling)];
            #[unroll]
            for at in 0..length {
                let wide = shared[row * comptime!(tiling.stride()) + column(tiling) + comptime!(at % each)];
                sums[at] += splat(factors.extract(comptime!(at / each))) * wide;
            }
        }
    }
    #[unroll]
    for at in 0..length {
        gradient[chunk * length + at] += sums[at];
    }
}

/// Adds the teams' copies of some rows to the workgroup's partial sums, which begin at `start`.
#[cube]
pub(super) fn fold(
    sums: &mut [Quad],
    start: usize,
    is_begun: bool,
    own: &Array<Quad>,
    shared: &mut Shared<[Quad]>,
    #[comptime] held: Held,
    #[comptime] tiling: Tiling,
) {
    let (each, quads, stride) =
        (comptime!(tiling.quads_each), comptime!(tiling.quads()), comptime!(tiling.stride()));
    let (rows, kinds) = (comptime!(held.rows), comptime!(held.kinds));
    let together = comptime!(tiling.rows_each().min(rows));
    for first in range_stepped(0usize, rows, together) {
        sync_cube();
        #[unroll]
        for at in 0..comptime!(together * each) {
            shared[tile::place(at, tiling)] = own[(first * each + at).min(comptime!(rows * each - 1))];
        }
        sync_cube();
        for at in range_stepped(
            UNIT_POS as usize,
            (rows - first).min(together) * comptime!(kinds * quads),
            comptime!(tiling.threads()),
        ) {
            let (index, kind, quad) = (at / comptime!(kinds * quads), at / quads % kinds, at % quads);
            let mut sum = splat(0.0);
            #[unroll]
            for copy in 0..comptime!(tiling.teams / kinds) {
                sum += shared[(index * tiling.teams + kind + comptime!(copy * kinds)) * stride + quad];
            }
            let row = held.start + ((first + index) / 4 * kinds + kind) * 4 + (first + index) % 4;
            add_to(sums, start + row * quads + quad, sum, is_begun);
        }
    }
}
