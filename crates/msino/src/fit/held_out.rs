//! Predictions for rows that were held back, and the spline's share that they decide.

use msino_io::Samples;

use super::{
    ensemble::Ensemble,
    problem::{Problem, Recipe},
};
use crate::{Derivatives, Field, Prediction, Result, Scores, field::Blend};

/// Single networks are judged, and their mean leaves about this much of their error.
const MEAN_OF_NETWORKS: f64 = 0.8;
/// A network stops where its fold likes it best, so its true error is larger by this over the root of the
/// fold's rows.
const FLATTERY: f64 = 5.0;
/// A spline with less than this of the networks' error leaves nothing for further ones to gain.
const OUTCLASSED: f64 = 0.5;
/// Its share is one of this many steps.
const SHARE_STEPS: u8 = 10;

/// What the validation scores were measured on.
#[derive(Clone, Debug)]
pub struct HeldOut {
    /// Rows of the validation samples, if the fit had any, or else of the fitted samples.
    pub rows: Vec<usize>,
    /// The fold of each of those rows. It was predicted by a model that saw no row of that fold.
    pub folds: Vec<usize>,
    /// The prediction at each of those rows, with gradients if the samples have any.
    pub prediction: Prediction,
}

impl Problem<'_> {
    /// The samples that [`HeldOut::rows`] are of.
    pub fn judged(&self) -> &Samples {
        self.validation.unwrap_or(self.labelled).samples
    }
}

impl Ensemble {
    /// The networks that have a fold of their own.
    fn judged_networks(&self, problem: &Problem) -> usize {
        let holds_back = self.plan.is_some_and(|plan| plan.holds_back);
        problem.folds.len().min(if holds_back { self.parameters.len() } else { 1 })
    }

    /// The field's predictions on the user's validation samples, or else each network's on its own fold.
    /// A field with splines is judged on the folds that they lack.
    pub fn held_out(&self, problem: &Problem, field: &Field) -> Result<HeldOut> {
        let samples = problem.judged();
        let derivatives = Derivatives { gradient: samples.gradients.is_some(), ..Derivatives::NONE };
        if problem.validation.is_some() {
            let (rows, folds) = (Vec::from_iter(0..samples.len()), vec![0; samples.len()]);
            return Ok(HeldOut { rows, folds, prediction: field.predict(&samples.points, derivatives)? });
        }
        let (mut rows, mut folds, mut values, mut gradients) = (vec![], vec![], vec![], vec![]);
        for (fold, parameters) in self.parameters.iter().enumerate().take(self.judged_networks(problem)) {
            let mut blind = Field { parameters: parameters.clone(), ..field.clone() };
            if let Some((blend, splines)) = blind.blend.as_mut().zip(self.splines.as_ref()) {
                let Some(without) = splines.by_fold.get(fold) else { break };
                blend.splines = without.as_slice().into();
            }
            let held = problem.folds.split(fold).1;
            let prediction = blind.predict(&samples.select(&held).points, derivatives)?;
            rows.extend(held);
            folds.resize(rows.len(), fold);
            values.extend(prediction.values);
            gradients.extend(prediction.gradients.into_iter().flatten());
        }
        let gradients = derivatives.gradient.then_some(gradients);
        let prediction = Prediction { values, gradients, laplacians: None, hessians: None };
        Ok(HeldOut { rows, folds, prediction })
    }

    fn blend(&self, share: f64) -> Option<Blend> {
        self.splines.as_ref().map(|splines| Blend { share, splines: splines.whole.as_slice().into() })
    }

    /// Under each share of the splines, from none to all, the expected error over that of the networks alone,
    /// for the output that gains least.
    fn errors_by_share(&self, problem: &Problem, field: &Field) -> Result<Vec<f64>> {
        let [networks, splines] = [0.0, 1.0]
            .map(|share| self.held_out(problem, &Field { blend: self.blend(share), ..field.clone() }));
        let (networks, splines) = (networks?, splines?.prediction);
        let fold_rows = networks.folds.partition_point(|&fold| fold == 0);
        let handicap = MEAN_OF_NETWORKS * (1.0 + FLATTERY / (fold_rows as f64).sqrt());
        let (samples, networks) = (problem.judged().select(&networks.rows), networks.prediction);
        let alone = Vec::from_iter((0..samples.names.len()).map(|output| samples.labelled_only_for(output)));
        let errors = |step: u8| {
            // Scaling the networks' residuals is the same as another share, and scaling the whole.
            let share = f64::from(step) / f64::from(SHARE_STEPS);
            let scale = share + (1.0 - share) * handicap;
            let mix = |a: &[f64], b: &[f64]| {
                Vec::from_iter(a.iter().zip(b).map(|(a, b)| a + share / scale * (b - a)))
            };
            let gradients =
                networks.gradients.as_ref().zip(splines.gradients.as_ref()).map(|(a, b)| mix(a, b));
            let values = mix(&networks.values, &splines.values);
            let prediction = Prediction { values, gradients, laplacians: None, hessians: None };
            let scores = alone.iter().map(|samples| Scores::new(samples, &prediction));
            Vec::from_iter(
                scores.map(|scores| scale * scores.rmse.or(scores.gradient_rmse).unwrap_or(f64::NAN)),
            )
        };
        let base = errors(0);
        // An output with nothing to judge gives NaN, which `max` passes over.
        let worst =
            |step| errors(step).iter().zip(&base).map(|(error, base)| error / base).fold(f64::NAN, f64::max);
        Ok((0..=SHARE_STEPS).map(worst).collect())
    }

    /// The splines with the share that the user or validation gives them, unless that is none.
    pub fn chosen_blend(&self, problem: &Problem, field: &Field) -> Result<Option<Blend>> {
        let fixed = problem.settings.fixed_spline_share();
        if self.splines.is_none() || fixed.is_some() {
            return Ok(fixed.and_then(|share| self.blend(share)));
        }
        let errors = self.errors_by_share(problem, field)?;
        let error = |step: u8| errors[usize::from(step)];
        let best = (0..=SHARE_STEPS).min_by(|&a, &b| error(a).total_cmp(&error(b)));
        let wins = error(SHARE_STEPS) < 1.0;
        Ok(best.filter(|_| wins).and_then(|step| self.blend(f64::from(step) / f64::from(SHARE_STEPS))))
    }

    /// Whether the splines have been judged on all their folds, and leave nothing for more networks to gain.
    pub fn is_outclassed(&self, problem: &Problem, recipe: &Recipe) -> Result<bool> {
        let (Some(splines), Some(plan), None) = (&self.splines, self.plan, problem.settings.networks) else {
            return Ok(false);
        };
        if self.parameters.len() != if plan.holds_back { splines.by_fold.len().max(1) } else { 1 } {
            return Ok(false);
        }
        let errors = self.errors_by_share(problem, &self.field(problem, recipe)?)?;
        Ok(errors[usize::from(SHARE_STEPS)] < OUTCLASSED)
    }
}
