//! The fused kernels against tensor operations, and both against `f64` finite differences.

use burn::tensor::{Device, Tensor};
use msino_burn::{
    Activation, Architecture, Channels, FusedPasses, Jet, LaunchLimits, MetricBlock, Passes, Precision,
    TensorPasses, WeightedTargets,
};

use crate::{oracle, support::*};

const TOLERANCE: f64 = 1e-5;

struct Case {
    shape: Architecture,
    channels: Channels,
    batch: usize,
    parameters: Vec<f64>,
    direction: Vec<f64>,
    seeds: Vec<f64>,
    targets: Vec<f64>,
    weights: Vec<f64>,
}

/// Everything that the passes give, by name.
type Results = Vec<(&'static str, Vec<f64>)>;

impl Case {
    fn new(
        [inputs, width, depth, outputs]: [usize; 4],
        activation: Activation,
        channels: Channels,
        batch: usize,
    ) -> Self {
        let shape = Architecture { inputs, width, depth, outputs, activation };
        let random = &mut generator(batch as u64);
        let rows = channels.count() * batch;
        Self {
            shape,
            channels,
            batch,
            parameters: numbers(shape.initial_parameters(2.0, random, &Device::flex())),
            direction: uniform(shape.parameter_count(), random),
            seeds: uniform(rows * inputs, random),
            targets: uniform(rows * outputs, random),
            weights: uniform(rows * outputs, random).iter().map(|weight| (weight + 0.5).max(0.0)).collect(),
        }
    }

    /// Makes the direction this much larger, and the adjoints and weights this much smaller.
    fn rescale(&mut self, scale: f64) {
        self.direction.iter_mut().for_each(|number| *number *= scale);
        self.targets.iter_mut().chain(&mut self.weights).for_each(|number| *number /= scale);
    }

    fn stack(&self, numbers: &[f64], device: &Device) -> Tensor<3> {
        let channels = self.channels.count();
        tensor(numbers, [channels, self.batch, numbers.len() / channels / self.batch], device)
    }

    fn run(&self, passes: &dyn Passes, device: &Device) -> Results {
        let flat = |numbers: &[f64]| tensor(numbers, [numbers.len()], device);
        let (parameters, direction) = (flat(&self.parameters), flat(&self.direction));
        let seeds = Jet::new(self.stack(&self.seeds, device), self.channels);
        let labels = WeightedTargets {
            targets: self.stack(&self.targets, device),
            weights: self.stack(&self.weights, device),
        };
        let (losses, gradient) = passes.squared_loss(&parameters, &seeds, &labels);
        let records = passes.record(&parameters, &seeds, labels.targets.clone());
        // The objective takes its factors from a few thousand rows.
        let first = |stack: Tensor<3>| stack.narrow(1, 0, self.batch.min(1024));
        let blocks = passes.kronecker_blocks(
            &parameters,
            &Jet::new(first(seeds.stack()), self.channels),
            first(labels.targets.clone()),
        );
        let factors = Vec::from_iter(blocks.into_iter().map(|block| match block {
            MetricBlock::Kronecker { inputs, outputs } => [inputs, outputs].map(numbers),
            MetricBlock::Diagonal(_) => panic!("a layer has a Kronecker block"),
        }));

        let tracked = (parameters.clone().autodiff().require_grad(), seeds.stack().autodiff().require_grad());
        let output = passes.forward(&tracked.0, &Jet::new(tracked.1.clone(), self.channels));
        let gradients = (output.stack() * labels.targets.clone().autodiff()).sum().backward();
        vec![
            ("forward", numbers(passes.forward(&parameters, &seeds).stack())),
            ("push", numbers(passes.push(&parameters, &seeds, &direction))),
            ("pull", numbers(passes.pull(&parameters, &seeds, labels.targets.clone()))),
            ("losses", numbers(losses)),
            ("gradient", numbers(gradient)),
            ("gauss-newton", numbers(passes.gauss_newton(&parameters, &seeds, &labels.weights, &direction))),
            ("layer inputs", records.iter().flat_map(|layer| numbers(layer.inputs.clone())).collect()),
            ("layer adjoints", records.iter().flat_map(|layer| numbers(layer.adjoints.clone())).collect()),
            ("kronecker inputs", factors.iter().flat_map(|pair| pair[0].clone()).collect()),
            ("kronecker outputs", factors.iter().flat_map(|pair| pair[1].clone()).collect()),
            ("autodiff of parameters", numbers(tracked.0.grad(&gradients).unwrap())),
            ("autodiff of seeds", numbers(tracked.1.grad(&gradients).unwrap())),
        ]
    }

    /// The jets of `copies` of the network, summed, in the order of the other passes.
    fn predict(&self, copies: usize, device: &Device) -> Vec<f64> {
        let networks = vec![tensor(&self.parameters, [self.parameters.len()], device); copies];
        let seeds = numbers(self.stack(&self.seeds, &Device::flex()).swap_dims(0, 1));
        let seeds = Vec::from_iter(seeds.into_iter().map(|number| number as f32));
        let jets = FusedPasses::new(self.shape).predict(&networks, &seeds, self.channels).unwrap();
        let shape = [self.batch, self.channels.count(), self.shape.outputs];
        numbers(
            tensor(&Vec::from_iter(jets.into_iter().map(f64::from)), shape, &Device::flex()).swap_dims(0, 1),
        )
    }

    fn check_against_differences(&self, results: &Results) {
        let result = |name| &results.iter().find(|result| result.0 == name).unwrap().1;
        let jets =
            |parameters: &[f64], seeds: &[f64]| oracle::jets(self.shape, self.channels, parameters, seeds);
        let push = |direction: &[f64]| {
            oracle::differences(1e-3, |t| jets(&oracle::moved(&self.parameters, direction, t), &self.seeds)).0
        };
        let weigh = |numbers: &[f64]| -> Vec<f64> {
            numbers.iter().zip(&self.weights).map(|(x, w)| 2.0 * w * x).collect()
        };
        let (output, pushed) = (jets(&self.parameters, &self.seeds), push(&self.direction));
        let residuals = oracle::moved(&output, &self.targets, -1.0);
        let per_channel = self.batch * self.shape.outputs;
        let losses: Vec<f64> = weigh(&residuals)
            .chunks(per_channel)
            .zip(residuals.chunks(per_channel))
            .map(|(a, b)| dot(a, b) / 2.0)
            .collect();
        assert_close(result("forward"), &output, TOLERANCE, "forward");
        assert_close(result("push"), &pushed, TOLERANCE, "push");
        assert_close(result("losses"), &losses, TOLERANCE, "losses");

        // A pull of a, dotted with any v, is a dotted with the push of v.
        let random = &mut generator(1);
        let probes: Vec<_> = (0..4).map(|_| uniform(self.parameters.len(), random)).collect();
        let pushes: Vec<_> = probes.iter().map(|probe| push(probe)).collect();
        let along = |probes: &[Vec<f64>], vector: &[f64]| -> Vec<f64> {
            probes.iter().map(|probe| dot(probe, vector)).collect()
        };
        for (name, adjoints) in [
            ("pull", self.targets.clone()),
            ("autodiff of parameters", self.targets.clone()),
            ("gradient", weigh(&residuals)),
            ("gauss-newton", weigh(&pushed)),
        ] {
            assert_close(&along(&probes, result(name)), &along(&pushes, &adjoints), TOLERANCE, name);
        }
        let probes: Vec<_> = (0..4).map(|_| uniform(self.seeds.len(), random)).collect();
        let seed_push = |probe: &Vec<f64>| {
            oracle::differences(1e-3, |t| jets(&self.parameters, &oracle::moved(&self.seeds, probe, t))).0
        };
        let pushes: Vec<_> = probes.iter().map(seed_push).collect();
        assert_close(
            &along(&probes, result("autodiff of seeds")),
            &along(&pushes, &self.targets),
            TOLERANCE,
            "seeds",
        );
    }

    fn check_against(&self, reference: &Results, passes: &dyn Passes, device: &Device) -> Results {
        let results = self.run(passes, device);
        for ((name, actual), (_, expected)) in results.iter().zip(reference) {
            assert_close(actual, expected, TOLERANCE, &format!("{name} on {device:?}"));
        }
        results
    }

    fn reference(&self) -> Results {
        self.run(&TensorPasses::new(self.shape), &Device::flex())
    }

    fn check(&self) {
        let (reference, fused) = (self.reference(), FusedPasses::new(self.shape));
        self.check_against_differences(&reference);
        for device in devices() {
            assert!(fused.is_fused(self.channels, &device));
            self.check_against_differences(&self.check_against(&reference, &fused, &device));
            if is_hardware(&device) {
                self.check_against_differences(&self.check_against(
                    &reference,
                    &fused.with_split_operands(),
                    &device,
                ));
            }
        }
    }
}

#[test]
fn sine_with_a_batch_that_does_not_fill_its_tiles() {
    Case::new([3, 17, 3, 1], Activation::Sine, Channels::all(2), 61).check();
}

#[test]
fn tanh_with_one_sample_and_several_outputs() {
    Case::new([9, 5, 2, 3], Activation::Tanh, Channels::all(3), 1).check();
}

#[test]
fn silu_in_six_dimensions_with_more_inputs_than_units() {
    Case::new([12, 7, 1, 2], Activation::Silu, Channels::all(6), 13).check();
}

#[test]
fn softplus_with_more_outputs_than_units() {
    Case::new([2, 3, 2, 18], Activation::Softplus, Channels::all(1), 7).check();
}

#[test]
fn gradients_without_a_laplacian() {
    Case::new([3, 33, 2, 1], Activation::Sine, Channels::gradient(2), 35).check();
}

#[test]
fn values_alone() {
    Case::new([3, 128, 2, 1], Activation::Sine, Channels::VALUE, 9).check();
}

#[test]
fn tensor_operations_agree_across_devices() {
    let case = Case::new([3, 17, 2, 2], Activation::Sine, Channels::all(2), 11);
    for device in devices() {
        let results = case.check_against(&case.reference(), &TensorPasses::new(case.shape), &device);
        case.check_against_differences(&results);
    }
}

#[test]
fn many_tiles_for_each_worker_add_up_and_repeat_exactly() {
    let case = Case::new([3, 64, 2, 1], Activation::Sine, Channels::all(2), 9001);
    let (reference, fused) = (case.reference(), FusedPasses::new(case.shape));
    for device in devices() {
        let results = case.check_against(&reference, &fused, &device);
        assert!(results == case.run(&fused, &device));
    }
}

#[test]
fn the_thread_count_does_not_change_a_bit() {
    let case = Case::new([3, 16, 2, 1], Activation::Sine, Channels::all(2), 2000);
    let [one, five] = [1, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| case.run(&FusedPasses::new(case.shape), &Device::flex()))
    });
    assert!(one == five);
}

