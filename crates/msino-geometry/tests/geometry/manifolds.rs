//! Closed forms, awkward points and refusals that the property suite does not reach.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, PI};

use msino_geometry::{Euclidean, Hyperbolic, Manifold, ManifoldError, Product, Se3, So3, Sphere, Torus};

use crate::support::{assert_close, seeded, written};

#[test]
fn constants_match_their_closed_forms() -> Result<(), ManifoldError> {
    let globe_and_line = Product::new(vec![Box::new(Sphere::new(2, 1.0)?), Box::new(Euclidean::LINE)])?;
    let rotations = PI / 4.0 / (PI / 4.0).sin();
    // C on a ball of radius 10, and P on a region of diameter 4.
    let cases: [(&dyn Manifold, [f64; 2]); 8] = [
        (&Sphere::new(2, 3.0)?, [FRAC_PI_2, 3.0 * FRAC_1_SQRT_2]),
        (&Sphere::new(1, 3.0)?, [1.0, 3.0]),
        (&So3, [rotations, FRAC_1_SQRT_2]),
        (&Se3::new(2.0)?, [rotations, 4.0 / PI]),
        (&Torus::with_radii(vec![1.0, 5.0])?, [1.0, 5.0]),
        (&Euclidean::new(3)?, [1.0, 4.0 / PI]),
        (&Hyperbolic::new(3)?, [10.0_f64.sinh() / 10.0, 4.0 / PI * 2.0_f64.cosh()]),
        (&globe_and_line, [FRAC_PI_2, 4.0 / PI]),
    ];
    for (manifold, expected) in cases {
        let found = [manifold.curvature_constant(10.0), manifold.poincare_constant(4.0)];
        assert_close(&found, &expected, 1e-12);
        assert_eq!(manifold.curvature_constant(0.0), 1.0);
    }
    assert_eq!(Euclidean::LINE.curvature_constant(f64::INFINITY), 1.0);
    assert_eq!(Hyperbolic::new(2)?.curvature_constant(f64::INFINITY), f64::INFINITY);
    Ok(())
}

/// Under the uniform measure every eigenfunction but the constant has mean zero.
#[test]
fn closed_manifolds_are_sampled_uniformly() -> Result<(), ManifoldError> {
    const COUNT: usize = 20_000;
    let closed: [&dyn Manifold; 3] = [&Sphere::new(3, 2.0)?, &So3, &Torus::new(2)?];
    for manifold in closed {
        let (mut rng, mut point) = (seeded(0), vec![0.0; manifold.point_length()]);
        let mut means = [0.0; 3];
        for _ in 0..COUNT {
            manifold.sample(&mut rng, &mut point);
            for (mean, known) in means.iter_mut().zip(manifold.known_eigenfunctions(&point)) {
                *mean += known.value / COUNT as f64;
            }
        }
        assert_close(&means, &[0.0; 3], 4.0 / (COUNT as f64).sqrt());
    }
    Ok(())
}

