//! The operands of wide layers' gradients, on their way through memory to a kernel of their own.
//!
//! A record holds each hidden layer's inputs and then its adjoints, as the rows of all tiles in turn.
//! After them comes a quad with the unit of each such tile.

use cubecl::prelude::*;

use super::{
    gradient::{Sums, Target},
    matrix,
    panel::Panel,
    plan::Tiling,
};
use crate::cube::{Quad, splat};

/// Cooperative matrices round their sums toward zero, so after this many rows those go to memory.
pub(super) const SPAN: usize = 512;

/// The quads that one tile takes in a record.
pub(super) fn tile_length(tiling: Tiling) -> usize {
    2 * (tiling.shape.depth - 1) * (tiling.rows() * tiling.operand_quads() + 1)
}

#[cube]
fn units(tiles: usize, #[comptime] tiling: Tiling) -> usize {
    tiles * comptime!(2 * (tiling.shape.depth - 1) * tiling.rows() * tiling.operand_quads())
}

/// Records the shared tile, which is in this `unit`, as number `index` of all operands' `tiles`.
#[cube]
pub(super) fn write(
    record: &mut [Quad],
    index: usize,
    tiles: usize,
    shared: &Shared<[Quad]>,
    unit: f32,
    #[comptime] tiling: Tiling,
) {
    let (quads, threads) = (comptime!(tiling.operand_quads()), comptime!(tiling.threads()));
    let length = comptime!(tiling.rows() * quads);
    #[unroll]
    for round in 0..comptime!(length / threads) {
        let at = UNIT_POS as usize + round * threads;
        record[index * length + at] = shared[at / quads * comptime!(tiling.panel().stride()) + at % quads];
    }
    if comptime!(tiling.matrices.is_some()) && UNIT_POS == 0 {
        record[units(tiles, tiling) + index] = splat(unit);
    }
}

/// The unit of the product of a tile of `layer`.
#[cube]
fn product_unit(record: &[Quad], layer: usize, tile: usize, tiles: usize, #[comptime] tiling: Tiling) -> f32 {
    let at = units(tiles, tiling) + 2 * layer * tiles + tile;
    record[at].extract(0usize) * record[at + tiles].extract(0usize)
}

/// Sums the hidden layers' gradients. Workgroup (x, y, z) takes panel x of layer z, on its share
/// of the spans of rows, and has copy y of the partial sums that begin at `start`.
#[cube(launch_unchecked)]
#[allow(clippy::too_many_arguments)]
pub(super) fn gradients(
    record: &[Quad],
    partial_sums: &mut [Quad],
    start: usize,
    tiles: usize,
    earlier_tiles: usize,
    #[comptime] panel: Panel,
    #[comptime] tiling: Tiling,
) {
    let (stride, tile_rows) = (comptime!(panel.stride()), comptime!(tiling.rows()));
    let inputs = comptime!(panel.rows * stride);
    let mut shared = Shared::<[Quad]>::new_aligned_slice(comptime!(inputs + panel.inputs_length()), 16usize);
    let (index, copy, layer) = (CUBE_POS_X as usize, CUBE_POS_Y as usize, CUBE_POS_Z as usize);
    let across = comptime!(panel.across());
    let (row, column) = (index / across * panel.columns, index % across * panel.columns);
    let start =
        start + (copy * comptime!(tiling.shape.depth - 1) + layer) * comptime!(tiling.gradient_length());

    // A row of either tile has this many quads of each part of its numbers.
    let (numbers, parts) = (
        comptime!(if panel.matrices.is_some() { 8usize } else { 4 }),
        comptime!(panel.matrices.map_or(1, |it| it.parts)),
    );
    let (quads, all_quads) = (comptime!(panel.columns / numbers), comptime!(panel.width / numbers));
    let rounds = comptime!((panel.rows * parts * quads).div_ceil(panel.threads));
    let rows = tiles * tile_rows;

    for first in range_stepped(copy * SPAN, rows, CUBE_COUNT_Y as usize * SPAN) {
        let end = rows.min(first + SPAN);
        let mut unit = f32::MIN_POSITIVE.runtime();
        if comptime!(panel.matrices.is_some()) {
            for tile in first / tile_rows..end.div_ceil(tile_rows) {
                unit = unit.max(product_unit(record, layer, tile, tiles, tiling));
            }
        }
        let inverse = f32::reinterpret((254u32 << 23) - u32::reinterpret(unit));
        let mut sums = Sums::new(panel);
        for stage in range_stepped(first, end, panel.rows) {
            let mut loaded = Array::<Quad>::new(comptime!(2 * rounds));
            #[unroll]
            for round in 0..rounds {
                let at = UNIT_POS as usize + round * panel.threads;
                let own_row = stage + at / comptime!(parts * quads);
                let inside = own_row.min(end - 1);
                let from = (2 * layer * rows + inside) * comptime!(parts * all_quads)
                    + at / quads % parts * all_quads;
                let last = comptime!(all_quads - 1);
                loaded[comptime!(2 * round)] = record[from + (row / numbers + at % quads).min(last)];
                let mut adjoints = record
                    [from + rows * comptime!(parts * all_quads) + (column / numbers + at % quads).min(last)];
                if comptime!(panel.matrices.is_some()) {
                    let own_unit = product_unit(record, layer, inside / tile_rows, tiles, tiling);
                    adjoints = matrix::rescale(adjoints, select(own_row < end, own_unit * inverse, 0.0));
                } else {
                    adjoints *= splat(select(own_row < end, 1.0f32, 0.0f32));
                }
                loaded[comptime!(2 * round + 1)] = adjoints;
            }
            sync_cube();
            #[unroll]
            for round in 0..rounds {
                let at = UNIT_POS as usize + round * panel.threads;
                if at < comptime!(panel.rows * parts * quads) {
                    let to = at / comptime!(parts * quads) * stride + at % comptime!(parts * quads);
                    shared[to + inputs] = loaded[comptime!(2 * round)];
                    shared[to] = loaded[comptime!(2 * round + 1)];
                }
            }
            sync_cube();
            sums.add(&shared, inputs);
        }
        let is_begun = earlier_tiles > 0 || first > copy * SPAN;
        sums.finish(partial_sums, Target { start, row, column, is_begun }, unit, &mut shared, inputs);
    }
}
