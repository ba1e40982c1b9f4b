//! The coordinates in which each domain is drawn.

use std::f64::consts::{PI, TAU};

use msino::{
    Domain,
    geometry::{Embedding, So3, Sphere},
};
use msino_report::Axis;

/// Data that spans more than this share of a coordinate's whole range is drawn on all of it.
const WIDE: f64 = 0.45;

/// One coordinate, with its number at each kept row.
pub struct Coordinate {
    pub name: String,
    pub axis: Axis,
    /// Whether the axis is the coordinate's whole range.
    pub is_whole: bool,
    pub numbers: Vec<f64>,
}

impl Coordinate {
    /// Time is the last, and a surface has no others. Gives `None` if no points bound an endless one.
    pub fn all(domain: &Domain, points: &[f64]) -> Option<Vec<Self>> {
        let rows = Vec::from_iter(points.chunks(domain.point_length()).map(|point| of_point(domain, point)));
        let each = describe(domain).into_iter().enumerate().map(|(index, (name, unit, whole))| {
            let (mut numbers, label) =
                (Vec::from_iter(rows.iter().map(|row| row[index])), format!("{name}{unit}"));
            whole
                .filter(|_| is_periodic(domain.space(), index))
                .into_iter()
                .for_each(|whole| join_at_seam(&mut numbers, whole));
            let own = Axis::spanning(&label, numbers.iter().copied());
            let [least, most] = own.range();
            let whole = whole.filter(|whole| rows.is_empty() || most - least > WIDE * (whole[1] - whole[0]));
            let axis = whole
                .map(|whole| Axis::spanning(&label, whole))
                .or((!rows.is_empty()).then(|| own.padded()))?;
            Some(Self { name, axis, is_whole: whole.is_some(), numbers })
        });
        each.collect()
    }

    /// The rows' numbers at these shares of their order, without repeats.
    pub fn quantiles(&self, shares: &[f64]) -> Vec<f64> {
        let mut sorted = self.numbers.clone();
        sorted.sort_by(f64::total_cmp);
        let at = |share: &f64| {
            sorted.get((share * sorted.len() as f64) as usize).copied().unwrap_or(self.axis.at(*share))
        };
        let mut numbers = Vec::from_iter(shares.iter().map(at));
        numbers.dedup();
        numbers
    }

    pub fn span(&self) -> f64 {
        self.axis.at(1.0) - self.axis.at(0.0)
    }

    /// The median, or zero where that is close and the rows do not lie on a grid.
    pub fn centre(&self) -> f64 {
        let median = self.quantiles(&[0.5])[0];
        let is_repeated = self.numbers.iter().filter(|&&number| number == median).nth(1).is_some();
        if !is_repeated && median.abs() < 0.05 * self.span() { 0.0 } else { median }
    }
}

fn is_periodic(space: &Domain, index: usize) -> bool {
    match space {
        Domain::Sphere(_) if space.dimension() == 2 => index == 0,
        Domain::Sphere(_) => index + 1 == space.dimension(),
        Domain::Torus(_) => index < space.dimension(),
        _ => false,
    }
}

/// Counts the angles of a small region on across the ends of their range, if it lies there.
fn join_at_seam(angles: &mut [f64], whole: [f64; 2]) {
    let period = whole[1] - whole[0];
    let start = if whole[0] < 0.0 { 0.0 } else { -period / 2.0 };
    let turned = Vec::from_iter(angles.iter().map(|angle| (angle - start).rem_euclid(period) + start));
    let is_wide = |angles: &[f64]| {
        let [least, most] = Axis::spanning("", angles.iter().copied()).range();
        most - least > WIDE * period
    };
    if is_wide(angles) && !is_wide(&turned) {
        angles.copy_from_slice(&turned);
    }
}

