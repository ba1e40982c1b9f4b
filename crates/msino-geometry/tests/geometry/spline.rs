//! Kernel regression, against closed forms on the sphere.

use msino_geometry::{Embedding, Manifold, Sphere, Spline, SplineData, SplineShape};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

/// The seeds `[count, 4, 3]` of random points, and the jets `[count, 4]` of x·y + z/2 there.
fn saddle(count: usize, seed: u64) -> (Vec<f32>, Vec<f64>) {
    let (sphere, random) = (Sphere::new(2, 1.0).unwrap(), &mut ChaCha8Rng::seed_from_u64(seed));
    let (mut seeds, mut jets) = (Vec::new(), Vec::new());
    for _ in 0..count {
        let (mut point, mut rows) = ([0.0; 3], [0.0; 12]);
        sphere.sample(random, &mut point);
        sphere.seeds(&point, &mut rows);
        let [x, y, z] = point;
        let slope = |e: &[f64]| y * e[0] + x * e[1] + 0.5 * e[2];
        jets.extend([x * y + 0.5 * z, slope(&rows[3..]), slope(&rows[6..]), -6.0 * x * y - z]);
        seeds.extend(rows.map(|number| number as f32));
    }
    (seeds, jets)
}

struct Labelled {
    seeds: Vec<f32>,
    labels: Vec<f32>,
    weights: Vec<f32>,
}

impl Labelled {
    /// Values and gradients, with uniform noise of these sizes.
    fn new(count: usize, noise: [f64; 3]) -> Self {
        let ((seeds, jets), mut random) = (saddle(count, 0), ChaCha8Rng::seed_from_u64(1));
        let labels = jets.chunks(4).flat_map(|jet| jet.iter().zip(noise));
        Self {
            seeds: seeds.chunks(12).flat_map(|rows| rows[..9].to_vec()).collect(),
            labels: labels
                .map(|(label, size)| (label + size * random.random_range(-1.0..1.0)) as f32)
                .collect(),
            weights: vec![1.0; count],
        }
    }

    fn data(&self) -> SplineData<'_> {
        SplineData { seeds: &self.seeds, labels: &self.labels, weights: &self.weights }
    }

    /// The root mean square errors of the value, each tangent and the Laplacian at fresh points.
    fn errors(&self) -> [f64; 4] {
        let (shape, order) =
            (SplineShape::choose(self.data(), &|| true).unwrap(), Vec::from_iter(0..self.weights.len()));
        let [spline, _] = Spline::fit(self.data(), &shape, &order, 0, &|| true).unwrap();
        let (seeds, truth) = saddle(101, 2);
        let jets = spline.jets(&seeds, 3, 2, true);
        [0, 1, 2, 3].map(|channel| {
            let squares = jets.iter().zip(&truth).skip(channel).step_by(4).map(|(a, b)| (a - b).powi(2));
            (squares.sum::<f64>() / 101.0).sqrt()
        })
    }
}

#[test]
fn exact_labels_give_the_value_the_gradient_and_the_laplacian() {
    let mut labelled = Labelled::new(300, [0.0; 3]);
    labelled.labels.iter_mut().step_by(7).for_each(|label| *label = f32::NAN);
    let errors = labelled.errors();
    assert!(errors.iter().zip([1e-6, 1e-5, 1e-5, 1e-4]).all(|(error, bound)| *error < bound), "{errors:?}");
}

#[test]
fn each_kind_of_label_is_trusted_as_far_as_its_noise_allows() {
    for noise in [[0.3, 1e-3, 1e-3], [1e-2, 10.0, 10.0]] {
        let error = Labelled::new(150, noise).errors()[0];
        assert!(error < 0.5 * noise[0] / 3f64.sqrt(), "{error} under {noise:?}");
    }
}

#[test]
fn noisy_gradients_cost_under_a_tenth_of_the_error_without_them() {
    for count in [100, 200] {
        let [without, errors @ ..] =
            [f64::NAN, 0.1, 1.0, 10.0].map(|noise| Labelled::new(count, [0.01, noise, noise]).errors()[0]);
        assert!(errors.iter().all(|&error| error < 1.1 * without), "{errors:?} against {without}");
    }
}

#[test]
fn a_light_sample_counts_for_little() {
    let mut labelled = Labelled::new(80, [0.01; 3]);
    (labelled.labels[0], labelled.weights[0]) = (5.0, 1e-6);
    assert!(labelled.errors()[0] < 0.005);
}

#[test]
fn the_second_spline_is_that_of_the_samples_that_are_not_held() {
    let labelled = Labelled::new(100, [0.1; 3]);
    let (shape, order) =
        (SplineShape::choose(labelled.data(), &|| true).unwrap(), Vec::from_iter((0..100).rev()));
    let [whole, without] = Spline::fit(labelled.data(), &shape, &order, 30, &|| true).unwrap();
    let [fewer, _] = Spline::fit(labelled.data(), &shape, &order[..70], 0, &|| true).unwrap();
    let [whole, without, fewer] =
        [whole, without, fewer].map(|spline| spline.jets(&[0.0, 0.6, 0.8], 3, 0, false)[0]);
    assert!((without - fewer).abs() < 1e-8 && (whole - fewer).abs() > 1e-6, "{whole} {without} {fewer}");
}

#[test]
fn it_gives_up_when_told_to_or_without_labels() {
    let mut labelled = Labelled::new(10, [0.0; 3]);
    let shape = SplineShape::choose(labelled.data(), &|| true).unwrap();
    assert!(SplineShape::choose(labelled.data(), &|| false).is_none());
    assert!(Spline::fit(labelled.data(), &shape, &[0, 1], 0, &|| false).is_none());
    labelled.labels.fill(f32::NAN);
    assert!(SplineShape::choose(labelled.data(), &|| true).is_none());
}
