//! The closest point among many triangles.

use rstar::{AABB, PointDistance, RTree, RTreeObject};

use super::element::corners;
use super::{SurfacePoint, Vector};

/// A triangle, which may have collapsed to a line or a point.
#[derive(Clone, Debug)]
struct Patch {
    vertices: [u32; 3],
    corners: [Vector; 3],
}

#[derive(Clone, Debug)]
pub(super) struct SearchTree(RTree<Patch>);

impl SearchTree {
    pub fn new(positions: &[[f64; 3]], faces: &[[u32; 3]]) -> Self {
        let patch = |&vertices| Patch { vertices, corners: corners(positions, vertices) };
        Self(RTree::bulk_load(faces.iter().map(patch).collect()))
    }

    pub fn closest(&self, position: [f64; 3]) -> Option<(SurfacePoint, f64)> {
        let patch = self.0.nearest_neighbor(position)?;
        let (weights, squared_distance) = patch.closest(position.into());
        Some((SurfacePoint { vertices: patch.vertices, weights }, squared_distance.sqrt()))
    }
}

impl Patch {
    /// The closest point's barycentric coordinates and squared distance.
    fn closest(&self, position: Vector) -> ([f64; 3], f64) {
        let [a, b, c] = self.corners;
        let sides = [b - a, c - b, a - c];
        let offsets = [position - a, position - b, position - c];
        let normal = sides[0].cross(&sides[1]);
        // Each corner's share is the signed area between the position and the opposite side.
        let share = |side: usize| normal.dot(&sides[side].cross(&offsets[side]));
        let shares = [share(1), share(2), share(0)];
        if shares.iter().all(|&share| share > 0.0) {
            let total: f64 = shares.iter().sum();
            let weights = shares.map(|share| share / total);
            let gap = offsets[0] - sides[0] * weights[1] + sides[2] * weights[2];
            return (weights, gap.norm_squared());
        }
        let mut best = ([1.0, 0.0, 0.0], offsets[0].norm_squared());
        for side in (0..3).filter(|&side| sides[side].norm_squared() > 0.0) {
            let along = (offsets[side].dot(&sides[side]) / sides[side].norm_squared()).clamp(0.0, 1.0);
            let squared_distance = (offsets[side] - sides[side] * along).norm_squared();
            if squared_distance < best.1 {
                best = ([0.0; 3], squared_distance);
                (best.0[side], best.0[(side + 1) % 3]) = (1.0 - along, along);
            }
        }
        best
    }
}

impl RTreeObject for Patch {
    type Envelope = AABB<[f64; 3]>;

    fn envelope(&self) -> Self::Envelope {
        let [a, b, c] = self.corners;
        AABB::from_corners(a.inf(&b).inf(&c).into(), a.sup(&b).sup(&c).into())
    }
}

impl PointDistance for Patch {
    fn distance_2(&self, position: &[f64; 3]) -> f64 {
        self.closest((*position).into()).1
    }
}
