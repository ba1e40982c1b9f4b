//! The parts in a user's own module and training loop.

use burn::{
    module::{Module, Param},
    nn::{LayerNorm, LayerNormConfig, Linear, LinearConfig},
    optim::OptimizerRecord,
    store::ModuleRecord,
    tensor::{Device, Tensor},
};
use msino_burn::*;
use msino_geometry::{Manifold, Se3, So3, Sphere, Surface, TriangleMesh};

use crate::{jets::sample, support::*};

const LOSS: SobolevLoss = SobolevLoss { lambda: 0.3, beta: 0.0 };

#[derive(Module, Debug)]
struct Model {
    first: Linear,
    norm: LayerNorm,
    inner: Linear,
    last: Linear,
}

fn linear(inputs: usize, outputs: usize, seed: u64, device: &Device) -> Linear {
    let random = &mut generator(seed);
    let weight =
        tensor(&uniform(inputs * outputs, random), [inputs, outputs], device) * (3.0 / inputs as f64).sqrt();
    Linear {
        weight: Param::from_tensor(weight),
        bias: Some(Param::from_tensor(tensor(&uniform(outputs, random), [outputs], device))),
    }
}

impl Model {
    fn new(inputs: usize, device: &Device) -> Self {
        Self {
            first: linear(inputs, 12, 0, device),
            norm: LayerNormConfig::new(12).init(device),
            inner: linear(12, 12, 1, device),
            last: linear(12, 1, 2, device),
        }
    }

    fn forward(&self, points: Tensor<2>) -> Tensor<2> {
        let hidden = self.first.forward(points).sin();
        self.last.forward(hidden.clone() + self.inner.forward(self.norm.forward(hidden)).tanh())
    }
}

impl JetLayer for Model {
    fn forward_jet(&self, input: Jet) -> Jet {
        let hidden = self.first.forward_jet(input).sin();
        self.last.forward_jet(hidden.clone() + self.inner.forward_jet(self.norm.forward_jet(hidden)).tanh())
    }
}

fn sphere() -> Sphere {
    Sphere::new(2, 1.0).unwrap()
}

/// The seeds and labels of xy + z.
fn task(channels: Channels, device: &Device) -> (Jet, SobolevLabels) {
    let seeds = Jet::seeds(&sphere(), &sample(&sphere(), 100), channels, device);
    let [x, y, z] = [0, 1, 2].map(|axis| seeds.clone().narrow(axis, 1));
    (seeds, SobolevLabels::from_jet(&(x * y + z)))
}

/// Trains, and returns the share of the first loss that is left.
fn train<M: Module>(
    optimizer: &mut ModuleOptimizer,
    model: &mut M,
    steps: usize,
    residuals: impl Fn(&M) -> Residuals,
) -> f64 {
    let first = numbers(residuals(model).loss())[0];
    (0..steps).for_each(|_| *model = optimizer.step(model.clone(), &residuals));
    numbers(residuals(model).loss())[0] / first
}

#[test]
fn every_optimizer_trains_a_jet_module() {
    for device in devices() {
        let device = device.autodiff();
        let (seeds, labels) = task(Channels::gradient(2), &device);
        let residuals = |model: &Model| LOSS.residuals(&model.forward_jet(seeds.clone()), &labels);
        let (mut model, mut optimizer) = (Model::new(3, &device), ModuleOptimizer::metric(Batching::Full));
        assert_close(
            &numbers(residuals(&model).loss()),
            &numbers(LOSS.forward(&model.forward_jet(seeds.clone()), &labels)),
            1e-6,
            "loss",
        );
        assert!(train(&mut ModuleOptimizer::sgd(), &mut model.clone(), 10, residuals) < 0.5);
        let left = train(&mut optimizer, &mut model, 60, residuals);
        assert!(left < 1e-3 && optimizer.is_exact(), "{left:e}");
        assert!(train(&mut ModuleOptimizer::newton(), &mut model, 1, residuals) < 0.7);
    }
}

