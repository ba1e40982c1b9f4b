//! Gradients of functions given at the vertices.

use rayon::prelude::*;

use super::element::{area_vector, corners};
use super::{PointCloud, Surface, SurfaceError, SurfacePoint, TriangleMesh, Vector};

/// For each corner, the area times the gradient of the function that is one there: n × e / 2.
fn corner_fluxes([a, b, c]: [Vector; 3], normal: Vector) -> [Vector; 3] {
    [c - b, a - c, b - a].map(|opposite| normal.cross(&opposite) * 0.5)
}

impl TriangleMesh {
    /// The gradient of the piecewise-linear interpolant on each triangle; zero on those without area.
    pub fn face_gradients(&self, values: &[f64]) -> Result<Vec<[f64; 3]>, SurfaceError> {
        SurfaceError::check_length("values", self.vertices().len(), values.len())?;
        let gradient = |&triangle| {
            let mut sum = Vector::zeros();
            self.mean_gradient([triangle].into_iter(), &mut |vertex, term| sum += term * values[vertex]);
            sum.into()
        };
        Ok(self.triangles().par_iter().map(gradient).collect())
    }

    /// Visits each value's part in the area-weighted mean gradient over some triangles.
    fn mean_gradient(
        &self,
        triangles: impl Iterator<Item = [u32; 3]> + Clone,
        visit: &mut impl FnMut(usize, Vector),
    ) {
        let faces = triangles.filter_map(|triangle| Some((triangle, self.area_vector(triangle)?)));
        let area: f64 = faces.clone().map(|face| face.1.norm()).sum();
        for (triangle, normal) in faces {
            let fluxes = corner_fluxes(corners(self.vertices(), triangle), normal.normalize());
            for (vertex, flux) in triangle.into_iter().zip(fluxes) {
                visit(vertex as usize, flux / area);
            }
        }
    }
}

impl PointCloud {
    /// Visits each value's part in the mean gradient over a point's fan, flattened onto its plane.
    fn mean_gradient(&self, point: usize, visit: &mut impl FnMut(usize, Vector)) {
        let normal = self.fan(point).normal;
        let flat_area = |face| area_vector(corners(self.points(), face)).dot(&normal);
        let area: f64 = self.faces_around(point).map(flat_area).sum();
        for face in self.faces_around(point) {
            for (vertex, flux) in face.into_iter().zip(corner_fluxes(corners(self.points(), face), normal)) {
                visit(vertex as usize, flux / area);
            }
        }
    }
}

impl Surface {
    /// The gradient at each vertex, in space: the area-weighted mean over the triangles around
    /// it, projected on its tangent plane. It is zero at unused vertices.
    pub fn vertex_gradients(&self, values: &[f64]) -> Result<Vec<[f64; 3]>, SurfaceError> {
        SurfaceError::check_length("values", self.vertices().len(), values.len())?;
        let gradient = |vertex| {
            let mut sum = Vector::zeros();
            let point = SurfacePoint::at_vertex(vertex);
            self.visit_gradient(&point, |other, term| sum += term * values[other]);
            let normal = self.normal_at_vertex(vertex);
            (sum - normal * normal.dot(&sum)).into()
        };
        Ok((0..values.len()).into_par_iter().map(gradient).collect())
    }

    /// Visits vectors whose sum, each times its vertex's value, is the gradient at `point` once
    /// projected on the tangent plane. A vertex may be visited several times.
    pub(super) fn visit_gradient(&self, point: &SurfacePoint, mut visit: impl FnMut(usize, Vector)) {
        match self {
            Self::Mesh(mesh) if mesh.face_around(point).is_some() => {
                mesh.mean_gradient([point.vertices].into_iter(), &mut visit);
            }
            Self::Mesh(mesh) => {
                let corners = mesh.topology().corners.get(point.heaviest().0).iter();
                mesh.mean_gradient(corners.map(|&corner| mesh.faces()[corner as usize / 3]), &mut visit);
            }
            Self::Cloud(cloud) => {
                for (vertex, weight) in point.terms() {
                    cloud.mean_gradient(vertex, &mut |other, term| visit(other, term * weight));
                }
            }
        }
    }
}
