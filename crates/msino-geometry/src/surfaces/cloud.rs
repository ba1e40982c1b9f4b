//! Point clouds that sample a surface.

use rayon::prelude::*;

use super::fan::Fan;
use super::lazy::Lazy;
use super::sites::Sites;
use super::surface::Derived;
use super::{LaplaceOperator, SurfaceError, Vector};
use crate::SparseMatrix;

/// Points on a surface, with no connectivity. Use it through [`Surface`](crate::Surface).
///
/// Each point gets a tangent plane from its 30 nearest neighbours, and its Voronoi cell there.
/// Repeated points count once, strays get no area, and only differences of coordinates enter.
///
/// ```
/// use msino_geometry::{PointCloud, Surface, TriangleMesh};
///
/// let points = TriangleMesh::icosphere(3).vertices().to_vec();
/// let sphere = Surface::Cloud(PointCloud::new(points)?);
/// assert!((sphere.area() - 4.0 * std::f64::consts::PI).abs() < 0.1);
/// # Ok::<(), msino_geometry::SurfaceError>(())
/// ```
#[derive(Clone, Debug)]
pub struct PointCloud {
    points: Vec<[f64; 3]>,
    neighbourhoods: Lazy<Neighbourhoods>,
    operator: Lazy<LaplaceOperator>,
    pub(super) derived: Derived,
}

#[derive(Clone, Debug)]
struct Neighbourhoods {
    representatives: Vec<u32>,
    /// Empty for a repeat or a stray.
    fans: Vec<Fan>,
    mean_edge_length: f64,
}

impl PointCloud {
    /// Checks the coordinates. There must be at least one point.
    pub fn new(points: Vec<[f64; 3]>) -> Result<Self, SurfaceError> {
        SurfaceError::check_vertices(&points)?;
        Ok(Self {
            points,
            neighbourhoods: Lazy::default(),
            operator: Lazy::default(),
            derived: Derived::default(),
        })
    }

    /// The points, as given.
    pub fn points(&self) -> &[[f64; 3]] {
        &self.points
    }

    fn neighbourhoods(&self) -> &Neighbourhoods {
        self.neighbourhoods.get(|| {
            let sites = Sites::new(&self.points);
            let fan = |(point, &first): (usize, &u32)| {
                if first as usize == point { Fan::new(&self.points, &sites, point) } else { Fan::empty() }
            };
            let mut fans: Vec<Fan> = sites.representatives.par_iter().enumerate().map(fan).collect();
            let strays: Vec<usize> = (0..fans.len()).filter(|&point| fans[point].is_stray(&fans)).collect();
            strays.into_iter().for_each(|point| fans[point] = Fan::empty());
            let (mut total, mut count) = (0.0, 0.0f64);
            for (&centre, fan) in self.points.iter().zip(&fans) {
                for end in fan.wedges.iter().flat_map(|wedge| wedge.ends) {
                    total += (Vector::from(self.points[end as usize]) - Vector::from(centre)).norm();
                    count += 1.0;
                }
            }
            Neighbourhoods {
                representatives: sites.representatives,
                fans,
                mean_edge_length: total / count.max(1.0),
            }
        })
    }

    pub(super) fn mean_edge_length(&self) -> f64 {
        self.neighbourhoods().mean_edge_length
    }

    pub(super) fn representative(&self, point: usize) -> usize {
        self.neighbourhoods().representatives[point] as usize
    }

    pub(super) fn fan(&self, point: usize) -> &Fan {
        &self.neighbourhoods().fans[self.representative(point)]
    }

    pub(super) fn faces_around(&self, point: usize) -> impl Iterator<Item = [u32; 3]> {
        let centre = self.representative(point) as u32;
        self.fan(point).wedges.iter().map(move |wedge| [centre, wedge.ends[0], wedge.ends[1]])
    }

    /// Every fan's triangles once, and a collapsed one for each point that has no fan.
    pub(super) fn faces(&self) -> Vec<[u32; 3]> {
        let mut faces = Vec::new();
        for point in (0..self.points.len()).filter(|&point| self.representative(point) == point) {
            faces.extend(self.faces_around(point));
            if self.fan(point).wedges.is_empty() {
                faces.push([point as u32; 3]);
            }
        }
        faces.par_iter_mut().for_each(|face| face.sort_unstable());
        faces.par_sort_unstable();
        faces.dedup();
        faces
    }

    /// An edge weighs the mean of what its two ends find. Only positive weights are kept, which
    /// makes W negative semi-definite even where neighbouring fans disagree.
    pub(super) fn operator(&self) -> &LaplaceOperator {
        self.operator.get(|| {
            let (fans, count) = (&self.neighbourhoods().fans, self.points.len());
            let seen = SparseMatrix::from_rows(count, count, |point, entries| {
                let edges =
                    fans[point].wedges.iter().flat_map(|wedge| wedge.ends.into_iter().zip(wedge.weights));
                entries.extend(edges.filter(|&(end, _)| fans[end as usize].area > 0.0));
            });
            let seen_back = seen.transpose();
            let weights = SparseMatrix::from_rows(count, count, |point, entries| {
                let edges = seen.row(point).chain(seen_back.row(point)).filter(|edge| edge.1 > 0.0);
                entries.extend(edges.map(|(end, weight)| (end as u32, 0.5 * weight)));
                if fans[point].area > 0.0 {
                    entries.push((point as u32, -entries.iter().map(|entry| entry.1).sum::<f64>()));
                }
            });
            LaplaceOperator::new(weights, fans.iter().map(|fan| fan.area).collect())
        })
    }
}
