//! The sparse op against `f64` products and closed forms.

use burn::tensor::{DType, Device};
use msino_burn::SparseOperator;
use msino_geometry::{SparseMatrix, Surface, TriangleMesh};

use crate::support::*;

/// The matrix times each column of a row-major matrix.
fn product(matrix: &SparseMatrix, dense: &[f64], width: usize) -> Vec<f64> {
    let entry = |index: usize| {
        matrix.row(index / width).map(|(column, value)| value * dense[column * width + index % width]).sum()
    };
    (0..matrix.rows() * width).map(entry).collect()
}

#[test]
fn products_and_gradients_match_on_a_rectangular_matrix_with_empty_rows() {
    let random = &mut generator(0);
    let triplets: Vec<_> = (0u32..)
        .zip(uniform(90, random))
        .map(|(index, value)| (index * 7 % 18 * 2, index * 5 % 23, value))
        .collect();
    let matrix = SparseMatrix::from_triplets(37, 25, &triplets).unwrap();
    let (values, adjoints) = (uniform(25 * 19, random), uniform(37 * 19, random));
    // There is no f64 kernel, so that precision tests the tensor operations.
    let kernels = devices().into_iter().map(|device| (device, DType::F32));
    for (device, precision) in kernels.chain([(Device::flex(), DType::F64)]) {
        let device = device.autodiff();
        let input = tensor(&values, [25, 19], &device).cast(precision).require_grad();
        let output = SparseOperator::new(&matrix, &device).apply(input.clone());
        assert_close(&numbers(output.clone()), &product(&matrix, &values, 19), 1e-6, "product");
        let gradients = (output * tensor(&adjoints, [37, 19], &device).cast(precision)).sum().backward();
        assert_close(
            &numbers(input.grad(&gradients).unwrap()),
            &product(&matrix.transpose(), &adjoints, 19),
            1e-6,
            "gradient",
        );
    }
}

#[test]
fn a_minibatch_of_rows_gives_the_eigenvalue_of_a_harmonic() {
    let surface = Surface::Mesh(TriangleMesh::icosphere(4));
    let harmonics = |&vertex: &usize| {
        let [x, y, z] = surface.vertices()[vertex];
        [z, x * y, x * y * z]
    };
    let rows: Vec<usize> = (0..100).map(|index| index * 1009 % 2562).collect();
    let expected: Vec<f64> = rows
        .iter()
        .map(harmonics)
        .flat_map(|[one, two, three]| [-2.0 * one, -6.0 * two, -12.0 * three])
        .collect();
    for device in devices() {
        let (operator, vertices) = SparseOperator::from_rows(surface.laplacian(), &rows, &device);
        assert!(vertices.len() <= 7 * rows.len());
        let values: Vec<f64> = vertices.iter().flat_map(harmonics).collect();
        assert_close(
            &numbers(operator.apply(tensor(&values, [vertices.len(), 3], &device))),
            &expected,
            0.01,
            "laplacian",
        );
    }
}
