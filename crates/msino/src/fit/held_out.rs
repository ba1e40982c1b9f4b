//! Predictions for rows that were held back, and the spline's share that they decide.

use msino_io::Samples;

use super::{ensemble::Ensemble, problem::Problem};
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
    /// How many folds are unseen by a network, and if `with_splines` by a copy of them too.
    fn unseen_folds(&self, problem: &Problem, with_splines: bool) -> usize {
        let holds_back = self.plan.is_some_and(|plan| plan.holds_back);
        let splines = self.splines.as_ref().filter(|_| with_splines);
        let folds = splines.map_or(problem.folds.len(), |splines| splines.by_fold.len());
        folds.min(if holds_back { self.parameters.len() } else { 1 })
    }

    /// The field's predictions on the user's validation samples, or else each network's on its own fold.
    /// A field with splines is judged on the folds that they lack.
    pub fn held_out(&self, problem: &Problem, field: &Field) -> Result<HeldOut> {
        self.predict_unseen(problem, field, self.unseen_folds(problem, field.blend.is_some()))
    }

    /// The same on the first `count` folds.
    fn predict_unseen(&self, problem: &Problem, field: &Field, count: usize) -> Result<HeldOut> {
        let samples = problem.judged();
        let derivatives = Derivatives { gradient: samples.gradients.is_some(), ..Derivatives::NONE };
        if problem.validation.is_some() {
            let (rows, folds) = (Vec::from_iter(0..samples.len()), vec![0; samples.len()]);
            return Ok(HeldOut { rows, folds, prediction: field.predict(&samples.points, derivatives)? });
        }
        let (mut rows, mut folds, mut values, mut gradients) = (vec![], vec![], vec![], vec![]);
        for (fold, parameters) in self.parameters.iter().enumerate().take(count) {
            let mut blind = Field { parameters: parameters.clone(), ..field.clone() };
            if let Some((blend, splines)) = blind.blend.as_mut().zip(self.splines.as_ref()) {
                blend.splines = splines.by_fold[fold].as_slice().into();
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

    /// For a share of the splines, the expected error over that of `networks` alone, for the output that gains least.
    fn error_by_share(&self, problem: &Problem, networks: &Field) -> Result<impl Fn(f64) -> f64> {
        let (splines, folds) =
            (Field { blend: self.blend(1.0), ..networks.clone() }, self.unseen_folds(problem, true));
        let splines = self.predict_unseen(problem, &splines, folds)?.prediction;
        let networks = self.predict_unseen(problem, networks, folds)?;
        let fold_rows = networks.folds.partition_point(|&fold| fold == 0);
        let handicap = MEAN_OF_NETWORKS * (1.0 + FLATTERY / (fold_rows as f64).sqrt());
        let (samples, networks) = (problem.judged().select(&networks.rows), networks.prediction);
        let alone = Vec::from_iter((0..samples.names.len()).map(|output| samples.labelled_only_for(output)));
        let errors = move |share: f64| {
            // Scaling the networks' residuals is the same as another share, and scaling the whole.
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
        let base = errors(0.0);
        // An output with nothing to judge gives NaN, which `max` passes over.
        Ok(move |share| {
            errors(share).iter().zip(&base).map(|(error, base)| error / base).fold(f64::NAN, f64::max)
        })
    }

    /// The splines with the share that the user or validation gives them, unless that is none.
    pub fn chosen_blend(&self, problem: &Problem, field: &Field) -> Result<Option<Blend>> {
        let fixed = problem.settings.fixed_spline_share();
        if self.splines.is_none() || fixed.is_some() {
            return Ok(fixed.and_then(|share| self.blend(share)));
        }
        let error = self.error_by_share(problem, field)?;
        let shares = (0..=SHARE_STEPS).map(|step| f64::from(step) / f64::from(SHARE_STEPS));
        let best = shares.map(|share| (share, error(share))).min_by(|a, b| a.1.total_cmp(&b.1));
        Ok(best.filter(|_| error(1.0) < 1.0).and_then(|(share, _)| self.blend(share)))
    }

    /// Whether the splines have been judged on all their folds, and leave nothing for more networks to gain.
    pub fn is_outclassed(&self, problem: &Problem, field: &Field) -> Result<bool> {
        let (Some(splines), Some(plan), None) = (&self.splines, self.plan, problem.settings.networks) else {
            return Ok(false);
        };
        if self.parameters.len() != if plan.holds_back { splines.by_fold.len().max(1) } else { 1 } {
            return Ok(false);
        }
        Ok(self.error_by_share(problem, field)?(1.0) < OUTCLASSED)
    }
}
