//! Where a model's data lay.

mod balls;
mod extent;

use std::ops::Range;

use rayon::prelude::*;

use crate::neighbours::take_columns;
use crate::{balance_blocks, spread_rows};
use balls::Balls;
use extent::Extent;

/// The most sites that are drawn from the points, and the most added for points that those miss.
const DRAWN_SITES: usize = 28_672;
const ADDED_SITES: usize = 4096;

/// Distances below this are rounding, in coordinates of about unit size.
const ROUNDING: f32 = 1e-5;

/// Squared distances between points within this bound are finite in `f32`.
const MAX_COORDINATE: f32 = 1e15;

/// The numbers saved for each coordinate: its scale, its span and its gap.
const BOUND_LENGTH: usize = 5;

/// The rows that one task takes.
const CHUNK: usize = 4096;

/// Why points or a saved state were refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CoverageError {
    /// An array is empty where it cannot be, or ends within a row.
    #[error("the {name} hold {found} numbers, which are not one or more rows of {width}")]
    Shape {
        /// What the array holds.
        name: &'static str,
        /// Its length.
        found: usize,
        /// The length of a row.
        width: usize,
    },
    /// A number is not finite, is huge, or has an impossible sign.
    #[error("the {0} hold a number that is not finite or is out of range")]
    Number(&'static str),
    /// The dimension or the flat ranges do not fit the points' width.
    #[error("the dimension and the flat ranges must lie within {0} coordinates, without overlap")]
    Layout(usize),
}

/// A bounded summary of some points, which tells whether another lies far from them.
///
/// None of the points themselves is far, and a fresh one drawn like them seldom is.
///
/// ```
/// use msino_geometry::Coverage;
///
/// let angles = (0..100).map(|step| f64::from(step) / 100.0);
/// let arc: Vec<f64> = angles.flat_map(|angle| [angle.cos(), angle.sin()]).collect();
/// let coverage = Coverage::new(&arc, 2, 1, &[])?;
/// assert!(!coverage.is_far(&[0.8, 0.6]));
///
/// let loaded = Coverage::from_arrays(&coverage.sites(), &coverage.bounds())?;
/// assert_eq!(loaded.are_far(&[0.8, 0.6, -0.8, 0.6])?, [false, true]);
/// # Ok::<(), msino_geometry::CoverageError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Coverage {
    extents: Vec<Extent>,
    /// Multiplies a point into the coordinates of the balls.
    scales: Vec<f32>,
    balls: Balls,
}

impl Coverage {
    /// Summarises rows of `width` coordinates, of about unit size, on a manifold of this `dimension`.
    ///
    /// Each range in `flat` is a flat factor of the space, such as translations or time.
    pub fn new<T: Copy + Into<f64> + Sync>(
        points: &[T],
        width: usize,
        dimension: usize,
        flat: &[Range<usize>],
    ) -> Result<Self, CoverageError> {
        let count = row_count("points", points.len(), width)?;
        let blocks = blocks(width, flat)
            .filter(|_| (1..=width).contains(&dimension))
            .ok_or(CoverageError::Layout(width))?;
        if !points.par_iter().with_min_len(CHUNK).all(|&x| narrow(x).abs() <= MAX_COORDINATE) {
            return Err(CoverageError::Number("points"));
        }
        let drawn =
            spread_rows(count, DRAWN_SITES).into_iter().flat_map(|row| &points[row * width..][..width]);
        let sites = take_columns(&drawn.map(|&x| narrow(x)).collect::<Vec<_>>(), width, &(0..width));
        let of_block = |block| Extent::of_block(&sites, width, block, flat.contains(block));
        let mut extents: Vec<Extent> = blocks.iter().flat_map(of_block).collect();
        for point in points.chunks_exact(width) {
            for (extent, &x) in extents.iter_mut().zip(point) {
                if !extent.contains(narrow(x)) {
                    extent.include(narrow(x));
                }
            }
        }
        let scales = balance_blocks(&sites, width, &blocks);
        let is_product = blocks
            .iter()
            .any(|block| 2 * take_columns(&sites, width, block).len() / block.len() <= sites.len() / width);
        let sites: Vec<f32> = scaled(&sites, &scales).collect();
        let balls = Balls::around(&sites, width, dimension, is_product);
        let balls = cover_the_rest(balls, points, &scales);
        Ok(Self { extents, scales, balls })
    }

