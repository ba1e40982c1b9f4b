//! Labels in standard units.

use msino_geometry::Embedding;
use msino_io::{GradientEstimator, Samples};

use crate::{
    Error, Result,
    field::Output,
    inputs::Scaling,
    scores::{moments, weighted_mean, weights},
};

/// A few values that happen to be alike say little about the scale, so their variance counts as at
/// least this share of the gradients' mean square.
const LEAST_VARIANCE: f64 = 1e-3;
/// Values whose variance is below this share of their derivatives' mean square count as constant.
const CONSTANT: f64 = 1e-8;

/// The labels of some samples, with values of unit spread and lengths of [`Scaling`].
pub(super) struct Labelled<'a> {
    pub samples: &'a Samples,
    /// n × m.
    pub values: Vec<f32>,
    /// n × d × m, along the bases.
    pub gradients: Option<Vec<f32>>,
    /// n × m.
    pub laplacians: Option<Vec<f32>>,
    /// n × d × d × m, on pairs of the bases' vectors.
    pub hessians: Option<Vec<f32>>,
    /// n weights that average one.
    pub weights: Vec<f32>,
    /// Each row's d × d [basis](crate::inputs::Basis), or one for all rows.
    bases: Vec<f64>,
    /// What made the gradient labels, if the samples have none of their own.
    estimator: Option<GradientEstimator>,
}

/// Each output's mean and scale. Where values do not vary or are absent, derivatives set the scale.
pub(super) fn measure_outputs(samples: &Samples, scaling: &Scaling) -> Result<Vec<Output>> {
    let (lengths, outputs) = (&scaling.lengths, samples.names.len());
    let measure = |(index, name): (usize, &String)| {
        if samples.rotation.is_some() {
            return Ok(Output { name: name.clone(), mean: 0.0, scale: 1.0 });
        }
        // The mean square of some labels, in standard lengths.
        let energy = |labels: &Option<Vec<f64>>, units: &[f64]| {
            let labels = labels.iter().flatten().skip(index).step_by(outputs).zip(units.iter().cycle());
            let row_weights = weights(samples).flat_map(|weight| std::iter::repeat_n(weight, units.len()));
            weighted_mean(labels.map(|(label, unit)| (label * unit).powi(2)).zip(row_weights))
        };
        let slope = energy(&samples.gradients, lengths);
        let Some((mean, variance)) = moments(samples, index).or(slope.map(|_| (0.0, 0.0))) else {
            return Err(Error::Data(format!("`{name}` has no value or gradient labels")));
        };
        let areas = Vec::from_iter(lengths.iter().flat_map(|a| lengths.iter().map(move |b| a * b)));
        let bend = energy(&samples.laplacians, &areas[..1]).or(energy(&samples.hessians, &areas));
        let (slope, bend) = (slope.unwrap_or(0.0), bend.unwrap_or(0.0));
        if !(variance + slope + bend).is_finite() {
            return Err(Error::Data(format!("the labels of `{name}` are too large to square")));
        }
        let implied = if slope > 0.0 { slope } else { bend };
        let variance =
            if variance > CONSTANT * implied { variance.max(LEAST_VARIANCE * slope) } else { implied };
        Ok(Output { name: name.clone(), mean, scale: variance.sqrt() })
    };
    samples.names.iter().enumerate().map(measure).collect()
}

/// Makes directions orthonormal in standard lengths, in place, and returns by how much each grew.
///
/// A direction that mixes factors is only rescaled if it is labelled, since its label could not
/// follow a rotation.
fn standardize_basis(vectors: &mut [f64], lengths: &[f64], labelled: impl Fn(usize) -> bool) -> Vec<f64> {
    let dimension = lengths.len();
    let product = |a: &[f64], b: &[f64]| {
        a.iter().zip(b).zip(lengths).map(|((a, b), length)| a * b / (length * length)).sum::<f64>()
    };
    let standardize = |index: usize| {
        let (earlier, rest) = vectors.split_at_mut(index * dimension);
        let vector = &mut rest[..dimension];
        for other in earlier.chunks(dimension).filter(|_| !labelled(index)) {
            let overlap = product(vector, other);
            vector.iter_mut().zip(other).for_each(|(own, other)| *own -= overlap * other);
        }
        let growth = product(vector, vector).sqrt().max(f64::MIN_POSITIVE).recip();
        vector.iter_mut().for_each(|component| *component *= growth);
        growth
    };
    (0..dimension).map(standardize).collect()
}

