//! How a mesh's triangles meet. Index 3f + k names corner k of face f, and the side leaving it.

use rayon::prelude::*;

use super::element::{area_vector, corners};
use super::{Components, Vector};
use crate::buckets::Buckets;

/// A triangle's side, seen from one of its ends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Spoke {
    pub neighbour: u32,
    pub side: u32,
    pub outgoing: bool,
}

/// What the triangles around one vertex say about it.
#[derive(Clone, Debug)]
pub(super) struct Star {
    pub normal: Vector,
    pub is_boundary: bool,
    /// Every edge has one side, or two that run opposite ways.
    is_oriented: bool,
    edges: u32,
    total_length: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Topology {
    /// The corners at each vertex.
    pub corners: Buckets,
    pub stars: Vec<Star>,
    pub components: usize,
    pub mean_edge_length: f64,
    pub is_oriented: bool,
}

impl Topology {
    pub fn new(vertices: &[[f64; 3]], faces: &[[u32; 3]]) -> Self {
        let corners = Buckets::new(vertices.len(), faces.as_flattened().iter().copied());
        let stars: Vec<Star> = (0..vertices.len())
            .into_par_iter()
            .map_init(Vec::new, |spokes, vertex| {
                list_spokes(faces, corners.get(vertex), spokes);
                Star::new(vertices, faces, vertex, spokes)
            })
            .collect();
        let edges = faces.iter().flat_map(|&[a, b, c]| [(a as usize, b as usize), (a as usize, c as usize)]);
        let total_length: f64 = stars.iter().map(|star| star.total_length).sum();
        Self {
            components: Components::new(vertices.len(), edges).count,
            mean_edge_length: total_length / stars.iter().map(|star| f64::from(star.edges)).sum::<f64>(),
            is_oriented: stars.iter().all(|star| star.is_oriented),
            corners,
            stars,
        }
    }
}

/// Replaces `spokes` with the sides that touch a vertex's corners, grouped by neighbour.
pub(super) fn list_spokes(faces: &[[u32; 3]], corners: &[u32], spokes: &mut Vec<Spoke>) {
    let indices = faces.as_flattened();
    spokes.clear();
    for &corner in corners {
        let (next, previous) = (next(corner as usize), next(next(corner as usize)));
        spokes.push(Spoke { neighbour: indices[next], side: corner, outgoing: true });
        spokes.push(Spoke { neighbour: indices[previous], side: previous as u32, outgoing: false });
    }
    spokes.sort_unstable();
}

/// Sorted spokes, one edge at a time.
pub(super) fn edges(spokes: &[Spoke]) -> impl Iterator<Item = &[Spoke]> {
    spokes.chunk_by(|a, b| a.neighbour == b.neighbour)
}

/// The following corner or side of the same triangle.
pub(super) fn next(index: usize) -> usize {
    if index % 3 == 2 { index - 2 } else { index + 1 }
}

impl Star {
    fn new(vertices: &[[f64; 3]], faces: &[[u32; 3]], vertex: usize, spokes: &[Spoke]) -> Self {
        let mut star =
            Self { normal: Vector::z(), is_boundary: false, is_oriented: true, edges: 0, total_length: 0.0 };
        for edge in edges(spokes) {
            match edge {
                [_] => star.is_boundary = true,
                [a, b] => star.is_oriented &= a.outgoing != b.outgoing,
                _ => star.is_oriented = false,
            }
            let neighbour = Vector::from(vertices[edge[0].neighbour as usize]);
            star.edges += 1;
            star.total_length += (neighbour - Vector::from(vertices[vertex])).norm();
        }
        let normals = spokes
            .iter()
            .filter(|spoke| spoke.outgoing)
            .map(|spoke| area_vector(corners(vertices, faces[spoke.side as usize / 3])));
        let larger = |a: &Vector, b: &Vector| a.norm_squared().total_cmp(&b.norm_squared());
        if let Some(largest) = normals.clone().max_by(larger) {
            let mut sum: Vector = normals.clone().sum();
            // Where the orientations disagree or cancel, the largest face decides the signs.
            if !star.is_oriented || sum.norm() < 1e-6 * largest.norm() {
                sum = normals.map(|normal| normal * normal.dot(&largest).signum()).sum();
            }
            star.normal = sum.normalize();
        }
        star
    }
}
