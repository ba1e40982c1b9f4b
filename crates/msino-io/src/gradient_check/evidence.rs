//! Whether the differences that labels predict match the differences between values.
//!
//! Both are noisy, so regressing one on the other would be biased. Instead both are multiplied by
//! a guess made from other samples' values, which shares the noise of neither: an instrumental
//! variable. The ratio of the two sums is the labels' factor, and is 1 for correct labels.
//!
//! Detail finer than the samples resolve lowers that ratio with the guess from all around, and
//! raises it with the guess from behind. A mistake has to show with both.

use std::ops::Range;

use super::axes::Axes;
use super::pairs::{Pair, dot};

/// Ratios from the inverse of this up to it are never called a mistake.
pub(super) const TOLERANCE: f64 = 1.5;

/// The standard errors that make a finding certain, and that make it likely.
pub(super) const CERTAIN: f64 = 5.0;
pub(super) const LIKELY: f64 = 3.0;

/// Predictions fit the differences closely if they miss by less than this share of them.
pub(super) const CLOSE_FIT: f64 = 0.35;

/// Fewer clusters give no usable standard error.
const FEWEST_CLUSTERS: usize = 12;

pub(super) struct Evidence<'a> {
    pub pairs: &'a [Pair],
    pub axes: &'a Axes<'a>,
    /// Each pair's difference between values and the one its labels predict, over its spread.
    pub observed: Vec<f64>,
    pub predicted: Vec<f64>,
}

/// For each cluster, the sums of some differences times each of the two guesses.
pub(super) struct Moments(Vec<[f64; 2]>);

impl<'a> Evidence<'a> {
    pub fn new(pairs: &'a [Pair], axes: &'a Axes) -> Self {
        let predict =
            |pair: &Pair| pair.ends.iter().map(|end| dot(&end.label, &end.step)).sum::<f64>() / pair.spread;
        Self {
            pairs,
            axes,
            observed: clipped(pairs.iter().map(|pair| pair.difference / pair.spread).collect()),
            predicted: clipped(pairs.iter().map(predict).collect()),
        }
    }

    pub fn moments(&self, differences: &[f64], part: &Range<usize>) -> Moments {
        let mut sums = vec![[0.0; 2]; self.pairs.last().map_or(0, |pair| pair.cluster + 1)];
        for (pair, difference) in self.pairs.iter().zip(differences) {
            let (sum, factor) = (&mut sums[pair.cluster], difference / pair.spread);
            for guess in &pair.guesses[part.clone()] {
                *sum = [sum[0] + guess[0] * factor, sum[1] + guess[1] * factor];
            }
        }
        Moments(sums)
    }

    /// The part along which `predicted` is most clearly out of tolerance, and by how many standard errors.
    pub fn worst_part(&self, predicted: &[f64]) -> (Range<usize>, f64) {
        let scored = self.axes.parts().into_iter().map(|part| {
            let (labels, values) = (self.moments(predicted, &part), self.moments(&self.observed, &part));
            let too_large = labels.less(TOLERANCE, &values).score();
            let too_small = values.less(TOLERANCE, &labels).score();
            (part, too_large.max(too_small).min(values.score()))
        });
        scored.fold((self.axes.whole(), 0.0), |worst, next| if next.1 > worst.1 { next } else { worst })
    }

    /// By how much each prediction misses its difference.
    pub fn misses(&self, predicted: &[f64]) -> impl Iterator<Item = f64> {
        predicted.iter().zip(&self.observed).map(|(predicted, observed)| (predicted - observed).abs())
    }

    /// The mean miss, as a share of the mean difference.
    pub fn miss(&self, predicted: &[f64]) -> f64 {
        self.misses(predicted).sum::<f64>() / self.observed.iter().map(|observed| observed.abs()).sum::<f64>()
    }

    /// By how many standard errors `repaired` misses less than the labels as given.
    pub fn gain(&self, repaired: &[f64]) -> f64 {
        let mut misses = self.misses(&self.predicted).zip(self.misses(repaired));
        let clusters = self.pairs.chunk_by(|a, b| a.cluster == b.cluster);
        let gains = clusters
            .map(|pairs| misses.by_ref().take(pairs.len()).map(|(before, after)| before - after).sum());
        student(gains.collect::<Vec<f64>>().into_iter())
    }

    /// Whether the labels fit closely or have a factor shown to be within 2 of 1, with no axis in doubt.
    pub fn confirms_labels(&self) -> bool {
        let whole = self.axes.whole();
        let (labels, values) = (self.moments(&self.predicted, &whole), self.moments(&self.observed, &whole));
        let margin = labels.less(0.5, &values).score().min(values.less(0.5, &labels).score());
        let is_close = self.miss(&self.predicted) < CLOSE_FIT && values.score() > LIKELY;
        (is_close || margin > 2.0 && values.score() > CERTAIN) && self.worst_part(&self.predicted).1 < LIKELY
    }

    /// Whether the values show a slope along each axis clearly enough for a mistake to stand out.
    pub fn resolves_every_axis(&self) -> bool {
        self.axes.whole().all(|axis| self.moments(&self.observed, &(axis..axis + 1)).score() > 3.0 * CERTAIN)
    }
}

impl Moments {
    pub fn total(&self) -> f64 {
        self.0.as_flattened().iter().sum()
    }

    fn less(&self, factor: f64, other: &Self) -> Self {
        let both = self.0.iter().zip(&other.0);
        Self(both.map(|(own, other)| [own[0] - factor * other[0], own[1] - factor * other[1]]).collect())
    }

    /// How many standard errors the sum lies above zero, with the guess that shows it less.
    pub fn score(&self) -> f64 {
        let [around, behind] = [0, 1].map(|guess| student(self.0.iter().map(|sums| sums[guess])));
        around.min(behind)
    }

    /// How many standard errors the total lies from zero.
    pub fn clarity(&self) -> f64 {
        student(self.0.iter().map(|sums| sums[0] + sums[1])).abs()
    }
}

/// The mean over its standard error, or zero if too few terms carry it.
fn student(terms: impl Iterator<Item = f64> + Clone) -> f64 {
    let count = terms.clone().count() as f64;
    let mean = terms.clone().sum::<f64>() / count;
    let variance = terms.clone().map(|term| (term - mean).powi(2)).sum::<f64>() / (count - 1.0);
    let score = mean / (variance / count).sqrt();
    if score.is_nan() || terms.filter(|&term| term != 0.0).count() < FEWEST_CLUSTERS { 0.0 } else { score }
}

/// Tames wild numbers. Steep places are real, so the limit is generous.
pub(super) fn clipped(mut numbers: Vec<f64>) -> Vec<f64> {
    let limit = 4.0 * quantile(numbers.iter().map(|number| number.abs()), 0.98);
    numbers.iter_mut().for_each(|number| *number = number.max(-limit).min(limit));
    numbers
}

/// The number that this share of them lies below, or zero if there are none.
pub(super) fn quantile(numbers: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut numbers: Vec<f64> = numbers.collect();
    let rank = (numbers.len() as f64 * share) as usize;
    if numbers.is_empty() { 0.0 } else { *numbers.select_nth_unstable_by(rank, f64::total_cmp).1 }
}
