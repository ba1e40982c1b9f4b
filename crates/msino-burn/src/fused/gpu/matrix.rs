//! The hidden layers' products on cooperative matrices, with `f16` operands and `f32` sums.
//!
//! Each operand, a tile or a few columns of weights, is stored in a *unit* of its own: the power of
//! two that puts its largest number just under 2¹⁵, so nothing overflows. In full precision a number
//! is two `f16`, its nearest and what that leaves, and a product is the three largest of their four.

use burn::tensor::f16;
use cubecl::{
    cmma::{Matrix, MatrixIdent, MatrixLayout},
    prelude::*,
};

use super::{
    panel::{Grid, Matrices},
    plan::Tiling,
    tile::{self, divisor, lane, team},
};
use crate::cube::{Quad, splat};

type Pair<Number> = Vector<Number, Const<2>>;
type Words = Vector<u32, Const<4>>;

/// The unit for numbers up to `peak`, and its inverse.
#[cube]
pub(super) fn unit(peak: f32) -> (f32, f32) {
    let exponent = (u32::reinterpret(peak) >> 23).max(15) - 14;
    (f32::reinterpret(exponent << 23), f32::reinterpret((254 - exponent) << 23))
}

#[cube]
pub(super) fn largest(quad: Quad) -> f32 {
    quad.extract(0usize).max(quad.extract(1usize)).max(quad.extract(2usize).max(quad.extract(3usize)))
}

/// Eight numbers as the bits of their nearest `f16`.
#[cube]
fn halves(first: Quad, second: Quad) -> Quad {
    let mut words = splat(0.0);
    #[unroll]
    for word in 0..4usize {
        let quad = if comptime!(word < 2) { first } else { second };
        let mut pair = Pair::<f32>::new(quad.extract(comptime!(word % 2 * 2)));
        pair.insert(1usize, quad.extract(comptime!(word % 2 * 2 + 1)));
        words.insert(word, f32::reinterpret(Pair::<f16>::cast_from(pair)));
    }
    words
}

/// Rounds to the eleven bits of an `f16`. Drivers take a cast there and back for no change.
#[cube]
fn round(quad: Quad) -> Quad {
    let bits = Words::reinterpret(quad) + Words::new(0x1000u32);
    Quad::reinterpret(bits & Words::new(0xFFFF_E000u32))
}

/// Writes eight numbers as `f16` at `at`, and in full precision what those leave `part` quads later.
#[cube]
pub(super) fn split(
    quads: &mut [Quad],
    at: usize,
    numbers: (Quad, Quad),
    #[comptime] part: usize,
    #[comptime] matrices: Matrices,
) {
    if comptime!(matrices.parts > 1) {
        let (first, second) = (round(numbers.0), round(numbers.1));
        quads[at] = halves(first, second);
        quads[at + part] = halves(numbers.0 - first, numbers.1 - second);
    } else {
        quads[at] = halves(numbers.0, numbers.1);
    }
}

/// Eight `f16` times a power of two.
#[cube]
pub(super) fn rescale(quad: Quad, factor: f32) -> Quad {
    let mut scaled = quad;
    #[unroll]
    for word in 0..4usize {
        let pair = Pair::<f16>::reinterpret(quad.extract(word)) * Pair::<f16>::new(f16::cast_from(factor));
        scaled.insert(word, f32::reinterpret(pair));
    }
    scaled
}

