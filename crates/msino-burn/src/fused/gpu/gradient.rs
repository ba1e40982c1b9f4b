//! A hidden layer's gradient, inputsᵀ·adjoints: from two shared tiles, and from recorded ones.

use cubecl::{
    cmma::{Matrix, MatrixLayout},
    prelude::*,
};

use super::{
    matrix::{self, Factor},
    panel::Panel,
    tile::divisor,
};
use crate::cube::{Quad, splat, zeros};

/// A workgroup's running sums of a panel: each thread's quads, or else each subgroup's blocks.
#[derive(CubeType)]
pub(super) struct Sums {
    quads: Array<Quad>,
    blocks: Sequence<Matrix<f32>>,
    #[cube(comptime)]
    panel: Panel,
}

/// Where a panel's sums go: a layer's padded gradient at `start`, from a `row` and a `column`.
#[derive(CubeType, Clone, Copy)]
#[expand(derive(Clone, Copy))]
pub(super) struct Target {
    pub start: usize,
    pub row: usize,
    pub column: usize,
    /// Whether it holds earlier sums, rather than nothing yet.
    pub is_begun: bool,
}

#[cube]
impl Target {
    fn add(self, sums: &mut [Quad], row: usize, quad: usize, sum: Quad, #[comptime] panel: Panel) {
        let (row, quad) = (self.row + row, self.column / 4 + quad);
        if row < panel.width && quad < comptime!(panel.width / 4) {
            add_to(sums, self.start + row * comptime!(panel.width / 4) + quad, sum, self.is_begun);
        }
    }
}

#[cube]
pub(super) fn add_to(sums: &mut [Quad], at: usize, sum: Quad, is_begun: bool) {
    let mut total = sum;
    if is_begun {
        total += sums[at];
    }
    sums[at] = total;
}

/// A thread's quad number `index` of the inputs (`axis` 0) or adjoints. It may lie outside the panel.
#[cube]
fn own_quad(#[comptime] index: usize, #[comptime] axis: usize, #[comptime] panel: Panel) -> usize {
    let (grid, thread) = (comptime!(panel.grid()), UNIT_POS as usize);
    let across = comptime!(grid.workers_across());
    if comptime!(axis == 0) {
        thread / across * comptime!(grid.each[0]) + index
    } else {
        thread % across + index * across
    }
}

#[cube]
impl Sums {
    pub fn new(#[comptime] panel: Panel) -> Self {
        let grid = comptime!(panel.grid());
        if comptime!(panel.matrices.is_some()) {
            let blocks = matrix::zeros(grid, comptime!(panel.matrices.expect("it was just seen")));
            Sums { quads: zeros(1usize), blocks, panel }
        } else {
            Sums { quads: zeros(comptime!(4 * grid.each[0] * grid.each[1])), blocks: Sequence::new(), panel }
        }
    }

    /// Adds the product of the inputs' tile, at `inputs`, and the adjoints', which comes first.
    pub fn add(&mut self, shared: &Shared<[Quad]>, #[comptime] inputs: usize) {
        let panel = comptime!(self.panel);
        let (grid, stride) = (comptime!(panel.grid()), comptime!(panel.stride()));
        if comptime!(panel.matrices.is_some()) {
            let matrices = comptime!(panel.matrices.expect("it was just seen"));
            let factors =
                comptime!([(matrices.m, MatrixLayout::ColMajor), (matrices.n, MatrixLayout::RowMajor)].map(
                    |(side, layout)| {
                        Factor {
                            block: side / 8,
                            step: matrices.k * stride,
                            part: panel.columns / 8,
                            stride,
                            layout,
                        }
                    }
                ));
            let (tiles, starts) = (&shared[0..shared.len()], (inputs.runtime(), 0usize.runtime()));
            matrix::accumulate(&self.blocks, tiles, tiles, starts, factors, panel.rows, grid, matrices);
        } else {
            let (last, together) =
                (comptime!(panel.columns / 4 - 1), comptime!(divisor(panel.rows, 2 * panel.unroll)));
            for outer in 0..comptime!(panel.rows / together) {
                #[unroll]
                for index in 0..together {
                    let row = (outer * together + index) * stride;
                    #[unroll]
                    for at in 0..comptime!(grid.each[0] * grid.each[1]) {
                        let left = shared
                            [row + own_quad(comptime!(at / grid.each[1]), 0usize, panel).min(last) + inputs];
                        let right =
                            shared[row + own_quad(comptime!(at % grid.each[1]), 1usize, panel).min(last)];
                        #[unroll]
                        for number in 0..4usize {
                            self.quads[comptime!(4 * at + number)] += splat(left.extract(number)) * right;
                        }
                    }
                }
            }
        }
    }

    /// Adds the sums, which are in this `unit`, to the target. Blocks leave through the inputs' tile.
    pub fn finish(
        &self,
        sums: &mut [Quad],
        target: Target,
        unit: f32,
        shared: &mut Shared<[Quad]>,
        #[comptime] inputs: usize,
    ) {
        let panel = comptime!(self.panel);
        let grid = comptime!(panel.grid());
        if comptime!(panel.matrices.is_some()) {
            sync_cube();
        }
        #[unroll]
        for at in 0..comptime!(grid.each[0] * grid.each[1]) {
            let (first, second) = (comptime!(at / grid.each[1]), comptime!(at % grid.each[1]));
            if comptime!(panel.matrices.is_some()) {
                let matrices = comptime!(panel.matrices.expect("it was just seen"));
                let (down, across) =
                    (matrix::block(first, 0usize, grid), matrix::block(second, 1usize, grid));
                let (quads, length) = (comptime!(matrices.n / 4), shared.len());
                let is_inside = down < comptime!(grid.blocks[0]) && across < comptime!(grid.blocks[1]);
                let scratch = PLANE_POS as usize * comptime!(matrices.scratch()) + inputs;
                // Some drivers need every subgroup to pass each of these barriers.
                if comptime!(at > 0) {
                    sync_plane();
                }
                if is_inside {
                    cmma::store(
                        &mut shared[scratch..length],
                        &self.blocks[at],
                        comptime!(4 * (quads as u32 + 1)),
                        MatrixLayout::RowMajor,
                    );
                }
                sync_plane();
                if is_inside {
                    #[unroll]
                    for round in 0..comptime!((matrices.m * quads).div_ceil(matrices.planes[0])) {
                        let index = UNIT_POS_PLANE as usize + round * PLANE_DIM as usize;
                        if index < comptime!(matrices.m * quads) {
                            let sum = shared[scratch + index + index / quads] * splat(unit);
                            target.add(
                                sums,
                                down * matrices.m + index / quads,
                                across * quads + index % quads,
                                sum,
                                panel,
                            );
                        }
                    }
                }
            } else {
                let (down, across) = (own_quad(first, 0usize, panel), own_quad(second, 1usize, panel));
                if down < comptime!(grid.blocks[0]) && across < comptime!(grid.blocks[1]) {
                    #[unroll]
                    for number in 0..4usize {
                        target.add(
                            sums,
                            4 * down + number,
                            across,
                            self.quads[comptime!(4 * at + number)],
                            panel,
                        );
                    }
                }
            }
        }
    }
}