#[test]
fn a_shape_too_wide_for_a_workgroup_gives_the_same_results() {
    let case = Case::new([3, 1100, 1, 1], Activation::Sine, Channels::gradient(1), 3);
    for device in devices() {
        case.check_against(&case.reference(), &FusedPasses::new(case.shape), &device);
    }
}

#[test]
fn a_batch_that_is_split_between_launches_gives_the_same_results() {
    let case = Case::new([3, 17, 3, 1], Activation::Sine, Channels::all(2), 61);
    let sample_work = 4 * case.shape.parameter_count();
    let limits = [
        LaunchLimits { bytes: usize::MAX, work: 25 * sample_work },
        LaunchLimits { bytes: 1000, work: usize::MAX },
    ];
    for device in devices() {
        let whole = case.run(&FusedPasses::new(case.shape), &device);
        for limits in limits {
            let split = case.check_against(
                &case.reference(),
                &FusedPasses::new(case.shape).with_limits(limits),
                &device,
            );
            assert!(split != whole, "the sums did not change their order");
        }
    }
}

#[test]
fn the_largest_shapes_stay_on_our_kernels() {
    let case = Case::new([76, 256, 8, 16], Activation::Sine, Channels::all(6), 2);
    let (fused, device) = (FusedPasses::new(case.shape), Device::flex());
    assert!(devices().iter().all(|device| fused.is_fused(case.channels, device)));
    for device in devices().into_iter().filter(is_hardware).chain([device]) {
        case.check_against(&case.reference(), &fused, &device);
    }
}

