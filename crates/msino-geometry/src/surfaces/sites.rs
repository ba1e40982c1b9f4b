//! The distinct points of a cloud, and their neighbours.

use std::collections::HashMap;

use rayon::prelude::*;
use rstar::RTree;
use rstar::primitives::GeomWithData;

/// Coordinates that differ by less than this share of their usual size differ only by rounding.
const ROUNDING: f64 = 1e-13;

/// Two points are also one if they are this much closer to each other than to their neighbours.
const MERGE_RATIO: f64 = 1e-3;

/// The neighbour whose distance sets the scale for merging.
const SCALE_NEIGHBOUR: usize = 8;

pub(super) struct Sites {
    /// For each point, the first one at the same place.
    pub representatives: Vec<u32>,
    tree: RTree<GeomWithData<[f64; 3], u32>>,
}

impl Sites {
    pub fn new(points: &[[f64; 3]]) -> Self {
        let step = ROUNDING * median_size(points);
        let mut first_seen = HashMap::with_capacity(points.len());
        let first_copy = |(point, index): (&[f64; 3], u32)| {
            // Adding zero gives -0 and +0 the same bits.
            *first_seen.entry(point.map(|x| ((x / step).round() + 0.0).to_bits())).or_insert(index)
        };
        let exact = Self::index(points, points.iter().zip(0..).map(first_copy).collect());
        drop(first_seen);
        let first_close = |(point, &first): (usize, &u32)| {
            if first as usize != point {
                return first;
            }
            let near = exact.nearest(points[point], SCALE_NEIGHBOUR);
            // The local scale keeps a stray far point from coarsening the rest.
            let tolerance = MERGE_RATIO * near[near.len() - 1].1;
            let close = near.iter().filter(|neighbour| neighbour.1 <= tolerance);
            close.map(|neighbour| neighbour.0).fold(first, u32::min)
        };
        let mut merged: Vec<u32> = exact.representatives.par_iter().enumerate().map(first_close).collect();
        if merged == exact.representatives {
            return exact;
        }
        for point in 0..merged.len() {
            merged[point] = merged[merged[point] as usize];
        }
        Self::index(points, merged)
    }

    fn index(points: &[[f64; 3]], representatives: Vec<u32>) -> Self {
        let distinct = points.iter().zip(0..).filter(|&(_, index)| representatives[index as usize] == index);
        let tree =
            RTree::bulk_load(distinct.map(|(&point, index)| GeomWithData::new(point, index)).collect());
        Self { representatives, tree }
    }

    /// The site at `position` and up to `count` others, nearest first, with their distances.
    pub fn nearest(&self, position: [f64; 3], count: usize) -> Vec<(u32, f64)> {
        let sites = self.tree.nearest_neighbor_iter_with_distance_2(position);
        sites.take(count + 1).map(|(site, squared)| (site.data, squared.sqrt())).collect()
    }
}

/// The median of the points' largest coordinates, leaving out points at the origin.
fn median_size(points: &[[f64; 3]]) -> f64 {
    let sizes = points.iter().map(|&[x, y, z]| x.abs().max(y.abs()).max(z.abs()));
    let mut sizes: Vec<f64> = sizes.filter(|&size| size > 1e-200).collect();
    if sizes.is_empty() {
        return 1.0;
    }
    let middle = sizes.len() / 2;
    *sizes.select_nth_unstable_by(middle, f64::total_cmp).1
}
