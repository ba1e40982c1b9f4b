use std::f64::consts::PI;
use std::sync::Arc;

use msino_geometry::{Eigenfunctions, Eigenpairs, LaplaceOperator, Mass, SurfaceError};

use super::*;

/// Solves, and checks that the results are A-orthonormal solutions of −Wφ = λAφ.
fn checked_eigenpairs(operator: &LaplaceOperator, count: usize) -> Eigenpairs {
    let pairs = operator.eigenpairs(count).unwrap();
    assert!(pairs.values.len() == count && pairs.values.is_sorted());
    let vectors: Vec<_> = (0..count).map(|index| pairs.vector(index)).collect();
    let scale = pairs.values[count - 1].max(1.0 / operator.areas().iter().sum::<f64>());
    for (index, vector) in vectors.iter().enumerate() {
        let weighted: Vec<f64> = vector.iter().zip(operator.areas()).map(|(x, area)| x * area).collect();
        let applied = operator.weights().apply(vector);
        let residuals: Vec<f64> =
            applied.iter().zip(&weighted).map(|(w, a)| w + pairs.values[index] * a).collect();
        assert!((dot(&residuals, &residuals) / dot(&weighted, &weighted)).sqrt() < 1e-7 * scale);
        for (other, vector) in vectors.iter().enumerate() {
            assert!((dot(vector, &weighted) - f64::from(other == index)).abs() < 1e-9);
        }
    }
    pairs
}

#[test]
fn a_sphere_has_every_harmonic_in_any_units() {
    let expected: Vec<f64> = (0..49usize).map(|index| (index.isqrt() * (index.isqrt() + 1)) as f64).collect();
    for radius in [1.0, 1e-9, 6.4e6] {
        let (vertices, triangles) = sphere(4);
        let sphere = mesh((vertices.iter().map(|vertex| vertex.map(|x| x * radius)).collect(), triangles));
        let pairs = checked_eigenpairs(&sphere.delaunay_operator(Mass::Barycentric), 49);
        for (value, expected) in pairs.values.iter().zip(&expected) {
            assert!((value * radius * radius - expected).abs() <= 0.02 * expected);
        }
    }
}

#[test]
fn a_grid_has_the_spectrum_of_the_five_point_stencil() {
    for (columns, rows, count) in [(30, 30, 60), (2000, 1, 12), (3, 2, 12), (12, 12, 20)] {
        let line = |cells: u32| {
            (0..=cells).map(move |mode| 2.0 - 2.0 * (PI * f64::from(mode) / f64::from(cells)).cos())
        };
        let mut expected: Vec<f64> = line(columns).flat_map(|a| line(rows).map(move |b| a + b)).collect();
        expected.sort_by(f64::total_cmp);
        let grid = mesh(sheet(columns, rows, |x, y| [x, y, 0.0]));
        let pairs = checked_eigenpairs(&grid.cotangent_operator(Mass::Voronoi), count);
        assert!(relative_error(&pairs.values, &expected[..count]) < 1e-9);
    }
}

#[test]
fn an_eigenvalue_is_found_as_often_as_it_is_repeated() {
    // Twenty equal pages share one vertex, so the first eigenvalue above zero has 19 copies.
    let (page, cells) = sheet(9, 3, |x, y| [x, y, 0.0]);
    let mut book: Shape = (vec![page[0]], vec![]);
    for _ in 0..20 {
        let start = book.0.len() as u32 - 1;
        book.0.extend(&page[1..]);
        book.1.extend(cells.iter().map(|cell| cell.map(|v| if v == 0 { 0 } else { start + v })));
    }
    let operator = mesh(book).cotangent_operator(Mass::Voronoi);
    let values = checked_eigenpairs(&operator, 22).values;
    assert!(relative_error(&values[1..20], &[values[1]; 19]) < 1e-9);
    assert!(values[20] > 2.0 * values[19]);
}