#[test]
fn a_layer_of_several_panels_with_many_inputs_and_a_record_that_is_made_in_turns() {
    let case = Case::new([21, 139, 3, 5], Activation::Sine, Channels::gradient(2), 400);
    let in_turns =
        FusedPasses::new(case.shape).with_limits(LaunchLimits { bytes: 1_500_000, work: usize::MAX });
    for device in devices() {
        case.check_against(&case.reference(), &in_turns.with_split_operands(), &device);
    }
}

#[test]
fn cooperative_matrices_keep_full_precision_at_any_scale() {
    let mut case = Case::new([3, 17, 3, 1], Activation::Sine, Channels::all(2), 61);
    let split = FusedPasses::new(case.shape).with_split_operands();
    for scale in [1.0, 1e12] {
        case.rescale(scale);
        for device in devices() {
            case.check_against(&case.reference(), &split, &device);
        }
    }
}

/// A software driver would take minutes to compile these.
#[test]
fn every_size_of_tile_agrees_with_tensor_operations() {
    let shapes = [
        ([3, 64, 5, 1], 2),
        ([9, 43, 7, 3], 3),
        ([131, 64, 2, 1], 0),
        ([4, 101, 2, 2], 1),
        ([12, 203, 3, 1], 6),
    ];
    for (sizes, dimension) in shapes {
        let case = Case::new(sizes, Activation::Sine, Channels::gradient(dimension), 777);
        let (reference, fused) = (case.reference(), FusedPasses::new(case.shape));
        for device in devices().into_iter().filter(|device| *device == Device::flex() || is_hardware(device))
        {
            case.check_against(&reference, &fused, &device);
            case.check_against(&reference, &fused.with_split_operands(), &device);
        }
    }
}

