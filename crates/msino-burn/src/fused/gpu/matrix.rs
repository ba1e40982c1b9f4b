//! The layers' products on cooperative matrices, with `f16` operands and `f32` sums.
//!
//! Each operand, a whole tile or a layer's weights, is stored in a *unit* of its own: the power of
//! two that puts its largest number just under 2¹⁵. So nothing overflows, and numbers down to 2⁻²⁸
//! of the largest keep all their digits.

use cubecl::{cmma::MatrixLayout, prelude::*};

use super::{
    plan::{MatrixShape, Packing, SLOTS, Tiling},
    tile::{self, column, sample},
};
use crate::architecture::Layer;

/// Threads in a workgroup of [`pack`].
pub(super) const PACKERS: usize = 128;

/// Threads that each find the peak of a part of a tile.
const REDUCERS: usize = 16;

/// The exponent field of the unit for numbers up to `peak`.
#[cube]
fn unit_field(peak: f32) -> u32 {
    (u32::reinterpret(peak) >> 23).max(15) - 14
}

#[cube]
fn from_field(field: u32) -> f32 {
    f32::reinterpret(field << 23)
}

/// Writes each layer's weights, padded with zeros, and its unit. Workgroup (x, y) takes layer x of
/// the parameters (y = 0) or of the direction (y = 1).
#[cube(launch_unchecked)]
pub(super) fn pack<E: Float>(
    parameters: &[f32],
    direction: &[f32],
    packed: &mut [E],
    #[comptime] packing: Packing,
) {
    let mut peaks = Shared::<[f32]>::new_slice(PACKERS);
    let (thread, source) = (UNIT_POS as usize, CUBE_POS_Y as usize);
    let mut inputs = 0usize;
    let mut outputs = 0usize;
    let mut offset = 0usize;
    let mut start = 0usize;
    #[unroll]
    for index in 0..comptime!(packing.shape.depth + 1) {
        if CUBE_POS_X as usize == index {
            let layer = comptime!(packing.shape.layer(index));
            inputs = layer.inputs;
            outputs = layer.outputs;
            offset = layer.offset;
            start = source * comptime!(packing.length()) + comptime!(packing.start(index));
        }
    }

    let mut peak = 0.0f32;
    for at in range_stepped(thread, inputs * outputs, PACKERS) {
        peak = peak.max(weight(parameters, direction, source, offset + at).abs());
    }
    peaks[thread] = peak;
    sync_cube();
    for other in 0..PACKERS {
        peak = peak.max(peaks[other]);
    }
    let field = unit_field(peak);
    let side = comptime!(packing.side);
    let columns = outputs.div_ceil(side) * side;
    for at in range_stepped(thread, inputs.div_ceil(side) * side * columns, PACKERS) {
        let mut number = 0.0f32;
        if at / columns < inputs && at % columns < outputs {
            number = weight(parameters, direction, source, offset + at / columns * outputs + at % columns);
        }
        packed[start + at] = E::cast_from(number * from_field(254 - field));
    }
    if thread == 0 {
        packed[source * comptime!(packing.length()) + comptime!(packing.units()) + CUBE_POS_X as usize] =
            E::cast_from(field);
    }
}

#[cube]
fn weight(parameters: &[f32], direction: &[f32], source: usize, at: usize) -> f32 {
    if source == 0 { parameters[at] } else { direction[at] }
}

/// Puts a thread's part of a jet in a shared tile, and returns the tile's unit.
#[cube]
pub(super) fn share<E: Float>(
    tile: &mut Shared<[E]>,
    scratch: &mut Shared<[f32]>,
    jet: &Array<f32>,
    #[comptime] tiling: Tiling,
) -> f32 {
    let mut peak = 0.0f32;
    #[unroll]
    for at in 0..comptime!(tiling.registers()) {
        peak = peak.max(jet[at].abs());
    }
    // The workgroup's peak, in two rounds.
    let thread = UNIT_POS as usize;
    scratch[thread] = peak;
    sync_cube();
    if thread < REDUCERS {
        for other in range_stepped(thread, tiling.threads, REDUCERS) {
            peak = peak.max(scratch[other]);
        }
        scratch[thread] = peak;
    }
    sync_cube();
    for other in 0..comptime!(REDUCERS.min(tiling.threads)) {
        peak = peak.max(scratch[other]);
    }
    sync_cube();
    let field = unit_field(peak);
    tile::share::<E>(tile, jet, from_field(254 - field), tiling);
    from_field(field)
}

/// One factor of a product: where its rows lie, and whether it enters transposed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Side {
    stride: usize,
    is_transposed: bool,
}

impl Side {
    fn layout(self) -> MatrixLayout {
        if self.is_transposed { MatrixLayout::ColMajor } else { MatrixLayout::RowMajor }
    }
}

#[cube]
fn place(row: usize, column: usize, #[comptime] side: Side) -> usize {
    if comptime!(side.is_transposed) { column * side.stride + row } else { row * side.stride + column }
}

