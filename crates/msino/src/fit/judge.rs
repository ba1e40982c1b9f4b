//! Scoring parameters on the validation samples.

use std::rc::Rc;

use burn::tensor::Tensor;
use msino_burn::{Channels, FusedPasses, Objective, Passes, SobolevLoss};
use msino_geometry::Embedding;

use super::{
    batches::{BatchObjective, Seeded},
    problem::{Problem, Recipe},
    source::Source,
};
use crate::{
    Result,
    device::{download, upload},
};

/// Samples in one launch, and the most training samples that stand in for validation.
const JUDGED_AT_ONCE: usize = 16384;

/// Mean squared errors in standard units: infinite where they are not numbers, and `None` without labels.
#[derive(Clone, Copy, Debug)]
pub(super) struct Errors {
    pub value: Option<f64>,
    /// Per component.
    pub gradient: Option<f64>,
}

impl Errors {
    /// The root mean square error of the values, or of the gradients where there are no values.
    pub fn score(self) -> f64 {
        self.value.or(self.gradient).unwrap_or(0.0).sqrt()
    }
}

pub(super) enum Judge {
    Validation {
        chunks: Vec<BatchObjective>,
        /// What the value and gradient terms add up to when every error is one.
        total_weights: [f64; 2],
        /// A constant would fit such values perfectly, so the gradients' error counts as theirs.
        has_constant_values: bool,
    },
    /// Without validation samples, the whole loss on a fixed batch stands in for the values' error.
    Training(Rc<dyn Objective>),
}

impl Judge {
    /// Judges on the user's validation samples, else on `held`, else on the source's.
    pub fn new(problem: &Problem, recipe: &Recipe, held: &[usize], source: &mut Source) -> Result<Self> {
        let at_once = JUDGED_AT_ONCE.min(problem.most_at_once(recipe));
        let (labelled, rows) = match (problem.validation, held) {
            (Some(validation), _) => (validation, Vec::from_iter(0..validation.len())),
            (None, []) => return Ok(Self::Training(source.sample(at_once).objective)),
            (None, held) => (problem.labelled, held.to_vec()),
        };
        let channels =
            Channels::gradient(if labelled.gradients.is_some() { problem.domain().dimension() } else { 0 });
        let (seeded, passes) = (
            Seeded::new(labelled, problem.inputs(recipe), channels),
            FusedPasses::new(problem.architecture(recipe)),
        );
        let (mut chunks, mut total_weights) = (Vec::new(), [0.0; 2]);
        for rows in rows.chunks(at_once) {
            let mut chunk =
                seeded.objective(rows, passes, SobolevLoss { lambda: 1.0, beta: 0.0 }, &problem.device);
            chunk.labels.weights = chunk.labels.weights * rows.len() as f64;
            let weights = download(chunk.labels.weights.clone())?;
            for (channel, weights) in weights.chunks(weights.len() / channels.count()).enumerate() {
                total_weights[channel.min(1)] += weights.iter().copied().map(f64::from).sum::<f64>();
            }
            chunks.push(chunk);
        }
        Ok(Self::Validation {
            chunks,
            total_weights,
            has_constant_values: problem.labelled.has_constant_values(),
        })
    }

    pub fn errors(&self, parameters: &Tensor<1>) -> Result<Errors> {
        let sum = |terms: &[f32]| terms.iter().copied().map(f64::from).sum::<f64>();
        let mean = |sum: f64, weight: f64| {
            (weight > 0.0).then_some(if sum.is_nan() { f64::INFINITY } else { sum / weight })
        };
        Ok(match self {
            Self::Training(objective) => {
                Errors { value: mean(sum(&download(objective.terms(parameters))?), 1.0), gradient: None }
            }
            Self::Validation { chunks, total_weights, has_constant_values } => {
                let terms = chunks.iter().map(|chunk| chunk.terms(parameters)).reduce(Tensor::add);
                let terms = download(terms.expect("there are samples to judge on"))?;
                let [value, gradient] =
                    [mean(sum(&terms[..1]), total_weights[0]), mean(sum(&terms[1..]), total_weights[1])];
                match value.zip(gradient).filter(|_| *has_constant_values) {
                    Some((value, gradient)) => {
                        Errors { value: Some(value + gradient), gradient: Some(gradient) }
                    }
                    None => Errors { value, gradient },
                }
            }
        })
    }

    /// The mean square of the network's Laplacian on some of these rows.
    pub fn roughness(problem: &Problem, recipe: &Recipe, parameters: &[f32]) -> Result<f64> {
        let parameters = &upload(parameters.to_vec(), [parameters.len()], &problem.device);
        let (rows, passes) = (problem.folds.rows(), FusedPasses::new(problem.architecture(recipe)));
        let seeded = Seeded::new(
            problem.labelled,
            problem.inputs(recipe),
            Channels::all(problem.domain().dimension()),
        );
        let batch = seeded.objective(&rows[..rows.len().min(1024)], passes, recipe.loss, &problem.device);
        let laplacians = download(
            passes.forward(parameters, &batch.seeds).laplacian().expect("the jet has every channel"),
        )?;
        Ok(laplacians.iter().map(|&laplacian| f64::from(laplacian).powi(2)).sum::<f64>()
            / laplacians.len() as f64)
    }
}