/// On a device without cooperative matrices, mixed precision is `f32`.
#[test]
fn mixed_precision_keeps_three_digits_at_any_scale() {
    let cases = [([3, 17, 3, 1], Channels::all(2), 61), ([9, 72, 2, 3], Channels::gradient(2), 23)];
    for ((sizes, channels, batch), device) in
        cases.into_iter().flat_map(|case| devices().into_iter().map(move |device| (case, device)))
    {
        let mut case = Case::new(sizes, Activation::Sine, channels, batch);
        let mixed = FusedPasses::new(case.shape).with_precision(Precision::Mixed);
        let has_matrices = mixed.precision(channels, &device) == Precision::Mixed;
        let is_lavapipe = std::env::var_os("MSINO_TEST_GPU").is_some() && device != Device::flex();
        assert!(has_matrices || !is_lavapipe || !cfg!(feature = "vulkan"));
        // The second round is far outside the range of f16, in both directions.
        for scale in [1.0, 1e12] {
            case.rescale(scale);
            let results = case.run(&mixed, &device);
            for ((name, actual), (_, expected)) in results.iter().zip(&case.reference()) {
                assert_close(actual, expected, if has_matrices { 2e-3 } else { TOLERANCE }, name);
            }
        }
    }
}

#[test]
fn an_outlier_does_not_change_the_predictions_beside_it() {
    let mut case = Case::new([3, 7, 2, 1], Activation::Silu, Channels::VALUE, 20);
    let expected = oracle::jets(case.shape, case.channels, &case.parameters, &case.seeds);
    case.seeds[0] = 1e20;
    for device in devices() {
        assert_close(&case.predict(1, &device)[1..], &expected[1..], TOLERANCE, "prediction");
    }
}

