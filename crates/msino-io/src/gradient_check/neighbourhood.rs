//! The samples with values that lie near a point, and the steps that lead to them.

use std::ops::Range;

use msino_geometry::{
    Domain, Embedding, Manifold, NeighbourTree, SurfacePoint, balance_blocks, distinct_rows, spread_rows,
};

use super::pairs::dot;
use crate::{Result, Samples};

/// A chord follows a surface if this share of its squared length is tangential.
const TANGENTIAL: f64 = 0.8;

/// An axis with fewer distinct values, as with three snapshots in time, is not judged: whatever
/// happens between them could mimic any mistake.
const FEWEST_LEVELS: usize = 5;

/// The rows that count and have a value of this output, and those with a gradient label of it.
pub(super) fn usable_rows(samples: &Samples, output: usize) -> (Vec<usize>, Vec<usize>) {
    let outputs = samples.names.len();
    let counted =
        (0..samples.len()).filter(|&row| samples.weights.as_ref().is_none_or(|weights| weights[row] > 0.0));
    (
        counted.clone().filter(|row| !samples.values[row * outputs + output].is_nan()).collect(),
        counted.filter(|&row| labels(samples, row, output).any(|label| !label.is_nan())).collect(),
    )
}

/// The derivatives along a row's directions.
pub(super) fn labels(samples: &Samples, row: usize, output: usize) -> impl Iterator<Item = f64> {
    let (outputs, dimension) = (samples.names.len(), samples.domain.dimension());
    let labels = samples.gradients.iter().flat_map(move |all| &all[row * dimension * outputs + output..]);
    labels.step_by(outputs).take(dimension).copied()
}

/// The coordinates in which samples are near or far.
pub(super) fn position(samples: &Samples, row: usize) -> Vec<f64> {
    let (domain, point) = (&samples.domain, point(samples, row));
    if let Some(surface) = domain.surface() {
        let place = surface.position(&SurfacePoint::from_slice(point));
        return [&place, &point[SurfacePoint::LENGTH..]].concat();
    }
    let mut seeds = vec![0.0; (domain.dimension() + 2) * domain.embedding_dimension()];
    domain.seeds(point, &mut seeds);
    seeds.truncate(domain.embedding_dimension());
    seeds
}

pub(crate) fn point(samples: &Samples, row: usize) -> &[f64] {
    let length = samples.domain.point_length();
    &samples.points[row * length..][..length]
}

/// Some samples with values, at distinct points.
pub(crate) struct Pool<'a> {
    pub samples: &'a Samples,
    pub output: usize,
    manifold: Option<Box<dyn Manifold>>,
    tree: NeighbourTree,
    /// The row at each place of the tree.
    rows: Vec<usize>,
    /// Each coordinate's origin and scale, which free the search of units.
    chart: Vec<(f64, f64)>,
    /// The axes with too few distinct values.
    pub coarse_axes: Vec<usize>,
}

impl<'a> Pool<'a> {
    /// Takes up to `size` of the `valued` rows, if there are any.
    pub fn new(samples: &'a Samples, output: usize, valued: &[usize], size: usize) -> Result<Option<Self>> {
        let drawn: Vec<usize> =
            spread_rows(valued.len(), size).into_iter().map(|index| valued[index]).collect();
        if drawn.is_empty() {
            return Ok(None);
        }
        samples.check_points(drawn.iter().copied())?;
        let (width, blocks) = (samples.domain.embedding_dimension(), blocks(&samples.domain));
        let positions: Vec<f64> = drawn.iter().flat_map(|&row| position(samples, row)).collect();
        let mut chart: Vec<_> =
            blocks.iter().flat_map(|block| standardise(&positions, width, block)).collect();
        let scales = balance_blocks(&charted(&positions, &chart), width, &blocks);
        chart.iter_mut().zip(scales).for_each(|(axis, scale)| axis.1 *= f64::from(scale));
        let points = charted(&positions, &chart);
        let distinct = distinct_rows(&points, width);
        let sites: Vec<f32> =
            distinct.iter().flat_map(|index| &points[index * width..][..width]).copied().collect();
        let (tree, order) = NeighbourTree::new(&sites, width);
        let rows = order.iter().map(|&site| drawn[distinct[site]]).collect();
        let is_coarse = |block: &&Range<usize>| {
            let column: Vec<f32> = sites[block.start..].iter().step_by(width).copied().collect();
            block.len() == 1 && distinct_rows(&column, 1).len() < FEWEST_LEVELS
        };
        // Blocks of one coordinate come last, among the axes too.
        let coarse_axes = blocks
            .iter()
            .filter(is_coarse)
            .map(|block| block.start + samples.domain.axis_count() - width)
            .collect();
        Ok(Some(Self {
            coarse_axes,
            samples,
            output,
            manifold: samples.domain.manifold(),
            tree,
            rows,
            chart,
        }))
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn value(&self, row: usize) -> f64 {
        self.samples.values[row * self.samples.names.len() + self.output]
    }

    /// Up to `count` of the pool's rows, nearest to a row's point first, each with its place in the
    /// pool and its distance. Rows with close places lie close together.
    pub fn near(&self, row: usize, count: usize) -> Vec<(usize, usize, f32)> {
        let near = self.tree.near(&charted(&position(self.samples, row), &self.chart), count);
        near.into_iter().map(|(place, distance)| (self.rows[place], place, distance)).collect()
    }

    /// The tangent vector at one row that leads to another, unless that lies across a fold.
    pub fn step(&self, from: usize, to: usize) -> Option<Vec<f64>> {
        let (samples, start) = (self.samples, point(self.samples, from));
        let mut step = vec![0.0; samples.domain.dimension()];
        if let Some(manifold) = &self.manifold {
            manifold.log(start, point(samples, to), &mut step);
            return Some(step);
        }
        let ends = position(samples, to).into_iter().zip(position(samples, from));
        let chord: Vec<f64> = ends.map(|(to, from)| to - from).collect();
        samples.domain.frame(start).vector_to_frame(&chord, &mut step);
        (dot(&step[..2], &step[..2]) >= TANGENTIAL * dot(&chord[..3], &chord[..3])).then_some(step)
    }
}

/// The coordinates that share a unit: a factor's, or each by itself in flat space.
fn blocks(domain: &Domain) -> Vec<Range<usize>> {
    match domain.space() {
        Domain::Euclidean(_) => (0..domain.dimension()).map(|axis| axis..axis + 1).collect(),
        _ => domain.factors().into_iter().map(|factor| factor.coordinates).collect(),
    }
}

/// The medians of a block's coordinates, and the scale that makes its mean deviation from them 1.
fn standardise(positions: &[f64], width: usize, block: &Range<usize>) -> Vec<(f64, f64)> {
    let column = |coordinate: usize| positions[coordinate..].iter().step_by(width).copied();
    let origins: Vec<f64> =
        block.clone().map(|coordinate| super::evidence::quantile(column(coordinate), 0.5)).collect();
    let deviations = block
        .clone()
        .zip(&origins)
        .flat_map(|(coordinate, origin)| column(coordinate).map(move |x| (x - origin).abs()));
    let scale = (positions.len() / width * block.len()) as f64 / deviations.sum::<f64>();
    origins.iter().map(|&origin| (origin, if scale.is_finite() { scale } else { 1.0 })).collect()
}

fn charted(positions: &[f64], chart: &[(f64, f64)]) -> Vec<f32> {
    positions
        .iter()
        .zip(chart.iter().cycle())
        .map(|(x, (origin, scale))| ((x - origin) * scale) as f32)
        .collect()
}
