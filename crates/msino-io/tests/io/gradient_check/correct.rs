//! Correct labels are never called inconsistent.

use msino_geometry::{Domain, Euclidean, Sphere};
use msino_io::{GradientVerdict, Samples};
use rand::RngExt;

use super::fields::{Field, domains, noisy, normal, random_point, relabelled, seeded, sphere, timed, times};
use super::verdict;

/// `MSINO_TEST_SEEDS` widens the search for false alarms.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("MSINO_TEST_SEEDS").map_or(1, |count| count.parse().unwrap())
}

/// Fields from smooth to far too fine or steep for the samples, each with some kind of noise.
fn assert_never_blamed(name: &str, sample: impl Fn(Field) -> Samples) {
    let noises = [[0.0, 0.0], [0.01, 1.0], [0.07, 7.0], [0.0, 0.0], [0.7, 0.0], [0.3, 0.3], [0.0, 0.0]];
    let shapes =
        [(1.5, 0.3), (3.0, 2.0), (6.0, 0.3), (12.0, 0.3), (40.0, 0.3), (2.0, 20.0), (1.0, 300.0), (8.0, 5.0)];
    let mut alarms = Vec::new();
    for round in seeds() {
        for (index, (frequency, gain)) in shapes.into_iter().enumerate() {
            let seed = 8 * round + index as u64 + 100 * name.len() as u64;
            let (field, noise) = (Field { frequency, gain, seed }, noises[seed as usize % noises.len()]);
            let check = noisy(sample(field), noise, seed).check_gradients();
            if check.is_inconsistent() {
                alarms.push(format!("{name}, {field:?}, noise {noise:?}: {check}"));
            }
        }
    }
    assert!(alarms.is_empty(), "{alarms:#?}");
}

#[test]
fn scattered_samples_of_any_field_are_not_blamed() {
    for domain in domains() {
        for count in [60, 200, 1000] {
            assert_never_blamed(&format!("{count} on {}", domain.name()), |field| {
                field.at_random(&domain, count)
            });
        }
    }
}

#[test]
fn stations_snapshots_clusters_and_grids_are_not_blamed() {
    for (stations, snapshots, interval) in [(400, 3, 5.0), (200, 6, 0.4), (20, 60, 0.02)] {
        assert_never_blamed(&format!("{stations} stations"), |field| {
            let mut rng = seeded(field.seed);
            let places: Vec<_> = (0..stations).map(|_| random_point(&sphere(), &mut rng)).collect();
            let at =
                |step: i32| places.iter().flat_map(move |p| [p[0], p[1], p[2], f64::from(step) * interval]);
            field.at(&timed(sphere()), (0..snapshots).flat_map(at).collect())
        });
    }
    let plane = Domain::Euclidean(Euclidean::new(2).unwrap());
    for size in [2, 5] {
        assert_never_blamed(&format!("clusters of {size}"), |field| {
            let mut rng = seeded(field.seed);
            let centres: Vec<f64> = (0..400).map(|_| normal(&mut rng)).collect();
            field.at(&plane, centres.repeat(size).iter().map(|x| x + 1e-3 * normal(&mut rng)).collect())
        });
    }
    let cell = |index: i32| {
        Sphere::point_from_lat_lon(f64::from(index / 45 * 9 - 90), f64::from(index % 45 * 8)).unwrap()
    };
    assert_never_blamed("a grid", |field| field.at(&sphere(), (0..21 * 45).flat_map(cell).collect()));
}

#[test]
fn partial_labels_are_not_blamed() {
    assert_never_blamed("some labels", |field| {
        let mut rng = seeded(field.seed);
        relabelled(&field.at_random(&Domain::So3, 800), |_, gradient| {
            gradient.iter_mut().filter(|_| rng.random()).for_each(|label| *label = f64::NAN);
        })
    });
    // Steps along an oblique track say nothing of one partial derivative alone.
    let plane = Domain::Euclidean(Euclidean::new(2).unwrap());
    assert_never_blamed("a track", |field| {
        let track = (0..500).flat_map(|step| [0.013, 0.02].map(|pace| pace * f64::from(step)));
        relabelled(&field.at(&plane, track.collect()), |_, gradient| gradient[1] = f64::NAN)
    });
}

#[test]
fn dense_samples_are_consistent_on_every_domain() {
    for domain in domains() {
        let samples = noisy(Field::smooth(1).at_random(&domain, 1500), [0.02, 0.1], 1);
        assert_eq!(verdict(&samples), GradientVerdict::Consistent, "{}", domain.name());
    }
}

#[test]
fn a_few_wild_labels_change_nothing() {
    let mut samples = Field::smooth(2).at_random(&sphere(), 2000);
    samples.values.iter_mut().step_by(500).for_each(|value| *value = -9999.0);
    samples.gradients.as_mut().unwrap().iter_mut().step_by(700).for_each(|label| *label = 1e30);
    assert_eq!(verdict(&samples), GradientVerdict::Consistent);
    assert!(times(&samples, -1.0).check_gradients().is_inconsistent());
}

#[test]
fn too_little_evidence_is_said_to_be_so() {
    let smooth = Field::smooth(3).at_random(&sphere(), 500);
    let with_values = |value| Samples { values: vec![value; 500], ..smooth.clone() };
    let cases = [
        smooth.select(&[0]),
        smooth.select(&[0; 300]),
        Field::smooth(3).at_random(&sphere(), 20),
        Field { frequency: 200.0, ..Field::smooth(3) }.at_random(&sphere(), 500),
        noisy(smooth.clone(), [0.0, 100.0], 3),
        with_values(f64::NAN),
        with_values(2.0),
    ];
    for (index, samples) in cases.iter().enumerate() {
        assert_eq!(verdict(samples), GradientVerdict::CannotTell, "case {index}");
    }
}

#[test]
fn samples_without_gradients_or_with_broken_arrays_get_no_verdict() {
    let on_mesh = Field::smooth(4).at_random(&super::fields::mesh(), 100);
    let cases = [
        Samples { gradients: None, ..on_mesh.clone() },
        Samples { gradients: Some(vec![0.0; 3]), ..on_mesh.clone() },
        Samples { points: vec![1e9; 600], ..on_mesh },
    ];
    assert!(cases.iter().all(|samples| samples.check_gradients().outputs.is_empty()));
}
