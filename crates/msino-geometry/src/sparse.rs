//! Sparse matrices in compressed-row form.

use std::ops::Range;

use rayon::prelude::*;

use crate::SurfaceError;
use crate::buckets::Buckets;

const ROWS_PER_TASK: usize = 1024;

/// A compressed-row matrix. Within a row the columns ascend and none repeats.
///
/// ```
/// use msino_geometry::SparseMatrix;
///
/// let matrix = SparseMatrix::from_triplets(2, 3, &[(0, 2, 1.0), (1, 0, 2.0), (0, 2, 3.0)])?;
/// assert_eq!(matrix.apply(&[1.0, 10.0, 100.0]), [400.0, 2.0]);
/// # Ok::<(), msino_geometry::SurfaceError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct SparseMatrix {
    columns: usize,
    row_offsets: Vec<u32>,
    column_indices: Vec<u32>,
    values: Vec<f64>,
}

impl SparseMatrix {
    /// Builds a matrix from (row, column, value) entries. Repeated entries add up.
    pub fn from_triplets(
        rows: usize,
        columns: usize,
        triplets: &[(u32, u32, f64)],
    ) -> Result<Self, SurfaceError> {
        let size = rows.max(columns).max(triplets.len());
        SurfaceError::check_limit("rows, columns or entries", size, u32::MAX as usize)?;
        let outside = |entry: &&(u32, u32, f64)| entry.0 as usize >= rows || entry.1 as usize >= columns;
        if let Some(&(row, column, _)) = triplets.iter().find(outside) {
            return Err(SurfaceError::EntryOutsideMatrix { row, column, rows, columns });
        }
        Ok(Self::from_valid_triplets(rows, columns, triplets))
    }

    pub(crate) fn from_valid_triplets(rows: usize, columns: usize, triplets: &[(u32, u32, f64)]) -> Self {
        let by_row = Buckets::new(rows, triplets.iter().map(|entry| entry.0));
        Self::from_rows(rows, columns, |row, entries| {
            for &position in by_row.get(row) {
                let (_, column, value) = triplets[position as usize];
                entries.push((column, value));
            }
        })
    }

    /// Builds the rows in parallel. `fill` pushes one row's entries, in any order and with repeats.
    pub(crate) fn from_rows(
        rows: usize,
        columns: usize,
        fill: impl Fn(usize, &mut Vec<(u32, f64)>) + Sync,
    ) -> Self {
        let parts: Vec<Self> = (0..rows.div_ceil(ROWS_PER_TASK))
            .into_par_iter()
            .map(|task| {
                let range = task * ROWS_PER_TASK..rows.min((task + 1) * ROWS_PER_TASK);
                let mut part = Self::with_capacity(range.len(), columns, 7 * range.len());
                let mut entries = Vec::new();
                for row in range {
                    entries.clear();
                    fill(row, &mut entries);
                    part.push_row(&mut entries);
                }
                part
            })
            .collect();
        let entry_count = parts.iter().map(|part| part.values.len()).sum();
        let mut matrix = Self::with_capacity(rows, columns, entry_count);
        for part in parts {
            let start = matrix.values.len() as u32;
            let ends = part.row_offsets[1..].iter().map(|end| start + end);
            matrix.row_offsets.extend(ends);
            matrix.column_indices.extend(part.column_indices);
            matrix.values.extend(part.values);
        }
        matrix
    }

    fn with_capacity(rows: usize, columns: usize, entries: usize) -> Self {
        let mut row_offsets = Vec::with_capacity(rows + 1);
        row_offsets.push(0);
        Self {
            columns,
            row_offsets,
            column_indices: Vec::with_capacity(entries),
            values: Vec::with_capacity(entries),
        }
    }

    fn push_row(&mut self, entries: &mut [(u32, f64)]) {
        // A stable sort fixes the order of each sum, which keeps symmetric matrices exactly so.
        entries.sort_by_key(|entry| entry.0);
        for run in entries.chunk_by(|a, b| a.0 == b.0) {
            self.column_indices.push(run[0].0);
            self.values.push(run.iter().map(|entry| entry.1).sum());
        }
        self.row_offsets.push(self.values.len() as u32);
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.row_offsets.len() - 1
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Where each row starts in the two entry arrays, followed by their length.
    pub fn row_offsets(&self) -> &[u32] {
        &self.row_offsets
    }

    /// The column of each stored entry.
    pub fn column_indices(&self) -> &[u32] {
        &self.column_indices
    }

    /// The value of each stored entry.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The (column, value) entries of one row.
    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone + '_ {
        let range: Range<usize> = self.row_offsets[row] as usize..self.row_offsets[row + 1] as usize;
        let columns = self.column_indices[range.clone()].iter();
        columns.zip(&self.values[range]).map(|(&column, &value)| (column as usize, value))
    }

    /// The transposed matrix.
    pub fn transpose(&self) -> Self {
        let swapped = |row| self.row(row).map(move |(column, value)| (column as u32, row as u32, value));
        let triplets: Vec<_> = (0..self.rows()).flat_map(swapped).collect();
        Self::from_valid_triplets(self.columns, self.rows(), &triplets)
    }

    /// The product with a vector.
    ///
    /// # Panics
    /// If the vector does not have one number for each column.
    pub fn apply(&self, vector: &[f64]) -> Vec<f64> {
        assert_eq!(vector.len(), self.columns, "one number for each column");
        (0..self.rows())
            .into_par_iter()
            .with_min_len(ROWS_PER_TASK)
            .map(|row| self.row(row).fold(0.0, |sum, (column, value)| sum + value * vector[column]))
            .collect()
    }
}
