//! The metric P: a damped Kronecker approximation of each layer's Gauss-Newton block.

use burn::tensor::Tensor;
use faer::{Mat, Side};
use rayon::prelude::*;

use serde::{Deserialize, Serialize};

use crate::{
    MetricBlock, state,
    vectors::{download, upload},
};

/// One block of P⁻¹. A Kronecker block is diagonal in its factors' eigenvectors.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Block {
    #[serde(with = "state::tensors")]
    input_vectors: Option<Tensor<2>>,
    #[serde(with = "state::tensors")]
    output_vectors: Option<Tensor<2>>,
    #[serde(with = "state::tensors")]
    inverse_eigenvalues: Tensor<2>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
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

/// Decomposes the matrices on the host, after one read-back. `None` if they are not finite.
fn decompose_all(matrices: Vec<Tensor<2>>) -> Option<Vec<(Vec<f64>, Tensor<2>)>> {
    let Some(device) = matrices.first().map(Tensor::device) else { return Some(Vec::new()) };
    let sizes: Vec<usize> = matrices.iter().map(|matrix| matrix.dims()[0]).collect();
    let numbers =
        download::<1>(Tensor::cat(matrices.into_iter().map(|matrix| matrix.reshape([-1])).collect(), 0));
    let mut rest = numbers.as_slice();
    let parts: Vec<_> = sizes.iter().map(|&size| (rest.split_off(..size * size), size)).collect();
    let decomposed: Vec<_> = parts
        .into_par_iter()
        .with_max_len(1)
        .map(|(numbers, size)| decompose(numbers?, size))
        .collect::<Option<_>>()?;
    let uploaded = decomposed.into_iter().zip(sizes);
    Some(uploaded.map(|((values, vectors), size)| (values, upload(vectors, [size, size], &device))).collect())
}

impl KroneckerMetric {
    /// `None` if a Kronecker factor is not finite.
    pub fn new(blocks: Vec<MetricBlock>, damping: f64) -> Option<Self> {
        let factors = blocks.iter().flat_map(|block| match block {
            MetricBlock::Kronecker { inputs, outputs } => vec![inputs.clone(), outputs.clone()],
            MetricBlock::Diagonal(_) => Vec::new(),
        });
        let mut factors = decompose_all(factors.collect())?.into_iter();
        let blocks = blocks.into_iter().map(|block| {
            if let MetricBlock::Diagonal(diagonal) = block {
                let inverse_eigenvalues = (diagonal + damping).recip().unsqueeze();
                return Some(Block { input_vectors: None, output_vectors: None, inverse_eigenvalues });
            }
            let ((inputs, input_vectors), (outputs, output_vectors)) = (factors.next()?, factors.next()?);
            let inverses =
                inputs.iter().flat_map(|a| outputs.iter().map(move |b| (a * b + damping).recip() as f32));
            Some(Block {
                inverse_eigenvalues: upload(
                    inverses.collect(),
                    [inputs.len(), outputs.len()],
                    &input_vectors.device(),
                ),
                input_vectors: Some(input_vectors),
                output_vectors: Some(output_vectors),
            })
        });
        Some(Self { blocks: blocks.collect::<Option<_>>()? })
    }

    /// P⁻¹·`vector`.
    pub fn solve(&self, vector: Tensor<1>) -> Tensor<1> {
        let mut offset = 0;
        let parts = self.blocks.iter().map(|block| {
            let inverses = block.inverse_eigenvalues.clone();
            let [rows, columns] = inverses.dims();
            let matrix = vector.clone().narrow(0, offset, rows * columns).reshape([rows, columns]);
            offset += rows * columns;
            let Some((left, right)) = block.input_vectors.clone().zip(block.output_vectors.clone()) else {
                return (matrix * inverses).reshape([-1]);
            };
            let rotated = left.clone().transpose().matmul(matrix).matmul(right.clone());
            left.matmul(rotated * inverses).matmul(right.transpose()).reshape([-1])
        });
        Tensor::cat(parts.collect(), 0)
    }
}
