//! Random fields with exact gradients, on every kind of domain.

use std::f64::consts::TAU;
use std::sync::Arc;

use msino_geometry::{Domain, Embedding, Euclidean, Hyperbolic, Se3, Sphere, Surface, Torus, TriangleMesh};
use msino_io::Samples;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::support::dot;

pub fn seeded(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

pub fn normal(rng: &mut ChaCha8Rng) -> f64 {
    (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt() * (TAU * rng.random::<f64>()).cos()
}

pub fn sphere() -> Domain {
    Domain::Sphere(Sphere::new(2, 1.0).unwrap())
}

pub fn poses() -> Domain {
    Domain::Se3(Se3::new(2.0).unwrap())
}

pub fn mesh() -> Domain {
    Domain::Surface(Arc::new(Surface::Mesh(TriangleMesh::icosphere(4))))
}

pub fn timed(space: Domain) -> Domain {
    Domain::WithTime(Box::new(space))
}

pub fn domains() -> [Domain; 10] {
    [
        sphere(),
        Domain::So3,
        poses(),
        mesh(),
        timed(sphere()),
        timed(mesh()),
        Domain::Torus(Torus::with_radii(vec![1.0, 0.5]).unwrap()),
        Domain::Hyperbolic(Hyperbolic::new(2).unwrap()),
        Domain::Euclidean(Euclidean::new(1).unwrap()),
        Domain::Sphere(Sphere::new(3, 1.5).unwrap()),
    ]
}

pub fn random_point(domain: &Domain, rng: &mut ChaCha8Rng) -> Vec<f64> {
    match domain {
        Domain::WithTime(space) => [random_point(space, rng), vec![rng.random_range(-1.0..1.0)]].concat(),
        Domain::Surface(surface) => {
            surface.vertex_point(rng.random_range(0..surface.vertices().len())).to_array().to_vec()
        }
        _ => {
            let mut point = vec![0.0; domain.point_length()];
            domain.manifold().unwrap().sample(rng, &mut point);
            point
        }
    }
}

/// tanh(gain · w)/gain, where w is a sum of plane waves in the embedding with variance 1.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub frequency: f64,
    pub gain: f64,
    pub seed: u64,
}

impl Field {
    pub fn smooth(seed: u64) -> Self {
        Self { frequency: 1.5, gain: 0.3, seed }
    }

    pub fn at_random(self, domain: &Domain, count: usize) -> Samples {
        let mut rng = seeded(self.seed + 1000);
        self.at(domain, (0..count).flat_map(|_| random_point(domain, &mut rng)).collect())
    }

    pub fn at(self, domain: &Domain, points: Vec<f64>) -> Samples {
        let (mut rng, width, dimension) =
            (seeded(self.seed), domain.embedding_dimension(), domain.dimension());
        let mut wave = |_| -> (Vec<f64>, f64) {
            let vector =
                (0..width).map(|_| normal(&mut rng) * self.frequency / (width as f64).sqrt()).collect();
            (vector, rng.random_range(0.0..TAU))
        };
        let waves: Vec<_> = (0..18).map(&mut wave).collect();
        let (mut values, mut gradients, mut seeds) = (vec![], vec![], vec![0.0; (dimension + 2) * width]);
        for point in points.chunks(domain.point_length()) {
            domain.seeds(point, &mut seeds);
            let turns: Vec<_> =
                waves.iter().map(|(vector, phase)| (dot(vector, &seeds) + phase).sin_cos()).collect();
            let level = self.gain * turns.iter().map(|turn| turn.0).sum::<f64>() / 3.0;
            values.push(level.tanh() / self.gain);
            for row in seeds.chunks(width).skip(1).take(dimension) {
                let slope: f64 =
                    waves.iter().zip(&turns).map(|(wave, turn)| turn.1 * dot(&wave.0, row)).sum();
                gradients.push(slope / 3.0 / level.cosh().powi(2));
            }
        }
        Samples::new(domain.clone(), points, values).unwrap().with_gradients(gradients).unwrap()
    }
}

/// Adds noise to the values and to the gradients, as shares of their standard deviations.
pub fn noisy(mut samples: Samples, shares: [f64; 2], seed: u64) -> Samples {
    let mut rng = seeded(seed + 2000);
    for (numbers, share) in [&mut samples.values, samples.gradients.as_mut().unwrap()].into_iter().zip(shares)
    {
        let count = numbers.len() as f64;
        let deviation =
            (dot(numbers, numbers) / count - (numbers.iter().sum::<f64>() / count).powi(2)).max(0.0).sqrt();
        numbers.iter_mut().for_each(|number| *number += share * deviation * normal(&mut rng));
    }
    samples
}

/// Changes each row's gradient, given its point.
pub fn relabelled(samples: &Samples, mut change: impl FnMut(&[f64], &mut [f64])) -> Samples {
    let mut changed = samples.clone();
    let gradients = changed.gradients.as_mut().unwrap().chunks_mut(samples.domain.dimension());
    samples
        .points
        .chunks(samples.domain.point_length())
        .zip(gradients)
        .for_each(|(point, gradient)| change(point, gradient));
    changed
}

pub fn times(samples: &Samples, factor: f64) -> Samples {
    relabelled(samples, |_, gradient| gradient.iter_mut().for_each(|label| *label *= factor))
}
