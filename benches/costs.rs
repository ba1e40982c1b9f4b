//! Times the parts of training and prediction on the CPU, printing one JSON line for each.
//!
//! `cargo bench --bench costs [-- optimizer|laplacian|sparse|predict|shapes …]`. `cost_peers.py` runs
//! the peers beside it and prints the tables.

use std::{error::Error, hint::black_box, time::Instant};

use burn::tensor::{Device, Tensor};
use msino::{Derivatives, DeviceChoice, Domain, EncodingChoice, Field, Samples, Settings};
use msino_burn::*;
use msino_geometry::{Embedding, Manifold, Se3, So3, Sphere, Surface, TriangleMesh};
use rand::{SeedableRng, rngs::ChaCha8Rng};
use serde_json::json;

type Outcome = Result<(), Box<dyn Error>>;
type Group = fn() -> Outcome;
type Step<'a> = &'a mut dyn FnMut();

/// A mesh of 163,842 vertices.
const SUBDIVISIONS: usize = 7;

fn main() -> Outcome {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let groups: [(&str, Group); 5] = [
        ("optimizer", optimizer),
        ("laplacian", laplacian),
        ("sparse", sparse),
        ("predict", predict),
        ("shapes", shapes),
    ];
    let mut chosen =
        groups.into_iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name));
    chosen.try_for_each(|(_, group)| group())
}

/// The median milliseconds of each, run in turn so that they meet the same machine.
fn time<const N: usize>(rounds: usize, mut runs: [Step; N]) -> [f64; N] {
    let mut times = [(); N].map(|()| Vec::new());
    for _ in 0..=rounds {
        for (run, times) in runs.iter_mut().zip(&mut times) {
            let start = Instant::now();
            run();
            times.push(start.elapsed().as_secs_f64() * 1e3);
        }
    }
    times.map(|mut times| {
        times[1..].sort_by(f64::total_cmp);
        times[1 + rounds / 2]
    })
}

fn points(manifold: &dyn Manifold, count: usize) -> Vec<f64> {
    let (mut points, mut random) = (vec![0.0; count * manifold.point_length()], ChaCha8Rng::seed_from_u64(0));
    points.chunks_mut(manifold.point_length()).for_each(|point| manifold.sample(&mut random, point));
    points
}

fn network(space: &dyn Embedding, width: usize, depth: usize) -> (Architecture, Tensor<1>) {
    let shape = Architecture { width, depth, ..Architecture::new(space.embedding_dimension(), 1) };
    (shape, shape.initial_parameters(2.0, &mut ChaCha8Rng::seed_from_u64(0), &Device::flex()))
}

fn objective(shape: Architecture, seeds: Jet) -> SobolevObjective<FusedPasses> {
    let labels = SobolevLabels::from_jet(&(seeds.clone().sum() * 5.0).sin());
    let labels = SobolevLoss { lambda: 0.1, beta: 1e-6 }.targets(&labels, seeds.channels());
    SobolevObjective { passes: FusedPasses::new(shape), seeds, labels, sparse_terms: Vec::new() }
}

/// Ten `metric` steps, so one refresh, against ten of Adam. The cap's sample is the one that `fit` takes.
fn optimizer() -> Outcome {
    let sphere = Sphere::new(2, 1.0)?;
    let poses = Se3::new(1.0)?;
    let cases: [(&dyn Manifold, _, _, _, _); 7] = [
        (&sphere, 64, 3, 256, true),
        (&sphere, 64, 3, 4096, true),
        (&So3, 64, 3, 16384, true),
        (&sphere, 128, 4, 8192, true),
        (&sphere, 64, 3, 4096, false),
        (&poses, 64, 3, 4096, false),
        (&poses, 64, 3, 1024, false),
    ];
    for (manifold, width, depth, batch, laplacian) in cases {
        let ((shape, start), channels) =
            (network(manifold, width, depth), Channels { tangents: manifold.dimension(), laplacian });
        let sampled = SpectralCap::sample_size(batch, channels.count());
        let [whole, sample] = [batch, sampled.unwrap_or(batch)].map(|count| {
            objective(shape, Jet::seeds(manifold, &points(manifold, count), channels, &Device::flex()))
        });
        let (mut adam, mut metric) =
            (Adam::new(start.clone(), 1e-4), MetricDescent::new(start, Batching::Full, 0));
        let sample = if sampled.is_some() { &sample } else { &whole };
        let ten = |optimizer: &mut dyn Optimizer| (0..10).for_each(|_| optimizer.step(&whole, sample, 1.0));
        let [plain, capped] =
            time(((1 << 16) / batch).max(9), [&mut || ten(&mut adam), &mut || ten(&mut metric)]);
        let case = format!(
            "{}-{width}×{depth}-1, batch {batch}{}",
            shape.inputs,
            if laplacian { "" } else { ", no Laplacian" }
        );
        println!(
            "{}",
            json!({ "group": "optimizer", "case": case, "ms": capped / 10.0, "base_ms": plain / 10.0 })
        );
    }
    Ok(())
}

