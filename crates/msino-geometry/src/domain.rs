//! The spaces that a table or a saved model can name.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::manifolds::product::{product_factors, product_seeds};
use crate::{
    Embedding, Euclidean, Factor, Frame, Hyperbolic, Manifold, Product, Se3, So3, Sphere, Surface,
    SurfacePoint, Torus,
};

/// A space that a field lives on. Deserialising checks what the constructors check.
///
/// ```
/// use msino_geometry::{Domain, Embedding, Sphere};
///
/// let domain = Domain::WithTime(Box::new(Domain::Sphere(Sphere::new(2, 1.0)?)));
/// assert_eq!(domain.name(), "sphere × time");
/// assert_eq!((domain.dimension(), domain.point_length()), (3, 4));
/// # Ok::<(), msino_geometry::ManifoldError>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Domain {
    /// A round sphere.
    Sphere(Sphere),
    /// Rotations.
    So3,
    /// Rigid poses.
    Se3(Se3),
    /// A flat torus.
    Torus(Torus),
    /// Hyperbolic space.
    Hyperbolic(Hyperbolic),
    /// Flat space.
    Euclidean(Euclidean),
    /// A domain times a line. Time is the last point number, frame vector and coordinate of φ.
    WithTime(Box<Domain>),
    /// A triangle mesh or point cloud. Serialising it is an error: store its arrays instead.
    #[serde(skip)]
    Surface(Arc<Surface>),
}

impl Domain {
    /// A short name for messages, such as `so3` or `mesh × time`.
    pub fn name(&self) -> String {
        match self {
            Self::Sphere(_) => "sphere",
            Self::So3 => "so3",
            Self::Se3(_) => "se3",
            Self::Torus(_) => "torus",
            Self::Hyperbolic(_) => "hyperbolic",
            Self::Euclidean(_) => "euclidean",
            Self::WithTime(space) => return format!("{} × time", space.name()),
            Self::Surface(surface) if surface.triangles().is_empty() => "point cloud",
            Self::Surface(_) => "mesh",
        }
        .to_owned()
    }

    /// The domain's geodesics, unless it is a surface or a surface with time.
    pub fn manifold(&self) -> Option<Box<dyn Manifold>> {
        Some(match self {
            Self::Sphere(sphere) => Box::new(*sphere),
            Self::So3 => Box::new(So3),
            Self::Se3(poses) => Box::new(*poses),
            Self::Torus(torus) => Box::new(torus.clone()),
            Self::Hyperbolic(hyperbolic) => Box::new(*hyperbolic),
            Self::Euclidean(euclidean) => Box::new(*euclidean),
            Self::WithTime(space) => Box::new(Product::pair(space.manifold()?, Box::new(Euclidean::LINE))),
            Self::Surface(_) => return None,
        })
    }

    /// The mesh or point cloud, if the domain is one, with or without time.
    pub fn surface(&self) -> Option<&Arc<Surface>> {
        match self.space() {
            Self::Surface(surface) => Some(surface),
            _ => None,
        }
    }

    /// The domain without its time.
    pub fn space(&self) -> &Self {
        match self {
            Self::WithTime(space) => space.space(),
            space => space,
        }
    }

    /// How many axes a [`Frame`] of this domain is written along.
    pub fn axis_count(&self) -> usize {
        match self {
            Self::Sphere(_) | Self::Surface(_) => self.dimension() + 1,
            Self::WithTime(space) => space.axis_count() + 1,
            _ => self.dimension(),
        }
    }

    /// The frame at a stored point, which converts gradients and velocities to and from it.
    pub fn frame(&self, point: &[f64]) -> Frame {
        let axis_count = self.axis_count();
        let mut rows = vec![0.0; self.dimension() * axis_count];
        let mut diagonal = |length: &dyn Fn(usize) -> f64| {
            (0..axis_count).for_each(|axis| rows[axis * (axis_count + 1)] = length(axis));
        };
        match self {
            Self::So3 | Self::Euclidean(_) => diagonal(&|_| 1.0),
            Self::Se3(poses) => diagonal(&|axis| if axis < 3 { 1.0 } else { poses.length_scale() }),
            Self::Torus(torus) => diagonal(&|axis| torus.radii()[axis].recip()),
            Self::Hyperbolic(_) => diagonal(&|_| Hyperbolic::frame_length(point)),
            Self::Sphere(_) => Sphere::write_frame(point, &mut rows),
            Self::Surface(surface) => {
                rows.copy_from_slice(surface.frame(&SurfacePoint::from_slice(point)).as_flattened());
            }
            Self::WithTime(space) => {
                let frame = space.frame(&point[..point.len() - 1]);
                for (row, vector) in rows.chunks_exact_mut(axis_count).zip(frame.vectors()) {
                    row[..vector.len()].copy_from_slice(vector);
                }
                rows[self.dimension() * axis_count - 1] = 1.0;
            }
        }
        Frame { rows, axis_count }
    }

    /// The embedding of the domain, or of its space and its time.
    fn parts(&self) -> impl Iterator<Item = &dyn Embedding> {
        let space: &dyn Embedding = match self {
            Self::Sphere(sphere) => sphere,
            Self::So3 => &So3,
            Self::Se3(poses) => poses,
            Self::Torus(torus) => torus,
            Self::Hyperbolic(hyperbolic) => hyperbolic,
            Self::Euclidean(euclidean) => euclidean,
            Self::WithTime(space) => &**space,
            Self::Surface(surface) => &**surface,
        };
        let time = matches!(self, Self::WithTime(_)).then_some(&Euclidean::LINE as &dyn Embedding);
        [space].into_iter().chain(time)
    }
}

impl Embedding for Domain {
    fn dimension(&self) -> usize {
        self.parts().map(|part| part.dimension()).sum()
    }

    fn point_length(&self) -> usize {
        self.parts().map(|part| part.point_length()).sum()
    }

    fn embedding_dimension(&self) -> usize {
        self.parts().map(|part| part.embedding_dimension()).sum()
    }

    fn seeds(&self, point: &[f64], seeds: &mut [f64]) {
        match self {
            Self::WithTime(_) => {
                product_seeds(self.parts(), self.embedding_dimension(), point, seeds);
            }
            _ => self.parts().for_each(|only| only.seeds(point, seeds)),
        }
    }

    fn factors(&self) -> Vec<Factor> {
        product_factors(self.parts())
    }
}
