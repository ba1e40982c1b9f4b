//! A thread's part of a jet: where it lies in the tile, and its products in `f32`.

use cubecl::prelude::*;

use super::plan::Tiling;
use crate::{
    cube::{Quad, scatter, splat},
    fused::contract::Pass,
};

/// Neighbouring threads load neighbouring weights. With matrices they load none, and take neighbouring
/// rows instead, which lie in different memory banks.
#[cube]
pub(super) fn lane(#[comptime] tiling: Tiling) -> usize {
    if comptime!(tiling.quads_each > 1) {
        UNIT_POS as usize / tiling.teams
    } else {
        UNIT_POS as usize % tiling.lanes
    }
}

#[cube]
pub(super) fn team(#[comptime] tiling: Tiling) -> usize {
    if comptime!(tiling.quads_each > 1) {
        UNIT_POS as usize % tiling.teams
    } else {
        UNIT_POS as usize / tiling.lanes
    }
}

/// The thread's first quad of a row.
#[cube]
pub(super) fn column(#[comptime] tiling: Tiling) -> usize {
    lane(tiling) * tiling.quads_each
}

/// Where register `at` of the thread lies in a tile of `f32`.
#[cube]
pub(super) fn place(#[comptime] at: usize, #[comptime] tiling: Tiling) -> usize {
    let stride = comptime!(tiling.stride());
    team(tiling) * stride
        + column(tiling)
        + comptime!(at / tiling.quads_each * tiling.teams * stride + at % tiling.quads_each)
}

/// The samples of a tile within the batch.
#[derive(CubeType, Clone, Copy)]
#[expand(derive(Clone, Copy))]
pub(super) struct Window {
    pub first: usize,
    pub batch: usize,
}

#[cube]
impl Window {
    /// Where a row of the tile starts in a `[channels, batch, width]` buffer.
    pub fn start(self, row: usize, #[comptime] width: usize, #[comptime] tiling: Tiling) -> usize {
        let samples = comptime!(tiling.samples());
        (row / samples * self.batch + self.first + row % samples) * width
    }

    pub fn holds(self, row: usize, #[comptime] tiling: Tiling) -> bool {
        self.first + row % comptime!(tiling.samples()) < self.batch
    }
}

/// Copies `length` quads between a thread's arrays.
#[cube]
pub(super) fn copy(
    to: &mut Array<Quad>,
    to_start: usize,
    from: &Array<Quad>,
    from_start: usize,
    #[comptime] length: usize,
) {
    #[unroll]
    for at in 0..length {
        to[to_start + at] = from[from_start + at];
    }
}

/// Writes a hidden layer's jet to the rows of [`Pass::Record`], after the seeds and `index` others.
#[cube]
pub(super) fn write(
    buffer: &mut [f32],
    jet: &Array<Quad>,
    window: Window,
    index: usize,
    #[comptime] tiling: Tiling,
) {
    let row_width = comptime!(Pass::Record.row_width(tiling.shape));
    let start = index * tiling.shape.width + tiling.shape.inputs;
    #[unroll]
    for at in 0..comptime!(tiling.registers()) {
        let row = team(tiling) + comptime!(at / tiling.quads_each * tiling.teams);
        if window.holds(row, tiling) {
            let first = 4 * (column(tiling) + comptime!(at % tiling.quads_each));
            scatter(buffer, window.start(row, row_width, tiling) + start, first, tiling.shape.width, jet[at]);
        }
    }
}

/// Puts a jet in the tile at `start`, once all threads are done with what was there.
#[cube]
pub(super) fn share(
    shared: &mut Shared<[Quad]>,
    jet: &Array<Quad>,
    #[comptime] start: usize,
    #[comptime] tiling: Tiling,
) {
    sync_cube();
    #[unroll]
    for at in 0..comptime!(tiling.registers()) {
        shared[place(at, tiling) + start] = jet[at];
    }
}

/// Adds the prepared row at `start` to a jet's values.
#[cube]
pub(super) fn add_bias(jet: &mut Array<Quad>, prepared: &[Quad], start: usize, #[comptime] tiling: Tiling) {
    #[unroll]
    for at in 0..comptime!(tiling.samples_each * tiling.quads_each) {
        jet[at] += prepared[start + column(tiling) + comptime!(at % tiling.quads_each)];
    }
}

/// Rows of `f32` in shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Rows {
    pub start: usize,
    pub stride: usize,
    pub columns: usize,
}

/// Adds `rows` times the prepared rows from `start` to a jet.
#[cube]
pub(super) fn multiply(
    jet: &mut Array<Quad>,
    shared: &Shared<[Quad]>,
    #[comptime] rows: Rows,
    prepared: &[Quad],
    start: usize,
    #[comptime] tiling: Tiling,
) {
    let (quads, each) = (comptime!(tiling.quads()), comptime!(tiling.quads_each));
    let (left, right) = (team(tiling) * rows.stride + rows.start, start + column(tiling));
    let (steps, used) = (comptime!(rows.columns.div_ceil(4)), comptime!(rows.columns.min(4)));
    let together = comptime!(divisor(steps, tiling.unroll));
    for outer in 0..comptime!(steps / together) {
        #[unroll]
        for inner in 0..together {
            let step = outer * together + inner;
            let mut weights = Array::<Quad>::new(comptime!(used * each));
            #[unroll]
            for at in 0..comptime!(used * each) {
                weights[at] =
                    prepared[right + step * comptime!(4 * quads) + comptime!(at / each * quads + at % each)];
            }
            #[unroll]
            for row in 0..comptime!(tiling.rows_each()) {
                let factors = shared[left + step + comptime!(row * tiling.teams * rows.stride)];
                #[unroll]
                for at in 0..comptime!(used * each) {
                    jet[comptime!(row * each + at % each)] +=
                        splat(factors.extract(comptime!(at / each))) * weights[at];
                }
            }
        }
    }
}

/// The greatest divisor of `number` up to `most`.
pub(super) fn divisor(number: usize, most: usize) -> usize {
    (1..=most).rfind(|&divisor| number.is_multiple_of(divisor)).unwrap_or(1)
}