#[test]
fn every_optimizer_trains_an_opaque_module() {
    let device = Device::flex().autodiff();
    let labels = task(Channels::gradient(2), &device).1;
    let differences = GeodesicDifferences::new(&sphere(), &sample(&sphere(), 100), 0.05, &device);
    let residuals = |model: &Model| LOSS.residuals(&differences.jet(|points| model.forward(points)), &labels);
    let (mut model, mut optimizer) = (Model::new(3, &device), ModuleOptimizer::metric(Batching::Full));
    assert!(train(&mut ModuleOptimizer::sgd(), &mut model.clone(), 10, residuals) < 0.5);
    let left = train(&mut optimizer, &mut model, 150, residuals);
    assert!(left < 3e-3 && !optimizer.is_exact(), "{left:e}");
    assert!(train(&mut ModuleOptimizer::newton(), &mut model, 2, residuals) < 0.7);
}

#[test]
fn differences_of_the_parameters_give_the_exact_curvature() {
    let device = Device::flex().autodiff();
    let (seeds, labels) = task(Channels::VALUE, &device);
    let [exact, opaque] = [true, false].map(|is_exact| {
        let mut optimizer = ModuleOptimizer::sgd();
        optimizer.step(Model::new(3, &device), |model| match is_exact {
            true => LOSS.residuals(&model.forward_jet(seeds.clone()), &labels),
            false => LOSS.residuals(&Jet::constant(model.forward(seeds.value()), Channels::VALUE), &labels),
        });
        assert_eq!(optimizer.is_exact(), is_exact);
        optimizer.progress().curvature.unwrap()
    });
    assert_close(&[opaque], &[exact], 1e-3, "L");
}

#[test]
fn geodesic_differences_are_as_accurate_as_stated() {
    let manifolds: [&dyn Manifold; 3] = [&sphere(), &So3, &Se3::new(1.0).unwrap()];
    for manifold in manifolds {
        for device in devices() {
            let (model, points) = (Model::new(manifold.embedding_dimension(), &device), sample(manifold, 50));
            let exact = model.forward_jet(Jet::seeds(
                manifold,
                &points,
                Channels::all(manifold.dimension()),
                &device,
            ));
            let jet = GeodesicDifferences::new(manifold, &points, 0.04, &device)
                .jet(|points| model.forward(points));
            assert_close(
                &numbers(jet.gradient().unwrap()),
                &numbers(exact.gradient().unwrap()),
                1e-4,
                "gradient",
            );
            assert_close(
                &numbers(jet.laplacian().unwrap()),
                &numbers(exact.laplacian().unwrap()),
                1e-3,
                "laplacian",
            );
        }
    }
}

#[test]
fn frozen_parameters_stay_and_changed_ones_are_taken_up() {
    let device = Device::flex().autodiff();
    let (seeds, labels) = task(Channels::gradient(2), &device);
    let residuals = |model: &Model| LOSS.residuals(&model.forward_jet(seeds.clone()), &labels);
    let mut model = Model::new(3, &device);
    model.first = model.first.freeze();
    model.inner.weight = model.inner.weight.set_require_grad(false);
    model.last.bias = model.last.bias.map(|bias| bias.set_require_grad(false));
    let frozen = |model: &Model| {
        let bias = numbers(model.last.bias.as_ref().unwrap().val());
        [numbers(model.first.weight.val()), numbers(model.inner.weight.val()), bias]
    };
    let (before, mut optimizer) = (frozen(&model), ModuleOptimizer::metric(Batching::Full));
    assert!(train(&mut optimizer, &mut model, 50, residuals) < 0.1 && optimizer.is_exact());
    assert_eq!(frozen(&model), before);
    assert!(!model.inner.weight.is_require_grad());

    model.last.weight = Param::from_tensor(model.last.weight.val().zeros_like());
    let model = optimizer.step(model, residuals);
    assert!(numbers(model.last.weight.val()).iter().all(|weight| weight.abs() <= 0.2));
}

