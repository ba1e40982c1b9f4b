//! `sample.safetensors`: as much of the data as the report needs, so that it can be drawn again.

use std::{collections::HashMap, fs, path::Path};

use anyhow::{Context, Result, ensure};
use bytemuck::{cast_slice, pod_collect_to_vec};
use msino::{
    Derivatives, Field, Fit, Prediction, Samples,
    geometry::{Embedding, spread_rows},
};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use serde::{Deserialize, Serialize};

use super::baselines::{Comparison, compare, weight};

/// The most rows with values, and the most numbers in them.
const MOST_ROWS: usize = 50_000;
const MOST_NUMBERS: usize = 400_000;
/// The most rows without values, which only say where the data lay.
const MOST_UNVALUED: usize = 2000;
/// The most dots in a plot of predicted against true.
const MOST_PAIRS: usize = 3000;
const KEY: &str = "msino";
const TENSORS: [&str; 6] =
    ["points", "values", "true_values", "predicted_values", "true_gradients", "predicted_gradients"];

/// What was measured on all the data.
#[derive(Serialize, Deserialize)]
pub struct Facts {
    /// The rows that have a value, before any were thinned out.
    pub valued_rows: usize,
    /// The rows that the first network trained on.
    pub training_rows: usize,
    /// The validation rows that have a value, and whether they came in a file of their own.
    #[serde(default)]
    pub judged_values: usize,
    #[serde(default)]
    pub are_separate: bool,
    /// All outputs together, then each of several. It is empty if nothing was held out.
    pub comparisons: Vec<Comparison>,
}

/// Rows of m outputs on a domain of d dimensions. A missing label is NaN.
pub struct Kept {
    pub facts: Facts,
    pub points: Vec<f64>,
    /// n × m.
    pub values: Vec<f64>,
    /// True and predicted, k × m, at held-out rows if there are any and else at training rows.
    pub value_pairs: [Vec<f64>; 2],
    /// The same for derivatives along the labels' directions, l × d × m.
    pub gradient_pairs: [Vec<f64>; 2],
}

impl Kept {
    pub fn new(fit: &Fit, samples: &Samples, validation: Option<&Samples>) -> Result<Self> {
        let (held, outputs) = (&fit.held_out, samples.names.len());
        let counting = Vec::from_iter((0..samples.len()).filter(|&row| weight(samples, row) > 0.0));
        let has_value = |samples: &Samples, row: usize| {
            samples.values[row * outputs..][..outputs].iter().any(|value| !value.is_nan())
        };
        let (valued, unvalued): (Vec<usize>, Vec<usize>) =
            counting.iter().copied().partition(|&row| has_value(samples, row));
        let most = MOST_ROWS.min(MOST_NUMBERS.div_ceil(samples.domain.point_length() + outputs));
        let thinned =
            samples.select(&[thin(&valued, most), thin(&unvalued, MOST_UNVALUED.min(most))].concat());

        let (judged, prediction) = if held.rows.is_empty() {
            let judged = samples.select(&thin(&counting, MOST_PAIRS));
            let derivatives = Derivatives { gradient: samples.gradients.is_some(), ..Derivatives::NONE };
            let prediction = fit.field.predict(&judged.points, derivatives)?;
            (judged, prediction)
        } else {
            (validation.unwrap_or(samples).select(&held.rows), held.prediction.clone())
        };
        let first_fold = held.folds.iter().filter(|&&fold| fold == 0 && validation.is_none()).count();
        let rows = spread_rows(judged.len(), MOST_PAIRS);
        let pick = |values: &[f64]| {
            rows.iter().flat_map(|row| &values[row * outputs..][..outputs]).copied().collect()
        };
        Ok(Self {
            facts: Facts {
                valued_rows: valued.len(),
                training_rows: fit.summary.samples - first_fold,
                judged_values: (0..judged.len())
                    .filter(|row| weight(&judged, *row) > 0.0 && has_value(&judged, *row))
                    .count(),
                are_separate: validation.is_some(),
                comparisons: compare(samples, &judged, held, validation.is_some()),
            },
            points: thinned.points,
            values: thinned.values,
            value_pairs: [pick(&judged.values), pick(&prediction.values)],
            gradient_pairs: gradient_pairs(&judged, &prediction).unwrap_or_default(),
        })
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let arrays =
            [&self.points, &self.values].into_iter().chain(&self.value_pairs).chain(&self.gradient_pairs);
        let views = arrays.map(|array| TensorView::new(Dtype::F64, vec![array.len()], cast_slice(array)));
        let metadata = HashMap::from([(KEY.to_owned(), serde_json::to_string(&self.facts)?)]);
        let bytes = safetensors::serialize(
            TENSORS.into_iter().zip(views.collect::<Result<Vec<_>, _>>()?),
            Some(metadata),
        )?;
        Ok(msino_io::write_atomically(path, |file| file.write_all(&bytes))?)
    }

    pub fn load(path: &Path, field: &Field) -> Result<Self> {
        let bytes = fs::read(path)?;
        let (header, tensors) = (SafeTensors::read_metadata(&bytes)?.1, SafeTensors::deserialize(&bytes)?);
        let facts = header
            .metadata()
            .as_ref()
            .and_then(|metadata| metadata.get(KEY))
            .context("it has no description")?;
        let [points, values, true_values, predicted_values, true_gradients, predicted_gradients] = TENSORS
            .map(|name| tensors.tensor(name).map(|tensor| pod_collect_to_vec::<u8, f64>(tensor.data())));
        let kept = Self {
            facts: serde_json::from_str(facts)?,
            points: points?,
            values: values?,
            value_pairs: [true_values?, predicted_values?],
            gradient_pairs: [true_gradients?, predicted_gradients?],
        };
        let (outputs, length) = (field.names().len(), field.domain().point_length());
        let are_pairs = |[truth, predicted]: &[Vec<f64>; 2]| {
            truth.len() == predicted.len() && truth.len().is_multiple_of(outputs)
        };
        ensure!(
            kept.values.len().is_multiple_of(outputs)
                && kept.points.len() == kept.values.len() / outputs * length
                && are_pairs(&kept.value_pairs)
                && are_pairs(&kept.gradient_pairs),
            "it does not suit the model"
        );
        Ok(kept)
    }
}

fn thin(rows: &[usize], most: usize) -> Vec<usize> {
    spread_rows(rows.len(), most).into_iter().map(|index| rows[index]).collect()
}

fn gradient_pairs(samples: &Samples, prediction: &Prediction) -> Option<[Vec<f64>; 2]> {
    let (labels, gradients) = (samples.gradients.as_ref()?, prediction.gradients.as_ref()?);
    let (dimension, outputs) = (samples.domain.dimension(), samples.names.len());
    let rows = spread_rows(samples.len(), MOST_PAIRS.div_ceil(dimension)).into_iter();
    let entries = rows.flat_map(|row| row * dimension * outputs..(row + 1) * dimension * outputs);
    let pairs = entries.map(|at| {
        let (direction, output) = (at / outputs, at % outputs);
        let along = |directions: &Vec<f64>| {
            let gradient =
                gradients[direction / dimension * dimension * outputs + output..].iter().step_by(outputs);
            directions[direction * dimension..][..dimension].iter().zip(gradient).map(|(a, b)| a * b).sum()
        };
        (labels[at], samples.directions.as_ref().map_or(gradients[at], along))
    });
    Some(<[Vec<f64>; 2]>::from(pairs.unzip::<f64, f64, Vec<f64>, Vec<f64>>()))
}
