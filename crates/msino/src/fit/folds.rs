//! Holding samples back for validation.

use std::collections::HashMap;

use msino_geometry::Embedding;
use msino_io::Samples;
use rand::{Rng, seq::SliceRandom};

use crate::scores::counts;

/// Fewer samples than this are all needed for training.
const FEWEST_TO_SPLIT: usize = 16;
/// More than this would not sharpen the estimate.
const MOST_HELD_BACK: usize = 16384;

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
            let (own, first) = (
                self.root(row),
                self.root(*first_rows.entry(key).or_insert(row)),
            );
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
        let mut rows: Vec<usize> = (0..samples.len())
            .filter(|&row| counts(samples, row))
            .collect();
        rows.shuffle(random);
        let wanted = match (fraction, rows.len()) {
            (Some(fraction), count) => (fraction * count as f64).ceil() as usize,
            (None, ..FEWEST_TO_SPLIT) => 0,
            (None, count) => (count / 16).max(count.min(1000) / 5).min(MOST_HELD_BACK),
        };
        let mut folds = vec![None; samples.len()];
        if wanted == 0 {
            return Self {
                rows,
                folds,
                count: 0,
            };
        }

        let mut units = Units((0..samples.len()).collect());
        units.join_equal(
            samples
                .points
                .chunks(samples.domain.point_length())
                .map(point_key),
        );
        units.join_equal(samples.groups.iter().flatten().copied());
        let roots: Vec<usize> = (0..samples.len()).map(|row| units.root(row)).collect();
        let mut sizes = vec![0; samples.len()];
        rows.iter().for_each(|&row| sizes[roots[row]] += 1);

        // A fold must leave at least half of the intended training rows.
        let most = (rows.len() + wanted - 1) / 2;
        let (mut count, mut filled) = (0, 0);
        for root in rows.iter().map(|&row| roots[row]) {
            if folds[root].is_none() && filled + sizes[root] <= most {
                (folds[root], filled) = (Some(count as u32), filled + sizes[root]);
                if filled >= wanted {
                    (count, filled) = (count + 1, 0);
                }
            }
        }
        let folds = roots.iter().map(|&root| folds[root]).collect();
        Self {
            rows,
            folds,
            count: count.max(usize::from(filled > 0)),
        }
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
        let held = network.checked_rem(self.count).map(|fold| fold as u32);
        self.rows
            .iter()
            .partition(|&&row| held.is_none() || self.folds[row] != held)
    }
}

/// Equal for points that differ only by rounding, such as a pole at several longitudes.
fn point_key(point: &[f64]) -> u64 {
    let rounded = |number: &f64| ((number * 1e12).round() + 0.0).to_bits();
    point.iter().map(rounded).fold(0, |key: u64, bits| {
        (key ^ bits ^ (bits >> 32))
            .wrapping_mul(0x9E37_79B9_7F4A_7C15)
            .rotate_left(29)
    })
}
