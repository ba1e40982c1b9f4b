//! `msino bench`: the time of one Adam step on the three-term loss.

use std::{
    io::{self, Write},
    time::Instant,
};

use anyhow::Result;
use burn::{
    nn::{Linear, LinearConfig},
    optim::{AdamConfig, GradientsParams},
    tensor::{DType, Device, Tensor, TensorData},
};
use clap::ValueEnum;
use msino::{
    DeviceChoice,
    geometry::{Manifold, So3, Sphere},
};
use msino_burn::{
    Adam, Architecture, Channels, FusedPasses, Jet, JetLayer, Optimizer, Passes, Precision, SobolevLabels,
    SobolevLoss, SobolevObjective, TensorPasses, WeightedTargets,
};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use serde::Serialize;

use super::Common;

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
enum Workload {
    /// Sphere, 3-64-64-64-1, batch 4,096
    Small,
    /// Sphere, 3-64-64-64-1, batch 262,144
    Large,
    /// Sphere, 3-128-128-128-128-1, batch 65,536
    Medium,
    /// Sphere, 3-256-256-256-256-1, batch 65,536
    Wide,
    /// SO(3), 9-64-64-64-3, batch 16,384
    Rotation,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// What to time [default: all]
    workloads: Vec<Workload>,
    /// Time a burn module of separate layers, under burn's autodiff and Adam
    #[arg(long)]
    layers: bool,
}

const LOSS: SobolevLoss = SobolevLoss { lambda: 0.1, beta: 1e-6 };
/// The samples on which the gradient is compared with `f64`.
const CHECKED_SAMPLES: usize = 4096;
const LEARNING_RATE: f64 = 1e-4;

#[derive(Serialize)]
struct Timing {
    workload: Workload,
    peer: &'static str,
    ms: f64,
    /// The relative error of the parameter gradient against `f64`.
    #[serde(skip_serializing_if = "Option::is_none")]
    gradient_error: Option<f64>,
}

/// Prints a line of JSON for each workload, with or without `--json`, as the peers' script does.
pub fn run(arguments: Arguments, common: &Common) -> Result<()> {
    let processor = common.open(DeviceChoice::Auto)?;
    let workloads =
        if arguments.workloads.is_empty() { Workload::value_variants() } else { &arguments.workloads };
    let steps = if processor.is_gpu && !processor.is_emulated { 50 } else { 2 };
    for &workload in workloads {
        let (batch, device) = (Batch::new(workload, &processor.device)?, &processor.device);
        let mixed = FusedPasses::new(batch.shape).with_precision(Precision::Mixed);
        let mut variants = vec![("msino f32", Some(FusedPasses::new(batch.shape)))];
        if arguments.layers {
            variants = vec![("msino layers f32", None)];
        } else if mixed.precision(batch.seeds.channels(), device) == Precision::Mixed {
            let split = FusedPasses::new(batch.shape).with_split_operands();
            variants.extend([("msino mixed", Some(mixed)), ("msino split f32", Some(split))]);
        }
        for (peer, passes) in variants {
            let mut step = passes
                .map_or_else(|| layered_step(batch.clone()), |passes| fused_step(batch.clone(), passes));
            let (ms, gradient_error) =
                (time(&mut step, steps, device)?, passes.map(|passes| batch.gradient_error(passes)));
            writeln!(
                io::stdout(),
                "{}",
                serde_json::to_string(&Timing { workload, peer, ms, gradient_error })?
            )?;
        }
    }
    Ok(())
}

fn labels<const D: usize>(shape: [usize; D], random: &mut ChaCha8Rng, device: &Device) -> Tensor<D> {
    let numbers = (0..shape.iter().product()).map(|_| random.random_range(-1.0f32..1.0));
    Tensor::from_data(TensorData::new(numbers.collect(), shape), device)
}

#[derive(Clone)]
struct Batch {
    shape: Architecture,
    seeds: Jet,
    labels: SobolevLabels,
}

