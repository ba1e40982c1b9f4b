//! Each kind of label, and the mistakes made with them.

use msino::{
    Derivatives, Lambda, Samples, Settings,
    geometry::{Manifold, So3},
};
use rand::RngExt;

use crate::support::*;

/// Too wavy for the values of a few samples alone.
fn waves() -> Truth {
    Truth { domain: sphere(2.0), function: |p| (3.0 * p[0] + p[1]).sin() * (2.0 * p[2]).cos() }
}

#[test]
fn each_kind_of_derivative_label_lowers_the_error() {
    let (truth, count) = (waves(), 40);
    let (values, gradients) = (truth.value_samples(count, 0), truth.samples(count, 0));
    let error =
        |samples: &Samples| truth.fit_error(samples, &Settings { validation: Some(0.0), ..quick(300) });
    let (alone, with_gradients) = (error(&values), error(&gradients));
    assert!(with_gradients < 0.3 * alone, "{with_gradients} against {alone}");
    let with_laplacians = error(&values.clone().with_laplacians(truth.laplacians(&values.points)).unwrap());
    assert!(with_laplacians < 0.7 * alone, "{with_laplacians} against {alone}");
    let with_hessians = error(&gradients.with_hessians(truth.hessians(&values.points)).unwrap());
    assert!(with_hessians < 0.7 * with_gradients, "{with_hessians} against {with_gradients}");
}

#[test]
fn derivatives_along_velocities_train_with_few_values() {
    // u = z·x on the unit sphere, where nine rows in ten have no value.
    let random = &mut generator(0);
    let rows = Vec::from_iter((0..600).map(|row| {
        let (lat, lon): (f64, f64) =
            (random.random_range(-1.0f64..1.0).asin(), random.random_range(0.0..6.3));
        let (east, north) = (noise(random), noise(random));
        let slope = -east * lat.sin() * lon.sin() + north * (2.0 * lat).cos() * lon.cos();
        let value = if row % 60 == 0 { lat.sin() * lat.cos() * lon.cos() } else { f64::NAN };
        vec![lat.to_degrees(), lon.to_degrees(), value, slope, east, north]
    }));
    let samples = read(&table("lat lon u du_dalong along_east along_north", rows));
    let error = Truth { domain: sphere(1.0), function: |p| p[0] * p[2] }.fit_error(&samples, &quick(300));
    assert!(error < 0.01, "{error}");
}

#[test]
fn gradients_alone_give_the_field_up_to_a_constant() {
    let truth = saddle(1.0);
    let mut samples = truth.samples(200, 0);
    samples.values.fill(f64::NAN);
    let (fit, points) = (msino::fit(&samples, &quick(200)).unwrap(), random_points(&truth.domain, 100, 1));
    assert_close(
        &fit.field.predict(&points, Derivatives::GRADIENT).unwrap().gradients.unwrap(),
        &truth.gradients(&points),
        0.01,
        "gradients",
    );
    assert_eq!(fit.summary.validation.unwrap().rmse, None);
}

#[test]
fn outputs_of_different_sizes_with_gaps_are_each_fitted() {
    let points = random_points(&sphere(1.0), 300, 0);
    let exact = Vec::from_iter(points.chunks(3).flat_map(|p| [1e6 + p[0], 1e-6 * p[1] * p[2], 7.0]));
    let gapped = exact.iter().enumerate().map(|(at, &value)| if at % 5 == 0 { f64::NAN } else { value });
    let field =
        msino::fit(&Samples::new(sphere(1.0), points.clone(), gapped.collect()).unwrap(), &quick(200))
            .unwrap()
            .field;
    let found = field.predict(&points, Derivatives::NONE).unwrap().values;
    for (output, offset) in [(0, 1e6), (1, 0.0)] {
        let [found, exact] = [&found, &exact]
            .map(|values| Vec::from_iter(values[output..].iter().step_by(3).map(|value| value - offset)));
        assert_close(&found, &exact, 0.01, "an output");
    }
    assert!(found[2..].iter().step_by(3).all(|&value| value == 7.0));
}

#[test]
fn repeated_points_get_their_weighted_mean() {
    let points = random_points(&sphere(1.0), 100, 0);
    let values =
        [1.0, 5.0, 1e3].iter().flat_map(|factor| points.chunks(3).map(move |p| factor * p[2])).collect();
    let weights = [3.0, 1.0, 0.0].iter().flat_map(|&weight| [weight; 100]).collect();
    let samples = Samples::new(sphere(1.0), points.repeat(3), values).unwrap().with_weights(weights).unwrap();
    let field = msino::fit(&samples, &Settings { validation: Some(0.0), ..quick(200) }).unwrap().field;
    let expected = Vec::from_iter(points.chunks(3).map(|p| 2.0 * p[2]));
    assert_close(&field.predict(&points, Derivatives::NONE).unwrap().values, &expected, 0.02, "values");
}

