//! The lowest eigenpairs of a positive definite matrix, by block Lanczos on its inverse.

use std::array::from_fn;

use faer::Mat;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::dense::{FAILURE, symmetric_eigen};
use super::panel::{Block, Panel, WIDTH, ZERO, add_product, add_products, inner_product, multiply};
use crate::cholesky::Cholesky;
use crate::{Eigenpairs, SparseMatrix, SurfaceError};

/// A pair has converged when its residual under the inverse is this share of its eigenvalue.
const TOLERANCE: f64 = 1e-10;

/// Eigenvalues this close, relatively, may be copies of one.
const CLUSTER_WIDTH: f64 = 1e-6;

/// Returns `None` if the basis would fill the whole space, where a dense solver is better.
pub(super) fn lowest(matrix: &SparseMatrix, count: usize) -> Result<Option<Eigenpairs>, SurfaceError> {
    if matrix.rows() <= usual_columns(count) + 4 * WIDTH {
        return Ok(None);
    }
    let factor = Cholesky::new(matrix)?;
    let mut chains = 1;
    loop {
        let mut krylov = Krylov::new(&factor, chains)?;
        let Some(ritz) = krylov.converge(count)? else {
            return Ok(None);
        };
        // A Krylov space holds no more copies of an eigenvalue than it had starting vectors.
        // Missing copies of the last eigenvalue would not have been returned anyway.
        let clusters = ritz.values.chunk_by(|a, b| b - a <= CLUSTER_WIDTH * b);
        if clusters.rev().skip(1).all(|cluster| cluster.len() < chains * WIDTH) {
            return Ok(Some(krylov.expand(ritz)));
        }
        chains *= 2;
    }
}

/// About the size of basis that real meshes need, so that convergence is seldom checked twice.
fn usual_columns(count: usize) -> usize {
    2 * count + (144 * count).isqrt() + 7 * WIDTH
}

/// Approximate eigenpairs, with the vectors as columns of coefficients in the basis.
struct Ritz {
    values: Vec<f64>,
    coefficients: Mat<f64>,
    unconverged: usize,
}

/// An orthonormal basis, and the inverse's banded matrix in that basis.
struct Krylov<'a> {
    factor: &'a Cholesky,
    /// How many panels of random vectors the basis started from.
    chains: usize,
    basis: Vec<Panel>,
    /// Entry j holds the inverse of panel j, in terms of panels j to j + `chains`.
    band: Vec<Vec<Block>>,
}

impl<'a> Krylov<'a> {
    fn new(factor: &'a Cholesky, chains: usize) -> Result<Self, SurfaceError> {
        let mut krylov = Self { factor, chains, basis: Vec::new(), band: Vec::new() };
        let mut generator = StdRng::seed_from_u64(0);
        for _ in 0..chains {
            let random_row = |_| from_fn(|_| generator.random_range(-1.0..1.0));
            let mut panel: Panel = factor.order().iter().map(random_row).collect();
            panel.resize(panel.len().next_multiple_of(WIDTH), [0.0; WIDTH]);
            krylov.append(panel)?;
        }
        Ok(krylov)
    }

    fn converge(&mut self, count: usize) -> Result<Option<Ritz>, SurfaceError> {
        let mut columns = usual_columns(count);
        while columns < 8 * self.chains * usual_columns(count) {
            if columns + (self.chains + 2) * WIDTH > self.factor.order().len() {
                return Ok(None);
            }
            while self.band.len() * WIDTH < columns {
                self.step()?;
            }
            let ritz = self.ritz(count)?;
            if ritz.unconverged == 0 {
                return Ok(Some(ritz));
            }
            columns += 2 * ritz.unconverged + self.chains * WIDTH.max(columns / 16);
        }
        Err(FAILURE)
    }

    fn step(&mut self) -> Result<(), SurfaceError> {
        let index = self.band.len();
        let mut panel = self.basis[index].clone();
        self.factor.solve_ordered(&mut panel);
        let first = index.saturating_sub(self.chains);
        let mut blocks = project_out(&mut panel, &self.basis[first..]).split_off(index - first);
        blocks.push(self.append(panel)?);
        self.band.push(blocks);
        Ok(())
    }

    /// Adds orthonormal columns Q to the basis, and returns R with Q·R = the new part of `panel`.
    ///
    /// A column with nothing new in it is rounding noise, which repeated passes turn into a
    /// fresh direction.
    fn append(&mut self, mut panel: Panel) -> Result<Block, SurfaceError> {
        let (mut total, _) = orthonormalise(&mut panel)?;
        for _ in 0..8 {
            project_out(&mut panel, &self.basis);
            let (mut factor, least_length) = orthonormalise(&mut panel)?;
            multiply(&mut factor, &total);
            total = factor;
            if least_length > 0.5 {
                self.basis.push(panel);
                return Ok(total);
            }
        }
        Err(FAILURE)
    }

