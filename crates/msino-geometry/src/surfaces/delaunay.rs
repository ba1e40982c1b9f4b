//! Triangulations known only by their edge lengths, and flipping them to Delaunay.
//!
//! A mesh that is not closed and oriented is first replaced by its tufted cover (Sharp and Crane):
//! a front and a back copy of each triangle, glued so that every edge has exactly two sides.

use rayon::prelude::*;

use super::element::{Element, corners};
use super::tangent::frame_of;
use super::topology::{edges, list_spokes, next};
use super::{LaplaceOperator, Mass, TriangleMesh, Vector};

/// Every triangle inequality is made to hold by this share of the mean edge length.
const MOLLIFICATION: f64 = 1e-5;

/// An edge is flipped if its weight is below this. Ties stay as the mesh has them.
const LEAST_WEIGHT: f64 = -1e-6;

/// Flipping ends in exact arithmetic; this ends it under rounding too.
const MAX_FLIPS_PER_FACE: usize = 10_000;

#[derive(Clone, Debug)]
pub(super) struct IntrinsicMesh {
    vertices: usize,
    pub faces: Vec<[u32; 3]>,
    pub lengths: Vec<[f64; 3]>,
    /// The weight of each side in its own triangle, kept because flipping reads it many times.
    weights: Vec<[f64; 3]>,
    /// One half on a cover, which holds the surface twice.
    share: f64,
}

impl IntrinsicMesh {
    /// The mesh's own triangles, with all edges lengthened just enough that none is flat.
    pub fn new(mesh: &TriangleMesh) -> Self {
        let sides = |&face| {
            let [a, b, c] = corners(mesh.vertices(), face);
            [(b - a).norm(), (c - b).norm(), (a - c).norm()]
        };
        let mut lengths: Vec<[f64; 3]> = mesh.faces().par_iter().map(sides).collect();
        let slack = |&[a, b, c]: &[f64; 3]| (a + b - c).min(b + c - a).min(c + a - b);
        let least_slack = lengths.iter().map(slack).fold(f64::INFINITY, f64::min);
        let padding = (MOLLIFICATION * mesh.topology().mean_edge_length - least_slack).max(0.0);
        lengths.as_flattened_mut().iter_mut().for_each(|length| *length += padding);
        Self {
            vertices: mesh.vertices().len(),
            faces: mesh.faces().to_vec(),
            weights: lengths.par_iter().map(|&sides| Element::from_lengths(sides).weights).collect(),
            lengths,
            share: 1.0,
        }
    }

    pub fn delaunay(mesh: &TriangleMesh) -> Self {
        let mut intrinsic = Self::new(mesh);
        let topology = mesh.topology();
        let needs_cover = !topology.is_oriented || topology.stars.iter().any(|star| star.is_boundary);
        if needs_cover {
            intrinsic.share = 0.5;
            intrinsic.faces.extend(mesh.faces().iter().map(|&[a, b, c]| [a, c, b]));
            for sides in [&mut intrinsic.lengths, &mut intrinsic.weights] {
                sides.extend_from_within(..);
                sides[mesh.faces().len()..].iter_mut().for_each(|back| back.reverse());
            }
        }
        intrinsic.flip_until_delaunay(glue(mesh, needs_cover));
        intrinsic
    }

    #[inline]
    pub fn element(&self, face: usize) -> Element {
        let mut element = Element::from_lengths(self.lengths[face]);
        element.weights = self.weights[face].map(|weight| self.share * weight);
        element.area *= self.share;
        element
    }

    pub fn operator(&self, mass: Mass) -> LaplaceOperator {
        LaplaceOperator::assemble(self.vertices, &self.faces, mass, |face| self.element(face))
    }

    fn is_delaunay(&self, side: usize, twin: usize) -> bool {
        let weight = |side: usize| self.weights.as_flattened()[side];
        side / 3 == twin / 3 || weight(side) + weight(twin) >= LEAST_WEIGHT
    }

    fn flip_until_delaunay(&mut self, mut twins: Vec<u32>) {
        let is_bad = |&side: &usize| {
            let twin = twins[side] as usize;
            side < twin && !self.is_delaunay(side, twin)
        };
        let mut pending: Vec<usize> = (0..twins.len()).into_par_iter().filter(is_bad).collect();
        let mut flips_left = MAX_FLIPS_PER_FACE * self.faces.len();
        while let Some(side) = pending.pop().filter(|_| flips_left > 0) {
            if !self.is_delaunay(side, twins[side] as usize) {
                pending.extend(self.flip(side, &mut twins).into_iter().flatten());
                flips_left -= 1;
            }
        }
    }

