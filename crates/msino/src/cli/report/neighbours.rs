//! The nearest training row to each held-out row.

use msino::{
    HeldOut, Samples,
    geometry::{Embedding, NeighbourTree, spread_rows},
};
use rayon::prelude::*;

/// So many neighbours are asked of a tree of all rows, since some may be in the row's own fold.
const FIRST_TRY: usize = 6;
/// The most differences of coordinates that a search may be expected to take.
const MOST_WORK: f64 = 2e10;

/// Rows as points of the domain's embedding, where each factor has the same spread along an axis.
pub struct Neighbours<'a> {
    width: usize,
    fitted: Vec<f32>,
    judged: Vec<f32>,
    held: &'a HeldOut,
    /// The fold from which each fitted row was held out.
    folds: &'a [Option<usize>],
}

impl<'a> Neighbours<'a> {
    /// Gives `None` if there are too many rows, in too many dimensions, to search in seconds.
    pub fn new(
        samples: &Samples,
        judged: &Samples,
        held: &'a HeldOut,
        folds: &'a [Option<usize>],
    ) -> Option<Self> {
        let (domain, width) = (&samples.domain, samples.domain.embedding_dimension());
        let visited = (32.0 * 2_f64.powi(domain.dimension() as i32)).min(samples.len() as f64);
        if visited * (judged.len() * width) as f64 > MOST_WORK {
            return None;
        }
        let embed = |points: &[f64]| {
            let mut places = vec![0.0; points.len() / domain.point_length() * width];
            let rows = places.par_chunks_mut(width).zip(points.par_chunks(domain.point_length()));
            rows.for_each_with(vec![0.0; (domain.dimension() + 2) * width], |seeds, (place, point)| {
                domain.seeds(point, seeds);
                place.copy_from_slice(&seeds[..width]);
            });
            places
        };
        let some = embed(&samples.select(&spread_rows(samples.len(), 4096)).points);
        let (column, count) =
            (|index: usize| some.iter().skip(index).step_by(width), (some.len() / width) as f64);
        let centres = Vec::from_iter((0..width).map(|index| column(index).sum::<f64>() / count));
        let mut spreads = vec![1.0; width];
        for factor in domain.factors() {
            let squares =
                |index: usize| column(index).map(|x| (x - some[index]).powi(2)).sum::<f64>() / count;
            let variance = |index: usize| squares(index) - (centres[index] - some[index]).powi(2);
            let spread =
                (factor.coordinates.clone().map(variance).sum::<f64>() / factor.axes.len() as f64).sqrt();
            spreads[factor.coordinates].fill(if spread.is_normal() { spread } else { 1.0 });
        }
        let [fitted, judged] = [samples, judged].map(|samples| {
            let places = embed(&samples.points).into_iter().zip((0..width).cycle());
            places.map(|(x, index)| ((x - centres[index]) / spreads[index]) as f32).collect()
        });
        Some(Self { width, fitted, judged, held, folds })
    }

    /// For each held-out row, the nearest of these fitted rows that is not in its fold.
    pub fn among(&self, rows: &[usize]) -> Vec<Option<usize>> {
        let queries = Vec::from_iter(0..self.held.rows.len());
        let mut found = self.search(rows, &queries, FIRST_TRY);
        let missed = Vec::from_iter(queries.into_iter().filter(|&query| found[query].is_none()));
        for queries in missed.chunk_by(|&a, &b| self.held.folds[a] == self.held.folds[b]) {
            let others = Vec::from_iter(rows.iter().copied().filter(|&row| self.trains(row, queries[0])));
            queries.iter().zip(self.search(&others, queries, 1)).for_each(|(&query, row)| found[query] = row);
        }
        found
    }

    fn trains(&self, row: usize, query: usize) -> bool {
        self.folds[row] != Some(self.held.folds[query])
    }

    fn search(&self, rows: &[usize], queries: &[usize], count: usize) -> Vec<Option<usize>> {
        if rows.is_empty() {
            return vec![None; queries.len()];
        }
        let places = rows.iter().flat_map(|row| &self.fitted[row * self.width..][..self.width]);
        let (tree, order) = NeighbourTree::new(&Vec::from_iter(places.copied()), self.width);
        let nearest = |&query: &usize| {
            let near = tree.nearest(&self.judged[query * self.width..][..self.width], count);
            near.into_iter().map(|(place, _)| rows[order[place]]).find(|&row| self.trains(row, query))
        };
        queries.par_iter().map(nearest).collect()
    }
}
