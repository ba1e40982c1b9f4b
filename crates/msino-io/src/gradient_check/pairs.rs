//! Pairs of near samples, each with what its values, its labels and the samples around it say.

use msino_geometry::{Embedding, spread_rows};
use rayon::prelude::*;

use super::axes::Axes;
use super::evidence::quantile;
use super::neighbourhood::{Pool, labels, point};
use crate::Result;

/// The most pairs, and the most numbers in their axes' vectors.
const MAX_PAIRS: usize = 12_288;
const MAX_NUMBERS: usize = 1 << 21;

/// Pairs that share samples share noise, so errors are judged between clusters of near anchors.
const MAX_CLUSTERS: usize = 256;
const SMALLEST_CLUSTER: usize = 4;

/// A gradient label, and the step that it is multiplied by in the trapezoid rule.
pub(super) struct End {
    pub label: Vec<f64>,
    pub step: Vec<f64>,
    /// [`Axes::vectors`] at the label's point.
    pub vectors: Vec<f64>,
}

pub(super) struct Pair {
    pub cluster: usize,
    /// The second value less the first.
    pub difference: f64,
    /// The ends that have labels.
    pub ends: Vec<End>,
    /// For each axis, two guesses at its share of the difference from other samples' values alone:
    /// from all around the first sample, and from behind it as seen from the second.
    pub guesses: Vec<[f64; 2]>,
    /// The size of the values' variation here, in units of which the pair counts.
    pub spread: f64,
}

/// Pairs some of the `labelled` rows, the anchors, with their nearest samples of the pool.
pub(super) fn gather(pool: &Pool, labelled: &[usize], axes: &Axes) -> Result<Vec<Pair>> {
    let dimension = pool.samples.domain.dimension();
    let limit = MAX_PAIRS.min(MAX_NUMBERS / (axes.names.len() * dimension)) / partner_count(dimension);
    let anchors: Vec<usize> = spread_rows(labelled.len(), limit.min(4 * pool.len()))
        .into_iter()
        .map(|index| labelled[index])
        .collect();
    pool.samples.check_points(anchors.iter().copied())?;
    let mut found: Vec<_> = anchors.par_iter().filter_map(|&anchor| pairs_of(pool, anchor, axes)).collect();
    found.sort_by_key(|(place, _)| *place);
    let places: Vec<_> = found.chunk_by_mut(|a, b| a.0 == b.0).collect();
    let cluster_size = places.len().div_ceil(MAX_CLUSTERS).max(SMALLEST_CLUSTER);
    let mut pairs = Vec::new();
    for (index, anchors) in places.into_iter().enumerate() {
        let cluster = index / cluster_size;
        let own = anchors.iter_mut().flat_map(|anchor| anchor.1.drain(..));
        pairs.extend(own.map(|pair| Pair { cluster, ..pair }));
    }
    // Calm places count for no more than typical ones.
    let typical = quantile(pairs.iter().map(|pair| pair.spread).filter(|&spread| spread > 0.0), 0.7);
    pairs.iter_mut().for_each(|pair| pair.spread = pair.spread.hypot(typical));
    pairs.retain(|pair| pair.spread > 0.0);
    // Nor do the long steps of sparse places.
    let size =
        |pair: &Pair| pair.guesses.as_flattened().iter().map(|guess| guess.abs()).sum::<f64>() / pair.spread;
    let limit = quantile(pairs.iter().map(size).filter(|&size| size > 0.0), 0.7);
    for pair in &mut pairs {
        let share = (limit / size(pair)).min(1.0);
        pair.guesses.as_flattened_mut().iter_mut().for_each(|guess| *guess *= share);
    }
    Ok(pairs)
}

/// Enough to span every direction. On a line the nearest few are too close to tell much.
fn partner_count(dimension: usize) -> usize {
    if dimension == 1 { 6 } else { dimension + 1 }
}

/// A row's gradient in the frame, without its parts along the directions that have no label.
fn read_label(pool: &Pool, row: usize) -> (Vec<f64>, Vec<Vec<f64>>) {
    let dimension = pool.samples.domain.dimension();
    let (mut gradient, mut unlabelled) = (vec![0.0; dimension], Vec::new());
    for (index, label) in labels(pool.samples, row, pool.output).enumerate() {
        let direction: Vec<f64> = match &pool.samples.directions {
            Some(all) => all[(row * dimension + index) * dimension..][..dimension].to_vec(),
            None => (0..dimension).map(|axis| f64::from(axis == index)).collect(),
        };
        if label.is_nan() {
            unlabelled.push(direction);
        } else {
            gradient.iter_mut().zip(direction).for_each(|(entry, share)| *entry += label * share);
        }
    }
    (gradient, unlabelled)
}

