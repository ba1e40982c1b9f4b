//! Domains: saving them, adding time, and converting to and from their frames.

use std::sync::Arc;

use msino_geometry::{
    Domain, Embedding, Euclidean, Factor, Hyperbolic, Manifold, ManifoldError, Se3, So3, Sphere, Surface,
    Torus,
};

use crate::support::{assert_close, seeded, written};

fn with_time(domain: Domain) -> Domain {
    Domain::WithTime(Box::new(domain))
}

fn smooth_domains() -> Vec<Domain> {
    let spaces = [
        Domain::Sphere(Sphere::new(3, 2.5).unwrap()),
        Domain::So3,
        Domain::Se3(Se3::new(0.3).unwrap()),
        Domain::Torus(Torus::with_radii(vec![0.5, 2.0]).unwrap()),
        Domain::Hyperbolic(Hyperbolic::new(3).unwrap()),
        Domain::Euclidean(Euclidean::new(2).unwrap()),
    ];
    spaces.into_iter().flat_map(|space| [space.clone(), with_time(space)]).collect()
}

fn seeds_of(embedding: &dyn Embedding, point: &[f64]) -> Vec<f64> {
    let mut seeds = vec![f64::NAN; (embedding.dimension() + 2) * embedding.embedding_dimension()];
    embedding.seeds(point, &mut seeds);
    seeds
}

fn sample(manifold: &dyn Manifold) -> Vec<f64> {
    let mut point = vec![0.0; manifold.point_length()];
    manifold.sample(&mut seeded(5), &mut point);
    point
}

#[test]
fn a_reloaded_domain_has_the_seeds_of_its_manifold() {
    for domain in smooth_domains() {
        let reloaded: Domain = serde_json::from_str(&serde_json::to_string(&domain).unwrap()).unwrap();
        let manifold = domain.manifold().unwrap();
        let point = sample(&*manifold);
        assert_eq!(reloaded.name(), domain.name());
        assert_eq!(reloaded.factors(), manifold.factors());
        assert_eq!(seeds_of(&reloaded, &point), seeds_of(&*manifold, &point));
    }
}

