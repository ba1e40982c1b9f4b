//! Sparse Cholesky factors, solved for several right-hand sides in one sweep.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::SupernodalThreshold;
use faer::sparse::linalg::cholesky::supernodal::SupernodalLltRef;
use faer::sparse::linalg::cholesky::{
    CholeskySymbolicParams, SymbolicCholesky, SymbolicCholeskyRaw, SymmetricOrdering,
    factorize_symbolic_cholesky,
};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use faer::{Par, Side};

use crate::{SparseMatrix, SurfaceError};

/// The factor L of a symmetric positive definite matrix, after a fill-reducing reordering.
#[derive(Debug)]
pub(crate) struct Cholesky {
    symbolic: SymbolicCholesky<u32>,
    values: Vec<f64>,
}

impl Cholesky {
    pub fn new(matrix: &SparseMatrix) -> Result<Self, SurfaceError> {
        let size = matrix.rows();
        let pattern = SymbolicSparseColMatRef::new_checked(
            size,
            size,
            matrix.row_offsets(),
            None,
            matrix.column_indices(),
        );
        let settings = CholeskySymbolicParams {
            supernodal_flop_ratio_threshold: SupernodalThreshold::FORCE_SUPERNODAL,
            ..Default::default()
        };
        let symbolic =
            factorize_symbolic_cholesky(pattern, Side::Upper, SymmetricOrdering::Amd, settings)
                .map_err(|_| SurfaceError::FactorTooLarge)?;
        let mut values = vec![0.0; symbolic.len_val()];
        // One thread, so that rounding does not depend on the thread count.
        let mut scratch = MemBuffer::new(
            symbolic.factorize_numeric_llt_scratch::<f64>(Par::Seq, Default::default()),
        );
        symbolic
            .factorize_numeric_llt(
                &mut values,
                SparseColMatRef::new(pattern, matrix.values()),
                Side::Upper,
                Default::default(),
                Par::Seq,
                MemStack::new(&mut scratch),
                Default::default(),
            )
            .map_err(|_| SurfaceError::Numerical("the sparse factorisation"))?;
        Ok(Self { symbolic, values })
    }

    /// The matrix's row at each place of the factor's order.
    pub fn order(&self) -> &[u32] {
        self.symbolic
            .perm()
            .expect("the matrix was reordered")
            .arrays()
            .0
    }

    /// Solves for one right-hand side, in the matrix's order.
    pub fn solve(&self, values: &mut [f64]) {
        let mut ordered: Vec<_> = self
            .order()
            .iter()
            .map(|&row| [values[row as usize]])
            .collect();
        self.solve_ordered(&mut ordered);
        for (&row, [value]) in self.order().iter().zip(ordered) {
            values[row as usize] = value;
        }
    }

    /// Solves for N interleaved right-hand sides, in the factor's order. L is read twice, not 2N times.
    pub fn solve_ordered<const N: usize>(&self, rows: &mut [[f64; N]]) {
        let SymbolicCholeskyRaw::Supernodal(symbolic) = self.symbolic.raw() else {
            unreachable!("the factorisation was forced to be supernodal");
        };
        let factor = SupernodalLltRef::new(symbolic, &self.values);
        // Each column of L as its index, its diagonal, the entries just below that, and the rest.
        let columns = (0..symbolic.n_supernodes()).flat_map(|index| {
            let node = factor.supernode(index);
            let width = node.val().ncols();
            (0..width).map(move |offset| {
                let column = node
                    .val()
                    .col(offset)
                    .try_as_col_major()
                    .expect("contiguous")
                    .as_slice();
                let scattered = node.pattern().iter().zip(&column[width..]);
                (
                    node.start() + offset,
                    column[offset],
                    &column[offset + 1..width],
                    scattered,
                )
            })
        });
        let subtract = |target: &mut [f64; N], factor: f64, source: &[f64; N]| {
            for lane in 0..N {
                target[lane] -= factor * source[lane];
            }
        };
        columns
            .clone()
            .for_each(|(index, diagonal, adjacent, scattered)| {
                let solved = rows[index].map(|value| value / diagonal);
                rows[index] = solved;
                for (row, &entry) in rows[index + 1..].iter_mut().zip(adjacent) {
                    subtract(row, entry, &solved);
                }
                for (&row, &entry) in scattered {
                    subtract(&mut rows[row as usize], entry, &solved);
                }
            });
        columns
            .rev()
            .for_each(|(index, diagonal, adjacent, scattered)| {
                let mut sum = rows[index];
                for (&row, &entry) in scattered {
                    subtract(&mut sum, entry, &rows[row as usize]);
                }
                for (row, &entry) in rows[index + 1..].iter().zip(adjacent) {
                    subtract(&mut sum, entry, row);
                }
                rows[index] = sum.map(|value| value / diagonal);
            });
    }
}
