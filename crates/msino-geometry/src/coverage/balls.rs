//! A union of balls, each as large as the data about its centre is sparse.

use rayon::prelude::*;

use super::ROUNDING;
use crate::NeighbourTree;

/// The share of sites that the other sites' balls may miss.
const MISSED: f32 = 0.003;

/// The share of sites that are taken for strays, whose balls must not fill the void around them.
const STRAYS: f32 = 0.002;

/// The limits on a radius, as a multiple of the distance to the furthest neighbour.
const STRETCH: (f32, f32) = (0.8, 2.0);

/// Allows for the chance in estimating that multiple.
const SAFETY: f32 = 1.05;

#[derive(Clone, Debug)]
pub(super) struct Balls {
    tree: NeighbourTree,
    radii: Vec<f32>,
    reaches: Vec<f32>,
}

impl Balls {
    /// Balls about distinct sites, so large that nearly every site lies in another's.
    ///
    /// Sites that repeat one factor's points vouch for each other too easily, and get the largest balls.
    pub fn around(sites: &[f32], width: usize, dimension: usize, is_product: bool) -> Self {
        let (tree, rows) = NeighbourTree::new(sites, width);
        let neighbours = |place| tree.near(tree.point(place), 2 * dimension + 5);
        let near: Vec<_> = (0..rows.len()).into_par_iter().map(neighbours).collect();
        let mut spans: Vec<f32> = near.iter().map(|near| near[near.len() - 1].1.max(ROUNDING)).collect();
        // The floor bridges the rows of a grid where its columns crowd, as near a pole.
        let (floor, ceiling) = (quantile(spans.clone(), 0.5), quantile(spans.clone(), 1.0 - STRAYS));
        spans.iter_mut().for_each(|span| *span = span.clamp(floor, ceiling));
        let needed = |near: &Vec<(usize, f32)>| {
            let others = near[1..].iter().map(|&(place, distance)| distance / spans[place]);
            others.fold(f32::INFINITY, f32::min)
        };
        let stretch = SAFETY * quantile(near.iter().map(needed).collect(), 1.0 - MISSED);
        let stretch = if is_product { STRETCH.1 } else { stretch.clamp(STRETCH.0, STRETCH.1) };
        let radii = spans.iter().map(|span| span * stretch);
        Self::new(tree, radii.collect())
    }

    /// The balls of [`rows`](Self::rows).
    pub fn from_rows(rows: &[f32], width: usize) -> Self {
        let mut centres = Vec::with_capacity(rows.len());
        let radii = rows.chunks_exact(width + 1).map(|row| {
            centres.extend_from_slice(&row[..width]);
            row[width]
        });
        let radii = radii.collect();
        Self::new(NeighbourTree::from_sorted(centres, width), radii)
    }

    fn new(tree: NeighbourTree, radii: Vec<f32>) -> Self {
        let reaches = tree.node_maxima(1, &|place, reach| reach[0] = reach[0].max(radii[place]));
        Self { tree, radii, reaches }
    }

    /// Each centre, followed by its radius.
    pub fn rows(&self) -> Vec<f32> {
        let balls = self.radii.iter().enumerate();
        balls.flat_map(|(place, radius)| self.tree.point(place).iter().chain([radius])).copied().collect()
    }

    pub fn covers(&self, point: &[f32]) -> bool {
        self.tree.covers(point, &self.radii, &self.reaches)
    }

    /// Adds balls about further sites, each of the size of the nearest ball.
    pub fn with_sites(&self, sites: &[f32], width: usize) -> Self {
        let known = (0..self.radii.len()).flat_map(|place| self.tree.point(place));
        let centres: Vec<f32> = known.chain(sites).copied().collect();
        let added = sites.chunks_exact(width).map(|site| self.radii[self.nearest(site).0]);
        let radii: Vec<f32> = self.radii.iter().copied().chain(added).collect();
        let (tree, rows) = NeighbourTree::new(&centres, width);
        Self::new(tree, rows.iter().map(|&row| radii[row]).collect())
    }

    /// Grows the nearest ball over each point that lies in none.
    pub fn grown_over(mut self, points: &[f32], width: usize) -> Self {
        let outside = points.par_chunks_exact(width).filter(|point| !self.covers(point));
        for (place, distance) in outside.map(|point| self.nearest(point)).collect::<Vec<_>>() {
            self.radii[place] = self.radii[place].max(distance * (1.0 + ROUNDING));
        }
        Self::new(self.tree, self.radii)
    }

    fn nearest(&self, point: &[f32]) -> (usize, f32) {
        self.tree.nearest(point, 1)[0]
    }
}

fn quantile(mut numbers: Vec<f32>, share: f32) -> f32 {
    let rank = ((numbers.len() as f32 * share) as usize).min(numbers.len() - 1);
    *numbers.select_nth_unstable_by(rank, f32::total_cmp).1
}
