//! Which maps and slices show a smooth domain.

use std::f64::consts::PI;

use msino::{Domain, geometry::Embedding};
use msino_report::Chart;

use super::{
    coordinates::{Coordinate, point},
    cut::Cut,
    scene::{Layout, Scene},
};

/// Points along a curve.
const CURVE_POINTS: usize = 600;
/// The fewest and most points of one slice's grid.
const GRID_POINTS: [usize; 2] = [2500, 30_000];

/// `budget` is about how many predictions all the scenes may take.
pub fn scenes(domain: &Domain, coordinates: &[Coordinate], budget: usize) -> Vec<Scene> {
    let rows = coordinates[0].numbers.len();
    if let [only] = coordinates {
        let grid =
            Vec::from_iter((0..=CURVE_POINTS).map(|index| only.axis.at(index as f64 / CURVE_POINTS as f64)));
        let probes = grid.iter().flat_map(|&x| point(domain, &[x])).collect();
        let layout = Layout::Curve { label: only.name.clone(), grid, places: only.numbers.clone() };
        return vec![Scene { layout, cut: Cut::new(&[], rows), probes }];
    }
    let planes = planes(domain, coordinates);
    let count = (budget / planes.len()).clamp(GRID_POINTS[0], GRID_POINTS[1]);
    let scene = |(pair, mut through): ([usize; 2], Vec<f64>)| {
        let fixed = (0..coordinates.len()).filter(|index| !pair.contains(index));
        let cut = Cut::new(&Vec::from_iter(fixed.map(|index| (&coordinates[index], through[index]))), rows);
        let chart = chart(domain, coordinates, pair, &through);
        let probes = chart.grid(count).into_iter().flat_map(|place| {
            [through[pair[0]], through[pair[1]]] = place;
            point(domain, &through)
        });
        let places = cut.rows.iter().map(|&row| pair.map(|index| coordinates[index].numbers[row])).collect();
        Scene { probes: probes.collect(), layout: Layout::Chart { chart, places }, cut }
    };
    planes.into_iter().map(scene).collect()
}

/// For each slice, the two coordinates that vary and a point that it passes through.
fn planes(domain: &Domain, coordinates: &[Coordinate]) -> Vec<([usize; 2], Vec<f64>)> {
    let centre = Vec::from_iter(coordinates.iter().map(Coordinate::centre));
    let (dimension, last) = (domain.space().dimension(), coordinates.len() - 1);
    if dimension == 2 && last == 2 {
        let times = coordinates[last].quantiles(&[0.1, 0.5, 0.9]);
        return times.into_iter().map(|time| ([0, 1], vec![centre[0], centre[1], time])).collect();
    }
    let mut pairs = match (domain.space(), dimension) {
        (_, 1) => vec![],
        (_, 2) => vec![[0, 1]],
        (_, 3) => vec![[0, 1], [0, 2], [1, 2]],
        (Domain::Se3(_), _) => vec![[0, 1], [3, 4], [2, 5]],
        (_, 4) => vec![[0, 1], [2, 3]],
        _ => vec![[0, 1], [2, 3], [dimension - 2, dimension - 1]],
    };
    if last == dimension {
        pairs.truncate(2);
        pairs.push([last, 0]);
    }
    pairs.into_iter().map(|pair| (pair, centre.clone())).collect()
}

fn chart(domain: &Domain, coordinates: &[Coordinate], pair: [usize; 2], through: &[f64]) -> Chart {
    let space = domain.space();
    // The first coordinates may lie in a ball: how many, and its radius.
    let (count, radius) = match space {
        Domain::Sphere(_)
            if space.dimension() == 2 && pair.iter().any(|&index| coordinates[index].is_whole) =>
        {
            return Chart::Globe;
        }
        Domain::So3 | Domain::Se3(_) => (3, PI),
        Domain::Hyperbolic(_) => (space.dimension(), 1.0),
        _ => (0, 0.0),
    };
    let off_plane: f64 =
        (0..count).filter(|index| !pair.contains(index)).map(|index| through[index].powi(2)).sum();
    Chart::Plane {
        axes: pair.map(|index| coordinates[index].axis.clone()),
        radius: pair.iter().all(|&index| index < count).then(|| (radius * radius - off_plane).sqrt()),
    }
}
