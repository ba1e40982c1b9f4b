//! A surface's eigenpairs, and the embedding that they give.

use std::sync::Arc;

use super::{Mass, Surface, SurfaceError, SurfacePoint, Vector};
use crate::{Eigenpairs, Embedding};

impl Surface {
    /// The `count` lowest Laplace-Beltrami eigenpairs; see [`LaplaceOperator::eigenpairs`](crate::LaplaceOperator::eigenpairs).
    ///
    /// On a mesh they are those of `delaunay_operator(Mass::Barycentric)`, the usual form of the
    /// tufted Laplacian. Its weights are those of [`operator`](Self::operator), but not its areas.
    /// On a cloud they are those of `operator`, and repeated points get equal values.
    pub fn eigenpairs(&self, count: usize) -> Result<Eigenpairs, SurfaceError> {
        Eigenpairs::check_size(self.vertices().len(), count)?;
        match self {
            Self::Mesh(mesh) => mesh.delaunay_operator(Mass::Barycentric).eigenpairs(count),
            Self::Cloud(cloud) => {
                let mut pairs = cloud.operator().eigenpairs(count)?;
                for point in 0..cloud.points().len() {
                    let first = cloud.representative(point) * count;
                    pairs.vectors.copy_within(first..first + count, point * count);
                }
                Ok(pairs)
            }
        }
    }
}

/// The embedding of a surface by its eigenfunctions, with the surface's own points and frames.
///
/// It sees distance along the surface, so sheets that nearly touch in space stay apart.
/// The seeds are the interpolated eigenvectors φ, their gradients, and −λφ.
///
/// ```
/// use std::sync::Arc;
/// use msino_geometry::{Eigenfunctions, Embedding, Surface, TriangleMesh};
///
/// let sphere = Arc::new(Surface::Mesh(TriangleMesh::icosphere(2)));
/// let embedding = Eigenfunctions::new(sphere.clone(), sphere.eigenpairs(9)?)?;
/// let mut seeds = [0.0; 4 * 9];
/// embedding.seeds(&sphere.vertex_point(0).to_array(), &mut seeds);
/// assert_eq!(&seeds[..9], embedding.eigenpairs().at_vertex(0));
/// # Ok::<(), msino_geometry::SurfaceError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Eigenfunctions {
    surface: Arc<Surface>,
    pairs: Eigenpairs,
}

impl Eigenfunctions {
    /// Checks that every eigenvector has a value at every vertex.
    pub fn new(surface: Arc<Surface>, pairs: Eigenpairs) -> Result<Self, SurfaceError> {
        let expected = surface.vertices().len() * pairs.values.len();
        SurfaceError::check_length("eigenvector entries", expected, pairs.vectors.len())?;
        Ok(Self { surface, pairs })
    }

    /// The surface.
    pub fn surface(&self) -> &Arc<Surface> {
        &self.surface
    }

    /// The eigenpairs.
    pub fn eigenpairs(&self) -> &Eigenpairs {
        &self.pairs
    }
}

impl Embedding for Eigenfunctions {
    fn dimension(&self) -> usize {
        self.surface.dimension()
    }

    fn point_length(&self) -> usize {
        self.surface.point_length()
    }

    fn embedding_dimension(&self) -> usize {
        self.pairs.values.len()
    }

    fn seeds(&self, point: &[f64], seeds: &mut [f64]) {
        let point = SurfacePoint::from_slice(point);
        let width = self.embedding_dimension();
        seeds.fill(0.0);
        let mut add = |row: usize, vertex: usize, weight: f64| {
            for (seed, value) in seeds[row * width..].iter_mut().zip(self.pairs.at_vertex(vertex)) {
                *seed += weight * value;
            }
        };
        point.terms().for_each(|(vertex, weight)| add(0, vertex, weight));
        let [first, second] = self.surface.frame(&point).map(Vector::from);
        self.surface.visit_gradient(&point, |vertex, term| {
            add(1, vertex, term.dot(&first));
            add(2, vertex, term.dot(&second));
        });
        for (index, eigenvalue) in self.pairs.values.iter().enumerate() {
            seeds[3 * width + index] = -eigenvalue * seeds[index];
        }
    }
}
