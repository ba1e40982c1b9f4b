//! The main kernel: every pass of the network on a tile.

use cubecl::prelude::*;

use super::{
    activate::{self, Hidden},
    edges::{self, narrow},
    gradient::{Sums, Target, add_to},
    matrix,
    plan::{Held, Tiling},
    record,
    tile::{self, Rows, Window, column, team},
};
use crate::{
    cube::{Quad, gather, scatter, splat, workgroup_sum, zeros},
    fused::contract::Pass,
};

/// Puts a hidden layer's operand in the tile at `start`, and returns the unit that it is in.
#[cube]
fn share(
    shared: &mut Shared<[Quad]>,
    jet: &Array<Quad>,
    #[comptime] start: usize,
    #[comptime] tiling: Tiling,
) -> f32 {
    let mut unit = 1.0f32;
    if comptime!(tiling.matrices.is_some()) {
        unit = matrix::share(shared, jet, start, tiling);
    } else {
        tile::share(shared, jet, start, tiling);
    }
    sync_cube();
    unit
}

/// Adds the tile times prepared hidden `matrix`, of the parameters or direction at `source`, to a jet.
#[cube]
fn multiply(
    jet: &mut Array<Quad>,
    shared: &mut Shared<[Quad]>,
    unit: f32,
    prepared: &[Quad],
    matrix: usize,
    #[comptime] source: usize,
    #[comptime] tiling: Tiling,
) {
    let start = matrix * comptime!(tiling.matrix_length()) + comptime!(source + tiling.matrices_start());
    if comptime!(tiling.matrices.is_some()) {
        matrix::multiply(jet, shared, unit, prepared, start, tiling);
    } else {
        let rows = comptime!(Rows { start: 0, stride: tiling.stride(), columns: tiling.shape.width });
        tile::multiply(jet, &*shared, rows, prepared, start, tiling);
    }
}

/// A jet with the bias of `layer` as its values.
#[cube]
fn bias(
    prepared: &[Quad],
    layer: usize,
    #[comptime] source: usize,
    #[comptime] tiling: Tiling,
) -> Array<Quad> {
    let mut jet = zeros(comptime!(tiling.registers()));
    tile::add_bias(
        &mut jet,
        prepared,
        (layer + comptime!(tiling.biases())) * comptime!(tiling.quads()) + source,
        tiling,
    );
    jet
}

#[cube]
fn add_bias_gradient(
    gradients: &mut Array<Quad>,
    layer: usize,
    adjoint: &Array<Quad>,
    #[comptime] tiling: Tiling,
) {
    #[unroll]
    for at in 0..comptime!(tiling.samples_each * tiling.quads_each) {
        gradients[layer * tiling.quads_each + comptime!(at % tiling.quads_each)] += adjoint[at];
    }
}

