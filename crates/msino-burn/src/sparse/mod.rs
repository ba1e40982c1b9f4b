//! A constant sparse matrix, such as a mesh Laplacian, as a differentiable op.

pub(crate) mod cpu;
#[cfg(feature = "wgpu")]
pub(crate) mod gpu;

use std::sync::Arc;

use burn::{
    backend::Dispatch,
    tensor::{DType, Device, IndexingUpdateOp, Int, Tensor, TensorData},
};
use msino_geometry::SparseMatrix;

use crate::{
    extension::{KernelOps, Kernels},
    vectors::upload,
};

/// A sparse matrix on a device. It is never made dense.
///
/// ```
/// use burn::tensor::{Device, Tensor};
/// use msino_burn::SparseOperator;
/// use msino_geometry::{Surface, TriangleMesh};
///
/// let device = Device::flex();
/// let surface = Surface::Mesh(TriangleMesh::icosphere(2));
/// // Two rows of the Laplacian need values at those vertices and their neighbours only.
/// let (laplacian, vertices) = SparseOperator::from_rows(surface.laplacian(), &[0, 100], &device);
/// let constant = Tensor::ones([vertices.len(), 1], &device);
/// assert!(laplacian.apply(constant).abs().max().into_scalar::<f32>() < 1e-4);
/// ```
#[derive(Clone, Debug)]
pub struct SparseOperator {
    matrix: Side,
    transposed: Side,
}

/// A matrix or its transpose.
#[derive(Clone, Debug)]
struct Side {
    host: Arc<Compressed>,
    packed: Tensor<1, Int>,
}

/// Compressed rows: row i holds `entries[offsets[i]..offsets[i + 1]]`, each a column and a value.
#[derive(Debug)]
struct Compressed {
    offsets: Vec<u32>,
    entries: Vec<(u32, f32)>,
}

impl Compressed {
    fn from_rows(rows: impl Iterator<Item = impl Iterator<Item = (u32, f32)>>) -> Self {
        let mut matrix = Self { offsets: vec![0], entries: Vec::new() };
        for row in rows {
            matrix.entries.extend(row);
            matrix.offsets.push(matrix.entries.len() as u32);
        }
        matrix
    }

    fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The row of each entry.
    fn entry_rows(&self) -> impl Iterator<Item = u32> {
        let lengths = self.offsets.windows(2).map(|ends| (ends[1] - ends[0]) as usize);
        (0..).zip(lengths).flat_map(|(row, length)| std::iter::repeat_n(row, length))
    }

    fn transpose(&self, columns: usize) -> Self {
        let mut offsets = vec![0; columns + 1];
        self.entries.iter().for_each(|&(column, _)| offsets[column as usize + 1] += 1);
        (0..columns).for_each(|column| offsets[column + 1] += offsets[column]);
        let (mut next, mut entries) = (offsets.clone(), vec![(0, 0.0); self.entries.len()]);
        for (row, &(column, value)) in self.entry_rows().zip(&self.entries) {
            entries[next[column as usize] as usize] = (row, value);
            next[column as usize] += 1;
        }
        Self { offsets, entries }
    }
}

/// One buffer for the kernels: the `rows + 1` offsets, then each entry's column and value bits.
fn pack(matrix: Compressed, device: &Device) -> Side {
    let entries = matrix.entries.iter().flat_map(|&(column, value)| [column, value.to_bits()]);
    let words: Vec<i32> = matrix.offsets.iter().copied().chain(entries).map(u32::cast_signed).collect();
    let shape = [words.len()];
    Side {
        packed: Tensor::from_data(TensorData::new(words, shape), (device, DType::I32)),
        host: Arc::new(matrix),
    }
}

fn entries(matrix: &SparseMatrix, row: usize) -> impl Iterator<Item = (u32, f32)> {
    matrix.row(row).map(|(column, value)| (column as u32, value as f32))
}