#[test]
fn a_matrix_with_few_distinct_eigenvalues_is_solved() {
    // Separate equal triangles on one vertex exhaust the Krylov space within three steps.
    let tips = (0..400).flat_map(|_| [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
    let triangles = (0..400).map(|index| [0, 2 * index + 1, 2 * index + 2]);
    let flower = mesh(([[0.0; 3]].into_iter().chain(tips).collect(), triangles.collect()));
    let values = checked_eigenpairs(&flower.cotangent_operator(Mass::Barycentric), 30).values;
    assert!(relative_error(&values[1..], &[3.0; 29]) < 1e-9);
}

#[test]
fn components_share_the_spectrum() {
    let (mut vertices, mut triangles) = sphere(3);
    let single = mesh(sphere(3)).cotangent_operator(Mass::Voronoi).eigenpairs(9).unwrap().values;
    vertices.extend(sphere(3).0.iter().map(|vertex| vertex.map(|x| 2.0 * x + 5.0)).chain([[9.0; 3]]));
    triangles.extend(sphere(3).1.iter().map(|triangle| triangle.map(|vertex| vertex + 642)));
    let operator = mesh((vertices, triangles)).cotangent_operator(Mass::Voronoi);
    let mut expected: Vec<f64> =
        single[..4].iter().copied().chain(single.iter().map(|value| value / 4.0)).collect();
    expected.sort_by(f64::total_cmp);
    assert!(relative_error(&checked_eigenpairs(&operator, 13).values, &expected) < 1e-9);
    assert_eq!(checked_eigenpairs(&operator, 1).values, [0.0]);
    assert!(operator.eigenpairs(0).unwrap().vectors.is_empty());
}

#[test]
fn too_many_eigenpairs_are_refused() {
    let untidy = Surface::Mesh(mesh(untidy()));
    let refusal = SurfaceError::TooManyEigenpairs { requested: 50, available: 49 };
    assert_eq!(untidy.eigenpairs(50), Err(refusal));
    assert!(matches!(untidy.eigenpairs(usize::MAX), Err(SurfaceError::TooManyEigenpairs { .. })));
    let sphere = Arc::new(Surface::Mesh(TriangleMesh::icosphere(4)));
    assert!(matches!(sphere.eigenpairs(2049), Err(SurfaceError::TooLarge { limit: 2048, .. })));
    assert!(Eigenfunctions::new(sphere, untidy.eigenpairs(2).unwrap()).is_err());
}

#[test]
fn results_do_not_depend_on_the_thread_count() {
    let solve = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let (vertices, triangles) = crumpled_sphere(4, 0.02);
        let surfaces =
            [triangles, vec![]].map(|triangles| Surface::new(vertices.clone(), triangles).unwrap());
        pool.install(|| surfaces.map(|surface| surface.eigenpairs(10).unwrap()))
    };
    assert_eq!(solve(1), solve(3));
}

#[test]
fn eigenfunction_seeds_match_differences_within_a_triangle() {
    let surface = Arc::new(Surface::Mesh(mesh(crumpled_sphere(2, 0.03))));
    let embedding = Eigenfunctions::new(surface.clone(), surface.eigenpairs(6).unwrap()).unwrap();
    for &vertices in surface.triangles().iter().step_by(17) {
        let point = SurfacePoint { vertices, weights: [0.2, 0.3, 0.5] };
        let here = seeds(&embedding, &point);
        for (axis, direction) in surface.frame(&point).into_iter().enumerate() {
            let moved = Vector::from(surface.position(&point)) + Vector::from(direction) * 1e-4;
            let there = seeds(&embedding, &surface.closest_point(moved.into()).0);
            let slopes: Vec<f64> = (0..6).map(|index| (there[index] - here[index]) / 1e-4).collect();
            assert!(relative_error(&slopes, &here[6 * (axis + 1)..][..6]) < 1e-8);
        }
    }
}

#[test]
fn the_first_eigenfunctions_of_a_sphere_are_its_coordinates() {
    let (vertices, triangles) = sphere(4);
    for triangles in [triangles, vec![]] {
        let surface = Arc::new(Surface::new(vertices.clone(), triangles).unwrap());
        let embedding = Eigenfunctions::new(surface.clone(), surface.eigenpairs(4).unwrap()).unwrap();
        for vertex in (0..vertices.len()).step_by(41) {
            // Up to a rotation and a factor, the rows are x, the frame, and −2x.
            let seeds = seeds(&embedding, &surface.vertex_point(vertex));
            let rows = [1, 5, 9, 13]
                .map(|start| Vector::from_row_slice(&seeds[start..start + 3]) * (4.0 * PI / 3.0).sqrt());
            let basis = nalgebra::Matrix3::from_columns(&rows[..3]);
            assert!((basis.transpose() * basis - nalgebra::Matrix3::identity()).norm() < 0.03);
            assert!((rows[3] + 2.0 * rows[0]).norm() < 0.02);
        }
    }
}

#[test]
fn sheets_that_nearly_touch_get_different_encodings() {
    // A strip folded flat onto itself, so that its ends are a thousandth apart.
    let folded = sheet(41, 4, |x, y| [(x - 20.5).abs(), y, 5e-4 * (x - 20.5).signum()]);
    let surface = Arc::new(Surface::Mesh(mesh(folded)));
    let embedding = Eigenfunctions::new(surface.clone(), surface.eigenpairs(8).unwrap()).unwrap();
    let encode = |position| seeds(&embedding, &surface.closest_point(position).0)[..8].to_vec();
    let upper = encode([15.3, 2.2, 5e-4]);
    assert!(relative_error(&encode([15.3, 2.2, -5e-4]), &upper) > 1.0);
    assert!(relative_error(&encode([15.301, 2.2, 5e-4]), &upper) < 1e-3);
}
