use msino_geometry::{Mass, SurfaceError};

use super::*;

#[test]
fn sparse_matrices_sort_sum_and_transpose() {
    let triplets = [(2, 1, 1.0), (0, 3, 2.0), (2, 0, 3.0), (2, 1, 4.0)];
    let matrix = SparseMatrix::from_triplets(3, 4, &triplets).unwrap();
    assert_eq!(matrix.row_offsets(), [0, 1, 1, 3]);
    assert_eq!(matrix.column_indices(), [3, 0, 1]);
    assert_eq!(matrix.values(), [2.0, 3.0, 5.0]);
    assert_eq!(matrix.transpose().apply(&[1.0, 10.0, 100.0]), [300.0, 500.0, 0.0, 2.0]);
    let outside = SparseMatrix::from_triplets(3, 3, &triplets);
    assert!(matches!(outside, Err(SurfaceError::EntryOutsideMatrix { row: 0, column: 3, .. })));
}

#[test]
fn harmonics_are_eigenfunctions_of_the_laplacian() {
    let sphere = Surface::Mesh(TriangleMesh::icosphere(4));
    for degree in 1..=4 {
        // The real part of (x + iy)ˡ.
        let harmonic = |[x, y, _]: [f64; 3]| x.hypot(y).powi(degree) * (f64::from(degree) * y.atan2(x)).cos();
        let expected = sample(sphere.vertices(), |x| -f64::from(degree * (degree + 1)) * harmonic(x));
        let found = sphere.laplacian().apply(&sample(sphere.vertices(), harmonic));
        assert!(relative_error(&found, &expected) < 0.01, "degree {degree}");
    }
}

#[test]
fn squared_gradients_integrate_to_the_dirichlet_energy() {
    for mesh in [mesh(crumpled_sphere(2, 0.1)), mesh(sheet(9, 7, |x, y| [x + 2.0 * y, y, x.sin()]))] {
        let values = sample(mesh.vertices(), |[x, y, z]| (3.0 * x).sin() + y * z);
        let gradients = mesh.face_gradients(&values).unwrap();
        let energy = dot(&mesh.face_areas(), &sample(&gradients, |g| dot(&g, &g)));
        let weighted = mesh.cotangent_operator(Mass::Voronoi).weights().apply(&values);
        assert!((energy + dot(&values, &weighted)).abs() < 1e-12 * energy);
    }
}

#[test]
fn linear_functions_are_exact_on_a_flat_mesh_of_obtuse_triangles() {
    let mesh = mesh(sheet(8, 8, |x, y| [x + 2.3 * y + 0.2 * (x * y).sin(), y, 0.0]));
    let values = sample(mesh.vertices(), |[x, y, _]| 2.0 * x - 3.0 * y);
    let plain = mesh.cotangent_operator(Mass::Voronoi).laplacian().apply(&values);
    let surface = Surface::Mesh(mesh);
    let flipped = surface.laplacian().apply(&values);
    let interior: Vec<usize> = (0..81).filter(|&vertex| !surface.is_boundary(vertex)).collect();
    assert_eq!(interior.len(), 49);
    assert!(interior.iter().all(|&vertex| plain[vertex].abs() < 1e-10));
    assert!(flipped[40].abs() < 1e-10);
    for gradient in surface.vertex_gradients(&values).unwrap() {
        assert!(relative_error(&gradient, &[2.0, -3.0, 0.0]) < 1e-12);
    }
}

#[test]
fn flipping_finds_the_square_grid_inside_a_sheared_one() {
    let mesh = mesh(sheet(40, 10, |x, y| [x + 3.0 * y, y, 0.0]));
    let centre = 5 * 41 + 20;
    let operator = mesh.delaunay_operator(Mass::Voronoi);
    assert!((operator.areas()[centre] - 1.0).abs() < 1e-9);
    for (other, weight) in operator.weights().row(centre) {
        let offset = Vector::from(mesh.vertices()[other]) - Vector::from(mesh.vertices()[centre]);
        let five_point_stencil = [-4.0, 1.0, 0.0][offset.norm_squared() as usize];
        assert!((weight - five_point_stencil).abs() < 1e-9);
    }
}

