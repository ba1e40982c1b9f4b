//! From trained networks to the field, which is their mean, and its summary.

use msino_geometry::{Coverage, Domain, Embedding};
use msino_io::Samples;

use super::{
    Fit, StopReason, Summary,
    ensemble::Ensemble,
    problem::{Problem, Recipe},
};
use crate::{Derivatives, Field, Prediction, Result, Scores, Settings};

/// What the validation scores were measured on.
#[derive(Clone, Debug)]
pub struct HeldOut {
    /// Rows of the validation samples, if the fit had any, or else of the fitted samples.
    pub rows: Vec<usize>,
    /// The fold of each of those rows. It was predicted by a network that saw no row of that fold.
    pub folds: Vec<usize>,
    /// The prediction at each of those rows, with gradients if the samples have any.
    pub prediction: Prediction,
}

/// Where the labelled samples lay.
fn coverage(problem: &Problem, recipe: &Recipe) -> Result<Coverage> {
    let (domain, mut rows) = (problem.domain(), problem.folds.rows().to_vec());
    rows.sort_unstable();
    let points: Vec<f64> = rows.into_iter().flat_map(|row| problem.labelled.point(row)).copied().collect();
    // Every factor after the first is a translation or time.
    let curved = usize::from(!matches!(domain.space(), Domain::Euclidean(_)));
    let factors = domain
        .factors()
        .into_iter()
        .skip(curved)
        .filter(|factor| factor.axes.len() == factor.coordinates.len());
    let flat: Vec<_> = factors.map(|factor| factor.coordinates).collect();
    Ok(Coverage::new(
        &problem.inputs(recipe).coordinates(&points),
        domain.embedding_dimension(),
        domain.dimension(),
        &flat,
    )?)
}

impl Ensemble {
    pub fn into_fit(self, problem: &Problem, recipe: &Recipe, device: String) -> Result<Fit> {
        let field = Field {
            inputs: problem.inputs(recipe),
            outputs: problem.outputs.clone(),
            architecture: problem.architecture(recipe),
            parameters: self.parameters.concat(),
            rotation: problem.labelled.samples.rotation.clone(),
            hemisphere: problem.labelled.samples.hemisphere,
            coverage: coverage(problem, recipe)?.into(),
            device: problem.device.clone(),
        };
        let judged = problem.validation.unwrap_or(problem.labelled).samples;
        let held_out = self.held_out(problem, &field, judged)?;
        let summary = Summary {
            settings: Settings {
                networks: Some(self.summaries.len()),
                max_steps: self.plan.map(|plan| plan.replay_steps),
                max_time: None,
                ..problem.resolved(recipe)
            },
            domain: problem.domain().name(),
            device,
            stop_reason: if problem.is_interrupted() {
                StopReason::Interrupted
            } else {
                self.summaries[0].stop_reason
            },
            steps: self.summaries.iter().map(|summary| summary.steps).sum(),
            samples: problem.folds.rows().len(),
            validation: (!held_out.rows.is_empty())
                .then(|| Scores::new(&judged.select(&held_out.rows), &held_out.prediction)),
            seconds: self.clock().seconds(),
            networks: self.summaries,
            diagnostics: self.diagnostics,
            trials: self.trials,
        };
        Ok(Fit { field, summary, metrics: self.metrics, held_out })
    }

    /// The field's predictions on the user's validation samples, or else each network's on its own fold.
    fn held_out(&self, problem: &Problem, field: &Field, samples: &Samples) -> Result<HeldOut> {
        let derivatives = Derivatives { gradient: samples.gradients.is_some(), ..Derivatives::NONE };
        if problem.validation.is_some() {
            let (rows, folds) = (Vec::from_iter(0..samples.len()), vec![0; samples.len()]);
            return Ok(HeldOut { rows, folds, prediction: field.predict(&samples.points, derivatives)? });
        }
        let (mut rows, mut folds, mut values, mut gradients) = (vec![], vec![], vec![], vec![]);
        let judged = problem.folds.len().min(if self.plan.is_some_and(|plan| plan.holds_back) {
            usize::MAX
        } else {
            1
        });
        for (network, parameters) in self.parameters.iter().enumerate().take(judged) {
            let held = problem.folds.split(network).1;
            let prediction = Field { parameters: parameters.clone(), ..field.clone() }
                .predict(&samples.select(&held).points, derivatives)?;
            rows.extend(held);
            folds.resize(rows.len(), network);
            values.extend(prediction.values);
            gradients.extend(prediction.gradients.into_iter().flatten());
        }
        let gradients = derivatives.gradient.then_some(gradients);
        let prediction = Prediction { values, gradients, laplacians: None, hessians: None };
        Ok(HeldOut { rows, folds, prediction })
    }
}
