//! Holding samples back for validation.

use std::collections::HashMap;

use msino_geometry::Embedding;
use msino_io::Samples;
use rand::{Rng, seq::SliceRandom};

use crate::scores::{counts, has_label};

/// Fewer samples than this are all needed for training.
const FEWEST_TO_SPLIT: usize = 16;
/// More than this would not sharpen the estimate.
const MOST_HELD_BACK: usize = 16384;
/// Fewer values than this, among mostly derivatives, are anchors that must all train.
const FEWEST_VALUES: usize = 80;

/// Sets of rows that must stay on one side, merged as they meet.
struct Units(Vec<usize>);

impl Units {
    fn root(&mut self, mut row: usize) -> usize {
        while self.0[row] != row {
            self.0[row] = self.0[self.0[row]];
            row = self.0[row];
        }
        row
    }

    fn join_equal(&mut self, keys: impl Iterator<Item = u64>) {
        let mut first_rows = HashMap::new();
        for (row, key) in keys.enumerate() {
            let (own, first) = (self.root(row), self.root(*first_rows.entry(key).or_insert(row)));
            self.0[own] = first;
        }
    }
}

/// The labelled rows in random order, cut into equal folds that are held back in turn.
///
/// Repeated points and the rows of a group share a fold, or validation would only test memory.
pub(super) struct Folds {
    rows: Vec<usize>,
    /// The fold of each row of the samples, if it is in one.
    folds: Vec<Option<u32>>,
    count: usize,
}

impl Folds {
    pub fn new(samples: &Samples, fraction: Option<f64>, random: &mut dyn Rng) -> Self {
        let mut rows: Vec<usize> = (0..samples.len()).filter(|&row| counts(samples, row)).collect();
        rows.shuffle(random);
        let has_value = |row: usize| has_label(samples, &samples.values, row);
        let values = rows.iter().filter(|&&row| has_value(row)).count();
        let are_anchors = values < FEWEST_VALUES && 2 * values < rows.len();
        // Only values and gradients can judge a fit.
        let can_judge = |&row: &usize| match has_value(row) {
            true => !are_anchors,
            false => samples.gradients.as_ref().is_some_and(|labels| has_label(samples, labels, row)),
        };
        let judges: Vec<usize> = rows.iter().copied().filter(can_judge).collect();
        let wanted = match (fraction, judges.len()) {
            (Some(fraction), count) => (fraction * count as f64).ceil() as usize,
            (None, ..FEWEST_TO_SPLIT) => 0,
            (None, count) => (count / 16).max(count.min(1000) / 5).min(MOST_HELD_BACK),
        };
        let mut folds = vec![None; samples.len()];
        if wanted == 0 {
            return Self { rows, folds, count: 0 };
        }

        let mut units = Units((0..samples.len()).collect());
        units.join_equal(point_keys(samples));
        units.join_equal(samples.groups.iter().flatten().copied());
        let roots: Vec<usize> = (0..samples.len()).map(|row| units.root(row)).collect();
        let mut sizes = vec![0; samples.len()];
        judges.iter().for_each(|&row| sizes[roots[row]] += 1);
        // An anchor makes its unit too large for any fold.
        rows.iter()
            .filter(|&&row| are_anchors && has_value(row))
            .for_each(|&row| sizes[roots[row]] = rows.len());

        // A fold must leave at least half of the intended training rows.
        let most = (judges.len() + wanted - 1) / 2;
        let (mut count, mut filled) = (0, 0);
        for root in judges.iter().map(|&row| roots[row]) {
            if folds[root].is_none() && filled + sizes[root] <= most {
                (folds[root], filled) = (Some(count as u32), filled + sizes[root]);
                if filled >= wanted {
                    (count, filled) = (count + 1, 0);
                }
            }
        }
        let folds = roots.iter().map(|&root| folds[root]).collect();
        Self { rows, folds, count: count.max(usize::from(filled > 0)) }
    }

    /// The number of folds, which is zero if no rows can be held back.
    pub fn len(&self) -> usize {
        self.count
    }

    /// The labelled rows.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// The training rows and the held-back rows of a network.
    pub fn split(&self, network: usize) -> (Vec<usize>, Vec<usize>) {
        self.rows.iter().partition(|&&row| !self.holds(network, row))
    }

    /// Whether this row is held back from this network.
    pub fn holds(&self, network: usize, row: usize) -> bool {
        network.checked_rem(self.count).is_some_and(|fold| self.folds[row] == Some(fold as u32))
    }
}

/// Equal for points that differ only by rounding, such as a pole at several longitudes.
fn point_keys(samples: &Samples) -> impl Iterator<Item = u64> {
    let length = samples.domain.point_length();
    let size = |column: usize| {
        samples.points[column..]
            .iter()
            .step_by(length)
            .fold(f64::MIN_POSITIVE, |size, number| number.abs().max(size))
    };
    let sizes: Vec<f64> = (0..length).map(size).collect();
    samples.points.chunks(length).map(move |point| {
        let rounded =
            point.iter().zip(&sizes).map(|(number, size)| (number / size * 1e13).round() as i64 as u64);
        rounded.fold(0, |key: u64, bits| (key ^ bits).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29))
    })
}