#[test]
fn a_saved_domain_is_validated() {
    let cases = [
        (r#"{"sphere": {"dimension": 2, "radius": -1.0}}"#, "positive"),
        (r#"{"sphere": {"dimension": 0, "radius": 1.0}}"#, "dimension must be"),
        (r#"{"se3": {"length_scale": 0.0}}"#, "positive"),
        (r#"{"torus": {"radii": []}}"#, "dimension must be"),
        (r#"{"with_time": {"euclidean": {"dimension": 1000000000}}}"#, "dimension must be"),
    ];
    for (text, cause) in cases {
        let message = serde_json::from_str::<Domain>(text).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn time_is_the_last_factor() {
    let expected = [(0..3, 0..9), (3..6, 9..12), (6..7, 12..13)];
    let domain = with_time(Domain::Se3(Se3::new(1.0).unwrap()));
    assert_eq!(domain.factors(), expected.map(|(axes, coordinates)| Factor { axes, coordinates }));
}

#[test]
fn a_surface_takes_time_and_drops_normal_components() {
    let vertices = vec![[0.0, 0.0, 2.0], [1.0, 0.0, 2.0], [0.0, 1.0, 2.0]];
    let surface = Arc::new(Surface::new(vertices, vec![[0, 1, 2]]).unwrap());
    let point = [&surface.vertex_point(1).to_array()[..], &[9.0]].concat();
    let domain = with_time(Domain::Surface(surface));
    assert_eq!(domain.name(), "mesh × time");
    assert!(domain.surface().is_some() && domain.manifold().is_none());
    assert!(serde_json::to_string(&domain).is_err());
    assert_eq!(seeds_of(&domain, &point)[..4], [1.0, 0.0, 2.0, 9.0]);

    let frame = domain.frame(&point);
    let components = written::<3>(|out| frame.gradient_to_frame(&[1.0, 2.0, 3.0, 4.0], out));
    let tangential = written::<4>(|out| frame.gradient_from_frame(&components, out));
    assert_close(&tangential, &[1.0, 2.0, 0.0, 4.0], 1e-15);
}

/// How far each of the domain's axes moves from `from` to the nearby `to`.
fn displacement(domain: &Domain, from: &[f64], to: &[f64]) -> Vec<f64> {
    let mut along_axes: Vec<f64> = to.iter().zip(from).map(|(to, from)| to - from).collect();
    match domain.space() {
        Domain::Sphere(sphere) => {
            along_axes[..sphere.point_length()].iter_mut().for_each(|x| *x *= sphere.radius());
        }
        Domain::So3 | Domain::Se3(_) => {
            along_axes.splice(..9, written::<3>(|turn| So3.log(&from[..9], &to[..9], turn)));
        }
        _ => {}
    }
    along_axes
}

#[test]
fn frames_convert_velocities_and_gradients() {
    const STEP: f64 = 1e-8;
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    for domain in smooth_domains() {
        let manifold = domain.manifold().unwrap();
        let point = sample(&*manifold);
        let frame = domain.frame(&point);
        let wave = |count: usize, rate: f64| -> Vec<f64> {
            (1..=count).map(|index| (rate * index as f64).sin()).collect()
        };
        let (tangent, partials) = (wave(domain.dimension(), 1.0), wave(domain.axis_count(), 2.0));
        let short: Vec<f64> = tangent.iter().map(|x| STEP * x).collect();
        let moved = manifold.exp_batch(&point, &short).unwrap();
        let measured: Vec<f64> = displacement(&domain, &point, &moved).iter().map(|x| x / STEP).collect();

        let (mut along_axes, mut components) = (partials.clone(), tangent.clone());
        frame.vector_from_frame(&tangent, &mut along_axes);
        assert_close(&along_axes, &measured, 1e-6);
        frame.vector_to_frame(&measured, &mut components);
        assert_close(&components, &tangent, 1e-6);

        // A directional derivative is the same number in both descriptions.
        let derivative = dot(&partials, &measured);
        frame.gradient_to_frame(&partials, &mut components);
        assert_close(&[dot(&components, &tangent)], &[derivative], 1e-6);
        frame.gradient_from_frame(&components, &mut along_axes);
        assert_close(&[dot(&along_axes, &measured)], &[derivative], 1e-6);
    }
}

#[test]
fn east_raises_the_longitude_and_north_the_latitude() -> Result<(), ManifoldError> {
    const STEP: f64 = 1e-7;
    let sphere = Sphere::new(2, 1.0)?;
    for (latitude, longitude) in [(0.0, 0.0), (48.0, 11.0), (-33.0, -170.0), (-0.0, 90.0)] {
        let point = Sphere::point_from_lat_lon(latitude, longitude)?;
        let rates = Sphere::east_north(latitude, longitude)?.map(|direction| {
            let step = direction.map(|x| (STEP * x).to_radians());
            let moved = Sphere::lat_lon(&written(|to| sphere.exp(&point, &step, to)));
            [(moved.1 - longitude) * latitude.to_radians().cos() / STEP, (moved.0 - latitude) / STEP]
        });
        assert_close(rates.as_flattened(), &[1.0, 0.0, 0.0, 1.0], 1e-5);
    }
    Ok(())
}

#[test]
fn poles_and_the_date_line_are_single_places() -> Result<(), ManifoldError> {
    let at = Sphere::point_from_lat_lon;
    assert_eq!(at(90.0, 200.0)?.map(f64::to_bits), [0.0, 0.0, 1.0].map(f64::to_bits));
    assert_eq!(at(10.0, -180.0)?, at(10.0, 180.0)?);
    assert_eq!(at(10.0, 360.0)?, at(10.0, 0.0)?);
    let (pole, near) = (Sphere::east_north(-90.0, 40.0)?, Sphere::east_north(-89.999_999, 40.0)?);
    assert_close(pole.as_flattened(), near.as_flattened(), 1e-7);
    assert_eq!(at(90.5, 0.0), Err(ManifoldError::Latitude(90.5)));
    assert_eq!(at(0.0, f64::NAN), Err(ManifoldError::NotFinite));
    Ok(())
}