/// Puts a jet in the tile at `start`, once all threads are done with what was there, and returns its unit.
#[cube]
pub(super) fn share(
    shared: &mut Shared<[Quad]>,
    jet: &Array<Quad>,
    #[comptime] start: usize,
    #[comptime] tiling: Tiling,
) -> f32 {
    let matrices = comptime!(tiling.matrices.expect("a tiling for matrices"));
    let (most_planes, stride) =
        (comptime!(tiling.threads() / matrices.planes[0]), comptime!(tiling.panel().stride()));
    let mut peaks = Shared::<[f32]>::new_slice(most_planes);
    let mut own = jet[0].abs();
    #[unroll]
    for at in 1..comptime!(tiling.registers()) {
        own = own.max(jet[at].abs());
    }
    let mut peak = plane_max(largest(own));
    if UNIT_POS_PLANE == 0 {
        peaks[PLANE_POS as usize] = peak;
    }
    sync_cube();
    let is_fixed = comptime!(matrices.planes[0] == matrices.planes[1]);
    let last_plane =
        if is_fixed { comptime!(most_planes - 1).runtime() } else { (CUBE_DIM / PLANE_DIM) as usize - 1 };
    #[unroll]
    for plane in 0..most_planes {
        peak = peak.max(peaks[last_plane.min(plane)]);
    }

    let (unit, inverse) = unit(peak);
    #[unroll]
    for row in 0..comptime!(tiling.rows_each()) {
        let at = team(tiling) * stride + lane(tiling) + comptime!(start + row * tiling.teams * stride);
        let numbers =
            (jet[comptime!(2 * row)] * splat(inverse), jet[comptime!(2 * row + 1)] * splat(inverse));
        split(&mut shared[0..comptime!(tiling.length())], at, numbers, tiling.lanes, matrices);
    }
    if comptime!(tiling.padded_rows() > tiling.rows()) {
        let (first, end) =
            (comptime!(start + tiling.rows() * stride), comptime!(start + tiling.padded_rows() * stride));
        for at in range_stepped(first + UNIT_POS as usize, end, comptime!(tiling.threads())) {
            shared[at] = splat(0.0);
        }
    }
    unit
}

/// Where a factor's fragments lie, in quads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Factor {
    /// From one block of the result to the next.
    pub block: usize,
    /// From one step of the sum to the next.
    pub step: usize,
    /// From one part of a number to the next.
    pub part: usize,
    pub stride: usize,
    pub layout: MatrixLayout,
}

impl Factor {
    /// A hidden layer's prepared weights. Each fragment is contiguous.
    pub fn weights(tiling: Tiling) -> Self {
        let Matrices { n, k, parts, .. } = tiling.matrices.expect("a tiling for matrices");
        let (part, layout) = (n * k / 8, MatrixLayout::ColMajor);
        Self { block: 4 * tiling.quads() / k * parts * part, step: parts * part, part, stride: k / 8, layout }
    }
}

/// The blocks that this subgroup sums.
#[cube]
pub(super) fn zeros(#[comptime] grid: Grid, #[comptime] matrices: Matrices) -> Sequence<Matrix<f32>> {
    let mut sums = Sequence::<Matrix<f32>>::new();
    #[unroll]
    for _block in 0..comptime!(grid.each[0] * grid.each[1]) {
        let (ident, layout) = (comptime!(MatrixIdent::Accumulator), comptime!(MatrixLayout::Undefined));
        sums.push(Matrix::<f32>::from_value(ident, matrices.m, matrices.n, matrices.k, layout, 0.0));
    }
    sums
}

/// The subgroup's block number `index` down (`axis` 0) or across. It may lie outside the grid.
#[cube]
pub(super) fn block(#[comptime] index: usize, #[comptime] axis: usize, #[comptime] grid: Grid) -> usize {
    let (plane, across) = (PLANE_POS as usize, comptime!(grid.workers_across()));
    let worker = if comptime!(axis == 0) { plane / across } else { plane % across };
    worker * comptime!(grid.each[axis]) + index
}

/// The subgroup's fragments of one part of the left factor (`axis` 0) or the right one.
#[cube]
fn fragments(
    quads: &[Quad],
    start: usize,
    #[comptime] factor: Factor,
    #[comptime] axis: usize,
    #[comptime] grid: Grid,
    #[comptime] matrices: Matrices,
) -> Sequence<Matrix<f16>> {
    let mut fragments = Sequence::<Matrix<f16>>::new();
    #[unroll]
    for index in 0..comptime!(grid.each[axis]) {
        let ident = comptime!(if axis == 0 { MatrixIdent::A } else { MatrixIdent::B });
        let at = start + block(index, axis, grid).min(comptime!(grid.blocks[axis] - 1)) * factor.block;
        // SAFETY: the next line fills it.
        let mut fragment = unsafe {
            Matrix::<f16>::uninitialized(ident, matrices.m, matrices.n, matrices.k, comptime!(factor.layout))
        };
        cmma::load(&mut fragment, &quads[at..quads.len()], comptime!(4 * factor.stride as u32));
        fragments.push(fragment);
    }
    fragments
}