impl<'a> Labelled<'a> {
    pub fn new(samples: &'a Samples, scaling: &Scaling, outputs: &[Output]) -> Self {
        let (dimension, width) = (samples.domain.dimension(), outputs.len());
        let standard = |number: f64, output: &Output| if output.scale > 0.0 { number / output.scale } else { 0.0 * number } as f32;
        let values = samples
            .values
            .iter()
            .zip(outputs.iter().cycle())
            .map(|(value, output)| standard(value - output.mean, output));

        // The bases, and for each row (or for all at once) how much longer each vector became.
        let (mut bases, mut growths) = (scaling.frame(), scaling.lengths.clone());
        if let Some(directions) = &samples.directions {
            (bases, growths) = (directions.clone(), Vec::new());
            for (row, basis) in bases.chunks_mut(dimension * dimension).enumerate() {
                let has_label = |labels: &Option<Vec<f64>>, each: usize, direction: usize| {
                    labels.as_ref().is_some_and(|labels| {
                        labels[(row * dimension + direction) * each..][..each]
                            .iter()
                            .any(|label| !label.is_nan())
                    })
                };
                let labelled = |direction| {
                    has_label(&samples.gradients, width, direction)
                        || has_label(&samples.hessians, dimension * width, direction)
                };
                growths.extend(standardize_basis(basis, &scaling.lengths, labelled));
            }
        }
        let growth = |row: usize, direction: usize| growths[(row * dimension + direction) % growths.len()];
        // `factor` takes a label's index among those of one output.
        let convert = |labels: &Option<Vec<f64>>, factor: &dyn Fn(usize) -> f64| {
            let labels = labels.as_ref().filter(|labels| labels.iter().any(|label| !label.is_nan()))?;
            Some(
                labels
                    .iter()
                    .enumerate()
                    .map(|(at, label)| standard(label * factor(at / width), &outputs[at % width]))
                    .collect(),
            )
        };
        let mean_weight = weighted_mean(weights(samples).map(|weight| (weight, 1.0))).unwrap_or(1.0);
        Self {
            samples,
            values: values.collect(),
            gradients: convert(&samples.gradients, &|at| growth(at / dimension, at % dimension)),
            laplacians: convert(&samples.laplacians, &|_| scaling.length().powi(2)),
            hessians: convert(&samples.hessians, &|at| {
                let (row, pair) = (at / (dimension * dimension), at % (dimension * dimension));
                growth(row, pair / dimension) * growth(row, pair % dimension)
            }),
            weights: weights(samples).map(|weight| (weight / mean_weight) as f32).collect(),
            bases,
            estimator: None,
        }
    }

    /// Adds gradient labels from the values of neighbours among `rows`.
    pub fn derive_gradients(&mut self, rows: &[usize]) -> Result<()> {
        if self.gradients.is_some() || self.samples.directions.is_some() {
            return Err(Error::Data("it has derivative labels already, so none can be derived".into()));
        }
        self.estimator = Some(GradientEstimator::new(self.samples)?);
        self.gradients = self.derived_gradients(rows);
        Ok(())
    }

    /// Derived labels that know the values of these rows alone, or `None` if labels are not derived.
    pub fn derived_gradients(&self, rows: &[usize]) -> Option<Vec<f32>> {
        let estimator = self.estimator.as_ref()?;
        let slopes = estimator.gradients(&Vec::from_iter(self.values.iter().copied().map(f64::from)), rows);
        let (dimension, outputs) = (self.samples.domain.dimension(), self.samples.names.len());
        let length = |at: usize| self.bases[at / outputs % dimension * (dimension + 1)];
        Some(slopes.iter().enumerate().map(|(at, slope)| (slope * length(at)) as f32).collect())
    }

    pub fn point(&self, row: usize) -> &[f64] {
        let length = self.samples.domain.point_length();
        &self.samples.points[row * length..][..length]
    }

    pub fn basis(&self, row: usize) -> &[f64] {
        let size = self.samples.domain.dimension().pow(2);
        &self.bases[row * size % self.bases.len()..][..size]
    }

    pub fn len(&self) -> usize {
        self.weights.len()
    }

    /// Whether the values are all alike, as on a level set, so that they cannot judge a fit.
    pub fn has_constant_values(&self) -> bool {
        let squares = self.values.iter().map(|&value| (f64::from(value).powi(2), 1.0));
        weighted_mean(squares).is_some_and(|variance| variance <= CONSTANT)
    }

    /// The mean over rows and outputs of a whole label's squared length, or `None` without labels.
    pub fn energy(&self, labels: &Option<Vec<f32>>) -> Option<f64> {
        let labels = labels.as_ref()?;
        let each = labels.len() / self.len();
        let squares = labels
            .iter()
            .enumerate()
            .map(|(at, &label)| (f64::from(label).powi(2), f64::from(self.weights[at / each])));
        Some(weighted_mean(squares)? * (each / self.samples.names.len()) as f64)
    }
}