    /// Turns triangles abc and bad, where `side` is ab, into dca and cdb. Returns the outer sides.
    ///
    /// Nothing changes if rounding would leave a new triangle without area.
    fn flip(&mut self, side: usize, twins: &mut [u32]) -> Option<[usize; 4]> {
        let twin = twins[side] as usize;
        let outer = [next(side), next(next(side)), next(twin), next(next(twin))];
        let [bc, ca, ad, db] = outer.map(|side| self.lengths.as_flattened()[side]);
        let [b, c, a, d] = outer.map(|side| self.faces.as_flattened()[side]);
        let opposite_angle = |side: usize| 0.5f64.atan2(self.weights.as_flattened()[side]);
        let angle_at_a = opposite_angle(outer[0]) + opposite_angle(outer[3]);
        let cd = ((ca - ad).powi(2) + 4.0 * ca * ad * (0.5 * angle_at_a).sin().powi(2)).sqrt();
        let elements = [[cd, ca, ad], [cd, db, bc]].map(Element::from_lengths);
        if !elements.iter().all(|element| element.area > 0.0) {
            return None;
        }
        for (first, mut element) in [side, twin].into_iter().zip(elements) {
            element.weights.rotate_right(first % 3);
            self.weights[first / 3] = element.weights;
        }
        // Where each of `outer` goes. Two of them may be glued to each other.
        let moved = [outer[3], outer[0], outer[1], outer[2]];
        let partners = outer.map(|side| {
            let partner = twins[side] as usize;
            outer.iter().position(|&side| side == partner).map_or(partner, |index| moved[index])
        });
        for (side, partner) in moved.into_iter().zip(partners) {
            (twins[side], twins[partner]) = (partner as u32, side as u32);
        }
        let sides = [side, twin].into_iter().chain(moved);
        for (side, (start, length)) in sides.zip([(d, cd), (c, cd), (b, bc), (c, ca), (a, ad), (d, db)]) {
            self.faces.as_flattened_mut()[side] = start;
            self.lengths.as_flattened_mut()[side] = length;
        }
        Some(outer)
    }
}

/// Pairs each side with one that runs the other way along the same edge.
///
/// On a cover the faces around an edge are taken in order of angle, each glued to the next.
fn glue(mesh: &TriangleMesh, cover: bool) -> Vec<u32> {
    let faces = mesh.faces();
    let front_sides = 3 * faces.len() as u32;
    let back = |side: u32| front_sides + side - side % 3 + (2 - side % 3);
    let mut twins = vec![0; 3 * faces.len() * if cover { 2 } else { 1 }];
    let mut join = |a: u32, b: u32| (twins[a as usize], twins[b as usize]) = (b, a);
    let (mut spokes, mut wheel) = (Vec::new(), Vec::new());
    for vertex in 0..mesh.vertices().len() {
        list_spokes(faces, mesh.topology().corners.get(vertex), &mut spokes);
        for edge in edges(&spokes).filter(|edge| edge[0].neighbour as usize > vertex) {
            if !cover {
                join(edge[0].side, edge[1].side);
                continue;
            }
            wheel.clear();
            wheel.extend_from_slice(edge);
            if wheel.len() > 2 {
                let offset = |other: u32| {
                    Vector::from(mesh.vertices()[other as usize]) - Vector::from(mesh.vertices()[vertex])
                };
                let [x, y] = frame_of(offset(edge[0].neighbour).normalize());
                let angle = |side: u32| {
                    let tip = offset(faces.as_flattened()[next(next(side as usize))]);
                    tip.dot(&y).atan2(tip.dot(&x))
                };
                wheel.sort_by(|a, b| angle(a.side).total_cmp(&angle(b.side)));
            }
            for (spoke, following) in wheel.iter().zip(wheel.iter().cycle().skip(1)) {
                let leaving = if spoke.outgoing { spoke.side } else { back(spoke.side) };
                let arriving = if following.outgoing { back(following.side) } else { following.side };
                join(leaving, arriving);
            }
        }
    }
    twins
}
