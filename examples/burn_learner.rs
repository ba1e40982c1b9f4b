//! The Sobolev loss and its metrics under burn's `Learner` and Adam. It needs the `train` feature.

use std::error::Error;

use burn::{
    data::{
        dataloader::{DataLoaderBuilder, batcher::Batcher},
        dataset::InMemDataset,
    },
    optim::AdamConfig,
    prelude::*,
    train::{InferenceStep, Learner, SupervisedTraining, TrainOutput, TrainStep, metric::LossMetric},
};
use msino_burn::{
    Architecture, Channels, Jet, JetLayer, JetNetwork, SobolevLabels, SobolevLoss, SobolevMetric,
    SobolevOutput,
};
use msino_geometry::{Manifold, Sphere};
use rand::{SeedableRng, rngs::StdRng};

type Batch = (Jet, SobolevLabels);

/// Labels points of the sphere with the values and gradients of xy + z.
struct Labeller(Sphere);

impl Batcher<[f64; 3], Batch> for Labeller {
    fn batch(&self, points: Vec<[f64; 3]>, device: &Device) -> Batch {
        let seeds = Jet::seeds(&self.0, points.as_flattened(), Channels::gradient(2), device);
        let [x, y, z] = [0, 1, 2].map(|axis| seeds.clone().narrow(axis, 1));
        (seeds, SobolevLabels::from_jet(&(x * y + z)))
    }
}

#[derive(Module, Debug)]
struct Model {
    field: JetNetwork,
}

impl InferenceStep for Model {
    type Input = Batch;
    type Output = SobolevOutput;

    fn step(&self, (seeds, labels): Batch) -> SobolevOutput {
        SobolevOutput::new(SobolevLoss { lambda: 0.5, beta: 0.0 }, &self.field.forward_jet(seeds), &labels)
    }
}

impl TrainStep for Model {
    type Input = Batch;
    type Output = SobolevOutput;

    fn step(&self, batch: Batch) -> TrainOutput<SobolevOutput> {
        let output = InferenceStep::step(self, batch);
        TrainOutput::new(self, output.loss.backward(), output)
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let (sphere, device, mut random) =
        (Sphere::new(2, 1.0)?, Device::flex().autodiff(), StdRng::seed_from_u64(0));
    let mut points = vec![[0.0; 3]; 1152];
    points.iter_mut().for_each(|point| sphere.sample(&mut random, point));
    let held_back = points.split_off(1024);
    let [training, validation] = [points, held_back.clone()].map(|points| {
        DataLoaderBuilder::new(Labeller(sphere)).batch_size(128).build(InMemDataset::new(points))
    });

    let model = Model { field: Architecture::new(3, 1).init(1.0, &mut random, &device) };
    let folder = tempfile::tempdir()?;
    let trained = SupervisedTraining::new(folder.path(), training, validation)
        .metrics((LossMetric::new(), SobolevMetric::value(), SobolevMetric::gradient()))
        .num_epochs(15)
        .summary()
        .launch(Learner::new(model, AdamConfig::new().init(), 3e-3));

    let output = InferenceStep::step(&trained.model, Labeller(sphere).batch(held_back, &Device::flex()));
    assert!(output.loss.into_scalar::<f32>() < 1e-2);
    Ok(())
}
