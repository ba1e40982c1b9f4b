//! The sparse product as a CubeCL kernel, with one thread for each entry of the result.

use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use crate::cube::{argument, empty_like, one_thread_each};

#[cube(launch)]
fn sparse_product(packed: &[u32], dense: &[f32], product: &mut [f32], rows: usize, width: usize) {
    if ABSOLUTE_POS < rows * width {
        let row = ABSOLUTE_POS / width;
        let channel = ABSOLUTE_POS % width;
        let mut sum = 0.0f32;
        for entry in packed[row] as usize..packed[row + 1] as usize {
            let at = rows + 1 + 2 * entry;
            sum += f32::reinterpret(packed[at + 1]) * dense[packed[at] as usize * width + channel];
        }
        product[ABSOLUTE_POS] = sum;
    }
}

/// A packed matrix times a dense one.
pub(crate) fn multiply(packed: &CubeTensor, rows: usize, dense: &CubeTensor) -> CubeTensor {
    let width = dense.meta.shape()[1];
    let product = empty_like(dense, [rows, width]);
    let (count, dimension) = one_thread_each(&dense.client, rows * width);
    sparse_product::launch(
        &dense.client,
        count,
        dimension,
        argument(packed),
        argument(dense),
        argument(&product),
        rows,
        width,
    );
    product
}
