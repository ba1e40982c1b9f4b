//! The metric P: a damped Kronecker approximation of each layer's Gauss-Newton block.

pub(crate) mod cpu;
#[cfg(feature = "wgpu")]
pub(crate) mod gpu;

use burn::{backend::Dispatch, tensor::Tensor};
use faer::{Mat, Side};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    MetricBlock,
    extension::{KernelOps, Kernels},
    state,
    vectors::{download, upload},
};

/// One block of P⁻¹, on a row-major matrix V: L·((Lᵀ·V·R) ⊙ inverse eigenvalues)·Rᵀ.
///
/// Its factors are L, R and the inverse eigenvalues in turn. A diagonal block has only the last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Block {
    rows: usize,
    columns: usize,
    is_diagonal: bool,
    /// Where it starts in the parameters, and in the factors.
    offset: usize,
    start: usize,
}

impl Block {
    fn len(self) -> usize {
        self.rows * self.columns
    }

    fn left(self) -> usize {
        self.start
    }

    fn right(self) -> usize {
        self.start + self.rows.pow(2)
    }

    fn inverses(self) -> usize {
        if self.is_diagonal { self.start } else { self.right() + self.columns.pow(2) }
    }

    fn next(self, rows: usize, columns: usize, is_diagonal: bool) -> Self {
        Self {
            rows,
            columns,
            is_diagonal,
            offset: self.offset + self.len(),
            start: self.inverses() + self.len(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct KroneckerMetric {
    blocks: Vec<Block>,
    #[serde(with = "state::tensors")]
    factors: Tensor<1>,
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
fn decompose_all(matrices: Vec<Tensor<2>>) -> Option<Vec<(Vec<f64>, Vec<f32>)>> {
    let sizes: Vec<usize> = matrices.iter().map(|matrix| matrix.dims()[0]).collect();
    let flat: Vec<Tensor<1>> = matrices.into_iter().map(|matrix| matrix.reshape([-1])).collect();
    let numbers = if flat.is_empty() { Vec::new() } else { download(Tensor::cat(flat, 0)) };
    let mut rest = numbers.as_slice();
    let parts: Vec<_> = sizes.iter().map(|&size| (rest.split_off(..size * size), size)).collect();
    parts.into_par_iter().with_max_len(1).map(|(numbers, size)| decompose(numbers?, size)).collect()
}

impl KroneckerMetric {
    /// For vectors with the device and precision of `model`. `None` if a Kronecker factor is not finite.
    pub fn new(estimates: Vec<MetricBlock>, damping: f64, model: &Tensor<1>) -> Option<Self> {
        let matrices = estimates.iter().flat_map(|estimate| match estimate {
            MetricBlock::Kronecker { inputs, outputs } => vec![inputs.clone(), outputs.clone()],
            MetricBlock::Diagonal(_) => Vec::new(),
        });
        let mut decomposed = decompose_all(matrices.collect())?.into_iter();
        let (mut blocks, mut factors) = (Vec::<Block>::new(), Vec::new());
        for estimate in estimates {
            let last = blocks.last().copied().unwrap_or_default();
            match estimate {
                MetricBlock::Diagonal(diagonal) => {
                    blocks.push(last.next(1, diagonal.dims()[0], true));
                    factors.push((diagonal + damping).recip());
                }
                MetricBlock::Kronecker { inputs: matrix, .. } => {
                    let ((inputs, left), (outputs, right)) = (decomposed.next()?, decomposed.next()?);
                    let inverses = inputs
                        .iter()
                        .flat_map(|a| outputs.iter().map(move |b| (a * b + damping).recip() as f32));
                    let numbers: Vec<f32> = left.into_iter().chain(right).chain(inverses).collect();
                    let shape = [numbers.len()];
                    blocks.push(last.next(inputs.len(), outputs.len(), false));
                    factors.push(upload(numbers, shape, &matrix.device()));
                }
            }
        }
        Some(Self { blocks, factors: Tensor::cat(factors, 0).to_device(&model.device()).cast(model.dtype()) })
    }

    /// P⁻¹·`vector`.
    pub fn solve(&self, vector: Tensor<1>) -> Tensor<1> {
        let length: usize = self.blocks.iter().map(|block| block.len()).sum();
        assert_eq!(vector.dims(), [length], "the metric's blocks must cover the parameters");
        if !Kernels::take(&vector) {
            return self.solve_by_tensors(vector);
        }
        let (vector, factors) = (vector.into_dispatch(), self.factors.clone().into_dispatch());
        Tensor::from_dispatch(Dispatch::kronecker_solve(vector, factors, self.blocks.clone()))
    }

    fn solve_by_tensors(&self, vector: Tensor<1>) -> Tensor<1> {
        let matrix = |flat: &Tensor<1>, start, rows, columns| {
            flat.clone().narrow(0, start, rows * columns).reshape([rows, columns])
        };
        let parts = self.blocks.iter().map(|block @ &Block { rows, columns, .. }| {
            let (part, inverses) = (
                matrix(&vector, block.offset, rows, columns),
                matrix(&self.factors, block.inverses(), rows, columns),
            );
            if block.is_diagonal {
                return (part * inverses).reshape([-1]);
            }
            let left = matrix(&self.factors, block.left(), rows, rows);
            let right = matrix(&self.factors, block.right(), columns, columns);
            let rotated = left.clone().transpose().matmul(part).matmul(right.clone());
            left.matmul(rotated * inverses).matmul(right.transpose()).reshape([-1])
        });
        Tensor::cat(parts.collect(), 0)
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::{Device, Distribution};

    use super::*;

    #[test]
    fn solving_undoes_the_damped_product() {
        #[allow(unused_mut)]
        let mut devices = vec![Device::flex()];
        #[cfg(feature = "wgpu")]
        devices.extend(crate::Adapter::all().into_iter().map(|adapter| adapter.device));
        Device::flex().seed(0);
        for device in devices {
            let random = |shape: [usize; 2]| {
                Tensor::<2>::random(shape, Distribution::Default, &Device::flex()).into_data()
            };
            let random = |shape| Tensor::<2>::from_data(random(shape), &device);
            let gram = |size| {
                let root = random([size, size]) - 0.5;
                root.clone().transpose().matmul(root)
            };
            let (mut blocks, mut solution, mut product) = (Vec::new(), Vec::new(), Vec::new());
            for (rows, columns) in [(5, 3), (1, 7), (4, 9)] {
                let (part, inputs, outputs, diagonal) =
                    (random([rows, columns]), gram(rows), gram(columns), random([1, columns]));
                let (block, image) = match rows {
                    1 => (MetricBlock::Diagonal(diagonal.clone().reshape([-1])), part.clone() * diagonal),
                    _ => (
                        MetricBlock::Kronecker { inputs: inputs.clone(), outputs: outputs.clone() },
                        inputs.matmul(part.clone()).matmul(outputs),
                    ),
                };
                blocks.push(block);
                product.push((image + part.clone() * 0.5).reshape([-1]));
                solution.extend(download(part));
            }
            let product = Tensor::cat(product, 0);
            let metric = KroneckerMetric::new(blocks, 0.5, &product).unwrap();
            for solved in [metric.solve(product.clone()), metric.solve_by_tensors(product)] {
                assert!(download(solved).iter().zip(&solution).all(|(a, b)| (a - b).abs() < 1e-5));
            }
        }
    }
}