#[test]
fn an_encoder_and_a_latent_code_learn_through_the_fused_and_sparse_ops() {
    let surface = Surface::Mesh(TriangleMesh::icosphere(1));
    for device in devices() {
        let device = device.autodiff();
        let (vertices, regularizer) = (
            Jet::at_vertices(&surface, Channels::VALUE, &device),
            LaplacianRegularizer::new(&surface, 0.1, &device),
        );
        let field = Architecture { width: 16, depth: 2, ..Architecture::new(6, 1) }
            .init(1.0, &mut generator(0), &device)
            .freeze();
        let code = Param::from_tensor(tensor(&[0.3, -0.2], [2], &device));
        let residuals = |(encoder, code): &(Linear, Param<Tensor<1>>)| {
            let inputs = vec![encoder.forward_jet(vertices.clone()), Jet::parameter(code, Channels::VALUE)];
            let output = field.forward_jet(Jet::cat(inputs));
            regularizer.residuals(&output).and((output - 0.3) / 42f64.sqrt())
        };
        let (mut model, mut optimizer) =
            ((linear(3, 4, 0, &device), code), ModuleOptimizer::metric(Batching::Full));
        let left = train(&mut optimizer, &mut model, 30, residuals);
        assert!(left < 0.05 && optimizer.is_exact(), "{left:e}");
        assert!((numbers(model.1.val())[0] - 0.3).abs() > 1e-3);
    }
}

#[test]
fn records_resume_a_run_exactly() {
    let device = Device::flex().autodiff();
    let (seeds, labels) = task(Channels::gradient(2), &device);
    let residuals = |model: &JetNetwork| LOSS.residuals(&model.forward_jet(seeds.clone()), &labels);
    let fresh =
        |seed| Architecture { width: 8, ..Architecture::new(3, 1) }.init(1.0, &mut generator(seed), &device);
    let methods = [
        (ModuleOptimizer::metric(Batching::Full), 13),
        (ModuleOptimizer::sgd(), 3),
        (ModuleOptimizer::newton(), 1),
    ];
    for (mut optimizer, steps) in methods {
        let mut model = fresh(0);
        train(&mut optimizer, &mut model, steps, residuals);
        let saved = model.clone().into_record().into_bytes().unwrap();
        let state = optimizer.to_record().unwrap().into_bytes().unwrap();
        train(&mut optimizer, &mut model, steps, residuals);

        let mut resumed = fresh(1).load_record(ModuleRecord::from_bytes(saved).unwrap());
        let mut optimizer =
            ModuleOptimizer::from_record(OptimizerRecord::from_bytes(state).unwrap(), &device).unwrap();
        train(&mut optimizer, &mut resumed, steps, residuals);
        assert_eq!(numbers(resumed.parameters()), numbers(model.parameters()));
    }
    assert!(ModuleOptimizer::from_record(OptimizerRecord::default(), &device).is_err());
}

#[test]
#[should_panic(expected = "no trainable parameters")]
fn a_module_without_autodiff_is_refused() {
    let device = Device::flex();
    ModuleOptimizer::sgd().step(LinearConfig::new(1, 1).init(&device), |layer| {
        layer.forward(Tensor::<2>::ones([1, 1], &device))
    });
}

#[test]
fn training_goes_on_after_the_loss_is_changed() {
    let device = Device::flex().autodiff();
    let (seeds, labels) = task(Channels::gradient(2), &device);
    let (mut model, mut optimizer) = (Model::new(3, &device), ModuleOptimizer::metric(Batching::Full));
    train(&mut optimizer, &mut model, 20, |model| LOSS.residuals(&model.forward_jet(seeds.clone()), &labels));
    let shifted = |model: &Model| LOSS.residuals(&(model.forward_jet(seeds.clone()) + 9.0), &labels);
    assert!(train(&mut optimizer, &mut model, 80, shifted) < 0.01);
}
