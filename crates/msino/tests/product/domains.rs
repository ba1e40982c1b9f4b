//! Every domain, from samples to values and derivatives.

use std::sync::Arc;

use msino::{
    Derivatives, Domain, EncodingChoice, Samples, Settings,
    geometry::{Euclidean, Hyperbolic, Se3, Sphere, Surface, Torus, TriangleMesh},
};
use rand::RngExt;

use crate::support::*;

fn check(truth: &Truth, count: usize, settings: &Settings) {
    let field = msino::fit(&truth.samples(count, 0), settings).unwrap().field;
    let (points, name) = (
        random_points(&truth.domain, 100, 1),
        format!("{} with {:?}", truth.domain.name(), settings.encoding),
    );
    let found = field.predict(&points, EVERYTHING).unwrap();
    assert_close(&found.values, &truth.values(&points), 0.01, &format!("values on {name}"));
    assert_close(&found.gradients.unwrap(), &truth.gradients(&points), 0.03, &format!("gradients on {name}"));
    assert_close(
        &found.laplacians.unwrap(),
        &truth.laplacians(&points),
        0.1,
        &format!("Laplacians on {name}"),
    );
    assert_close(&found.hessians.unwrap(), &truth.hessians(&points), 0.1, &format!("Hessians on {name}"));
}

#[test]
fn smooth_domains_give_values_and_derivatives_in_their_own_units() {
    let cases: [(Domain, Function); 8] = [
        (sphere(6371.0), |p| p[0] * p[1] + p[2]),
        (Domain::Sphere(Sphere::new(3, 0.5).unwrap()), |p| p[0] * p[3] + p[1]),
        (Domain::So3, |p| p[0] * p[4] + p[5]),
        (Domain::Se3(Se3::new(2.0).unwrap()), |p| p[1] + 0.3 * p[9] * p[8]),
        (Domain::Torus(Torus::with_radii(vec![1.0, 3.0]).unwrap()), |p| p[0].sin() * p[1].cos()),
        (Domain::Hyperbolic(Hyperbolic::new(2).unwrap()), |p| p[0] * p[0] + p[1]),
        (Domain::Euclidean(Euclidean::new(2).unwrap()), |p| p[0].sin() + 0.2 * p[0] * p[1]),
        (Domain::WithTime(Box::new(sphere(1.0))), |p| p[0] * p[3].cos() + p[2]),
    ];
    for (domain, function) in cases {
        check(&Truth { domain, function }, 800, &Settings { frequency: Some(0.8), ..quick(300) });
    }
}

#[test]
fn encodings_keep_the_derivatives_right() {
    let timed =
        Truth { domain: Domain::WithTime(Box::new(sphere(2.0))), function: |p| p[0] * p[3].cos() + p[2] };
    for encoding in [EncodingChoice::Harmonics(2), EncodingChoice::Fourier(8)] {
        let settings = Settings { encoding: Some(encoding), frequency: Some(0.8), ..quick(600) };
        check(&saddle(3.0), 400, &settings);
        check(&timed, 800, &settings);
    }
}

#[test]
fn the_laplacian_of_a_fitted_harmonic_is_its_eigenvalue_times_it() {
    let harmonics: [(f64, Function); 3] =
        [(1.0, |p| p[2]), (2.0, |p| p[0] * p[1]), (3.0, |p| p[0] * p[1] * p[2])];
    for (degree, function) in harmonics {
        let truth = Truth { domain: sphere(1.0), function };
        let (field, points) = (
            msino::fit(&truth.samples(400, 0), &quick(300)).unwrap().field,
            random_points(&truth.domain, 200, 1),
        );
        let expected =
            Vec::from_iter(truth.values(&points).iter().map(|value| -degree * (degree + 1.0) * value));
        assert_close(
            &field.predict(&points, Derivatives::LAPLACIAN).unwrap().laplacians.unwrap(),
            &expected,
            0.01,
            "Laplacian",
        );
    }
}

#[test]
fn a_quaternion_and_its_negative_get_the_same_prediction() {
    let truth = Truth { domain: Domain::So3, function: |p| p[0] + p[5] };
    let field = msino::fit(&truth.samples(100, 0), &quick(20)).unwrap().field;
    let points = table("qw qx qy qz", [vec![0.1, -0.7, 0.5, 0.5], vec![-0.1, 0.7, -0.5, -0.5]]);
    let answers = field.predict_table(&points, Derivatives::LAPLACIAN).unwrap();
    for name in ["u", "du_drx", "du_dry", "du_drz", "laplacian_u"] {
        assert_eq!(answers.column(name).unwrap()[0], answers.column(name).unwrap()[1]);
    }
}

