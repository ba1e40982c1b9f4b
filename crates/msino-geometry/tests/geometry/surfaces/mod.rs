//! Meshes, point clouds and spectra, on shapes whose answers are known.

mod clouds;
mod distances;
mod operators;
mod points;
mod spectra;

use msino_geometry::{Embedding, SparseMatrix, Surface, SurfacePoint, TriangleMesh};
use nalgebra::Vector3;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

type Vector = Vector3<f64>;
type Shape = (Vec<[f64; 3]>, Vec<[u32; 3]>);

/// A grid of `columns` × `rows` cells, with each vertex placed by its column and row.
fn sheet(columns: u32, rows: u32, mut place: impl FnMut(f64, f64) -> [f64; 3]) -> Shape {
    let stride = columns + 1;
    let vertices = (0..stride * (rows + 1)).map(|v| place((v % stride).into(), (v / stride).into()));
    let cells = (0..stride * rows).filter(|v| v % stride < columns);
    let triangles = cells.flat_map(|v| [[v, v + 1, v + stride + 1], [v, v + stride + 1, v + stride]]);
    (vertices.collect(), triangles.collect())
}

fn sphere(subdivisions: usize) -> Shape {
    let mesh = TriangleMesh::icosphere(subdivisions);
    (mesh.vertices().to_vec(), mesh.triangles().to_vec())
}

/// A sphere with every vertex moved at random, by up to `amount` along each axis.
fn crumpled_sphere(subdivisions: usize, amount: f64) -> Shape {
    let (mut vertices, triangles) = sphere(subdivisions);
    let mut generator = StdRng::seed_from_u64(1);
    for coordinate in vertices.as_flattened_mut() {
        *coordinate += generator.random_range(-amount..amount);
    }
    (vertices, triangles)
}

/// Three components, with a fin on an edge, flipped and repeated triangles, a two-sided triangle,
/// triangles without area, and the last two vertices not in use.
fn untidy() -> Shape {
    let (mut vertices, mut triangles) = crumpled_sphere(1, 0.1);
    triangles.iter_mut().step_by(3).for_each(|triangle| triangle.swap(0, 1));
    let [a, b, _] = triangles[0];
    vertices.extend([[2.0, 2.0, 2.0], [5.0, 0.0, 0.0], [6.0, 0.0, 0.0], [5.0, 1.0, 0.0]]);
    vertices.extend([[0.0, 5.0, 0.0], [0.0, 6.0, 0.0], [0.0, 5.5, 1e-7], [7.0, 0.0, 0.0], [9.0; 3]]);
    triangles.extend([[a, b, 42], triangles[9], [43, 44, 45], [45, 44, 43], [46, 47, 48]]);
    triangles.extend([[43, 44, 49], [1, 1, 2], [3, 3, 3]]);
    (vertices, triangles)
}

fn mesh((vertices, triangles): Shape) -> TriangleMesh {
    TriangleMesh::new(vertices, triangles).unwrap()
}

fn sample(vertices: &[[f64; 3]], function: impl Fn([f64; 3]) -> f64) -> Vec<f64> {
    vertices.iter().copied().map(function).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The norm of `found` − `expected`, over that of `expected`.
fn relative_error(found: &[f64], expected: &[f64]) -> f64 {
    assert_eq!(found.len(), expected.len());
    let errors: Vec<f64> = found.iter().zip(expected).map(|(a, b)| a - b).collect();
    (dot(&errors, &errors) / dot(expected, expected)).sqrt()
}

fn seeds(embedding: &impl Embedding, point: &SurfacePoint) -> Vec<f64> {
    let mut seeds = vec![f64::NAN; 4 * embedding.embedding_dimension()];
    embedding.seeds(&point.to_array(), &mut seeds);
    seeds
}

/// A vector in space from its components in the frame at a point.
fn in_space(surface: &Surface, point: &SurfacePoint, components: [f64; 2]) -> Vector {
    let [first, second] = surface.frame(point).map(Vector::from);
    first * components[0] + second * components[1]
}

/// Symmetric, with zero row sums and no weight below `least`: so negative semi-definite.
fn assert_graph_laplacian(weights: &SparseMatrix, least: f64) {
    assert!(weights == &weights.transpose());
    for row in 0..weights.rows() {
        let size: f64 = weights.row(row).map(|entry| entry.1.abs()).sum();
        assert!(weights.row(row).map(|entry| entry.1).sum::<f64>().abs() <= 1e-12 * size);
        assert!(weights.row(row).all(|(column, weight)| column == row || weight >= least));
    }
}
