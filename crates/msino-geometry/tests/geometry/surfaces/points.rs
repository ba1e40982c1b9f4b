use rayon::prelude::*;

use super::*;

#[test]
fn closest_points_of_a_rectangle_are_clamped_coordinates() {
    let surface = Surface::Mesh(mesh(sheet(7, 5, |x, y| [x, y, 0.0])));
    let mut generator = StdRng::seed_from_u64(2);
    for _ in 0..500 {
        let position: [f64; 3] = std::array::from_fn(|_| generator.random_range(-3.0..10.0));
        let expected = [position[0].clamp(0.0, 7.0), position[1].clamp(0.0, 5.0), 0.0];
        let (point, distance) = surface.closest_point(position);
        assert!(surface.contains(&point));
        assert_eq!(SurfacePoint::from_slice(&point.to_array()), point);
        assert!((Vector::from(surface.position(&point)) - Vector::from(expected)).norm() < 1e-12);
        assert!((distance - (Vector::from(position) - Vector::from(expected)).norm()).abs() < 1e-12);
    }
    assert_eq!(surface.closest_point([f64::NAN, 0.0, 0.0]).1, f64::INFINITY);
    assert!(!surface.contains(&surface.vertex_point(48)));
}

#[test]
fn no_sample_of_a_crumpled_mesh_is_closer_than_the_closest_point() {
    let surface = Surface::Mesh(mesh(crumpled_sphere(1, 0.4)));
    let mut generator = StdRng::seed_from_u64(3);
    for _ in 0..100 {
        let position = Vector::from_fn(|_, _| generator.random_range(-1.5..1.5));
        let distance_to = |point| (Vector::from(surface.position(&point)) - position).norm();
        let (point, distance) = surface.closest_point(position.into());
        assert!((distance_to(point) - distance).abs() < 1e-12);
        for &vertices in surface.triangles() {
            for weights in [[1.0, 0.0, 0.0], [0.0, 0.5, 0.5], [0.2, 0.3, 0.5], [0.6, 0.3, 0.1]] {
                assert!(distance_to(SurfacePoint { vertices, weights }) > distance - 1e-12);
            }
        }
    }
}

#[test]
fn a_vertex_given_by_rounded_coordinates_has_its_own_frame() {
    let surface = Surface::Mesh(mesh(crumpled_sphere(2, 0.05)));
    for (vertex, position) in surface.vertices().iter().enumerate() {
        let (point, _) = surface.closest_point(position.map(|x| f64::from(x as f32)));
        assert_eq!(surface.frame(&point), surface.frame(&surface.vertex_point(vertex)));
    }
}

#[test]
fn seeds_on_a_sphere_match_the_smooth_ones_when_first_asked_for_in_parallel() {
    let (vertices, triangles) = sphere(4);
    for surface in [Surface::new(vertices.clone(), triangles), Surface::new(vertices, vec![])] {
        let surface = surface.unwrap();
        surface.vertices().par_iter().for_each(|&[x, y, z]| {
            for position in [[x, y, z], [y, z, x]] {
                let seeds = seeds(&surface, &surface.closest_point(position).0);
                let [place, first, second, laplacian] =
                    [0, 3, 6, 9].map(|row| Vector::from_row_slice(&seeds[row..row + 3]));
                assert!((place - Vector::from(position)).norm() < 2e-3);
                assert!(
                    (first.cross(&second).norm() - 1.0).abs() < 1e-12 && first.dot(&second).abs() < 1e-12
                );
                assert!(first.dot(&place).hypot(second.dot(&place)) < 0.05);
                assert!((laplacian + 2.0 * place).norm() < 0.02);
            }
        });
    }
}

#[test]
fn a_flat_sheet_has_no_curvature_even_at_its_boundary() {
    let surface = Surface::Mesh(mesh(sheet(4, 4, |x, y| [x, y, x + y])));
    for vertex in 0..25 {
        assert!(seeds(&surface, &surface.vertex_point(vertex))[9..].iter().all(|x| x.abs() < 1e-12));
    }
}

#[test]
fn transport_around_an_octant_turns_by_its_area() {
    let corners = vec![
        [1.0, 0.0, 0.0],
        [0.0, 1.0, 0.0],
        [0.0, 0.0, 1.0],
        [-1.0, 0.0, 0.0],
        [0.0, -1.0, 0.0],
        [0.0, 0.0, -1.0],
    ];
    let triangles = [[0, 1], [1, 3], [3, 4], [4, 0]].into_iter().flat_map(|[a, b]| [[a, b, 2], [b, a, 5]]);
    let octahedron = Surface::new(corners, triangles.collect()).unwrap();
    let step = |vector, [from, to]: [usize; 2]| {
        octahedron.transport(&octahedron.vertex_point(from), &octahedron.vertex_point(to), vector)
    };
    let turned = [[0, 1], [1, 2], [2, 0]].into_iter().fold([3.0, 4.0], step);
    assert!(relative_error(&turned, &[-4.0, 3.0]) < 1e-12);
    let opposite = step([3.0, 4.0], [0, 3]);
    assert!((opposite[0].hypot(opposite[1]) - 5.0).abs() < 1e-12);
}

#[test]
fn transport_across_a_fold_unfolds_it_whatever_the_orientation() {
    let corners = vec![[0.0, 0.0, 0.0], [0.0, 1.0, 0.0], [-1.0, 0.0, 0.0], [0.6, 0.0, 0.8]];
    for second in [[1, 0, 3], [0, 1, 3]] {
        let fold = Surface::new(corners.clone(), vec![[0, 1, 2], second]).unwrap();
        let [from, to] =
            [[0, 1, 2], second].map(|vertices| SurfacePoint { vertices, weights: [1.0 / 3.0; 3] });
        let vector = fold.frame(&from).map(|axis| dot(&axis, &[1.0, 2.0, 0.0]));
        let carried = in_space(&fold, &to, fold.transport(&from, &to, vector));
        assert!((carried - Vector::new(0.6, 2.0, 0.8)).norm() < 1e-12);
    }
}
