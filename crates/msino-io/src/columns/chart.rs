//! From the numbers in a row's point columns to a point of the domain.

use std::fmt;

use msino_geometry::{Domain, Embedding, Manifold, ManifoldError, So3, Sphere, Surface, SurfacePoint};

use crate::error::quoted;
use crate::formats::vertex_index;
use crate::{Error, Result};

/// How far a point may lie off its sphere, as a share of the radius.
const OFF_SPHERE: f64 = 0.01;
/// Degrees. Anything beyond is more likely a marker for a missing cell than a place.
const MAX_LONGITUDE: f64 = 720.0;

/// How the leading point columns are read. A translation and a time follow as they are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    LatLon,
    /// Coordinates of a point at this distance from the origin.
    OnSphere {
        radius: f64,
    },
    Quaternion,
    Matrix,
    /// The domain's own coordinates.
    Plain,
    Vertex,
    /// A position at most this far from the surface.
    NearSurface {
        reach: f64,
    },
}

/// A domain, and the form that a table gives its points in.
pub(crate) struct Chart {
    pub domain: Domain,
    /// The point columns, as the table spells them.
    pub names: Vec<String>,
    pub(super) form: Form,
    /// How many columns the form takes.
    pub(super) form_width: usize,
    /// The domain without time, unless it is a surface.
    manifold: Option<Box<dyn Manifold>>,
}

/// A point as given and as stored.
#[derive(Default)]
pub(crate) struct Site {
    pub given: Vec<f64>,
    pub point: Vec<f64>,
}

impl From<ManifoldError> for Error {
    fn from(error: ManifoldError) -> Self {
        Self::value(error.to_string())
    }
}

impl Chart {
    pub(super) fn new(domain: Domain, names: Vec<String>, form: Form, form_width: usize) -> Self {
        let manifold = domain.space().manifold();
        Self { domain, names, form, form_width, manifold }
    }

    /// Fills `site` from the numbers in the point columns.
    pub fn locate(&self, numbers: impl Iterator<Item = f64>, site: &mut Site) -> Result<()> {
        let Site { given, point } = site;
        given.clear();
        given.extend(numbers);
        if let Some(index) = given.iter().position(|number| !number.is_finite()) {
            let fault = if given[index].is_nan() { "missing" } else { "infinite" };
            return Err(Error::value(format!("the coordinate {} is {fault}", quoted(&self.names[index]))));
        }
        let (head, tail) = given.split_at(self.form_width);
        point.clear();
        match (self.form, self.domain.space()) {
            (Form::LatLon, _) => point.extend(from_lat_lon(head[0], head[1])?),
            (Form::Quaternion, _) => point.extend(So3::from_quaternion(leading(head))?),
            (Form::Matrix, _) => point.extend(So3::from_matrix(leading(head))?),
            (Form::Vertex, Domain::Surface(surface)) => {
                let vertex = vertex_index(head[0], surface.vertices().len())?;
                point.extend(surface.vertex_point(vertex as usize).to_array());
            }
            (Form::NearSurface { reach }, Domain::Surface(surface)) => {
                point.extend(closest(surface, leading(head), reach)?.to_array());
            }
            (form, _) => {
                if let Form::OnSphere { radius } = form {
                    check_radius(head, radius)?;
                }
                point.extend(head);
                self.manifold.iter().try_for_each(|manifold| manifold.project(point))?;
            }
        }
        point.extend(tail);
        Ok(())
    }

    /// Carries each of `vectors` from one point to another by parallel transport.
    pub(super) fn transport(&self, from: &[f64], to: &[f64], vectors: &mut [f64]) {
        let space = self.domain.space();
        let (from, to) = (&from[..space.point_length()], &to[..space.point_length()]);
        let mut carried = vec![0.0; space.dimension()];
        for vector in vectors.chunks_exact_mut(self.domain.dimension()) {
            let vector = &mut vector[..carried.len()];
            if let Some(manifold) = &self.manifold {
                manifold.transport(from, to, vector, &mut carried);
                vector.copy_from_slice(&carried);
            } else if let Domain::Surface(surface) = space {
                let (from, to) = (SurfacePoint::from_slice(from), SurfacePoint::from_slice(to));
                vector.copy_from_slice(&surface.transport(&from, &to, leading(vector)));
            }
        }
    }
}

impl fmt::Debug for Chart {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?} on {}", self.names, self.domain.name())
    }
}

pub(crate) fn leading<const N: usize>(numbers: &[f64]) -> [f64; N] {
    std::array::from_fn(|index| numbers[index])
}

pub(crate) fn length(vector: impl IntoIterator<Item = f64>) -> f64 {
    vector.into_iter().map(|number| number * number).sum::<f64>().sqrt()
}

fn from_lat_lon(latitude: f64, longitude: f64) -> Result<[f64; 3]> {
    if longitude.abs() > MAX_LONGITUDE {
        let message = format!("the longitude {longitude} is beyond {MAX_LONGITUDE} degrees either way");
        return Err(Error::value(message));
    }
    Ok(Sphere::point_from_lat_lon(latitude, longitude)?)
}

fn check_radius(position: &[f64], radius: f64) -> Result<()> {
    let distance = length(position.iter().copied());
    if (distance / radius - 1.0).abs() > OFF_SPHERE {
        return Err(Error::value(format!(
            "the point is {} from the origin, so it is not on the sphere of radius {}",
            distance as f32, radius as f32
        )));
    }
    Ok(())
}

fn closest(surface: &Surface, position: [f64; 3], reach: f64) -> Result<SurfacePoint> {
    let (point, distance) = surface.closest_point(position);
    if distance > reach {
        return Err(Error::value(format!(
            "the point is {} from the surface, and may be at most {}; \
             check that both use the same units and coordinates",
            distance as f32, reach as f32
        )));
    }
    Ok(point)
}

/// How far from a surface a point may lie: a mean edge, but at least 1% and at most 5% of the
/// bounding box's diagonal. That admits a finer mesh of the same shape.
pub(super) fn reach(surface: &Surface) -> f64 {
    let extent = |axis: usize| {
        let coordinates = || surface.vertices().iter().map(move |vertex| vertex[axis]);
        coordinates().fold(f64::MIN, f64::max) - coordinates().fold(f64::MAX, f64::min)
    };
    let diagonal = length([0, 1, 2].map(extent));
    surface.mean_edge_length().clamp(0.01 * diagonal, 0.05 * diagonal)
}
