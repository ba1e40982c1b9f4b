//! The areas of a grid's cells, up to a common factor. A cell that repeats another has none.

use std::collections::HashSet;

use msino_geometry::Sphere;

use super::{Coordinate, Grid};
use crate::columns::length;

/// Degrees within which two meridians are one: the rounding of 360 in single precision.
const SAME_DEGREES: f64 = 1e-4;
/// Radians within which two cells of a curvilinear grid are one.
const SAME_POSITION: f64 = 1e-7;
/// On a fine grid, a repeat must also be within this share of a step.
const SAME_SHARE: f64 = 0.01;
/// How many steps the typical one is taken from.
const SAMPLED_STEPS: usize = 1001;

/// `None` for a plain list of places.
pub(super) fn estimate(grid: &Grid) -> Option<Vec<f64>> {
    let (latitude, longitude) = (&grid.latitude, &grid.longitude);
    match (&grid.dimensions[..], &latitude.axes[..], &longitude.axes[..]) {
        ([_, _], [_], [_]) => {
            let (heights, widths) = (band_heights(latitude), wedge_widths(longitude));
            let area = |cell| {
                heights[grid.offset(&latitude.axes, cell)] * widths[grid.offset(&longitude.axes, cell)]
            };
            Some((0..grid.cells()).map(area).collect())
        }
        (&[(_, rows @ 2..), (_, columns @ 2..)], ..) if !grid.is_scattered => {
            Some(curvilinear(grid, rows, columns))
        }
        _ => None,
    }
}

/// Scales areas to a mean of 1. A missing area is zero.
pub(super) fn normalise(mut areas: Vec<f64>) -> Vec<f64> {
    areas.iter_mut().filter(|area| !area.is_finite()).for_each(|area| *area = 0.0);
    let mean = areas.iter().sum::<f64>() / areas.len() as f64;
    if mean > 0.0 {
        areas.iter_mut().for_each(|area| *area /= mean);
    }
    areas
}

/// The median change from one number to the next, or 0 if there is none.
fn typical_step(coordinate: &Coordinate) -> f64 {
    let steps = coordinate.degrees.windows(2).map(|pair| (pair[1] - pair[0]).abs());
    let mut steps: Vec<_> = steps.filter(|step| step.is_normal()).take(SAMPLED_STEPS).collect();
    steps.sort_by(f64::total_cmp);
    steps.get(steps.len() / 2).copied().unwrap_or(0.0)
}

/// The distinct angles after `wrap`, in rising order, each with the index of its first copy.
fn distinct(coordinate: &Coordinate, wrap: impl Fn(f64) -> f64) -> Vec<(usize, f64)> {
    let same = SAME_DEGREES.min(SAME_SHARE * typical_step(coordinate));
    let numbers = coordinate.degrees.iter().copied().map(wrap);
    let mut sorted: Vec<_> = numbers.enumerate().filter(|(_, number)| number.is_finite()).collect();
    sorted.sort_by(|a, b| a.1.total_cmp(&b.1));
    let copies = sorted.chunk_by(|a, b| b.1 - a.1 <= same);
    copies.filter_map(|copies| copies.iter().min_by_key(|(index, _)| *index).copied()).collect()
}

/// The difference of the sines of each band's edges, which lie halfway to the next latitudes.
fn band_heights(latitude: &Coordinate) -> Vec<f64> {
    let sorted = distinct(latitude, |degrees| degrees);
    let mut heights = vec![0.0; latitude.degrees.len()];
    for (rank, &(index, own)) in sorted.iter().enumerate() {
        let [below, above] =
            [rank.wrapping_sub(1), rank + 1].map(|rank| sorted.get(rank).map(|other| other.1));
        let edge = |next: Option<f64>, opposite: Option<f64>, pole: f64| match (next, opposite) {
            (Some(next), _) => (own + next) / 2.0,
            // An outermost band reaches a pole that is under a step away.
            (None, Some(opposite)) if (pole - own).abs() > 0.99 * (own - opposite).abs() => {
                own + (own - opposite) / 2.0
            }
            (None, _) => pole,
        };
        let edges = match &latitude.bounds {
            Some(bounds) => [bounds[2 * index], bounds[2 * index + 1]],
            None => [edge(below, above, -90.0), edge(above, below, 90.0)],
        };
        let [south, north] = edges.map(|edge| edge.clamp(-90.0, 90.0).to_radians().sin());
        heights[index] = (north - south).abs();
    }
    heights
}

/// Half the way to the next meridians on either side, whatever their order and origin.
fn wedge_widths(longitude: &Coordinate) -> Vec<f64> {
    let sorted = distinct(longitude, |degrees| (degrees + SAME_DEGREES).rem_euclid(360.0));
    let count = sorted.len();
    let gap = |rank: usize| 360.0 - (sorted[rank % count].1 - sorted[(rank + 1) % count].1).rem_euclid(360.0);
    let widest = (0..count).max_by(|&a, &b| gap(a).total_cmp(&gap(b)));
    let mut widths = vec![0.0; longitude.degrees.len()];
    for (rank, &(index, _)) in sorted.iter().enumerate() {
        // The widest gap is the outside of a regional grid, if it is far wider than the next.
        let side = |rank: usize, other: usize| match Some(rank) == widest && gap(rank) > 1.5 * gap(other) {
            true => gap(other),
            false => gap(rank),
        };
        let before = (rank + count - 1) % count;
        widths[index] = match &longitude.bounds {
            Some(bounds) if count > 2 => {
                let width = (bounds[2 * index + 1] - bounds[2 * index]).rem_euclid(360.0);
                width.min(360.0 - width)
            }
            _ => (side(before, rank) + side(rank, before)) / 2.0,
        };
    }
    widths
}

/// The parallelogram of the position's differences along the two dimensions.
fn curvilinear(grid: &Grid, rows: usize, columns: usize) -> Vec<f64> {
    let position = |cell| grid.place(cell).and_then(|[lat, lon]| Sphere::point_from_lat_lon(lat, lon).ok());
    let step = typical_step(&grid.latitude).max(typical_step(&grid.longitude)).to_radians();
    let scale = 1.0 / (SAME_SHARE * step).clamp(f64::EPSILON, SAME_POSITION);
    let mut seen = HashSet::new();
    let mut area = |cell: usize| {
        let own = position(cell)?;
        let difference = |stride: usize, index: usize, size: usize| {
            let before = (index > 0).then(|| position(cell - stride)).flatten();
            let after = (index + 1 < size).then(|| position(cell + stride)).flatten();
            let steps = if before.is_some() && after.is_some() { 2.0 } else { 1.0 };
            [0, 1, 2].map(|axis| (after.unwrap_or(own)[axis] - before.unwrap_or(own)[axis]) / steps)
        };
        let (a, b) = (difference(columns, cell / columns, rows), difference(1, cell % columns, columns));
        let cross = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i]);
        // The low bits are enough to tell cells apart.
        seen.insert(own.map(|coordinate| (coordinate * scale).round() as i64 as i32)).then(|| length(cross))
    };
    (0..rows * columns).map(|cell| area(cell).unwrap_or(0.0)).collect()
}
