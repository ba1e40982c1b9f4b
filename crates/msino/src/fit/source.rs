//! The objectives that one network trains on.

use std::rc::Rc;

use msino_burn::{
    Batching, Channels, FusedPasses, GeodesicObjective, Jet, Objective, Precision, SobolevLoss, SpectralCap,
};
use msino_geometry::Domain;
use rand::{RngExt, rngs::ChaCha8Rng};
use serde::{Deserialize, Serialize};

use super::{
    batches::{Dealer, Seeded},
    collocation::Collocation,
    penalised::Penalised,
    problem::{Problem, Recipe},
    sparse_terms::{HessianTerm, SurfacePenalty},
};
use crate::Result;

/// An objective, and the seeds of its samples.
#[derive(Clone)]
pub(super) struct Batch {
    pub objective: Rc<dyn Objective>,
    pub seeds: Jet,
}

/// How far a source has got.
#[derive(Serialize, Deserialize)]
pub(super) struct Place {
    dealers: [(u64, usize); 2],
    random: u128,
}

pub(super) struct Source<'a> {
    problem: &'a Problem<'a>,
    loss: SobolevLoss,
    passes: FusedPasses,
    seeded: Seeded<'a>,
    penalty: Option<SurfacePenalty<'a>>,
    collocation: Option<Collocation<'a>>,
    hessians: Option<HessianTerm<'a>>,
    /// One dealer for the steps and one for the cap, so that each step's pass sees every row.
    dealers: [Dealer; 2],
    batch: usize,
    /// The batch of every step, when that is all the data.
    whole: Option<Batch>,
    pub channels: Channels,
    pub rows_per_sample: usize,
    pub random: ChaCha8Rng,
}

impl<'a> Source<'a> {
    pub fn new(
        problem: &'a Problem<'a>,
        recipe: &Recipe,
        rows: Vec<usize>,
        mut random: ChaCha8Rng,
    ) -> Result<Self> {
        let (inputs, channels) = (|| problem.inputs(recipe), problem.channels(recipe));
        let mut seeded = Seeded::new(problem.labelled, inputs(), channels);
        seeded.gradients = problem.labelled.derived_gradients(&rows);
        seeded.keep(recipe.loss, &problem.device);
        let rows = Rc::<[usize]>::from(rows);
        Ok(Self {
            problem,
            loss: recipe.loss,
            passes: FusedPasses::new(problem.architecture(recipe)).with_precision(problem.settings.precision),
            seeded,
            penalty: match problem.domain() {
                Domain::Surface(surface) if problem.is_smoothed(recipe) => {
                    SurfacePenalty::new(surface, inputs(), recipe.loss.beta)
                }
                _ => None,
            },
            collocation: problem
                .has_collocation(recipe)
                .then(|| Collocation::new(problem.labelled, inputs(), &rows)),
            hessians: HessianTerm::new(problem.labelled, inputs(), problem.hessian_weight())?,
            dealers: [(); 2].map(|()| Dealer::new(rows.clone(), random.random())),
            batch: recipe.batch,
            whole: None,
            channels,
            rows_per_sample: problem.rows_per_sample(recipe),
            random,
        })
    }

    pub fn place(&self) -> Place {
        Place {
            dealers: self.dealers.each_ref().map(|dealer| dealer.place),
            random: self.random.get_word_pos(),
        }
    }

    pub fn go_to(&mut self, place: Place) {
        self.dealers.iter_mut().zip(place.dealers).for_each(|(dealer, place)| dealer.go_to(place));
        self.random.set_word_pos(place.random);
    }

    /// The training rows, or the penalised vertices if they are more.
    pub fn size(&self) -> usize {
        self.dealers[0].rows.len().max(self.penalty.as_ref().map_or(0, SurfacePenalty::len))
    }

    pub fn batch_size(&self) -> usize {
        self.batch.min(self.size())
    }

    /// Whether every step has the same objective. Collocation points are always a minibatch.
    pub fn is_full_batch(&self) -> bool {
        self.batch >= self.size() && self.collocation.is_none()
    }

    pub fn batching(&self) -> Batching {
        if self.is_full_batch() { Batching::Full } else { Batching::Minibatch }
    }

    pub fn loss(&self) -> SobolevLoss {
        self.loss
    }

    pub fn set_lambda(&mut self, lambda: f64) {
        (self.loss.lambda, self.whole) = (lambda, None);
        self.seeded.keep(self.loss, &self.problem.device);
    }

    pub fn use_full_precision(&mut self) {
        (self.passes, self.whole) = (self.passes.with_precision(Precision::F32), None);
    }

    /// The batch of the next step.
    pub fn next_batch(&mut self) -> Batch {
        let batch = self.whole.take().unwrap_or_else(|| self.deal(0, self.batch));
        self.whole = self.is_full_batch().then(|| batch.clone());
        batch
    }

    /// A smaller batch to estimate the step cap on, if that saves work.
    pub fn cap_sample(&mut self) -> Option<Batch> {
        SpectralCap::sample_size(self.batch_size(), self.rows_per_sample).map(|count| self.sample(count))
    }

    /// A batch of up to `count` random rows, apart from those of the steps.
    pub fn sample(&mut self, count: usize) -> Batch {
        self.deal(1, count)
    }

    fn deal(&mut self, dealer: usize, count: usize) -> Batch {
        let (device, outputs) = (&self.problem.device, self.problem.outputs.len());
        let rows = self.dealers[dealer].deal(count);
        let mut objective = self.seeded.objective(rows, self.passes, self.loss, device);
        objective.sparse_terms.extend(self.penalty.as_ref().map(|penalty| match count < penalty.len() {
            true => penalty.batch(count, outputs, &mut self.random, device),
            false => penalty.whole(self.problem.labelled, rows, device),
        }));
        objective.sparse_terms.extend(self.hessians.as_ref().map(|hessians| hessians.batch(rows, device)));
        let seeds = objective.seeds.clone();
        let mut objective: Rc<dyn Objective> = match self.problem.labelled.samples.rotation {
            Some(_) => Rc::new(GeodesicObjective(objective)),
            None => Rc::new(objective),
        };
        if let Some(collocation) = &self.collocation {
            let penalty = collocation.objective(rows, self.passes, self.loss.beta, &mut self.random, device);
            objective = Rc::new(Penalised { objective, penalty });
        }
        Batch { objective, seeds }
    }

    /// An objective's terms as the value, gradient, Laplacian and Hessian losses.
    pub fn name_terms(&self, terms: &[f64]) -> [f64; 4] {
        let gradients_end = 1 + self.channels.tangents;
        let laplacians_end = self.channels.count() + usize::from(self.penalty.is_some());
        let (terms, collocated) = match terms.split_last().filter(|_| self.collocation.is_some()) {
            Some((&last, others)) => (others, last),
            None => (terms, 0.0),
        };
        let mut named = [0.0, 0.0, collocated, 0.0];
        for (index, term) in terms.iter().enumerate() {
            named[[1, gradients_end, laplacians_end].partition_point(|&end| end <= index)] += term;
        }
        named
    }
}
