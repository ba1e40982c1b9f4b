//! P⁻¹ on the CPU, a block to each thread.

use faer::{Accum, MatMut, MatRef, Par, linalg::matmul::matmul};
use rayon::prelude::*;

use super::Block;

pub(crate) fn solve(blocks: &[Block], vector: &[f32], factors: &[f32]) -> Vec<f32> {
    let mut solution = vector.to_vec();
    let mut rest = solution.as_mut_slice();
    let parts: Vec<_> = blocks.iter().map(|block| (block, rest.split_off_mut(..block.len()))).collect();
    parts.into_par_iter().with_max_len(1).for_each(|(block, part)| {
        let (part, Block { rows, columns, .. }) = (part.expect("the blocks cover the vector"), *block);
        let scale = |part: &mut [f32]| {
            part.iter_mut().zip(&factors[block.inverses()..]).for_each(|(number, inverse)| *number *= inverse)
        };
        if block.is_diagonal {
            return scale(part);
        }
        let square = |start: usize, size: usize| {
            MatRef::from_row_major_slice(&factors[start..][..size * size], size, size)
        };
        let (left, right) = (square(block.left(), rows), square(block.right(), columns));
        let mut between = vec![0.0; part.len()];
        let mut rotate = |left: MatRef<f32>, part: &mut [f32], right: MatRef<f32>| {
            let mut between = MatMut::from_row_major_slice_mut(&mut between, rows, columns);
            let mut part = MatMut::from_row_major_slice_mut(part, rows, columns);
            matmul(&mut between, Accum::Replace, left, &part, 1.0, Par::Seq);
            matmul(&mut part, Accum::Replace, &between, right, 1.0, Par::Seq);
        };
        rotate(left.transpose(), part, right);
        scale(part);
        rotate(left, part, right.transpose());
    });
    solution
}
