//! Every jet rule against differences of burn's own forward pass in `f64`.

use std::rc::Rc;

use burn::{
    module::{Module, ModuleMapper, Param},
    nn::{LayerNormConfig, LinearConfig, RmsNormConfig, activation::*},
    tensor::{DType, Device, Tensor, TensorData, activation as functions},
};
use msino_burn::{Activation as Fused, Batching, Channels, Jet, JetLayer, ModuleOptimizer};

use crate::{oracle, support::*};

const BATCH: usize = 7;
const WIDTH: usize = 5;

/// Gives a module seeded parameters of one precision on one device.
struct Seeded<'a>(u64, DType, &'a Device);

impl ModuleMapper for Seeded<'_> {
    fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
        self.0 += 1;
        let drawn = uniform(parameter.shape().num_elements(), &mut generator(self.0));
        Param::from_tensor(Tensor::from_data(TensorData::new(drawn, parameter.shape()), (self.2, self.1)))
    }
}

struct Rule {
    name: &'static str,
    is_smooth: bool,
    jet: Rc<dyn Fn(Jet) -> Jet>,
    plain: Box<dyn Fn(Tensor<2>) -> Tensor<2>>,
}

fn rule(name: &'static str, jet: fn(Jet) -> Jet, plain: fn(Tensor<2>) -> Tensor<2>) -> Rule {
    Rule { name, is_smooth: true, jet: Rc::new(jet), plain: Box::new(plain) }
}

fn seeded<M: Module>(module: &M, like: &Tensor<3>) -> M {
    module.clone().map(&mut Seeded(0, like.dtype(), &like.device().without_autodiff()))
}

fn layer<M: Module + JetLayer + 'static>(
    name: &'static str,
    module: M,
    plain: fn(&M, Tensor<2>) -> Tensor<2>,
) -> Rule {
    let exact = module.clone().map(&mut Seeded(0, DType::F64, &Device::flex()));
    Rule {
        name,
        is_smooth: true,
        jet: Rc::new(move |jet| seeded(&module, &jet.stack()).forward_jet(jet)),
        plain: Box::new(move |x| plain(&exact, x)),
    }
}

fn rules() -> Vec<Rule> {
    let host = &Device::flex();
    let kinked = |rule| Rule { is_smooth: false, ..rule };
    vec![
        layer("linear", LinearConfig::new(WIDTH, 3).init(host), |layer, x| layer.forward(x)),
        layer("layer norm", LayerNormConfig::new(WIDTH).init(host), |layer, x| layer.forward(x)),
        layer(
            "its own epsilon",
            LayerNormConfig::new(WIDTH).with_epsilon(0.3).with_bias(false).init(host),
            |layer, x| layer.forward(x),
        ),
        // burn's own forward pass rounds to f32.
        layer("rms norm", RmsNormConfig::new(WIDTH).with_epsilon(0.1).init(host), |layer, x| {
            x.clone() / (x.square().mean_dim(1) + 0.1).sqrt() * layer.gamma.val().unsqueeze()
        }),
        layer("tanh", Tanh, Tanh::forward),
        layer("sigmoid", Sigmoid, Sigmoid::forward),
        layer("silu", SiLU, SiLU::forward),
        layer("softplus", SoftplusConfig::new().with_beta(2.5).init(), Softplus::forward),
        layer("log sigmoid", LogSigmoid, LogSigmoid::forward),
        layer("mish", Mish, Mish::forward),
        layer("tanhshrink", Tanhshrink, Tanhshrink::forward),
        layer("gelu", Gelu::new(), Gelu::forward),
        layer("approximate gelu", Gelu::new_approximate(), Gelu::forward),
        layer("swiglu", SwiGluConfig::new(WIDTH, 4).with_bias(true).init(host), SwiGlu::forward),
        layer("any activation", Activation::Sigmoid(Sigmoid), Activation::forward),
        kinked(layer("relu", Relu, Relu::forward)),
        kinked(layer(
            "leaky relu",
            LeakyReluConfig::new().with_negative_slope(0.2).init(),
            LeakyRelu::forward,
        )),
        kinked(layer("elu", EluConfig::new().with_alpha(0.7).init(), Elu::forward)),
        rule("sin", Jet::sin, Tensor::sin),
        rule("cos", Jet::cos, Tensor::cos),
        rule("exp", Jet::exp, Tensor::exp),
        rule("erf", Jet::erf, Tensor::erf),
        rule("atan", Jet::atan, Tensor::atan),
        rule("log", |x| (x + 1.5).log(), |x| (x + 1.5).log()),
        rule("sqrt", |x| (x + 1.5).sqrt(), |x| (x + 1.5).sqrt()),
        rule("powf", |x| (x + 1.5).powf(-1.7), |x| (x + 1.5).powf_scalar(-1.7)),
        rule(
            "quotient",
            |x| x.clone() / (x.square().sum() - 9.0),
            |x| x.clone() / (x.square().sum_dim(1) - 9.0),
        ),
        rule(
            "gate",
            |x| x.clone().narrow(0, 2) * x.clone().narrow(3, 2).sigmoid() - x.mean() / 3.0,
            |x| {
                x.clone().narrow(1, 0, 2) * functions::sigmoid(x.clone().narrow(1, 3, 2))
                    - x.mean_dim(1) / 3.0
            },
        ),
        rule(
            "cat",
            |x| Jet::cat(vec![Fused::Silu.forward_jet(x.clone()), -x.narrow(1, 1).square()]),
            |x| Tensor::cat(vec![functions::silu(x.clone()), -x.narrow(1, 1, 1).square()], 1),
        ),
    ]
}

