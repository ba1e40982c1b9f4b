//! Choosing a spline's lengths and noise by their marginal likelihood.

use rayon::prelude::*;

use super::{SplineData, system::System};
use crate::spread_rows;

/// The likelihood is taken on patches of neighbours, which are as dense as the data. Each has this many
/// labels.
const PATCH_LABELS: usize = 640;
const MOST_PATCHES: usize = 4;
/// The search is over logarithms: of the common scale, the values' noise, the derivatives' noise, and
/// then each coordinate's own scale. These are their starts, and their largest sizes.
const START: [f64; 4] = [0.7, -7.0, -5.0, 0.0];
const LIMITS: [f64; 4] = [9.0, 28.0, 28.0, 5.0];
/// The first moves among the first three. A derivative's variance follows the square of the scale, and the
/// data pins down the ratio of the noises, so some moves keep those as they are.
const MOVES: [[f64; 3]; 4] = [[0.5, 0.0, -1.0], [0.0, -2.0, 0.0], [0.0, 0.0, -2.0], [0.0, -1.0, -1.0]];
const COORDINATE_MOVE: f64 = 0.25;
/// The search ends after this many sweeps through the moves, or when the last few gained this little.
const SWEEPS: usize = 32;
const LAST_SWEEPS: usize = 6;
const LEAST_GAIN: f64 = 0.1;

/// How far a spline's terms reach, and how noisy it takes the labels to be.
#[derive(Clone, Debug)]
pub struct SplineShape {
    /// The factor on each coordinate.
    pub(super) scales: Vec<f64>,
    /// The variances of a value's and a derivative's noise, over the label's own variance.
    pub(super) noise: [f64; 2],
}

/// Sets of neighbouring samples.
fn patches(data: SplineData) -> Vec<Vec<usize>> {
    let samples =
        Vec::from_iter((0..data.weights.len()).filter(|&sample| data.labels_of(sample).count() > 0));
    let around = |middle: usize| {
        let distance = |&sample: &usize| {
            let pairs = data.seed(sample, 0).iter().zip(data.seed(samples[middle], 0));
            // The bits of a float that is not negative sort as it does.
            pairs.map(|(a, b)| (a - b).powi(2)).sum::<f32>().to_bits()
        };
        let mut nearest = samples.clone();
        nearest.sort_by_cached_key(distance);
        nearest.truncate((PATCH_LABELS * samples.len()).div_ceil(data.label_count()));
        nearest
    };
    spread_rows(samples.len(), patch_count(data.label_count())).into_iter().map(around).collect()
}

fn patch_count(labels: usize) -> usize {
    labels.div_ceil(PATCH_LABELS).min(MOST_PATCHES)
}

/// A pattern search: each move grows while it helps, and turns back shorter when it does not.
fn minimize(count: usize, cost: &dyn Fn(&[f64]) -> Option<f64>) -> Option<Vec<f64>> {
    let along = |entry: &dyn Fn(usize) -> f64| Vec::from_iter((0..count).map(entry));
    let shared = MOVES.map(|step| along(&|axis| step.get(axis).copied().unwrap_or(0.0)));
    let own = (3..count).map(|coordinate| along(&|axis| COORDINATE_MOVE * f64::from(axis == coordinate)));
    let mut moves = Vec::from_iter(shared.into_iter().chain(own));
    let mut best = along(&|axis| START[axis.min(3)]);
    let mut least = cost(&best)?;
    let mut history = vec![(best.clone(), least)];
    for sweep in 0..SWEEPS {
        // The drift of the last sweeps follows a valley that no single move does.
        let earlier = &history[sweep.saturating_sub(2)].0;
        let mut drift = along(&|axis| best[axis] - earlier[axis]);
        for step in moves.iter_mut().chain([&mut drift]) {
            let moved =
                along(&|axis| (best[axis] + step[axis]).clamp(-LIMITS[axis.min(3)], LIMITS[axis.min(3)]));
            let lower = Some(cost(&moved)?).filter(|&cost| cost < least);
            step.iter_mut().for_each(|length| *length *= if lower.is_some() { 1.5 } else { -0.7 });
            if let Some(lower) = lower {
                (best, least) = (moved, lower);
            }
        }
        history.push((best.clone(), least));
        if history.iter().rev().nth(LAST_SWEEPS).is_some_and(|before| before.1 - least < LEAST_GAIN) {
            break;
        }
    }
    least.is_finite().then_some(best)
}

impl SplineShape {
    /// The likeliest shape. `None` without labels, or once `proceed` says no.
    pub fn choose(data: SplineData, proceed: &(dyn Fn() -> bool + Sync)) -> Option<Self> {
        let patches = patches(data);
        let cost = |logarithms: &[f64]| {
            // Each coordinate's scale stays near the common one, unless the data says otherwise.
            let prior = logarithms[3..].iter().map(|logarithm| logarithm.powi(2)).sum::<f64>();
            Self::at(logarithms).surprise(data, &patches).map_or(f64::INFINITY, |surprise| surprise + prior)
        };
        let best = minimize(3 + data.width(), &|logarithms| proceed().then(|| cost(logarithms)))?;
        Some(Self::at(&best))
    }

    /// About how many multiply-adds [`choose`](Self::choose) takes, and then each fit.
    pub fn work(labels: usize, width: usize) -> [f64; 2] {
        let factoring = |labels: usize| (labels as f64).powi(2) * (labels as f64 / 6.0 + 10.0 * width as f64);
        [
            (SWEEPS * (MOVES.len() + 1 + width) * patch_count(labels)) as f64
                * factoring(labels.min(PATCH_LABELS)),
            factoring(labels),
        ]
    }

    fn at(logarithms: &[f64]) -> Self {
        let common = logarithms[0].exp();
        Self {
            scales: logarithms[3..].iter().map(|own| common * own.exp()).collect(),
            noise: [logarithms[1].exp(), logarithms[2].exp()],
        }
    }

    pub(super) fn scaled(&self, seed: &[f32]) -> impl Iterator<Item = f64> {
        seed.iter().zip(&self.scales).map(|(&number, scale)| f64::from(number) * scale)
    }

    /// The negative logarithm of the patches' likelihood, under the function's likeliest variance.
    fn surprise(&self, data: SplineData, patches: &[Vec<usize>]) -> Option<f64> {
        let measure = |patch: &Vec<usize>| {
            let system = System::new(data, self, patch);
            let triangle = system.factor(&|| true)?;
            let whitened = triangle.solve(system.labels);
            let square = whitened.iter().map(|number| number * number).sum();
            Some([whitened.len() as f64, square, triangle.diagonal().map(f64::ln).sum()])
        };
        let parts: Vec<[f64; 3]> = patches.par_iter().map(measure).collect::<Option<_>>()?;
        let [count, square, volume] = [0, 1, 2].map(|kind| parts.iter().map(|part| part[kind]).sum::<f64>());
        (count > 0.0).then(|| 0.5 * count * (square + f64::MIN_POSITIVE).ln() + volume)
    }
}
