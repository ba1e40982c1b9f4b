//! Errors against labelled data.

use msino_geometry::{Embedding, Manifold, So3};
use msino_io::Samples;
use serde::Serialize;

use crate::Prediction;

/// A field's errors in the user's units, weighted as the samples are. A score is `None` where there
/// is no label for it. The error of a rotation is an angle in radians.
#[derive(Clone, Debug, PartialEq, Serialize, serde::Deserialize)]
pub struct Scores {
    /// The root mean square error of the values, over all outputs.
    pub rmse: Option<f64>,
    /// The root mean square, over the outputs, of each one's error over its labels' standard deviation.
    pub relative_rmse: Option<f64>,
    /// The largest absolute error of a value.
    pub max_error: Option<f64>,
    /// The root mean square length of the gradient's error, in its labelled directions.
    pub gradient_rmse: Option<f64>,
    /// The samples that have a label and a weight.
    pub samples: usize,
}

/// The weighted mean of the (number, weight) pairs whose number is not NaN.
pub(crate) fn weighted_mean(pairs: impl Iterator<Item = (f64, f64)>) -> Option<f64> {
    let mut pairs = pairs.filter(|&(number, weight)| !number.is_nan() && weight > 0.0).peekable();
    // Offsets from the first number keep the mean of equal numbers exact.
    let first = pairs.peek()?.0;
    let (sum, weight) = pairs
        .fold((0.0, 0.0), |(sum, total), (number, weight)| (sum + weight * (number - first), total + weight));
    Some(first + sum / weight)
}

/// Each sample's weight.
pub(crate) fn weights(samples: &Samples) -> impl Iterator<Item = f64> + Clone {
    (0..samples.len()).map(|row| samples.weights.as_ref().map_or(1.0, |weights| weights[row]))
}

/// The weighted mean and variance of one output's value labels.
pub(crate) fn moments(samples: &Samples, output: usize) -> Option<(f64, f64)> {
    let labels = || samples.values.iter().skip(output).step_by(samples.names.len()).copied();
    let mean = weighted_mean(labels().zip(weights(samples)))?;
    Some((mean, weighted_mean(labels().map(|label| (label - mean).powi(2)).zip(weights(samples)))?))
}

/// Whether a sample has any of these labels.
pub(crate) fn has_label(samples: &Samples, labels: &[f64], row: usize) -> bool {
    let each = labels.len() / samples.len();
    labels[row * each..][..each].iter().any(|label| !label.is_nan())
}

/// Whether a sample has any label and any weight.
pub(crate) fn counts(samples: &Samples, row: usize) -> bool {
    let derivatives = [&samples.gradients, &samples.laplacians, &samples.hessians].into_iter().flatten();
    samples.weights.as_ref().is_none_or(|weights| weights[row] > 0.0)
        && derivatives.chain([&samples.values]).any(|labels| has_label(samples, labels, row))
}

impl Scores {
    /// The errors of any prediction at these samples' points.
    ///
    /// # Panics
    /// It may, unless the samples are valid and the prediction has their shape.
    pub fn new(samples: &Samples, prediction: &Prediction) -> Self {
        if samples.rotation.is_some() {
            return Self::of_rotations(samples, &prediction.values);
        }
        let outputs = samples.names.len();
        let errors = |output: usize| {
            let pairs = prediction.values.iter().zip(&samples.values).skip(output).step_by(outputs);
            pairs.map(|(value, label)| value - label).zip(weights(samples))
        };
        let squares = |output| errors(output).map(|(error, weight)| (error * error, weight));
        let relative = (0..outputs).filter_map(|output| {
            let variance =
                moments(samples, output).map(|moments| moments.1).filter(|&variance| variance > 0.0)?;
            Some((weighted_mean(squares(output))? / variance, 1.0))
        });
        let sizes = (0..outputs).flat_map(errors).filter(|&(error, weight)| !error.is_nan() && weight > 0.0);
        Self {
            rmse: weighted_mean((0..outputs).flat_map(squares)).map(f64::sqrt),
            relative_rmse: weighted_mean(relative).map(f64::sqrt),
            max_error: sizes.map(|(error, _)| error.abs()).reduce(f64::max),
            gradient_rmse: gradient_rmse(samples, prediction),
            samples: (0..samples.len()).filter(|&row| counts(samples, row)).count(),
        }
    }

    /// Errors are angles, and the labels' spread is their angle from their mean.
    fn of_rotations(samples: &Samples, rotations: &[f64]) -> Self {
        let labelled = || {
            samples
                .values
                .chunks(9)
                .zip(rotations.chunks(9))
                .zip(weights(samples))
                .filter(|((label, _), weight)| !label[0].is_nan() && *weight > 0.0)
        };
        let mean = So3::nearest(&std::array::from_fn(|entry| {
            moments(samples, entry).map_or(0.0, |moments| moments.0)
        }));
        let error = weighted_mean(
            labelled().map(|((label, rotation), weight)| (So3.distance(label, rotation).powi(2), weight)),
        );
        let spread = weighted_mean(
            labelled().map(|((label, _), weight)| (So3.distance(label, &mean).powi(2), weight)),
        );
        Self {
            rmse: error.map(f64::sqrt),
            relative_rmse: error
                .zip(spread.filter(|&spread| spread > 0.0))
                .map(|(error, spread)| (error / spread).sqrt()),
            max_error: labelled()
                .map(|((label, rotation), _)| So3.distance(label, rotation))
                .reduce(f64::max),
            gradient_rmse: None,
            samples: labelled().count(),
        }
    }
}

fn gradient_rmse(samples: &Samples, prediction: &Prediction) -> Option<f64> {
    let (labels, gradients) = (samples.gradients.as_ref()?, prediction.gradients.as_ref()?);
    let (dimension, outputs) = (samples.domain.dimension(), samples.names.len());
    let squared_error = |row: usize, output: usize| {
        let at = |axis: usize| (row * dimension + axis) * outputs + output;
        let along = |direction: usize| match &samples.directions {
            None => gradients[at(direction)],
            Some(directions) => {
                let vector = &directions[(row * dimension + direction) * dimension..][..dimension];
                vector.iter().enumerate().map(|(axis, component)| component * gradients[at(axis)]).sum()
            }
        };
        let squares = (0..dimension).map(|direction| (along(direction) - labels[at(direction)]).powi(2));
        squares.filter(|square| !square.is_nan()).reduce(|sum, square| sum + square).unwrap_or(f64::NAN)
    };
    let pairs = weights(samples)
        .enumerate()
        .flat_map(|(row, weight)| (0..outputs).map(move |output| (squared_error(row, output), weight)));
    weighted_mean(pairs).map(f64::sqrt)
}