fn exact<const D: usize>(numbers: &[f64], shape: [usize; D]) -> Tensor<D> {
    Tensor::from_data(TensorData::new(numbers.to_vec(), shape), (&Device::flex(), DType::F64))
}

/// Seeds whose values stay clear of the kinks at zero.
fn seeds(channels: Channels) -> Vec<f64> {
    let mut seeds = uniform(channels.count() * BATCH * WIDTH, &mut generator(3));
    seeds[..BATCH * WIDTH].iter_mut().filter(|value| value.abs() < 0.03).for_each(|value| *value = 0.5);
    seeds
}

/// The output's jet, along two curves whose velocities and summed accelerations are the seeds.
fn expected_jet(rule: &Rule, channels: Channels, seeds: &[f64]) -> Vec<f64> {
    let seeds: Vec<&[f64]> = seeds.chunks(BATCH * WIDTH).collect();
    let plain = |point: &[f64]| numbers((rule.plain)(exact(point, [BATCH, WIDTH])));
    let [(across, bend), (along, other_bend)] = [1, 2].map(|tangent| {
        oracle::differences(2e-3, |t| {
            let point = oracle::moved(seeds[0], seeds[tangent], t);
            plain(
                &seeds
                    .get(3)
                    .map_or(point.clone(), |laplacian| oracle::moved(&point, laplacian, t * t / 4.0)),
            )
        })
    });
    [plain(seeds[0]), across, along, oracle::moved(&bend, &other_bend, 1.0)][..channels.count()].concat()
}

#[test]
fn rules_and_their_adjoints_match_differences() {
    for rule in rules() {
        let channels = Channels { tangents: 2, laplacian: rule.is_smooth };
        let (seeds, shape) = (seeds(channels), [channels.count(), BATCH, WIDTH]);
        let expected = expected_jet(&rule, channels, &seeds);
        let (weights, direction) =
            (uniform(expected.len(), &mut generator(4)), uniform(seeds.len(), &mut generator(5)));
        let (changes, _) = oracle::differences(1e-3, |t| {
            let moved = exact(&oracle::moved(&seeds, &direction, t), shape);
            numbers((rule.jet)(Jet::new(moved, channels)).stack())
        });
        for device in devices() {
            let input = tensor(&seeds, shape, &device).autodiff().require_grad();
            let output = (rule.jet)(Jet::new(input.clone(), channels)).stack();
            assert_close(&numbers(output.clone()), &expected, 1e-5, rule.name);
            let gradients = (tensor(&weights, output.dims(), &device) * output).sum().backward();
            let slope = dot(&numbers(input.grad(&gradients).unwrap()), &direction);
            let error = (slope - dot(&changes, &weights)).abs() / dot(&changes, &changes).sqrt();
            assert!(error < 1e-5, "{}: adjoint off by {error:e}", rule.name);
        }
    }
}

/// The optimiser compares the rules' J·v with autodiff's Jᵀ, which the test above has checked.
#[test]
fn rules_carry_the_change_of_the_parameters() {
    for rule in rules() {
        let channels = Channels { tangents: 2, laplacian: rule.is_smooth };
        let device = Device::flex().autodiff();
        let seeds = Jet::new(tensor(&seeds(channels), [channels.count(), BATCH, WIDTH], &device), channels);
        let first = seeded(&LinearConfig::new(WIDTH, WIDTH).init(&device), &seeds.stack()).train();
        let mut optimizer = ModuleOptimizer::metric(Batching::Full);
        optimizer.step(first, |first| (rule.jet)(first.forward_jet(seeds.clone()).tanh()));
        assert!(optimizer.is_exact(), "{}", rule.name);
    }
}

#[test]
#[should_panic(expected = "ReLU has no second derivative")]
fn a_kink_is_refused_under_a_laplacian() {
    Relu.forward_jet(Jet::new(Tensor::ones([4, 1, 1], &Device::flex()), Channels::all(2)));
}

#[test]
fn the_fused_activations_match_tensor_operations_across_strips_and_tasks() {
    for activation in [Fused::Sine, Fused::Tanh, Fused::Silu, Fused::Softplus] {
        for (channels, batch) in [(Channels::VALUE, 1), (Channels::gradient(3), 75), (Channels::all(6), 2500)]
        {
            let shape = [channels.count(), batch, 7];
            let seeds: Vec<f64> =
                uniform(shape.iter().product(), &mut generator(1)).iter().map(|x| 4.0 * x).collect();
            let run = |input: Tensor<3>| {
                let input = input.autodiff().require_grad();
                let output = activation.forward_jet(Jet::new(input.clone(), channels)).stack();
                let gradients = output.clone().square().sum().backward();
                (numbers(output), numbers(input.grad(&gradients).unwrap()))
            };
            let expected = run(exact(&seeds, shape));
            for device in devices() {
                let actual = run(tensor(&seeds, shape, &device));
                assert_close(&actual.0, &expected.0, 1e-5, "output");
                assert_close(&actual.1, &expected.1, 1e-5, "adjoint");
            }
        }
    }
}
