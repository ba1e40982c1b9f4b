//! The tangent plane at one point of a cloud, and the Delaunay triangles around it there.

use nalgebra::{Matrix3, Matrix6, Vector2, Vector6};

use super::element::Element;
use super::sites::Sites;
use super::tangent::frame_of;
use super::{Mass, Vector};

/// The second size is for scans in lines, where all of the first may lie on one line.
const NEIGHBOURHOODS: [usize; 2] = [30, 120];

/// A neighbourhood's breadth is its second variance over its first. Under this, it is a line.
const LINE_BREADTH: f64 = 0.03;

/// Under this, neighbours that leave the fan open may be a curved line. A half disc has 0.28.
const ARC_BREADTH: f64 = 0.15;

/// A point is a stray if its neighbourhood is this much wider than that of a point it is joined to.
const STRAY_RATIO: f64 = 10.0;

/// One triangle of a fan, without the centre.
#[derive(Clone, Debug)]
pub(super) struct Wedge {
    /// Counter-clockwise about the normal.
    pub ends: [u32; 2],
    /// What the triangle adds to the weight of the edge to each end.
    pub weights: [f64; 2],
}

#[derive(Clone, Debug)]
pub(super) struct Fan {
    pub normal: Vector,
    pub wedges: Box<[Wedge]>,
    /// The area of the centre's Voronoi cell, or its mixed Voronoi area if the cell is open.
    pub area: f64,
    pub is_boundary: bool,
    /// The distance to the farthest neighbour that was considered.
    radius: f64,
}

#[derive(Clone, Copy)]
struct Neighbour {
    /// `None` for the point at infinity, which closes the hull at a boundary.
    index: Option<u32>,
    flat: Vector2<f64>,
    inverted: Vector2<f64>,
}

impl Fan {
    pub fn empty() -> Self {
        Self {
            normal: Vector::z(),
            wedges: Box::default(),
            area: 0.0,
            is_boundary: true,
            radius: f64::INFINITY,
        }
    }

    pub fn new(points: &[[f64; 3]], sites: &Sites, centre: usize) -> Self {
        let mut fan = Self::empty();
        for count in NEIGHBOURHOODS {
            let near = sites.nearest(points[centre], count);
            let radius = near[near.len() - 1].1;
            if radius == 0.0 {
                break;
            }
            // Lengths are in units of the radius, and relative to the centre.
            let offset =
                |index: u32| (Vector::from(points[index as usize]) - Vector::from(points[centre])) / radius;
            let offsets: Vec<_> = near.iter().map(|&(index, _)| (index, offset(index))).collect();
            let (normal, breadth) = fit_plane(&offsets);
            fan.normal = correct_for_bending(normal, &offsets);
            fan.triangulate(&offsets);
            fan.area *= radius * radius;
            fan.radius = radius;
            if breadth > if fan.is_boundary { ARC_BREADTH } else { LINE_BREADTH } {
                break;
            }
        }
        fan
    }

    /// Whether the centre lies far off the surface, where its long triangles would add a false area.
    pub fn is_stray(&self, fans: &[Self]) -> bool {
        let mut ends = self.wedges.iter().flat_map(|wedge| wedge.ends);
        ends.any(|end| self.radius > STRAY_RATIO * fans[end as usize].radius)
    }

