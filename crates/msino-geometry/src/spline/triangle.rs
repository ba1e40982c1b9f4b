//! A dense Cholesky factor in tiles. It holds half of the matrix, can be given up midway, and does
//! not depend on the number of threads.

use faer::{
    Accum, Mat, MatMut, Par,
    dyn_stack::{MemBuffer, MemStack},
    linalg::{
        cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch},
        matmul::matmul,
        triangular_solve::{solve_lower_triangular_in_place, solve_upper_triangular_in_place},
    },
};
use rayon::prelude::*;

const TILE: usize = 192;

pub(super) struct Triangle {
    /// Each column of tiles, from the diagonal down.
    columns: Vec<Vec<Mat<f64>>>,
}

fn as_column(numbers: &mut [f64]) -> MatMut<'_, f64> {
    let rows = numbers.len();
    MatMut::from_column_major_slice_mut(numbers, rows, 1)
}

impl Triangle {
    /// Factors the matrix whose tile at a row and a column `fill` writes.
    pub fn factor(
        size: usize,
        fill: &(dyn Fn(MatMut<f64>, usize, usize) + Sync),
        proceed: &(dyn Fn() -> bool + Sync),
    ) -> Option<Self> {
        let (mut columns, count) = (Vec::<Vec<Mat<f64>>>::new(), size.div_ceil(TILE));
        let extent = |index: usize| TILE.min(size - index * TILE);
        for column in 0..count {
            let reduced = |row: usize| {
                let mut tile = proceed().then(|| Mat::zeros(extent(row), extent(column)))?;
                fill(tile.as_mut(), row * TILE, column * TILE);
                for (index, earlier) in columns.iter().enumerate() {
                    let (left, right) = (&earlier[row - index], earlier[column - index].transpose());
                    matmul(&mut tile, Accum::Add, left, right, -1.0, Par::Seq);
                }
                Some(tile)
            };
            let mut tiles: Vec<_> = (column..count).into_par_iter().map(reduced).collect::<Option<_>>()?;
            let (diagonal, below) = tiles.split_first_mut()?;
            factor_tile(diagonal)?;
            below.par_iter_mut().for_each(|tile| {
                solve_lower_triangular_in_place(diagonal.as_ref(), tile.transpose_mut(), Par::Seq);
            });
            columns.push(tiles);
        }
        Some(Self { columns })
    }

    pub fn diagonal(&self) -> impl Iterator<Item = f64> {
        self.columns.iter().flat_map(|tiles| tiles[0].diagonal().column_vector().iter().copied())
    }

    /// L⁻¹·`numbers`.
    pub fn solve(&self, mut numbers: Vec<f64>) -> Vec<f64> {
        for (index, tiles) in self.columns.iter().enumerate() {
            let (own, later) = numbers[index * TILE..].split_at_mut(tiles[0].nrows());
            solve_lower_triangular_in_place(tiles[0].as_ref(), as_column(own), Par::Seq);
            for (tile, later) in tiles[1..].iter().zip(later.chunks_mut(TILE)) {
                matmul(as_column(later), Accum::Add, tile, as_column(own), -1.0, Par::Seq);
            }
        }
        numbers
    }

    /// L⁻ᵀ·`numbers`.
    pub fn solve_transposed(&self, mut numbers: Vec<f64>) -> Vec<f64> {
        for (index, tiles) in self.columns.iter().enumerate().rev() {
            let (own, later) = numbers[index * TILE..].split_at_mut(tiles[0].nrows());
            for (tile, later) in tiles[1..].iter().zip(later.chunks_mut(TILE)) {
                matmul(as_column(own), Accum::Add, tile.transpose(), as_column(later), -1.0, Par::Seq);
            }
            solve_upper_triangular_in_place(tiles[0].transpose(), as_column(own), Par::Seq);
        }
        numbers
    }
}

fn factor_tile(tile: &mut Mat<f64>) -> Option<()> {
    let scratch = cholesky_in_place_scratch::<f64>(tile.nrows(), Par::Seq, Default::default());
    let stack = &mut MemBuffer::new(scratch);
    let outcome = cholesky_in_place(
        tile.as_mut(),
        Default::default(),
        Par::Seq,
        MemStack::new(stack),
        Default::default(),
    );
    outcome.ok().map(drop)
}