/// Each coordinate's name, its unit, and its whole range if that is bounded.
fn describe(domain: &Domain) -> Vec<(String, &'static str, Option<[f64; 2]>)> {
    let dimension = domain.dimension();
    let numbered = |unit, whole| (1..=dimension).map(|axis| (format!("x{axis}"), unit, whole)).collect();
    let spatial = |letter: char, unit, whole| {
        ['x', 'y', 'z'].map(|axis| (format!("{letter}{axis}"), unit, whole)).to_vec()
    };
    match domain {
        Domain::Sphere(_) if dimension == 2 => {
            vec![
                ("longitude".into(), " (°)", Some([-180.0, 180.0])),
                ("latitude".into(), " (°)", Some([-90.0, 90.0])),
            ]
        }
        Domain::Sphere(_) => {
            let whole = |axis| Some([if axis == dimension { -PI } else { 0.0 }, PI]);
            (1..=dimension).map(|axis| (format!("angle {axis}"), " (rad)", whole(axis))).collect()
        }
        Domain::So3 => spatial('r', " (rotation vector, rad)", Some([-PI, PI])),
        Domain::Se3(_) => [describe(&Domain::So3), spatial('t', "", None)].concat(),
        Domain::Torus(_) => numbered(" (rad)", Some([0.0, TAU])),
        Domain::Hyperbolic(_) => numbered(" (Poincaré ball)", Some([-1.0, 1.0])),
        Domain::Euclidean(_) => numbered("", None),
        Domain::WithTime(space) => [describe(space), vec![("time".into(), "", None)]].concat(),
        Domain::Surface(_) => Vec::new(),
    }
}

fn length(vector: &[f64]) -> f64 {
    vector.iter().fold(0.0, |length, &number| length.hypot(number))
}

fn leading<const N: usize>(numbers: &[f64]) -> [f64; N] {
    std::array::from_fn(|at| numbers[at])
}

fn of_point(domain: &Domain, point: &[f64]) -> Vec<f64> {
    let last = point.len() - 1;
    match domain {
        Domain::Sphere(_) if last == 2 => {
            let (latitude, longitude) = Sphere::lat_lon(&leading(point));
            vec![longitude, latitude]
        }
        Domain::Sphere(_) => {
            let rest = |axis: usize| if axis + 1 == last { point[last] } else { length(&point[axis + 1..]) };
            (0..last).map(|axis| rest(axis).atan2(point[axis])).collect()
        }
        Domain::So3 | Domain::Se3(_) => [&So3::group_log(&leading(point)), &point[9..]].concat(),
        Domain::Torus(_) => point.iter().map(|angle| angle.rem_euclid(TAU)).collect(),
        Domain::Hyperbolic(_) | Domain::Euclidean(_) => point.to_vec(),
        Domain::WithTime(space) => [&of_point(space, &point[..last]), &point[last..]].concat(),
        Domain::Surface(_) => Vec::new(),
    }
}

/// The stored point at these coordinates, or a point near them if they are outside the domain.
pub fn point(domain: &Domain, coordinates: &[f64]) -> Vec<f64> {
    let last = coordinates.len() - 1;
    match domain {
        Domain::Sphere(_) if last == 1 => {
            Sphere::point_from_lat_lon(coordinates[1].clamp(-90.0, 90.0), coordinates[0])
                .unwrap_or_default()
                .into()
        }
        Domain::Sphere(_) => coordinates.iter().enumerate().fold(vec![1.0], |mut point, (axis, angle)| {
            point.push(point[axis] * angle.sin());
            point[axis] *= angle.cos();
            point
        }),
        Domain::So3 | Domain::Se3(_) => [&So3::group_exp(&leading(coordinates)), &coordinates[3..]].concat(),
        Domain::Hyperbolic(_) => {
            let shrink = (0.9999 / length(coordinates)).min(1.0);
            coordinates.iter().map(|number| shrink * number).collect()
        }
        Domain::WithTime(space) => [&point(space, &coordinates[..last]), &coordinates[last..]].concat(),
        Domain::Torus(_) | Domain::Euclidean(_) | Domain::Surface(_) => coordinates.to_vec(),
    }
}
