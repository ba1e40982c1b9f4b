//! Tall matrices of eight columns, stored row by row so that one row fills a cache line.

use faer::traits::pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

pub(super) const WIDTH: usize = 8;
const ROWS_PER_TASK: usize = 512;

pub(super) type Row = [f64; WIDTH];
pub(super) type Panel = Vec<Row>;
pub(super) type Block = [Row; WIDTH];

pub(super) const ZERO: Block = [[0.0; WIDTH]; WIDTH];

/// leftᵀ · right.
pub(super) fn inner_product(left: &[Row], right: &[Row]) -> Block {
    Arch::new().dispatch(InnerProduct { left, right })
}

/// target += Σ panel · block.
pub(super) fn add_products(target: &mut [Row], panels: &[Panel], blocks: &[Block]) {
    target
        .par_chunks_mut(ROWS_PER_TASK)
        .enumerate()
        .for_each(|(task, target)| {
            for (panel, block) in panels.iter().zip(blocks) {
                add_product(target, &panel[task * ROWS_PER_TASK..], block);
            }
        });
}

/// target += source · block, for as many rows as the target has.
pub(super) fn add_product(target: &mut [Row], source: &[Row], block: &Block) {
    Arch::new().dispatch(AddProduct {
        target,
        source,
        block,
    });
}

/// panel ← panel · block.
pub(super) fn multiply(panel: &mut [Row], block: &Block) {
    for rows in panel.chunks_mut(WIDTH * WIDTH) {
        let mut product = [[0.0; WIDTH]; WIDTH * WIDTH];
        add_product(&mut product[..rows.len()], rows, block);
        rows.copy_from_slice(&product[..rows.len()]);
    }
}

// Both kernels take one register's worth of columns at a time. That needs eight live registers,
// which every instruction set has.

struct InnerProduct<'a> {
    left: &'a [Row],
    right: &'a [Row],
}

impl WithSimd for InnerProduct<'_> {
    type Output = Block;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Block {
        let mut product = ZERO;
        for part in 0..WIDTH / S::F64_LANES {
            let mut sums = [simd.splat_f64s(0.0); WIDTH];
            for (left, right) in self.left.iter().zip(self.right) {
                let right = S::as_simd_f64s(right).0[part];
                for (sum, &left) in sums.iter_mut().zip(left) {
                    *sum = simd.mul_add_e_f64s(simd.splat_f64s(left), right, *sum);
                }
            }
            for (row, sum) in product.iter_mut().zip(sums) {
                S::as_mut_simd_f64s(row).0[part] = sum;
            }
        }
        product
    }
}

struct AddProduct<'a> {
    target: &'a mut [Row],
    source: &'a [Row],
    block: &'a Block,
}

impl WithSimd for AddProduct<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for part in 0..WIDTH / S::F64_LANES {
            let factors: [_; WIDTH] =
                std::array::from_fn(|row| S::as_simd_f64s(&self.block[row]).0[part]);
            for (target, source) in self.target.iter_mut().zip(self.source) {
                let sum = &mut S::as_mut_simd_f64s(target).0[part];
                for (&source, &factor) in source.iter().zip(&factors) {
                    *sum = simd.mul_add_e_f64s(simd.splat_f64s(source), factor, *sum);
                }
            }
        }
    }
}