/// Fills the first `rows` rows of `scratch` with `left`·`right`, a block to each subgroup in turn.
#[cube]
#[allow(clippy::too_many_arguments)]
fn product<E: Float>(
    scratch: &mut Shared<[f32]>,
    left: &[E],
    right: &[E],
    rows: usize,
    #[comptime] sides: (Side, Side),
    #[comptime] inner: usize,
    #[comptime] columns: usize,
    #[comptime] tiling: Tiling,
) {
    let MatrixShape { m, n, k } = comptime!(tiling.matrix.expect("a tiling for matrices"));
    let (left_side, right_side) = (comptime!(sides.0), comptime!(sides.1));
    let across = comptime!(columns.div_ceil(n));
    for block in range_stepped(PLANE_POS as usize, rows / m * across, (CUBE_DIM / PLANE_DIM) as usize) {
        let (row, column) = (block / across * m, block % across * n);
        let sum = cmma::Matrix::<f32>::from_value(
            cmma::MatrixIdent::Accumulator,
            m,
            n,
            k,
            MatrixLayout::Undefined,
            0.0,
        );
        for step in 0..comptime!(inner.div_ceil(k)) {
            let a = cmma::Matrix::<E>::from_slice(
                cmma::MatrixIdent::A,
                m,
                n,
                k,
                comptime!(left_side.layout()),
                &left[place(row, step * k, left_side)..left.len()],
                comptime!(left_side.stride as u32),
            );
            let b = cmma::Matrix::<E>::from_slice(
                cmma::MatrixIdent::B,
                m,
                n,
                k,
                comptime!(right_side.layout()),
                &right[place(step * k, column, right_side)..right.len()],
                comptime!(right_side.stride as u32),
            );
            cmma::execute(&a, &b, &sum, &sum);
        }
        let (start, end) = (row * tiling.stride + column, comptime!(tiling.length()));
        cmma::store(&mut scratch[start..end], &sum, comptime!(tiling.stride as u32), MatrixLayout::RowMajor);
    }
    sync_cube();
}

/// Adds `tile`, which is in this `unit`, times layer `index` of a packed source to `jet`.
#[cube]
#[allow(clippy::too_many_arguments)]
pub(super) fn multiply<E: Float>(
    jet: &mut Array<f32>,
    tile: &Shared<[E]>,
    unit: f32,
    scratch: &mut Shared<[f32]>,
    packed: &[E],
    #[comptime] source: usize,
    #[comptime] index: usize,
    #[comptime] is_transposed: bool,
    #[comptime] tiling: Tiling,
) {
    let packing = comptime!(tiling.packing());
    let stored = comptime!(packing.shape.layer(index));
    let layer = comptime!(if is_transposed { stored.transposed() } else { stored });
    let base = comptime!(source * packing.length());
    let sides = comptime!((
        Side { stride: tiling.stride, is_transposed: false },
        Side { stride: stored.outputs.next_multiple_of(packing.side), is_transposed },
    ));
    let weights = &packed[comptime!(base + packing.start(index))..packed.len()];
    let rows = comptime!(tiling.padded_rows());
    product::<E>(
        scratch,
        &tile[0..comptime!(tiling.length())],
        weights,
        rows,
        sides,
        layer.inputs,
        layer.outputs,
        tiling,
    );

    let weights_unit = from_field(u32::cast_from(packed[comptime!(base + packing.units() + index)]));
    #[unroll]
    for slot in 0..comptime!(layer.outputs.div_ceil(tiling.lanes)) {
        if sample(tiling) < tiling.samples && column(slot, tiling) < layer.outputs {
            #[unroll]
            for channel in 0..comptime!(tiling.channels.count()) {
                let at = (channel * tiling.samples + sample(tiling)) * tiling.stride + column(slot, tiling);
                jet[channel * SLOTS + slot] += scratch[at] * weights_unit * unit;
            }
        }
    }
    sync_cube();
}

/// Adds `inputs`ᵀ·`adjoints`, in the product of their `units`, to the workgroup's sums from `start`.
#[cube]
#[allow(clippy::too_many_arguments)]
pub(super) fn add_gradient<E: Float>(
    sums: &mut [f32],
    start: usize,
    inputs: &Shared<[E]>,
    adjoints: &Shared<[E]>,
    units: (f32, f32),
    scratch: &mut Shared<[f32]>,
    #[comptime] layer: Layer,
    #[comptime] tiling: Tiling,
) {
    let (rows, length) = (comptime!(tiling.padded_rows()), comptime!(tiling.length()));
    let sides = comptime!((
        Side { stride: tiling.stride, is_transposed: true },
        Side { stride: tiling.stride, is_transposed: false },
    ));
    let padded = comptime!(layer.inputs.next_multiple_of(tiling.packing().side));
    // The scratch tile holds as many rows of the gradient as a tile has rows.
    for first in range_stepped(0usize, padded, rows) {
        let count = (padded - first).min(rows);
        product::<E>(
            scratch,
            &inputs[first..length],
            &adjoints[0..length],
            count,
            sides,
            rows,
            layer.outputs,
            tiling,
        );
        let entries = (layer.inputs - first).min(rows) * layer.outputs;
        for at in range_stepped(UNIT_POS as usize, entries, comptime!(tiling.threads)) {
            let number = scratch[at / layer.outputs * tiling.stride + at % layer.outputs];
            sums[start + layer.offset + first * layer.outputs + at] += number * units.0 * units.1;
        }
        sync_cube();
    }
}