#[test]
fn delaunay_weights_are_positive_and_keep_the_area() {
    let open = sheet(9, 7, |x, y| [x + 5.0 * y, 0.1 * y, (x * y).sin()]);
    for mesh in [crumpled_sphere(2, 0.5), open, untidy()].map(mesh) {
        let plain = mesh.cotangent_operator(Mass::Voronoi);
        assert!(
            (0..plain.areas().len())
                .any(|row| { plain.weights().row(row).any(|(column, w)| column != row && w < -0.01) })
        );
        for mass in [Mass::Voronoi, Mass::Barycentric] {
            let operator = mesh.delaunay_operator(mass);
            assert_graph_laplacian(operator.weights(), -1e-6);
            assert!((operator.areas().iter().sum::<f64>() / mesh.area() - 1.0).abs() < 1e-3);
        }
    }
}

#[test]
fn orientation_does_not_matter() {
    let (vertices, mut triangles) = crumpled_sphere(2, 0.08);
    let tidy = Surface::new(vertices.clone(), triangles.clone()).unwrap();
    triangles.iter_mut().step_by(2).for_each(|triangle| triangle.swap(1, 2));
    let mixed = Surface::new(vertices, triangles).unwrap();
    let values = sample(tidy.vertices(), |[x, y, z]| x * y + z);
    let results = |surface: &Surface| {
        let gradients = surface.vertex_gradients(&values).unwrap().into_flattened();
        [surface.laplacian().apply(&values), gradients]
    };
    for (found, expected) in results(&mixed).iter().zip(results(&tidy)) {
        assert!(relative_error(found, &expected) < 1e-10);
    }
}

#[test]
fn an_untidy_mesh_gives_finite_results() {
    let mesh = mesh(untidy());
    let values = sample(mesh.vertices(), |[x, y, z]| x * y + z);
    let mut results = mesh.face_gradients(&values).unwrap().into_flattened();
    results.extend(mesh.cotangent_operator(Mass::Voronoi).laplacian().apply(&values));
    let surface = Surface::Mesh(mesh);
    results.extend(surface.laplacian().apply(&values));
    results.extend(surface.vertex_gradients(&values).unwrap().into_flattened());
    results.extend(surface.eigenpairs(49).unwrap().vectors);
    for (vertex, position) in surface.vertices().iter().enumerate() {
        let (point, _) = surface.closest_point(position.map(|x| x + 0.1));
        results.extend(seeds(&surface, &point));
        results.extend(seeds(&surface, &surface.vertex_point(vertex)));
        results.extend(surface.transport(&point, &surface.vertex_point(0), [1.0, 2.0]));
    }
    assert!(results.iter().all(|result| result.is_finite()));
    assert_eq!(surface.components(), 3);
    assert_eq!(surface.vertex_areas()[49..], [0.0, 0.0]);
    assert_eq!(surface.laplacian().row(50).len(), 0);
}

#[test]
fn bad_meshes_are_refused_with_the_cause() {
    let corners = vec![[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
    let refusal = |vertices, triangles| Surface::new(vertices, triangles).unwrap_err();
    assert_eq!(refusal(vec![], vec![]), SurfaceError::Empty);
    assert_eq!(refusal(corners.clone(), vec![[0, 1, 1]]), SurfaceError::NoArea);
    let missing = SurfaceError::BadTriangle { triangle: 1, vertex: 3, vertices: 3 };
    assert_eq!(refusal(corners.clone(), vec![[0, 1, 2], [0, 3, 1]]), missing);
    for bad in [f64::NAN, f64::INFINITY, -1e200] {
        let vertices = vec![[0.0; 3], [0.0, bad, 0.0]];
        assert_eq!(refusal(vertices, vec![]), SurfaceError::BadCoordinate { vertex: 1 });
    }
    let too_few = mesh((corners, vec![[0, 1, 2]])).face_gradients(&[0.0]);
    assert!(matches!(too_few, Err(SurfaceError::WrongLength { expected: 3, found: 1, .. })));
}
