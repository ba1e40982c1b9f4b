use msino::{
    Derivatives, DeviceChoice, Domain, EncodingChoice, Field, Processor, Reading, Samples, Settings, Table,
    geometry::{Embedding, Sphere},
};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

/// A small network with nothing left to trials.
pub fn quick(steps: usize) -> Settings {
    Settings {
        device: DeviceChoice::Cpu,
        width: Some(32),
        depth: Some(3),
        frequency: Some(1.5),
        encoding: Some(EncodingChoice::None),
        batch: Some(4096),
        networks: Some(1),
        max_steps: Some(steps),
        ..Settings::default()
    }
}

/// A GPU. A software driver counts only under `MSINO_TEST_GPU`, which also makes it required.
pub fn gpu() -> Option<Processor> {
    let required = std::env::var_os("MSINO_TEST_GPU").is_some();
    let gpu = Processor::gpus().into_iter().find(|gpu| required || !gpu.is_emulated);
    assert!(gpu.is_some() || !required, "MSINO_TEST_GPU is set, but there is no adapter");
    gpu
}

pub fn generator(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// Noise of unit variance.
pub fn noise(random: &mut ChaCha8Rng) -> f64 {
    (0..3).map(|_| random.random_range(-1.0..1.0)).sum()
}

pub fn sphere(radius: f64) -> Domain {
    Domain::Sphere(Sphere::new(2, radius).unwrap())
}

pub fn random_points(domain: &Domain, count: usize, seed: u64) -> Vec<f64> {
    let (manifold, random) = (domain.manifold().unwrap(), &mut generator(seed));
    let mut points = vec![0.0; count * domain.point_length()];
    points.chunks_mut(domain.point_length()).for_each(|point| manifold.sample(random, point));
    points
}

pub type Function = fn(&[f64]) -> f64;

/// A function with its derivatives, which are finite differences along geodesics.
pub struct Truth {
    pub domain: Domain,
    pub function: Function,
}

/// x·y + z/2 on a sphere of this radius: harmonics of degrees two and one.
pub fn saddle(radius: f64) -> Truth {
    Truth { domain: sphere(radius), function: |point| point[0] * point[1] + 0.5 * point[2] }
}

impl Truth {
    /// The function after moving from `point` by the sum of these (axis, distance) steps.
    fn at(&self, point: &[f64], steps: &[(usize, f64)]) -> f64 {
        let (mut tangent, mut reached) = (vec![0.0; self.domain.dimension()], point.to_vec());
        steps.iter().for_each(|&(axis, distance)| tangent[axis] += distance);
        self.domain.manifold().unwrap().exp(point, &tangent, &mut reached);
        (self.function)(&reached)
    }

    fn step(&self) -> f64 {
        1e-4 * if let Domain::Sphere(sphere) = &self.domain { sphere.radius() } else { 1.0 }
    }

    fn each(&self, points: &[f64], count: usize, entry: impl Fn(&[f64], usize) -> f64) -> Vec<f64> {
        let rows = points.chunks(self.domain.point_length());
        rows.flat_map(|point| Vec::from_iter((0..count).map(|index| entry(point, index)))).collect()
    }

    pub fn values(&self, points: &[f64]) -> Vec<f64> {
        self.each(points, 1, |point, _| (self.function)(point))
    }

    pub fn gradients(&self, points: &[f64]) -> Vec<f64> {
        let h = self.step();
        self.each(points, self.domain.dimension(), |point, axis| {
            (self.at(point, &[(axis, h)]) - self.at(point, &[(axis, -h)])) / (2.0 * h)
        })
    }

    pub fn hessians(&self, points: &[f64]) -> Vec<f64> {
        let (h, dimension) = (self.step(), self.domain.dimension());
        self.each(points, dimension * dimension, |point, entry| {
            let at = |first: f64, second: f64| {
                self.at(point, &[(entry / dimension, first), (entry % dimension, second)])
            };
            (at(h, h) - at(h, -h) - at(-h, h) + at(-h, -h)) / (4.0 * h * h)
        })
    }

    pub fn laplacians(&self, points: &[f64]) -> Vec<f64> {
        let dimension = self.domain.dimension();
        self.hessians(points)
            .chunks(dimension * dimension)
            .map(|matrix| matrix.iter().step_by(dimension + 1).sum())
            .collect()
    }

    pub fn value_samples(&self, count: usize, seed: u64) -> Samples {
        let points = random_points(&self.domain, count, seed);
        Samples::new(self.domain.clone(), points.clone(), self.values(&points)).unwrap()
    }

    pub fn samples(&self, count: usize, seed: u64) -> Samples {
        let samples = self.value_samples(count, seed);
        let gradients = self.gradients(&samples.points);
        samples.with_gradients(gradients).unwrap()
    }

    /// The field's relative error at fresh points.
    pub fn error(&self, field: &Field) -> f64 {
        field.evaluate(&self.value_samples(500, 99)).unwrap().relative_rmse.unwrap()
    }

    pub fn fit_error(&self, samples: &Samples, settings: &Settings) -> f64 {
        self.error(&msino::fit(samples, settings).unwrap().field)
    }
}

pub const EVERYTHING: Derivatives = Derivatives { hessian: true, ..Derivatives::LAPLACIAN };

/// A table with these space-separated column names.
pub fn table(names: &str, rows: impl IntoIterator<Item = Vec<f64>>) -> Table {
    let rows = Vec::from_iter(rows);
    let columns =
        names.split(' ').enumerate().map(|(index, name)| (name, rows.iter().map(|row| row[index]).collect()));
    Table::from_columns(columns).unwrap()
}

pub fn read(table: &Table) -> Samples {
    Samples::from_table(table, &Reading::default()).unwrap().0
}

/// The error's length, over the expected vector's, is within `tolerance`.
#[track_caller]
pub fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64, what: &str) {
    assert_eq!(actual.len(), expected.len(), "{what}");
    let error: f64 = actual.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    let relative = (error / expected.iter().map(|number| number * number).sum::<f64>()).sqrt();
    assert!(relative <= tolerance, "{what}: relative error {relative:e}");
}