    /// Restores what [`sites`](Self::sites) and [`bounds`](Self::bounds) gave, in linear time.
    pub fn from_arrays(sites: &[f32], bounds: &[f32]) -> Result<Self, CoverageError> {
        let width = row_count("coverage bounds", bounds.len(), BOUND_LENGTH)?;
        row_count("coverage sites", sites.len(), width + 1)?;
        let is_finite = |row: &[f32]| row.iter().all(|x| x.is_finite());
        let bounds = bounds.as_chunks::<BOUND_LENGTH>().0;
        if !bounds.iter().all(|row| is_finite(row) && row[0] > 0.0 && row[1] <= row[2]) {
            return Err(CoverageError::Number("coverage bounds"));
        }
        if !sites.chunks_exact(width + 1).all(|row| is_finite(row) && row[width] >= 0.0) {
            return Err(CoverageError::Number("coverage sites"));
        }
        let extent = |&[_, low, high, start, end]: &[f32; BOUND_LENGTH]| Extent {
            span: [low, high],
            gap: [start, end],
        };
        Ok(Self {
            extents: bounds.iter().map(extent).collect(),
            scales: bounds.iter().map(|row| row[0]).collect(),
            balls: Balls::from_rows(sites, width),
        })
    }

    /// The number of coordinates of a point.
    pub fn width(&self) -> usize {
        self.scales.len()
    }

    /// Half of the state: at most 32768 rows of a centre and a radius.
    pub fn sites(&self) -> Vec<f32> {
        self.balls.rows()
    }

    /// The other half: five numbers for each coordinate.
    pub fn bounds(&self) -> Vec<f32> {
        let row = |(&scale, Extent { span, gap }): (&f32, &Extent)| [scale, span[0], span[1], gap[0], gap[1]];
        self.scales.iter().zip(&self.extents).flat_map(row).collect()
    }

    /// Whether a point lies away from the data. One that is not finite, or of another width, does.
    pub fn is_far<T: Copy + Into<f64>>(&self, point: &[T]) -> bool {
        point.len() != self.width() || !self.contains(point, &mut Vec::new())
    }

    /// [`is_far`](Self::is_far) of each row, in parallel.
    pub fn are_far<T: Copy + Into<f64> + Sync>(&self, points: &[T]) -> Result<Vec<bool>, CoverageError> {
        if !points.is_empty() {
            row_count("points", points.len(), self.width())?;
        }
        let rows = points.par_chunks_exact(self.width());
        Ok(rows.map_init(Vec::new, |scratch, point| !self.contains(point, scratch)).collect())
    }

    fn contains<T: Copy + Into<f64>>(&self, point: &[T], scratch: &mut Vec<f32>) -> bool {
        scratch.clear();
        scratch.extend(scaled(point, &self.scales));
        self.extents.iter().zip(point).all(|(extent, &x)| extent.contains(narrow(x)))
            && self.balls.covers(scratch)
    }
}

/// Adds sites for the points that lie in no ball, and then grows the balls over any that remain.
fn cover_the_rest<T: Copy + Into<f64> + Sync>(balls: Balls, points: &[T], scales: &[f32]) -> Balls {
    let width = scales.len();
    let missed_in = |chunk: &[T]| {
        let chunk: Vec<f32> = scaled(chunk, scales).collect();
        chunk.chunks_exact(width).filter(|point| !balls.covers(point)).flatten().copied().collect::<Vec<_>>()
    };
    let missed: Vec<f32> = points.par_chunks(CHUNK * width).flat_map_iter(missed_in).collect();
    if missed.is_empty() {
        return balls;
    }
    let missed = take_columns(&missed, width, &(0..width));
    let added = spread_rows(missed.len() / width, ADDED_SITES).into_iter();
    let added: Vec<f32> = added.flat_map(|row| &missed[row * width..][..width]).copied().collect();
    balls.with_sites(&added, width).grown_over(&missed, width)
}

fn narrow(number: impl Into<f64>) -> f32 {
    number.into() as f32
}

fn scaled<T: Copy + Into<f64>>(points: &[T], scales: &[f32]) -> impl Iterator<Item = f32> {
    points.iter().zip(scales.iter().cycle()).map(|(&x, scale)| narrow(x) * scale)
}

fn row_count(name: &'static str, found: usize, width: usize) -> Result<usize, CoverageError> {
    if found == 0 || !found.is_multiple_of(width) {
        return Err(CoverageError::Shape { name, found, width });
    }
    Ok(found / width)
}

/// The flat ranges and the stretches between them, in order, unless they overlap or overrun.
fn blocks(width: usize, flat: &[Range<usize>]) -> Option<Vec<Range<usize>>> {
    let mut ends: Vec<[usize; 2]> = flat.iter().map(|range| [range.start, range.end]).collect();
    ends.sort_unstable();
    let cuts = [&[0], ends.as_flattened(), &[width]].concat();
    let blocks = cuts.windows(2).map(|cut| cut[0]..cut[1]);
    cuts.is_sorted().then(|| blocks.filter(|block| !block.is_empty()).collect())
}