/// An anchor's place in the pool, and its pairs.
fn pairs_of(pool: &Pool, anchor: usize, axes: &Axes) -> Option<(usize, Vec<Pair>)> {
    let dimension = pool.samples.domain.dimension();
    let near = pool.near(anchor, 5 * dimension + 12);
    // An anchor without a value borrows the nearest sample as the first of each pair.
    let &(nearest, place, _) = near.first()?;
    let first = if pool.value(anchor).is_nan() { nearest } else { anchor };
    let origin = pool.step(anchor, first)?;
    let others = near.iter().filter(|&&(row, _, distance)| row != first && distance > 0.0);
    let others: Vec<(usize, Vec<f64>)> = others
        .filter_map(|&(row, ..)| {
            Some((row, pool.step(anchor, row)?.iter().zip(&origin).map(|(a, b)| a - b).collect()))
        })
        .collect();
    let (partners, ring) =
        others.split_at_checked(partner_count(dimension)).filter(|(_, ring)| ring.len() > dimension + 1)?;
    let differences: Vec<f64> = ring.iter().map(|other| pool.value(other.0) - pool.value(first)).collect();
    let mean = differences.iter().sum::<f64>() / ring.len() as f64;
    let spread =
        differences.iter().map(|difference| (difference - mean).abs()).sum::<f64>() / ring.len() as f64;

    let (label, unlabelled) = read_label(pool, anchor);
    let vectors = axes.vectors(point(pool.samples, anchor));
    let along = |others: &[(usize, Vec<f64>)], vector: &[f64]| -> Vec<f64> {
        others.iter().map(|other| dot(&other.1, vector)).collect()
    };
    // Only the part of the steps that is uncorrelated with every unlabelled direction can be checked.
    let mut unchecked: Vec<Vec<f64>> = Vec::new();
    for direction in &unlabelled {
        unchecked.push(orthogonal_part(along(partners, direction), &unchecked));
    }
    let by_axis = vectors.chunks_exact(dimension).map(|vector| {
        let steps = along(partners, vector);
        (orthogonal_part(steps.clone(), &unchecked), steps, along(ring, vector))
    });
    let mut by_axis: Vec<_> = by_axis.collect();
    for &axis in &pool.coarse_axes {
        by_axis[axis].0.fill(0.0);
    }

    let pair = |(index, (row, step)): (usize, &(usize, Vec<f64>))| {
        let mut ends = vec![End { label: label.clone(), step: step.clone(), vectors: vectors.clone() }];
        let (back, (other_label, other_unlabelled)) = (pool.step(*row, anchor)?, read_label(pool, *row));
        if first == anchor && unlabelled.is_empty() && other_unlabelled.is_empty() {
            ends[0].step.iter_mut().for_each(|component| *component *= 0.5);
            let step = back.iter().map(|component| -0.5 * component).collect();
            ends.push(End { label: other_label, step, vectors: axes.vectors(point(pool.samples, *row)) });
        }
        let guesses = by_axis.iter().map(|(checked, steps, offsets)| {
            let (step, around) = (steps[index], offsets.iter().copied().zip(differences.iter().copied()));
            let behind = around.clone().filter(|(offset, _)| offset * step <= 0.25 * step * step);
            [slope(around, step), slope(behind, step)].map(|slope| slope * checked[index])
        });
        Some(Pair {
            cluster: 0,
            difference: pool.value(*row) - pool.value(first),
            ends,
            guesses: guesses.collect(),
            spread,
        })
    };
    Some((place, partners.iter().enumerate().filter_map(pair).collect()))
}

/// The least-squares slope, damped where the points span less than the step it is meant for.
fn slope(points: impl Iterator<Item = (f64, f64)>, step: f64) -> f64 {
    let [count, x, y, xx, xy] = points.fold([0.0; 5], |sums, (x, y)| {
        [sums[0] + 1.0, sums[1] + x, sums[2] + y, sums[3] + x * x, sums[4] + x * y]
    });
    let slope = (xy - x * y / count) / (xx - x * x / count + step * step);
    if slope.is_finite() { slope } else { 0.0 }
}

/// What remains of `vector` beside some orthogonal ones, or zero if next to nothing does.
fn orthogonal_part(mut vector: Vec<f64>, others: &[Vec<f64>]) -> Vec<f64> {
    let before = dot(&vector, &vector);
    for other in others.iter().filter(|other| dot(other, other) > 0.0) {
        let share = dot(&vector, other) / dot(other, other);
        vector.iter_mut().zip(other).for_each(|(entry, other)| *entry -= share * other);
    }
    if dot(&vector, &vector) < 1e-6 * before {
        vector.fill(0.0);
    }
    vector
}

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
