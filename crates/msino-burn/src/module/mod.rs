//! The capped optimisers for any burn module.

mod layout;
mod objective;

use burn::{
    module::Module,
    optim::OptimizerRecord,
    store::RecordError,
    tensor::{Bytes, DType, Device, Shape, Tensor},
};
use rand::{SeedableRng, rngs::ChaCha8Rng};
use serde::{Deserialize, Serialize};

use crate::{Batching, MetricDescent, Newton, Optimizer, Progress, Residuals, Sgd, state, vectors::download};
use layout::Layout;
use objective::ModuleObjective;

/// Steps between checks that the jets carry all of J·v, since a gate that starts closed hides a gap.
const CHECK_INTERVAL: u64 = 50;
const NEWTON_ITERATIONS: usize = 48;
/// The name of the one tensor in a record.
const RECORD: &str = "msino.optimizer.1";

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Method {
    Metric(Batching),
    Sgd,
    Newton,
}

#[derive(Serialize, Deserialize)]
enum Running {
    Metric(Box<MetricDescent>),
    Sgd(Box<Sgd>),
    Newton(Box<Newton>),
}

impl Running {
    fn optimizer(&mut self) -> &mut dyn Optimizer {
        match self {
            Self::Metric(optimizer) => optimizer.as_mut(),
            Self::Sgd(optimizer) => optimizer.as_mut(),
            Self::Newton(optimizer) => optimizer.as_mut(),
        }
    }
}

/// Trains any burn module on a sum of squares, with no learning rate.
///
/// Where the residuals come from jet rules, J·v is exact and each `Linear` layer gets a Kronecker
/// metric. Anything else gets a diagonal metric and J·v by central differences, good to about 10⁻³.
/// Frozen parameters stay frozen.
///
/// ```
/// use burn::{nn::LinearConfig, prelude::*};
/// use msino_burn::{Batching, ModuleOptimizer};
///
/// let device = Device::flex().autodiff();
/// let inputs = Tensor::<2>::from_data([[0.0], [1.0], [2.0]], &device);
/// let targets = inputs.clone() * 0.5 + 1.0;
/// let mut model = LinearConfig::new(1, 1).init(&device);
/// let mut optimizer = ModuleOptimizer::metric(Batching::Full);
/// for _ in 0..200 {
///     model = optimizer.step(model, |model| model.forward(inputs.clone()) - targets.clone());
/// }
/// assert!(optimizer.progress().loss() < 1e-6);
/// ```
#[derive(Serialize, Deserialize)]
pub struct ModuleOptimizer {
    method: Method,
    running: Option<Running>,
    rate: f64,
    steps: u64,
    is_exact: bool,
    progress: Progress,
    /// The parameters that the last step gave back.
    #[serde(with = "state::tensors")]
    returned: Option<Tensor<1>>,
}

impl ModuleOptimizer {
    /// The default method, [`MetricDescent`]. It gives a step's result back at the next call, once
    /// that step's loss has passed the safeguard.
    pub fn metric(batching: Batching) -> Self {
        Self::new(Method::Metric(batching))
    }

    /// The paper's method, [`Sgd`]: safe and slow.
    pub fn sgd() -> Self {
        Self::new(Method::Sgd)
    }

    /// [`Newton`]'s method, to finish on a full batch. A step costs a few hundred gradients.
    pub fn newton() -> Self {
        Self::new(Method::Newton)
    }

    fn new(method: Method) -> Self {
        let progress = Progress::default();
        Self { method, running: None, rate: 1.0, steps: 0, is_exact: true, progress, returned: None }
    }

    /// Sets the share of the largest safe step that later steps take, from 0 to 1. Lowering it
    /// towards the end removes a minibatch's noise.
    pub fn set_rate(&mut self, rate: f64) {
        self.rate = rate.clamp(0.0, 1.0);
    }

    /// Takes one step. `residuals` is called several times and must give the same answer for the same
    /// module, so it may not use dropout or draw its own batch.
    ///
    /// A module whose parameters were changed, frozen or unfrozen since the last step starts afresh.
    ///
    /// # Panics
    ///
    /// If the module has no trainable parameter, or the residuals do not depend on any.
    pub fn step<M: Module, R: Into<Residuals>>(&mut self, module: M, residuals: impl Fn(&M) -> R) -> M {
        let layout = Layout::of(&module);
        let parameters = layout.parameters();
        let is_unchanged = self.returned.take().is_some_and(|returned| {
            returned.device() == parameters.device() && download(returned) == download(parameters.clone())
        });
        if !is_unchanged {
            (self.running, self.steps, self.is_exact) = (None, 0, true);
        }
        let residuals = &|module: &M| residuals(module).into();
        let mut objective =
            ModuleObjective { module: &module, layout: &layout, residuals, is_exact: self.is_exact };
        if self.is_exact && self.steps.is_multiple_of(CHECK_INTERVAL) {
            self.is_exact = objective.is_consistent(&parameters, &mut ChaCha8Rng::seed_from_u64(self.steps));
            objective.is_exact = self.is_exact;
        }

        let start = || match self.method {
            Method::Metric(batching) => Running::Metric(MetricDescent::new(parameters, batching, 0).into()),
            Method::Sgd => Running::Sgd(Sgd::new(parameters, 0).into()),
            Method::Newton => Running::Newton(Newton::new(parameters, NEWTON_ITERATIONS, 0).into()),
        };
        let optimizer = self.running.get_or_insert_with(start).optimizer();
        optimizer.step(&objective, &objective, self.rate);
        (self.progress, self.steps) = (optimizer.progress(), self.steps + 1);
        let module = layout.replace(module, &optimizer.parameters());
        // Read from the module, whose precision may have rounded them.
        self.returned = Some(Layout::of(&module).parameters());
        module
    }

    /// The loss's terms, the curvature and the step size at the latest step.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Whether J·v comes from jet rules rather than from differences.
    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// The whole state, as a burn record. With the module's own record it resumes a run exactly.
    pub fn to_record(&self) -> Result<OptimizerRecord, RecordError> {
        let bytes = state::to_bytes(self);
        let shape = Shape::from([bytes.len()]);
        let tensor =
            burn_pack::Tensor::new(RECORD.into(), DType::U8, shape, None, Bytes::from_bytes_vec(bytes));
        OptimizerRecord::from_bytes(burn_pack::Writer::new(vec![tensor]).into_bytes()?)
    }

    /// The optimiser that [`to_record`](Self::to_record) saved, on this device.
    pub fn from_record(record: OptimizerRecord, device: &Device) -> Result<Self, RecordError> {
        state::from_bytes(&burn_pack::Reader::from_bytes(record.into_bytes()?)?.tensor_data(RECORD)?, device)
    }
}
