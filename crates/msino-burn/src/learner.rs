//! What burn's `Learner` needs to train on the Sobolev loss and report its errors.

use std::sync::Arc;

use burn::{
    tensor::{ExecutionError, Tensor, TensorReadError},
    train::metric::{
        Adaptor, ItemLazy, LossInput, Metric, MetricAttributes, MetricMetadata, MetricName, Numeric,
        NumericAttributes, NumericEntry, SerializedEntry,
        state::{FormatOptions, NumericMetricState},
    },
};

use crate::{Jet, SobolevLabels, SobolevLoss, loss::channel_sums, vectors::total};

/// The output of a `TrainStep` or an `InferenceStep`, for `LossMetric` and [`SobolevMetric`].
#[derive(Clone, Debug)]
pub struct SobolevOutput {
    /// The loss to call `backward` on.
    pub loss: Tensor<1>,
    /// The mean squared error of a value, a gradient's component and a Laplacian.
    errors: Tensor<1>,
    samples: usize,
}

impl SobolevOutput {
    /// The loss and the errors of a network's output.
    pub fn new(loss: SobolevLoss, output: &Jet, labels: &SobolevLabels) -> Self {
        let (channels, plain) = (output.channels(), output.clone().map(Tensor::without_autodiff));
        let labels_alone = SobolevLoss { lambda: 1.0, beta: 1.0 }.targets(labels, channels);
        let [errors, weights] = [labels_alone.channel_losses(&plain), channel_sums(labels_alone.weights)]
            .map(|sums| {
                let (value, gradient, laplacian) =
                    Jet::new(sums.without_autodiff().reshape([-1, 1, 1]), channels).split();
                let terms = [Some(value.clone()), gradient, laplacian];
                Tensor::cat(terms.map(|term| total(term.unwrap_or_else(|| value.zeros_like()))).into(), 0)
            });
        Self {
            loss: loss.forward(output, labels),
            errors: errors / weights,
            samples: output.stack().dims()[1],
        }
    }
}

impl ItemLazy for SobolevOutput {
    fn sync(self) -> Result<Self, ExecutionError> {
        self.loss.device().flush()?;
        Ok(Self { loss: self.loss.without_autodiff(), ..self })
    }
}

impl Adaptor<LossInput> for SobolevOutput {
    fn adapt(&self) -> LossInput {
        LossInput::new(self.loss.clone())
    }
}

impl Adaptor<SobolevOutput> for SobolevOutput {
    fn adapt(&self) -> Self {
        self.clone()
    }
}

/// The mean squared error of the values, gradients or Laplacians, as a `Learner` metric.
///
/// It counts the numbers that have labels, and is NaN if a batch has none.
#[derive(Clone)]
pub struct SobolevMetric {
    name: MetricName,
    term: usize,
    state: NumericMetricState,
}

impl SobolevMetric {
    /// Of the values.
    pub fn value() -> Self {
        Self::new("Value error", 0)
    }

    /// Of the gradients' components.
    pub fn gradient() -> Self {
        Self::new("Gradient error", 1)
    }

    /// Of the Laplacians, against zero unless they are labelled.
    pub fn laplacian() -> Self {
        Self::new("Laplacian error", 2)
    }

    fn new(name: &str, term: usize) -> Self {
        Self { name: Arc::new(name.to_owned()), term, state: NumericMetricState::new() }
    }

    fn format(&self) -> FormatOptions {
        FormatOptions::new(self.name()).precision(3)
    }
}

impl Metric for SobolevMetric {
    type Input = SobolevOutput;

    fn name(&self) -> MetricName {
        self.name.clone()
    }

    fn attributes(&self) -> MetricAttributes {
        NumericAttributes { unit: None, higher_is_better: false }.into()
    }

    fn update(
        &mut self,
        output: &SobolevOutput,
        _: &MetricMetadata,
    ) -> Result<SerializedEntry, TensorReadError> {
        self.state.update(output.errors.clone().narrow(0, self.term, 1).try_into_scalar()?, output.samples);
        Ok(self.state.compute_update(self.format()))
    }

    fn compute(&mut self) -> Result<SerializedEntry, TensorReadError> {
        Ok(self.state.compute_final(self.format()))
    }

    fn clear(&mut self) {
        self.state.reset();
    }
}

impl Numeric for SobolevMetric {
    fn value(&self) -> Option<NumericEntry> {
        Some(self.state.current_value())
    }

    fn running_value(&self) -> Option<NumericEntry> {
        Some(self.state.running_value())
    }

    fn final_value(&self) -> NumericEntry {
        self.state.final_value()
    }
}