impl SparseOperator {
    /// The whole matrix.
    pub fn new(matrix: &SparseMatrix, device: &Device) -> Self {
        let rows = (0..matrix.rows()).map(|row| entries(matrix, row));
        Self::from_compressed(Compressed::from_rows(rows), matrix.columns(), device)
    }

    /// The matrix with each column j moved to `places[j]`, among `columns` in all.
    ///
    /// # Panics
    ///
    /// If a column has no place, or one that is not below `columns`.
    pub fn with_columns(matrix: &SparseMatrix, places: &[usize], columns: usize, device: &Device) -> Self {
        let moved = |(column, value): (u32, f32)| (places[column as usize] as u32, value);
        let rows = (0..matrix.rows()).map(|row| entries(matrix, row).map(moved));
        Self::from_compressed(Compressed::from_rows(rows), columns, device)
    }

    /// A minibatch of rows, with only the columns that they touch.
    ///
    /// Also returns those columns, in ascending order; [`apply`](Self::apply) takes one row of
    /// values for each.
    pub fn from_rows(matrix: &SparseMatrix, rows: &[usize], device: &Device) -> (Self, Vec<usize>) {
        let mut batch = Compressed::from_rows(rows.iter().map(|&row| entries(matrix, row)));
        let mut columns: Vec<usize> = batch.entries.iter().map(|entry| entry.0 as usize).collect();
        columns.sort_unstable();
        columns.dedup();
        for (column, _) in &mut batch.entries {
            *column = columns.partition_point(|&other| other < *column as usize) as u32;
        }
        (Self::from_compressed(batch, columns.len(), device), columns)
    }

    fn from_compressed(matrix: Compressed, columns: usize, device: &Device) -> Self {
        Self { transposed: pack(matrix.transpose(columns), device), matrix: pack(matrix, device) }
    }

    /// The numbers of rows and columns.
    pub fn dims(&self) -> [usize; 2] {
        [self.matrix.host.rows(), self.transposed.host.rows()]
    }

    /// The transpose, which shares this matrix's memory.
    pub fn transpose(&self) -> Self {
        Self { matrix: self.transposed.clone(), transposed: self.matrix.clone() }
    }

    /// The matrix times `values`, differentiable in `values`.
    ///
    /// # Shapes
    ///
    /// - values: `[columns, width]`
    /// - output: `[rows, width]`
    pub fn apply(&self, values: Tensor<2>) -> Tensor<2> {
        let ([rows, columns], [given, width]) = (self.dims(), values.dims());
        assert_eq!(given, columns, "the sparse operator needs one row of values for each column");
        if self.matrix.host.entries.is_empty() || width == 0 {
            return Tensor::zeros([rows, width], (&values.device(), values.dtype()));
        }
        if !Kernels::take(&values) {
            return self.gather_and_add(values);
        }
        Tensor::from_dispatch(Dispatch::sparse_product(
            values.into_dispatch(),
            self.matrix.packed.clone().into_dispatch(),
            self.transposed.packed.clone().into_dispatch(),
            rows,
        ))
    }

    /// The product as tensor operations, for the backends and precisions without a kernel.
    fn gather_and_add(&self, values: Tensor<2>) -> Tensor<2> {
        let (matrix, device, precision) = (&self.matrix.host, values.device(), values.dtype());
        let count = matrix.entries.len();
        let indices =
            |indices: Vec<u32>| Tensor::<1, Int>::from_data(TensorData::new(indices, [count]), &device);
        let (columns, factors) = matrix.entries.iter().copied().unzip();
        let zeros = Tensor::zeros([matrix.rows(), values.dims()[1]], (&device, precision));
        let terms = values.select(0, indices(columns)) * upload(factors, [count, 1], &device).cast(precision);
        zeros.select_assign(0, indices(matrix.entry_rows().collect()), terms, IndexingUpdateOp::Add)
    }
}
