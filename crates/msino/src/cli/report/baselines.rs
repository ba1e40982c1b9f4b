//! Two predictors that need no training, scored on the same rows as the model.

use msino::{
    HeldOut, Prediction, Samples, Scores,
    geometry::{Embedding, So3},
};
use serde::{Deserialize, Serialize};

use super::neighbours::Neighbours;

/// The most outputs that are scored one by one.
const MOST_LISTED: usize = 16;

#[derive(Serialize, Deserialize)]
pub struct Comparison {
    /// The output, or `None` for all together.
    pub output: Option<String>,
    pub model: Scores,
    /// The weighted mean of the training rows, with no gradient.
    pub constant: Scores,
    /// The labels of the nearest training row, unless the search would take too long.
    pub nearest: Option<Scores>,
}

pub fn weight(samples: &Samples, row: usize) -> f64 {
    samples.weights.as_ref().map_or(1.0, |weights| weights[row])
}

/// `judged` are the held-out rows. They were among the fitted `samples` unless `are_separate`.
pub fn compare(samples: &Samples, judged: &Samples, held: &HeldOut, are_separate: bool) -> Vec<Comparison> {
    if held.rows.is_empty() {
        return Vec::new();
    }
    let mut folds = vec![None; samples.len()];
    if !are_separate {
        held.rows.iter().zip(&held.folds).for_each(|(&row, &fold)| folds[row] = Some(fold));
    }
    let constant = constant(samples, held, &folds);
    let nearest =
        Neighbours::new(samples, judged, held, &folds).map(|search| nearest(samples, judged, &search));
    let score = |output: Option<String>, judged: &Samples| Comparison {
        output,
        model: Scores::new(judged, &held.prediction),
        constant: Scores::new(judged, &constant),
        nearest: nearest.as_ref().map(|nearest| Scores::new(judged, nearest)),
    };
    let outputs = samples.names.len();
    let listed = if outputs == 1 || samples.rotation.is_some() { 0 } else { outputs.min(MOST_LISTED) };
    let each = (0..listed)
        .map(|output| score(Some(samples.names[output].clone()), &judged.labelled_only_for(output)));
    [score(None, judged)].into_iter().chain(each).collect()
}

/// The rows that count and have any label of an output, among `labels` of any number to a row.
fn labelled(samples: &Samples, labels: &[f64], output: usize) -> Vec<usize> {
    let rows = labels.chunks(labels.len() / samples.len()).enumerate();
    let has_label =
        |row: &[f64]| row[output..].iter().step_by(samples.names.len()).any(|label| !label.is_nan());
    rows.filter(|&(row, labels)| weight(samples, row) > 0.0 && has_label(labels)).map(|row| row.0).collect()
}

fn constant(samples: &Samples, held: &HeldOut, folds: &[Option<usize>]) -> Prediction {
    let outputs = samples.names.len();
    let rows = Vec::from_iter((0..outputs).map(|output| labelled(samples, &samples.values, output)));
    let values = held.folds.chunk_by(|a, b| a == b).flat_map(|fold| {
        let mut means = Vec::from_iter(rows.iter().enumerate().map(|(output, rows)| {
            let training = || rows.iter().filter(|&&row| folds[row] != Some(fold[0]));
            let value = |row: &usize| samples.values[row * outputs + output];
            // Offsets from the first value keep the mean of equal ones exact.
            let first = training().next().map_or(0.0, value);
            let sum: f64 = training().map(|row| weight(samples, *row) * (value(row) - first)).sum();
            first + sum / training().map(|&row| weight(samples, row)).sum::<f64>()
        }));
        if samples.rotation.is_some() {
            means.as_chunks_mut().0.iter_mut().for_each(|matrix| *matrix = So3::nearest(matrix));
        }
        means.repeat(fold.len())
    });
    let gradients = held.prediction.gradients.as_ref().map(|gradients| vec![0.0; gradients.len()]);
    Prediction { values: values.collect(), gradients, laplacians: None, hessians: None }
}

fn nearest(samples: &Samples, judged: &Samples, neighbours: &Neighbours) -> Prediction {
    let (domain, outputs) = (&samples.domain, samples.names.len());
    let (dimension, length) = (domain.dimension(), domain.point_length());
    // Most outputs are labelled at the same rows, and share one search.
    let (mut searched, mut found) = (None, Vec::new());
    let mut pairs = |labels: &[f64], output: usize| {
        let rows = labelled(samples, labels, output);
        if searched.as_ref() != Some(&rows) {
            (found, searched) = (neighbours.among(&rows), Some(rows));
        }
        Vec::from_iter(found.iter().enumerate().filter_map(|(query, row)| Some((query, (*row)?))))
    };
    let mut values = vec![f64::NAN; judged.values.len()];
    for output in 0..outputs {
        for (query, row) in pairs(&samples.values, output) {
            values[query * outputs + output] = samples.values[row * outputs + output];
        }
    }
    let gradients = samples.gradients.as_ref().filter(|_| judged.gradients.is_some()).map(|labels| {
        let mut gradients = vec![f64::NAN; judged.values.len() * dimension];
        let mut partials = vec![0.0; domain.axis_count()];
        for output in 0..outputs {
            for (query, row) in pairs(labels, output) {
                // The two points have different frames, so the gradient crosses by its partial derivatives.
                let mut gradient = in_frame(samples, &labels[row * dimension * outputs + output..], row);
                domain
                    .frame(&samples.points[row * length..][..length])
                    .gradient_from_frame(&gradient, &mut partials);
                domain
                    .frame(&judged.points[query * length..][..length])
                    .gradient_to_frame(&partials, &mut gradient);
                let slots = gradients[query * dimension * outputs + output..].iter_mut().step_by(outputs);
                slots.zip(gradient).for_each(|(slot, component)| *slot = component);
            }
        }
        gradients
    });
    Prediction { values, gradients, laplacians: None, hessians: None }
}

/// The gradient whose labels start `labels`, in the frame. It is zero along unlabelled directions.
fn in_frame(samples: &Samples, labels: &[f64], row: usize) -> Vec<f64> {
    let dimension = samples.domain.dimension();
    let labels = labels.iter().step_by(samples.names.len()).take(dimension);
    let labels = labels.map(|&label| if label.is_nan() { 0.0 } else { label });
    let Some(directions) = &samples.directions else { return labels.collect() };
    let component = |axis: usize| {
        let shares = directions[row * dimension * dimension + axis..].iter().step_by(dimension);
        labels.clone().zip(shares).map(|(label, share)| label * share).sum()
    };
    (0..dimension).map(component).collect()
}
