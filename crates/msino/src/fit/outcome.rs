//! From trained networks to the field, which is their mean, and its summary.

use msino_geometry::{Coverage, Domain, Embedding};

use super::{
    Fit, StopReason, Summary,
    ensemble::Ensemble,
    problem::{Problem, Recipe},
};
use crate::{Field, Result, Scores, Settings, SplineShare};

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
    /// The mean of the networks so far. All else is taken from the `earlier` mean, if there is one.
    pub fn field(&self, problem: &Problem, recipe: &Recipe, earlier: Option<Field>) -> Result<Field> {
        let parameters = self.parameters.concat();
        if let Some(earlier) = earlier {
            return Ok(Field { parameters, ..earlier });
        }
        Ok(Field {
            inputs: problem.inputs(recipe),
            outputs: problem.outputs.clone(),
            architecture: problem.architecture(recipe),
            parameters,
            blend: None,
            rotation: problem.labelled.samples.rotation.clone(),
            hemisphere: problem.labelled.samples.hemisphere,
            coverage: coverage(problem, recipe)?.into(),
            device: problem.device.clone(),
        })
    }

    pub fn into_fit(
        self,
        problem: &Problem,
        recipe: &Recipe,
        mut field: Field,
        device: String,
    ) -> Result<Fit> {
        field.blend = self.chosen_blend(problem, &field)?;
        let held_out = self.held_out(problem, &field)?;
        let summary = Summary {
            settings: Settings {
                networks: Some(self.summaries.len()),
                max_steps: self.plan.map(|plan| plan.replay_steps),
                max_time: None,
                spline: Some(SplineShare::Fixed(field.spline_share())),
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
                .then(|| Scores::new(&problem.judged().select(&held_out.rows), &held_out.prediction)),
            seconds: self.clock().seconds(),
            networks: self.summaries,
            diagnostics: self.diagnostics,
            trials: self.trials,
        };
        Ok(Fit { field, summary, metrics: self.metrics, held_out })
    }
}
