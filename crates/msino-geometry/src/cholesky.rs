//! Sparse Cholesky factors, solved for several right-hand sides in one sweep.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::SupernodalThreshold;
use faer::sparse::linalg::cholesky::supernodal::{SupernodalLltRef, SupernodeRef};
use faer::sparse::linalg::cholesky::{
    CholeskySymbolicParams, SymbolicCholesky, SymbolicCholeskyRaw, SymmetricOrdering,
    factorize_symbolic_cholesky,
};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use faer::traits::pulp::{Arch, Simd, WithSimd};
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
        let symbolic = factorize_symbolic_cholesky(pattern, Side::Upper, SymmetricOrdering::Amd, settings)
            .map_err(|_| SurfaceError::FactorTooLarge)?;
        let mut values = vec![0.0; symbolic.len_val()];
        // One thread, so that rounding does not depend on the thread count.
        let mut scratch =
            MemBuffer::new(symbolic.factorize_numeric_llt_scratch::<f64>(Par::Seq, Default::default()));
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
        self.symbolic.perm().expect("the matrix was reordered").arrays().0
    }

    /// Solves for one right-hand side, in the matrix's order.
    pub fn solve(&self, values: &mut [f64]) {
        let mut ordered: Vec<_> = self.order().iter().map(|&row| [values[row as usize]]).collect();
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
        Arch::new().dispatch(Substitution { factor, rows });
    }
}

/// Forward and then backward substitution, compiled for the processor's widest vectors.
struct Substitution<'a, const N: usize> {
    factor: SupernodalLltRef<'a, u32, f64>,
    rows: &'a mut [[f64; N]],
}

impl<const N: usize> WithSimd for Substitution<'_, N> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let (rows, nodes) = (self.rows, 0..self.factor.symbolic().n_supernodes());
        for node in nodes.clone() {
            let node = self.factor.supernode(node);
            for offset in 0..node.val().ncols() {
                let (index, (scale, adjacent, scattered)) = (node.start() + offset, column(node, offset));
                let solved = rows[index].map(|value| value * scale);
                rows[index] = solved;
                for (row, &entry) in rows[index + 1..].iter_mut().zip(adjacent) {
                    subtract(row, entry, &solved);
                }
                for (&row, &entry) in node.pattern().iter().zip(scattered) {
                    subtract(&mut rows[row as usize], entry, &solved);
                }
            }
        }
        for node in nodes.rev() {
            let node = self.factor.supernode(node);
            for offset in (0..node.val().ncols()).rev() {
                let (index, (scale, adjacent, scattered)) = (node.start() + offset, column(node, offset));
                let mut sum = rows[index];
                for (&row, &entry) in node.pattern().iter().zip(scattered) {
                    subtract(&mut sum, entry, &rows[row as usize]);
                }
                for (row, &entry) in rows[index + 1..].iter().zip(adjacent) {
                    subtract(&mut sum, entry, row);
                }
                rows[index] = sum.map(|value| value * scale);
            }
        }
    }
}

/// One column of L: its diagonal's reciprocal, its entries within the supernode, and those below.
#[inline(always)]
fn column(node: SupernodeRef<'_, u32, f64>, offset: usize) -> (f64, &[f64], &[f64]) {
    let entries = node.val().col(offset).try_as_col_major().expect("columns are contiguous");
    let (within, below) = entries.as_slice().split_at(node.val().ncols());
    (within[offset].recip(), &within[offset + 1..], below)
}

#[inline(always)]
fn subtract<const N: usize>(target: &mut [f64; N], factor: f64, source: &[f64; N]) {
    for lane in 0..N {
        target[lane] -= factor * source[lane];
    }
}