impl Batch {
    fn new(workload: Workload, device: &Device) -> Result<Self> {
        let sphere = Sphere::new(2, 1.0)?;
        let (manifold, width, depth, outputs, batch): (&dyn Manifold, _, _, _, _) = match workload {
            Workload::Small => (&sphere, 64, 3, 1, 4096),
            Workload::Large => (&sphere, 64, 3, 1, 262_144),
            Workload::Medium => (&sphere, 128, 4, 1, 65_536),
            Workload::Wide => (&sphere, 256, 4, 1, 65_536),
            Workload::Rotation => (&So3, 64, 3, 3, 16_384),
        };
        let (random, channels) = (&mut ChaCha8Rng::seed_from_u64(0), Channels::all(manifold.dimension()));
        let mut points = vec![0.0; batch * manifold.point_length()];
        points.chunks_mut(manifold.point_length()).for_each(|point| manifold.sample(random, point));
        let shape =
            Architecture { width, depth, ..Architecture::new(manifold.embedding_dimension(), outputs) };
        let labels = SobolevLabels::new(labels([batch, outputs], random, device)).with_gradients(labels(
            [channels.tangents, batch, outputs],
            random,
            device,
        ));
        Ok(Self { shape, seeds: Jet::seeds(manifold, &points, channels, device), labels })
    }

    fn gradient_error(&self, passes: FusedPasses) -> f64 {
        let (channels, device) = (self.seeds.channels(), self.seeds.stack().device());
        let labels = LOSS.targets(&self.labels, channels);
        let stacks = [self.seeds.stack(), labels.targets, labels.weights]
            .map(|stack| stack.narrow(1, 0, CHECKED_SAMPLES));
        let parameters = first_parameters(self.shape, &device);
        let gradient =
            |passes: &dyn Passes, parameters: Tensor<1>, [seeds, targets, weights]: [Tensor<3>; 3]| {
                exact(
                    passes
                        .squared_loss(
                            &parameters,
                            &Jet::new(seeds, channels),
                            &WeightedTargets { targets, weights },
                        )
                        .1,
                )
            };
        let reference =
            gradient(&TensorPasses::new(self.shape), exact(parameters.clone()), stacks.clone().map(exact));
        let error = gradient(&passes, parameters, stacks) - reference.clone();
        (error.square().sum() / reference.square().sum()).sqrt().into_scalar()
    }
}

fn exact<const D: usize>(tensor: Tensor<D>) -> Tensor<D> {
    Tensor::from_data(tensor.into_data(), (&Device::flex(), DType::F64))
}

fn first_parameters(shape: Architecture, device: &Device) -> Tensor<1> {
    shape.initial_parameters(1.5, &mut ChaCha8Rng::seed_from_u64(1), device)
}

fn fused_step(Batch { shape, seeds, labels }: Batch, passes: FusedPasses) -> Box<dyn FnMut()> {
    let start = first_parameters(shape, &seeds.stack().device());
    let labels = LOSS.targets(&labels, seeds.channels());
    let objective = SobolevObjective { passes, seeds, labels, sparse_terms: Vec::new() };
    let mut adam = Adam::new(start, LEARNING_RATE);
    Box::new(move || adam.step(&objective, &objective, 1.0))
}

fn layered_step(Batch { shape, seeds, labels }: Batch) -> Box<dyn FnMut()> {
    let device = seeds.stack().device().autodiff();
    let widths = [vec![shape.inputs], vec![shape.width; shape.depth], vec![shape.outputs]].concat();
    let mut layers: Vec<Linear> =
        widths.windows(2).map(|pair| LinearConfig::new(pair[0], pair[1]).init(&device)).collect();
    let mut adam = AdamConfig::new().init();
    Box::new(move || {
        let first = layers[0].forward_jet(seeds.clone());
        let output = layers[1..].iter().fold(first, |jet, layer| layer.forward_jet(jet.sin()));
        let gradients = GradientsParams::from_grads(LOSS.forward(&output, &labels).backward(), &layers);
        layers = adam.step(LEARNING_RATE, std::mem::take(&mut layers), gradients);
    })
}

/// The median milliseconds of a step, over runs of `steps` that each wait for the device.
fn time(step: &mut dyn FnMut(), steps: usize, device: &Device) -> Result<f64> {
    let mut run = || {
        let start = Instant::now();
        (0..steps).for_each(|_| step());
        device.sync().map(|()| start.elapsed().as_secs_f64() * 1e3 / steps as f64)
    };

    run()?;
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < 3 || (start.elapsed().as_secs() < 2 && times.len() < 30) {
        times.push(run()?);
    }
    times.sort_by(f64::total_cmp);
    Ok((times[times.len() / 2] * 1e4).round() / 1e4)
}