#[test]
fn a_rotation_as_a_value_is_learned_through_half_turns() {
    let rotations =
        |points: &[f64]| points.chunks(3).flat_map(|p| So3::group_exp(&[3.3 * p[0], p[1], p[2]])).collect();
    let [train, test] = [0, 1]
        .map(|seed| random_points(&sphere(1.0), 400, seed))
        .map(|points| Samples::from_rotations(sphere(1.0), points.clone(), rotations(&points)).unwrap());
    let field = msino::fit(&train, &quick(300)).unwrap().field;
    let (scores, found) =
        (field.evaluate(&test).unwrap(), field.predict(&test.points, Derivatives::NONE).unwrap().values);
    let worst =
        found.chunks(9).zip(test.values.chunks(9)).map(|(a, b)| So3.distance(a, b)).fold(0.0, f64::max);
    assert!(scores.rmse.unwrap() < 0.01 && scores.max_error == Some(worst), "{scores:?}");

    let answers = field.predict_table(&table("lat lon", [vec![90.0, 0.0]]), Derivatives::NONE).unwrap();
    let quaternion = ["u_qw", "u_qx", "u_qy", "u_qz"].map(|name| answers.column(name).unwrap()[0]);
    assert_close(&quaternion, &[0.5f64.cos(), 0.0, 0.0, 0.5f64.sin()], 0.01, "the quaternion");
}

#[test]
fn gradients_that_contradict_the_values_are_refused() {
    for (factor, word) in [(-1.0, "sign"), (1f64.to_radians(), "degree")] {
        let mut samples = saddle(1.0).samples(500, 0);
        samples.gradients.iter_mut().flatten().for_each(|label| *label *= factor);
        let message = msino::fit(&samples, &quick(10)).unwrap_err().to_string();
        assert!(message.contains(word), "{message}");
        assert!(
            saddle(1.0).fit_error(&samples, &Settings { lambda: Lambda::Fixed(0.0), ..quick(200) }) < 0.01
        );
    }
}

#[test]
fn noisy_gradients_are_no_worse_than_none() {
    let truth = waves();
    for ratio in [0.0, 3.0, 100.0] {
        let (mut samples, random) = (truth.samples(400, 0), &mut generator(1));
        samples.values.iter_mut().for_each(|value| *value += 0.02 * noise(random));
        samples.gradients.iter_mut().flatten().for_each(|label| *label += 0.02 * ratio * noise(random));
        let settings = Settings { networks: Some(4), ..quick(600) };
        let with = truth.fit_error(&samples, &settings);
        let without = truth.fit_error(&Samples { gradients: None, ..samples }, &settings);
        assert!(with < 1.1 * without, "noise ratio {ratio}: {with} against {without}");
    }
}

fn flat(names: &str, rows: impl IntoIterator<Item = Vec<f64>>) -> Samples {
    let reading = msino::Reading { on: Some(msino::On::Euclidean), ..Default::default() };
    Samples::from_table(&table(names, rows), &reading).unwrap().0
}

#[test]
fn laplacian_labels_between_two_equal_values_solve_a_poisson_problem() {
    let row = |index: i32| match f64::from(index) / 60.0 {
        x @ (0.0 | 1.0) => vec![x, 0.0, f64::NAN],
        x => vec![x, f64::NAN, -2.0],
    };
    let field = msino::fit(&flat("x1 u laplacian_u", (0..=60).map(row)), &quick(300)).unwrap().field;
    assert_close(
        &field.predict(&[0.25, 0.5], Derivatives::NONE).unwrap().values,
        &[0.1875, 0.25],
        0.01,
        "x(1 − x)",
    );
    assert!(field.predict(&[1e300], Derivatives::NONE).is_err());
}

#[test]
fn laplacian_labels_on_a_product_are_in_its_own_metric() {
    let random = &mut generator(0);
    let rows = Vec::from_iter((0..300).map(|_| {
        let (x, time): (f64, f64) = (random.random(), random.random_range(0.0..10.0));
        vec![x, time, x * x + time * time / 100.0, 2.02]
    }));
    let field = msino::fit(&flat("x1 time u laplacian_u", rows), &quick(300)).unwrap().field;
    let found = field.predict(&[0.3, 2.0, 0.6, 7.0], Derivatives::LAPLACIAN).unwrap();
    assert_close(&found.laplacians.unwrap(), &[2.02; 2], 0.01, "Laplacians");
    assert_close(&found.values, &[0.13, 0.85], 0.01, "values");
}

#[test]
fn a_level_set_with_normals_in_tiny_units_is_validated_and_learned() {
    let rows = (0..200).map(|index| {
        let (sine, cosine) = (f64::from(index) * 0.0314).sin_cos();
        vec![1e-13 * cosine, 1e-13 * sine, 1e-29 * f64::from(index % 3), cosine, sine]
    });
    let settings = quick(200);
    let scores =
        msino::fit(&flat("x1 x2 u du_dx1 du_dx2", rows), &settings).unwrap().summary.validation.unwrap();
    assert!(scores.gradient_rmse.unwrap() < 0.01 && scores.rmse.unwrap() < 1e-15, "{scores:?}");
}

#[test]
fn a_lone_value_among_gradients_fixes_the_offset_in_every_network() {
    let truth = saddle(1.0);
    let mut samples = truth.samples(100, 0);
    samples.values[1..].fill(f64::NAN);
    assert!(truth.fit_error(&samples, &Settings { networks: Some(5), ..quick(200) }) < 0.01);
}
