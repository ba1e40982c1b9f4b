//! Subsamples, repeats, and the distance between neighbours.

use std::ops::Range;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::NeighbourTree;

/// How many points a median spacing is taken over.
const PROBES: usize = 256;

/// Up to `limit` of `count` rows, in order and always the same.
///
/// One is drawn from each equal stretch, since a fixed stride could fall in step with a grid.
pub fn spread_rows(count: usize, limit: usize) -> Vec<usize> {
    let (mut rng, taken) = (ChaCha8Rng::seed_from_u64(0), count.min(limit));
    let start = |stretch: usize| (stretch as u64 * count as u64 / taken as u64) as usize;
    (0..taken).map(|stretch| rng.random_range(start(stretch)..start(stretch + 1))).collect()
}

/// The first of each set of equal rows, among finite rows of `width` numbers.
pub fn distinct_rows(points: &[f32], width: usize) -> Vec<usize> {
    let point = |row: usize| &points[row * width..][..width];
    // Adding zero gives -0 and +0 the same bits.
    let bits = |row: usize| point(row).iter().map(|x| (x + 0.0).to_bits());
    let mut rows: Vec<usize> = (0..points.len() / width).collect();
    rows.par_sort_by(|&a, &b| bits(a).cmp(bits(b)));
    rows.dedup_by(|a, b| point(*a) == point(*b));
    rows.sort_unstable();
    rows
}

/// For each coordinate, a factor of at most 1 that makes neighbours span every block of coordinates.
///
/// With a few stations and many times, the nearest points are all at one station. So a block whose
/// distinct values lie further apart than the points themselves is shrunk until they do not.
pub fn balance_blocks(points: &[f32], width: usize, blocks: &[Range<usize>]) -> Vec<f32> {
    let mut scales = vec![1.0; width];
    if blocks.len() > 1 {
        let spacing = |block| median_spacing(&take_columns(points, width, block), block.len());
        let whole = 0..width;
        let joint = spacing(&whole);
        for block in blocks {
            let own = spacing(block);
            if joint > 0.0 && own > joint {
                scales[block.clone()].fill(joint / own);
            }
        }
    }
    scales
}

/// The distinct rows of some columns.
pub(crate) fn take_columns(points: &[f32], width: usize, columns: &Range<usize>) -> Vec<f32> {
    let taken: Vec<f32> =
        points.chunks_exact(width).flat_map(|point| &point[columns.clone()]).copied().collect();
    let rows = distinct_rows(&taken, columns.len()).into_iter();
    rows.flat_map(|row| &taken[row * columns.len()..][..columns.len()]).copied().collect()
}

/// The median distance from one of these distinct points to the next, or zero for a single point.
pub(crate) fn median_spacing(points: &[f32], width: usize) -> f32 {
    let (tree, rows) = NeighbourTree::new(points, width);
    let probes = spread_rows(rows.len(), PROBES).into_iter();
    let mut gaps: Vec<f32> =
        probes.filter_map(|place| Some(tree.nearest(tree.point(place), 2).get(1)?.1)).collect();
    gaps.sort_unstable_by(f32::total_cmp);
    gaps.get(gaps.len() / 2).copied().unwrap_or(0.0)
}
