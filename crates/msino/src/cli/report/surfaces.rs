//! The views that show a mesh or a point cloud.

use std::array::from_fn;

use msino::{
    Field,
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

/// `thinning` is how many rows each of the kept `points` stands for. `truths` has their labels of each quantity.
pub fn scenes(
    field: &Field,
    surface: &Surface,
    time: Option<&Coordinate>,
    points: &[f64],
    truths: &[Vec<f64>],
    thinning: f64,
) -> Vec<Scene> {
    let drawing = Drawing::new(surface);
    let Drawing { sites, shape } = &drawing;
    let probed = spread_rows(sites.len(), MOST_PROBES);
    let probe_at = match probed.len() == sites.len() {
        true => probed.iter().copied().map(Some).collect(),
        false => drawing.nearest(
            &Vec::from_iter(probed.iter().map(|&site| shape.positions[site])),
            &shape.positions,
            f64::MAX,
        ),
    };
    let views = [true, false].map(|from_positive| View::new(shape, from_positive));
    // Shaded pictures are large, so several values get one moment each.
    let shares: &[f64] = if field.names().len() == 1 { &[0.25, 0.75] } else { &[0.5] };
    let (length, times) = (field.domain().point_length(), time.map(|time| time.quantiles(shares)));
    let scene = |moment: Option<f64>| {
        let cut = Cut::new(&Vec::from_iter(time.zip(moment)), points.len() / length);
        let place = |truth: &Vec<f64>| {
            let labelled = Vec::from_iter((0..cut.rows.len()).filter(|&at| !truth[cut.rows[at]].is_nan()));
            let samples =
                labelled.iter().map(|&at| SurfacePoint::from_slice(&points[cut.rows[at] * length..]));
            let placed = place_samples(surface, &drawing, &Vec::from_iter(samples), thinning);
            placed.into_iter().map(|sample| Some(labelled[sample?])).collect()
        };
        let sample_at = truths.iter().map(place).collect();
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

/// The sample that colours each drawn vertex.
fn place_samples(
    surface: &Surface,
    drawing: &Drawing,
    samples: &[SurfacePoint],
    thinning: f64,
) -> Vec<Option<usize>> {
    let Drawing { sites, shape } = drawing;
    let positions = Vec::from_iter(samples.iter().map(|sample| surface.position(sample)));
    // A sample spreads beyond its own vertex only over what thinning left bare, or to make a visible dot.
    let bare = if thinning > 1.0 { shape.spacing * thinning.sqrt() } else { 0.0 };
    let dot = if 10 * samples.len() < sites.len() { DOT_RADIUS * surface.area().sqrt() } else { 0.0 };
    let mut sample_at = match bare.max(dot) {
        0.0 => vec![None; sites.len()],
        reach => drawing.nearest(&positions, &shape.positions, reach),
    };
    // On a subdivided mesh, an original vertex owns the part of each triangle that is nearest to it.
    let mut at_vertex = vec![None; surface.vertices().len()];
    let nearest_sites = drawing.nearest(&shape.positions, &positions, f64::MAX);
    for (sample, (point, site)) in samples.iter().zip(nearest_sites).enumerate() {
        match heaviest(point) {
            (vertex, 0.999..) => at_vertex[vertex] = Some(sample),
            _ => site.into_iter().for_each(|site| sample_at[site] = Some(sample)),
        }
    }
    sites.iter().zip(sample_at).map(|(site, near)| at_vertex[heaviest(site).0].or(near)).collect()
}

/// The vertex with the most weight, and that weight.
fn heaviest(point: &SurfacePoint) -> (usize, f64) {
    let corners = point.vertices.into_iter().map(|vertex| vertex as usize).zip(point.weights);
    corners.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
}

/// A surface as it is drawn, and the point of it at each drawn vertex.
struct Drawing {
    sites: Vec<SurfacePoint>,
    shape: Shape,
}

impl Drawing {
    fn new(surface: &Surface) -> Self {
        let parts = FEWEST_TRIANGLES.checked_div(surface.triangles().len()).unwrap_or(1).isqrt().max(1);
        let vertices = (0..surface.vertices().len()).map(|vertex| surface.vertex_point(vertex));
        let (sites, triangles) = match parts {
            1 => (vertices.collect(), surface.triangles().to_vec()),
            _ => subdivide(surface.triangles(), parts as u32),
        };
        let spacing = surface.mean_edge_length() / parts as f64;
        let shape = Shape {
            positions: sites.iter().map(|site| surface.position(site)).collect(),
            normals: sites.iter().map(|site| surface.normal(site)).collect(),
            triangles,
            spacing: if spacing.is_normal() { spacing } else { 1.0 },
        };
        Self { sites, shape }
    }

    /// For each of the `queries`, the index of the nearest of the `positions` within reach.
    fn nearest(&self, positions: &[[f64; 3]], queries: &[[f64; 3]], reach: f64) -> Vec<Option<usize>> {
        let Some(origin) = positions.first() else { return vec![None; queries.len()] };
        let unit = self.shape.spacing;
        let scaled = |position: &[f64; 3]| -> [f32; 3] {
            from_fn(|axis| ((position[axis] - origin[axis]) / unit) as f32)
        };
        let (tree, order) = NeighbourTree::new(&Vec::from_iter(positions.iter().flat_map(scaled)), 3);
        let nearest = |query| {
            let (place, distance) = *tree.nearest(&scaled(query), 1).first()?;
            (f64::from(distance) * unit <= reach).then(|| order[place])
        };
        queries.par_iter().map(nearest).collect()
    }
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