#[cube]
fn add_outer(
    sums: &Sequence<Matrix<f32>>,
    left: &Sequence<Matrix<f16>>,
    right: &Sequence<Matrix<f16>>,
    #[comptime] grid: Grid,
) {
    #[unroll]
    for at in 0..comptime!(grid.each[0] * grid.each[1]) {
        let (down, across) = (comptime!(at / grid.each[1]), comptime!(at % grid.each[1]));
        cmma::execute(&left[down], &right[across], &sums[at], &sums[at]);
    }
}

/// Adds `left`·`right`, over `inner` numbers, to the subgroup's blocks.
#[cube]
#[allow(clippy::too_many_arguments)]
pub(super) fn accumulate(
    sums: &Sequence<Matrix<f32>>,
    left: &[Quad],
    right: &[Quad],
    starts: (usize, usize),
    #[comptime] factors: [Factor; 2],
    #[comptime] inner: usize,
    #[comptime] grid: Grid,
    #[comptime] matrices: Matrices,
) {
    let (left_factor, right_factor) = (comptime!(factors[0]), comptime!(factors[1]));
    let together = comptime!(divisor(inner / matrices.k, matrices.unroll));
    for outer in 0..comptime!(inner / matrices.k / together) {
        #[unroll]
        for index in 0..together {
            let step = outer * together + index;
            let (left_at, right_at) =
                (starts.0 + step * left_factor.step, starts.1 + step * right_factor.step);
            let right_nearest = fragments(right, right_at, right_factor, 1usize, grid, matrices);
            let left_nearest = fragments(left, left_at, left_factor, 0usize, grid, matrices);
            if comptime!(matrices.parts > 1) {
                let right_rest =
                    fragments(right, right_at + right_factor.part, right_factor, 1usize, grid, matrices);
                let left_rest =
                    fragments(left, left_at + left_factor.part, left_factor, 0usize, grid, matrices);
                add_outer(sums, &left_rest, &right_nearest, grid);
                add_outer(sums, &left_nearest, &right_rest, grid);
            }
            add_outer(sums, &left_nearest, &right_nearest, grid);
        }
    }
}

/// Adds the tile, which is in this `unit`, times the prepared layer at `start` to a jet. The product
/// passes through the tile.
#[cube]
pub(super) fn multiply(
    jet: &mut Array<Quad>,
    shared: &mut Shared<[Quad]>,
    unit: f32,
    prepared: &[Quad],
    start: usize,
    #[comptime] tiling: Tiling,
) {
    let (matrices, grid) =
        (comptime!(tiling.matrices.expect("a tiling for matrices")), comptime!(tiling.grid()));
    let (width, length) = (comptime!(4 * tiling.quads()), comptime!(tiling.length()));
    let factors = comptime!({
        let (stride, layout) = (tiling.panel().stride(), MatrixLayout::RowMajor);
        let tile =
            Factor { block: matrices.m * stride, step: matrices.k / 8, part: tiling.lanes, stride, layout };
        [tile, Factor::weights(tiling)]
    });
    let weights_unit = prepared[start + comptime!(width * tiling.operand_quads()) + lane(tiling)];
    let sums = zeros(grid, matrices);
    accumulate(
        &sums,
        &shared[0..length],
        prepared,
        (0usize.runtime(), start),
        factors,
        width,
        grid,
        matrices,
    );
    sync_cube();
    #[unroll]
    for at in 0..comptime!(grid.each[0] * grid.each[1]) {
        let down = block(comptime!(at / grid.each[1]), 0usize, grid);
        let across = block(comptime!(at % grid.each[1]), 1usize, grid);
        if down < comptime!(grid.blocks[0]) && across < comptime!(grid.blocks[1]) {
            let first = down * comptime!(matrices.m * tiling.stride()) + across * comptime!(matrices.n / 4);
            cmma::store(
                &mut shared[first..length],
                &sums[at],
                comptime!(4 * tiling.stride() as u32),
                MatrixLayout::RowMajor,
            );
        }
    }
    sync_cube();
    let factor = weights_unit * splat(unit);
    #[unroll]
    for at in 0..comptime!(tiling.registers()) {
        jet[at] += shared[tile::place(at, tiling)] * factor;
    }
}