/// The first two take reverse passes, and the last forward jets.
#[test]
fn predicted_gradients_match_differences() {
    for (sizes, dimension) in [([3, 17, 2, 1], 2), ([12, 9, 1, 3], 6), ([3, 7, 2, 2], 2)] {
        let case = Case::new(sizes, Activation::Sine, Channels::gradient(dimension), 131);
        let once = oracle::jets(case.shape, case.channels, &case.parameters, &case.seeds);
        for device in devices() {
            assert_close(
                &case.predict(2, &device),
                &oracle::moved(&once, &once, 1.0),
                TOLERANCE,
                "prediction",
            );
        }
    }
}

/// The shapes have none, one and several layers to keep, and results that are made of dot products. The last
/// three take their tangents from a reverse pass.
#[test]
fn passes_that_share_a_forward_pass_match_differences() {
    for (sizes, channels, batch) in [
        ([3, 1, 0, 2], Channels::gradient(2), 5),
        ([3, 16, 1, 1], Channels::all(2), 50),
        ([2, 32, 2, 3], Channels::VALUE, 201),
        ([4, 19, 4, 2], Channels::gradient(3), 131),
        ([3, 1, 0, 1], Channels::gradient(2), 5),
        ([4, 19, 4, 1], Channels::gradient(3), 131),
        ([3, 32, 2, 1], Channels::gradient(2), 201),
    ] {
        let (case, device) = (Case::new(sizes, Activation::Sine, channels, batch), &Device::flex());
        let passes = FusedPasses::new(case.shape);
        let [parameters, direction] =
            [&case.parameters, &case.direction].map(|flat| tensor(flat, [flat.len()], device));
        let [seeds, targets, weights] =
            [&case.seeds, &case.targets, &case.weights].map(|rows| case.stack(rows, device));
        let (seeds, labels) = (Jet::new(seeds, channels), WeightedTargets { targets, weights });
        let check = |(losses, gradient), product: Option<Tensor<1>>| {
            let mut results = case.run(&passes, device);
            results.splice(0..0, [("losses", numbers(losses)), ("gradient", numbers(gradient))]);
            results.splice(0..0, product.map(|product| ("gauss-newton", numbers(product))));
            case.check_against_differences(&results);
        };
        let (loss, product) = passes.squared_loss_and_gauss_newton(&parameters, &seeds, &labels, &direction);
        check(loss, Some(product));

        // The second round meets the memory of the first, which holds another network's values.
        let (own, room) = (seeds.value_jet().stack(), Default::default());
        let points = Jet::new(Tensor::cat(vec![own.clone(), -own], 1), Channels::VALUE);
        let expected = oracle::jets(case.shape, Channels::VALUE, &case.parameters, &numbers(points.stack()));
        passes.squared_loss_after(&direction, &seeds, &points, &room, &mut |_| labels.clone());
        let loss = passes.squared_loss_after(&parameters, &seeds, &points, &room, &mut |outputs| {
            assert_close(&numbers(outputs), &expected, TOLERANCE, "outputs");
            labels.clone()
        });
        check(loss, None);
    }
}

#[test]
fn tangents_from_a_reverse_pass_match_differences_for_every_activation() {
    for (index, activation) in
        [Activation::Sine, Activation::Tanh, Activation::Silu, Activation::Softplus].into_iter().enumerate()
    {
        let case =
            Case::new([12, 24, 1 + index, 1], activation, Channels::gradient(6 - index), 49 + 25 * index);
        case.check_against_differences(&case.run(&FusedPasses::new(case.shape), &Device::flex()));
    }
}