/// A full-batch gradient of the `medium` network with gradient labels, with and without the β term.
fn laplacian() -> Outcome {
    let (surface, device) = (Surface::Mesh(TriangleMesh::icosphere(SUBDIVISIONS)), Device::flex());
    let ((shape, parameters), vertices) = (network(&surface, 128, 4), surface.vertices().len());
    let plain = objective(shape, Jet::at_vertices(&surface, Channels::gradient(2), &device));
    let mut smooth = plain.clone();
    smooth.sparse_terms.push(SparseTerm {
        seeds: plain.seeds.value_jet(),
        operator: SparseOperator::new(&LaplacianRegularizer::matrix(&surface, 1e-6), &device),
        targets: Tensor::zeros([vertices, 1], &device),
        weights: Tensor::ones([vertices, 1], &device),
        shared: Some(KeptValues::default()),
    });
    let [without, with] =
        time(25, [&mut || drop(plain.gradient(&parameters)), &mut || drop(smooth.gradient(&parameters))]);
    println!(
        "{}",
        json!({ "group": "laplacian", "case": format!("{vertices} vertices"), "ms": with, "base_ms": without })
    );
    Ok(())
}

/// The product and its backward pass, through autodiff. The matrix goes to the peer as a file.
fn sparse() -> Outcome {
    let (surface, device) = (Surface::Mesh(TriangleMesh::icosphere(SUBDIVISIONS)), Device::flex());
    let (matrix, operator) = (surface.laplacian(), SparseOperator::new(surface.laplacian(), &device));
    if let Some(path) = std::env::var_os("MSINO_BENCH_MATRIX") {
        let entries = (0..matrix.rows())
            .flat_map(|row| matrix.row(row).map(move |(column, value)| [row as f64, column as f64, value]));
        std::fs::write(path, entries.flatten().flat_map(f64::to_le_bytes).collect::<Vec<u8>>())?;
    }
    for width in [1, 16] {
        let values = Tensor::<2>::ones([matrix.rows(), width], &device.clone().autodiff()).require_grad();
        let [ms] = time(
            41,
            [&mut || drop(black_box(values.grad(&operator.apply(values.clone()).sum().backward())))],
        );
        println!("{}", json!({ "group": "sparse", "case": width, "ms": ms }));
    }
    Ok(())
}

/// Values and gradients at a million points of the sphere, from `f64` points to `f64` answers.
fn predict() -> Outcome {
    let sphere = Sphere::new(2, 1.0)?;
    let samples =
        Samples::new(Domain::Sphere(sphere), points(&sphere, 100), (0..100).map(f64::from).collect())?;
    let queries = points(&sphere, 1_000_000);
    let [small, medium] = [(64, 3), (128, 4)].map(|(width, depth)| {
        let settings = Settings {
            device: DeviceChoice::Cpu,
            width: Some(width),
            depth: Some(depth),
            encoding: Some(EncodingChoice::None),
            validation: Some(0.0),
            max_steps: Some(1),
            ..Settings::default()
        };
        msino::fit(&samples, &settings).map(|fit| fit.field)
    });
    let (small, medium) = (small?, medium?);
    let run = |field: &Field| drop(black_box(field.predict(&queries, Derivatives::GRADIENT)));
    let times = time(15, [&mut || run(&small), &mut || run(&medium)]);
    for (workload, ms) in ["small", "medium"].into_iter().zip(times) {
        println!("{}", json!({ "group": "predict", "case": workload, "ms": ms }));
    }
    Ok(())
}

/// The gradient's rate of arithmetic on odd shapes, each between two round ones.
fn shapes() -> Outcome {
    let sphere = Sphere::new(2, 1.0)?;
    let seeds = Jet::seeds(&sphere, &points(&sphere, 3001), Channels::all(2), &Device::flex());
    for (widths, depth) in [([32, 43, 48], 7), ([96, 101, 112], 2), ([192, 203, 208], 5)] {
        let cases = widths.map(|width| {
            let (shape, parameters) = network(&sphere, width, depth);
            (objective(shape, seeds.clone()), parameters, 6.0 * (4 * 3001 * shape.parameter_count()) as f64)
        });
        let [mut below, mut odd, mut above] =
            cases.each_ref().map(|(objective, parameters, _)| || drop(objective.gradient(parameters)));
        let times = time(9, [&mut below, &mut odd, &mut above]);
        let rates = [0, 1, 2].map(|case| cases[case].2 / times[case] / 1e6);
        println!("{}", json!({ "group": "shapes", "widths": widths, "depth": depth, "gflops": rates }));
    }
    Ok(())
}
