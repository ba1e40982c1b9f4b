//! The views that show a mesh or a point cloud.

use std::{array::from_fn, sync::Arc};

use msino::{
    Domain,
    geometry::{Embedding, NeighbourTree, Surface, SurfacePoint, spread_rows},
};
use msino_report::{Shape, View};
use rayon::prelude::*;

use super::{
    coordinates::Coordinate,
    cut::Cut,
    scene::{Layout, Scene},
};

/// A coarse mesh is divided into about this many triangles, since the field varies within its own.
const FEWEST_TRIANGLES: usize = 8000;
/// The most vertices that are predicted at. The others take the nearest one's value.
const MOST_PROBES: usize = 50_000;
/// The radius of a lone sample's dot, as a share of the square root of the area.
const DOT_RADIUS: f64 = 0.006;

/// Finds the nearest of some positions.
struct Finder {
    origin: [f64; 3],
    unit: f64,
    tree: NeighbourTree,
    order: Vec<usize>,
}

impl Finder {
    fn new(positions: &[[f64; 3]], unit: f64) -> Option<Self> {
        let origin = *positions.first()?;
        let scaled = positions.iter().flat_map(|position| Self::scaled(position, origin, unit));
        let (tree, order) = NeighbourTree::new(&Vec::from_iter(scaled), 3);
        Some(Self { origin, unit, tree, order })
    }

    fn scaled(position: &[f64; 3], origin: [f64; 3], unit: f64) -> [f32; 3] {
        from_fn(|axis| ((position[axis] - origin[axis]) / unit) as f32)
    }

    /// For each position, the index of the nearest within reach.
    fn within(finder: Option<Self>, positions: &[[f64; 3]], reach: f64) -> Vec<Option<usize>> {
        let nearest = |position| {
            let Self { origin, unit, tree, order } = finder.as_ref()?;
            let (place, distance) = *tree.nearest(&Self::scaled(position, *origin, *unit), 1).first()?;
            (f64::from(distance) * unit <= reach).then(|| order[place])
        };
        positions.par_iter().map(nearest).collect()
    }
}

/// `thinning` is how many rows each of the kept `points` stands for.
pub fn scenes(
    domain: &Domain,
    surface: &Arc<Surface>,
    time: Option<&Coordinate>,
    points: &[f64],
    thinning: f64,
) -> Vec<Scene> {
    let (sites, shape, spacing) = shape(surface);
    let nearest =
        |among: &[[f64; 3]], to: &[[f64; 3]], reach| Finder::within(Finder::new(among, spacing), to, reach);
    let probed = spread_rows(sites.len(), MOST_PROBES);
    let probe_at = match probed.len() == sites.len() {
        true => probed.iter().copied().map(Some).collect(),
        false => nearest(
            &Vec::from_iter(probed.iter().map(|&site| shape.positions[site])),
            &shape.positions,
            f64::MAX,
        ),
    };
    let views = [true, false].map(|from_positive| View::new(&shape, from_positive));
    let (length, times) = (domain.point_length(), time.map(|time| time.quantiles(&[0.25, 0.75])));
    let scene = |moment: Option<f64>| {
        let cut = Cut::new(&Vec::from_iter(time.zip(moment)), points.len() / length);
        let positions =
            cut.rows.iter().map(|row| surface.position(&SurfacePoint::from_slice(&points[row * length..])));
        let positions = Vec::from_iter(positions);
        // A sample colours its own vertex. It spreads only over what thinning or subdividing left bare, or to a visible dot.
        let is_subdivided = sites.len() > surface.vertices().len();
        let reach = [
            (thinning > 1.0, spacing * thinning.sqrt()),
            (is_subdivided, (0.5 * surface.mean_edge_length()).min(5.0 * DOT_RADIUS * surface.area().sqrt())),
            (10 * positions.len() < sites.len(), DOT_RADIUS * surface.area().sqrt()),
        ];
        let reach = reach.into_iter().filter(|case| case.0).map(|case| case.1).fold(0.0, f64::max);
        let mut sample_at =
            if reach > 0.0 { nearest(&positions, &shape.positions, reach) } else { vec![None; sites.len()] };
        for (sample, site) in nearest(&shape.positions, &positions, f64::MAX).into_iter().enumerate() {
            site.into_iter().for_each(|site| sample_at[site] = sample_at[site].or(Some(sample)));
        }
        let probes =
            probed.iter().flat_map(|&site| sites[site].to_array().into_iter().chain(moment)).collect();
        Scene {
            layout: Layout::Surface { views: views.to_vec(), probe_at: probe_at.clone(), sample_at },
            cut,
            probes,
        }
    };
    times.map_or_else(|| vec![scene(None)], |times| times.into_iter().map(Some).map(scene).collect())
}

/// The vertices to draw, their shape, and the distance between them.
fn shape(surface: &Arc<Surface>) -> (Vec<SurfacePoint>, Shape, f64) {
    let parts = FEWEST_TRIANGLES.checked_div(surface.triangles().len()).unwrap_or(1).isqrt().max(1);
    let (sites, triangles) = match parts {
        1 => (
            Vec::from_iter((0..surface.vertices().len()).map(|vertex| surface.vertex_point(vertex))),
            surface.triangles().to_vec(),
        ),
        _ => subdivide(surface.triangles(), parts as u32),
    };
    let space = Domain::Surface(surface.clone());
    let normal = |site: &SurfacePoint| {
        let frame = space.frame(&site.to_array());
        let tangents = Vec::from_iter(frame.vectors());
        let product = |first: usize, second: usize| tangents[0][first % 3] * tangents[1][second % 3];
        from_fn(|axis| product(axis + 1, axis + 2) - product(axis + 2, axis + 1))
    };
    // The first normal may build the surface's tables, which must not happen inside a parallel loop.
    let normals = sites.iter().map(normal).collect();
    let spacing =
        Some(surface.mean_edge_length() / parts as f64).filter(|spacing| spacing.is_normal()).unwrap_or(1.0);
    let positions = sites.iter().map(|site| surface.position(site)).collect();
    (sites, Shape { positions, normals, triangles, radius: spacing }, spacing)
}

/// Cuts each edge into `parts`, and each triangle into the square of that.
fn subdivide(triangles: &[[u32; 3]], parts: u32) -> (Vec<SurfacePoint>, Vec<[u32; 3]>) {
    let (mut sites, mut pieces) = (Vec::new(), Vec::new());
    for &vertices in triangles {
        for (row, column) in (0..=parts).flat_map(|row| (0..=row).map(move |column| (row, column))) {
            let (own, weights) = (sites.len() as u32, [parts - row, row - column, column]);
            sites.push(SurfacePoint {
                vertices,
                weights: weights.map(|weight| f64::from(weight) / f64::from(parts)),
            });
            if column > 0 {
                pieces.push([own - row - 1, own - 1, own]);
                pieces.extend((column < row).then(|| [own - row - 1, own, own - row]));
            }
        }
    }
    (sites, pieces)
}
