//! Which points count as far from the data, and the neighbour search behind it.

use std::slice::from_ref;

use msino_geometry::{Coverage, CoverageError, Manifold, NeighbourTree, So3, Sphere, TriangleMesh};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::support::{seeded, written};

fn place(latitude: f64, longitude: f64) -> [f64; 3] {
    Sphere::point_from_lat_lon(latitude, longitude).unwrap()
}

fn parallel(latitude: f64) -> Vec<f64> {
    (0..360).flat_map(|longitude| place(latitude, longitude.into())).collect()
}

fn draw<const N: usize>(count: usize, seed: u64, one: impl Fn(&mut ChaCha8Rng) -> [f64; N]) -> Vec<f64> {
    let mut rng = seeded(seed);
    (0..count).flat_map(|_| one(&mut rng)).collect()
}

fn far_share(coverage: &Coverage, points: &[f64]) -> f64 {
    let far = coverage.are_far(points).unwrap();
    far.iter().filter(|&&far| far).count() as f64 / far.len() as f64
}

fn anywhere(rng: &mut ChaCha8Rng) -> [f64; 3] {
    place(rng.random_range(-1.0..1.0_f64).asin().to_degrees(), rng.random_range(0.0..360.0))
}

fn two_degree_grid() -> impl Iterator<Item = (f64, f64)> {
    (0..90).flat_map(|row| (0..180).map(move |column| (f64::from(2 * row - 89), f64::from(2 * column))))
}

#[test]
fn the_tree_finds_what_a_full_search_finds() {
    let mut rng = seeded(0);
    for (count, width) in [(0, 2), (1, 1), (17, 3), (33, 1), (1000, 2), (700, 12)] {
        let points: Vec<f32> = (0..count * width).map(|_| f32::from(rng.random::<u8>() / 8)).collect();
        let (tree, rows) = NeighbourTree::new(&points, width);
        for _ in 0..20 {
            let query: Vec<f32> = (0..width).map(|_| rng.random_range(-5.0..40.0)).collect();
            let distance =
                |point: &[f32]| point.iter().zip(&query).map(|(a, b)| (a - b) * (a - b)).sum::<f32>().sqrt();
            let mut expected: Vec<f32> = points.chunks(width).map(distance).collect();
            expected.sort_by(f32::total_cmp);
            expected.truncate(9);
            let found = tree
                .nearest(&query, 9)
                .into_iter()
                .map(|(place, _)| distance(&points[rows[place] * width..][..width]));
            assert_eq!(found.collect::<Vec<_>>(), expected);
        }
    }
}

#[test]
fn stations_in_two_belts_leave_the_tropics_and_the_caps_far() {
    let station = |rng: &mut ChaCha8Rng| {
        let hemisphere = if rng.random() { 1.0 } else { -1.0 };
        place(hemisphere * rng.random_range(20.0..70.0), rng.random_range(0.0..360.0))
    };
    let (fresh, mut shares) = (draw(4000, 99, station), Vec::new());
    for seed in 0..30 {
        let stations = draw(200, seed, station);
        let coverage = Coverage::new(&stations, 3, 2, &[]).unwrap();
        assert_eq!(far_share(&coverage, &stations), 0.0);
        for latitude in [-88.0, -5.0, 0.0, 5.0, 88.0] {
            assert_eq!(far_share(&coverage, &parallel(latitude)), 1.0, "{seed}: {latitude}");
        }
        shares.push(far_share(&coverage, &fresh));
    }
    assert!(shares.iter().sum::<f64>() / 30.0 < 0.004, "{shares:?}");
}

#[test]
fn masked_cells_of_a_grid_are_far_and_the_space_between_cells_is_not() {
    let inland = |margin: f64, (latitude, longitude): (f64, f64)| {
        (latitude - 20.0).abs() < 20.0 - margin && (longitude - 100.0).abs() < 30.0 - margin
    };
    let cells = |keep: &dyn Fn((f64, f64)) -> bool| -> Vec<f64> {
        two_degree_grid()
            .filter(|&cell| keep(cell))
            .flat_map(|(latitude, longitude)| place(latitude, longitude))
            .collect()
    };
    let masked = Coverage::new(&cells(&|cell| !inland(0.0, cell)), 3, 2, &[]).unwrap();
    assert_eq!(far_share(&masked, &cells(&|cell| inland(4.0, cell))), 1.0);

    let whole = Coverage::new(&cells(&|_| true), 3, 2, &[]).unwrap();
    assert_eq!(far_share(&whole, &draw(20_000, 0, anywhere)), 0.0);
    assert_eq!(far_share(&whole, &[parallel(90.0), parallel(-88.0)].concat()), 0.0);
}

#[test]
fn the_far_side_of_a_mesh_is_far() {
    let mesh = TriangleMesh::icosphere(4);
    let height = |vertex: &[f64; 3]| (vertex[0] + vertex[1] + vertex[2]) / 3.0_f64.sqrt();
    let side = |keep: fn(f64) -> bool| -> Vec<f64> {
        mesh.vertices().iter().filter(|vertex| keep(height(vertex))).flatten().copied().collect()
    };
    let coverage = Coverage::new(&side(|height| height > 0.0), 3, 2, &[]).unwrap();
    assert_eq!(far_share(&coverage, &side(|height| height < -0.2)), 1.0);
}

