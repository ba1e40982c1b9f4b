//! The metric P: a damped Kronecker approximation of each layer's Gauss-Newton block.

use burn::tensor::Tensor;
use faer::{Mat, Side};
use rayon::prelude::*;

use crate::{
    KroneckerFactors,
    vectors::{download, upload},
};

/// One layer of P⁻¹, which is diagonal in the factors' eigenvectors.
#[derive(Clone, Debug)]
struct Block {
    input_vectors: Tensor<2>,
    output_vectors: Tensor<2>,
    inverse_eigenvalues: Tensor<2>,
}

#[derive(Clone, Debug)]
pub(super) struct KroneckerMetric {
    blocks: Vec<Block>,
}

/// Eigenvalues clamped at zero, and eigenvectors as the columns of a row-major matrix.
fn decompose(numbers: &[f64], size: usize) -> Option<(Vec<f64>, Vec<f32>)> {
    let matrix = Mat::from_fn(size, size, |row, column| numbers[row * size + column]);
    let eigen = matrix.is_all_finite().then(|| matrix.self_adjoint_eigen(Side::Lower).ok())??;
    let values = (0..size).map(|index| eigen.S()[index].max(0.0));
    let vectors = (0..size * size).map(|index| eigen.U()[(index / size, index % size)] as f32);
    Some((values.collect(), vectors.collect()))
}

impl KroneckerMetric {
    /// Factors the blocks on the host, after one read-back. `None` if they are not finite.
    pub fn new(factors: Vec<KroneckerFactors>, damping: f64) -> Option<Self> {
        let matrices: Vec<_> = factors.into_iter().flat_map(|layer| [layer.inputs, layer.outputs]).collect();
        let (device, sizes) =
            (matrices[0].device(), matrices.iter().map(|matrix| matrix.dims()[0]).collect::<Vec<_>>());
        let numbers =
            download::<1>(Tensor::cat(matrices.into_iter().map(|matrix| matrix.reshape([-1])).collect(), 0));
        let mut rest = numbers.as_slice();
        let parts: Vec<_> = sizes.iter().map(|&size| (rest.split_off(..size * size), size)).collect();
        let decomposed: Vec<_> = parts
            .into_par_iter()
            .with_max_len(1)
            .map(|(numbers, size)| decompose(numbers?, size))
            .collect::<Option<_>>()?;

        let blocks =
            decomposed.as_chunks().0.iter().map(|[(inputs, input_vectors), (outputs, output_vectors)]| {
                let (rows, columns) = (inputs.len(), outputs.len());
                let inverses =
                    inputs.iter().flat_map(|a| outputs.iter().map(move |b| (a * b + damping).recip() as f32));
                Block {
                    input_vectors: upload(input_vectors.clone(), [rows, rows], &device),
                    output_vectors: upload(output_vectors.clone(), [columns, columns], &device),
                    inverse_eigenvalues: upload(inverses.collect(), [rows, columns], &device),
                }
            });
        Some(Self { blocks: blocks.collect() })
    }

    /// P⁻¹·`vector`.
    pub fn solve(&self, vector: Tensor<1>) -> Tensor<1> {
        let mut offset = 0;
        let parts = self.blocks.iter().map(|block| {
            let [rows, columns] = block.inverse_eigenvalues.dims();
            let matrix = vector.clone().narrow(0, offset, rows * columns).reshape([rows, columns]);
            offset += rows * columns;
            let (left, right) = (block.input_vectors.clone(), block.output_vectors.clone());
            let rotated = left.clone().transpose().matmul(matrix).matmul(right.clone());
            left.matmul(rotated * block.inverse_eigenvalues.clone()).matmul(right.transpose()).reshape([-1])
        });
        Tensor::cat(parts.collect(), 0)
    }
}
