//! Tangent planes, and transport between them.

use super::{Surface, SurfacePoint, TriangleMesh, Vector};

/// A point with this much weight on one vertex has that vertex's tangent plane, so that a vertex
/// behaves the same whether it is named or given by rounded coordinates.
const AT_VERTEX: f64 = 0.999;

impl Surface {
    /// The unit normal. On a cloud, or a mesh without an orientation, its sign is arbitrary.
    ///
    /// On a mesh it is the triangle's own inside a triangle, and the area-weighted mean at a
    /// vertex. On a cloud it is interpolated between the planes fitted at the points.
    pub fn normal(&self, point: &SurfacePoint) -> [f64; 3] {
        let nearest = self.normal_at_vertex(point.heaviest().0);
        let normal = match self {
            Self::Mesh(mesh) => mesh.face_around(point).unwrap_or(nearest),
            Self::Cloud(_) => point
                .terms()
                .map(|(vertex, weight)| {
                    let normal = self.normal_at_vertex(vertex);
                    normal * weight.copysign(normal.dot(&nearest))
                })
                .sum(),
        };
        normal.try_normalize(0.0).unwrap_or(nearest).into()
    }

    /// Two orthonormal tangent vectors whose cross product is the [`normal`](Self::normal).
    pub fn frame(&self, point: &SurfacePoint) -> [[f64; 3]; 2] {
        frame_of(self.normal(point).into()).map(Into::into)
    }

    /// Carries a tangent vector, in frame components, from one point to a nearby one.
    ///
    /// It is the least rotation between the two tangent planes. That is Levi-Civita transport
    /// across one edge, and along any geodesic of a sphere; elsewhere it is accurate for short steps.
    pub fn transport(&self, from: &SurfacePoint, to: &SurfacePoint, vector: [f64; 2]) -> [f64; 2] {
        let (start, end) = (Vector::from(self.normal(from)), Vector::from(self.normal(to)));
        let is_oriented = matches!(self, Self::Mesh(mesh) if mesh.topology().is_oriented);
        // Without an orientation, or between opposite normals, the planes turn the shorter way.
        let least_cosine = if is_oriented { 1e-9 - 1.0 } else { 0.0 };
        let target = if start.dot(&end) < least_cosine { -end } else { end };
        let [first, second] = frame_of(start);
        let tangent = first * vector[0] + second * vector[1];
        let bisector = (start + target).normalize();
        let turned = tangent - bisector * (2.0 * bisector.dot(&tangent));
        frame_of(end).map(|axis| axis.dot(&turned))
    }

    pub(super) fn normal_at_vertex(&self, vertex: usize) -> Vector {
        match self {
            Self::Mesh(mesh) => mesh.topology().stars[vertex].normal,
            Self::Cloud(cloud) => cloud.fan(vertex).normal,
        }
    }
}

impl TriangleMesh {
    /// The area vector of the triangle that holds a point, unless the point is at a vertex.
    pub(super) fn face_around(&self, point: &SurfacePoint) -> Option<Vector> {
        if point.heaviest().1 < AT_VERTEX { self.area_vector(point.vertices) } else { None }
    }
}

/// Completes a unit normal to a right-handed basis, by reflecting the farther pole onto it.
pub(super) fn frame_of(normal: Vector) -> [Vector; 2] {
    let sign = normal.z.signum();
    let mirror = normal + Vector::z() * sign;
    let reflect = |axis: Vector| axis - mirror * (mirror.dot(&axis) / (1.0 + normal.z.abs()));
    [reflect(Vector::x()), reflect(Vector::y()) * sign]
}