    fn ritz(&self, count: usize) -> Result<Ritz, SurfaceError> {
        let size = self.band.len() * WIDTH;
        let entry = |row: usize, column: usize| {
            let below = (row / WIDTH).checked_sub(column / WIDTH);
            let block = below.and_then(|below| self.band[column / WIDTH].get(below));
            block.unwrap_or(&ZERO)[row % WIDTH][column % WIDTH]
        };
        // Negated, the inverse's largest eigenvalues come first. The scale is made one as well.
        let scale = -(0..size).map(|index| entry(index, index)).fold(0.0, f64::max);
        let (values, coefficients) =
            symmetric_eigen(&Mat::from_fn(size, size, |row, column| entry(row, column) / scale))?;
        let reach = self.chains * WIDTH;
        let has_converged = |&pair: &usize| {
            let residual = |row| {
                let columns = size.saturating_sub(reach)..size;
                columns.map(|column| entry(row, column) / scale * coefficients[(column, pair)]).sum::<f64>()
            };
            (size..size + reach).map(residual).fold(0.0, f64::hypot) <= -TOLERANCE * values[pair]
        };
        Ok(Ritz {
            unconverged: count - (0..count).filter(has_converged).count(),
            values: values[..count].iter().map(|value| 1.0 / (value * scale)).collect(),
            coefficients,
        })
    }

    /// The Ritz vectors in full, with their rows in the matrix's own order.
    fn expand(&self, ritz: Ritz) -> Eigenpairs {
        const ROWS: usize = 128;
        let (count, order) = (ritz.values.len(), self.factor.order());
        let blocks_from = |first: usize| -> Vec<Block> {
            let block = |panel| {
                from_fn(|row| from_fn(|column| ritz.coefficients[(panel * WIDTH + row, first + column)]))
            };
            (0..self.band.len()).map(block).collect()
        };
        let blocks: Vec<_> = (0..count).step_by(WIDTH).map(blocks_from).collect();
        let mut vectors = vec![0.0; order.len() * count];
        let mut rows: Vec<&mut [f64]> = vectors.chunks_mut(count).collect();
        let mut ordered: Vec<_> = order.iter().map(|&row| std::mem::take(&mut rows[row as usize])).collect();
        ordered.par_chunks_mut(ROWS).enumerate().for_each(|(task, rows)| {
            for (first, blocks) in (0..count).step_by(WIDTH).zip(&blocks) {
                let mut sums = [[0.0; WIDTH]; ROWS];
                for (panel, block) in self.basis.iter().zip(blocks) {
                    add_product(&mut sums, &panel[task * ROWS..], block);
                }
                let width = WIDTH.min(count - first);
                for (row, sum) in rows.iter_mut().zip(&sums) {
                    row[first..first + width].copy_from_slice(&sum[..width]);
                }
            }
        });
        Eigenpairs { values: ritz.values, vectors }
    }
}

/// Removes the parts of `panel` that lie along `basis`, and returns their coefficients.
fn project_out(panel: &mut Panel, basis: &[Panel]) -> Vec<Block> {
    let blocks: Vec<Block> = basis.par_iter().map(|other| inner_product(other, panel)).collect();
    let negated: Vec<Block> = blocks.iter().map(|block| block.map(|row| row.map(|x| -x))).collect();
    add_products(panel, basis, &negated);
    blocks
}

/// Replaces `panel` with Q, and returns R with Q·R = `panel`, and R's least singular value.
///
/// Q is orthonormal as far as the Gram matrix can tell, which is exactly if R is well conditioned.
fn orthonormalise(panel: &mut Panel) -> Result<(Block, f64), SurfaceError> {
    let gram = inner_product(panel, panel);
    let trace: f64 = (0..WIDTH).map(|index| gram[index][index]).sum();
    if !trace.is_normal() {
        return Err(FAILURE);
    }
    let (squares, axes) =
        symmetric_eigen(&Mat::from_fn(WIDTH, WIDTH, |row, column| gram[row][column] / trace))?;
    let lengths: [f64; WIDTH] = from_fn(|axis| (squares[axis].max(f64::EPSILON) * trace).sqrt());
    multiply(panel, &from_fn(|row| from_fn(|axis| axes[(row, axis)] / lengths[axis])));
    Ok((from_fn(|axis| from_fn(|column| lengths[axis] * axes[(column, axis)])), lengths[0]))
}