/// What the last layer gives and takes, a quad of outputs to a thread. The tile holds its inputs, and in a
/// push the narrow one holds the change that came through them. It leaves the adjoints there.
#[cube]
#[allow(clippy::too_many_arguments)]
fn outputs(
    shared: &mut Shared<[Quad]>,
    losses: &mut Array<Quad>,
    prepared: &[Quad],
    operand: &[f32],
    weights: &[f32],
    rows: &mut [f32],
    window: Window,
    #[comptime] pass: Pass,
    #[comptime] tiling: Tiling,
) {
    let (edge, shape, samples) =
        (comptime!(tiling.last()), comptime!(tiling.shape), comptime!(tiling.samples()));
    let (row_width, all_rows) = (comptime!(pass.row_width(shape)), comptime!(tiling.rows()));
    let source = comptime!(if pass.pushes() { tiling.prepared_length() } else { 0 });
    for at in range_stepped(
        UNIT_POS as usize,
        comptime!(all_rows * edge.size.div_ceil(4)),
        comptime!(tiling.threads()),
    ) {
        let (row, quad) = (at % all_rows, at / all_rows);
        let mut adjoint = splat(0.0);
        if window.holds(row, tiling) {
            let start = window.start(row, edge.size, tiling);
            let mut weight = splat(0.0);
            if comptime!(pass == Pass::SquaredLoss || pass == Pass::GaussNewton) {
                weight = gather(weights, start, 4 * quad, edge.size);
            }
            if comptime!(pass.pulls() && !pass.pushes()) {
                adjoint = gather(operand, start, 4 * quad, edge.size);
            }
            let mut output = edges::dots(&*shared, row, quad, prepared, source, edge, tiling);
            if row < samples {
                output +=
                    prepared[quad + comptime!(source + (tiling.biases() + shape.depth) * tiling.quads())];
            }
            if comptime!(pass.pushes()) {
                output += shared[narrow(row, quad, tiling)];
            }

            let own = window.start(row, row_width, tiling);
            if comptime!(pass == Pass::SquaredLoss) {
                let residual = output - adjoint;
                adjoint = (weight + weight) * residual;
                let loss = (weight * residual).dot(residual);
                #[unroll]
                for channel in 0..comptime!(tiling.channels.count()) {
                    let mut term = splat(0.0);
                    term.insert(comptime!(channel % 4), select(row / samples == channel, loss, 0.0));
                    losses[comptime!(channel / 4)] += term;
                }
            } else if comptime!(pass == Pass::GaussNewton) {
                adjoint = (weight + weight) * output;
            } else if comptime!(pass == Pass::Record) {
                scatter(rows, own + comptime!(row_width - edge.size), 4 * quad, edge.size, adjoint);
            } else if comptime!(!pass.sums()) {
                scatter(rows, own + comptime!(row_width - edge.size), 4 * quad, edge.size, output);
            }
        }
        shared[narrow(row, quad, tiling)] = adjoint;
    }
    sync_cube();
}