#[test]
fn times_between_snapshots_are_covered_and_later_ones_are_not() {
    for (stations, snapshots) in [(3000, 5), (100, 250)] {
        let at = |places: &[f64], time: f64| -> Vec<f64> {
            places.chunks(3).flat_map(|p| [p[0], p[1], p[2], time]).collect()
        };
        let (places, fresh) = (draw(stations, 0, anywhere), draw(2000, 1, anywhere));
        let times = (0..snapshots).map(|step| 2.0 * f64::from(step) / f64::from(snapshots - 1) - 1.0);
        let points: Vec<f64> = times.flat_map(|time| at(&places, time)).collect();
        let coverage = Coverage::new(&points, 4, 3, from_ref(&(3..4))).unwrap();
        assert!(far_share(&coverage, &at(&fresh, 0.25)) < 0.01);
        assert_eq!(far_share(&coverage, &[at(&places, 1.01), at(&places, -1.01)].concat()), 1.0);
    }
}

#[test]
fn poses_outside_the_box_of_translations_are_far() {
    let pose = |rng: &mut ChaCha8Rng| {
        written::<12>(|pose| {
            So3.sample(rng, &mut pose[..9]);
            pose[9..].fill_with(|| rng.random_range(-1.0..1.0));
        })
    };
    let coverage = Coverage::new(&draw(3000, 0, pose), 12, 6, from_ref(&(9..12))).unwrap();
    let mut fresh = draw(3000, 1, pose);
    assert!(far_share(&coverage, &fresh) < 0.01);
    fresh.chunks_mut(12).for_each(|pose| pose[10] = -1.05);
    assert_eq!(far_share(&coverage, &fresh), 1.0);
}

#[test]
fn clusters_of_any_size_cover_themselves_with_a_bounded_summary() {
    let clustered = |rng: &mut ChaCha8Rng| {
        let (centre, width) = [([0.0, 0.0], 0.001), ([1.0, 0.2], 0.03), ([-0.5, -1.0], 0.2)]
            [usize::from(rng.random_ratio(1, 5)) * rng.random_range(1..3_usize)];
        centre.map(|x: f64| x + width * rng.sample::<f64, _>(StandardNormal))
    };
    for count in [1000, 150_000] {
        let points = draw(count, 0, clustered);
        let coverage = Coverage::new(&points, 2, 2, from_ref(&(0..2))).unwrap();
        assert!(coverage.sites().len() <= 3 * 32_768);
        assert_eq!(far_share(&coverage, &points), 0.0);
        assert!(far_share(&coverage, &draw(10_000, 1, clustered)) < 0.01);
        assert!(coverage.is_far(&[0.9, -1.0]));
    }
}

#[test]
fn strays_that_the_sites_miss_are_covered() {
    // Nine in ten of the strays are not drawn as sites.
    let point = |rng: &mut ChaCha8Rng| {
        let reach = if rng.random_ratio(1, 1000) { 1.0 } else { 0.0 };
        [0.0; 8].map(|_| reach * rng.random_range(-1.0..1.0))
    };
    let points = draw(300_000, 0, point);
    let coverage = Coverage::new(&points, 8, 8, from_ref(&(0..8))).unwrap();
    assert_eq!(far_share(&coverage, &points), 0.0);
}

#[test]
fn one_point_repeats_and_a_line_are_ordinary() {
    for copies in [1, 500] {
        let coverage = Coverage::new(&[0.3_f32, -0.2].repeat(copies), 2, 2, &[]).unwrap();
        assert_eq!(coverage.are_far(&[0.3, -0.2, 0.31, -0.2]).unwrap(), [false, true]);
    }
    let line = draw(300, 0, |rng| [rng.random_range(-1.0..1.0); 2]);
    let coverage = Coverage::new(&line, 2, 2, from_ref(&(0..2))).unwrap();
    assert_eq!(coverage.are_far(&[0.1, 0.1, 0.3, -0.3]).unwrap(), [false, true]);
    assert!(coverage.is_far(&[f64::NAN, 0.0]) && coverage.is_far(&[0.1]));
}

#[test]
fn the_state_is_the_same_on_any_number_of_threads_and_restores() {
    let points = draw(5000, 0, |rng| anywhere(rng).map(f64::abs));
    let build = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Coverage::new(&points, 3, 2, &[]).unwrap())
    };
    let (one, three) = (build(1), build(3));
    assert_eq!((one.sites(), one.bounds()), (three.sites(), three.bounds()));
    let (loaded, queries) =
        (Coverage::from_arrays(&one.sites(), &one.bounds()).unwrap(), draw(5000, 1, anywhere));
    assert_eq!(loaded.are_far(&queries), one.are_far(&queries));
}

#[test]
fn bad_input_is_refused() {
    let refusal = |points: &[f64], width, dimension, flat| {
        Coverage::new(points, width, dimension, from_ref(&flat)).unwrap_err()
    };
    for (points, width) in [(&[][..], 2), (&[0.0; 3], 2), (&[0.0], 0)] {
        assert!(matches!(refusal(points, width, 1, 0..1), CoverageError::Shape { .. }));
    }
    assert_eq!(refusal(&[0.0; 2], 2, 3, 0..1), CoverageError::Layout(2));
    assert_eq!(refusal(&[0.0; 2], 2, 2, 1..3), CoverageError::Layout(2));
    assert_eq!(refusal(&[f64::NAN], 1, 1, 0..1), CoverageError::Number("points"));

    let bounds = [1.0, -1.0, 1.0, 0.0, 0.0];
    assert!(Coverage::from_arrays(&[0.0, 0.5], &bounds).is_ok());
    for sites in [&[][..], &[0.0], &[0.0, -0.5], &[f32::NAN, 0.5]] {
        assert!(Coverage::from_arrays(sites, &bounds).is_err());
    }
    for bounds in [&bounds[..4], &[0.0, -1.0, 1.0, 0.0, 0.0], &[1.0, 1.0, -1.0, 0.0, 0.0]] {
        assert!(Coverage::from_arrays(&[0.0, 0.5], bounds).is_err());
    }
}