fn vertex_samples(surface: Surface, function: impl Fn(usize, [f64; 3]) -> f64) -> Samples {
    let points =
        (0..surface.vertices().len()).flat_map(|vertex| surface.vertex_point(vertex).to_array()).collect();
    let values =
        surface.vertices().iter().enumerate().map(|(vertex, &position)| function(vertex, position)).collect();
    Samples::new(Domain::Surface(Arc::new(surface)), points, values).unwrap()
}

/// A sphere of radius 50, far from the origin, with the harmonic x·y of its directions.
fn ball(with_triangles: bool) -> Samples {
    let mesh = Surface::Mesh(TriangleMesh::icosphere(3));
    let vertices = mesh.vertices().iter().map(|[x, y, z]| [50.0 * x, 50.0 * y, 50.0 * z + 4e6]).collect();
    let triangles = if with_triangles { mesh.triangles().to_vec() } else { Vec::new() };
    vertex_samples(Surface::new(vertices, triangles).unwrap(), |_, [x, y, _]| x * y / 2500.0)
}

#[test]
fn meshes_and_clouds_give_values_gradients_and_laplacians() {
    for (samples, tolerance) in [(ball(true), 0.03), (ball(false), 0.15)] {
        let field = msino::fit(&samples, &quick(300)).unwrap().field;
        let directions =
            Vec::from_iter(random_points(&sphere(1.0), 100, 0).as_chunks::<3>().0.iter().copied());
        let points =
            table("x y z", directions.iter().map(|[x, y, z]| vec![50.0 * x, 50.0 * y, 50.0 * z + 4e6]));
        let answers = field.predict_table(&points, Derivatives::LAPLACIAN).unwrap();
        let expected = |function: fn(f64, f64) -> f64| {
            Vec::from_iter(directions.iter().map(|&[x, y, _]| function(x, y)))
        };
        assert_close(answers.column("u").unwrap(), &expected(|x, y| x * y), 0.02, "values");
        assert_close(
            answers.column("du_dx").unwrap(),
            &expected(|x, y| (y - 2.0 * x * x * y) / 50.0),
            0.05,
            "gradients",
        );
        assert_close(
            answers.column("laplacian_u").unwrap(),
            &expected(|x, y| -6.0 * x * y / 2500.0),
            tolerance,
            "Laplacians",
        );
        assert!(field.predict_table(&points, EVERYTHING).unwrap_err().to_string().contains("no Hessian"));
    }
}

/// The β term scales a mode of eigenvalue ν by 1/(1 + βν²).
#[test]
fn beta_shrinks_a_harmonic_as_theory_says() {
    let mesh = ball(true);
    let smooth = Truth { domain: sphere(50.0), function: |p| p[0] * p[1] }.value_samples(2000, 0);
    for (samples, batch) in [(&mesh, 4096), (&mesh, 256), (&smooth, 4096)] {
        let beta = Some((2500.0f64 / 6.0).powi(2));
        let fit =
            msino::fit(samples, &Settings { beta, batch: Some(batch), validation: Some(0.0), ..quick(800) })
                .unwrap();
        let halves = Vec::from_iter(samples.values.iter().map(|value| value / 2.0));
        assert_close(
            &fit.field.predict(&samples.points, Derivatives::NONE).unwrap().values,
            &halves,
            0.08,
            &format!("{} in batches of {batch}", samples.domain.name()),
        );
    }
}

/// A network can fit so few samples exactly, with no Laplacian at any of them.
#[test]
fn beta_is_not_evaded_between_the_samples() {
    let vertices = TriangleMesh::icosphere(2).vertices().concat();
    let angles = Vec::from_iter((0..12).map(|step| f64::from(step) * std::f64::consts::TAU / 12.0));
    let cases: [(Domain, Function, _, f64, _, _); 5] = [
        (sphere(1.0), |p| p[0] * p[1], vertices.clone(), 6.0, 4096, 0.08),
        (sphere(1.0), |p| p[0] * p[1], vertices, 6.0, 32, 0.08),
        (Domain::Torus(Torus::new(1).unwrap()), |p| (2.0 * p[0]).sin(), angles, 4.0, 4096, 0.08),
        // On uneven samples, the modes are not quite orthogonal.
        (sphere(1.0), |p| p[0] * p[1], random_points(&sphere(1.0), 300, 0), 6.0, 4096, 0.15),
        (Domain::So3, |p| p[0] + p[5], random_points(&Domain::So3, 300, 0), 2.0, 4096, 0.15),
    ];
    for (domain, function, points, eigenvalue, batch, tolerance) in cases {
        let values = Truth { domain: domain.clone(), function }.values(&points);
        let halves = Vec::from_iter(values.iter().map(|value| value / 2.0));
        let (samples, beta) = (Samples::new(domain, points, values).unwrap(), Some(eigenvalue.powi(-2)));
        let settings = Settings { beta, batch: Some(batch), validation: Some(0.0), ..quick(800) };
        let field = msino::fit(&samples, &settings).unwrap().field;
        let found = field.predict(&samples.points, Derivatives::NONE).unwrap().values;
        assert_close(&found, &halves, tolerance, &format!("{} in batches of {batch}", samples.domain.name()));
    }
}