#[test]
fn transport_around_an_octant_turns_by_its_area() {
    let sphere = Sphere::new(2, 5.0).unwrap();
    let corners = [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    let carried = corners.windows(2).fold([1.0, 0.0], |vector, edge| {
        written(|carried| sphere.transport(&edge[0], &edge[1], &vector, carried))
    });
    assert_close(&carried, &[0.0, 1.0], 1e-15);
}

#[test]
fn the_sphere_is_right_at_and_near_equal_and_opposite_points() {
    let sphere = Sphere::new(2, 1.0).unwrap();
    for from in [[0.0, 0.0, 1.0], [0.0, 0.0, -1.0], [0.6, -0.8, 0.0], [0.36, 0.48, -0.8]] {
        let at_angle = |angle: f64| written::<3>(|to| sphere.exp(&from, &[0.0, angle], to));
        let opposite = from.map(|x| -x);
        let near = [1e-9, PI - 1e-7].map(|angle| (angle, at_angle(angle)));
        for (angle, to) in [(0.0, from), (PI, opposite), near[0], near[1]] {
            assert_close(&[sphere.distance(&from, &to)], &[angle], 1e-15);
            let tangent = written::<2>(|tangent| sphere.log(&from, &to, tangent));
            assert_close(&written::<3>(|to| sphere.exp(&from, &tangent, to)), &to, 1e-15);
            let [x, y] = written(|carried| sphere.transport(&from, &to, &[0.6, 0.8], carried));
            assert_close(&[x.hypot(y)], &[1.0], 1e-15);
        }
    }
}

#[test]
fn hyperbolic_distance_from_the_origin_is_twice_artanh() {
    let distance = Hyperbolic::new(2).unwrap().distance(&[0.0, 0.0], &[0.3, 0.4]);
    assert_close(&[distance], &[3.0_f64.ln()], 1e-15);
}

#[test]
fn the_torus_takes_the_short_way_round() {
    let torus = Torus::with_radii(vec![1.0, 2.0]).unwrap();
    let tangent = written::<2>(|tangent| torus.log(&[3.0, -3.0], &[-3.0, 3.0], tangent));
    assert_close(&tangent, &[2.0 * PI - 6.0, 12.0 - 4.0 * PI], 1e-15);
    let mut point = [PI, 0.25 - 6.0 * PI];
    torus.project(&mut point).unwrap();
    assert_close(&point, &[-PI, 0.25], 1e-14);
}

#[test]
fn batches_match_single_calls_and_refuse_ragged_input() {
    let (poses, mut rng) = (Se3::new(2.0).unwrap(), seeded(1));
    let mut draw =
        || -> Vec<[f64; 12]> { (0..3000).map(|_| written(|point| poses.sample(&mut rng, point))).collect() };
    let (from, to) = (draw(), draw());
    let tangents = poses.log_batch(from.as_flattened(), to.as_flattened()).unwrap();
    let last = written::<6>(|tangent| poses.log(&from[2999], &to[2999], tangent));
    assert_eq!(tangents[2999 * 6..], last);
    let reached = poses.exp_batch(from.as_flattened(), &tangents).unwrap();
    assert_close(&reached, to.as_flattened(), 1e-14);

    assert_eq!(poses.exp_batch(&[], &[]), Ok(vec![]));
    for (points, tangents) in [(&from[0][..], &tangents[..7]), (&from[0][..11], &tangents[..6])] {
        let refusal = poses.exp_batch(points, tangents);
        assert!(matches!(refusal, Err(ManifoldError::WrongLength { .. })));
    }
}

#[test]
fn points_are_cleaned_up_or_refused() -> Result<(), ManifoldError> {
    let (sphere, ball) = (Sphere::new(2, 1.0)?, Hyperbolic::new(2)?);
    for size in [1e-310, 6371.0, 1e300] {
        let mut point = [3.0 * size, 0.0, -4.0 * size];
        sphere.project(&mut point)?;
        assert_close(&point, &[0.6, 0.0, -0.8], 1e-13);
    }
    assert_eq!(sphere.project(&mut [0.0; 3]), Err(ManifoldError::ZeroVector));
    assert_eq!(ball.project(&mut [0.0, 1.0]), Err(ManifoldError::OutsideBall { norm: 1.0 }));

    let pair = Product::new(vec![Box::new(sphere), Box::new(ball)])?;
    let all: [&dyn Manifold; 7] =
        [&sphere, &ball, &pair, &So3, &Se3::new(1.0)?, &Torus::new(2)?, &Euclidean::LINE];
    for manifold in all {
        let mut point = vec![f64::NAN; manifold.point_length()];
        assert_eq!(manifold.project(&mut point), Err(ManifoldError::NotFinite));
        let refusal = manifold.project(&mut point[1..]);
        assert!(matches!(refusal, Err(ManifoldError::WrongLength { .. })));
    }
    Ok(())
}

#[test]
fn senseless_parameters_are_refused() {
    for dimension in [0, 1025, usize::MAX] {
        assert!(Sphere::new(dimension, 1.0).is_err());
        assert!(Torus::new(dimension).is_err());
        assert!(Hyperbolic::new(dimension).is_err());
        assert!(Euclidean::new(dimension).is_err());
    }
    for length in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(Sphere::new(2, length).is_err());
        assert!(Se3::new(length).is_err());
        assert!(Torus::with_radii(vec![1.0, length]).is_err());
    }
    assert!(Product::new(Vec::new()).is_err());
}