    /// Inverting the plane about the centre turns empty circles through it into empty half-planes,
    /// so the Delaunay neighbours are the convex hull of the inverted points.
    fn triangulate(&mut self, offsets: &[(u32, Vector)]) {
        let [first, second] = frame_of(self.normal);
        let flatten = |&(index, offset): &(u32, Vector)| {
            let direction = Vector2::new(offset.dot(&first), offset.dot(&second)).try_normalize(1e-12)?;
            let distance = offset.norm();
            Some(Neighbour { index: Some(index), flat: direction * distance, inverted: direction / distance })
        };
        let infinity = Neighbour { index: None, flat: Vector2::zeros(), inverted: Vector2::zeros() };
        let hull = convex_hull(offsets.iter().filter_map(flatten).chain([infinity]).collect());
        let mut wedges = Vec::with_capacity(hull.len());
        let (mut cell_area, mut mixed_area) = (0.0, 0.0);
        for (a, b) in hull.iter().zip(hull.iter().cycle().skip(1)) {
            // A circumcircle wider than the neighbourhood spans a gap, and is not known to be empty.
            let sides = a.flat.norm() * b.flat.norm() * (a.flat - b.flat).norm();
            if let (Some(start), Some(end)) = (a.index, b.index)
                && sides < 2.0 * a.flat.perp(&b.flat)
            {
                let element = Element::from_corners([Vector::zeros(), a.flat.push(0.0), b.flat.push(0.0)]);
                cell_area += element.cell_area(0);
                mixed_area += element.corner_area(0, Mass::Voronoi);
                wedges.push(Wedge { ends: [start, end], weights: [element.weights[0], element.weights[2]] });
            }
        }
        self.is_boundary = wedges.is_empty() || wedges.len() < hull.len();
        self.area = if self.is_boundary { mixed_area } else { cell_area };
        self.wedges = wedges.into();
    }
}

/// The normal of the least-squares plane, and the neighbourhood's breadth.
fn fit_plane(offsets: &[(u32, Vector)]) -> (Vector, f64) {
    let mean = offsets.iter().map(|neighbour| neighbour.1).sum::<Vector>() / offsets.len() as f64;
    let covariance: Matrix3<f64> =
        offsets.iter().map(|(_, offset)| (offset - mean) * (offset - mean).transpose()).sum();
    let eigen = covariance.symmetric_eigen();
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| eigen.eigenvalues[a].total_cmp(&eigen.eigenvalues[b]));
    let breadth = eigen.eigenvalues[order[1]] / eigen.eigenvalues[order[2]];
    (eigen.eigenvectors.column(order[0]).normalize(), breadth)
}

/// The normal, at the centre, of a quadratic fitted to the heights above a plane.
///
/// The plane itself is tangent near the neighbours' mean, which at a boundary is far to one side.
fn correct_for_bending(normal: Vector, offsets: &[(u32, Vector)]) -> Vector {
    let [first, second] = frame_of(normal);
    // The ridge settles terms that the neighbours leave open, in favour of the plane.
    let mut products = Matrix6::from_diagonal(&Vector6::new(0.0, 1e-6, 1e-6, 0.03, 0.03, 0.03));
    let mut moments = Vector6::zeros();
    for (_, offset) in offsets {
        let (x, y) = (offset.dot(&first), offset.dot(&second));
        let terms = Vector6::new(1.0, x, y, x * x, x * y, y * y);
        products += terms * terms.transpose();
        moments += terms * offset.dot(&normal);
    }
    products.cholesky().map_or(normal, |factor| {
        let fit = factor.solve(&moments);
        (normal - first * fit[1] - second * fit[2]).normalize()
    })
}

/// The hull of the inverted points, counter-clockwise, by the monotone chain.
fn convex_hull(mut points: Vec<Neighbour>) -> Vec<Neighbour> {
    points.sort_by(|a, b| {
        let key = |point: &Neighbour| (point.inverted.x, point.inverted.y);
        key(a).partial_cmp(&key(b)).unwrap_or(std::cmp::Ordering::Equal)
    });
    let mut hull: Vec<Neighbour> = Vec::new();
    for _ in ["lower", "upper"] {
        let start = hull.len();
        for point in &points {
            while let [.., a, b] = &hull[start..]
                && (b.inverted - a.inverted).perp(&(point.inverted - a.inverted)) <= 0.0
            {
                hull.pop();
            }
            hull.push(*point);
        }
        hull.pop();
        points.reverse();
    }
    hull
}