/// At the minimum the β term is at most a quarter of the values' mean square, which here is one.
#[test]
fn beta_holds_between_stations_and_between_times() {
    let mesh = Arc::new(Surface::Mesh(TriangleMesh::icosphere(2)));
    for space in [sphere(1.0), Domain::Surface(mesh.clone())] {
        let at = |seed: u64, times: &[f64]| {
            let places = random_points(&sphere(1.0), 30, seed);
            let places = places.as_chunks().0.iter().map(|&position| match space {
                Domain::Surface(_) => mesh.closest_point(position).0.to_array().to_vec(),
                _ => position.to_vec(),
            });
            Vec::from_iter(
                places.flat_map(|place| times.iter().flat_map(move |&time| [&place[..], &[time]].concat())),
            )
        };
        let (random, beta) = (&mut generator(0), 0.01);
        let values = Vec::from_iter((0..90).map(|_| noise(random)));
        let samples =
            Samples::new(Domain::WithTime(space.clone().into()), at(0, &[0.0, 1.0, 2.0]), values).unwrap();
        let settings =
            Settings { beta: Some(beta), balance_factors: false, validation: Some(0.0), ..quick(400) };
        let field = msino::fit(&samples, &settings).unwrap().field;
        let laplacians =
            field.predict(&at(1, &[0.5, 1.5]), Derivatives::LAPLACIAN).unwrap().laplacians.unwrap();
        let term = beta * laplacians.iter().map(|laplacian| laplacian * laplacian).sum::<f64>() / 60.0;
        assert!(term < 0.25, "{}: {term}", samples.domain.name());
    }
}

#[test]
fn eigenfunctions_let_sheets_that_nearly_touch_differ() {
    // A strip folded back on itself, 1e-5 apart, whose value grows along its length.
    let (along, across) = (41, 9);
    let position = |i: usize, j: usize| {
        [(i as f64 - 20.0).abs() / 20.0, j as f64 / 20.0, (i as f64 - 20.0).clamp(-1.0, 1.0) * 5e-6]
    };
    let vertices = (0..along * across).map(|at| position(at / across, at % across)).collect();
    let corners = (0..(along - 1) * across)
        .filter(|at| at % across + 1 < across)
        .map(|at| [at, at + 1, at + across + 1, at + across].map(|at| at as u32));
    let triangles = corners.flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    let samples =
        vertex_samples(Surface::new(vertices, triangles).unwrap(), |vertex, _| (vertex / across) as f64);
    let error = |encoding| {
        msino::fit(&samples, &Settings { encoding, ..quick(200) })
            .unwrap()
            .summary
            .validation
            .unwrap()
            .relative_rmse
            .unwrap()
    };
    assert!(error(Some(EncodingChoice::None)) > 0.8);
    assert!(error(Some(EncodingChoice::Eigenfunctions(8))) < 0.02);
    assert!(error(None) < 0.05, "the trials should find the eigenfunctions");
}

#[test]
fn time_has_no_preferred_unit() {
    let errors = [1.0, 86_400.0].map(|day| {
        let rows = |count, seed| {
            let random = &mut generator(seed);
            let rows = (0..count).map(|_| {
                let (lat, lon, time): (f64, f64, f64) = (
                    random.random_range(-80.0..80.0),
                    random.random_range(0.0..360.0),
                    random.random_range(0.0..4.0),
                );
                let (height, phase) = (lat.to_radians().cos(), lon.to_radians() - time);
                vec![lat, lon, (time + 2e4) * day, height * phase.sin(), -height * phase.cos() / day]
            });
            read(&table("lat lon time u du_dtime", rows))
        };
        msino::fit(&rows(600, 0), &quick(200))
            .unwrap()
            .field
            .evaluate(&rows(300, 1))
            .unwrap()
            .relative_rmse
            .unwrap()
    });
    assert!(errors[0] < 0.02 && (errors[1] / errors[0]).ln().abs() < 0.3, "{errors:?}");
}
