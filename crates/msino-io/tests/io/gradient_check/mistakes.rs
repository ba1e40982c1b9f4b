//! Each common mistake is caught and named.

use msino_geometry::{Domain, So3, Sphere};
use msino_io::{GradientMistake, GradientVerdict, Samples};
use rand::RngExt;

use super::fields::{Field, domains, mesh, noisy, poses, relabelled, seeded, sphere, timed, times};
use super::verdict;
use crate::support::dot;

#[track_caller]
fn assert_says(samples: &Samples, words: &str) {
    let check = samples.check_gradients();
    assert!(
        check.is_inconsistent() && check.to_string().contains(words),
        "{}: expected {words:?} in: {check}",
        samples.domain.name()
    );
}

/// Changes the labels as they would stand in east and north columns.
fn by_compass(samples: &Samples, change: fn([f64; 2]) -> [f64; 2]) -> Samples {
    relabelled(samples, |point, gradient| {
        let (latitude, longitude) = Sphere::lat_lon(point.first_chunk().unwrap());
        let [east, north] = Sphere::east_north(latitude, longitude).unwrap();
        let [a, b] = change([dot(&east, gradient), dot(&north, gradient)]);
        (0..2).for_each(|index| gradient[index] = a * east[index] + b * north[index]);
    })
}

#[test]
fn signs_units_and_shuffles_are_named_on_every_domain() {
    for domain in domains() {
        let samples = noisy(Field::smooth(0).at_random(&domain, 1000), [0.02, 0.07], 0);
        assert_says(&times(&samples, -1.0), "values: they have the wrong sign");
        assert_says(&times(&samples, 1.0_f64.to_radians()), "per degree");
        let mut shuffled = samples.clone();
        shuffled.gradients.as_mut().unwrap().reverse();
        assert_says(&shuffled, "they seem unrelated");
    }
}

#[test]
fn mistakes_show_at_two_hundred_noisy_stations() {
    for seed in 0..5 {
        let field = Field { frequency: 3.0, ..Field::smooth(seed) };
        let samples = noisy(field.at_random(&sphere(), 200), [0.01, 0.07], seed);
        assert_says(&by_compass(&samples, |[east, north]| [north, east]), "east and north are swapped");
        assert_says(&by_compass(&samples, |[east, north]| [east, -north]), "along north have the wrong sign");
        assert_says(
            &by_compass(&samples, |[east, north]| [-north, east]),
            "the one given for east has the wrong sign",
        );
        assert_says(&times(&samples, 1.0_f64.to_degrees()), "degrees had been taken for radians");
        let GradientVerdict::Inconsistent(GradientMistake::Factor { along: None, factor }) =
            verdict(&times(&samples, 1.0 / 6371.0))
        else {
            panic!("the missing radius was not found with seed {seed}")
        };
        assert!((factor * 6371.0 - 1.0).abs() < 0.15, "{factor}");
    }
}

#[test]
fn ambient_axes_are_named_on_spheres_and_meshes() {
    for domain in [sphere(), mesh()] {
        let samples = Field { frequency: 5.0, gain: 2.0, seed: 1 }.at_random(&domain, 1500);
        let changed = |change: fn(&mut [f64; 3])| {
            relabelled(&samples, |point, gradient| {
                let (frame, mut partials) = (domain.frame(point), [0.0; 3]);
                frame.gradient_from_frame(gradient, &mut partials);
                change(&mut partials);
                frame.gradient_to_frame(&partials, gradient);
            })
        };
        assert_says(&changed(|partials| partials.swap(1, 2)), "y and z are swapped");
        assert_says(&changed(|partials| partials[0] *= -1.0), "along x have the wrong sign");
        assert_says(&changed(|partials| partials.rotate_left(1)), "in the order y, z, x");
    }
}

#[test]
fn body_and_world_axes_are_told_apart() {
    for domain in [Domain::So3, poses()] {
        let samples = Field::smooth(2).at_random(&domain, 2000);
        let turned = |turn: fn(&[f64; 9], &[f64; 3]) -> [f64; 3]| {
            relabelled(&samples, |point, gradient| {
                let torque = gradient.first_chunk_mut().unwrap();
                *torque = turn(point.first_chunk().unwrap(), torque);
            })
        };
        assert_says(&turned(So3::body_to_world), "about the world's axes but");
        assert_says(&turned(So3::world_to_body), "about the body's axes but");
        assert_says(&times(&turned(So3::body_to_world), -1.0), "besides, they have the wrong sign");
    }
}

#[test]
fn a_wrong_unit_of_one_factor_is_named() {
    let scaled = |domain: Domain, first: usize, factor: f64| {
        let samples = Field { frequency: 2.0, ..Field::smooth(3) }.at_random(&domain, 3000);
        relabelled(&samples, |_, gradient| gradient[first..].iter_mut().for_each(|label| *label *= factor))
    };
    assert_says(&scaled(timed(sphere()), 2, 1.0 / 3600.0), "along time are about 3");
    assert_says(&scaled(timed(mesh()), 2, 24.0), "along time are about 2");
    assert_says(&scaled(poses(), 3, -1.0), "along the translations have the wrong sign");
}

#[test]
fn mistakes_show_through_noise() {
    for noise in [[0.01, 1.0], [0.4, 0.0]] {
        let samples = noisy(Field::smooth(4).at_random(&sphere(), 8000), noise, 4);
        assert_says(&times(&samples, -1.0), "they have the wrong sign");
        assert_says(&times(&samples, 4.0), "times too large");
    }
}

#[test]
fn directional_labels_and_labels_without_values_are_checked() {
    let (mut rng, mut directions) = (seeded(5), Vec::new());
    let full = Field::smooth(5).at_random(&sphere(), 1000);
    let mut along = relabelled(&full, |_, gradient| {
        let (sin, cos) = rng.random_range(0.0..7.0_f64).sin_cos();
        directions.extend([cos, sin, -sin, cos]);
        gradient.copy_from_slice(&[dot(&[cos, sin], gradient), f64::NAN]);
    });
    along.directions = Some(directions);
    let mut apart = full;
    apart.values[..500].fill(f64::NAN);
    apart.gradients.as_mut().unwrap()[1000..].fill(f64::NAN);
    for samples in [along, apart] {
        assert_eq!(verdict(&samples), GradientVerdict::Consistent);
        assert_says(&times(&samples, -1.0), "they have the wrong sign");
    }
}

#[test]
fn each_output_has_its_own_verdict() {
    let one = Field::smooth(6).at_random(&sphere(), 500);
    let values = one.values.iter().flat_map(|&value| [value; 3]).collect();
    let gradients = one.gradients.iter().flatten().flat_map(|&label| [label, f64::NAN, -label]).collect();
    let three = Samples::new(sphere(), one.points, values).unwrap().with_gradients(gradients).unwrap();
    assert_eq!(
        three.check_gradients().to_string(),
        "the gradient labels of `u1` agree with its values\n\
         the gradient labels of `u3` contradict its values: they have the wrong sign"
    );
}