/// Each workgroup takes every `CUBE_COUNT`th of the `tiles` after the `earlier_tiles`, and has its own
/// `partial_sums`: of the edges, and from `hidden_start` of the hidden layers, unless those are recorded.
#[cube(launch_unchecked)]
#[allow(clippy::too_many_arguments)]
pub(super) fn network(
    prepared: &[Quad],
    seeds: &[f32],
    operand: &[f32],
    weights: &[f32],
    partial_sums: &mut [Quad],
    recorded: &mut [Quad],
    rows: &mut [f32],
    batch: usize,
    tiles: usize,
    earlier_tiles: usize,
    hidden_start: usize,
    #[comptime] pass: Pass,
    #[comptime] tiling: Tiling,
) {
    let shape = comptime!(tiling.shape);
    let (first, last) = (comptime!(tiling.first()), comptime!(tiling.last()));
    let (registers, threads) = (comptime!(tiling.registers()), comptime!(tiling.threads()));
    let (quads, each, all_rows) =
        (comptime!(tiling.quads()), comptime!(tiling.quads_each), comptime!(tiling.rows()));
    let (direction, row_width) = (comptime!(tiling.prepared_length()), comptime!(pass.row_width(shape)));
    let (between, records) = (comptime!(shape.depth - 1), comptime!(pass.sums() && tiling.is_recorded));
    let hidden = comptime!(Hidden {
        activation: shape.activation,
        channels: tiling.channels,
        slots: tiling.samples_each * each
    });

    let mut shared = Shared::<[Quad]>::new_aligned_slice(comptime!(tiling.length()), 16usize);
    // The linear outputs of the hidden layers but the last.
    let mut kept = Array::<Quad>::new(comptime!(between.max(1) * registers));
    let mut first_gradient = zeros(comptime!(first.held().rows * each));
    let mut last_gradient = zeros(comptime!(last.held().rows * each));
    let biases = comptime!(Held { start: tiling.biases(), rows: shape.depth + 1, kinds: 1 });
    let mut bias_gradients = zeros(comptime!(biases.rows * each));
    let mut losses = zeros(comptime!(tiling.channels.count().div_ceil(4)));

    for index in range_stepped(CUBE_POS, tiles, CUBE_COUNT) {
        let window = Window { first: (earlier_tiles + index) * comptime!(tiling.samples()), batch };
        let mut linear = bias(prepared, 0, 0usize, tiling);
        let mut change =
            if comptime!(pass.pushes()) { bias(prepared, 0, direction, tiling) } else { zeros(1usize) };
        #[unroll(first.chunks() == 1)]
        for chunk in 0..comptime!(first.chunks()) {
            let (start, columns) =
                (chunk * comptime!(4 * first.quads * quads), comptime!(first.size.min(4 * first.quads)));
            sync_cube();
            edges::share_seeds(&mut shared, seeds, window, chunk, tiling);
            edges::widen(&mut linear, &shared, columns, prepared, start, tiling);
            if comptime!(pass.pushes()) {
                edges::widen(&mut change, &shared, columns, prepared, start + direction, tiling);
            }
        }

        for layer in 0..between {
            if comptime!(pass.pulls()) {
                tile::copy(&mut kept, layer * registers, &linear, 0, registers);
            }
            let input = activate::forward(&linear, hidden);
            if comptime!(pass == Pass::Record) {
                tile::write(rows, &input, window, 2 * layer + 1, tiling);
            }
            if comptime!(pass.pushes()) {
                activate::push(&mut change, &linear, hidden);
                let unit = share(&mut shared, &change, 0usize, tiling);
                tile::copy(&mut change, 0, &bias(prepared, layer + 1, direction, tiling), 0, registers);
                multiply(&mut change, &mut shared, unit, prepared, 2 * layer, 0usize, tiling);
                let unit = share(&mut shared, &input, 0usize, tiling);
                multiply(&mut change, &mut shared, unit, prepared, 2 * layer, direction, tiling);
            }
            let unit = share(&mut shared, &input, 0usize, tiling);
            if records {
                record::write(recorded, 2 * layer * tiles + index, tiles, &shared, unit, tiling);
            }
            tile::copy(&mut linear, 0, &bias(prepared, layer + 1, 0usize, tiling), 0, registers);
            multiply(&mut linear, &mut shared, unit, prepared, 2 * layer, 0usize, tiling);
        }

        if comptime!(pass.pushes()) {
            activate::push(&mut change, &linear, hidden);
            tile::share(&mut shared, &change, 0usize, tiling);
            sync_cube();
            for at in range_stepped(UNIT_POS as usize, comptime!(all_rows * last.size.div_ceil(4)), threads) {
                let (row, quad) = (at % all_rows, at / all_rows);
                shared[narrow(row, quad, tiling)] =
                    edges::dots(&shared, row, quad, prepared, 0usize, last, tiling);
            }
        }
        let input = activate::forward(&linear, hidden);
        if comptime!(pass == Pass::Record) {
            tile::write(rows, &input, window, 2 * between + 1, tiling);
        }
        tile::share(&mut shared, &input, 0usize, tiling);
        sync_cube();
        outputs(&mut shared, &mut losses, prepared, operand, weights, rows, window, pass, tiling);

        if comptime!(pass.pulls()) {
            if comptime!(pass.sums()) {
                #[unroll(last.chunks() == 1)]
                for chunk in 0..comptime!(last.chunks()) {
                    edges::add_gradient(&mut last_gradient, chunk, &shared, chunk * last.quads, last, tiling);
                }
                #[unroll]
                for at in 0..comptime!(tiling.samples_each * each) {
                    let quad = column(tiling) + comptime!(at % each);
                    if quad < comptime!(last.size.div_ceil(4)) {
                        let row = team(tiling) + comptime!(at / each * tiling.teams);
                        bias_gradients[comptime!(shape.depth * each + at % each)] +=
                            shared[narrow(row, quad, tiling)];
                    }
                }
            }
            let mut adjoint = zeros(registers);
            edges::widen(&mut adjoint, &shared, last.size, prepared, comptime!(last.start * quads), tiling);
            activate::pull(&mut adjoint, &linear, hidden);

            for step in 0..between {
                let layer = comptime!(between.saturating_sub(1)) - step;
                if comptime!(pass.sums()) {
                    add_bias_gradient(&mut bias_gradients, layer + 1, &adjoint, tiling);
                } else if comptime!(pass == Pass::Record) {
                    tile::write(rows, &adjoint, window, 2 * layer + 2, tiling);
                }
                tile::copy(&mut linear, 0, &kept, layer * registers, registers);
                let unit = share(&mut shared, &adjoint, 0usize, tiling);
                if records {
                    record::write(recorded, (2 * layer + 1) * tiles + index, tiles, &shared, unit, tiling);
                } else if comptime!(pass.sums()) {
                    // Recomputing the input costs one activation, and saves keeping it.
                    let second = comptime!(tiling.second());
                    let inputs_unit = share(&mut shared, &activate::forward(&linear, hidden), second, tiling);
                    let mut sums = Sums::new(comptime!(tiling.panel()));
                    sums.add(&shared, second);
                    let start =
                        hidden_start + (CUBE_POS * between + layer) * comptime!(tiling.gradient_length());
                    let target = Target { start, row: 0, column: 0, is_begun: index > CUBE_POS };
                    sums.finish(partial_sums, target, inputs_unit * unit, &mut shared, second);
                }
                tile::copy(&mut adjoint, 0, &zeros(registers), 0, registers);
                multiply(&mut adjoint, &mut shared, unit, prepared, 2 * layer + 1, 0usize, tiling);
                activate::pull(&mut adjoint, &linear, hidden);
            }

            if comptime!(pass == Pass::Record) {
                tile::write(rows, &adjoint, window, 0, tiling);
            } else {
                tile::share(&mut shared, &adjoint, 0usize, tiling);
            }
            if comptime!(pass.sums()) {
                add_bias_gradient(&mut bias_gradients, 0, &adjoint, tiling);
                #[unroll(first.chunks() == 1)]
                for chunk in 0..comptime!(first.chunks()) {
                    if chunk > 0 {
                        sync_cube();
                    }
                    edges::share_seeds(&mut shared, seeds, window, chunk, tiling);
                    edges::add_gradient(&mut first_gradient, chunk, &shared, 0, first, tiling);
                }
            }
            if comptime!(row_width > 0) {
                sync_cube();
                for at in
                    range_stepped(UNIT_POS as usize, comptime!(all_rows * first.size.div_ceil(4)), threads)
                {
                    let (row, quad) = (at % all_rows, at / all_rows);
                    if window.holds(row, tiling) {
                        let numbers = if comptime!(pass == Pass::Record) {
                            gather(seeds, window.start(row, first.size, tiling), 4 * quad, first.size)
                        } else {
                            edges::dots(&shared, row, quad, prepared, 0usize, first, tiling)
                        };
                        scatter(rows, window.start(row, row_width, tiling), 4 * quad, first.size, numbers);
                    }
                }
            }
        }
    }

    if comptime!(pass.sums()) {
        let (start, is_begun) = (CUBE_POS * comptime!(tiling.sums_length()), earlier_tiles > 0);
        edges::fold(
            partial_sums,
            start,
            is_begun,
            &first_gradient,
            &mut shared,
            comptime!(first.held()),
            tiling,
        );
        edges::fold(
            partial_sums,
            start,
            is_begun,
            &last_gradient,
            &mut shared,
            comptime!(last.held()),
            tiling,
        );
        edges::fold(partial_sums, start, is_begun, &bias_gradients, &mut shared, biases, tiling);
        if comptime!(pass == Pass::SquaredLoss) {
            #[unroll]
            for quad in 0..comptime!(tiling.channels.count().div_ceil(4)) {
                let sum = workgroup_sum(losses[quad], &mut shared, threads);
                if UNIT_POS == 0 {
                    add_to(partial_sums, start + comptime!(tiling.edges_length() + quad), sum, is_begun);
                }
            }
        }
    }
}
