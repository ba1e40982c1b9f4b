//! Spherical harmonics and Fourier features.

use std::f64::consts::PI;

use msino_geometry::{Domain, Embedding, Encoding, FourierFeatures, Manifold, Sphere, SphericalHarmonics};
use rand::RngExt;

use crate::support::{assert_close, data_file, seeded, written};

fn encode(encoding: &dyn Encoding, seeds: &[f64]) -> Vec<Vec<f64>> {
    let rows = seeds.len() / encoding.input_width();
    let mut encoded = vec![f64::NAN; rows * encoding.output_width()];
    encoding.encode(rows - 2, seeds, &mut encoded);
    encoded.chunks(encoding.output_width()).map(<[f64]>::to_vec).collect()
}

fn sphere_seeds(radius: f64, point: &[f64]) -> [f64; 12] {
    written(|seeds| Sphere::new(2, radius).unwrap().seeds(point, seeds))
}

#[test]
fn harmonics_match_the_reference_file() {
    let Some(path) = data_file("reference/real_spherical_harmonics.csv") else {
        return;
    };
    let text = std::fs::read_to_string(path).unwrap();
    assert_eq!(text.lines().count(), 1 + 9 * 81);
    let harmonics = SphericalHarmonics::new(8).unwrap();
    let sphere = Domain::Sphere(Sphere::new(2, 1.0).unwrap());
    for line in text.lines().skip(1) {
        let cells: Vec<f64> = line.split(',').map(|cell| cell.parse().unwrap()).collect();
        let (point, degree, order) = (&cells[1..4], cells[4], cells[5]);
        let index = (degree * degree + degree + order) as usize;
        let jet = encode(&harmonics, &sphere_seeds(1.0, point));
        let components = [jet[1][index], jet[2][index]];
        let gradient = written::<3>(|out| sphere.frame(point).gradient_from_frame(&components, out));
        assert_close(&[jet[0][index]], &[cells[6]], 1e-14);
        assert_close(&gradient, &cells[7..], 1e-13);
    }
}

/// Σₘ Yₗₘ(x)Yₗₘ(y) = (2l + 1)/4π · Pₗ(x·y), and Σₘ ‖∇Yₗₘ‖² = l(l + 1)(2l + 1)/4π.
#[test]
fn harmonics_keep_their_identities_to_the_highest_degree() {
    let harmonics = SphericalHarmonics::new(256).unwrap();
    let other = Sphere::point_from_lat_lon(-20.0, 75.0).unwrap();
    let at_other = encode(&harmonics, &sphere_seeds(1.0, &other));
    for latitude in [90.0, 89.999_999, 89.5, 68.4, 31.0, 0.0, -45.0, -90.0] {
        let point = Sphere::point_from_lat_lon(latitude, 123.0).unwrap();
        let jet = encode(&harmonics, &sphere_seeds(1.0, &point));
        let cosine: f64 = point.iter().zip(other).map(|(a, b)| a * b).sum();
        let (mut previous, mut legendre) = (0.0, 1.0);
        for degree in 0..=harmonics.max_degree() {
            let (l, orders) = (degree as f64, degree * degree..(degree + 1) * (degree + 1));
            let (weight, eigenvalue) = ((2.0 * l + 1.0) / (4.0 * PI), l * (l + 1.0));
            let sum = |a: &[f64], b: &[f64]| orders.clone().map(|i| a[i] * b[i] / weight).sum::<f64>();
            assert_close(&[sum(&jet[0], &jet[0])], &[1.0], 1e-11);
            assert_close(&[sum(&jet[0], &at_other[0])], &[legendre], 1e-11);
            let slopes = sum(&jet[1], &jet[1]) + sum(&jet[2], &jet[2]);
            assert_close(&[slopes], &[eigenvalue], 1e-11 * eigenvalue);
            let expected: Vec<_> = jet[0][orders.clone()].iter().map(|y| -eigenvalue * y).collect();
            assert_close(&jet[3][orders], &expected, 1e-11 * eigenvalue);
            let next = ((2.0 * l + 1.0) * cosine * legendre - l * previous) / (l + 1.0);
            (previous, legendre) = (legendre, next);
        }
    }
}

/// The rows are three skew tangent vectors of unequal lengths, on a sphere that is not the unit one.
#[test]
fn jets_match_finite_differences_along_any_tangent_rows() {
    const STEP: f64 = 1e-4;
    let (radius, mut rng) = (1.7, seeded(4));
    let sphere = Sphere::new(2, radius).unwrap();
    let encodings: [&dyn Encoding; 2] =
        [&SphericalHarmonics::new(6).unwrap(), &FourierFeatures::new(3, 9, 1.5, 0).unwrap()];
    for encoding in encodings.into_iter().cycle().take(20) {
        let point = written::<3>(|point| sphere.sample(&mut rng, point));
        let plain = sphere_seeds(radius, &point);
        let tangents = [[0.0; 2]; 3].map(|row| row.map(|_| rng.random_range(-1.0..1.0)));
        let squares: f64 = tangents.as_flattened().iter().map(|x| x * x).sum();
        let mut seeds = plain[..3].to_vec();
        for [a, b] in tangents {
            seeds.extend((0..3).map(|i| a * plain[3 + i] + b * plain[6 + i]));
        }
        seeds.extend(point.map(|x| -squares * x / radius));
        let jet = encode(encoding, &seeds);

        let mut laplacian = vec![0.0; encoding.output_width()];
        for (row, tangent) in tangents.iter().enumerate() {
            let [behind, ahead] = [-STEP, STEP].map(|time| {
                let moved = written::<3>(|to| sphere.exp(&point, &tangent.map(|x| time * x), to));
                encode(encoding, &sphere_seeds(radius, &moved)).remove(0)
            });
            for (i, laplacian) in laplacian.iter_mut().enumerate() {
                assert_close(&[jet[row + 1][i]], &[(ahead[i] - behind[i]) / (2.0 * STEP)], 1e-6);
                *laplacian += (ahead[i] - 2.0 * jet[0][i] + behind[i]) / (STEP * STEP);
            }
        }
        assert_close(&jet[4], &laplacian, 1e-5);
    }
}

#[test]
fn fourier_features_are_seeded_scaled_and_restorable() {
    let draw = |seed| FourierFeatures::new(4, 2000, 3.0, seed).unwrap();
    let features = draw(1);
    assert_eq!(features, draw(1));
    assert_ne!(features, draw(2));
    assert_eq!(features.output_width(), 4000);
    let variance = features.frequencies().iter().map(|w| w * w).sum::<f64>() / 8000.0;
    assert_close(&[variance.sqrt()], &[3.0], 0.1);
    assert_eq!(FourierFeatures::from_frequencies(4, features.frequencies().to_vec()), Ok(features));
}

#[test]
fn senseless_encodings_are_refused() {
    assert!(SphericalHarmonics::new(257).is_err());
    for (width, count, frequency) in [(0, 4, 1.0), (3, 0, 1.0), (3, usize::MAX, 1.0), (3, 4, 0.0)] {
        assert!(FourierFeatures::new(width, count, frequency, 0).is_err());
    }
    for (width, frequencies) in [(0, vec![1.0]), (2, vec![1.0; 3]), (1, vec![f64::NAN]), (1, vec![])] {
        assert!(FourierFeatures::from_frequencies(width, frequencies).is_err());
    }
}
