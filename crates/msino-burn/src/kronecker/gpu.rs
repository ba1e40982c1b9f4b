//! P⁻¹ on a GPU: four launches, each one side of a rotation in all blocks, with a thread for each entry.

use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use super::Block;
use crate::cube::{argument, empty_like, one_thread_each};

/// Stages 0 to 3 multiply by Lᵀ, by R and the inverse eigenvalues, by L, and by Rᵀ.
#[cube(launch)]
#[allow(clippy::needless_range_loop)]
fn rotate(
    vector: &[f32],
    factors: &[f32],
    result: &mut [f32],
    #[comptime] blocks: Vec<Block>,
    #[comptime] stage: usize,
) {
    #[unroll]
    for index in 0..comptime!(blocks.len()) {
        let block = comptime!(blocks[index]);
        if ABSOLUTE_POS >= block.offset && ABSOLUTE_POS < comptime!(block.offset + block.len()) {
            let at = ABSOLUTE_POS - block.offset;
            let (row, column) = (at / block.columns, at % block.columns);
            let mut sum = 0.0f32;
            if comptime!(block.is_diagonal) {
                sum = vector[ABSOLUTE_POS];
            } else if comptime!(stage.is_multiple_of(2)) {
                for inner in 0..block.rows {
                    let entry = if comptime!(stage == 0) {
                        inner * block.rows + row
                    } else {
                        row * block.rows + inner
                    };
                    sum += factors[entry + comptime!(block.left())]
                        * vector[inner * block.columns + column + block.offset];
                }
            } else {
                for inner in 0..block.columns {
                    let entry = if comptime!(stage == 1) {
                        inner * block.columns + column
                    } else {
                        column * block.columns + inner
                    };
                    sum += vector[row * block.columns + inner + block.offset]
                        * factors[entry + comptime!(block.right())];
                }
            }
            if comptime!(stage == 1) {
                sum *= factors[at + comptime!(block.inverses())];
            }
            result[ABSOLUTE_POS] = sum;
        }
    }
}

pub(crate) fn solve(blocks: &[Block], vector: CubeTensor, factors: &CubeTensor) -> CubeTensor {
    let length = vector.meta.shape()[0];
    (0..4).fold(vector, |vector, stage| {
        let (result, (count, dimension)) =
            (empty_like(&vector, [length]), one_thread_each(&vector.client, length));
        rotate::launch(
            &vector.client,
            count,
            dimension,
            argument(&vector),
            argument(factors),
            argument(&result),
            blocks.to_vec(),
            stage,
        );
        result
    })
}
