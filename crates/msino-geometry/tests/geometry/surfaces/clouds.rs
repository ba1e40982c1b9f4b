use std::f64::consts::PI;

use rand_distr::{Distribution, UnitSphere};

use super::*;

fn cloud(points: Vec<[f64; 3]>) -> Surface {
    Surface::new(points, vec![]).unwrap()
}

fn random_sphere(count: usize) -> Vec<[f64; 3]> {
    UnitSphere.sample_iter(StdRng::seed_from_u64(4)).take(count).collect()
}

#[test]
fn random_points_on_a_sphere_give_its_geometry() {
    let sphere = cloud(random_sphere(4000));
    assert_graph_laplacian(sphere.operator().weights(), 0.0);
    assert_eq!(sphere.components(), 1);
    assert!((sphere.area() / (4.0 * PI) - 1.0).abs() < 0.01);
    let expected = [0.0, 2.0, 2.0, 2.0, 6.0, 6.0, 6.0, 6.0, 6.0];
    assert!(relative_error(&sphere.eigenpairs(9).unwrap().values, &expected) < 0.01);
    let height = sample(sphere.vertices(), |[_, _, z]| z);
    let gradients = sphere.vertex_gradients(&height).unwrap();
    let exact: Vec<f64> =
        sphere.vertices().iter().flat_map(|&[x, y, z]| [-z * x, -z * y, 1.0 - z * z]).collect();
    assert!(relative_error(gradients.as_flattened(), &exact) < 0.03);
    let laplacian = sphere.laplacian().apply(&height);
    assert!(relative_error(&laplacian, &sample(sphere.vertices(), |[_, _, z]| -2.0 * z)) < 0.1);
    for (vertex, position) in sphere.vertices().iter().enumerate() {
        assert!(!sphere.is_boundary(vertex));
        assert!(dot(&sphere.normal(&sphere.vertex_point(vertex)), position).abs() > 0.99999);
    }
}

#[test]
fn a_tilted_map_grid_with_repeats_is_an_exact_rectangle() {
    let place = |x: f64, y: f64| [512_000.0 + 0.8 * x, 5_403_000.0 + y, 250.0 + 0.6 * x];
    let mut points = sheet(24, 16, place).0;
    points.extend_from_within(100..200);
    points.extend([points[212]; 50]);
    points.push(place(12.0 + 1e-7, 8.0));
    let grid = cloud(points);
    assert!((grid.area() / (24.0 * 16.0) - 1.0).abs() < 1e-8);
    assert_eq!((0..425).filter(|&point| grid.is_boundary(point)).count(), 80);

    let pairs = grid.eigenpairs(3).unwrap();
    let expected = [f64::INFINITY, 24.0, 16.0].map(|cells| 2.0 - 2.0 * (PI / cells).cos());
    assert!(relative_error(&pairs.values, &expected) < 1e-8);
    let bowl = sample(grid.vertices(), |[_, y, _]| (y - 5_403_008.0).powi(2));
    let laplacian = grid.laplacian().apply(&bowl);
    for (point, first) in [(430, 105), (540, 212), (575, 212)] {
        assert_eq!(pairs.at_vertex(point), pairs.at_vertex(first));
        assert!((laplacian[point] - 2.0).abs() < 1e-6);
    }
    let (between, distance) = grid.closest_point(place(3.3, 4.6));
    assert!(distance < 1e-8 && between.weights.iter().all(|&weight| weight < 0.9));
}

#[test]
fn scan_lines_far_apart_make_one_surface() {
    let scan = cloud(sheet(200, 6, |x, y| [0.05 * x, y, 0.0]).0);
    assert_eq!(scan.components(), 1);
    assert!((scan.area() / 60.0 - 1.0).abs() < 0.01);
}

#[test]
fn strays_add_no_area() {
    let mut points: Vec<_> = random_sphere(1000).iter().map(|point| point.map(|x| x + 4e6)).collect();
    let clean = cloud(points.clone());
    points.extend([[0.0; 3], [0.1, 0.0, 0.0], [4e6, 4e6, 4e6 + 50.0]]);
    let with_strays = cloud(points);
    assert!(with_strays.vertex_areas()[..1000] == *clean.vertex_areas());
    assert_eq!(with_strays.vertex_areas()[1000..], [0.0; 3]);
    assert_eq!(with_strays.mean_edge_length(), clean.mean_edge_length());
}

#[test]
fn a_latitude_longitude_grid_is_a_sphere() {
    let place = |east: f64, south: f64| {
        let (longitude, colatitude) = (east * PI / 60.0, south * PI / 60.0);
        [colatitude.sin() * longitude.cos(), colatitude.sin() * longitude.sin(), colatitude.cos()]
    };
    let globe = cloud(sheet(120, 60, place).0);
    assert!((globe.area() / (4.0 * PI) - 1.0).abs() < 0.01);
    assert!(relative_error(&globe.eigenpairs(4).unwrap().values, &[0.0, 2.0, 2.0, 2.0]) < 0.01);
}

#[test]
fn separate_objects_are_separate_components() {
    let mut points = random_sphere(500);
    points.extend(random_sphere(300).iter().map(|point| point.map(|x| x + 10.0)));
    let pair = cloud(points);
    assert_eq!(pair.components(), 2);
    let values = pair.eigenpairs(3).unwrap().values;
    assert!(values[..2] == [0.0, 0.0] && (values[2] - 2.0).abs() < 0.1);
}

#[test]
fn clouds_without_area_give_finite_results() {
    let line = (0..200).map(|step| [0.1, 0.2, 0.3].map(|x| x * f64::from(step))).collect();
    for points in [vec![[1.0; 3]], vec![[1.0; 3]; 100], vec![[0.0; 3], [1.0; 3]], line] {
        let cloud = cloud(points);
        assert_eq!((cloud.area(), cloud.components()), (0.0, 0));
        assert!(cloud.eigenpairs(1).is_err());
        let (point, distance) = cloud.closest_point([3.0, 1.0, 2.0]);
        assert!(distance.is_finite() && seeds(&cloud, &point).iter().all(|seed| seed.is_finite()));
    }
}
