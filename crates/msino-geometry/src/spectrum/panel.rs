//! Tall matrices of eight columns, stored row by row so that one row fills a cache line.

use std::array::from_fn;

use faer::traits::pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

pub(super) const WIDTH: usize = 8;
const ROWS_PER_TASK: usize = 512;

pub(super) type Row = [f64; WIDTH];
/// Padded with rows of zeros to a multiple of [`WIDTH`], so that the kernels see whole tiles.
pub(super) type Panel = Vec<Row>;
pub(super) type Block = [Row; WIDTH];

pub(super) const ZERO: Block = [[0.0; WIDTH]; WIDTH];

/// leftᵀ · right.
pub(super) fn inner_product(left: &[Row], right: &[Row]) -> Block {
    Arch::new().dispatch(InnerProduct { left, right })
}

/// target += Σ panel · block.
pub(super) fn add_products(target: &mut [Row], panels: &[Panel], blocks: &[Block]) {
    target.par_chunks_mut(ROWS_PER_TASK).enumerate().for_each(|(task, target)| {
        for (panel, block) in panels.iter().zip(blocks) {
            add_product(target, &panel[task * ROWS_PER_TASK..], block);
        }
    });
}

/// target += source · block, for as many rows as the target has.
pub(super) fn add_product(target: &mut [Row], source: &[Row], block: &Block) {
    Arch::new().dispatch(AddProduct { target, source, block });
}

/// panel ← panel · block.
pub(super) fn multiply(panel: &mut [Row], block: &Block) {
    for rows in panel.chunks_mut(WIDTH * WIDTH) {
        let mut product = [[0.0; WIDTH]; WIDTH * WIDTH];
        add_product(&mut product[..rows.len()], rows, block);
        rows.copy_from_slice(&product[..rows.len()]);
    }
}

// With L lanes in a register, both kernels keep a tile of L whole rows in eight registers.
// Register i holds part i % (8 / L) of the tile's row i / (8 / L).

struct InnerProduct<'a> {
    left: &'a [Row],
    right: &'a [Row],
}

impl WithSimd for InnerProduct<'_> {
    type Output = Block;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Block {
        const ROWS_IN_CACHE: usize = 128;
        let parts = WIDTH / S::F64_LANES;
        let mut product = ZERO;
        for (left, right) in self.left.chunks(ROWS_IN_CACHE).zip(self.right.chunks(ROWS_IN_CACHE)) {
            for (index, tile) in product.chunks_exact_mut(S::F64_LANES).enumerate() {
                let tile = S::as_mut_simd_f64s(tile.as_flattened_mut()).0;
                let mut sums: [_; WIDTH] = from_fn(|register| tile[register]);
                for (left, right) in left.iter().zip(right) {
                    let (left, right) = (&left[index * S::F64_LANES..], S::as_simd_f64s(right).0);
                    for (register, sum) in sums.iter_mut().enumerate() {
                        let factor = simd.splat_f64s(left[register / parts]);
                        *sum = simd.mul_add_e_f64s(factor, right[register % parts], *sum);
                    }
                }
                tile.copy_from_slice(&sums);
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
        let parts = WIDTH / S::F64_LANES;
        let tiles = self.target.chunks_exact_mut(S::F64_LANES);
        for (tile, source) in tiles.zip(self.source.chunks_exact(S::F64_LANES)) {
            let tile = S::as_mut_simd_f64s(tile.as_flattened_mut()).0;
            let mut sums: [_; WIDTH] = from_fn(|register| tile[register]);
            for (column, row) in self.block.iter().enumerate() {
                let row = S::as_simd_f64s(row).0;
                for (register, sum) in sums.iter_mut().enumerate() {
                    let factor = simd.splat_f64s(source[register / parts][column]);
                    *sum = simd.mul_add_e_f64s(factor, row[register % parts], *sum);
                }
            }
            tile.copy_from_slice(&sums);
        }
    }
}
